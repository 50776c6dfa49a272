import pytest
from hypothesis import given
from hypothesis import strategies as st

from swarm.drafting.constants import stated_constants
from swarm.project.records import Plan
from tests.support.crew import Script, build


def stated(*requirements, path="a.py"):
    plan = Plan(requirements=list(requirements), kind="library", files=[], entry="a.py")
    return list(stated_constants(plan, path).values())


@pytest.mark.parametrize(
    ("text", "assignments"),
    [
        ("a.py with a constant ZERO: float = 273.15 and f(c).", ["ZERO: float = 273.15"]),
        ("It has the constants `LOW = -1`, MID=2 and NAMES = [“a”].", ["LOW = -1", "MID = 2", 'NAMES = ["a"]']),
        ("Add a constant LIMIT = 5 to a.py", ["LIMIT = 5"]),
        ("Add a constant LIMIT = 5 to b.py", []),
        ("Define a constant HOUR = 60 * 60.", []),
        ("Define a constant SIZE = 60,000.", []),
        ("Define a constant SIZE = 60 MB.", []),
        ("Rename the constant OLD = 1 to NEW.", []),
        ("A class Cart with a constant LIMIT = 3.", []),
    ],
)
def test_only_a_constant_that_is_asked_for_with_its_whole_value_is_read(text, assignments):
    assert stated(text) == assignments


def test_it_belongs_to_the_file_named_last():
    goal = ["b.py holds the units.", "It has a constant INCH = 2.54."]

    assert (stated(*goal), stated(*goal, path="b.py")) == ([], ["INCH = 2.54"])


@given(st.integers() | st.text("ab '\",.", max_size=9) | st.lists(st.integers(), max_size=3))
def test_any_literal_comes_back_as_it_was(value):
    names = {}
    exec("\n".join(stated(f"It has a constant VALUE = {value!r}.")), names)

    assert names["VALUE"] == value


@pytest.mark.parametrize("written", ["c + 273.15", "c + ZERO"])
def test_it_is_delivered_though_the_model_leaves_it_out(tmp_path, written):
    goal = "temps.py with a constant ZERO: float = 273.15 and kelvin(c), which adds it to c. kelvin(0) -> 273.15"
    script = Script(files={"temps.py": f"def kelvin(c):\n    return {written}\n"})

    run = build(tmp_path, script, "--goal", goal, "--roles", "coder")

    assert run.read("temps.py") == f"ZERO: float = 273.15\n\n\ndef kelvin(c):\n    return {written}\n"
