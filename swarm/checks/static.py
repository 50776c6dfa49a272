"""What is wrong with a Python file on its face: it does not parse, lacks what was asked for, or only pretends."""

import ast
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from swarm.checks import pycode
from swarm.checks.examples.kinds import Call, ShellSession
from swarm.checks.goal import Goal

_RESULT = re.compile(r"(?:[\w ]{1,30}[:=] ?)?(?P<number>-?\d+(?:\.\d+)?)")  # `36`, `Mean: 2.5`
_WRITES = re.compile(r"(?:print|write\w*|dump|echo)$")


class Flaw(NamedTuple):
    problem: str
    line: int = 0
    symbol: str = ""


def flaws(code: str, before: str, signatures: Sequence[str], goal: Goal) -> list[Flaw]:
    """Those that `code` has and `before`, the file that it replaces, did not."""
    if error := pycode.syntax_error(code):
        return [Flaw(f"SyntaxError: {error.msg}", error.lineno or 0)]
    old = {flaw.problem for flaw in _blemishes(before, goal)}
    new = (flaw for flaw in _blemishes(code, goal) if flaw.problem not in old)
    return [*_missing(code, signatures), *new]


def _missing(code: str, signatures: Sequence[str]) -> Iterator[Flaw]:
    module, bound = pycode.parse(code), pycode.bound_names(code)
    for symbol in map(pycode.symbol_of, signatures):
        owner, _, method = symbol.partition(".")
        node = pycode.find(module, owner)
        may_inherit = not isinstance(node, ast.ClassDef) or node.bases
        if owner not in bound or (method and not may_inherit and not pycode.find(module, symbol)):
            yield Flaw(f"{symbol} is not defined", symbol=symbol)


def _blemishes(code: str, goal: Goal) -> Iterator[Flaw]:
    module = pycode.parse(code)
    for name in pycode.undefined_names(code):
        lines = (node.lineno for node in ast.walk(module) if isinstance(node, ast.Name) and node.id == name)
        line = min(lines, default=0)
        yield Flaw(f"NameError: name {name!r} is not defined", line, pycode.symbol_at(module, line))
    for line in _recitals(module, goal):
        yield Flaw("It prints the example's answer, and must work it out", line, pycode.symbol_at(module, line))
    for symbol, function in _own_work(module):
        if _is_stub(function):
            yield Flaw(f"{symbol} is only a placeholder", function.lineno, symbol)
        elif not _gives_anything(function) and goal.says_it_returns(function.name):
            yield Flaw(f"{symbol} returns nothing, and must return its result", function.lineno, symbol)
        elif any(_memorises(function, example) for example in goal.examples if isinstance(example, Call)):
            yield Flaw(f"{symbol} looks for the example's input, and must work for any input", function.lineno, symbol)


def _own_work(module: ast.Module) -> Iterator[tuple[str, pycode.Function]]:
    """Leaves out methods that may be empty for a reason: hooks, overrides and those of an interface."""
    classes = [node for node in module.body if isinstance(node, ast.ClassDef)]
    bases = {ast.unparse(base) for node in classes for base in node.bases}
    owners = [("", module.body)] + [(f"{c.name}.", c.body) for c in classes if not c.bases and c.name not in bases]
    for owner, body in owners:
        for node in body:
            if isinstance(node, pycode.Function) and not node.decorator_list and not node.name.startswith("__"):
                yield owner + node.name, node


def _is_stub(function: pycode.Function) -> bool:
    return all(
        isinstance(statement, ast.Pass)
        or (isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant))
        or (isinstance(statement, ast.Raise) and "NotImplementedError" in ast.unparse(statement))
        for statement in function.body
    )


def _gives_anything(function: pycode.Function) -> bool:
    gives = (n for n in ast.walk(function) if isinstance(n, ast.Return | ast.Yield | ast.YieldFrom) and n.value)
    return any(gives) or "print" in pycode.names_in(function)


def _memorises(function: pycode.Function, example: Call) -> bool:
    """`if text == "the example": return "its answer"`. Short inputs may be real base cases."""
    call = pycode.parse(example.expression).body
    arguments = [node for each in call for inner in ast.walk(each) for node in getattr(inner, "args", [])]
    inputs = {text for node in arguments if isinstance(node, ast.expr) and len(text := ast.unparse(node)) > 5}
    answer = ast.unparse(pycode.parse(f"return {example.value}"))
    return any(
        isinstance(node, ast.If)
        and inputs & {ast.unparse(part) for part in getattr(node.test, "comparators", [])}
        and ast.unparse(node.body[0]) == answer
        and sum(character.isalnum() for text in inputs for character in text) > 8
        for node in ast.walk(function)
    )


def _recitals(module: ast.Module, goal: Goal) -> Iterator[int]:
    """The lines like `print("36")`, where 36 is what an example prints. Beside other output, 0 and 1 may be real base
    cases."""
    calls = (node for node in ast.walk(module) if isinstance(node, ast.Call))
    outputs = [call for call in calls if _WRITES.search(ast.unparse(call.func))]
    base_cases = (0, 1) if len(outputs) > 1 else ()
    steps = (step for each in goal.examples if isinstance(each, ShellSession) for step in each.steps)
    printed = (step.output.strip() for step in steps if step.output and "version" not in step.command.lower())
    results = filter(None, map(_RESULT.fullmatch, printed))
    answers = {r[0] for r in results if abs(float(r["number"])) not in base_cases and r["number"] not in goal.prose}
    for node in outputs:
        match node:
            case ast.Call(ast.Name("print"), [ast.Constant(value)]) if str(value).strip() in answers:
                yield node.lineno
