"""What a project remembers: the order it was given, the plan, and how it came out."""

from typing import Literal

from swarm.core.config import Effort, Process
from swarm.core.events import TaskStatus
from swarm.core.schema import Data

MAX_GOAL_BYTES = 200_000

Start = Literal["first", "resume", "follow_up", "over"]
Verdict = Literal["passed", "failed", "unconfirmed"]
EXIT_CODES: dict[Verdict, int] = {"passed": 0, "failed": 1, "unconfirmed": 4}


class Order(Data):
    """One round of work, as the user asked for it. A follow-up or a fresh start begins a new round."""

    round: int = 1
    goal: str
    earlier_goals: list[str] = []  # still in force, oldest first
    examples: list[str] = []
    preset: str
    stages: list[list[str]]  # roles; those in one stage may work at the same time
    process: Process = "sequential"
    effort: Effort = "normal"
    seed: int = 0
    budget_tokens: int | None = None
    budget_seconds: float | None = None
    inputs: list[str] = []
    source: str | None = None  # the folder of `--from`
    python: str | None = None
    test_command: str | None = None


class PlannedFile(Data):
    path: str
    purpose: str = ""
    signatures: list[str] = []  # `def f(x)`, `class C`, `def C.method(x)`
    uses: list[str] = []  # the project's files that it imports


class Plan(Data):
    requirements: list[str]
    assumptions: list[str] = []
    contracts: list[str] = []  # schema, routes and settings that several files share
    packages: list[str] = []
    kind: Literal["library", "command", "service", "interactive"]
    files: list[PlannedFile]  # each after those that it imports
    entry: str
    known: dict[str, str] = {}  # functions and classes that were there already -> their files
    by_model: bool = False  # False where the goal spelled it out


class Earlier(Data):
    """The plan of the round before, for a follow-up."""

    plan: Plan


class Notes(Data):
    """What the user has told the crew since the goal."""

    lines: list[str] = []


class Requirement(Data):
    text: str
    status: Literal["confirmed", "unconfirmed", "failed"]
    evidence: list[str] = []
    would_settle: str = ""


class Failure(Data):
    check: str
    detail: str


class Finding(Data):
    role: str
    path: str
    line: int
    quote: str
    problem: str
    status: Literal["fixed", "open", "reproduced"]  # reproduced: a test shows it, and it is not fixed


class Transcript(Data):
    """A command that was really run, and what it printed."""

    command: str
    output: str


class Outcome(Data):
    verdict: Verdict
    reason: str
    how_to_run: list[str] = []  # shell commands, from inside `src/`
    transcripts: list[Transcript] = []
    requirements: list[Requirement] = []
    assumptions: list[str] = []
    failures: list[Failure] = []
    questions: list[str] = []
    remarks: list[str] = []  # dropped tests, skipped tasks, refused packages
    findings: list[Finding] = []
    checks_passed: int = 0
    checks_total: int = 0


class Task(Data):
    id: str
    role: str
    status: TaskStatus
    handoff: str
    seconds: float  # of finished stretches of work
    started: float | None  # Unix time at which the current stretch began


class Usage(Data):
    task: str
    role: str
    requests: int
    prompt_tokens: int
    completion_tokens: int
    seconds: float
    cost_usd: float
