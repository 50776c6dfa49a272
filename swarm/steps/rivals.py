"""A contest: independent versions of one unit, all passing the user's checks, compared on other inputs."""

import re
from dataclasses import dataclass, field
from functools import cached_property

from swarm.checks import agreement, claims
from swarm.checks.agreement import Behaviour, Kind, Observation
from swarm.checks.cases import Case
from swarm.checks.checker import Checker
from swarm.checks.claims import Claim
from swarm.checks.example_cases import VARYING
from swarm.checks.outcomes import Check
from swarm.checks.probes import Probe
from swarm.drafting import wording
from swarm.drafting.blame import Unit, suspects
from swarm.drafting.search import Candidate, Search, essence
from swarm.steps.work import Work

# On any input at all, these are bugs and never a way of refusing it.
_BUGS = ("NameError", "UnboundLocalError", "AttributeError", "TypeError", "RecursionError", "Timeout")
_LIKELY_BUGS = (*_BUGS, "IndexError", "KeyError", "ZeroDivisionError")
VOICES_IN_A_DISPUTE = 4
CLAIMS_TO_STAND_ALONE = 3  # one or two easy ones are met by most wrong versions too
MOST_REPAIRS = 3


@dataclass(frozen=True)
class Entrant:
    candidate: Candidate
    checks: list[Check]  # one for each of the contest's cases
    behaviour: Behaviour


