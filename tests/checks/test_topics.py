import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st

from swarm.checks.goal import read_goal
from swarm.checks.topics import option_for, requirement_of

REQUIREMENTS = [
    "dates.py has parse(text) and parse_all(lines).",
    "It ignores spaces, and raises ValueError on nonsense.",
    "With --utc it prints the time in UTC.",
    "GET /days/today gives today, and show(day) formats it.",
    "GET /days lists them.",
    "DELETE /days/{id} removes one, as does dates.py drop N, and -q makes that quiet.",
    "week(day) raises KeyError.",
    "show raises KeyError too.",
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
        ("python dates.py N: python dates.py 1 -> 1", None),
        ("ignores spaces: $ python dates.py ' 1'\n1", 1),
        ("ignores spaces: >>> parse(' 1')\n1", 1),
        ("python dates.py drop 1 -> ok", 5),
        ("python dates.py -q -> ok", 5),
        ("DELETE /days/9 -> 404", 5),
        ("show(0) raises KeyError", 7),
        ("other(0) raises KeyError", None),
        ("python dates.py --utc -> 1", 2),
        ('GET /days -> 200 {"days": []}', 4),
        ("other(1) -> 1", None),
    ],
)
def test_an_example_counts_for_the_requirement_that_it_is_about(example, index):
    assert about(example) == index


@pytest.mark.parametrize(
    ("example", "command"),
    [
        ("python a.py N: python a.py 2 -> 4", "python a.py 2"),
        ("echo to: you | python a.py -> 4", "echo to: you | python a.py"),
    ],
)
def test_a_label_is_no_part_of_the_command(example, command):
    assert read_goal("Anything.", [example]).examples[0].steps[0].command == command


@given(st.lists(st.text("ab É'$:.\n", min_size=1).map("It {} works".format), min_size=2, max_size=5))
def test_the_advised_option_reaches_its_requirement(endings):
    requirements = [f"{text} {number}" for number, text in enumerate(endings)]
    for index in range(len(requirements)):
        _, example = shlex.split(option_for(index, requirements))
        assert about(example.replace("...", "f(1) -> 1"), requirements) == index
