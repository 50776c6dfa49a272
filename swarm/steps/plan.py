"""The plan: requirements, assumptions, contracts, and files in the order in which they can be written."""

import graphlib
import re
import sys
from contextlib import suppress

from swarm.backends.structured import parse_json
from swarm.checks import packages, pycode
from swarm.core.events import Notice, Planned
from swarm.core.text import counted, shorten
from swarm.drafting import codemap
from swarm.drafting.briefing import listed
from swarm.drafting.prompt import Need, Section
from swarm.drafting.writer import Ask
from swarm.project import tree
from swarm.project.records import Notes, Plan, PlannedFile
from swarm.steps import reading
from swarm.steps.proposal import FORMAT, GAME_ADVICE, OUTLINE, Outline, Proposal, rambles, read_signatures
from swarm.steps.work import Work

TRIES = 2
_NOT_SOURCE = re.compile(r"(?i)(?:^|/)(?:\.[^/]*|[^./]*|setup\.py|pyproject\.toml)$|\.(?:md|rst|txt|db|png|csv|json)$")


async def plan_step(work: Work) -> str:
    plan = await ensure_plan(work)
    files = [
        f"{file.path}: {', '.join(map(pycode.symbol_of, file.signatures)) or file.purpose}".rstrip(": ")
        for file in plan.files
    ]
    return listed(f"Planned a {plan.kind} of {counted(len(plan.files), 'file')}, entered by {plan.entry}.", files)


async def ensure_plan(work: Work) -> Plan:
    """A crew without an architect plans when it first needs to."""
    if plan := work.plan:
        return plan
    run, plan = work.run, reading.spelled_out(work.run, work.sources)
    plan = plan or await propose(work) or reading.last_resort(run, work.sources)
    while correction := await _correction(work, plan):
        run.store.put(Notes(lines=[*(run.store.get(Notes) or Notes()).lines, correction]))
        before = listed("Your last plan said:", [*plan.requirements, *plan.assumptions])
        plan = await propose(work, f"{before}\nThe user corrects it: {correction}\nKeep the rest.") or plan
    work.remember(plan)
    return plan


async def _correction(work: Work, plan: Plan) -> str:
    """Shows the plan. One that the goal spelled out assumes nothing, so there is nothing to ask."""
    paths = [file.path for file in plan.files]
    work.run.store.record(Planned(requirements=plan.requirements, assumptions=plan.assumptions, files=paths))
    if not plan.by_model:
        return ""
    question, takes_text = "Build it on these requirements and assumptions?", {"correct": "What should be different?"}
    return (await work.run.operator.ask(question, ["accept", "correct"], takes_text))[1]


async def propose(work: Work, request: str = "") -> Plan | None:
    run, sources = work.run, work.sources
    role = run.role_for("plan")
    existing = [path for path in reading.source_files(run, sources) if role.may_read(path)]
    ranked = codemap.rank_files(run.order.goal, sources, existing)
    words = {"what": "change", "which": "new or changed"} if existing else {"what": "project", "which": "source"}
    background = [*work.briefing.task(), *work.briefing.history(), *codemap.map_sections(sources, ranked)]
    complaint = ""
    for attempt in range(TRIES):
        sections = [
            *background,
            Section(run.guidance, Need.USEFUL),
            Section(GAME_ADVICE * ("pygame" in reading.named_frameworks(run.order.goal)), Need.USEFUL),
            Section(FORMAT.format(**words)),
            Section(request, Need.IMPORTANT),
            Section(complaint, Need.IMPORTANT),
        ]
        reply = await work.writer(role).ask(Ask.of(Proposal, "plan", sections, 4096, attempt), rambles)
        if reply.finish == "loop" or rambles(reply.text):
            run.store.record(Notice(text="The model's plan repeats itself, so only the goal's own requirements count."))
            needs_files = not request and (existing or reading.wants_several_files(run.goal))
            return await _outline(work, [*background, Section(OUTLINE.format(**words))]) if needs_files else None
        try:
            plan = _validated(Proposal.model_validate(parse_json(reply.text)), work)
            if len(plan.files) == 1 and not (existing or attempt) and reading.wants_several_files(run.goal):
                raise ValueError("It has one file, and the user asks for several")
            return plan
        except ValueError as error:
            complaint = f"Your last plan could not be used: {shorten(str(error), 300)}"
    return None


async def _outline(work: Work, sections: list[Section]) -> Plan | None:
    run = work.run
    for attempt in range(TRIES):
        with suppress(ValueError):
            outline = await work.writer(run.role_for("plan")).ask_for(Outline, "files", sections, 512, attempt)
            suffix = run.toolchains.suffix_for(run.goal.text)
            return _validated(outline.as_proposal(reading.kind_of(run.goal), suffix), work)
    return None


