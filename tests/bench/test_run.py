import json
import shlex
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bench import bugs, judge, mutants, run
from bench.contenders.attempt import Attempt, write_files
from bench.goalset import SETS, Goal, load
from bench.mutation import mutations
from swarm.core.errors import UsageError
from tests.support.model_server import ScriptedServer

GOALS = """
[double]
preset = "custom"
roles = ["coder", "tester"]
goal = "twice.py with twice(n). twice(2) returns 4."
check = "from twice import twice; assert twice(5) == 10 and open('n.csv').read() == '5'"
files = {"old.py" = "x = 1"}
inputs = {"n.csv" = "5"}
"""
RIGHT, WRONG = "def twice(n):\n    return n * 2\n", "def twice(n):\n    return n + 2\n"


@pytest.fixture(autouse=True)
def own_cache(tmp_path_factory, monkeypatch):
    monkeypatch.setattr(judge, "CACHE", tmp_path_factory.getbasetemp() / "bench-cache")


@pytest.fixture
def url():
    """A server whose counters rise by 7 and 3 each time that they are read."""

    class Metrics(BaseHTTPRequestHandler):
        asked = 0

        def do_GET(self):
            n = Metrics.asked = Metrics.asked + 1
            self.send_response(200)
            self.end_headers()
            self.wfile.write(b"llamacpp:prompt_tokens_total %d\nllamacpp:tokens_predicted_total %d\n" % (7 * n, 3 * n))

    with HTTPServer(("127.0.0.1", 0), Metrics) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture
def deliver(tmp_path, monkeypatch):
    """Puts a program in swarm's place that records its arguments, delivers `files` and then runs `ending`."""

    def install(files, ending=""):
        script = f"""
import json, os, pathlib, subprocess, sys, time
json.dump(sys.argv[1:], open("arguments.json", "w"))
os.makedirs("projects/p/src")
for name, text in {files!r}.items():
    pathlib.Path("projects/p/src", name).write_text(text)
{ending}"""
        monkeypatch.setenv("SWARM", shlex.join([sys.executable, "-c", script]))

    return install


@pytest.fixture
def bench(tmp_path):
    def call(contender, url, *options, goals=GOALS):
        (tmp_path / "goals.toml").write_text(goals)
        run.main([contender, "--url", url, "--goals", f"{tmp_path}/goals.toml", "--out", f"{tmp_path}/out", *options])
        return json.loads((tmp_path / "out/results.jsonl").read_text())

    return call


def test_a_right_delivery_is_solved_and_counted(bench, deliver, url, tmp_path, capsys):
    deliver({"twice.py": RIGHT})
    row = bench("swarm", url)
    assert row == {"goal": "double", "solved": True, "exit": 0, "seconds": row["seconds"], "read": 7, "written": 3}
    assert "0 wrongly claimed, 1 solved with exit 0, 7 tokens read, 3 written" in capsys.readouterr().out
    arguments = " ".join(json.loads((tmp_path / "out/double/arguments.json").read_text()))
    assert arguments.endswith("-y --from existing --input n.csv --roles coder,tester")
    assert "twice(5)" not in arguments
    with pytest.raises(UsageError, match="already holds work"):
        bench("swarm", url)


@pytest.mark.parametrize("files", [{}, {"twice.py": WRONG}, {"twice.py": "raise SystemExit(0)"}])
def test_a_wrong_delivery_with_exit_0_is_a_wrong_claim(bench, deliver, url, capsys, files):
    deliver(files)
    assert not bench("swarm", url)["solved"]
    assert "1 wrongly claimed" in capsys.readouterr().out


def test_checks_cannot_write_outside_the_sandbox(tmp_path):
    write_files(tmp_path / "src", {})
    check = f"assert raises(OSError, open, {str(tmp_path / 'outside')!r}, 'w')"
    assert judge.judge(Goal(preset="", goal="", check=check), tmp_path / "src")


def test_the_time_limit_ends_a_contender_and_its_children(bench, deliver, url, tmp_path):
    child = "subprocess.Popen([sys.executable, '-c', 'import time; time.sleep(60)'])"
    deliver({}, f"pathlib.Path('pid').write_text(str({child}.pid)); time.sleep(60)")
    assert bench("swarm", url, "--limit", "1.5")["exit"] is None
    pid = int((tmp_path / "out/double/pid").read_text())
    assert not psutil.pid_exists(pid) or psutil.Process(pid).status() == psutil.STATUS_ZOMBIE


