"""Tests written from the goal alone, one requirement at a time."""

import ast
import re
import textwrap

from swarm.backends.messages import Cut
from swarm.checks import claims, pycode
from swarm.checks.cases import Case, helper_names
from swarm.checks.checker import Checker
from swarm.checks.reach import how_to_reach
from swarm.checks.surface import Surface
from swarm.core.text import fenced, shorten
from swarm.drafting.briefing import agreed, listed
from swarm.drafting.outline import outline
from swarm.drafting.prompt import Need, Section
from swarm.drafting.reply import extract_code, is_complete
from swarm.drafting.writer import Ask
from swarm.steps.work import Work

_FILLER = re.compile(r"an?|the|its?|is|in|of|to|and|or|with|that|py|write|module|as")


async def write_test(
    work: Work, checker: Checker, index: int, attempt: int, earlier: list[Case], wants_a_no: bool
) -> list[Case]:
    """A model that has been unreliable is stopped after a few assertions: its later ones are mostly wrong."""
    surface, is_brief = checker.surface, not work.all_evidence.is_reliable
    requirement = surface.plan.requirements[index]
    start = _opening(checker, index, attempt, wants_a_no)
    inputs = listed("These real files are in the current folder. Test with them, not with invented data:", surface.data)
    sections = [
        *work.briefing.task(),
        *agreed(surface.plan),
        *_interface(work, surface),
        Section("\n".join(filter(None, [how_to_reach(surface), inputs]))),
        Section(f"Write one pytest test function, with new inputs, for: {requirement}"),
    ]
    ask = Ask(f"requirement {index + 1}", attempt, sections, 200 if is_brief else 900, 0.3 + 0.4 * attempt, start)
    reply = await work.writer().ask(ask, _enough(start, 4 if is_brief else 8 if surface.plan.kind == "library" else 24))
    text = reply.text if reply.finish == "stop" or reply.text.endswith("\n") else reply.text.rpartition("\n")[0]
    return read_tests(extract_code(text, "test_it.py"), surface, index, earlier)


def read_tests(code: str, surface: Surface, requirement: int | None, earlier: list[Case]) -> list[Case]:
    """The test functions in a reply, each with the helpers beside it. Its own version of the code is left out."""
    lines = code.split("\n")
    code = next(
        (text for end in range(len(lines), 0, -1) if not pycode.syntax_error(text := "\n".join(lines[:end]))), ""
    )
    code = _without_clashes(_with_run_as_given(code, surface), earlier)
    body = pycode.parse(code).body
    tests = [node for node in body if isinstance(node, ast.FunctionDef) and node.name.startswith("test")]
    support = "\n\n\n".join(ast.unparse(node) for node in body if node not in tests and _is_support(node, surface))
    title = "" if requirement is None else surface.plan.requirements[requirement]
    cases = [
        Case(source=ast.unparse(node) + "\n", origin="model", title=title, requirement=requirement, support=support)
        for node in tests
    ]
    return [case for case in cases if _is_runnable(case, surface)]


def _interface(work: Work, surface: Surface) -> list[Section]:
    """Signatures as planned, and as they were before this round. Never the code that is to be tested."""
    sections = []
    for file in surface.plan.files:
        planned = file.signatures if surface.plan.by_model and surface.plan.kind in ("library", "interactive") else []
        if text := "\n".join([outline(work.run.original(file.path), file.path), *planned]).strip():
            sections.append(Section(f"{file.path} has:\n{fenced(text)}", Need.USEFUL))
    return sections


