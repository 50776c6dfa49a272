"""Failing tests in code that exists often need one line changed. This looks for it before anything is rewritten."""

from collections.abc import AsyncIterator
from contextlib import suppress
from dataclasses import dataclass, field, replace

from swarm.backends.messages import PromptTooLong
from swarm.checks import pycode
from swarm.checks.checker import Checker
from swarm.checks.outcomes import Check, Results
from swarm.checks.sources import Sources
from swarm.core.events import Activity, CandidateJudged
from swarm.core.text import fenced
from swarm.drafting import wording
from swarm.drafting.blame import Unit
from swarm.drafting.budget import BudgetSpent
from swarm.drafting.prompt import Need, Section
from swarm.drafting.relining import NoPrefill, rewrites
from swarm.drafting.search import essence
from swarm.drafting.spectrum import Suspect, suspect_lines
from swarm.project.records import Plan, PlannedFile
from swarm.steps.work import Work

REQUESTS_PER_ATTEMPT = 5  # a line costs a fraction of what an attempt of the general search does
LONG_FUNCTION_LINES = 40
BATCH_LINES, TURNS = 10, 6
FIRST_TESTS, FIRST_SECONDS = 3, 5.0


async def make_small_fixes(work: Work, plan: Plan) -> None:
    """Saves each fix that it finds. What still fails is left to the general search."""
    hunt = _Hunt(work, work.checker(plan), REQUESTS_PER_ATTEMPT * work.run.depth.attempts)
    with suppress(BudgetSpent, PromptTooLong, NoPrefill):
        while fix := await hunt.next_fix():
            work.stage(fix.changed, work.coder)
            unplanned = fix.changed.keys() - {file.path for file in plan.files}
            plan = plan.model_copy(update={"files": [*(PlannedFile(path=p) for p in sorted(unplanned)), *plan.files]})
            work.remember(plan)
            work.checkpoint(f"Fix {', '.join(fix.changed)}")


@dataclass
class _Hunt:
    work: Work
    checker: Checker
    requests_left: int
    _seen: set[int] = field(default_factory=set)

    async def next_fix(self) -> Sources | None:
        sources, coder = self.work.sources, self.work.coder
        failures = (await self.checker.check(sources, final=True)).failures
        if not failures:
            return None
        paths = {p for p in sources.paths if p.endswith(".py") and coder.may_read(p) and coder.may_write(p)}
        failed = {check.id: check for check in failures}
        tests = [test for test in await self.checker.trace(sources) if test.status == "passed" or test.id in failed]
        if not (suspects := suspect_lines(tests, sources, paths)):
            return None
        async for suspect, strategy, code in self._proposals(sources, suspects, failed[suspects[0].failing[0]]):
            if self._is_worth_running(code, sources.read(suspect.path)):
                candidate = sources.with_changes({suspect.path: code})
                if await self._fixes(candidate, suspect, strategy, set(failed)):
                    return candidate
                self.work.evidence.drafts_wrong += 1  # so that its review of the fix is not taken on trust
        return None

    async def _proposals(
        self, sources: Sources, suspects: list[Suspect], failure: Check
    ) -> AsyncIterator[tuple[Suspect, str, str]]:
        """A good model repairs the likeliest function at once. A weak one spoils it, and does better by the line.
        A long function costs as much as trying all its lines, so it waits for the general search."""
        work, first = self.work, suspects[0]
        unit = Unit(first.path, first.symbol)
        if unit.symbol and wording.text_of(unit, sources.read(unit.path)).count("\n") < LONG_FUNCTION_LINES:
            alone = self.checker.surface.plan.model_copy(update={"files": [PlannedFile(path=unit.path)]})
            drafter = work.drafter(replace(self.checker, surface=replace(self.checker.surface, plan=alone)), "fix")
            draft = await drafter.repair(sources, [unit], 0, wording.complaint(failure, sources, work.coder))
            if unit.path in draft.files:
                yield first, "repair", draft.files[unit.path]

        writer = work.writer(work.coder, "line")
        sections = [
            Section(work.run.order.goal, Need.USEFUL),
            Section(f"{failure.id} fails:\n{fenced(failure.problem[:300])}", Need.USEFUL),
            Section("Write the correct code, with no comments."),
        ]
        for suspect, turn in _schedule(suspects):
            code = sources.read(suspect.path)
            async for versions in rewrites(writer, sections, suspect.path, code, suspect.line, turn):
                for version in versions:
                    yield suspect, "line", version
                self.requests_left -= 1
                if self.requests_left <= 0:
                    return

    def _is_worth_running(self, code: str, before: str) -> bool:
        if pycode.syntax_error(code) or (key := hash(essence(code))) in self._seen:
            return False
        self._seen.add(key)
        undefined = set(pycode.undefined_names(code))
        return not undefined or undefined <= set(pycode.undefined_names(before))

    async def _fixes(self, candidate: Sources, suspect: Suspect, strategy: str, failed: set[str]) -> bool:
        """Every failing test that depends on the line must pass, and nothing else may break. A few of those tests
        run first, then the affected ones, then all."""
        store, tolerated = self.work.run.store, failed - set(suspect.failing)
        task, unit, attempt = self.work.task, f"{suspect.path}:{suspect.line}", len(self._seen) - 1
        store.record(Activity(phase="checking", task=task, unit=unit, attempt=attempt))
        results = Results(await self.checker.run_files(candidate, suspect.failing[:FIRST_TESTS], FIRST_SECONDS))
        for final in (False, True):
            if all(check.id in tolerated for check in results.failures):
                results = await self.checker.check(candidate, final=final)
        detail = next((check.summary for check in results.failures if check.id not in tolerated), "")
        store.record(
            CandidateJudged(
                task=task,
                unit=unit,
                attempt=attempt,
                strategy=strategy,
                fate="failed" if detail else "improved" if results.failures else "passed",
                detail=detail,
                passed=results.passed,
                total=len(results.checks),
            )
        )
        return not detail


def _schedule(suspects: list[Suspect]) -> list[tuple[Suspect, int]]:
    """Each line with a turn. The likeliest lines get further turns before unlikely ones get their first, and a batch
    goes through one function at a time from the top down, which keeps the server's cache warm."""
    functions = list(dict.fromkeys((each.path, each.symbol) for each in suspects))
    batches = [
        sorted(suspects[start : start + BATCH_LINES], key=lambda s: (functions.index((s.path, s.symbol)), s.line))
        for start in range(0, len(suspects), BATCH_LINES)
    ]
    turns = sorted((index + 2 * turn, turn, index) for index in range(len(batches)) for turn in range(TURNS))
    return [(suspect, turn) for _, turn, index in turns for suspect in batches[index]]
