"""A small model's wrong code is often one slip from right: a missing `.lower()`, `<` for `<=`, a guard too many.

These are the corrections that a reader would accept. Stranger ones, such as another variable or number, fit the
examples by chance more often than they mend anything.
"""

import ast
import copy
from collections.abc import Collection, Iterator
from typing import Any

from swarm.checks import pycode

MOST_LINES = 60  # in longer code, one slip is seldom the only one
_WRAPPERS = ["{}.strip()", "{}.lower()", "{}.upper()", "{}.split()", "sorted({})", "int({})", "str({})", "list({})"]
_WRAPPERS += ["abs({})", "{} + 1", "{} - 1"]
_OPERATORS: list[list[type[Any]]] = [
    [ast.Lt, ast.LtE, ast.Gt, ast.GtE],
    [ast.Eq, ast.NotEq],
    [ast.In, ast.NotIn],
    [ast.And, ast.Or],
    [ast.Add, ast.Sub],
    [ast.Div, ast.FloorDiv, ast.Mult],
]
_NAMES = [["min", "max"], ["any", "all"], ["int", "float"], ["append", "extend"], ["isalpha", "isalnum"]]
_KEYWORDS: dict[str, tuple[str, Any]] = {
    "sorted": ("reverse", True),
    "sort": ("reverse", True),
    "enumerate": ("start", 1),
    "print": ("end", ""),
}
_SEPARATORS = ["", " ", "\n"]


def corrections(code: str, symbol: str = "", errors: Collection[str] = ()) -> list[str]:
    """Versions of `code` with one change in that definition, or anywhere. The shortest come first. A statement that
    raises one of the `errors` stays."""
    module = pycode.parse(code)
    owner = pycode.find(module, symbol)
    if len(pycode.lines_of(owner) if owner else code.split("\n")) > MOST_LINES:
        return []
    versions = []
    for node in ast.walk(owner or module):
        if isinstance(node, ast.stmt) and _may_be_surplus(node) and not set(errors) & set(pycode.names_in(node)):
            versions.append(pycode.without(code, node))
        for expression in _expressions(node):
            for changed in _changes(expression, is_value=not isinstance(node, ast.Expr)):
                versions.append(pycode.replaced(code, expression, ast.unparse(changed)))
    return sorted((each for each in dict.fromkeys(versions) if each != code), key=len)


def _may_be_surplus(node: ast.stmt) -> bool:
    """A refusal that nobody asked for, or a step that undoes another."""
    match node:
        case ast.If(body=[*_, ast.Raise() | ast.Return(None) | ast.Expr()], orelse=[]) | ast.Assert() | ast.Break():
            return True
        case ast.Assign([ast.Name(name)], value):
            return name in pycode.names_in(value)
    return False


def _expressions(node: ast.AST) -> list[ast.expr]:
    match node:
        case ast.Assign(value=part) | ast.AugAssign(value=part) | ast.Expr(ast.Call() as part) | ast.For(iter=part):
            return [part]
        case ast.Return(ast.expr() as part) | ast.If(test=part) | ast.While(test=part):
            return [] if "__name__" in pycode.names_in(part) else [part]
    return []


def _changes(node: ast.AST, is_value: bool = True) -> Iterator[ast.AST]:
    """Copies of an expression, each with one change at some depth."""
    yield from _swaps(node)
    if is_value and isinstance(node, ast.Name | ast.Call | ast.Subscript | ast.ListComp | ast.Attribute):
        yield from (_expression(wrapper.format(ast.unparse(node))) for wrapper in _WRAPPERS)
    for field, value in ast.iter_fields(node):
        if isinstance(value, list):
            for index, item in enumerate(value):
                for changed in _changes(item) if isinstance(item, ast.AST) else ():
                    yield _with(node, **{field: [*value[:index], changed, *value[index + 1 :]]})
        elif isinstance(value, ast.AST) and field not in ("target", "format_spec"):
            yield from (_with(node, **{field: changed}) for changed in _changes(value, field != "func"))


def _swaps(node: ast.AST) -> Iterator[ast.AST]:
    match node:
        case ast.cmpop() | ast.boolop() | ast.operator():
            yield from (other() for other in _others(type(node), _OPERATORS))
        case ast.BinOp(left, ast.Add() | ast.Sub() | ast.Div(), right):
            yield _with(node, left=right, right=left)
        case ast.UnaryOp(ast.Not() | ast.USub(), operand) | ast.Subscript(operand, ast.Slice()):
            yield operand
        case ast.FormattedValue(format_spec=ast.JoinedStr()):
            yield _with(node, format_spec=None)
        case ast.Attribute(ast.Constant(str(separator)), "join"):
            yield from (_with(node, value=ast.Constant(other)) for other in _SEPARATORS if other != separator)
        case ast.Attribute(ast.Name("sys"), "stdin"):
            yield _expression("sys.stdin.read().splitlines()")
        case ast.Attribute(attr=name):
            yield from (_with(node, attr=other) for other in _others(name, _NAMES))
        case ast.Name(name):
            yield from (ast.Name(other) for other in _others(name, _NAMES))
        case ast.Call():
            yield from _other_calls(node)


def _other_calls(call: ast.Call) -> Iterator[ast.AST]:
    name, keywords = ast.unparse(call.func).rpartition(".")[2], call.keywords
    if isinstance(call.func, ast.Attribute):
        yield call.func.value
    if name in ("upper", "capitalize") and isinstance(call.func, ast.Attribute):
        yield _expression(f"({ast.unparse(call.func.value)})[0].upper()")
    if name in _KEYWORDS and _KEYWORDS[name][0] not in (each.arg for each in keywords):
        yield _with(call, keywords=[*keywords, ast.keyword(_KEYWORDS[name][0], ast.Constant(_KEYWORDS[name][1]))])
    yield from (_with(call, keywords=[other for other in keywords if other is not each]) for each in keywords)


def _others(one: object, families: list[list[Any]]) -> list[Any]:
    return [other for family in families if one in family for other in family if other != one]


def _with[Node: ast.AST](node: Node, **fields: object) -> Node:
    changed = copy.copy(node)
    vars(changed).update(fields)
    return changed


def _expression(text: str) -> ast.expr:
    return ast.parse(text, mode="eval").body
