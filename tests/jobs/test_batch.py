import json
import os
import signal
import subprocess
import sys
import threading
from contextlib import closing

import pytest

from swarm.backends.ledger import Ledger
from swarm.backends.profiles import save_profile
from swarm.core.profile import Profile
from tests.support.jobs import CONFIG, NUMBER, echo, job, job_on, results, write_tasks
from tests.support.model_server import ScriptedServer, Stall, Status, in_turn


def prompts(run):
    return sorted(asked.prompt for asked in run.requests)


def test_each_task_prints_one_line_and_is_in_the_ledger(tmp_path):
    tasks = [{"id": "a", "prompt": "Hi"}, {"id": 2, "prompt": "Count", "schema": NUMBER}]
    run = job(tmp_path, lambda asked: '{"n": 3}', "batch", "-", stdin=json.dumps(tasks).encode())
    rows = results(run)
    assert run.code == 0
    assert list(rows["a"]) == ["id", "status", "text", "model", "seconds", "tokens", "cost_usd"]
    assert (rows[2]["status"], rows[2]["data"], rows[2]["model"]) == ("ok", {"n": 3}, "scripted")
    with closing(Ledger()) as ledger:
        [spent] = ledger.totals()
    assert spent.prompt_tokens + spent.completion_tokens == rows["a"]["tokens"] + rows[2]["tokens"]


def test_tasks_fill_the_slots_and_no_more(tmp_path):
    together = threading.Barrier(3, timeout=20)
    answer = lambda asked: f"{together.wait()}"  # noqa: E731
    run = job(tmp_path, answer, "batch", write_tasks(tmp_path, 12), slots=3, config="")
    assert (run.code, run.most_active) == (0, 3)


def test_a_task_sees_the_files_that_it_names_and_no_others(tmp_path):
    (folder := tmp_path / "my code").mkdir()
    (folder / "é.txt").write_bytes(b"\xef\xbb\xbfone\r\n```\r\n")
    for path in (folder / "other.txt", folder / ".env", tmp_path / "outside.txt"):
        path.write_text("private")
    (folder / "link.txt").symlink_to(tmp_path / "outside.txt")
    (folder / "alias.txt").symlink_to(folder / ".env")
    (folder / "large.txt").write_text("x" * 1_000_001)
    refusals = dict.fromkeys(["../outside.txt", str(tmp_path / "outside.txt"), "link.txt"], "is outside")
    refusals |= {".env": "secrets", "alias.txt": "secrets", "gone": "does not exist", ".": "not a file"}
    refusals |= {"a\0b": "cannot be a path", "x" * 300: "does not exist", "large.txt": "limit of 1,000,000"}
    tasks = [{"id": name, "prompt": "Read", "cwd": "my code", "files": [name]} for name in ["é.txt", *refusals]]

    run = job(tmp_path, echo, "batch", write_tasks(tmp_path, tasks))

    assert prompts(run) == ["é.txt:\n````\none\n```\n````\n\nRead"]
    for name, reason in refusals.items():
        assert reason in results(run)[name]["error"]


def test_bad_tasks_fail_alone_and_only_they_are_asked_again(tmp_path):
    faults = {"rejected": Status(400, "No"), "broken": Status(500)}
    tasks = [{"id": name, "prompt": name} for name in ("first", *faults, "last")]
    tasks[1:1] = ["{oops", {"id": "unfit", "prompt": "?", "schema": NUMBER}, {"id": "blank", "prompt": " "}]
    file = write_tasks(tmp_path, tasks)

    run = job(tmp_path, lambda asked: faults.get(asked.prompt, "fine"), "batch", file)
    assert run.code == 1
    assert [task for task, row in results(run).items() if row["status"] == "ok"] == ["first", "last"]
    assert "Answered 2 of 7 tasks, and 5 failed" in run.err

    again = job(tmp_path, in_turn('{"n": 1}'), "batch", file)
    assert [prompt.split()[0] for prompt in prompts(again)] == ["?", "broken", "rejected"]
    assert results(again)["first"] == results(run)["first"]


def test_many_bad_tasks_in_a_row_do_not_stop_the_rest(tmp_path):
    answer = lambda asked: Status(400) if asked.prompt.isdigit() and int(asked.prompt) < 22 else "fine"  # noqa: E731
    run = job(tmp_path, answer, "batch", write_tasks(tmp_path, 25))
    assert "Answered 3 of 25 tasks, and 22 failed" in run.err


