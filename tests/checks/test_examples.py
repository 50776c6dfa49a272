import re
from pathlib import Path

import pytest

from swarm.checks.examples import read_examples, spans_of
from tests.support.examples import FRAMES, JOINS, calls


@pytest.mark.parametrize("join", JOINS)
def test_ways_to_join_a_call_and_its_result(join):
    for frame in FRAMES:
        for form in ("f(1, 'a') {} [2]", "`f(1, 'a')` {} `[2]`", "`f(1, 'a') {} [2]`"):
            text = frame.format(form.format(join))
            assert calls(text) == [("f(1, 'a')", "[2]")], text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("f(“it’s”) → ‘a “b”’.", [('f("it’s")', "'a “b”'")]),
        ('f("“a”") -> "true"', [('f("“a”")', '"true"')]),
        ('f({"a": null}) gives true', [('f({"a": None})', "True")]),
        ("f(1) is 2, f(2) is −3.5 and f(3) is 4.", [("f(1)", "2"), ("f(2)", "-3.5"), ("f(3)", "4")]),
        ("f(1) -> 2\nf(2) -> 3\nthat is all", [("f(1)", "2"), ("f(2)", "3")]),
        ("Stack([1]).peek() returns 1", [("Stack([1]).peek()", "1")]),
        ("Stack().is_empty() is True", [("Stack().is_empty()", "True")]),
        ("list(chunks([1], size=2)) == [[1]]", [("list(chunks([1], size=2))", "[[1]]")]),
        ("assert f(1) == (1, 2), 'why'\nassert f(2) is None", [("f(1)", "(1, 2)"), ("f(2)", "None")]),
        ("assert ok('a')\nassert not ok('')", [("bool(ok('a'))", "True"), ("bool(ok(''))", "False")]),
        ('`f("")` should raise a `ValueError`.', [('f("")', "!ValueError")]),
        ("f(-1) -> ValueError, f(0) raises errors.ParseError", [("f(-1)", "!ValueError"), ("f(0)", "!ParseError")]),
        ("f([1,\n   2]) should\nreturn 3", [("f([1,  2])", "3")]),
        ("    f(1) should\n    return 3 and f(2), which\n    is 4.", [("f(1)", "3"), ("f(2)", "4")]),
        ('`greet("Al")` prints `Hi, Al`', [('greet("Al")', "~Hi, Al")]),
        ("Write mean(xs) so that mean([1, 3]) is 2.0.", [("mean([1, 3])", "2.0")]),
        ("Write a function that, given a list, sums it, so total([1]) returns 1.", [("total([1])", "1")]),
        (
            "| Call | Result |\n|--|--|\n| `f('a|b')` | `2` |\n| f(0) | KeyError |",
            [("f('a|b')", "2"), ("f(0)", "!KeyError")],
        ),
        ("| call | expected | note |\n|-|-|-|\n| f(1) | 2 | 7 |", [("f(1)", "2")]),
        ("| n | fib(n) |\n|---|---|\n| 10 | 55 |", [("fib(10)", "55")]),
        ("Input: f(1)\nOutput: 2", [("f(1)", "2")]),
        (
            'f(n) in a.py: 1 becomes "a.", 2 -> "b" and 3 gives "c".',
            [("f(1)", '"a."'), ("f(2)", '"b"'), ("f(3)", '"c"')],
        ),
        ('Write f(text: str), which turns "a. b; c" into ["a"].', [('f("a. b; c")', '["a"]')]),
        ("f(9, 2) ->9 - 2 - 1 = 6", [("f(9, 2)", "6")]),
        ("def f(a: int, b):\n  Input: b = 'x', a = 1\n  Output: [2]\nand g(x)", [("f(1, 'x')", "[2]")]),
        ("Write f(xs).\n**Input:** `[1]`\n**Output:** `true`", [("f([1])", "True")]),
        ('Write f(name). Given "ab c" it should come back with "A.C." - its initials.', [('f("ab c")', '"A.C."')]),
        ("f(items) maps [1] to 2, and g(x) maps 3 to 4", [("f([1])", "2"), ("g(3)", "4")]),
    ],
)
def test_calls_in_prose(text, expected):
    assert calls(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "f(items, size) -> list",
        "get(key) returns None",
        "size() returns 0",
        "def f(n=1) -> None:",
        "f(n=1) -> None",
        "f(3) returns 3 items",
        "f(3) returns 3\nitems",
        "f(3) is 2 times faster",
        "f(3) returns 1 or 2",
        "f(3) returns 1, 2, 3",
        "f(3) returns 1 and 2",
        "f(3) gives 1,000",
        "f(3) = 3 * 2",
        "f(3) = 3 - f(2)",
        "f(3) -> 2024-01-05",
        "f(3) -> 12:30",
        "f(3) -> 1.2.3",
        "f(3) is 50%",
        "f(3) is 1.41...",
        "f(3) is 1.41 (approximately)",
        "f(3) -> 1.41  # approx",
        "f(3) returns [1, 2, ...]",
        "f(3) returns [1, 2] (in any order)",
        "f(3) returns [1, 2], in any order",
        "f(3) should not return 2",
        "f(3) != 2",
        "f(3) >= 2",
        "f(3) is not None",
        "assert not f(3) == 2",
        "2 * f(3) == 12",
        "f(1) + f(2) == 3",
        "f(1) == f(2) == 3 + x",
        "x = f(3)  # 2 is the default",
        "await f(3) == 2",
        "f(3) returns None if it is missing",
        "f('a') raises KeyError when the key is absent",
        "f('a') raises KeyError for a missing key",
        "f(3) raises ValueError or TypeError",
        "If the cache is empty, get('a') returns None.",
        "After put('a', 1), get('a') returns 1.",
        "Call put('a', 1). Then get('a') returns 1.",
        "With a capacity of 2, get(1) returns -1.",
        "s.pop(0) returns 3",
        "Currently f(3) returns 2.",
        "f(3) returns 2 but should return 3",
        "f(3) returns 2 instead of 3",
        "roll(6) might return 4",
        "new_id('a') returns 1, and new_id('a') returns 2",
        "round(2.5) gives 2 and O(1) is 1",
        'f("<name>") returns "Hello, <name>"[:x]',
        'greet("Al") returns "Hello, <name>"',
        "| call | points | cost |\n|-|-|-|\n| f(1) | 2 | 7 |",
        "| call | wrong result |\n|-|-|\n| f(1) | 2 |",
        "f(n) and g(n).\nInput: 1\nOutput: 2",
        "f(n).\nInput: m = 1\nOutput: 2",
        "f(n).\nInput: a number\nOutput: 2",
        "f(a, b) turns 1 into 2",
        "f(n) counts, and g(n) too. It turns 1 into 2",
        "f(n) counts. If it is on, for 1 it returns 2",
        "f(scores): 90 becomes 'A'",
        "f(n) maps 1 to 5 onto stars",
        "f(n): 1 becomes 2 if it is odd",
        "It costs $ 5 a month",
        "$ python x.py <file> [OPTIONS]\n$ pip install x\n$ python x.py FILE",
        "$ python x.py 'never closed\nout",
        "`python x.py N` prints `N squared`",
        "`python x.py 3` prints `<count> lines`",
        "`python x.py 3` prints the square",
        "`python x.py 3` prints 3 lines",
        "python x.py with no arguments exits with 2",
        "`python x.py a.txt` exits with 1 if the file is missing",
        "GET /items/<id> returns 200. GET /items/{id} -> 404. GET /items/:id -> 200",
        "GET /me returns 401 without a token",
        "Without a token, GET /me returns 401",
        "GET /items returns 200 items",
        "POST /items returns 201",
        'POST /items with {"name": "string"} returns 201',
        'POST /items with {"name": ...} returns 201',
        "POST /items creates one. GET /items/1 returns 200.",
        "$ curl https://example.org/a\n{}",
        "$ curl -H 'Authorization: x' localhost:80/a\n{}",
    ],
)
def test_what_only_looks_like_an_example(text):
    assert read_examples(text) == []


