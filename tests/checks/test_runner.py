import os
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import pytest

from swarm.checks.environment import Environment
from swarm.checks.runner import Runner


@pytest.fixture(scope="module")
def sandbox(tested_sandbox):
    return tested_sandbox or pytest.skip("no sandbox works here")


@pytest.fixture
def runner(sandbox, tmp_path):
    (tmp_path / "src").mkdir()
    return Runner(sandbox, Environment.own(tmp_path / "_env"), tmp_path / "src")


def files(**sources):
    return {f"{name}.py": text.encode() for name, text in sources.items()}


def outcomes(results):
    return {result.id.rpartition("::")[2]: result.error or result.status for result in results}


async def test_the_copy_has_the_overlay_and_inputs_but_no_secrets(runner, tmp_path):
    for path in (runner.source / "a.txt", runner.source / ".env", tmp_path / "my data.csv"):
        path.write_text("old")
    runner = replace(runner, inputs=[tmp_path / "my data.csv"])
    ran = await runner.command(["sh", "-c", "ls -A; cat a.txt my*; rm a.txt; echo > my*.csv"], {"a.txt": b"new"})
    assert ran.stdout == "a.txt\nmy data.csv\nnewold"
    assert (await runner.command(["sh", "-c", "echo > 'my data.csv'"])).exit_code != 0
    assert (runner.source / "a.txt").read_text() == (tmp_path / "my data.csv").read_text() == "old"
    with pytest.raises(ValueError, match="inside the project"):
        await runner.command(["true"], {"../a": b""})


async def test_the_same_code_gives_the_same_text(runner):
    code = "import os, tempfile\nprint(object(), {'a', 'b', 'c'}, tempfile.mkdtemp(), __file__, 0xDEADBEEF)\n"
    code += """print(f'127.0.0.1:{int.from_bytes(os.urandom(2))} - "GET /"'); """
    code += "print('http://127.0.0.1:' + os.environ['PORT'], 'localhost:54321')\n1 / 0"
    first, second = [await runner.command(["python3", "a.py"], files(a=code)) for _ in range(2)]
    assert (first.stdout, first.stderr) == (second.stdout, second.stderr)
    assert 'File "a.py", line 4' in first.stderr and "localhost:54321" in first.stdout


async def test_produce_returns_new_and_changed_regular_files(runner, tmp_path):
    (tmp_path / "private").write_text("private")
    script = f"mkdir out; echo 1 > out/new; echo 2 >> b; ln -s {tmp_path}/private link; ln -s {tmp_path} d; mkfifo pipe"
    _, produced = await runner.produce(["sh", "-c", script], {"a": b"", "b": b""})
    assert produced == {"out/new": b"1\n", "b": b"2\n"}


async def test_scratch_folders_are_removed_even_those_of_a_killed_run(runner, tmp_path, monkeypatch):
    with subprocess.Popen(["true"]) as ended:
        (tmp_path / "tmp" / f"swarm-check-{ended.pid}-x").mkdir(parents=True)
    in_use = tmp_path / "tmp" / f"swarm-check-{os.getpid()}-x"
    in_use.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "tmp"))
    await runner.command(["sh", "-c", "mkdir -p a/b; chmod 0 a"])
    assert list((tmp_path / "tmp").iterdir()) == [in_use]


async def test_a_result_is_recalled_only_for_the_same_tests_on_the_same_files(runner):
    tests = files(test_a="import uuid\ndef test_it(): print(uuid.uuid4())\n")

    async def printed(*args, **options):
        return (await runner.pytest(*args, may_recall=True, **options))[0].output

    first = await printed([], tests)
    (runner.source / "test_a.py").write_bytes(tests["test_a.py"])
    assert await printed([]) == first
    assert await printed([], env={"TOKEN": "x"}) != first
    assert (await runner.pytest([]))[0].output != first
    latest = await printed([])
    (runner.source / "data.txt").write_text("by hand")
    assert await printed([]) != latest


async def test_a_test_that_ran_out_of_time_runs_again_when_it_is_given_more(runner):
    tests = files(test_a="import time\ndef test_it(): time.sleep(0.2)\n")
    results = [await runner.pytest([], tests, seconds_each=seconds, may_recall=True) for seconds in (0.05, 30)]
    assert list(map(outcomes, results)) == [{"test_it": "Timeout"}, {"test_it": "passed"}]


async def test_the_projects_code_is_followed_after_a_library_loads(runner):
    lib = "import decimal\ndef early(): import fractions; late()\ndef late(): pass\n"
    tests = "def test_it():\n    import statistics, lib\n    lib.early()\n"
    (result,) = await runner.pytest([], files(lib=lib, test_a=tests))
    assert result.reached == ["lib.py", "lib.py::early", "lib.py::late"]


