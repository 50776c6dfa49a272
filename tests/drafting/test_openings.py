from dataclasses import replace

import pytest

from swarm.checks.goal import read_goal
from swarm.checks.outcomes import Check
from swarm.checks.results import Frame
from swarm.checks.surface import Surface
from swarm.drafting import openings
from swarm.drafting.blame import Unit
from swarm.drafting.mend import mend, strip_demo
from swarm.project.records import Plan, PlannedFile

CODE = '''import re


def total(text):
    """Adds them."""
    words = text.split()
    numbers = []
    for word in words:
        numbers.append(int(word))
    return sum(numbers)
'''


def surface(kind):
    return Surface(Plan(requirements=[], kind=kind, files=[], entry="a.py"), None, {}, [])


def last_lines_kept(*crashes):
    failure = Check("", "", "example", False, frames=[Frame(path="a.py", line=n, function="total") for n in crashes])
    kept = [openings.up_to_a_fault(CODE, Unit("a.py", "total"), failure, attempt) for attempt in range(40)]
    assert all(CODE.partition("\n\n\n")[2].startswith(each.rstrip("# ")) for each in kept)
    return {each.rstrip("# \n").rpartition("\n")[2].strip() for each in kept}


def test_a_new_ending_starts_at_or_just_before_the_crash():
    assert last_lines_kept(9) == {"for word in words:", "numbers = []"}


def test_nothing_is_kept_of_a_function_that_crashes_at_once():
    assert last_lines_kept(6) == {""}


def test_after_a_wrong_answer_any_later_statement_may_be_the_first_to_go():
    assert last_lines_kept() == {
        "words = text.split()",
        "numbers = []",
        "for word in words:",
        "numbers.append(int(word))",
    }


def test_a_library_loses_a_main_that_only_shows_it_off():
    library = replace(surface("library"), homes={"total": "a.py"})

    assert strip_demo(f"{CODE}\n\ndef main():\n    print(total('1'))\n", "a.py", library) == CODE


def test_an_attribute_does_not_hide_a_method():
    code = "class A:\n    def __init__(self):\n        self.size = 2\n\n    def size(self):\n        return self.size\n"
    names = {}

    exec(mend(code, "a.py", surface("library")), names)

    assert names["A"]().size() == 2


@pytest.mark.parametrize(
    ("text", "opening"),
    [
        ("A class Bag(size=2).", "class Bag:\n    def __init__(self, size=2):"),
        ("A class Bag.", "class Bag"),
        ("A dataclass Bag(size).", "class Bag"),
    ],
)
def test_a_class_is_begun_with_the_constructor_that_the_goal_gives(text, opening):
    goal = read_goal(text)
    plan = Plan(
        requirements=[], kind="library", files=[PlannedFile(path="a.py", signatures=goal.signatures)], entry="a.py"
    )

    assert openings.opening(Unit("a.py", "Bag"), "", goal, Surface(plan, None, {}, []), "reasoned") == opening
