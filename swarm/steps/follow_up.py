"""From a suspicion to a finding: a test has to show it, and the coder's fix must break nothing."""

from collections import Counter
from dataclasses import replace
from typing import Literal

from swarm.checks import claims, pycode
from swarm.checks.cases import Case, render_suite
from swarm.checks.checker import Checker
from swarm.checks.outcomes import Check
from swarm.checks.reach import how_to_reach
from swarm.core.text import fenced
from swarm.drafting import wording
from swarm.drafting.blame import Unit, is_large_file
from swarm.drafting.prompt import Need, Section
from swarm.drafting.reply import extract_code, is_complete
from swarm.drafting.search import Search
from swarm.drafting.tidy import tidy
from swarm.drafting.writer import Ask
from swarm.project.records import Finding
from swarm.steps import reading, review
from swarm.steps.blind_tests import read_tests
from swarm.steps.review import Suspicion
from swarm.steps.work import Work

FIX_TRIES = 3
_Fix = Literal["fixed", "unfixed", "disputed"]  # disputed: what satisfies its test fails another check


async def follow_up(work: Work, checker: Checker, suspicion: Suspicion) -> None:
    """A model's own suspicion changes code only once a test shows it. Where none can be run, it is just reported."""
    is_reliable, test = work.all_evidence.is_reliable, None
    if not suspicion.rule and checker.can_run and checker.surface.is_python:
        if not (test := await _reproduction(work, checker, suspicion)):
            return
    elif not suspicion.rule and not is_reliable:
        return
    fix = await _fix(work, checker, suspicion, test) if checker.can_run and (test or suspicion.rule) else "unfixed"
    if fix == "fixed" and test:
        await _keep(work, checker, test)
    status = "fixed" if fix == "fixed" else "reproduced" if test and is_reliable and fix == "unfixed" else "open"
    said = {"role": work.role.name, "status": status, **suspicion._asdict()}
    work.evidence.findings.append(Finding(**{key: said[key] for key in Finding.model_fields}))


async def _reproduction(work: Work, checker: Checker, suspicion: Suspicion) -> Case | None:
    unit, is_service = _unit(work, suspicion), checker.surface.plan.kind == "service"
    sections = [
        Section(work.run.order.goal, Need.USEFUL),
        Section(f"{unit.path}:\n{fenced(wording.text_of(unit, work.sources.read(unit.path)))}", Need.IMPORTANT),
        Section(how_to_reach(checker.surface)),
        Section(f"Write one pytest test function that fails until this is fixed: {suspicion.problem}"),
    ]
    start = f"```python\ndef test_finding({'client' * is_service}):"
    tokens = 600 if work.all_evidence.is_reliable else 120
    reply = await work.writer().ask(
        Ask(f"{suspicion.path}:{suspicion.line}", 0, sections, tokens, prefill=start),
        lambda text: is_complete(text, "test_it.py"),
    )
    for found in read_tests(extract_code(reply.text, "test_it.py"), checker.surface, None, checker.cases)[:1]:
        name = f"test_{work.task.replace('-', '_')}_finding_{len(work.evidence.findings) + 1}"
        test = found.renamed(name).model_copy(update={"title": suspicion.problem})
        if await _shows_a_fault(work, checker, test, (await checker.run_cases(work.sources, [test]))[0]):
            return test
    return None


async def _shows_a_fault(work: Work, checker: Checker, test: Case, check: Check) -> bool:
    """Not if it passes, or is likelier to be wrong than the code, or objects to behaviour that was to be kept."""
    run, evidence = work.run, work.all_evidence
    errors = filter(None, map(claims.expected_error, test.function.body))
    if check.passed or (any(errors) and not (checker.goal.raises or work.role.scan)):
        return False
    if reading.only_reshapes(run):
        before = run.as_it_was(work.sources, checker.surface.plan)
        return (await checker.run_cases(before, [test]))[0].passed
    is_trusted = evidence.is_reliable and bool(evidence.claims_right or run.baseline.files)
    if check.crashed:  # in the code, and not for being handed the wrong type
        return bool(check.frames) and (is_trusted or check.error not in ("TypeError", "AttributeError"))
    return is_trusted


async def _fix(work: Work, checker: Checker, suspicion: Suspicion, test: Case | None) -> _Fix:
    """Fixed means that its test passes or the scanner is content, and that nothing which passed now fails."""
    search = Search(work.drafter(checker, f"fix {suspicion.path}:{suspicion.line}"), work.run.depth)
    tolerated = {check.id for check in (await search.start(work.sources)).results.failures}
    search = replace(search, matters=lambda check: check.id not in tolerated, extra=[test] if test else [])
    complaint = [
        Section(f"The line `{suspicion.quote}` has a problem: {suspicion.problem}"),
        Section(f"This check must pass:\n{fenced(test.source)}" if test else "", Need.IMPORTANT),
    ]

    async def reports(code: str) -> Counter[str]:
        return Counter(each.rule for each in await review.scanned(work.writer(), suspicion.path, code))

    before = await reports(work.sources.read(suspicion.path))
    outcome: _Fix = "unfixed"
    for _ in range(FIX_TRIES if work.all_evidence.is_reliable or suspicion.rule else 1):
        draft = await search.drafter.repair(work.sources, [_unit(work, suspicion)], search.next_attempt(), complaint)
        if not (candidate := await search.judge(draft, work.sources)):
            continue
        failing = search.failures(candidate)
        after = await reports(candidate.sources.read(suspicion.path))
        if not failing and not after - before and (not suspicion.rule or suspicion.rule in before - after):
            work.stage(candidate.sources.changed, work.coder)
            return "fixed"
        if test and failing and all(check.id != test.name and not check.crashed for check in failing):
            outcome = "disputed"
    return outcome


async def _keep(work: Work, checker: Checker, test: Case) -> None:
    """So that the bug cannot come back. Only a tester writes tests, so without one it holds for this round alone."""
    run = work.run
    path = run.test_file(test.name.removeprefix("test_"))
    if run.has_step("tests") and (tester := run.role_for("tests")).may_write(path):
        suite = render_suite([test], checker.surface, "Model-written, to show a bug that a review found.")
        work.stage({path: await tidy(suite, path)}, tester)
    else:
        work.evidence.unshipped.append(test)


def _unit(work: Work, suspicion: Suspicion) -> Unit:
    code = work.sources.read(suspicion.path)
    lines = [number for number, text in enumerate(code.split("\n"), 1) if suspicion.quote in text]
    line = min(lines, key=lambda number: abs(number - suspicion.line), default=suspicion.line)  # a fix may move it
    is_large = is_large_file(work.sources, suspicion.path)
    return Unit(suspicion.path, pycode.symbol_at(pycode.parse(code), line) if is_large else "")
