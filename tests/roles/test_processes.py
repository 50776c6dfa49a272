import threading

import pytest

from swarm.backends.preflight import JSON_TRIAL
from tests.support.crew import CONFIG, Script, build, define, swarm
from tests.support.model_server import Status

GOAL = "add.py with add(a, b), which returns the sum. add(1, 2) -> 3"
CODE = "def add(a, b):\n    return a + b\n"
DOCUMENTED = 'def add(a, b):\n    """The sum."""\n    return b + a\n'
TEST = "from add import add\n\ndef test_sum():\n    assert add(5, 7) == 12\n"
MANAGED = ("--goal", GOAL, "--process", "hierarchical")


def managed_by(decide):
    answers = {"next": lambda asked: {"next": decide(asked.prompt), "instruction": "Add a docstring."}}
    return Script(files={"add.py": CODE}, repairs={"add.py": DOCUMENTED}, tests={"": TEST}, answers=answers)


def test_a_manager_orders_the_crew_and_sends_work_back_and_a_resumed_run_keeps_its_decisions(tmp_path):
    def decide(prompt):
        turns = {"docs-2 reports": "done", "tester reports": "docs", "coder-2 reports": "tester"}
        return next(
            (name for sign, name in turns.items() if sign in prompt), "coder" if "docs rep" in prompt else "docs"
        )

    script = managed_by(decide)
    refusing = lambda asked: Status(401, "No") if "Change it" in asked.prompt else script(asked)  # noqa: E731
    first = build(tmp_path, refusing, *MANAGED, "--roles", "coder,tester,docs")
    second = build(tmp_path, script, "--resume")

    assert (first.code, second.code) == (3, 0), second.err
    assert first.err.index("calls on the docs") < first.err.index("sends work back to the coder: Add a docstring.")
    assert "Change it: Add a docstring." in second.requests[0].prompt
    assert second.read("add.py") == DOCUMENTED
    assert [*second.tasks] == ["coder", "tester", "docs", "coder-2", "docs-2"]  # the README is written again
    assert {task.status for task in second.tasks.values()} == {"done"}


@pytest.mark.usefixtures("nothing_runs")
def test_a_manager_that_is_never_content_stops_at_max_iter(tmp_path):
    run = build(
        tmp_path, managed_by(lambda _: "coder"), *MANAGED, "--roles", "coder,devops", config=f"{CONFIG}max_iter = 2"
    )

    assert [*run.tasks] == ["coder", "devops", "coder-2"]
    assert run.tasks["devops"].status == "done"


@pytest.mark.usefixtures("nothing_runs")
def test_a_manager_that_chooses_badly_twice_gives_way_to_the_presets_order(tmp_path):
    script = managed_by(lambda prompt: "done" if "'the intern' is not" in prompt else "The Intern")

    run = build(tmp_path, script, *MANAGED, "--roles", "coder,devops,docs")

    assert run.asked("Who works next")[0].schema["properties"]["next"]["enum"] == ["coder", "devops"]
    assert len(run.asked("Who works next")) == 2
    assert "no usable decision" in run.err
    assert [task.status for task in run.tasks.values()] == ["done"] * 3


@pytest.mark.usefixtures("nothing_runs")
def test_a_model_without_clean_json_gets_a_warning_and_the_sequential_process(tmp_path):
    script = managed_by(lambda _: "coder")

    def answer(asked):
        return "Certainly! ok is true." if asked.prompt == JSON_TRIAL.prompt else script(asked)

    run = build(tmp_path, answer, *MANAGED, "--roles", "coder,devops", answers_trials=False)

    assert "The process is sequential instead" in run.err
    assert not run.asked("Who works next")
    assert run.read("add.py") == CODE


@pytest.mark.parametrize(("slots", "window", "overlaps"), [(2, 8192, True), (1, 8192, False), (2, 2048, False)])
@pytest.mark.usefixtures("nothing_runs")
def test_a_stage_overlaps_only_where_the_backend_has_the_slots_and_the_window(tmp_path, slots, window, overlaps):
    define("roles/lawyer.md", "---\ndescription: d\nstep: files\nread: []\nwrite: [NOTICE.md]\n---\nYou are a lawyer.")
    define("presets/pair.toml", 'description = "d"\nstages = ["architect", ["coder", "lawyer"]]')
    script = Script(files={"add.py": CODE, "NOTICE.md": "No warranty."})
    lawyer_asked = threading.Event()

    def answer(asked):
        if "lawyer" in asked.system:
            lawyer_asked.set()
        elif overlaps:
            assert lawyer_asked.wait(15)
        return script(asked)

    run = build(tmp_path, answer, "--goal", GOAL, "--preset", "pair", slots=slots, window=window)

    assert (run.err.index("▶ lawyer") < run.err.index("coder done")) == overlaps
    assert (run.read("add.py"), run.read("NOTICE.md").strip()) == (CODE, "No warranty.")


def test_the_gate_gives_a_small_job_a_small_crew_with_a_tester_and_says_so(tmp_path):
    large = (
        "Build a web API with a database schema, log-in and a frontend, in parallel across several modules, "
        "with tests, a security review, documentation and a Docker deployment to production."
    )
    options = ("run", "--project", "p", "--dry-run", "--goal")

    assert "Chose coder, tester, docs. The gate gives" in swarm(tmp_path, *options, GOAL).out
    assert "Chose architect, coder, tester, security, reviewer, docs." in swarm(tmp_path, *options, large).out
