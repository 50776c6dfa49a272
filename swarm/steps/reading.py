"""Plans that cost no model call, because the goal, or the code that is there, spells them out."""

import ast
import re
from typing import Literal

from swarm.checks import packages, pycode
from swarm.checks.examples.kinds import Call, HttpSession, ShellSession
from swarm.checks.goal import Goal
from swarm.checks.sources import Sources
from swarm.drafting import codemap
from swarm.drafting.blame import is_large_file
from swarm.project import tree
from swarm.project.records import Earlier, Plan, PlannedFile
from swarm.steps.work import Run

Kind = Literal["library", "command", "service", "interactive"]

SMALL_GOAL_CHARACTERS = 1500
SUSPECT_FILES = 4
_FRAMEWORKS = {"flask": "service", "fastapi": "service", "pygame": "interactive", "textual": "interactive"}
_MORE_FILES = re.compile(
    r"(?i)\b(?:several|multiple|separate|\d+|three|four|five|six) (?:\w+ )?(?:files|modules)\b"
    r"|\bsplit\b.{0,40}\b(?:files|modules)\b"
    r"|\b(?:files?|modules?) (?:of (?:their|its) own|each)\b|\bown (?:files?|modules?)\b"
)
_COMMAND_WORDS = re.compile(
    r"(?i)\b(?:cli|command[- ]line|script|standard (?:in|out)put|stdin|stdout|argv|run as|python3? [\w./-]+\.py)\b"
)
_LIBRARY_WORDS = re.compile(r"(?i)\b(?:(?<!standard )library|module|package)\b")
_RESHAPING = re.compile(
    r"(?i)\b(?:refactor|restructur|reorgani[sz]|simplif|tidy|clean up|rename|deduplicat"
    r"|without changing (?:\w+ )?behavio)"
)
_NEW_BEHAVIOUR = re.compile(r"(?i)\b(?:fix|bug|feature|support|raises?|instead return|should return)\b")


def only_reshapes(run: Run) -> bool:
    return bool(run.baseline.files and _RESHAPING.search(run.order.goal) and not _NEW_BEHAVIOUR.search(run.order.goal))


def source_files(run: Run, sources: Sources) -> list[str]:
    """Of the code that the round began with."""
    began_with, toolchains = run.baseline.files, run.toolchains
    return [p for p in sources.paths if p in began_with and toolchains.for_file(p) and not tree.is_test(p)]


def kind_of(goal: Goal) -> Kind:
    examples, frameworks = {type(example) for example in goal.examples}, named_frameworks(goal.text)
    if (
        HttpSession in examples
        and re.search(r"(?i)\b(?:app|service|server)\b", goal.text)
        and "client" not in goal.text
    ):
        return "service"
    if frameworks:
        return "service" if _FRAMEWORKS[frameworks[0]] == "service" else "interactive"
    if ShellSession in examples or (speaks_of_a_command(goal) and Call not in examples):
        return "command"
    return "library" if goal.signatures or _LIBRARY_WORDS.search(goal.text) else "command"


def speaks_of_a_command(goal: Goal) -> bool:
    return bool(_COMMAND_WORDS.search(goal.text))


def wants_several_files(goal: Goal) -> bool:
    return bool(_MORE_FILES.search(goal.text))


def named_frameworks(text: str) -> list[str]:
    # In lower case, "textual" is an ordinary word.
    return [name for name in _FRAMEWORKS if re.search("Textual" if name == "textual" else rf"(?i)\b{name}\b", text)]


def named_files(goal: Goal) -> list[PlannedFile]:
    return [
        PlannedFile(path=file.path, signatures=file.signatures) for file in goal.files if not tree.is_test(file.path)
    ]


def spelled_out(run: Run, sources: Sources) -> Plan | None:
    goal = run.goal
    existing = source_files(run, sources)
    files = _files_to_change(run, sources, existing) if existing else _files_to_write(run, goal)
    return plain_plan(run, sources, files) if files else None


def plain_plan(run: Run, sources: Sources, files: list[PlannedFile]) -> Plan:
    goal, existing, earlier = run.goal, source_files(run, sources), run.store.get(Earlier)
    kind, entry = kind_of(goal), _entry(goal, files)
    if (
        earlier
        and earlier.plan.entry in sources
        and not (kind == "command" and earlier.plan.kind == "library" and _runs(goal))
    ):
        kind, entry = earlier.plan.kind, earlier.plan.entry
    elif existing and not goal.examples:
        kind = "library"  # nothing says how the user's program starts, so it is tested by importing it
    frameworks = map(packages.installable, named_frameworks(goal.text))
    return Plan(
        requirements=[each.text for each in goal.requirements],
        contracts=earlier.plan.contracts if earlier else [],
        packages=list(dict.fromkeys([*(earlier.plan.packages if earlier else []), *frameworks])),
        kind=kind,
        files=sorted(files, key=lambda file: file.path == entry and kind != "library"),
        entry=entry,
        known=_known(goal, sources, existing, files),
    )


