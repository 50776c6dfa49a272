"""What a step works with: the run that it is part of, and its own task in it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Protocol

from swarm.backends.client import Client
from swarm.backends.connect import Models
from swarm.checks import pycode
from swarm.checks.baseline import Baseline
from swarm.checks.checker import Checker
from swarm.checks.evidence import Evidence, EvidenceByTask
from swarm.checks.example_cases import example_cases
from swarm.checks.goal import Goal, read_goal
from swarm.checks.packaging import Supplier
from swarm.checks.runner import Runner
from swarm.checks.sources import Sources
from swarm.checks.surface import Surface
from swarm.checks.toolchains import Toolchains
from swarm.core.config import Config
from swarm.core.events import FilesChanged
from swarm.core.schema import Data
from swarm.drafting.briefing import Briefing
from swarm.drafting.budget import DEPTHS, Budget, Depth
from swarm.drafting.drafter import Drafter
from swarm.drafting.inputs import profile_inputs
from swarm.drafting.writer import Writer
from swarm.project import tree
from swarm.project.edits import undoes_an_edit
from swarm.project.project import Project
from swarm.project.records import Notes, Order, Plan
from swarm.project.store import Store
from swarm.roles.catalog import Role, StepKind
from swarm.search.web import WebSearch

_read_goal = lru_cache(read_goal)  # steps ask for the goal often, and a long one takes a while to read


class Operator(Protocol):
    """Whoever is watching the run, if anyone is."""

    async def wait_while_paused(self) -> None: ...

    async def ask(self, text: str, choices: list[str], takes_text: Mapping[str, str] = {}) -> tuple[str, str]:
        """The first choice is the timed default. Returns the choice, and the words that came with it."""


@dataclass
class Run:
    project: Project
    config: Config
    roles: dict[str, Role]
    models: Models
    runner: Runner | None
    supplier: Supplier
    operator: Operator
    budget: Budget
    guidance: str  # the preset's, for whoever plans

    @property
    def store(self) -> Store:
        return self.project.store

    @property
    def order(self) -> Order:
        order = self.store.get(Order)
        assert order
        return order

    @property
    def goal(self) -> Goal:
        return _read_goal(self.order.goal, tuple(self.order.examples))

    @property
    def baseline(self) -> Baseline:
        return self.store.get(Baseline) or Baseline()

    @property
    def depth(self) -> Depth:
        return DEPTHS[self.order.effort]

    @cached_property
    def toolchains(self) -> Toolchains:
        return Toolchains(self.config)

    @cached_property
    def web(self) -> WebSearch:
        return WebSearch(self.config.tools, self.store, self.store.record)

    @cached_property
    def inputs(self) -> str:
        """Where there is a copy in `src/`, that is what the checks run on."""
        copies = {path: self.project.src / path.name for path in map(Path, self.order.inputs)}
        return profile_inputs([copy if copy.is_file() else path for path, copy in copies.items()])

    def role_for(self, *steps: StepKind) -> Role:
        """The crew's own role for a kind of step, or else any role that does it."""
        names = [*(name for stage in self.order.stages for name in stage), *self.roles]
        return next(self.roles[name] for name in names if self.roles[name].step in steps)

    def has_step(self, step: StepKind) -> bool:
        return any(self.roles[name].step == step for stage in self.order.stages for name in stage)

    def evidence_by_task(self) -> dict[str, Evidence]:
        return (self.store.get(EvidenceByTask) or EvidenceByTask()).tasks

    def original(self, path: str) -> str:
        """A file as it was when this round began."""
        return self.project.workspace.read(path, self.baseline.snapshot) if path in self.baseline.files else ""

    def as_it_was(self, sources: Sources, plan: Plan, new_module: str = "") -> Sources:
        """With the planned files as this round found them. `new_module` stands in for Python that was not there."""
        paths = (file.path for file in plan.files)
        return sources.with_changes({path: self.original(path) or new_module * path.endswith(".py") for path in paths})

    def checker(self, plan: Plan, evidence: Evidence) -> Checker:
        goal, workspace, baseline = self.goal, self.project.workspace, self.baseline
        homes = {pycode.symbol_of(each).partition(".")[0]: file.path for file in plan.files for each in file.signatures}
        paths = workspace.paths()
        mentioned = [
            path for path in paths if path in goal.text and not self.toolchains.for_file(path) and "/" not in path
        ]
        data = list(dict.fromkeys([*(Path(path).name for path in self.order.inputs), *mentioned]))
        surface = Surface(plan, self.toolchains.for_file(plan.entry), plan.known | homes, data)
        by_model = frozenset(filter(tree.is_test, paths)) - workspace.users_paths()
        cases = [*example_cases(goal, surface), *evidence.unshipped]
        for number, earlier in enumerate([] if by_model & baseline.files else self.order.earlier_goals):
            carried = example_cases(_read_goal(earlier), surface)  # no tester has put them in a file
            weaker = {"origin": "model", "requirement": None}  # a later goal may overrule them
            cases += [case.renamed(f"{case.name}_of_goal_{number + 1}").model_copy(update=weaker) for case in carried]
        return Checker(
            runner=self.runner,
            supplier=self.supplier,
            toolchains=self.toolchains,
            goal=goal,
            surface=surface,
            cases=[case for case in cases if case.name not in evidence.retired],
            baseline=baseline,
            model_tests=by_model,
            ignored=frozenset([*baseline.set_aside, *evidence.retired, *({self.examples_file} & by_model)]),
            test_command=self.order.test_command,
        )

    @property
    def examples_file(self) -> str:
        return self.test_file("examples")

    def test_file(self, stem: str) -> str:
        """A name that no earlier round, and no user, has taken."""
        names = (f"tests/test_{stem}{f'_{number}' * (number > 1)}.py" for number in range(1, 10_000))
        taken = {path.rpartition("/")[2] for path in self.baseline.files}  # pytest refuses two modules of one name
        return next(name for name in names if name.removeprefix("tests/") not in taken)


