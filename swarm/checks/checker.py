"""Judges a version of the code: cheap gates first, then every check that can run, in the sandbox."""

import os
import re
import shutil
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import psutil

from swarm.checks import pycode, static
from swarm.checks.baseline import Baseline
from swarm.checks.cases import Case, Origin, render_trial
from swarm.checks.goal import Goal
from swarm.checks.outcomes import Check, Results, from_test
from swarm.checks.packaging import Supplier
from swarm.checks.results import Frame, TestResult, not_found
from swarm.checks.runner import SUITE_SECONDS, Runner
from swarm.checks.settings import DUMMY, secrets_read_by
from swarm.checks.sources import Sources
from swarm.checks.start_cases import entry_case, found_cases, load_case, not_found_cases
from swarm.checks.surface import Surface
from swarm.checks.toolchains import Toolchains, fill
from swarm.project import tree

TRIAL = "_checks/test_trial.py"
COMMAND_ID = "the test command"
COMMAND_SECONDS = 600.0
PATIENT_SECONDS = 60.0


@dataclass(frozen=True)
class Checker:
    runner: Runner | None  # None where there is no sandbox, and nothing may run
    supplier: Supplier
    toolchains: Toolchains
    goal: Goal
    surface: Surface
    cases: list[Case]  # the user's examples, and whatever else must hold but is in no test file
    baseline: Baseline
    model_tests: frozenset[str]  # test files that a model wrote and the user has not touched
    ignored: frozenset[str]  # tests and test files that are not run
    test_command: str | None
    basics_only: bool = False  # only whether the files that changed parse, define what was asked, and load
    may_recall: bool = True  # or what has run already runs again

    async def check(self, sources: Sources, extra: Sequence[Case] = (), *, final: bool = False) -> Results:
        """While files are still to come, checks that need them wait. A `final` check waits for nothing."""
        checks = [*self._flaws(sources, final), *await self._foreign_syntax(sources)]
        if self.runner is None or any(check.problem.startswith("SyntaxError") for check in checks):
            return Results(checks)
        if self.basics_only:
            return Results([*checks, *await self._loads(sources)])
        checks += await self.run_cases(sources, [*self._due_cases(sources, final), *extra], patient=final)
        return Results([*checks, *await self._suite(sources, final), *await self._commands(sources, final)])

    async def run_cases(self, sources: Sources, cases: Sequence[Case], *, patient: bool = False) -> list[Check]:
        """One check a case, in order."""
        if not cases or self.runner is None:
            return []
        named = [case.renamed(f"test_{number}") for number, case in enumerate(cases)]
        files = {TRIAL: render_trial(named, self.surface).encode()}
        is_light = not self.surface.plan.packages and not self.surface.data and self.surface.plan.kind != "service"
        seconds = PATIENT_SECONDS if patient else 3 if is_light else 30
        tests = {test.id: test for test in await self._pytest(sources, [TRIAL], files, seconds)}
        unrun = tests.get(TRIAL) or TestResult(id="", status="failed", error="NotFound", message="It did not run.")
        found = (tests.get(f"{TRIAL}::test_{number}", unrun) for number in range(len(cases)))
        return [
            from_test(test.model_copy(update={"id": case.name}), case.origin, case, self._code(sources))
            for case, test in zip(cases, found, strict=True)
        ]

    async def run_files(
        self, sources: Sources, targets: Sequence[str], seconds: float = PATIENT_SECONDS
    ) -> list[Check]:
        """pytest on test files or node ids; with none, on the whole suite. A skipped test is no check, unless it
        ran before this round: then it fails, as does one that has gone."""
        tests = await self._pytest(sources, targets, {}, seconds)
        gone = [] if targets else self.baseline.gone(tests, sources.paths)
        checks, code = [], self._code(sources)
        for test in [*tests, *map(not_found, gone)]:
            path = test.id.partition("::")[0]
            if not self.ignored & {test.id, path} and (test.status != "skipped" or test.id in self.baseline.reach):
                checks.append(from_test(test, self._origin(path), None, code))
        return checks

    async def trace(self, sources: Sources) -> list[TestResult]:
        """The whole suite, with the lines that each test ran."""
        tests = await self._pytest(sources, [], {}, PATIENT_SECONDS / 4, by_line=True)
        return [test for test in tests if not self.ignored & {test.id, test.id.partition("::")[0]}]

    async def run_command(
        self, sources: Sources, argv: list[str], id: str, origin: Origin, seconds: float = COMMAND_SECONDS
    ) -> Check:
        assert self.runner
        ran = await self.runner.command(argv, sources.overlay(), seconds=seconds, env=self.settings(sources))
        timeless = re.sub(r"(?m)^.*duration_ms.*\n", "", ran.stdout + ran.stderr).strip()
        problem = "It does not finish." if ran.exit_code is None else timeless[-1500:]
        return Check(id=id, title=id, origin=origin, passed=ran.exit_code == 0, problem=problem)

    def settings(self, sources: Sources) -> dict[str, str]:
        """Dummy values for the secrets that the code reads from its environment."""
        texts = (sources.read(file.path) for file in self.surface.plan.files)
        return {name: DUMMY for text in texts for name in secrets_read_by(text)}

    @property
    def can_run(self) -> bool:
        command = self.surface.command
        return self.runner is not None and (self.surface.is_python or bool(command and shutil.which(command[0])))

    async def _pytest(
        self, sources: Sources, targets: Sequence[str], files: dict[str, bytes], seconds: float, by_line: bool = False
    ) -> list[TestResult]:
        assert self.runner
        await self.supplier.supply_imports(sources, {*sources.changed, *(f.path for f in self.surface.plan.files)})
        seconds = max(seconds, min(seconds * _slowdown(), PATIENT_SECONDS))
        while True:
            overlay, env = sources.overlay() | files, self.settings(sources)
            tests = await self.runner.pytest(
                targets, overlay, seconds_each=seconds, env=env, by_line=by_line, may_recall=self.may_recall
            )
            errors = "\n".join(test.message for test in tests if test.status == "failed")
            if not await self.supplier.supply_from_error(errors):
                return tests

    def _flaws(self, sources: Sources, final: bool) -> Iterator[Check]:
        planned = {file.path: file.signatures for file in self.surface.plan.files}
        for path in dict.fromkeys([*planned, *sources.changed]):
            if path not in sources:
                found = [static.Flaw(f"{path} was not written")] if final else []
            elif path.endswith(".py") and not tree.is_test(path) and (path in sources.changed or not self.basics_only):
                before = sources.workspace.read(path) if path in self.baseline.files else ""
                found = static.flaws(sources.read(path), before, planned.get(path, []), self.goal)
                if self.baseline.loses_doctests(path, before, sources.read(path)):
                    found.append(static.Flaw("the examples in its docstrings are tests, and must stay as they were"))
            else:
                continue
            for problem, line, symbol in found:
                frames = [Frame(path=path, line=line, function=symbol)]
                yield Check(f"{path}: {problem}", path, "static", False, problem, "Flaw", frames, symbol, nearness=-1)

    async def _foreign_syntax(self, sources: Sources) -> list[Check]:
        checks = []
        for path in (file.path for file in self.surface.plan.files if file.path in sources):
            toolchain = self.toolchains.for_file(path)
            if self.can_run and toolchain and toolchain.syntax and (path in sources.changed or not self.basics_only):
                checks.append(
                    await self.run_command(sources, fill(toolchain.syntax, file=path), f"{path} parses", "start")
                )
        return checks

    async def _loads(self, sources: Sources) -> list[Check]:
        """Once a project's only file loads, its full check comes next. Run now, that takes no start of its own."""
        loads = self._load_cases(sources, sources.changed)
        due = self._due_cases(sources, final=False) if loads and len(self.surface.plan.files) == 1 else []
        return (await self.run_cases(sources, due if due[: len(loads)] == loads else loads))[: len(loads)]

    def _due_cases(self, sources: Sources, final: bool) -> list[Case]:
        return [*self._start_cases(sources, final), *(c for c in self.cases if final or self._can_run(c, sources))]

    def _start_cases(self, sources: Sources, final: bool) -> list[Case]:
        plan = self.surface.plan
        cases = self._load_cases(sources, [file.path for file in plan.files if file.path in sources])
        is_run_by_example = plan.kind == "command" and any("run(" in case.source for case in self.cases)
        inputs = [path.name for path in self.runner.inputs] if self.runner else []
        if self.can_run and (final or self._is_whole(sources)) and not (is_run_by_example and not inputs):
            cases += filter(None, [entry_case(self.surface, inputs)])
            cases += not_found_cases([each.text for each in self.goal.requirements if plan.kind == "service"])
            cases += found_cases(self.goal, self.surface) if plan.kind == "service" else []
        return cases

    def _load_cases(self, sources: Sources, paths: Iterable[str]) -> list[Case]:
        modules = (path for path in paths if path.endswith(".py") and not tree.is_test(path))
        return [
            load_case(path, self.surface, path not in self.baseline.files)
            for path in modules
            if not self._is_script(sources, path)
        ]

    def _is_script(self, sources: Sources, path: str) -> bool:
        """Importing it would run it."""
        plan, code = self.surface.plan, sources.read(path)
        is_entry = path == plan.entry and plan.kind in ("command", "interactive")
        is_own_server = path == plan.entry and plan.kind == "service" and self.surface.framework == "process"
        is_loose = bool(re.search(r"(?m)^\S.*(?:sys\.argv|sys\.stdin|input\()", code)) and path in self.baseline.files
        return is_entry or is_own_server or is_loose or path.endswith("__main__.py")

    def _is_whole(self, sources: Sources) -> bool:
        return all(file.path in sources for file in self.surface.plan.files)

    def _can_run(self, case: Case, sources: Sources) -> bool:
        homes = [self.surface.homes[name] for name in pycode.names_in(case.function) if name in self.surface.homes]
        return all(home in sources for home in homes) if homes else self._is_whole(sources)

    async def _suite(self, sources: Sources, final: bool) -> list[Check]:
        files = [path for path in sources.paths if is_pytest_file(path) and path not in self.ignored]
        if self.test_command or not (files or self.baseline.reach):
            return []
        history = sources.workspace.history
        saved = (path for later in range(self.baseline.snapshot, history.head()) for path in history.changed(later + 1))
        changed = {path for path in [*saved, *sources.changed] if not tree.is_test(path)}
        affected = None if final else self.baseline.affected(changed)
        if affected is None:
            return await self.run_files(sources, [])
        known = {test.partition("::")[0] for test in self.baseline.reach}
        targets = [*affected, *(path for path in files if path in self.model_tests and path not in known)]
        return await self.run_files(sources, targets) if targets else []

    async def _commands(self, sources: Sources, final: bool) -> list[Check]:
        if not (final or self._is_whole(sources)):
            return []
        if self.test_command:
            return [await self.run_command(sources, ["sh", "-c", self.test_command], COMMAND_ID, "user", SUITE_SECONDS)]
        toolchain = self.surface.toolchain
        if not (self.can_run and toolchain and toolchain.test):
            return []
        tests = [p for p in sources.paths if tree.is_test(p) and self.toolchains.for_file(p) is toolchain]
        runnable = [path for path in tests if path not in self.ignored]
        return [await self.run_command(sources, fill(toolchain.test, file=p), p, self._origin(p)) for p in runnable]

    def _origin(self, test_file: str) -> Origin:
        return "model" if test_file in self.model_tests else "user"

    def _code(self, sources: Sources) -> set[str]:
        return {path for path in sources.paths if not tree.is_test(path)}


def _slowdown() -> float:
    """On a busy machine, right code must not miss a short time limit."""
    return psutil.getloadavg()[0] / (os.cpu_count() or 1)


def is_pytest_file(path: str) -> bool:
    return bool(re.search(r"(?:^|/)(?:test_[^/]*|[^/]*_test|tests)\.py$", path))