async def test_results_say_what_failed_and_what_was_reached(runner):
    lib = "class Box:\n    def open(self):\n        raise KeyError('lid')\ndef numbers(n): return list(range(n))\n"
    tests = """
import pytest, sys, lib
def test_ok(tmp_path): lib.numbers(1)
def test_raises(): print("hello"); lib.Box().open()
def test_differs(): assert lib.numbers(100) == lib.numbers(99)
def test_exits(): sys.exit(0)
def test_skips(): pytest.skip()
@pytest.mark.xfail
def test_expected(): assert False
@pytest.fixture
def broken(): yield; 1 / 0
def test_teardown(broken): pass
async def test_never_awaited(): pass
"""
    results = await runner.pytest([], files(lib=lib, test_a=tests))
    assert list(outcomes(results).values()) == [
        *["passed", "KeyError", "AssertionError", "SystemExit", "skipped", "skipped", "ZeroDivisionError", "Failed"]
    ]
    ok, raises, differs = results[:3]
    assert (ok.reached, raises.reached) == (["lib.py", "lib.py::numbers"], ["lib.py", "lib.py::Box"])
    assert [(f.path, f.line, f.function) for f in raises.frames] == [
        ("test_a.py", 4, "test_raises"),
        ("lib.py", 3, "open"),
    ]
    assert raises.output == "hello\n" and str(list(range(100))) in differs.message


async def test_a_file_that_cannot_be_imported_fails_alone(runner):
    bodies = {"ModuleNotFoundError": "import nowhere", "SyntaxError": "def (", "SystemExit": "raise SystemExit(0)"}
    bodies |= {"OSError": "input()", "Timeout": "while True: pass"}
    broken = files(**{f"test_{error}": body for error, body in bodies.items()}, test_z="def test_z(): pass")
    results = await runner.pytest([], broken, seconds_each=0.5)
    assert outcomes(results) == {**{f"test_{error}.py": error for error in bodies}, "test_z": "passed"}
    assert all(result.frames[-1].path == result.id for result in results[:-1])


@pytest.mark.parametrize(
    ("sources", "expected"),
    [
        ({"test_a": "import os; os._exit(0)"}, {"test_a.py": "Crash"}),
        ({"conftest": "import nowhere", "test_a": "def test_a(): pass"}, {"conftest.py": "ModuleNotFoundError"}),
        ({"conftest": "raise SystemExit(0)", "test_a": "def test_a(): pass"}, {"conftest.py": "SystemExit"}),
        (
            {"test_a": "import os\ndef test_a(): pass\ndef test_b(): os._exit(0)\ndef test_c(): pass"},
            {"test_a": "passed", "test_b": "Crash", "test_c": "Crash"},
        ),
    ],
)
async def test_an_early_end_is_never_a_pass(runner, sources, expected):
    assert outcomes(await runner.pytest([], files(**sources))) == expected


async def test_endless_tests_do_not_lose_the_others(runner):
    tests = """
import signal, time
def test_a():
    while True: pass
def test_b(): pass
def test_deaf():
    signal.signal(signal.SIGALRM, signal.SIG_IGN); time.sleep(60)
def test_c(): pass
def test_swallows():
    try: time.sleep(60)
    except BaseException: pass
def test_after_three(): pass
"""
    results = await runner.pytest([], files(test_a=tests), seconds_each=0.3)
    assert list(outcomes(results).values()) == ["Timeout", "passed", "Timeout", "passed", "Timeout", "Timeout"]


async def test_targets_choose_tests_and_missing_ones_fail(runner):
    tests = "import pytest\n@pytest.mark.parametrize('n', [1])\ndef test_a(n): pass\ndef test_ab(): pass"
    targets = ["./tests/test_a.py::test_a", "tests/test_a.py::test_gone", "gone.py"]
    results = await runner.pytest(targets, {"tests/test_a.py": tests.encode()})
    assert outcomes(results) == {"test_a[1]": "passed", "test_gone": "NotFound", "gone.py": "NotFound"}


async def test_pytest_is_a_command_too_and_swarms_packages_are_hidden(runner):
    assert (await runner.command(["pytest", "-q"], files(test_a="def test_a(): pass"))).exit_code == 0
    assert "No module named 'pygments'" in (await runner.command(["python", "-c", "import pygments"])).stderr


async def test_a_borrowed_environment_imports_the_copy_not_the_editable_install(runner, tmp_path):
    python = Environment.own(tmp_path / "theirs").python
    (runner.source / "src").mkdir()
    (runner.source / "src/lib.py").write_text("VALUE = 'original'")
    next(python.parents[1].glob("lib/*/site-packages")).joinpath("lib.pth").write_text(str(runner.source / "src"))
    runner = replace(runner, environment=Environment.borrowed(python))
    overlay = {"src/lib.py": b"VALUE = 'copy'", **files(test_a="import lib\ndef test_a(): assert lib.VALUE == 'copy'")}
    assert outcomes(await runner.pytest([], overlay)) == {"test_a": "passed"}


async def test_a_borrowed_environment_keeps_its_plugins(runner):
    runner = replace(runner, environment=Environment.borrowed(Path(sys.executable)))
    overlay = files(test_a="import numpy\nasync def test_a(): numpy.ones((99, 99)) @ numpy.ones(99)")
    overlay["pytest.ini"] = b"[pytest]\nasyncio_mode = auto\naddopts = -x -n 2"
    assert outcomes(await runner.pytest([], overlay, seconds_each=20)) == {"test_a": "passed"}
