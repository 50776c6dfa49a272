"""What config.toml changes in a whole run. Keys that act below it are shown in tests/backends, search and jobs."""

import json

import pytest

from swarm.project.records import Order
from tests.support.crew import CONFIG, Script, build, swarm
from tests.support.model_server import ScriptedServer, Stall, Status

pytestmark = pytest.mark.usefixtures("nothing_runs")

GOAL = "add.py with add(a, b), which returns the sum. add(1, 2) -> 3"
SOUND = Script(files={"add.py": "def add(a, b):\n    return a + b\n"})
ORDER = ["--roles", "coder", "--goal", GOAL]


def test_the_backend_the_folder_and_the_window_come_from_a_file_saved_by_notepad(tmp_path):
    (tmp_path / "mon but.txt").write_bytes(f"\ufeff{GOAL}\r\n\r\nC’est “très” simple.\r\n".encode())
    with ScriptedServer(SOUND) as server:
        config = f"""\ufeff[backend]\ntype = "custom"\nurl = "{server.url}"
            [paths]\nprojects = "mes créations"\n[execution]\ncontext_window = 3000\n"""
        (tmp_path / "my config.toml").write_text(config, "utf-8", newline="\r\n")
        files = ["--config", "my config.toml", "--goal-file", "mon but.txt"]
        run = swarm(tmp_path, "run", "--project", "p", "--roles", "coder", "--json", *files)

    assert json.loads(run.out)["goal"] == f"{GOAL}\n\nC’est “très” simple."
    assert "a window of 3,000 tokens" in run.err
    assert (tmp_path / "mes créations/p/src/add.py").is_file() and not (tmp_path / "projects").exists()


def test_process_brings_in_a_manager_and_max_iter_limits_what_it_assigns(tmp_path):
    insatiable = Script(files=SOUND.files, answers={"next": {"next": "coder", "instruction": "Again."}})
    run = build(tmp_path, insatiable, *ORDER, config=f'{CONFIG}process = "hierarchical"\nmax_iter = 2')

    assert [task.id for task in run.project.store.tasks()] == ["coder", "coder-2"]


@pytest.mark.parametrize(
    ("reply", "settings", "requests", "says"),
    [
        (Status(500), "max_retry = 0", 1, "500"),
        (Stall(), "max_retry = 1\nstall_seconds = 0.2", 2, "made no progress"),
        (Stall(), "max_retry = 0\ntask_timeout_minutes = 0.02", 1, "has run for over 0.02 minutes"),
    ],
)
def test_retries_stalls_and_overruns_end_where_the_config_says(tmp_path, reply, settings, requests, says):
    run = build(tmp_path, lambda asked: reply, *ORDER, config=f"[execution]\n{settings}")

    assert (run.code, len(run.requests)) == (3, requests), run.err
    assert says in run.err


def test_the_gates_thresholds_change_the_crew_that_auto_picks(tmp_path):
    def crew(config):
        (tmp_path / "gate.toml").write_text(config)
        plan = swarm(tmp_path, "run", "--project=p", "--goal", GOAL, "--config=gate.toml", "--dry-run", "--json")
        return {role for stage in json.loads(plan.out)["stages"] for role in stage}

    assert crew("") < crew("gate.suggest = 0") < crew("gate = { suggest = 0, swarm = 0 }")


def test_a_dry_run_shows_the_tasks_but_calls_no_server_and_creates_nothing(tmp_path, own_folders):
    with ScriptedServer(SOUND) as server:
        order = ["--project", "p", "--preset", "Cli-Tool", "--goal", GOAL, "--backend", server.url]
        run = swarm(tmp_path, "run", *order, "--dry-run")

    assert run.code == 0 and run.out.index("architect") < run.out.index("coder") < run.out.index("tester")
    assert not [*server.requests, *server.trials, *tmp_path.iterdir(), *own_folders.iterdir()]
    assert swarm(tmp_path, "run", *order, "--example", "nonsense", "--dry-run").code == 2
    assert swarm(tmp_path, "run", *order, "--skip", "nobody", "--dry-run").code == 2
    assert swarm(tmp_path, "run", *order, "--resume", "--dry-run").code == 2


def test_a_resume_refuses_what_it_would_ignore_but_not_the_command_that_began_it(tmp_path):
    for name in ("a.csv", "b.csv"):
        (tmp_path / name).write_text("x\n1\n")
    first = ["--goal", GOAL, "--roles", "coder", "--input", "a.csv"]
    build(tmp_path, SOUND, *first)

    def again(*flags):
        return swarm(tmp_path, "run", "--project", "p", "--dry-run", *flags)

    assert again(*first).code == 0
    for flag, value in {"--input": "b.csv", "--from": ".", "--roles": "tester", "--preset": "web_api"}.items():
        assert f"without that {flag}.\nAdd --no-resume" in again(flag, value).err


def test_a_new_budget_replaces_one_of_the_other_kind_and_2m_is_not_guessed_at(tmp_path):
    build(tmp_path, SOUND, "--goal", GOAL, "--roles", "coder", "--budget", "90s")

    order = build(tmp_path, SOUND, "--resume", "--budget", "50k").project.store.get(Order)

    assert (order.budget_tokens, order.budget_seconds) == (50_000, None)
    assert "Cannot read the budget" in build(tmp_path, SOUND, "--resume", "--budget", "2M").err