@dataclass
class Contest:
    work: Work
    checker: Checker
    unit: Unit
    claims: list[Claim]
    probes: list[Probe]
    requirements: list[int]
    pool: list[Entrant] = field(default_factory=list)
    _tolerated: set[str] = field(default_factory=set)  # checks that failed before the contest
    corroborated: set[int] = field(default_factory=set)  # claims that a version met, though it failed otherwise
    _repairs: int = 0

    @cached_property
    def cases(self) -> list[Case]:
        probes = (probe.case.renamed(f"test_probe_{number}") for number, probe in enumerate(self.probes))
        return [*(claim.case for claim in self.claims), *probes]

    @cached_property
    def kinds(self) -> list[Kind]:
        """An input that a claim expects to be refused is no ground for comparing answers."""
        claimed: list[Kind] = ["edge" if claims.expected_error(each.assertion) else "claim" for each in self.claims]
        probed: list[Kind] = ["edge" if probe.is_edge else "probe" for probe in self.probes]
        return claimed + probed

    @property
    def subject(self) -> str:
        return self.unit.symbol or self.unit.path

    @property
    def is_on_users_data(self) -> bool:
        """Every version may misread it alike, so there agreement alone neither confirms nor overrules."""
        return bool(self.checker.surface.data)

    @property
    def is_whole(self) -> bool:
        """Whether writing the unit again gives a version that owes nothing to the last."""
        return bool(self.unit.symbol) or len(self.checker.surface.plan.files) == 1

    @property
    def behaviours(self) -> list[Behaviour]:
        return [entrant.behaviour for entrant in self.pool]

    @property
    def winner(self) -> Entrant:
        return self.pool[agreement.choose(self.behaviours)]

    @property
    def support(self) -> int:
        return max(1, len(agreement.supporters(self.winner.behaviour, self.behaviours, self.kinds)))

    @property
    def is_agreed(self) -> bool:
        return self.support >= self.needed

    @property
    def is_borne_out(self) -> bool:
        return bool(self.checker.goal.examples) or any(check.passed for check in self.winner.checks[: len(self.claims)])

    @property
    def needed(self) -> int:
        """How many versions must answer as the winner does: more than give any other answer, and more still where
        they could agree by chance, or where no example and no test bears them out."""
        evidence, winner = self.work.all_evidence, self.winner
        is_replaced = winner.behaviour.independent and winner is not self.pool[0]  # so one draft has been wrong
        is_unproven = is_replaced or (self.is_whole and evidence.claims_right < CLAIMS_TO_STAND_ALONE)
        if evidence.is_reliable and not self._complaints() and not is_unproven:
            return 1
        ours = agreement.supporters(winner.behaviour, self.behaviours, self.kinds)
        others = [each for each in self.behaviours if each.independent and each not in ours]
        dissent = max((len(agreement.supporters(each, others, self.kinds)) for each in others), default=0)
        least = max(evidence.candidates_needed, 1 + is_unproven) + (not self.is_borne_out)
        is_slight = agreement.is_yes_or_no(winner.behaviour.observations) or not self.is_borne_out
        return least + 2 * dissent if is_slight else max(least, dissent + 1)

    @property
    def crash(self) -> Check | None:
        """A crash of the winner's on ordinary input."""
        return next((check for probe, check in self._probed(_BUGS) if not probe.is_edge and check.frames), None)

    @cached_property
    def _search(self) -> Search:
        drafter = self.work.drafter(self.checker, f"rival {self.unit}")
        own = {case.name for case in self.cases}

        def matters(check: Check) -> bool:
            return check.id not in own and check.id not in self._tolerated

        return Search(drafter, self.work.run.depth, matters, self.cases, attempts=1)

    async def enter_incumbent(self) -> None:
        self.pool, self._tolerated = [], set()
        incumbent = await self._search.start(self.work.sources)
        self._tolerated = {check.id for check in self._search.failures(incumbent)}
        self._enter(incumbent, independent=True)

    async def hold(self) -> None:
        search, depth, sources = self._search, self.work.run.depth, self.work.sources
        tokens = max(depth.rival_tokens, len(wording.text_of(self.unit, sources.read(self.unit.path))))
        while not self._is_over() and search.tokens < tokens and search.attempts < 4 * depth.rivals:
            if len(self.pool) == 1 and search.attempts > 2 and search.tokens > tokens // 3 and not self._complaints():
                break  # at this rate too few versions would pass to agree on anything
            if failure := self._worth_a_repair():
                await self._repair(failure)
            elif self.is_whole and sum(each.independent for each in self.behaviours) < depth.rivals:
                await self._draw()
            else:
                break

    def _complaints(self) -> list[Check]:
        """What speaks against the winner: claims that it fails, and probes on which it crashes."""
        failed = [check for check in self.winner.checks[: len(self.claims)] if not check.passed]
        return failed + [check for _, check in self._probed(_LIKELY_BUGS)]

    def _probed(self, errors: tuple[str, ...]) -> list[tuple[Probe, Check]]:
        """The probes on which the winner raises one of these, which the goal does not provide for."""
        errors = tuple(error for error in errors if error not in self.checker.goal.raises)
        pairs = zip(self.probes, self.winner.checks[len(self.claims) :], strict=True)
        crashes = ((probe, c) for probe, c in pairs if c.error in errors or c.problem.startswith(errors))
        return [(probe, check) for probe, check in crashes if not self._is_deliberate(check)]

    def _is_deliberate(self, crash: Check) -> bool:
        read = self.winner.candidate.sources.read
        lines = (read(frame.path).split("\n")[frame.line - 1 : frame.line] for frame in crash.frames[-1:])
        return any(line.lstrip().startswith("raise ") for found in lines for line in found)

    def _is_over(self) -> bool:
        if not self.cases or not self.is_agreed:
            return not self.cases
        voices = len({each.fingerprint for each in self.behaviours if each.independent})
        votes = sum(each.independent for each in self.behaviours)
        is_heard = voices >= VOICES_IN_A_DISPUTE - 1 or votes > VOICES_IN_A_DISPUTE
        is_open = any(not self.winner.checks[index].passed for index in self.corroborated)
        return not self._complaints() or (is_heard and not is_open and not self._worth_a_repair())

    def _worth_a_repair(self) -> Check | None:
        """Showing the coder a failing test makes code that obeys it, right or wrong. So that is for crashes, and
        otherwise only for a reliable tester, after independent versions have had their chance."""
        has_waited = not self.is_whole or self._search.attempts > 2
        is_reliable = self.work.all_evidence.is_reliable or self._is_lone_dispute()
        worthy = (
            c
            for c in self._complaints()
            if (c.crashed and c.frames and (is_reliable or has_waited)) or (is_reliable and has_waited)
        )
        return next(worthy, None) if self._repairs < (MOST_REPAIRS if is_reliable else 1) else None

    def _is_lone_dispute(self) -> bool:
        """The model's only mistakes are the ones in question. In code that no example has tried, one fault can fail
        most tests, so their number says nothing against the tester."""
        evidence, is_untried = self.work.all_evidence, not self.checker.goal.examples
        is_outvoted = evidence.claims_right < evidence.claims_wrong
        if is_untried and len({claim.test for claim in self._failed_by(self.pool[0])}) > 1:
            return not evidence.drafts_wrong
        return not evidence.drafts_wrong and (is_untried or not is_outvoted) and not self.is_whole

    def _failed_by(self, entrant: Entrant) -> list[Claim]:
        return [claim for claim, check in zip(self.claims, entrant.checks, strict=False) if not check.passed]

    async def _repair(self, failure: Check) -> None:
        self._repairs += 1
        patient, disputed = self.winner.candidate, len(self._failed_by(self.winner))
        units = suspects(failure, patient.results, patient.sources, self.checker.surface)
        draft = await self._search.repair(patient, failure, units)
        if not (candidate := await self._search.judge(draft, patient.sources)):
            self._repairs = MOST_REPAIRS  # a model that copies will copy again
        elif not self._search.failures(candidate):
            self._enter(candidate, independent=False)
            if self._is_lone_dispute() and (mended := disputed - len(self._failed_by(self.winner))) > 0:
                self.work.evidence.claims_right += mended  # the fault was the code's
                self.work.evidence.claims_wrong -= mended
        if failure.crashed and failure.id in {check.id for check in self._complaints()}:
            self.work.evidence.drafts_wrong += 2  # the code, and its repair

    async def _draw(self) -> None:
        search, base = self._search, self.pool[0].candidate.sources
        draft = await search.sample(base, self.unit)
        candidate = await search.judge(draft, base)
        if candidate and not search.failures(candidate := await search.polish(candidate)):
            self._enter(candidate, independent=True)
        elif candidate:
            self._note_corroboration(candidate)
        elif not draft.rejection:  # the same code, drawn again, is a vote for it
            same = essence(base.with_changes(draft.files).read(self.unit.path))
            self.pool += [each for each in self.pool if each.behaviour.fingerprint == same][:1]

    def _note_corroboration(self, candidate: Candidate) -> None:
        met = {c.id for c in candidate.results.checks if c.passed and c.seen and agreement.is_telling(c.seen[-1])}
        self.corroborated |= {index for index, claim in enumerate(self.claims) if claim.case.name in met}

    def _enter(self, candidate: Candidate, independent: bool) -> None:
        by_id = {check.id: check for check in candidate.results.checks}
        unrun = Check("", "", "model", passed=False, error="NotRun", problem="The code does not load.")
        checks = [by_id.get(case.name, unrun) for case in self.cases]
        observations = [self._observe(check, is_claim=index < len(self.claims)) for index, check in enumerate(checks)]
        if (self.unit.symbol or self.probes) and agreement.ignores_its_input(observations, len(self.claims)):
            independent = False  # it gets no vote
        fingerprint = essence(candidate.sources.read(self.unit.path))
        self.pool.append(Entrant(candidate, checks, Behaviour(observations, fingerprint, independent)))

    def _observe(self, check: Check, is_claim: bool) -> Observation:
        if check.crashed:
            return Observation(f"raises {check.error}" if check.error in self.checker.goal.raises else None)
        value = check.seen[-1] if check.seen else "yes" if check.passed else "no"
        if "'" not in value:
            value = re.sub(r"(?<=\d)\.0\b|(?<=\.\d{9})\d+", "", value)  # 3 is 3.0, and rounding is no dissent
        return Observation(
            VARYING.sub(lambda found: found[0] if found[0] == "..." else "<varies>", value), is_claim and check.passed
        )
