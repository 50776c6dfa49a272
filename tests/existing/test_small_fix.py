import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from swarm.checks.results import TestResult
from swarm.drafting.relining import code_above, edits, tokens
from swarm.drafting.spectrum import suspect_lines
from tests.support.crew import Script, build
from tests.support.trees import write

GOAL = "Some tests fail. Fix the bug in the code."
SHOP = """FREE_FROM = 50


def total(prices):
    return sum(prices)


def postage(prices,  abroad=False):
    if abroad:
        return 9
    due = 0 if total(prices) >= FREE_FROM else 4  # as on the leaflet
    return due
"""
TESTS = """from shop import postage, total

def test_total():
    assert total([1, 2]) == 3

def test_abroad():
    assert postage([1], True) == 9

def test_free():
    assert postage([20, 30]) == 0

def test_small():
    assert postage([20]) == 4
"""
BROKEN = SHOP.replace("if total(", "if max(")


def weak(asked):
    """Spoils any whole function. By the line it begins well, and then goes astray."""
    if "again, corrected" in asked.prompt:
        return "```python\ndef postage(prices, abroad=False):\n    return 0\n```"
    if asked.prefill.endswith("return 9"):
        return f"{asked.prefill}\n    if prices:\n"
    return asked.prefill + (" if total(prices) > 100 else 5\n" if asked.prefill.endswith("due = 0") else "\n    pass\n")


def fix(tmp_path, answer, code=BROKEN, *args, **options):
    write(tmp_path / "own", {"shop.py": code, "tests/test_shop.py": TESTS})
    return build(tmp_path, answer, "--from", "own", "--roles", "refactorer", "--goal", GOAL, *args, **options)


def test_a_weak_model_fixes_one_token_and_no_other_byte_changes(tmp_path):
    run = fix(tmp_path, weak)

    assert run.code == 0, run.err
    assert run.read("shop.py") == SHOP
    assert "Failed before, and passes now: tests/test_shop.py::test_free" in run.outcome.requirements[0].evidence
    assert not any("max(" in asked.prompt + asked.prefill for asked in run.requests[1:])


def test_a_model_that_fumbled_the_fix_cannot_fail_it_in_review(tmp_path):
    finding = {"findings": [{"quote": "def postage(prices, abroad=False):", "problem": "It should be dearer."}]}
    review = Script(
        tests={"": "def test_finding():\n    assert postage([1]) == 99\n"},
        answers={"findings": finding, "real": {"reason": "It is too cheap.", "real": True}},
    )

    def answer(asked):
        is_review = asked.schema or "pytest test function" in asked.prompt
        return (
            review(asked) if is_review else "I see nothing wrong." if "has a problem" in asked.prompt else weak(asked)
        )

    assert fix(tmp_path, answer, BROKEN, "--roles", "refactorer,reviewer").code == 0


def test_a_good_model_is_asked_once(tmp_path):
    run = fix(tmp_path, Script(repairs={"shop.py": SHOP[SHOP.index("def postage") :]}))

    assert (run.code, run.read("shop.py"), len(run.requests)) == (0, SHOP, 1)


def test_a_server_without_prefill_is_not_asked_line_by_line(tmp_path):
    run = fix(tmp_path, lambda asked: "I cannot say.", BROKEN, "--effort", "low", prefill="ignore")

    assert run.code == 1
    assert sum("Write the correct code" in asked.prompt for asked in run.requests) == 1


class OneFile(str):
    def read(self, path):
        return self


def ranked(code, failing, passing):
    runs = [("failed", lines) for lines in failing] + [("passed", lines) for lines in passing]
    tests = [TestResult(id=str(n), status=status, lines={"a.py": lines}) for n, (status, lines) in enumerate(runs)]
    return [suspect.line for suspect in suspect_lines(tests, OneFile(code), {"a.py"})]


def test_lines_rank_by_the_tests_that_run_them_and_a_constant_by_those_that_read_it():
    assert ranked(SHOP, failing=[[9, 11, 5, 12]], passing=[[5], [9, 10], [9, 10]]) == [11, 12, 1, 5, 9, 8]


def test_shared_code_does_not_bury_two_separate_faults():
    code = "".join(f"print({number})\n" for number in range(1, 23))
    shared = list(range(1, 21))

    assert {21, 22} <= set(ranked(code, [[*shared, 21], [*shared, 22]], [shared] * 30)[:8])


@pytest.mark.parametrize(
    ("line", "opinion", "wanted"),
    [
        ("if size > limit and strict:", "if size >= 10:", "if size >= limit and strict:"),
        ("return name.lower()", "return name.strip().lower()", "return name.strip().lower()"),
        ("x = f(a, b, c)", "x = f(a, c) + 1", "x = f(a, c)"),
    ],
)
def test_the_first_disagreement_alone_is_a_candidate(line, opinion, wanted):
    assert wanted in edits(tokens(line), tokens(opinion))


def test_layout_quotes_and_comments_are_no_disagreement():
    assert edits(tokens("x = f('#', 1)  # why"), tokens('x=f("#",1)')) == []


@given(st.text("ab1 .'\"\\#=<*(é\t"))
def test_the_tokens_of_a_line_are_the_line_up_to_its_comment(line):
    code = "".join(tokens(line))

    assert line.strip().startswith(code) and re.fullmatch(r"(\s*#.*)?", line.strip()[len(code) :])


def test_the_code_above_a_line_is_short_and_names_its_class_and_function():
    body = "".join(f"        x{number} = {number}\n" for number in range(200))
    code = 'class Box:\n    size = 1\n\n    def fill(self):\n        """Fills.\n' + "More.\n" * 50 + f'"""\n{body}'

    above = code_above(code, code.count("\n"))

    assert above.startswith("class Box:\n    def fill(self):") and above.endswith("x198 = 198")
    assert above.count('"""') == 2 and above.count("\n") < 60
