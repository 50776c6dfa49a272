"""Where a model's test and a model's code disagree, either may be wrong. Independent candidates decide."""

import ast
from collections import defaultdict
from contextlib import suppress

from swarm.checks import agreement, claims, pycode
from swarm.checks.call_sequences import make_sequences
from swarm.checks.cases import Case, make_function
from swarm.checks.checker import Checker
from swarm.checks.claims import Claim
from swarm.checks.evidence import Agreement, Question
from swarm.checks.outcomes import Check, Results
from swarm.checks.probes import Probe, fed_with_lines, is_fed, literal_calls, make_probes
from swarm.checks.surface import Surface
from swarm.core.text import shorten
from swarm.drafting.blame import Unit, suspects
from swarm.drafting.budget import BudgetSpent
from swarm.steps.rivals import Contest
from swarm.steps.work import Work

VERSIONS_TO_OVERRULE = 2
MOST_PINS = 4


def is_stateless(surface: Surface) -> bool:
    return surface.plan.kind == "library"


async def settle(work: Work, checker: Checker, tests: list[Case]) -> tuple[list[Case], list[Case]]:
    """Stages the most credible code. Returns the tests that stand, and new ones that pin down what was agreed."""
    if not checker.can_run or not checker.surface.is_python:
        return tests, []
    stateless, evidence = is_stateless(checker.surface), work.evidence
    examples = [case for case in checker.cases if case.origin == "example"]
    asserted = [claim for test in tests for claim in claims.split(test, stateless) if not claim.repeats(examples)]
    contests = _contests(work, checker, examples, tests, asserted)
    for contest in contests:
        await contest.enter_incumbent()
        first_run = contest.pool[0].checks[: len(contest.claims)]
        evidence.claims_right += sum(check.passed for check in first_run)
        evidence.claims_wrong += sum(not check.passed for check in first_run)

    dropped: dict[str, list[int]] = defaultdict(list)
    pins = []
    for contest in contests:
        if contest.pool[0].candidate.sources != work.sources:  # an earlier contest has changed the code
            await contest.enter_incumbent()
        with suppress(BudgetSpent):
            await contest.hold()
        work.stage(contest.winner.candidate.sources.changed, work.coder)
        for claim in _rule(work, contest):
            dropped[claim.test].append(claim.position)
        pins += _pins(contest)
    standing = {claim.test for claim in asserted if claim.position not in dropped[claim.test]}
    kept = (claims.without(test, dropped[test.name], stateless) for test in tests if test.name in standing)
    return [test for test in kept if test], pins


def _contests(
    work: Work, checker: Checker, examples: list[Case], tests: list[Case], asserted: list[Claim]
) -> list[Contest]:
    """One for each function of a library, or one for the whole of a program."""
    surface = checker.surface

    def unit_of(case: Case) -> Unit:
        if surface.plan.kind != "library":
            return Unit(surface.plan.entry)
        check = Check(case.name, case.title, case.origin, passed=False, case=case)
        return suspects(check, Results([]), work.sources, surface)[0]

    contests = []
    for unit in dict.fromkeys(map(unit_of, [*examples, *(claim.case for claim in asserted)])):
        own_claims = [claim for claim in asserted if unit_of(claim.case) == unit]
        cases = [*(case for case in examples if unit_of(case) == unit), *(claim.case for claim in own_claims)]
        probes = _probes(work, checker, unit, cases, [*examples, *tests])
        requirements = sorted({case.requirement for case in cases if case.requirement is not None})
        contests.append(Contest(work, checker, unit, own_claims, probes, requirements))
    return contests


def _probes(work: Work, checker: Checker, unit: Unit, cases: list[Case], tests: list[Case]) -> list[Probe]:
    """Code for the user's data gets none: what it does with invented data shows nothing."""
    if checker.surface.data:
        return []
    owner = unit.symbol.partition(".")[0]
    definition = pycode.find(pycode.parse(work.sources.read(unit.path)), owner)
    if isinstance(definition, ast.ClassDef):
        return make_sequences([test.function for test in tests], owner, checker.goal.raises)
    is_session = any(".returncode == 0" in case.source for case in cases if case.origin == "example")
    names = [unit.symbol] if definition else ["run"] * (checker.surface.plan.kind == "command" and not is_session)
    ordinary = (case for case in cases if not claims.expected_error(case.function.body[-1]))
    calls = [call for case in ordinary for call in literal_calls(case.function, names)]
    if names == ["run"] and checker.goal.reads_stdin and not any(map(is_fed, calls)):
        calls = [fed_with_lines(calls)]
    return make_probes(calls[:3], checker.goal.text)


