import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st

from swarm.checks.goal import read_goal
from swarm.checks.topics import option_for, requirement_of
from tests.support.crew import Script, build

REQUIREMENTS = [
    "dates.py has parse(text) and parse_all(lines).",
    "It ignores spaces, and raises ValueError on nonsense.",
    "With --utc it prints the time in UTC.",
    "GET /days/today gives today, and show(day) formats it.",
    "GET /days lists them.",
]


def about(text, requirements=REQUIREMENTS):
    goal = read_goal("Anything.", [text])
    return requirement_of(goal.examples[0], goal.labels[0], requirements)


@pytest.mark.parametrize(
    ("example", "index"),
    [
        ("parse('1') -> 1", 0),
        ("show(1) -> 'a: b'", 3),
        ("parse('x') raises ValueError", 1),
        ("Ignores spaces: parse(' 1') -> 1", 1),
        ("ignores spaces: python dates.py ' 1' -> 1", 1),
        ("ignores spaces:\n$ python dates.py ' 1'\n1", 1),
        ("Unheard of: parse('1') -> 1", 0),
        ("python dates.py 1 -> 1", 0),
        ("python dates.py --utc -> 1", 2),
        ('GET /days -> 200 {"days": []}', 4),
        ("other(1) -> 1", None),
    ],
)
def test_an_example_counts_for_the_requirement_that_it_is_about(example, index):
    assert about(example) == index


@given(st.lists(st.text("ab É'$:.\n", min_size=1).map("It {} works".format), min_size=2, max_size=5))
def test_the_advised_option_reaches_its_requirement(endings):
    requirements = [f"{text} {number}" for number, text in enumerate(endings)]
    for index in range(len(requirements)):
        _, example = shlex.split(option_for(index, requirements))
        assert about(example.replace("...", "f(1) -> 1"), requirements) == index


def test_doing_as_the_report_advises_settles_the_run(tmp_path):
    script = Script(files={"size.py": "def size(n):\n    return abs(n)\n"})
    goal = "size.py with size(n), which returns n. A negative number loses its sign."
    first = build(tmp_path, script, "--roles", "coder", "--goal", goal)
    assert first.code == 4
    assert "--example 'A negative number: ...'" in first.outcome.requirements[1].would_settle

    examples = [text for n in (1, 2, 3) for text in (f"size({n}) -> {n}", f"A negative number: size(-{n}) -> {n}")]
    settled = build(tmp_path, script, *(f"--example={text}" for text in examples))

    assert settled.code == 0 and len(settled.outcome.requirements) == 2