def _validated(proposal: Proposal, work: Work) -> Plan:
    """The goal's own names bind. What can be put right is; the rest raises ValueError."""
    run, sources = work.run, work.sources
    existing = reading.source_files(run, sources)
    names = filter(None, map(packages.requirement_name, proposal.packages))
    wanted = list(filter(run.supplier.allows, map(packages.installable, names)))
    files = _files(proposal, work, existing)
    if shadowing := [path for path in files if path not in existing and _shadows(path, wanted)]:
        raise ValueError(f"{shadowing[0]} would hide the module of the same name")
    suffix = run.toolchains.suffix_for(run.order.goal)
    code = [path for path in files if path.endswith(suffix) or run.toolchains.for_file(path) or path in run.order.goal]
    if not code:
        raise ValueError(f"It has no {suffix} file")

    plain = reading.plain_plan(run, sources, reading.named_files(run.goal) or [files[code[-1]]])
    entry = _clean(proposal.entry.removeprefix("python "), work, existing)
    entry = plain.entry if existing or reading.named_files(run.goal) or entry not in code else entry
    planned = {pycode.symbol_of(each) for file in files.values() for each in file.signatures}
    if entry in files and (unplaced := [each for each in run.goal.signatures if pycode.symbol_of(each) not in planned]):
        files[entry] = files[entry].model_copy(update={"signatures": [*files[entry].signatures, *unplaced]})
    is_kind_given = existing or run.goal.examples or plain.packages or reading.speaks_of_a_command(run.goal)
    kind = plain.kind if is_kind_given else proposal.kind
    if kind == "interactive" and not reading.named_frameworks(" ".join(map(str.title, [*plain.packages, *wanted]))):
        kind = "command"
    if kind != "service":  # a weak model lists every package that it knows
        wanted = [name for name in wanted if not name.startswith(("flask", "fastapi", "django"))]
    sentences = [each for each in proposal.requirements if len(each.split()) > 2]  # it may list packages here too
    return plain.model_copy(
        update={
            "requirements": list(dict.fromkeys([*plain.requirements, *sentences])),
            "assumptions": list(dict.fromkeys(proposal.assumptions)),
            "contracts": list(dict.fromkeys([*plain.contracts, *proposal.contracts])),
            "packages": list(dict.fromkeys([*plain.packages, *wanted])),
            "kind": kind,
            "files": _in_order(files, entry),
            "entry": entry,
            "known": reading.plain_plan(run, sources, list(files.values())).known,
            "by_model": True,
        }
    )


def _files(proposal: Proposal, work: Work, existing: list[str]) -> dict[str, PlannedFile]:
    """Those that the coder writes, with the files and signatures that the goal names."""
    paths = [_clean(file.path, work, existing) for file in proposal.files]
    by_module = {pycode.module_name(path): path for path in paths if tree.is_safe(path)}
    files: dict[str, PlannedFile] = {}
    for path, file in zip(paths, proposal.files, strict=True):
        if not tree.is_safe(path):
            raise ValueError(f"{file.path!r} is not a plain relative path")
        if work.coder.may_write(path) and not _NOT_SOURCE.search(path):
            signatures, others = read_signatures(file.signatures)
            purpose = f"{file.purpose} It has {'; '.join(others)}.".strip() if others else file.purpose
            uses = [by_module.get(used) or _clean(used, work, existing) for used in file.uses]
            files[path] = PlannedFile(path=path, purpose=purpose, signatures=signatures, uses=uses)
    for named in reading.named_files(work.run.goal):
        own = files.get(named.path) or PlannedFile(path=named.path, uses=[] if existing else list(files))
        given = set(map(pycode.symbol_of, named.signatures))
        others = [each for each in own.signatures if pycode.symbol_of(each) not in given]
        files[named.path] = own.model_copy(update={"signatures": [*named.signatures, *others]})
    return files


def _clean(path: str, work: Work, existing: list[str]) -> str:
    path = re.sub(r"^(?:\./)+", "", path.strip().replace("\\", "/"))
    if path.endswith(".py") and path not in existing and path not in work.run.order.goal:
        path = path.replace("-", "_")  # or nothing could import it
    return path if any(each.startswith("src/") for each in existing) else path.removeprefix("src/")


def _shadows(path: str, wanted: list[str]) -> bool:
    module = pycode.module_name(path).partition(".")[0]
    return path.endswith(".py") and (module in sys.stdlib_module_names or packages.distribution_for(module) in wanted)


def _in_order(files: dict[str, PlannedFile], entry: str) -> list[PlannedFile]:
    """Each after those that it uses, and the entry point as late as that allows. A cycle keeps the model's order."""
    order = sorted(files, key=lambda path: path == entry)
    uses = {path: [used for used in files[path].uses if used in files and used != path] for path in order}
    with suppress(graphlib.CycleError):
        order = list(graphlib.TopologicalSorter(uses).static_order())
    if not any(entry in used for used in uses.values()):
        order.sort(key=lambda path: path == entry)
    return [files[path] for path in order]
