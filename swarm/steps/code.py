"""Building: first a draft of each file that loads, then a search for a version of the whole that passes."""

from contextlib import suppress
from dataclasses import replace

from swarm.checks import packages, pycode
from swarm.checks.checker import Checker
from swarm.checks.outcomes import Check
from swarm.checks.packaging import third_party_imports
from swarm.checks.sources import Sources
from swarm.core.events import ChecksRan, Notice
from swarm.drafting.blame import Unit, is_large_file
from swarm.drafting.briefing import listed
from swarm.drafting.budget import BudgetSpent
from swarm.drafting.prompt import Section
from swarm.drafting.search import Candidate, Search
from swarm.project.records import Plan, PlannedFile
from swarm.steps.plan import ensure_plan, propose
from swarm.steps.retire import retire_contradicted
from swarm.steps.settle import settle
from swarm.steps.small_fix import make_small_fixes
from swarm.steps.work import Work

RUN_WITH = {"fastapi": ["uvicorn", "httpx"]}  # needed to start and to test it, though never imported


async def code_step(work: Work) -> str:
    run, plan = work.run, await ensure_plan(work)
    checker = work.checker(plan)
    await run.supplier.supply([*plan.packages, *(extra for each in plan.packages for extra in RUN_WITH.get(each, []))])
    is_repair_only = bool(run.baseline.to_fix) and not plan.by_model and not run.goal.signatures
    if run.baseline.to_fix and not run.goal.signatures and not work.note:
        await make_small_fixes(work, plan)
        plan = work.plan or plan
    for file in plan.files:
        if file.path not in work.all_evidence.built and not is_repair_only:
            drafted = await _draft(work, checker, work.sources, file)
            work.stage(drafted.changed, work.coder)
            work.evidence.built.append(file.path)
            work.checkpoint(f"Write {file.path}")

    best = await _make_it_pass(work, plan)
    work.stage(best.sources.changed, work.coder)
    plan = work.plan or plan
    work.stage(_supporting_files(work, plan), work.coder)
    if not run.has_step("tests") and not best.results.failures:
        _, work.evidence.unshipped = await settle(work, work.checker(plan), [])
    run.store.record(ChecksRan(passed=best.results.passed, total=len(best.results.checks)))
    paths = ", ".join(file.path for file in plan.files)
    summary = f"Wrote {paths}. {best.results.passed} of {len(best.results.checks)} checks pass."
    return listed(summary, [check.summary for check in best.results.failures[:5]]) or summary


async def _draft(work: Work, checker: Checker, sources: Sources, file: PlannedFile) -> Sources:
    """A version of one file that parses, defines what was asked, and loads."""
    if file.path in sources and file.path not in work.run.baseline.files and not sources.changed:
        return sources  # the user has written it meanwhile
    if file.path.endswith("__init__.py") and not file.signatures and not file.uses:
        return sources.with_changes({file.path: sources.read(file.path)})

    def is_own(check: Check) -> bool:
        is_static = check.origin == "static" and check.title == file.path
        return is_static or (check.origin == "start" and check.title.startswith(f"{file.path} "))

    basics = replace(checker, basics_only=True)
    search = Search(work.drafter(basics, f"draft {file.path}"), work.run.depth, is_own)
    best = None
    for unit in _first_units(work, checker, file):
        best = await search.draft(best.sources if best else sources, unit) or best
    if best:
        best = await search.improve(best, attempts=6)
        work.evidence.drafts_right += not search.failures(best)
    work.evidence.drafts_wrong += search.misses
    return best.sources if best else sources


def _first_units(work: Work, checker: Checker, file: PlannedFile) -> list[Unit]:
    symbols = [pycode.symbol_of(signature) for signature in file.signatures]
    outermost = [symbol for symbol in symbols if symbol.partition(".")[0] not in symbols or "." not in symbol]
    original = work.run.original(file.path)
    if not file.path.endswith(".py") or not symbols:
        return [Unit(file.path)]
    if original and is_large_file(work.sources, file.path):
        return [Unit(file.path, symbol) for symbol in symbols if not any(s.startswith(f"{symbol}.") for s in symbols)]
    is_one_new_thing = len(outermost) == 1 and not pycode.find(pycode.parse(original), outermost[0])
    # A reply that begins at the `def` has no place for imports, and planned code or code for real data needs some.
    is_plain = checker.surface.plan.kind == "library" and not (checker.surface.plan.by_model or checker.surface.data)
    is_whole_job = not original or "." in outermost[0]
    return [Unit(file.path, outermost[0] if is_one_new_thing and is_plain and is_whole_job else "")]


