"""Where a reply starts and stops. A small model writes better, and far less, when both are decided for it.

An opening ends where a token would: never after `(`, a space or a line end, which tokenizers join to what follows.
"""

import ast
import random
import re
import textwrap
from typing import Literal, TypeGuard

from swarm.backends.messages import Cut
from swarm.checks import pycode
from swarm.checks.examples.kinds import Call
from swarm.checks.goal import Goal
from swarm.checks.outcomes import Check
from swarm.checks.probes import literal_calls
from swarm.checks.surface import Surface
from swarm.drafting.blame import Unit
from swarm.drafting.reply import is_complete
from swarm.drafting.script_frame import frame

# As asked; with a module of the model's choice; with a comment before the code; with the examples' values; with a
# script's input read.
Style = Literal["plain", "importing", "reasoned", "documented", "framed"]

_STYLES: tuple[Style, ...] = ("plain", "importing", "reasoned", "documented")
_SCRIPT_STYLES: tuple[Style, ...] = ("plain", "documented", "framed", "reasoned", "documented", "framed")
_FRAMEWORK_OPENINGS = {"pygame": "import pygame", "textual": "from textual.app import App"}
_DEMO_START = re.compile(r"print\(|assert |if __name__|#+ *(?:[Ee]xample|[Tt]est|[Uu]sage)")


