"""Six real programs, with real packages in the real sandbox, from a strong model's replies (model-written)."""

import pytest

from swarm.core.events import CandidateJudged
from tests.support.model_formats import tokenize
from tests.support.strong_model import JOBS, StrongModel, run_job

CORE_CREW = ["--preset", "custom", "--roles", "architect,coder,tester"]

# What the report shows of the finished program, and what that leaves in src/.
SHOWN = {
    "json_to_csv": ("name,age\nAda,36\nBo,7", None),
    "bookmarks": ('{"url":"https://example.org/b","title":"B","id":1}', None),
    "snake": ("Score: 0", ("screenshot.png", b"\x89PNG")),
    "shopping_tui": ("Items: 1", ("screenshot.svg", b"<svg")),
    "transit_client": ("[('X5', 'Old Town', 4), ('12', 'Harbour', 7)]", None),
    "sales_analysis": ("West: 99.80\nNorth: 83.25\nSouth: 74.55\nEast: 49.40", ("revenue.png", b"\x89PNG")),
}
# The requirement that the wrong version leaves open, or the crash that fails it.
CAUGHT_BY = {
    "json_to_csv": "union of the keys",
    "bookmarks": "private to their owner",
    "snake": "the entry point runs: KeyError",
    "shopping_tui": "blank text is ignored",
    "transit_client": "without the cancelled ones",
    "sales_analysis": "prints one line for each region",
}


@pytest.mark.parametrize("job", JOBS)
def test_a_fault_between_parts_costs_one_repair_and_the_report_shows_the_program_at_work(tmp_path, job):
    model = StrongModel(job, "fault")
    run = run_job(tmp_path, job, model)

    assert run.code == 0, run.err
    assert [event.strategy for event in judged(run) if event.strategy != "draft"] == ["repair"]
    repaired = run.read(model.replies["fault"]["path"])
    assert model.fault not in repaired
    assert job != "snake" or run.read("requirements.txt") == "pygame-ce\n"
    output, product = SHOWN[job]
    assert output in run.project.report.read_text("utf-8")
    if product:
        assert (run.project.src / product[0]).read_bytes().startswith(product[1])
    texts = [path for path in run.project.workspace.paths() if path not in [*JOBS[job].inputs, *(product or [])]]
    written = sum(usage.completion_tokens for usage in run.project.store.usage(1))
    assert written - len(tokenize(repaired)) <= 1.5 * sum(len(tokenize(run.read(path))) for path in texts)


@pytest.mark.parametrize("job", JOBS)
def test_a_plausibly_wrong_program_does_not_pass(tmp_path, job):
    run = run_job(tmp_path, job, StrongModel(job, "wrong"), *CORE_CREW)

    assert run.code in (1, 4), run.err
    doubted = [requirement.text for requirement in run.outcome.requirements if requirement.status != "confirmed"]
    assert CAUGHT_BY[job] in " ".join([run.outcome.reason, *doubted])


def test_versions_that_all_misread_the_users_data_do_not_overrule_a_test_of_it(tmp_path):
    model = StrongModel("transit_client", "wrong")
    model.replies["tests"]["calls that endpoint"] += "assert server.requests\n"  # holds, and would confirm alone
    model.replies["tests"]["A client for"] = 'assert next_departures(serve("departures.json").url, "S417")\n'

    def answer(asked):
        return model(asked).replace("timeout=10", f"timeout={10 + asked.seed % 1000}")

    run = run_job(tmp_path, "transit_client", answer, *CORE_CREW, "--effort", "low")

    assert run.code == 4, run.err
    assert "Airport" in run.outcome.questions[0]


def judged(run):
    return [event for *_, event in run.project.store.events(kind=CandidateJudged)]
