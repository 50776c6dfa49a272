import pytest
from hypothesis import given
from hypothesis import strategies as st

from swarm.checks.goal import read_goal
from swarm.core.errors import UsageError

STUB = '''from typing import List


def gaps(xs: List[int], least: int = 1) -> List[int]:
    """The gaps between item(s). Use sorted() and pairwise(xs), in O(n).

    Empty input gives none.
    >>> gaps([1, 3])
    [2]
    """'''


def statements(text, *examples):
    return [(each.text, each.examples) for each in read_goal(text, examples).requirements]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Write chunk(items, size=2) -> list[list].", ["def chunk(items, size=2) -> list[list]"]),
        ("`wrap(text: str, *, width: int = 70)` -> the lines", ["def wrap(text: str, *, width: int = 70)"]),
        ("It reads the file(s) in O(n log n). Use sorted(), json.loads(text) and len(x). Don't use eval(s).", []),
        (
            "Write reverse(s), and is_palindrome(s) too. count(s) counts.",
            ["def reverse(s)", "def is_palindrome(s)", "def count(s)"],
        ),
        ("slug('A b') -> 'a-b'", ["def slug"]),
        ("slug('A') -> 'a'. So write slug(title).", ["def slug(title)"]),
        ("top(words, n=3) picks. top(words) gives three.", ["def top(words, n=3)"]),
        (">>> from math import sqrt\n>>> Vec(sqrt(4)).x\n2.0", ["class Vec"]),
        (
            "A class LRU(capacity) with put(k, v) and get(k), and a function memo(f).",
            ["class LRU(capacity)", "def LRU.put(k, v)", "def LRU.get(k)", "def memo(f)"],
        ),
        ("A `Stack` class:\n- `push(x)`\n- `pop()`", ["class Stack", "def Stack.push(x)", "def Stack.pop()"]),
        ("Add a method remove(name) to Cart.", ["def Cart.remove(name)"]),
        ("A class S with pop(). ok(text) checks, so ok('()') is True.", ["class S", "def S.pop()", "def ok(text)"]),
        ("A class A with m(). move(a, b) is a plain function.", ["class A", "def A.m()", "def move(a, b)"]),
        ("Add Cart.remove(name).", ["def Cart.remove(name)"]),
        ("In the class Cart, add a method size().", ["class Cart", "def Cart.size()"]),
        ("A class Bag with add(x), and len() of it counts.", ["class Bag", "def Bag.add(x)", "def Bag.__len__()"]),
        ("A class Bag with add(x), which is false if len(x) is 0.", ["class Bag", "def Bag.add(x)"]),
        (
            "class Bag(Base):\n    def __init__(self, size): ...\n    def add(self, x): ...\ndef fill(bag): ...",
            ["class Bag(size)", "def Bag.add(x)", "def fill(bag)"],
        ),
        ("A dataclass Point(x, y). Also write distance(a, b).", ["class Point(x, y)", "def distance(a, b)"]),
        ("A dataclass Point(x, y) and distance(a, b).", ["class Point(x, y)", "def distance(a, b)"]),
        ("Write parse(s), which raises ValueError(message).", ["def parse(s)"]),
        ("retry(fn, times) calls fn() until it works.", ["def retry(fn, times)"]),
        ("Write area(r), which is pi * pow(r, 2), not sin(r).", ["def area(r)"]),
        ("Store it in SQLite(optional), in a table users(id, name).", []),
    ],
)
def test_signatures(text, expected):
    assert read_goal(text).signatures == expected


def test_files_and_what_belongs_in_them():
    goal = read_goal(
        "For Node.js and Vue.js users. pkg/a.py has f(x), saving to todo.json. `b.py` has a class B with m(). "
        "Put g(y) in c.py. Leave ../up.py, /etc/x.py and https://example.org/y.js alone. a.py stays small."
    )
    assert [(file.path, file.signatures) for file in goal.files] == [
        ("pkg/a.py", ["def f(x)"]),
        ("b.py", ["class B", "def B.m()"]),
        ("c.py", ["def g(y)"]),
    ]


