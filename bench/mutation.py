"""Small changes to one line of Python, of the kinds that people make by mistake."""

import ast
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

RETURN_NONE = "return None"
_SWAPS: dict[type[ast.AST], tuple[str, str]] = {
    ast.Eq: ("==", "!="),
    ast.NotEq: ("!=", "=="),
    ast.Lt: ("<", "<="),
    ast.LtE: ("<=", "<"),
    ast.Gt: (">", ">="),
    ast.GtE: (">=", ">"),
    ast.Is: ("is", "is not"),
    ast.IsNot: ("is not", "is"),
    ast.In: ("in", "not in"),
    ast.NotIn: ("not in", "in"),
    ast.And: ("and", "or"),
    ast.Or: ("or", "and"),
    ast.Add: ("+", "-"),
    ast.Sub: ("-", "+"),
    ast.Mult: ("*", "/"),
    ast.Div: ("/", "*"),
    ast.FloorDiv: ("//", "*"),
}


class Mutation(NamedTuple):
    line: int
    column: int  # in bytes, as `ast` counts
    end: int
    text: str  # what replaces the bytes from `column` to `end`
    operator: str

    def apply(self, source: bytes) -> bytes:
        lines = source.splitlines(keepends=True)
        line = lines[self.line - 1]
        lines[self.line - 1] = line[: self.column] + self.text.encode() + line[self.end :]
        return b"".join(lines)


def mutations(source: bytes) -> list[Mutation]:
    """Every mutation of a UTF-8 file that has no byte-order mark, in order. Each leaves valid Python."""
    try:
        tree = ast.parse(source)
    except SyntaxError, ValueError:
        return []
    lines = source.splitlines()
    return sorted(mutation for node in _walk(tree) for mutation in _mutate(node, lines))


def _walk(node: ast.AST) -> Iterator[ast.AST]:
    # Positions inside f-strings differ between versions of Python, and a broken main guard is caught by any import.
    is_guard = isinstance(node, ast.Compare) and isinstance(node.left, ast.Name) and node.left.id == "__name__"
    if not is_guard and not isinstance(node, ast.JoinedStr | ast.pattern):
        yield node
        for child in ast.iter_child_nodes(node):
            yield from _walk(child)


def _mutate(node: ast.AST, lines: list[bytes]) -> Iterator[Mutation]:
    match node:
        case ast.Compare(left, operators, others):
            for operator, (before, after) in zip(operators, pairwise([left, *others]), strict=True):
                yield from _swap(operator, before, after, lines)
        case ast.BoolOp(operator, operands):
            for before, after in pairwise(operands):
                yield from _swap(operator, before, after, lines)
        case ast.BinOp(before, operator, after) | ast.AugAssign(before, operator, after):
            yield from _swap(operator, before, after, lines)
        case ast.UnaryOp(ast.Not()) if lines[node.lineno - 1].startswith(b"not ", node.col_offset):
            yield Mutation(node.lineno, node.col_offset, node.col_offset + len("not "), "", "drop not")
        case ast.Constant(bool(value)):
            yield from _replace(node, str(not value), f"{value} to {not value}")
        case ast.Constant(int(value)):
            yield from _replace(node, str(value + 1), "add 1")
        case ast.Return(result) if result and not isinstance(result, ast.Constant):
            yield from _replace(node, RETURN_NONE, RETURN_NONE)


def _swap(operator: ast.AST, before: ast.expr, after: ast.expr, lines: list[bytes]) -> Iterator[Mutation]:
    if type(operator) in _SWAPS and before.end_lineno == after.lineno:
        old, new = _SWAPS[type(operator)]
        column = lines[after.lineno - 1].find(old.encode(), before.end_col_offset, after.col_offset)
        if column >= 0:
            yield Mutation(after.lineno, column, column + len(old), new, f"{old} to {new}")


def _replace(node: ast.expr | ast.stmt, text: str, operator: str) -> Iterator[Mutation]:
    if node.end_lineno == node.lineno and node.end_col_offset:
        yield Mutation(node.lineno, node.col_offset, node.end_col_offset, text, operator)