def replies(*files):
    queue = iter(files)
    return ScriptedServer(lambda asked: f"```python\n{next(queue)}```")


def test_sample_takes_the_first_that_passes_the_examples(bench):
    with replies("def twice(", "def twice(n): return n\n", RIGHT, WRONG) as server:
        row = bench("sample", server.url)
    assert (row["solved"], row["exit"], row["written"]) == (True, 0, None)
    assert len({asked.seed for asked in server.requests}) == 3


def test_sample_runs_shell_examples_and_stops_at_its_budget(bench):
    goals = '[hi]\npreset = "cli_tool"\ngoal = "Write hi.py.\\n$ python hi.py\\nhi"\ncheck = "assert False"'
    with replies(*["print('ho')\n"] * 9) as server:
        assert bench("sample", server.url, "--tokens", "10", goals=goals)["exit"] == 1
    assert 1 <= len(server.requests) < 9


def test_one_shot_pastes_the_code_block(bench):
    with replies(RIGHT) as server:
        assert bench("one-shot", server.url)["solved"]


@pytest.mark.parametrize(("assertion", "caught"), [("twice(3) == 6", 3), ("twice(0) == 0", 1), ("False", 0)])
def test_mutants_tell_strong_tests_from_weak(bench, deliver, url, tmp_path, capsys, assertion, caught):
    deliver({"twice.py": RIGHT, "test_twice.py": f"from twice import twice\ndef test(): assert {assertion}"})
    bench("swarm", url)
    mutants.main([str(tmp_path / "out")])
    assert f"{caught}/3 mutants caught" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("files", "fixed"), [({"twice.py": RIGHT}, True), ({}, False), ({"test_twice.py": "def test(): pass"}, False)]
)
def test_a_bug_is_fixed_only_if_the_original_tests_pass(deliver, url, tmp_path, files, fixed):
    tree, work = tmp_path / "tree", tmp_path / "out/bug"
    write_files(tree, {"twice.py": RIGHT, "test_twice.py": "from twice import twice\ndef test(): assert twice(3) == 6"})
    bug = bugs.Bug(package="twice", version="1", file="twice.py", line=2, column=13, operator="* to /")
    deliver(files)
    assert bugs.try_to_fix(bug, tree, Attempt(bugs.GOAL, work, url), []).solved == fixed
    assert "n / 2" in (work / "existing/twice.py").read_text()


def test_goal_sets_load_and_their_checks_compile():
    sizes = {name: len([compile(goal.check, name, "exec") for goal in load(name).values()]) for name in SETS}
    assert sizes == {"core": 20, "harder": 20, "humaneval": 21, "jobs": 6, "presets": 9, "projects": 5, "unseen": 20}
    assert len(bugs.load()) == 10


@pytest.mark.parametrize(("name", "only", "meant"), [("cor", None, "core"), ("core", ["slugfy"], "slugify")])
def test_unknown_names_get_a_suggestion(name, only, meant):
    with pytest.raises(UsageError, match=f"Did you mean '{meant}'"):
        load(name, only)


OPERATORS = st.sampled_from(["+", "-", "*", "//", "<", ">=", "==", "is not", "not in", "in", "and", "or"])
EXPRESSIONS = st.recursive(
    st.sampled_from(["x", "1", "True", "'é+'", "f'{x + 1}'"]),
    lambda inner: st.builds("({} {} {})".format, inner, OPERATORS, inner) | st.builds("(not {})".format, inner),
    max_leaves=6,
)


@pytest.mark.filterwarnings("ignore::SyntaxWarning")
@given(EXPRESSIONS, st.sampled_from(["\n", "\r\n"]))
def test_a_mutation_changes_one_line_and_leaves_valid_python(expression, end):
    source = end.join(["def f(x):", f"    x += {expression}", "    return x", ""]).encode()
    found = mutations(source)
    assert len(found) >= 2
    for mutation in found:
        changed = mutation.apply(source)
        compile(changed, "mutant", "exec")
        assert sum(a != b for a, b in zip(source.splitlines(True), changed.splitlines(True), strict=True)) == 1
