import json
import subprocess
import sys
from pathlib import Path

import pytest

from swarm.project.records import Order
from tests.support.crew import Script, build, swarm
from tests.support.trees import CALC, SMALL, add_function, contents, git, write

GREET = "def greet(name):\n    return 'Hi ' + name\n"


def greeter(tmp_path):
    goal = "greet.py with greet(name). greet('Al') -> 'Hi Al', greet('Bo') -> 'Hi Bo', greet('') -> 'Hi '"
    return build(tmp_path, Script(files={"greet.py": GREET}), "--roles", "coder,tester", "--goal", goal)


def test_a_follow_up_keeps_the_users_edits_and_may_not_break_an_earlier_goal(tmp_path):
    src = greeter(tmp_path).project.src
    write(src, {"greet.py": f"# Mine.\n{GREET}", "notes.txt": "mine"})
    shout = "def shout(name):\n    return name.upper()\n"
    script = Script(
        files={"greet.py": f"{GREET.replace('Hi', 'Yo')}\n{shout}\ndef main():\n    print(1)\n"},
        repairs={"greet.py": GREET},
        answers={"contradicts": {"contradicts": False}},
    )
    goal = "In greet.py add shout(name) and main(). shout('a') -> 'A'"

    run = build(tmp_path, script, "--roles", "refactorer", "--goal", goal)

    assert not run.outcome.failures, run.err
    assert run.read("greet.py").startswith(f"# Mine.\n{GREET}") and shout in run.read("greet.py")
    assert run.read("notes.txt") == "mine"
    assert any("greet('Al') is 'Yo Al'" in asked.prompt or "'Yo Al'" in asked.prompt for asked in run.requests)


def test_the_automatic_crew_keeps_its_readme_up_to_date(tmp_path):
    build(tmp_path, Script(files={"greet.py": GREET}), "--goal", "greet.py with greet(name). greet('Al') -> 'Hi Al'")
    script = Script(files={"loud.py": "def shout(name):\n    return name.upper()\n"})

    run = build(tmp_path, script, "--goal", "Add loud.py with shout(name). shout('a') -> 'A'")

    for line in ("def shout(name)", "def greet(name)", ">>> shout('a')", ">>> greet('Al')"):
        assert line in run.read("README.md")
    over = swarm(tmp_path, "run", "--project", "p", "--no-resume", "--dry-run", "--json")
    assert all(name in json.loads(over.out)["goal"] for name in ("greet.py", "loud.py"))


def test_an_earlier_test_gives_way_to_a_goal_that_contradicts_it_even_after_an_undo(tmp_path):
    greeter(tmp_path)
    swarm(tmp_path, "undo", "p")
    swarm(tmp_path, "undo", "p")
    script = Script(files={"greet.py": GREET.replace("Hi", "Yo")}, answers={"contradicts": {"contradicts": True}})

    run = build(tmp_path, script, "--roles", "refactorer,tester,docs", "--goal", "Now greet('Al') -> 'Yo Al'")

    assert "greet('Al')" in run.read("README.md") and "greet('Bo')" not in run.read("README.md")
    assert not run.outcome.failures, run.err
    assert "Yo" in run.read("greet.py") and any("Retired" in remark for remark in run.outcome.remarks)
    assert subprocess.run([sys.executable, "-m", "pytest", "-q"], cwd=run.project.src).returncode == 0


def test_an_example_alone_sends_the_work_back(tmp_path):
    greeter(tmp_path)
    fixed = GREET.replace("+ name", "+ name.strip()")

    run = build(
        tmp_path, Script(files={"greet.py": fixed}, repairs={"greet.py": fixed}), "--example", "greet(' A') -> 'Hi A'"
    )

    assert not run.outcome.failures and "name.strip()" in run.read("greet.py")
    assert run.project.store.get(Order).round == 1


def test_diff_is_the_last_goals_patch_and_undo_can_be_undone(tmp_path):
    own = write(tmp_path / "own", SMALL | {"calc.py": b"# caf\xe9\r\n" + CALC.replace("\n", "\r\n").encode()})
    write(own, {"calc.py": b"# coding: latin-1\r\n" + (own / "calc.py").read_bytes()})
    src = add_function(tmp_path, "double", 2, "--from", own).project.src
    copy = write(tmp_path / "copy", {path: content for path, (content, _) in contents(src).items()})
    one = contents(src)
    add_function(tmp_path, "triple", 3)
    two = contents(src)
    write(src, {"notes.txt": "mine"})

    patch = subprocess.run(
        [sys.executable, Path(__file__).parents[2] / "swarm.py", "diff", "p"], cwd=tmp_path, capture_output=True
    ).stdout
    git(copy, "apply", stdin=patch)
    assert (copy / "calc.py").read_bytes() == two["calc.py"][0] and b"notes" not in patch
    assert json.loads(swarm(tmp_path, "diff", "p", "refactorer", "--json").out)["files"] == ["calc.py"]
    assert "Did you mean 'refactorer'?" in swarm(tmp_path, "diff", "p", "refactor").err

    back = swarm(tmp_path, "undo", "p")
    assert contents(src)["calc.py"] == one["calc.py"] and back.read("notes.txt") == "mine"
    assert "double" in back.project.store.get(Order).goal and back.outcome.verdict == "passed"
    assert "triple" not in back.project.report.read_text()
    swarm(tmp_path, "undo", "p")
    assert contents(src)["calc.py"] == two["calc.py"]

    write(src, {"calc.py": "edited"})
    refused = swarm(tmp_path, "undo", "p", "--to", 1)
    assert refused.code == 2 and "edited calc.py" in refused.err and refused.read("calc.py") == "edited"
    swarm(tmp_path, "undo", "p", "--to", 1, "--force")
    assert contents(src)["calc.py"] == contents(own)["calc.py"]
    assert swarm(tmp_path, "undo", "p").read("calc.py") == "edited"
    assert len(json.loads(swarm(tmp_path, "undo", "p", "--list", "--json").out)) == 6
    assert swarm(tmp_path, "undo", "p", "--to", 0).code == 2


@pytest.mark.usefixtures("nothing_runs")
def test_starting_over_can_be_undone_with_the_users_edits(tmp_path):
    src = add_function(tmp_path, "double", 2, "--from", write(tmp_path / "own", SMALL)).project.src
    before = contents(write(src, {"notes.txt": "mine"}))

    add_function(tmp_path, "triple", 3, "--no-resume")
    assert "notes.txt" not in contents(src) and b"double" not in contents(src)["calc.py"][0]
    swarm(tmp_path, "undo", "p")
    assert contents(src) == before

    elsewhere = add_function(tmp_path, "tenfold", 10, "--from", write(tmp_path / "other", SMALL))
    assert elsewhere.code == 2 and contents(src) == before