def last_resort(run: Run, sources: Sources) -> Plan:
    """For a model that cannot plan: one file does it all."""
    goal = run.goal
    if existing := source_files(run, sources):
        return plain_plan(
            run, sources, [_likeliest_part(goal, sources, codemap.rank_files(goal.text, sources, existing)[0])]
        )
    single = PlannedFile(path=f"main{run.toolchains.suffix_for(goal.text)}", signatures=goal.signatures)
    return plain_plan(run, sources, named_files(goal) or [single])


def _files_to_write(run: Run, goal: Goal) -> list[PlannedFile]:
    files = named_files(goal)
    is_small = len(goal.text) < SMALL_GOAL_CHARACTERS and not wants_several_files(goal)
    if not files and goal.signatures and is_small and kind_of(goal) == "library":
        name = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", pycode.symbol_of(goal.signatures[0]).partition(".")[0]).lower()
        name += "_lib" * bool(pycode.usual_import(name, f"{name}.x") or packages.distribution_for(name))
        return [PlannedFile(path=name + run.toolchains.suffix_for(goal.text), signatures=goal.signatures)]
    if "pygame" in named_frameworks(goal.text) and not goal.signatures:
        return []  # the rules of a game can be tested only through names that a plan gives them
    is_detailed = sum(not file.signatures for file in files) <= (kind_of(goal) != "library" and len(files) > 1)
    is_described = is_detailed and (len(files) > 1 or not wants_several_files(goal))
    return files if is_described or (len(files) == 1 and is_small and len(goal.requirements) <= 6) else []


def _files_to_change(run: Run, sources: Sources, existing: list[str]) -> list[PlannedFile]:
    goal, files = run.goal, {}
    for file in named_files(goal):
        matches = [path for path in existing if path == file.path or path.endswith(f"/{file.path}")]
        path = matches[0] if len(matches) == 1 else file.path
        files[path] = file.model_copy(update={"path": path})
    for signature in [] if files else goal.signatures:
        owner = pycode.symbol_of(signature).partition(".")[0]
        if home := codemap.home_of(owner, sources, existing) or (existing[0] if len(existing) == 1 else None):
            files[home] = PlannedFile(path=home, signatures=[*getattr(files.get(home), "signatures", []), signature])
        else:
            return []
    if not files and run.baseline.to_fix:
        return [PlannedFile(path=path) for path in run.baseline.suspect_files() if path in existing][:SUSPECT_FILES]
    if not files and len(existing) == 1:
        files[existing[0]] = PlannedFile(path=existing[0])
    return [
        _with_owners(goal, sources, file) if file.signatures else _likeliest_part(goal, sources, file.path)
        for file in files.values()
    ]


def _with_owners(goal: Goal, sources: Sources, file: PlannedFile) -> PlannedFile:
    """What the goal calls a method belongs to the file's only class, or to the one that the goal names."""
    classes = [node.name for node in pycode.parse(sources.read(file.path)).body if isinstance(node, ast.ClassDef)]
    owners = [name for name in classes if len(classes) == 1 or re.search(rf"\b{name}\b", goal.text)]

    def placed(signature: str) -> str:
        name = re.escape(pycode.symbol_of(signature))
        is_method = re.search(rf"method (?:called |named )?`?{name}\(|\b{name}\([^()]*\)`? method", goal.text)
        is_loose = len(owners) == 1 and "." not in name
        return signature.replace("def ", f"def {owners[0]}.", 1) if is_method and is_loose else signature

    return file.model_copy(update={"signatures": list(map(placed, file.signatures))})


def _likeliest_part(goal: Goal, sources: Sources, path: str) -> PlannedFile:
    symbols = codemap.rank_symbols(goal.text, sources.read(path))[:1] if is_large_file(sources, path) else []
    return PlannedFile(path=path, signatures=[f"def {symbol}" for symbol in symbols])


def _runs(goal: Goal) -> list[str]:
    return [step.command for each in goal.examples if isinstance(each, ShellSession) for step in each.steps]


def _entry(goal: Goal, files: list[PlannedFile]) -> str:
    commands = " ".join(_runs(goal))
    started = (
        file.path for file in files if file.path in commands or f"-m {pycode.module_name(file.path)}" in commands
    )
    bare = (file.path for file in files if not file.signatures and not file.path.endswith("__init__.py"))
    return next(started, None) or next(bare, None) or files[0].path


def _known(goal: Goal, sources: Sources, existing: list[str], files: list[PlannedFile]) -> dict[str, str]:
    """What a test may use without saying where it is."""
    calls = (line for each in goal.examples if isinstance(each, Call) for line in [*each.setup, each.expression])
    earlier_names = re.findall(r"\b(\w+)\(", " ".join([goal.text, *calls]))
    found = {name: codemap.home_of(name, sources, existing) for name in list(dict.fromkeys(earlier_names))[:20]}
    near = existing if len(existing) <= 30 else [file.path for file in files if file.path in existing]
    defined = {name: path for path in near for name in pycode.definitions(pycode.parse(sources.read(path)).body)}
    return {name: path for name, path in (found | defined).items() if path}
