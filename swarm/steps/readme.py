"""The README. A model says what the project is for; the rest is read from the code, or comes from running it."""

import re
import shlex
from dataclasses import replace

from swarm.checks import pycode
from swarm.checks.cases import Case, make_function
from swarm.checks.checker import Checker, is_pytest_file
from swarm.checks.demonstration import MOST_SHOWN, demonstrate
from swarm.checks.example_cases import statements_of
from swarm.checks.goal import read_goal
from swarm.checks.sources import Sources
from swarm.core.text import fenced, shorten
from swarm.drafting.outline import outline
from swarm.drafting.prompt import Section
from swarm.drafting.reply import extract_code
from swarm.drafting.writer import Ask
from swarm.project.branch import Origin
from swarm.project.history import USER
from swarm.project.records import Plan, PlannedFile, Transcript
from swarm.steps.reading import source_files
from swarm.steps.usual_files import project_title
from swarm.steps.work import Work

_PYTEST = "python -m pytest"
_PRAISE = re.compile(
    r"(?i)\b(?:designed to|efficient|powerful|robust|versatile|seamless|user-friendly|easy[- ]to|wide range"
    r"|use cases|various|useful for|suitable for|ideal for)"
)


def set_up_commands(sources: Sources) -> list[str]:
    return ["pip install -r requirements.txt"] * bool(re.search(r"(?m)^[^#\s]", sources.read("requirements.txt")))


def test_commands(checker: Checker, sources: Sources) -> list[str]:
    if checker.test_command:
        return [checker.test_command]
    toolchain = checker.surface.toolchain
    if toolchain and toolchain.test and checker.model_tests:
        return [shlex.join(word for word in toolchain.test if word != "{file}")]
    return [_PYTEST] * any(map(is_pytest_file, sources.paths))


async def readme(work: Work, checker: Checker) -> str:
    checker = await _for_all_goals(work, checker)
    sources, plan = work.sources, checker.surface.plan
    title = f"# {project_title(work, plan)}"
    summary = await _summary(work, plan, title)
    shown = await demonstrate(checker, sources)
    is_private = work.run.order.inputs and work.run.store.get(Origin)  # output would put the data on the branch
    transcripts = [] if is_private else shown.transcripts
    starts = [command for command in shown.commands if command not in (each.command for each in transcripts)]
    tests = test_commands(checker, sources)
    readable = [file.path for file in plan.files if work.role.may_read(file.path)]
    reference = "\n\n".join(filter(None, (_reference(path, sources, plan) for path in readable)))
    sections = {
        "Set-up": [_block(set_up_commands(sources), "sh")],
        "Usage": [_block(starts, "sh"), _session(transcripts)],
        "Reference": [_block([reference], checker.toolchains.language_of(plan.entry))] * (plan.kind == "library"),
        "Files": ["\n".join(f"- `{f.path}`: {shorten(f.purpose, 200)}" for f in plan.files if f.purpose.strip())]
        * (len(plan.files) > 1),
        "Tests": [_block(["pip install pytest"] * (tests == [_PYTEST]) + tests, "sh")],
    }
    filled = (part for heading, parts in sections.items() if any(parts) for part in [f"## {heading}", *parts])
    return "\n\n".join(filter(None, [title, summary, *filled])) + "\n"


async def _for_all_goals(work: Work, checker: Checker) -> Checker:
    """A follow-up plans only its own change, and the README must go on telling of the rest, as far as it holds."""
    plan, sources, authors = checker.surface.plan, work.sources, work.run.project.workspace.history.authors()
    purposes = dict(re.findall(r"(?m)^- `(.+?)`: (.+)", sources.read("README.md")))
    planned = {file.path for file in plan.files}
    kept = [p for p in source_files(work.run, sources) if p not in planned and authors.get(p, USER) != USER]
    files = [*(PlannedFile(path=path, purpose=purposes.get(path, "")) for path in kept), *plan.files]
    earlier = [
        (example, Case(source=make_function("test_earlier", statements), origin="example", title=""))
        for goal in work.run.order.earlier_goals
        for example in read_goal(goal).examples[:MOST_SHOWN]
        if (statements := statements_of(example, checker.surface))
    ]
    checks = await checker.run_cases(sources, [case for _, case in earlier])
    holding = [example for (example, _), check in zip(earlier, checks, strict=False) if check.passed]
    goal = checker.goal.model_copy(update={"examples": [*checker.goal.examples, *holding]})
    return replace(checker, goal=goal, surface=replace(checker.surface, plan=plan.model_copy(update={"files": files})))


async def _summary(work: Work, plan: Plan, title: str) -> str:
    """Its whole sentences, without praise and without names that the project lacks. An unreliable model gets one."""
    is_brief = not work.all_evidence.is_reliable
    sections = [
        *work.briefing.task(),
        Section("Begin its README: a title, then one short paragraph on what it does. No code."),
    ]
    end = r"\n\n[^#\n].*(?:\n|[.!?] )" if is_brief else r"\n\n[^#\n].*\n"
    ask = Ask("README.md", 0, sections, 70 if is_brief else 250, prefill=f"{title}\n\nThis")
    reply = await work.writer().ask(ask, lambda text: bool(re.search(end, text)))
    paragraphs = extract_code(reply.text, "README.md").partition("```")[0].split("\n\n")
    prose = next((" ".join(each.split()) for each in paragraphs if each.strip()[:1] not in ("", "#")), "")
    known = " ".join([work.run.order.goal, *(f"{f.path} {work.sources.read(f.path)}" for f in plan.files)])
    sentences = [
        sentence
        for number, sentence in enumerate(re.findall(r".+?[.!?](?=\s|$)", prose))
        if not (number and _PRAISE.search(sentence))
        and all(name in known for name in re.findall(r"`([\w./-]+)[^`]*`", sentence))
    ]
    return "".join(sentences[:1] if is_brief else sentences).strip()


def _reference(path: str, sources: Sources, plan: Plan) -> str:
    lines = [line for line in outline(sources.read(path), path).split("\n") if re.match(r" *(?:def|class|async)", line)]
    return "\n".join([f"# {pycode.module_name(path)}"] * (len(plan.files) > 1) + lines) if lines else ""


def _session(transcripts: list[Transcript]) -> str:
    """Calls of a library as they look at Python's prompt, and anything else as in a shell."""
    lines: list[str] = []
    for each in transcripts:
        code = shlex.split(each.command)[2] if re.match("python -c ['\"]from ", each.command) else ""
        call = re.fullmatch(r"((?:from \S+ import \w+; )+)print\(repr\((.+)\)\)", code)
        if not call or each.output.endswith("None"):
            return _block([f"$ {each.command}\n{each.output}".rstrip() for each in transcripts], "console")
        lines += [line for statement in call[1].split("; ")[:-1] if (line := f">>> {statement}") not in lines]
        lines += [f">>> {call[2]}", each.output]
    return _block(lines, "pycon")


def _block(lines: list[str], language: str) -> str:
    return fenced("\n".join(lines), language) if any(lines) else ""
