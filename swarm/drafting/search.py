"""The candidate loop: draft, check, and escalate only as far as failure demands."""

import ast
import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice

from swarm.backends.messages import PromptTooLong
from swarm.checks import pycode
from swarm.checks.cases import Case
from swarm.checks.outcomes import Check, Results
from swarm.checks.sieve import can_sift, first_to_pass
from swarm.checks.sources import Sources
from swarm.core.events import Activity, CandidateJudged
from swarm.drafting import openings, wording
from swarm.drafting.blame import Unit, suspects
from swarm.drafting.budget import BudgetSpent, Depth
from swarm.drafting.drafter import Draft, Drafter, Edit
from swarm.drafting.mend import with_real_name
from swarm.drafting.near_miss import relaid
from swarm.drafting.slips import corrections

Matters = Callable[[Check], bool]

LAYOUTS = 4
MOST_HEAT = 0.5
LONG_DRAFT_CHARACTERS = 1500
SHOWN_UNITS = 6
DUPLICATES_TO_GIVE_UP = 8


@dataclass(frozen=True)
class Candidate:
    sources: Sources
    results: Results


@dataclass
class Search:
    drafter: Drafter
    depth: Depth
    matters: Matters = lambda check: True  # the checks that this search is to make pass
    extra: Sequence[Case] = ()
    attempts: int = 0
    tokens: int = 0
    misses: int = 0
    _seen: set[int] = field(default_factory=set)
    _turn: int = 0
    _repeats: int = 0
    _duplicates: int = 0  # repeats in a row
    _vain_repairs: int = 0
    _last_repair: int = 0  # its turn

    def failures(self, candidate: Candidate) -> list[Check]:
        return list(filter(self.matters, candidate.results.failures))

    async def start(self, sources: Sources) -> Candidate:
        self._seen.add(fingerprint(sources))
        return Candidate(sources, await self.drafter.checker.check(sources, self.extra))

    async def draft(self, sources: Sources, unit: Unit) -> Candidate | None:
        """The first reply that is code at all."""
        for _ in range(4):
            if candidate := await self.judge(await self.drafter.write(sources, unit, self.next_attempt()), sources):
                return candidate
        return None

    async def improve(self, best: Candidate, attempts: int | None = None) -> Candidate:
        """Until the checks that matter pass or the effort is spent. The best is never traded for a worse."""
        self._seen.add(fingerprint(best.sources))
        last_attempt = self.attempts + (attempts or self.depth.attempts)
        latest = best = await self.polish(best)
        is_progress = True
        with suppress(BudgetSpent, PromptTooLong):
            while self.failures(best) and self.attempts < last_attempt and self._has_tokens(best):
                base, moves = self._next_moves(best, latest, is_progress)
                before = latest = best
                for draft in await asyncio.gather(*moves):
                    if self.failures(best) and (candidate := await self.judge(draft, base.sources, best)):
                        best = max(best, candidate, key=_rank)
                        latest = await self.polish(candidate)
                        best = max(best, latest, key=_rank)
                is_progress = draft.strategy == "repair" and _rank(best)[:3] > _rank(before)[:3]
                if draft.strategy == "repair" and not is_progress:
                    self._vain_repairs += 3 if self._duplicates else 1  # a model that copies will copy again
        return best

    async def polish(self, candidate: Candidate) -> Candidate:
        """Edit it without the model, a step at a time, for as long as that brings it nearer to the examples."""
        if not self.failures(candidate):
            return candidate
        failure, (unit, *_) = self.blame(candidate)
        is_ours = unit.path.endswith(".py") and not self.drafter.original(unit.path)
        if is_ours:
            async for kind, code in self._edits(candidate, failure, unit):
                draft = await self.drafter.edit(kind, unit, self.attempts - 1, code)
                edited = await self.judge(draft, candidate.sources, candidate)
                if edited and _rank(edited) > _rank(candidate):
                    return await self.polish(edited)
        return candidate

    async def _edits(self, candidate: Candidate, failure: Check, unit: Unit) -> AsyncIterator[tuple[Edit, str]]:
        checker, sources = self.drafter.checker, candidate.sources
        code = sources.read(unit.path)
        if renamed := with_real_name(code, failure.problem, checker.surface.data):
            yield "slip", renamed
        if failure.origin != "example":
            return
        for version in islice(relaid(code, failure), LAYOUTS):
            yield "layout", version
        examples = [
            check.case
            for check in candidate.results.checks
            if check.case and check.origin == "example"
            if suspects(check, candidate.results, sources, checker.surface)[0] == unit
        ]
        versions = corrections(code, unit.symbol, checker.goal.raises) if can_sift(checker, examples) else []
        if corrected := await first_to_pass(checker, sources, unit.path, versions, examples):
            yield "slip", corrected

    def sample(self, sources: Sources, unit: Unit, stress: str = "", kept: str = "") -> Awaitable[Draft]:
        """The more the model repeats itself, the higher the temperature."""
        heat = min(MOST_HEAT, 0.1 * self._repeats)
        return self.drafter.write(sources, unit, self.next_attempt(), stress, heat, kept)

    def _next_moves(
        self, best: Candidate, latest: Candidate, is_progress: bool
    ) -> tuple[Candidate, list[Awaitable[Draft]]]:
        """Repair while that makes progress. After that a small model does better afresh than shown its mistake, so
        repairs grow rare, unless the code is too long to write again. Every other try keeps a good beginning."""
        self._turn += 1
        patient = latest if _rank(latest)[:3] == _rank(best)[:3] else best
        failure, units = self.blame(patient)
        is_long = len(wording.text_of(units[0], patient.sources.read(units[0].path))) > LONG_DRAFT_CHARACTERS
        is_costly = is_long or len(self._files(units)) > 2
        wait = 2 if is_costly else (4 if failure.crashed else 8) * self._vain_repairs
        if is_progress or self._turn - self._last_repair >= wait:
            self._last_repair = self._turn
            return patient, [self.repair(patient, failure, units)]
        if self._turn % 2 and (ending := self._new_ending(patient if failure.crashed else best)):
            return ending
        failure, units = self.blame(best)
        unit = units[0] if units[0].symbol else units[self._turn // 6 % len(units)]
        width = min(self.drafter.writer.client.slots, 1 + self._turn // 4)
        return best, [self.sample(best.sources, unit, wording.stress(failure)) for _ in range(width)]

    def _new_ending(self, candidate: Candidate) -> tuple[Candidate, list[Awaitable[Draft]]] | None:
        failure, (unit, *_) = self.blame(candidate)
        if "." in unit.symbol or self.drafter.original(unit.path) or not unit.path.endswith(".py"):
            return None
        kept = openings.up_to_a_fault(candidate.sources.read(unit.path), unit, failure, self.attempts)
        return (candidate, [self.sample(candidate.sources, unit, kept=kept)]) if kept else None

    def blame(self, candidate: Candidate) -> tuple[Check, list[Unit]]:
        """Flaws come first, since they cause the rest. Other failures take turns, so a hard one starves none."""
        failures = self.failures(candidate)
        basic = [check for check in failures if check.origin in ("static", "start")]
        failure = basic[0] if basic else failures[self._turn // 4 % len(failures)]
        units = suspects(failure, candidate.results, candidate.sources, self.drafter.checker.surface)
        return failure, [unit for unit in units if self.drafter.writer.role.may_write(unit.path)] or units

    def repair(self, candidate: Candidate, failure: Check, units: list[Unit]) -> Awaitable[Draft]:
        is_alone = failure.origin == "static" or not self.drafter.checker.surface.plan.by_model
        shown = units[:1] if is_alone else self._files(units)[:SHOWN_UNITS]
        complaint = wording.complaint(failure, candidate.sources, self.drafter.writer.role)
        return self.drafter.repair(candidate.sources, shown, self.next_attempt(), complaint, failure)

    async def judge(self, draft: Draft, base: Sources, best: Candidate | None = None) -> Candidate | None:
        """None for a draft that is no code, or is code that was judged before."""
        writer, sources = self.drafter.writer, base.with_changes(draft.files)
        self.tokens += draft.tokens
        event = CandidateJudged(
            task=writer.task, unit=str(draft.unit), attempt=draft.attempt, strategy=draft.strategy, fate="rejected"
        )
        is_duplicate = not draft.rejection and (not draft.files or fingerprint(sources) in self._seen)
        if draft.is_written:
            self._repeats += is_duplicate and draft.strategy == "sample"  # the others were shown what they repeat
            self._duplicates = self._duplicates + 1 if is_duplicate else 0
        if draft.rejection or is_duplicate:
            self.misses += draft.is_written
            outcome = {"fate": "duplicate"} if is_duplicate else {"detail": draft.rejection}
            writer.store.record(event.model_copy(update=outcome))
            return None
        self._seen.add(fingerprint(sources))
        writer.store.record(Activity(phase="checking", task=writer.task, unit=event.unit, attempt=draft.attempt))
        candidate = Candidate(sources, await self.drafter.checker.check(sources, self.extra))
        results, failures = candidate.results, self.failures(candidate)
        self.misses += draft.is_written and bool(failures)
        fate = "passed" if not failures else "improved" if best and results.rank > best.results.rank else "failed"
        total = sum(map(self.matters, results.checks))
        shown = {"detail": failures[0].cause if failures else "", "passed": total - len(failures), "total": total}
        writer.store.record(event.model_copy(update={"fate": fate, **shown}))
        return candidate

    def next_attempt(self) -> int:
        self.attempts += 1
        return self.attempts - 1

    def _has_tokens(self, best: Candidate) -> bool:
        planned = self.drafter.checker.surface.plan.files
        largest = max(len(best.sources.read(file.path)) for file in planned) // 3
        tokens = max(self.depth.tokens, self.depth.drafts * min(largest, 3000))
        return self.tokens < tokens and self._duplicates < DUPLICATES_TO_GIVE_UP

    @staticmethod
    def _files(units: list[Unit]) -> list[Unit]:
        """The likeliest unit of each file."""
        return [unit for index, unit in enumerate(units) if unit.path not in (other.path for other in units[:index])]


def _rank(candidate: Candidate) -> tuple[bool, int, int, float]:
    return candidate.results.rank


def fingerprint(sources: Sources) -> int:
    """The same for code that differs only in layout, comments and docstrings."""
    changed = {path: text for path, text in sources.changed.items() if text != sources.workspace.read(path)}
    return hash(frozenset((path, essence(text) if path.endswith(".py") else text) for path, text in changed.items()))


def essence(code: str) -> str:
    module = pycode.parse(code)
    for node in ast.walk(module):
        if isinstance(node, pycode.Definition) and ast.get_docstring(node) is not None:
            node.body = node.body[1:]
    return ast.dump(module) if module.body else code
