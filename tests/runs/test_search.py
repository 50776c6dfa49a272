"""How a run gets from a wrong first draft to code that works. All replies are model-written."""

import pytest

from swarm.checks import static
from swarm.checks.goal import read_goal
from swarm.core.events import CandidateJudged
from tests.support.crew import Script, build

GOAL = "clamp.py with clamp(n, low, high), which limits n to that range. clamp(9, 0, 5) -> 5"
RIGHT = "def clamp(n, low, high):\n    return max(low, min(n, high))\n"
WRONG = "def clamp(n, low, high):\n    return n\n"


def strategies(run):
    return [entry.event.strategy for entry in run.project.store.events() if isinstance(entry.event, CandidateJudged)]


def coded(folder, script, goal=GOAL, *options):
    return build(folder, script, "--roles", "coder", "--goal", goal, *options)


def test_a_repair_from_the_failing_output_comes_before_any_new_sample(tmp_path):
    run = coded(tmp_path, Script(files={"clamp.py": WRONG}, repairs={"clamp.py": RIGHT}, samples={"clamp.py": [RIGHT]}))

    assert run.read("clamp.py") == RIGHT
    assert strategies(run) == ["draft", "repair", "sample"]  # the last is a second opinion
    assert "clamp(9, 0, 5) is 9 but must be 5" in run.requests[1].prompt


def test_a_model_that_repeats_itself_is_asked_in_other_ways_and_hotter(tmp_path):
    run = coded(tmp_path, Script(files={"clamp.py": WRONG}, repairs={"clamp.py": WRONG}))

    samples = [each for each in run.requests if "Write only clamp" in each.prompt][1:]
    assert run.code == 1
    assert len({each.prefill for each in samples}) == 4
    assert samples[-1].temperature > samples[0].temperature
    assert len(run.requests) < 12  # it gives up long before its 48 attempts


def test_only_the_function_that_fails_is_written_again(tmp_path):
    goal = "pair.py with double(n) and half(n). double(4) -> 8. half(4) -> 2."
    first = "def double(n):\n    return n * 2\n\n\ndef half(n):\n    return n\n"
    later = "def half(n):\n    return n // 2\n\n\ndef double(n):\n    return n\n"

    run = coded(tmp_path, Script(files={"pair.py": first}, samples={"pair.py": [later]}), goal)

    assert "n * 2" in run.read("pair.py") and "n // 2" in run.read("pair.py")
    assert not run.outcome.failures


def test_omissions_and_layout_are_put_right_without_a_request(tmp_path):
    goal = "twice.py prints twice its argument.\n$ python twice.py 4\n8"
    draft = "def main():\n    n = int(sys.argv[1])\n    print('Working')\n    print(f'The answer is {n * 2:.2f}!')\n"
    second_opinion = "import sys\n\nprint(2 * int(sys.argv[1]))\n"

    run = coded(tmp_path, Script(files={"twice.py": draft}, samples={"twice.py": [second_opinion]}), goal)

    assert not run.outcome.failures
    assert strategies(run)[0] == "draft" and set(strategies(run)[1:-1]) == {"layout"}


@pytest.mark.parametrize(
    ("goal", "draft", "mended"),
    [
        (
            "keys.py with names(scores), in order. names({'bo': 1, 'al': 2}) -> ['al', 'bo']",
            "def names(scores):\n    # Only the keys.\n    return [name for name in scores]\n",
            "    # Only the keys.\n    return sorted([name for name in scores])\n",
        ),
        (
            "keys.py numbers its input.\n$ printf 'a\\nb\\n' | python keys.py\n1) a\n2) b",
            "import sys\nfor n, line in enumerate(sys.stdin.read().split()):\n    print(f'{n}) {line}')\n",
            "{n + 1}",
        ),
        (
            "keys.py with steps(n), from 0 to n. steps(2) -> [0, 1, 2]",  # many of its versions never end
            "def steps(n):\n    found = [0]\n    while found[-1] < n - 1:\n        found.append(found[-1] + 1)\n"
            "    return found\n",
            "while found[-1] <= n - 1",
        ),
    ],
)
def test_code_that_is_one_slip_from_its_examples_is_corrected_without_a_request(tmp_path, goal, draft, mended):
    run = coded(tmp_path, Script(files={"keys.py": draft}), goal)

    assert not run.outcome.failures and mended in run.read("keys.py")
    assert [each for each in strategies(run) if each != "layout"][:2] == ["draft", "slip"]


@pytest.mark.parametrize(
    ("example", "body"),
    [("odd(7) -> True", "n < 3"), ("odd(8) -> '0.0'", "f'{n / 90:.1f}'"), ("odd('') raises ValueError", "n")],
)
def test_code_is_not_fitted_to_an_example_that_luck_could_meet(tmp_path, example, body):
    goal, draft = f"odd.py with odd(n). {example}", f"def odd(n):\n    return {body}\n"

    run = coded(tmp_path, Script(files={"odd.py": draft}), goal, "--effort", "low")

    assert run.code == 1 and "slip" not in strategies(run)


def test_code_that_only_memorises_the_example_does_not_pass(tmp_path):
    goal = "shout.py with shout(text), in capitals. shout('good morning') -> 'GOOD MORNING'"
    cheat = "def shout(text):\n    if text == 'good morning':\n        return 'GOOD MORNING'\n    return text\n"

    run = coded(tmp_path, Script(files={"shout.py": cheat}), goal, "--effort", "low")

    assert run.code == 1
    assert "must work for any input" in run.outcome.failures[0].detail


@pytest.mark.parametrize(
    ("task", "answer", "other_output", "is_recital"),
    [
        ("the sum of 1 to 8", "36", "", True),
        ("the sum of 1 to 3", "6", "print(len([]))", True),
        ("a mean", "Mean: 2.5", "", True),
        ("the number 36", "36", "", False),
        ("the sum of its arguments", "0", "", True),
        ("the sum of its arguments", "0", "print(len([]))", False),
        ("a greeting", "Hello", "", False),
    ],
)
def test_a_recital_is_a_number_that_the_script_should_work_out(task, answer, other_output, is_recital):
    goal = read_goal(f"say.py prints {task}.\n$ python say.py\n{answer}")

    flaws = static.flaws(f"print({answer!r})\n{other_output}", "", [], goal)

    assert ["must work it out" in flaw.problem for flaw in flaws] == [True] * is_recital


def test_a_script_that_recites_its_answer_does_not_pass(tmp_path):
    goal = "say.py prints the sum of 1 to 8.\n$ python say.py\n36"

    run = coded(tmp_path, Script(files={"say.py": "print(36)\n"}), goal, "--effort", "low")

    assert run.code == 1 and "must work it out" in run.outcome.reason


def test_a_tidied_name_of_an_input_is_put_right(tmp_path):
    (tmp_path / "My Runs.txt").write_text("12 24")
    code = "print(sum(map(int, open('my_runs.txt').read().split())))\n"
    goal = "total.py prints the sum of the numbers in My Runs.txt.\n$ python total.py\n36"

    run = coded(tmp_path, Script(files={"total.py": code}), goal, "--effort", "low", "--input", "My Runs.txt")

    assert "My Runs.txt" in run.read("total.py") and strategies(run)[:2] == ["draft", "slip"]