@pytest.mark.parametrize("fault", [Status(401), Status(500)])
def test_a_backend_that_fails_everything_stops_the_batch_resumably(tmp_path, fault):
    file = write_tasks(tmp_path, 30)
    stopped = job(tmp_path, in_turn("a", "b", "c", fault), "batch", file)
    assert stopped.code == 3
    assert len(stopped.requests) < 20
    assert "run the same command again" in stopped.err

    resumed = job(tmp_path, echo, "batch", file)
    assert (resumed.code, len(resumed.requests), len(results(resumed))) == (0, 27, 30)


@pytest.mark.parametrize(("trivial", "code"), [(Status(500), 3), ("OK", 1)])
def test_a_short_batch_tells_a_failing_backend_from_failing_tasks(tmp_path, trivial, code):
    answer = lambda asked: Status(500) if asked.prompt.isdigit() else trivial  # noqa: E731
    run = job(tmp_path, answer, "batch", write_tasks(tmp_path, 3))
    assert (run.code, [row["status"] for row in results(run).values()]) == (code, ["failed"] * 3)


def test_what_has_changed_or_was_finished_is_asked_again(tmp_path):
    (tmp_path / "a.txt").write_text("old")
    tasks = [{"id": 1, "prompt": "Same"}, {"id": 2, "prompt": "Read", "files": ["a.txt"]}]
    file = write_tasks(tmp_path, [*tasks, "bad"])
    job(tmp_path, echo, "batch", file)
    assert len(job(tmp_path, echo, "batch", file, "--no-resume").requests) == 2

    (tmp_path / "a.txt").write_text("new")
    assert prompts(job(tmp_path, echo, "batch", write_tasks(tmp_path, tasks))) == ["a.txt:\n```\nnew\n```\n\nRead"]
    assert len(job(tmp_path, echo, "batch", file).requests) == 2


@pytest.mark.parametrize(("stop", "code"), [(signal.SIGINT, 130), (signal.SIGKILL, -signal.SIGKILL)])
def test_an_interrupted_batch_resumes(tmp_path, stop, code):
    file = write_tasks(tmp_path, 6)
    with ScriptedServer(in_turn("a", "b", Stall())) as server:
        command = [sys.executable, "-m", "swarm", "batch", file, "--backend", server.url]
        with subprocess.Popen(command, stdout=subprocess.PIPE, preexec_fn=_hear_ctrl_c) as process:
            printed = [json.loads(process.stdout.readline()) for _ in range(2)]
            process.send_signal(stop)
    resumed = job(tmp_path, echo, "batch", file)
    assert (process.returncode, prompts(resumed)) == (code, ["2", "3", "4", "5"])
    assert list(results(resumed).values())[:2] == printed


def _hear_ctrl_c():
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # a shell makes its background jobs ignore it


def test_a_terminal_gets_a_bar_and_the_results_stay_clean(tmp_path):
    import pexpect

    with ScriptedServer(echo, latency=0.12) as server:
        line = (
            f"'{sys.executable}' -m swarm batch '{write_tasks(tmp_path, 3)}' --backend {server.url} > '{tmp_path}/out'"
        )
        screen = pexpect.run(f'sh -c "{line}"', env=os.environ, timeout=60).decode()
    assert "2/3" in screen
    assert [json.loads(line)["id"] for line in (tmp_path / "out").read_text().splitlines()] == [0, 1, 2]


def test_killing_a_member_of_a_pool_loses_no_task(tmp_path):
    def die_at_the_third(asked):
        if len(doomed.requests) == 3:
            doomed.stop()
        return "fine"

    with ScriptedServer(die_at_the_third, model="a") as doomed, ScriptedServer(echo, model="b", latency=0.02) as other:
        for server in (doomed, other):
            save_profile(server.model, Profile(type="custom", url=server.url))
        save_profile("both", Profile(type="pool", members=["a", "b"]))
        run = job_on("both", tmp_path, "batch", write_tasks(tmp_path, 20), config="")
    assert run.code == 0
    assert sorted(row["model"] for row in results(run).values()) == ["a"] * 2 + ["b"] * 18


def test_the_daily_cap_stops_a_batch_and_nothing_is_paid_for_twice(tmp_path):
    file = write_tasks(tmp_path, 40)
    with ScriptedServer(echo, flavour="openai") as server:
        save_profile("paid", Profile(type="api", model="openai/gpt-4o-mini", url=server.url))
        capped = job_on("paid", tmp_path, "batch", file, config="[costs]\ndaily_cap_usd = 1e-9")
    assert capped.code == 3
    assert "daily cap" in capped.err
    assert 0 < len(results(capped)) == len(server.requests) < 40
    assert all(row["cost_usd"] > 0 for row in results(capped).values())
    assert len(job(tmp_path, echo, "batch", file, config=CONFIG).requests) == 40 - len(server.requests)