@dataclass
class Work:
    """One task. What it stages reaches `src/` and the store together, at a checkpoint."""

    run: Run
    task: str
    role: Role
    handoffs: list[str]
    note: str = ""  # why a manager sent the work back
    retries: int = 0
    _files: dict[str, str] = field(default_factory=dict)
    _state: list[Data] = field(default_factory=list)
    _overruled: set[str] = field(default_factory=set)  # files in which the user's edits won

    @cached_property
    def evidence(self) -> Evidence:
        """This task's own. It is saved at each checkpoint."""
        return self.run.evidence_by_task().get(self.task) or Evidence()

    @property
    def all_evidence(self) -> Evidence:
        return Evidence.total((self.run.evidence_by_task() | {self.task: self.evidence}).values())

    @property
    def sources(self) -> Sources:
        return Sources.of(self.run.project.workspace).with_changes(self._files)

    @property
    def plan(self) -> Plan | None:
        return next((each for each in reversed(self._state) if isinstance(each, Plan)), None) or self.run.store.get(
            Plan
        )

    @property
    def briefing(self) -> Briefing:
        notes = [*(self.run.store.get(Notes) or Notes()).lines, *filter(None, [self.note])]
        return Briefing(self.run.order, notes, self.handoffs, self.run.inputs)

    def checker(self, plan: Plan) -> Checker:
        return self.run.checker(plan, self.all_evidence)

    def writer(self, role: Role | None = None, purpose: str = "", client: Client | None = None) -> Writer:
        run, role = self.run, role or self.role
        return Writer(
            role=role,
            client=client or run.models.for_role(role.name, role.tier),
            store=run.store,
            budget=run.budget,
            task=self.task,
            round=run.order.round,
            seed=f"{run.order.seed} {self.retries} {purpose}",
            before_request=run.operator.wait_while_paused,
        )

    def drafter(self, checker: Checker, purpose: str, client: Client | None = None) -> Drafter:
        """Code is always written by the crew's coder, whichever task needs it."""
        for file in checker.surface.plan.files:
            if file.path not in self.run.baseline.files:
                self.coder.require_write(file.path)  # before any tokens are spent on it
        return Drafter(self.writer(self.coder, purpose, client), self.briefing, checker, self.run.original)

    @property
    def coder(self) -> Role:
        return self.role if self.role.step in ("code", "refactor") else self.run.role_for("code", "refactor")

    def stage(self, files: Mapping[str, str], role: Role) -> None:
        current = self.sources
        for path, text in files.items():
            if path not in current or text != current.read(path):
                role.require_write(path)
                if undoes_an_edit(current.workspace, path, text, self.run.baseline.snapshot):
                    self._overruled.add(path)
                else:
                    self._files[path] = text

    def remember(self, state: Data) -> None:
        self._state.append(state)

    def checkpoint(self, label: str, also: Callable[[], None] = lambda: None) -> None:
        run, workspace = self.run, self.run.project.workspace
        for path in sorted(self._overruled):
            self.evidence.remarks.append(f"Kept your edit of {path}, which the crew's version would have undone.")
            self.evidence.agreements.clear()  # they were about that version

        def save() -> None:
            for state in [*self._state, EvidenceByTask(tasks=run.evidence_by_task() | {self.task: self.evidence})]:
                run.store.put(state)
            also()

        files = {path: workspace.encode(path, text) for path, text in self._files.items()}
        if changed := workspace.commit(files, run.order.round, self.task, label, save):
            run.store.record(FilesChanged(task=self.task, paths=changed, snapshot=workspace.history.head()))
        self._files, self._state, self._overruled = {}, [], set()