def _opening(checker: Checker, index: int, attempt: int, wants_a_no: bool) -> str:
    """The user's own example comes first, so that the model sees the form, and does not spend tokens copying it."""
    surface, requirement = checker.surface, checker.surface.plan.requirements[index]
    named = [name for name in surface.homes if re.search(rf"\b{name}\b", requirement)]
    names = named or list(surface.homes)[:6]
    imports = [line for name in names if surface.plan.kind == "library" and (line := surface.import_of(name))]
    examples = [case for case in checker.cases if case.origin == "example"]
    own = [case for case in examples if case.requirement == index] or examples
    one_liners = [case for case in own if len(case.function.body) == 1][:4]
    lines = [ast.unparse(statement) for case in one_liners or own[:1] for statement in case.function.body]
    signatures = [each for file in surface.plan.files for each in file.signatures]
    has_functions_only = signatures and all(
        each.startswith("def") and "." not in pycode.symbol_of(each) for each in signatures
    )
    errors = [error for error in checker.goal.raises if error in requirement]
    if surface.plan.kind == "library" and has_functions_only and not surface.data:
        refusal = [f"# {shorten(requirement, 160)}", f"with pytest.raises({errors[0]}):"] if errors else []
        lines += refusal if refusal and not attempt else ["assert not" if wants_a_no else "assert"]
    elif surface.plan.kind == "command" and not surface.plan.by_model:
        lines.append("assert run" if lines else "result = run(stdin" if checker.goal.reads_stdin else "result = run")
    elif surface.plan.kind == "service" and lines:
        lines.append("response = client")
    words = [
        word
        for word in re.findall(r"[a-z]+", re.sub(r"\S+\.py\b|\(.*?\)", "", requirement.lower()))
        if not _FILLER.fullmatch(word)
    ]
    header = f"def test_{'_'.join(words[:5]) or 'requirement'}({'client' * (surface.plan.kind == 'service')}):"
    function = "\n".join([header, *(textwrap.indent(line, "    ") for line in lines)])
    return "```python\n" + "\n".join([*imports, "\n"] if imports else []) + function


def _enough(start: str, assertions: int) -> Cut:
    def cut(text: str) -> bool:
        if is_complete(text, "test_it.py") or not text.startswith(start):
            return is_complete(text, "test_it.py")
        written = text[len(start) :].split("\n")
        begins_another = any(line.startswith(("def test", "if __name__", "# ")) for line in written[1:])
        count = sum(line.startswith(("    assert", "    with pytest")) for line in written[1:]) + start.endswith(
            ("assert", "assert not")
        )
        return begins_another or (count >= assertions and not pycode.syntax_error(text.partition("\n")[2]))

    return cut


def _with_run_as_given(code: str, surface: Surface) -> str:
    """`run` takes the program's arguments and returns text. Models often give it the whole command line, and decode."""
    code = re.sub(r"""(?<=\.std(?:out|err))\.decode\(["'\w-]*\)""", "", code) if "subprocess" not in code else code
    line = rf"""(?<![\w.])run\((["'])(?:python3? )?{re.escape(surface.plan.entry)}((?: [\w./=-]+)*)\1(, )?"""
    return re.sub(line, lambda found: "run(" + "".join(f"{word!r}, " for word in found[2].split()), code)


def _without_clashes(code: str, earlier: list[Case]) -> str:
    """Tests of different replies share a file, so a name that another reply used differently gets a new one."""
    taken = {
        part
        for case in earlier
        for part in [case.source, *case.support.split("\n\n\n")]
        if not part.startswith(("import ", "from "))
    }
    names = {name for part in taken for name in pycode.bound_names(part)}
    for node in pycode.parse(code).body:
        if not isinstance(node, ast.Import | ast.ImportFrom) and ast.unparse(node) not in taken:
            for name in pycode.bound_names(ast.unparse(node)) & names:
                code = re.sub(rf"(?<![\w.\"'/]){name}\b(?![\"'])", f"{name}_{len(earlier) + 1}", code)
    return code


def _is_support(node: ast.stmt, surface: Surface) -> bool:
    names = pycode.bound_names(ast.unparse(node))
    is_declaration = isinstance(node, ast.Import | ast.ImportFrom | ast.Assign | ast.AnnAssign | pycode.Definition)
    is_script = surface.plan.kind == "command" and pycode.module_name(surface.plan.entry) in pycode.imported_modules(
        ast.unparse(node)
    )
    is_given = (names and names <= surface.homes.keys()) or names & {"run", "play", "serve"}
    return is_declaration and not is_given and not is_script


def _is_runnable(case: Case, surface: Surface) -> bool:
    code = f"{case.support}\n{case.source}"
    unknown = set(pycode.undefined_names(code)) - surface.homes.keys() - helper_names()
    asserts = any(isinstance(node, ast.stmt) and claims.is_assertion(node) for node in ast.walk(case.function))
    skips = (
        re.search(r"\b(?:skip|skipif|xfail|importorskip)\b\(?", case.source)
        and "pytest." in case.source.partition("skip")[0][-12:]
    )
    return asserts and not skips and all(pycode.usual_import(name, code) for name in unknown)
