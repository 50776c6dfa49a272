"""The end of a round: every check once more, on the files as they are on disk, and the verdict."""

import re
from dataclasses import replace

from swarm.checks import pycode
from swarm.checks.checker import COMMAND_ID, Checker
from swarm.checks.demonstration import demonstrate
from swarm.checks.evidence import Evidence
from swarm.checks.example_cases import DATA_FILE, absent_file, title_of
from swarm.checks.outcomes import Results
from swarm.checks.sources import Sources
from swarm.checks.verdict import Facts, judge
from swarm.core.events import Activity, ChecksRan
from swarm.core.text import counted
from swarm.project import tree
from swarm.project.history import RESULTS, File
from swarm.project.records import Failure, Outcome, Plan
from swarm.steps import reading
from swarm.steps.readme import set_up_commands, test_commands
from swarm.steps.work import Run

_NETWORK_MODULES = {"requests", "httpx", "aiohttp", "urllib.request", "urllib3", "http.client"}


async def conclude(run: Run) -> Outcome:
    workspace, order = run.project.workspace, run.order
    workspace.sync(order.round)
    sources, evidence = Sources.of(workspace), Evidence.total(run.evidence_by_task().values())
    plan = run.store.get(Plan) or reading.last_resort(run, sources)
    checker = run.checker(plan, evidence)
    run.store.record(Activity(phase="checking"))
    results = await replace(checker, may_recall=False).check(sources, final=True)
    run.store.record(ChecksRan(passed=results.passed, total=len(results.checks)))
    facts = _facts(run, checker, sources, results, evidence)
    verdict, reason, requirements = judge(facts)
    if run.baseline.files and verdict != "failed":
        before = run.as_it_was(sources, plan)
        if all(sources.read(path) == text for path, text in before.changed.items()):
            verdict, reason = "unconfirmed", "Nothing fails, but the model made no change to the code."
        elif verdict == "passed" and await _passed_before(checker, before, facts):
            verdict, reason = "unconfirmed", "Your examples held before the change too. Add one that shows it."
    shown = await demonstrate(checker, sources)
    delivered = _keep_results(run, shown.produced)
    return Outcome(
        verdict=verdict,
        reason=reason,
        how_to_run=[*set_up_commands(sources), *shown.commands, *test_commands(checker, sources)],
        transcripts=[*shown.transcripts, *shown.staged],
        requirements=requirements,
        assumptions=plan.assumptions,
        failures=[Failure(check=check.title, detail=check.problem) for check in results.failures[:50]],
        questions=list(dict.fromkeys(question.text for question in evidence.questions)),
        remarks=[*delivered, *evidence.remarks, *_remarks(run, checker, sources)],
        findings=evidence.findings,
        checks_passed=results.passed,
        checks_total=len(results.checks),
    )


async def _passed_before(checker: Checker, before: Sources, facts: Facts) -> bool:
    """Whether the only evidence for a change is examples that the code met without it."""
    examples = [case for case in checker.cases if case.origin == "example"]
    if facts.reshapes or facts.fixed or facts.evidence.blind_tests or not examples:
        return False
    return all(check.passed for check in await checker.run_cases(before, examples))


def _keep_results(run: Run, produced: dict[str, bytes]) -> list[str]:
    """What the program wrote replaces only earlier results. Returns remarks on it."""
    workspace = run.project.workspace
    authors = workspace.history.authors()
    taken = {path for path in workspace.paths() if authors[path] != RESULTS}
    files = {path: File(content) for path, content in produced.items() if not (path in taken or tree.is_test(path))}
    workspace.commit(files, run.order.round, RESULTS, "What the program produced")
    remarks = [f"Running the finished program left {', '.join(files)} in src/."] * bool(files)
    if rewritten := sorted(taken & produced.keys()):
        remarks.append(f"The program also rewrites {', '.join(rewritten)}, which src/ holds unchanged.")
    return remarks


def _facts(run: Run, checker: Checker, sources: Sources, results: Results, evidence: Evidence) -> Facts:
    plan, baseline, goal = checker.surface.plan, run.baseline, checker.goal
    obstacle = ""
    if checker.runner is None:
        obstacle = "No sandbox works here, so nothing was run. Install bubblewrap, or consent with --no-sandbox."
    elif not checker.can_run and not checker.test_command:
        obstacle = f"No toolchain here runs {plan.entry}. Give --test-cmd, or add a toolchain to config.toml."
    elif baseline.suite_is_broken:
        obstacle = "The project's own tests do not load here. Name its environment with --python, or give --test-cmd."
    obstacle += " Then start over with --no-resume." * bool(obstacle)  # what was there is checked only at the start
    imported = {module for file in plan.files for module in pycode.imported_modules(sources.read(file.path))}
    own_data = re.search(rf"(?i)\b(?:my|our) (?:\w+ ){{0,3}}{DATA_FILE.pattern}", goal.text)
    is_new = [
        pycode.find(pycode.parse(run.original(f.path)), pycode.symbol_of(s)) is None
        for f in plan.files
        for s in f.signatures
    ]
    return Facts(
        requirements=plan.requirements
        + [each.text for each in goal.requirements if each.text not in plan.requirements],
        results=results,
        evidence=evidence,
        entry_ran=any(c.passed and not c.title.endswith((" loads", " parses")) for c in results.checks),
        obstacle=obstacle,
        fixed=frozenset([*baseline.to_fix, *([COMMAND_ID] if baseline.command_failed else [])]),
        needs_sample=not checker.surface.data and bool(imported & _NETWORK_MODULES or own_data),
        reshapes=reading.only_reshapes(run),
        shape_checked=any(is_new),
    )


def _remarks(run: Run, checker: Checker, sources: Sources) -> list[str]:
    remarks = [
        f"The task {task.id} was skipped. {task.handoff}" for task in run.store.tasks() if task.status == "skipped"
    ]
    for example in checker.goal.examples:
        if name := absent_file(example, checker.goal, checker.surface):
            remarks.append(f"Could not run `{title_of(example)}`: give {name} with --input and --no-resume.")
    code = "\n".join(sources.read(file.path) for file in checker.surface.plan.files)
    for package in sorted(name for name in run.supplier.refused if name in code):
        remedy = f'If you trust it, add "pip install {package}" to the goal.'
        remarks.append(f"Did not install {package}, which is not a well-known package. {remedy}")
    set_aside = run.baseline.set_aside
    for why in dict.fromkeys(set_aside.values()):
        tests = [test for test, reason in set_aside.items() if reason == why]
        remarks.append(f"Left out {counted(len(tests), 'test')} that {why}: {', '.join(tests[:20])}")
    return remarks