async def _make_it_pass(work: Work, plan: Plan) -> Candidate:
    """Each stage is reached only if the one before left something failing."""
    run, evidence = work.run, work.evidence
    search = Search(work.drafter(work.checker(plan), "improve"), run.depth, attempts=1)
    best = await search.start(work.sources)
    if work.note:
        best = await _rework(search, best, work.note)
    run.store.record(ChecksRan(passed=best.results.passed, total=len(best.results.checks)))
    if not best.results.failures:
        return best
    evidence.drafts_right, evidence.drafts_wrong = max(0, evidence.drafts_right - 1), evidence.drafts_wrong + 1

    with suppress(BudgetSpent):
        if any(check.origin == "model" for check in best.results.failures) and await retire_contradicted(work, best):
            search = Search(work.drafter(work.checker(plan), "improve"), run.depth, attempts=1)
            best = await search.start(work.sources)
        best = await search.improve(best)
        evidence.drafts_right += not best.results.failures
        evidence.drafts_wrong += search.misses
        if best.results.failures and run.models.fallback:
            run.store.record(Notice(text="The first model could not get this to pass. Trying the fallback."))
            drafter = work.drafter(work.checker(plan), "fallback", run.models.fallback)
            best = await Search(drafter, run.depth).improve(best, attempts=6)
        if best.results.failures and plan.by_model:
            best = await _with_revised_plan(work, plan, best)
    return best


async def _rework(search: Search, best: Candidate, note: str) -> Candidate:
    """A change that was asked for in words. It is kept if no check is the worse for it."""
    units = [Unit(file.path) for file in reversed(search.drafter.checker.surface.plan.files)]
    draft = await search.drafter.repair(best.sources, units, search.next_attempt(), [Section(f"Change it: {note}")])
    changed = await search.judge(draft, best.sources, best)
    return changed if changed and changed.results.rank >= best.results.rank else best


async def _with_revised_plan(work: Work, plan: Plan, best: Candidate) -> Candidate:
    failing = listed("These checks kept failing:", [check.summary for check in best.results.failures[:5]])
    tried = listed(
        "The first plan had these files:", [f"{file.path}: {'; '.join(file.signatures)}" for file in plan.files]
    )
    revised = await propose(work, f"{tried}\n{failing}\nRevise the plan, keeping those paths.")
    if (
        not revised
        or revised.files == plan.files
        or not {f.path for f in plan.files} <= {f.path for f in revised.files}
    ):
        return best
    # It may change how the work is done, but not what is asked for.
    revised = revised.model_copy(update=plan.model_dump(include={"requirements", "assumptions", "kind", "entry"}))
    checker, sources = work.checker(revised), best.sources
    for file in (file for file in revised.files if file not in plan.files):
        sources = await _draft(work, checker, sources.with_changes({file.path: sources.read(file.path)}), file)
    search = Search(work.drafter(checker, "revised"), work.run.depth)
    candidate = await search.improve(await search.start(sources), attempts=6)
    if candidate.results.rank[:3] <= best.results.rank[:3]:
        return best
    work.remember(revised)
    return candidate


def _supporting_files(work: Work, plan: Plan) -> dict[str, str]:
    """What needs no model: the list of packages, for a project whose list is ours to keep."""
    run, sources = work.run, work.sources
    imported = third_party_imports(sources, [file.path for file in plan.files])
    needed = {*map(packages.installable, imported), *run.supplier.asked_for}
    needed |= {extra for package in needed for extra in RUN_WITH.get(package, [])}
    listed_now = sources.read("requirements.txt").splitlines()
    missing = sorted(filter(run.supplier.allows, needed - set(map(packages.requirement_name, listed_now))))
    if not missing or run.order.source or not work.coder.may_write("requirements.txt"):
        return {}
    return {"requirements.txt": "".join(f"{line}\n" for line in [*listed_now, *missing])}
