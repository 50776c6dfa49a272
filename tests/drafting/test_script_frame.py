import random
import subprocess
import sys

import pytest

from swarm.checks import pycode
from swarm.checks.goal import read_goal
from swarm.checks.surface import Surface
from swarm.core.config import Toolchain
from swarm.drafting.script_frame import frame
from swarm.project.records import Plan

PYTHON = Toolchain(suffixes=[".py"], run=["python", "{file}"])
SCRIPT = Surface(Plan(requirements=[], kind="command", files=[], entry="a.py"), PYTHON, {}, [])


def body(goal, with_values=False):
    return frame(read_goal(goal), SCRIPT, with_values).split("\n    ")[1:]


@pytest.mark.parametrize(
    ("goal", "lines"),
    [
        ("a.py prints the time.", []),
        ("$ python a.py 1\n2", ["args = sys.argv[1:]"]),
        ("$ echo 1 | python a.py -n\n2", ["args = sys.argv[1:]", "text = sys.stdin.read()"]),
        ("a.py sorts standard input.", ["lines = sys.stdin.read().splitlines()"]),
        ("It reads JSON.\n$ echo '[1]' | python a.py\n2", ["data = json.load(sys.stdin)"]),
        ("It reads CSV.\n$ printf 'a,b\\n1,2\\n' | python a.py\n2", ["rows = list(csv.DictReader(sys.stdin))"]),
        (
            "a.py N PRICE NAME\n$ python a.py 2 3 pen\n6",
            ["n = int(sys.argv[1])", "price = float(sys.argv[2])", "name = sys.argv[3]"],
        ),
        ("a.py FROM TO\n$ python a.py x y\n6", ["args = sys.argv[1:]"]),
        ("a.py X MIN\n$ python a.py 1 2\n6", ["args = sys.argv[1:]"]),
        ("a.py WORD WORD\n$ python a.py x y\n6", ["args = sys.argv[1:]"]),
        ("a.py saves a card to out.json.\n$ python a.py alice\nDone", ["args = sys.argv[1:]"]),
        ("a.py CSV tools\n$ python a.py x\n6", ["args = sys.argv[1:]"]),
    ],
)
def test_a_script_is_begun_with_its_input(goal, lines):
    assert body(goal) == lines


def test_the_values_of_the_example_are_shown_unless_they_are_long():
    assert body("$ python a.py 1 x\n2", True) == ["args = sys.argv[1:]  # such as ['1', 'x']"]
    assert body(f"$ python a.py {'x' * 100}\n2", True) == ["args = sys.argv[1:]"]


@pytest.mark.parametrize(
    ("look", "ending", "stored"),
    [("all", "data.append(args[0])", '["x", "y"]'), ("find x", "data[args[0]] = 1", '{"x": 1, "y": 1}')],
)
def test_a_script_with_a_store_has_only_its_commands_left_to_write(tmp_path, look, ending, stored):
    goal = read_goal(f"a.py saves to seen.json.\n$ python a.py put x\n$ python a.py {look}\nx")
    code = f"{frame(goal, SCRIPT, True)}\n        {ending}\nmain()"

    for word in "xy":
        subprocess.run([sys.executable, "-c", code, "put", word], cwd=tmp_path, check=True)

    assert (tmp_path / "seen.json").read_text() == stored


def test_whatever_the_goal_says_the_frame_is_python():
    chance = random.Random(1)
    words = [
        "N",
        "IN",
        "FOR",
        "SYS",
        "JSON",
        "A_B",
        "saves",
        "x.json",
        "csv",
        "stdin",
        "é",
        "1.5",
        "'a b'",
        '"\'"',
        "-",
    ]
    for _ in range(200):
        said, given = (" ".join(chance.choices(words, k=chance.randrange(4))) for _ in range(2))
        goal = read_goal(f"a.py {said}\n$ {chance.choice(['', 'echo [1] | '])}python a.py {given}\n1")

        start = frame(goal, SCRIPT, True)

        assert not pycode.syntax_error(start + "\n    " + "    " * ("def handle" in start) + "pass"), start