def test_a_file_that_an_example_reads_is_no_source_file():
    goal = read_goal("Write loc.py.\n$ python loc.py sample.py\nsample.py: 3")
    assert [file.path for file in goal.files] == ["loc.py"]


@pytest.mark.parametrize("frame", ["{}", "```python\n{}\n    pass\n```"])
def test_a_stub_is_kept_whole(frame):
    goal = read_goal(("Write gaps.py with this function:\n\n" + frame.format(STUB)).replace("\n", "\r\n"))
    assert goal.stubs == {"gaps": STUB}
    assert goal.signatures == ["def gaps(xs: List[int], least: int = 1) -> List[int]"]
    (only,) = goal.requirements
    assert only.examples == [0]
    assert "Empty input" in only.text
    assert ">>>" not in only.text


def test_statements_and_their_examples():
    text = """A package with two modules. In a.py, f(x) adds 1.5, e.g. to prices. For example, f(1) -> 2.5.
It prints "Done. Bye." at the end.

- g(x) halves. Examples:
  >>> g(2)
  1
- It has a command,
  which is wrapped here:

```
$ python a.py
ok
```
Errors raise errors.BadInput or KeyError. Thanks!"""
    assert statements(text, "g(4) == 2") == [
        ("A package with two modules. In a.py, f(x) adds 1.5, e.g. to prices. For example, f(1) -> 2.5.", [0]),
        ('It prints "Done. Bye." at the end.', []),
        ("g(x) halves.", [1]),
        ("It has a command, which is wrapped here:", [2]),
        ("Errors raise errors.BadInput or KeyError.", []),
    ]


def test_examples_in_a_heap_go_to_the_statement_on_their_function():
    text = "up(s) raises the case. down(s) lowers it. Both are pure.\n\n>>> up('a')\n'A'\n>>> down('A')\n'a'"
    assert [examples for _, examples in statements(text)] == [[0], [1], []]


def test_an_example_is_no_evidence_for_a_statement_that_it_merely_follows():
    text = "top(xs) is the largest. It raises ValueError on none. It keeps xs. top([1, 2]) -> 2. top([]) -> ValueError."
    assert [examples for _, examples in statements(text)] == [[0], [1], []]
    assert statements("DELETE /a/<id> removes one. GET /a/9 -> 404.") == [
        ("DELETE /a/<id> removes one.", []),
        ("GET /a/9 -> 404.", [0]),
    ]


def test_a_goal_of_examples_alone_is_a_requirement():
    assert statements(">>> f(1)\n2") == [(">>> f(1) 2", [0])]


def test_a_method_called_on_no_object_is_no_example():
    assert read_goal("A class Cache with get(key). get('a') returns None.").examples == []


def test_exceptions():
    assert read_goal("Raise ValueError or a json.JSONDecodeError. Print Error.", ["f(1) raises KeyError"]).raises == [
        "ValueError",
        "JSONDecodeError",
        "KeyError",
    ]


def test_an_unreadable_example_is_refused_with_forms_that_are_read():
    with pytest.raises(UsageError, match="it should work") as refusal:
        read_goal("x", ["it should work"])
    forms = refusal.value.remedy.splitlines()[1:]
    assert len(read_goal("x", forms).examples) == len(forms) > 0


def test_a_huge_goal_is_refused():
    with pytest.raises(UsageError, match="200,000"):
        read_goal("é" * 100_001)


PIECES = ["Write a.py. ", "class A ", "f(x) ", "f(1) -> 2", "\n", "\n\n", "- ", ">>> f(1)\n2\n", "$ ./a\n", "```", STUB]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=12).map("".join))
def test_every_example_belongs_to_a_requirement(text):
    goal = read_goal(text)
    assert {index for each in goal.requirements for index in each.examples} == set(range(len(goal.examples)))
    assert all(each.text and "\n" not in each.text for each in goal.requirements)
