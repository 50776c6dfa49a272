"""Files that are not code: the README, packaging, and whatever else a role's `write` list names."""

import re

from swarm.checks.checker import Checker
from swarm.checks.file_rules import problem_with
from swarm.checks.sources import Sources
from swarm.core.text import fenced
from swarm.drafting.briefing import agreed, listed
from swarm.drafting.outline import outline
from swarm.drafting.prompt import Need, Section
from swarm.drafting.reply import extract_code, is_complete
from swarm.drafting.writer import Ask
from swarm.steps.plan import ensure_plan
from swarm.steps.readme import readme
from swarm.steps.usual_files import usual_file
from swarm.steps.work import Work

TRIES = 3
_CODE_BLOCK = re.compile(r"(?ms)^ *(`{3,}|~{3,})(\w*)[^\n]*\n(.*?)(?:^ *\1`* *$|\Z)")


async def files_step(work: Work) -> str:
    checker = work.checker(await ensure_plan(work))
    users = work.run.project.workspace.users_paths()
    kept = [path for path in work.role.named_files if path in users]
    written = []
    for path in (path for path in work.role.named_files if path not in kept):
        if text := await (readme(work, checker) if path == "README.md" else _other(work, checker, path)):
            work.stage({path: text}, work.role)
            work.checkpoint(f"Write {path}")  # at once: a coder at work beside this task adds to requirements.txt
            written.append(path)
    return f"Wrote {', '.join(written) or 'nothing'}." + f" Kept your {', '.join(kept)}." * bool(kept)


async def _other(work: Work, checker: Checker, path: str) -> str:
    usual = usual_file(work, checker, path)
    if usual.is_final:
        return usual.text
    plan, sources, is_prose = checker.surface.plan, work.sources, path.endswith((".md", ".rst", ".txt"))
    planned = [file.path for file in plan.files]
    start = usual.text or (sources.read(path) if work.role.may_read(path) else "")
    sections = [
        *work.briefing.task(),
        *agreed(plan),
        Section(listed("The project's files:", planned), Need.IMPORTANT),
        *(
            Section(f"{each} has:\n{fenced(outline(sources.read(each), each))}", Need.BACKGROUND)
            for each in planned
            if work.role.may_read(each)
        ),
        Section(start and f"{path} so far, to be changed only where needed:\n{fenced(start)}", Need.IMPORTANT),
    ]
    # Of the code only what is planned counts, unless the role comes after the coder.
    paths = {*planned, *work.role.named_files, *(sources.paths if work.role.needs_code else work.run.baseline.files)}
    problem = ""
    for attempt in range(TRIES):
        request = [Section(f"Write {path}."), Section(problem and f"Your last version was refused. {problem}")]
        ask = Ask(path, attempt, [*sections, *request], (1200 if is_prose else 400) + len(start) // 3, 0.3 * attempt)
        reply = await work.writer().ask(ask, lambda text: is_complete(text, path))
        text = extract_code(reply.text, path)
        if reply.finish in ("length", "loop"):
            problem = "It is too long."
        elif is_prose and text.strip():
            return await _without_unproven_code(text, checker, sources)
        elif not (problem := problem_with(path, text, plan, paths, work.run.supplier)):
            return text
    outcome = f"{path} is the usual one, without what you asked of it" if usual.text else f"Left out {path}"
    work.evidence.remarks.append(f"{outcome}: none of the model's versions passed its checks. {problem}")
    return usual.text


async def _without_unproven_code(text: str, checker: Checker, sources: Sources) -> str:
    """Python examples are run. A model's shell commands never are, so they cannot stay."""
    for block in reversed(list(_CODE_BLOCK.finditer(text))):
        stays = block[2] in ("json", "toml", "yaml", "text", "mermaid")
        if checker.can_run and block[2] in ("python", "py"):
            example = ["python", "-c", block[3].replace("\0", "")]
            stays = (await checker.run_command(sources, example, "", "model")).passed
        if not stays:
            text = text[: block.start()] + text[block.end() :].lstrip("\n")
    return text