def test_calls_bring_the_imports_that_they_need():
    (call,) = read_examples("In ages.py: ages.age(date(2000, 1, 1)) == 27")
    assert call.setup == ["import ages", "from datetime import date"]


def test_doctests_in_a_docstring():
    text = '''
    def f(x):
        """Doubles.
        >>> f([1,
        ...    2])
        [2,
         4]
        >>> f(1) == 2
        >>> print(f("a"))
        1
        <BLANKLINE>
          2
        >>> f(None)
        Traceback (most recent call last):
          ...
        errors.BadInput: no
        >>> f(object)
        Point(x=1)
        >>> f(0)  # doctest: +SKIP
        7
        >>> f(3)
        '33'"""
    '''
    assert calls(text) == [
        ("f([1,\n   2])", "[2,\n 4]"),
        ("f(1)", "2"),
        ('print(f("a"))', "~1\n\n  2"),
        ("f(None)", "!BadInput"),
        ("f(object)", "~Point(x=1)"),
        ("f(3)", "'33'"),
    ]


def test_a_doctest_has_the_statements_that_it_relies_on():
    text = """```
>>> s = Stack([1, 2])
>>> s.pop()
2
>>> double(1)
2
```
And later:
>>> s.pop()
1
Another function is this one.
>>> half(2)
1
>>> total()
1
"""
    assert [call.setup for call in read_examples(text)] == [
        ["s = Stack([1, 2])"],
        ["s = Stack([1, 2])", "s.pop()"],
        ["s = Stack([1, 2])", "s.pop()"],
        [],
        ["half(2)"],
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (">>> f(1) => 2", [("f(1)", "2")]),
        (">>> f(“a”)\n“b”", [('f("a")', '"b"')]),
        (">>> f(1)\ntrue", [("f(1)", "True")]),
        (">>> f(1)\n2  # as expected", [("f(1)", "2")]),
        (">>> f(1)\n2\nuse no imports", [("f(1)", "2")]),
        (">>> f(1)\nIt should also be fast.", []),
        (">>> f(1) == 2\nFalse", [("f(1) == 2", "False")]),
        (">>> f(1)\n2\n>>> f(_)\n3", [("f(1)", "2")]),
        (">>> f(1)\n1\n>>> f(1)\n2", [("f(1)", "1"), ("f(1)", "2")]),
        (">>> f(1)\n<Thing at 0x7f00aa>", []),
        (">>> s = Stack(\n>>> s.pop()\n1", []),
    ],
)
def test_doctests_as_people_type_them(text, expected):
    assert calls(text) == expected


def test_spans_index_the_text_as_it_was_given():
    text = "\ufeffSo f(1) -> 2.\r\n\r\n  >>> g(1)\r\n  3\r\n\r\n$ ./a\r\nb\r\n\r\nGET /a -> 200\r\n"
    found = [text[start:end] for example in read_examples(text) for start, end in spans_of(example)]
    assert found == ["f(1) -> 2", ">>> g(1)\r\n  3", "$ ./a\r\nb", "GET /a -> 200"]


def test_the_manual_says_what_is_read():
    read, left_out = (Path(__file__).parents[2] / "docs/goals.md").read_text("utf-8").split("## What is not an example")
    forms = re.findall(r"(?m)\| `([^`]+)` \|$", read) + re.findall(r"(?s)```\n(.*?)```", read)
    assert len(forms) > 10
    assert [form for form in forms if not read_examples(form)] == []
    assert [form for form in re.findall(r"`(.+?)`", left_out) if read_examples(form)] == []