def style_of(attempt: int, surface: Surface) -> Style:
    """A new seed mostly brings the same idea again; a new opening brings another. Each has two turns running, since
    the second costs no reading."""
    styles = _SCRIPT_STYLES if surface.plan.kind == "command" else _STYLES
    return styles[attempt // 2 % len(styles)]


def opening(unit: Unit, original: str, goal: Goal, surface: Surface, style: Style = "plain") -> str:
    """The first lines of a unit, as far as the goal or the plan gives them."""
    if not unit.path.endswith(".py"):
        return ""
    if surface.plan.kind == "command" and unit == Unit(surface.plan.entry) and not surface.plan.by_model:
        return "" if original else _script_opening(goal, surface, style)
    if surface.plan.kind == "interactive" and unit == Unit(surface.plan.entry) and not original:
        return _FRAMEWORK_OPENINGS[surface.framework]
    if style == "importing" and not original and unit.symbol not in goal.stubs:
        return "import"
    if not unit.symbol:
        return ""
    owner, _, method = unit.symbol.partition(".")
    header = _existing_header(original, unit.symbol) or _planned_header(unit, goal, surface)
    if method:
        return f"class {owner}:\n{textwrap.indent(header, '    ')}"
    if stub := goal.stubs.get(owner, "").rstrip():
        return f"{stub}\n    #" if style == "reasoned" else stub
    if header.startswith("class") or not header.endswith(":") or style in ("plain", "importing"):
        return header
    return f"{header}\n    #" if style == "reasoned" else f"{header}\n{_docstring(owner, goal)}".rstrip()


def guard(header: str, failure: Check) -> str:
    """Where a function crashes on an empty input, its repair begins by asking about that. Left alone, a small model
    writes the same function again."""
    match pycode.parse(f"{header}\n    pass").body:
        case [ast.FunctionDef(name, ast.arguments(args=[first, *_]))] if failure.crashed and failure.case:
            calls = literal_calls(failure.case.function.body[-1], [name])
            if any(call.args and ast.literal_eval(call.args[0]) in ("", [], {}, ()) for call in calls):
                return f"\n    if not {first.arg}:"
    return ""


def up_to_a_fault(code: str, unit: Unit, failure: Check, attempt: int) -> str:
    """A failed version as far as the statement that crashed, or else as far as one of its later statements. Unlike a
    repair, this does not show the model a mistake to copy, and unlike a fresh sample it keeps what was right."""
    module, lines, chance = pycode.parse(code), code.split("\n"), random.Random(attempt)
    owner = pycode.find(module, unit.symbol)
    bodies = [owner] if owner else [node for node in module.body if not pycode.is_main_guard(node)]
    starts = sorted({node.lineno for each in bodies for node in ast.walk(each) if _is_work(node)})
    crashes = [frame.line for frame in failure.frames if frame.path == unit.path]
    choices = [line for line in starts if line <= crashes[-1]][-2:] if crashes else starts[len(starts) // 3 :]
    if not choices or (line := chance.choice(choices)) == starts[0]:
        return ""
    comment = f"{_indent(lines[line - 1])}#" if chance.random() < 0.5 else ""
    return "\n".join([*lines[pycode.lines_of(owner).start if owner else 0 : line - 1], comment]).rstrip()


def _is_work(node: ast.AST) -> TypeGuard[ast.stmt]:
    is_docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    is_frame = isinstance(node, pycode.Definition | ast.Import | ast.ImportFrom)
    return isinstance(node, ast.stmt) and not is_frame and not is_docstring


def finished(unit: Unit, start: str, is_module: bool) -> Cut:
    """Ends a reply at its closing fence or, where we began it, at the first line that the unit does not need."""

    def cut(text: str) -> bool:
        if is_complete(text, unit.path):
            return True
        *_, before, last = ["", *text.rstrip("\n").rsplit("\n", 1)]
        if not (is_module and text.startswith(start) and len(before) > len(start)) or last[:1] in " \t)]}\"'":
            return False
        code = before.partition("\n")[2]
        if not pycode.definitions(pycode.parse(code).body):
            return False
        if not unit.symbol:
            return bool(_DEMO_START.match(last))
        return all(pycode.usual_import(name, code) for name in pycode.undefined_names(code))

    return cut


def without_last_line(text: str) -> str:
    """For a reply that `finished` ended at a line too many."""
    return text if text.rstrip().endswith("```") else text.rstrip("\n").rpartition("\n")[0] + "\n"


def _script_opening(goal: Goal, surface: Surface, style: Style) -> str:
    if style == "plain":
        return "import sys"
    start = frame(goal, surface, with_values=style == "documented")
    indent = _indent(start.rpartition("\n")[2]) + "    " * start.endswith(":")
    return start + f"\n{indent}#" * (style == "reasoned")


def _indent(line: str) -> str:
    return line.removesuffix(line.lstrip())


def _existing_header(original: str, symbol: str) -> str:
    if (node := pycode.find(pycode.parse(original), symbol)) is None:
        return ""
    lines = original.split("\n")[pycode.lines_of(node).start : max(node.lineno, node.body[0].lineno - 1)]
    return textwrap.dedent("\n".join(lines)).rstrip()


def _planned_header(unit: Unit, goal: Goal, surface: Surface) -> str:
    signatures = (each for file in surface.plan.files if file.path == unit.path for each in file.signatures)
    signature = next((each for each in signatures if pycode.symbol_of(each) == unit.symbol), f"def {unit.symbol}")
    name = unit.symbol.rpartition(".")[2]
    _, bracket, rest = signature.rstrip(":").partition("(")
    if signature.startswith("class"):
        has_constructor = bracket and signature in goal.signatures and "dataclass" not in goal.text
        return f"class {name}" + f":\n    def __init__(self, {rest}:" * bool(has_constructor)
    if "." in unit.symbol and bracket and not rest.startswith(("self", "cls")):
        rest = f"self{'' if rest.startswith(')') else ', '}{rest}"
    start = "async def" if signature.startswith("async") else "def"
    header = f"{start} {name}({rest}:"
    return header if bracket and not pycode.syntax_error(f"{header} pass") else f"{start} {name}"


def _docstring(name: str, goal: Goal) -> str:
    """The goal's words and examples as a doctest: the shape in which models have seen most small functions."""
    calls = [each for each in goal.examples if isinstance(each, Call) and each.value and not each.setup]
    lines = [
        line for each in calls if f"{name}(" in each.expression for line in (f">>> {each.expression}", _shown(each))
    ]
    text = "\n".join(lines)
    return textwrap.indent(f'"""\n{text}\n"""', "    ") if lines and not re.search(r'\\|"""', text) else ""


def _shown(call: Call) -> str:
    return repr(ast.literal_eval(call.value or "None"))
