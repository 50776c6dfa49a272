import pytest

from swarm.checks.examples import read_examples
from tests.support.examples import http, shell


def test_a_transcript():
    text = """Like so:

    $ pip install -e .
    $ python t.py add "a b" \\
        --tag x
    Added 1
      indented ...

    $ printf 'a
    b' | python t.py load
    $ python t.py load <<EOF
    it's <b>
    EOF
    2
    $ python t.py nope
    $ echo $?
    2
That is all.

$ python t.py list
"""
    assert shell(text) == [
        [
            ('python t.py add "a b" \\\n    --tag x', "Added 1\n  indented ...", None),
            ("printf 'a\nb' | python t.py load", None, None),
            ("python t.py load <<EOF\nit's <b>\nEOF", "2", None),
            ("python t.py nope", None, 2),
        ],
        [("python t.py list", None, None)],
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("```sh\n$ ./a\n1\n\n2\n\n# next\n$ ./b\n```\nprose", [("./a", "1\n\n2", None), ("./b", None, None)]),
        ("$ ./a “x y”\n1\n\nprose", [('./a "x y"', "1", None)]),
        ("$ ./a\n1\n\nAnd then:\n\n$ ./b\n2", [("./a", "1", None), ("./b", "2", None)]),
        ("$ ./a\n(no output)", [("./a", "", None)]),
        ("$ cat a\nx\n$ ./n a\n1", [("cat > a <<'END_OF_FILE'\nx\nEND_OF_FILE", None, None), ("./n a", "1", None)]),
        ("`python x.py 3 4` prints `7`.", [("python x.py 3 4", "7", None)]),
        ('Running `node x.js a` should print "A b" and exit with code 0', [("node x.js a", "A b", 0)]),
        ("`python x.py` prints a usage message and exits with 2.", [("python x.py", None, 2)]),
        ("Usage: python x.py <n>. So python x.py 3 prints 9.", [("python x.py 3", "9", None)]),
        ("$ ./a\n1\nIt exits with 1 on errors.", [("./a", "1", None)]),
        ('Running "python x.py 3" should output "9".', [("python x.py 3", "9", None)]),
        ("python x.py 3 -> 9", [("python x.py 3", "9", None)]),
        ("python x.py 'a -> b' -> Hello, you", [("python x.py 'a -> b'", "Hello, you", None)]),
        ("$ python x.py 3 -> 9", [("python x.py 3", "9", None)]),
        ("python -m calc x exits with status 2", [("python -m calc x", None, 2)]),
        ("`echo hi | python x.py` outputs:\n```\nHI\n```", [("echo hi | python x.py", "HI", None)]),
        ("After `./t add a`, `./t list` prints `a`.", [("./t add a", None, None), ("./t list", "a", None)]),
        ("Start it with `./t serve`. `./t -V` prints `1.0`.", [("./t -V", "1.0", None)]),
    ],
)
def test_commands(text, expected):
    assert shell(text) == [expected]


@pytest.mark.parametrize(
    "text",
    [
        'POST /items with JSON {"a": true} returns 201 and {"id": 1}. Then GET /items/1 -> 200 {"a": true}',
        'POST /items with {"a": true} adds an item and returns 201 {"id": 1}. GET /items/1 then gives 200 {"a": true}',
        '- `POST /items` `{"a": true}` → `201 Created`, `{"id": 1}`\n- `GET /items/1` responds with 200: {“a”: true}',
        'POST /items HTTP/1.1\nContent-Type: application/json\n\n{"a": true}\n\n'
        'HTTP/1.1 201 Created\n\n{\n "id": 1\n}\n\n'
        'GET /items/1 HTTP/1.1\n\nHTTP/1.1 200 OK\nServer: x\n\n{"a": true}',
        "$ python app.py\n$ curl -si localhost:8000/items \\\n -H 'Content-Type: application/json' -d '{\"a\": true}'\n"
        'HTTP/1.1 201 Created\n\n{"id": 1}\n$ curl -i http://127.0.0.1:8000/items/1\nHTTP/1.1 200 OK\n\n{"a": true}',
    ],
)
def test_http(text):
    assert http(text) == [("POST", "/items", {"a": True}, 201, {"id": 1}), ("GET", "/items/1", None, 200, {"a": True})]
    assert len(read_examples(text)) == 1


def test_an_exchange_that_follows_an_unreadable_write_is_left_out():
    text = 'POST /a {"n": 1} -> 201. DELETE /a/1 removes it. GET /a/1 -> 404. GET /health -> 200.'
    assert [step[1] for step in http(text)] == ["/a", "/health"]
