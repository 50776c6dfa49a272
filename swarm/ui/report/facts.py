"""Everything that a report says, read from the store once."""

from typing import Literal

from swarm.core.events import BackendReady, RunEnded
from swarm.core.invocation import command_line
from swarm.core.schema import Data
from swarm.project.project import Project
from swarm.project.records import (
    EXIT_CODES,
    Failure,
    Finding,
    Order,
    Outcome,
    Plan,
    Requirement,
    Task,
    Transcript,
    Usage,
    Verdict,
)
from swarm.ui.words import seconds_on


class Spent(Data):
    seconds: float
    requests: int
    prompt_tokens: int
    completion_tokens: int
    cost_usd: float

    @classmethod
    def on(cls, usage: list[Usage], seconds: float) -> Spent:
        return cls(
            seconds=round(seconds, 1),
            requests=sum(row.requests for row in usage),
            prompt_tokens=sum(row.prompt_tokens for row in usage),
            completion_tokens=sum(row.completion_tokens for row in usage),
            cost_usd=sum(row.cost_usd for row in usage),
        )


class Report(Data):
    """The keys of `report --json`. Those that it shares with `Outcome` mean the same."""

    project: str
    status: Literal["finished", "running", "unfinished", "empty"]
    verdict: Verdict | None = None
    exit_code: int | None
    reason: str
    resume: str | None  # the command, for an unfinished project
    goal: str
    earlier_goals: list[str]
    round: int
    preset: str | None
    model: str | None
    src: str
    report: str
    files: list[str]
    how_to_run: list[str] = []
    transcripts: list[Transcript] = []
    requirements: list[Requirement] = []
    assumptions: list[str] = []
    failures: list[Failure] = []
    questions: list[str] = []
    remarks: list[str] = []
    findings: list[Finding] = []
    checks_passed: int = 0
    checks_total: int = 0
    tasks: list[Task]
    roles: dict[str, Spent]
    total: Spent


def gather(project: Project) -> Report:
    store = project.store
    order, outcome, backend = store.get(Order), store.get(Outcome), store.latest(BackendReady)
    tasks, stretches = store.tasks(), store.stretches()
    usage = store.usage(order.round) if order else []
    ended = store.latest(RunEnded, after=stretches[-1].first_event) if stretches else None
    if outcome:
        standing = {"status": "finished", **outcome.model_dump(include=set(Report.model_fields))}
    elif not order:
        standing = {"status": "empty", "reason": "It has not been given a goal."}
    else:
        running = not ended and project.is_running
        reason = "It has no verdict yet." if running else (ended and ended.reason) or "The run was cut short."
        plan = store.get(Plan)
        standing = {"status": "running" if running else "unfinished", "reason": reason}
        standing["assumptions"] = plan.assumptions if plan else []
    resume = command_line("run", "--project", project.name, "--resume")
    return Report(
        **standing,
        project=project.name,
        exit_code=EXIT_CODES[outcome.verdict] if outcome else ended.exit_code if ended else None,
        resume=resume if order and not outcome else None,
        goal=order.goal if order else "",
        earlier_goals=order.earlier_goals if order else [],
        round=order.round if order else 0,
        preset=order.preset if order else None,
        model=backend.model if backend else None,
        src=str(project.src),
        report=str(project.report),
        files=project.workspace.paths(),
        tasks=tasks,
        roles=_by_role(tasks, usage, stretches[-1].ended if stretches else 0),
        total=Spent.on(usage, sum(stretch.ended - stretch.began for stretch in stretches)),
    )


def _by_role(tasks: list[Task], usage: list[Usage], now: float) -> dict[str, Spent]:
    roles = dict.fromkeys([task.role for task in tasks] + [row.role for row in usage])
    return {
        role: Spent.on(
            [row for row in usage if row.role == role],
            sum(seconds_on(task, now) for task in tasks if task.role == role),
        )
        for role in roles
    }