def _rule(work: Work, contest: Contest) -> list[Claim]:
    """Records what the contest showed, and returns the claims to drop."""
    evidence, winner, pool = work.evidence, contest.winner, contest.behaviours
    dropped = []
    evidence.agreements += filter(None, [_agreement(contest)])
    for index, claim in enumerate(contest.claims):
        check, against = winner.checks[index], agreement.against(index, pool)
        concerns = contest.requirements if claim.case.requirement is None else [claim.case.requirement]
        title = shorten(claim.case.title, 120)
        if check.passed and against <= VERSIONS_TO_OVERRULE:
            continue
        if check.passed:
            evidence.questions.append(
                Question(
                    text=f"Is `{title}` right? A test says so, but {against} independent versions of the code did not.",
                    requirements=concerns,
                )
            )
        elif check.crashed and check.frames and work.all_evidence.is_reliable:
            continue  # the code crashes on what a sound tester took for ordinary input, so the test stands
        elif against >= VERSIONS_TO_OVERRULE and not contest.is_on_users_data and index not in contest.corroborated:
            dropped.append(claim)
            evidence.remarks.append(f"Dropped `{title}`: {against} independent versions of the code all fail it.")
        else:
            dropped.append(claim)
            evidence.remarks.append(f"Dropped `{title}`: nothing decides between it and the code.")
            evidence.questions.append(
                Question(
                    text=f"Is `{title}` right? The code disagrees: {shorten(check.problem, 160)}", requirements=concerns
                )
            )
    if answer := _only_answer(contest):
        text = f"Does {contest.subject} always give {shorten(answer, 60)}? Every test of it expects that."
        evidence.questions.append(Question(text=text, requirements=contest.requirements))
    if crash := contest.crash:
        text = f"Is `{shorten(crash.title, 200)}` fair use? The code crashes: {shorten(crash.problem, 160)}"
        evidence.questions.append(Question(text=text, requirements=contest.requirements))
    split = agreement.split_at(winner.behaviour, pool, contest.kinds)
    if split is not None and not contest.is_agreed:
        answers = dict.fromkeys(each.observations[split].value for each in [winner.behaviour, *pool])
        choices = " or ".join(shorten(answer, 60) for answer in list(filter(None, answers))[:3])
        asked = contest.cases[split].function.body[-1]
        what = (
            contest.cases[split].title
            if contest.kinds[split] != "claim"
            else ast.unparse(claims.subject_of(asked) or asked)
        )
        evidence.questions.append(
            Question(
                text=f"What should `{shorten(what, 120)}` give? Versions of the code gave {choices}.",
                requirements=contest.requirements,
            )
        )
    return dropped


def _agreement(contest: Contest) -> Agreement | None:
    """It covers the inputs that the winner answered. A test that calls nothing, or breaks first, compares nothing."""
    winner = contest.winner
    seen = zip(contest.cases, contest.kinds, winner.behaviour.observations, strict=True)
    answers = [
        (case, each.value)
        for case, kind, each in seen
        if kind != "edge" and each.value is not None
        if any(isinstance(node, ast.Call) for node in ast.walk(case.function))
    ]
    if not contest.is_whole or (contest.is_on_users_data and not any(check.passed for check in winner.checks)):
        return None
    if len({value for _, value in answers}) < (1 if contest.is_borne_out else 2):
        return None  # code that does nothing agrees with itself too
    answered = [case for case, _ in answers]
    is_probed = any(case.requirement is None for case in answered)
    return Agreement(
        subject=contest.subject,
        candidates=contest.support,
        needed=contest.needed,
        out_of=sum(each.independent for each in contest.behaviours),
        inputs=len(answered),
        requirements=[
            number
            for number in contest.requirements
            if is_probed or contest.checker.goal.examples or any(case.requirement == number for case in answered)
        ],
    )


def _only_answer(contest: Contest) -> str:
    """What several assertions about a function all expect, if neither another one nor an example expects more."""
    met = [claim.assertion for claim, check in zip(contest.claims, contest.winner.checks, strict=False) if check.passed]
    examples = [case.function.body[-1] for case in contest.checker.cases if case.origin == "example"]
    answers = set(map(claims.expected_answer, [*met, *examples]))
    return answers.pop() if contest.unit.symbol and len(met) >= 3 and len(answers) == 1 else ""


def _pins(contest: Contest) -> list[Case]:
    if contest.support < 2 or not contest.is_agreed:
        return []
    lines = []
    for index, probe in enumerate(contest.probes, len(contest.claims)):
        check, value = contest.winner.checks[index], contest.winner.behaviour.observations[index].value
        alike = sum(each.independent and each.observations[index].value == value for each in contest.behaviours)
        if (
            check.seen
            and not probe.is_edge  # what happens there is chance, and must not stand in the way of a fix
            and alike >= contest.support
            and "<varies>" not in (value or "")
            and (line := probe.pinned(check.seen[-1]))
        ):
            lines.append(line)
    name = f"test_{(contest.unit.symbol or 'program').lower()}_as_independent_versions_agreed"
    return (
        [Case(source=make_function(name, lines[:MOST_PINS]), origin="model", title="what independent versions agreed")]
        if lines
        else []
    )
