import pytest

from swarm.checks.example_cases import absent_file
from swarm.checks.goal import read_goal
from swarm.checks.surface import Surface
from swarm.project.records import Plan


@pytest.mark.parametrize(
    ("command", "absent"),
    [
        ("python a.py given.txt", None),
        ("python a.py ./given.txt", None),
        ("python a.py -o out/new.txt", None),
        ("python a.py other.txt", "other.txt"),
        ("python a.py data/other.txt", "data"),
        ("python a.py /srv/other.txt", "/srv/other.txt"),
    ],
)
def test_an_example_needs_what_the_user_could_give_as_an_input(command, absent):
    goal = read_goal(f"a.py counts.\n$ {command}\n1")
    surface = Surface(Plan(kind="command", entry="a.py", files=[], requirements=[]), None, {}, ["given.txt"])

    assert absent_file(goal.examples[0], goal, surface) == absent
