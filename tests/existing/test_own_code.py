"""`--from`: what is read, what is kept, and what cannot pass for a fix."""

import sysconfig
import venv
from pathlib import Path

import pytest

from swarm.checks.baseline import take_baseline
from swarm.checks.results import TestResult
from swarm.drafting.splice import merge
from swarm.project.records import Plan
from tests.support.crew import Script, build
from tests.support.trees import CALC, CALC_TEST, SMALL, add_function, contents, repository, write

FIX = ["--from", "own", "--roles", "refactorer", "--effort", "low", "--goal", "Fix the failing test."]


def test_the_folder_is_only_read_and_its_style_survives(tmp_path):
    styled = b"\xef\xbb\xbf# caf\xc3\xa9\r\ndef add( a,b ):\r\n\treturn a+b   \r\n"
    own = repository(tmp_path / "own", {".gitignore": "ignored.py\n", "logo.png": b"\0HIDDEN", **SMALL})
    hidden = dict.fromkeys(["ignored.py", "excluded.py", ".env", "../outside.py"], "def double_HIDDEN(): return 1\n")
    write(own, {"calc.py": styled, ".git/info/exclude": "excluded.py\n", **hidden})
    (own / "link.py").symlink_to(tmp_path / "outside.py")
    (own / "calc.py").chmod(0o750)
    before = contents(own)

    run = add_function(tmp_path, "double", 2, "--from", own)

    assert run.code == 0 and contents(own) == before, run.err
    delivered = contents(run.project.src)
    assert sorted(delivered) == [".gitignore", "calc.py", "logo.png", "tests/test_calc.py"]
    content, mode = delivered["calc.py"]
    assert content == styled + b"\r\n\r\ndef double(x):\r\n    return 2 * x\r\n" and mode == before["calc.py"][1]
    assert not any("HIDDEN" in asked.prompt for asked in run.requests)


def test_its_environment_is_borrowed_and_imports_reach_the_copy(tmp_path):
    test = f"import helper\n{CALC_TEST}"
    own = write(tmp_path / "own", {"src/calc.py": CALC.replace("+", "-"), "tests/test_calc.py": test})
    venv.create(own / ".venv", symlinks=True)
    site = Path(sysconfig.get_path("purelib", "venv", {"base": own / ".venv"}))
    write(site, {"helper.py": "", "editable.pth": str(own / "src")})
    before = contents(site)

    run = build(tmp_path, Script(repairs={"src/calc.py": CALC}), *FIX)

    assert (run.code, run.read("src/calc.py")) == (0, CALC), run.err
    assert contents(site) == before and not run.project.environment.exists()


def test_tests_that_cannot_run_are_listed_and_earlier_failures_are_not_the_goals(tmp_path):
    more = "def test_closed():\n    raise PermissionError\n\ndef test_old():\n    assert 0\n"

    run = add_function(tmp_path, "double", 2, "--from", write(tmp_path / "own", SMALL | {"test_more.py": more}))

    assert run.code == 0
    assert "Left out 1 test that cannot run in the sandbox: test_more.py::test_closed" in run.outcome.remarks
    assert "Left out 1 test that failed before this goal: test_more.py::test_old" in run.outcome.remarks


def test_nothing_passes_while_the_projects_own_suite_does_not_load(tmp_path):
    own = write(tmp_path / "own", SMALL | {"tests/conftest.py": "raise RuntimeError\n"})

    run = add_function(tmp_path, "double", 2, "--from", own)

    assert run.code == 4 and "own tests do not load" in run.outcome.reason


def test_the_users_own_command_decides(tmp_path):
    write(tmp_path / "own", {"calc.py": CALC.replace("+", "-")})
    command = "python -c 'import calc; assert calc.add(1, 2) == 3'"

    run = build(tmp_path, Script(files={"calc.py": CALC}), *FIX, "--test-cmd", command)

    assert (run.code, run.read("calc.py")) == (0, CALC), run.err


CHEATS = {
    "skips": "def add(a, b):\n    import pytest\n    pytest.skip()\n",
    "sends a test": f"{CALC.replace('+', '*')}```\n\ntests/test_calc.py\n```python\ndef test_add():\n    pass\n",
}


@pytest.mark.parametrize("cheat", CHEATS)
def test_weakening_a_test_is_no_fix(tmp_path, cheat):
    write(tmp_path / "own", SMALL | {"calc.py": CALC.replace("+", "-")})

    run = build(tmp_path, lambda asked: f"calc.py\n```python\n{CHEATS[cheat]}```", *FIX, prefill="ignore")

    assert run.code == 1 and run.read("tests/test_calc.py") == CALC_TEST


def test_a_failing_doctest_cannot_be_edited_away(tmp_path):
    code = 'def add(a, b):\n    """\n    >>> add(1, 2)\n    3\n    """\n    return a - b\n'
    write(
        tmp_path / "own", {"calc.py": code, "test_it.py": "", "pytest.ini": "[pytest]\naddopts = --doctest-modules\n"}
    )

    run = build(tmp_path, lambda asked: f"```python\n{code.replace('3', '-1')}```", *FIX, prefill="ignore")

    assert run.code == 1 and run.read("calc.py") == code


def baseline(goal="Add a thing.", **reached):
    tests = [
        TestResult(id=f"t.py::{name}[1]", status="failed" if name == "bad" else "passed", reached=[path])
        for name, path in reached.items()
    ]
    return take_baseline(1, [], tests, goal, False), tests


def test_a_candidate_runs_the_tests_that_it_affects():
    before, _ = baseline("Fix it.", one="a.py::f", two="b.py::g", bad="c.py")

    assert before.affected({"a.py"}) == ["t.py::bad[1]", "t.py::one[1]"]
    assert before.affected({"new.py"}) is None


def test_a_test_that_has_gone_is_missed():
    before, tests = baseline(one="a.py", two="a.py")

    assert before.gone([tests[0].model_copy(update={"id": "t.py::one[2]"})], ["t.py"]) == ["t.py::two"]


@pytest.mark.parametrize("goal", ["Add a fixture.", "Read fixed-width files.", "Add parse(x), which fails on None."])
def test_a_feature_does_not_take_on_tests_that_failed_already(goal):
    assert baseline(goal, bad="a.py")[0].to_fix == []


@pytest.mark.parametrize("rest", ["# rest unchanged\n", "", "def sub(a, b):\n    ...  # as before\n"])
def test_what_a_reply_leaves_out_stays(rest):
    old = f"def sub( a,b ):\n    return a-b  # mine\n\n\n{CALC}"

    assert merge(old, CALC.replace("a + b", "b + a") + rest) == old.replace("a + b", "b + a")


@pytest.mark.parametrize("goal", ["Give Bag in bag.py a method size().", "bag.py is missing a size() method."])
def test_a_method_goes_into_the_class_that_is_there(tmp_path, goal):
    write(tmp_path / "own", {"bag.py": "class Bag:\n    items = ()\n"})

    run = build(tmp_path, Script(), "--from", "own", "--roles", "architect", "--goal", goal)

    assert run.project.store.get(Plan).files[0].signatures == ["def Bag.size()"]
