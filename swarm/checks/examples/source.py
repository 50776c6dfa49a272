"""Reading Python and JSON out of running text. Every scan is bounded, which keeps the readers linear."""

import ast
import re
import warnings
from typing import NamedTuple

_MAX_DEPTH = 10
_MAX_LENGTH = 4000
STRING = r"""(?:"(?>(?:\\.|[^"\\\n]){0,2000})"|'(?>(?:\\.|[^'\\\n]){0,2000})')"""
CURLY = r"(?:[“”][^“”\n]{0,2000}+[“”]|[‘’](?>(?:[^‘’\n]|(?<=\w)’(?=\w)){0,2000})[‘’])"
_NUMBER = r"(?:0[xob][\da-fA-F_]+|(?:\d[\d_]*+(?:\.\d+)?|\.\d+)(?:[eE][-+]?\d+)?j?)"
_TOKEN = re.compile(rf"[br]?{STRING}|{CURLY}|{_NUMBER}|\w+|\n(?![ \t]*\n)|[ \t\xa0]+|[-−+*/%.,:=|<>()\[\]{{}}]")
_SCALAR = re.compile(
    rf"[br]?{STRING}|{CURLY}|[-−+]?{_NUMBER}|(?:True|False|None|true|false|null)\b|set\(\)",
)
_SPELLINGS = {"true": "True", "false": "False", "null": "None", "−": "-"}


class Found(NamedTuple):
    source: str  # as Python spells it
    end: int


def parse(source: str) -> ast.Module | None:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # such as an unknown escape in a string
        try:
            return ast.parse(source)
        except SyntaxError, ValueError, RecursionError, MemoryError:
            return None


def expression(source: str) -> ast.expr | None:
    match parse(source):
        case ast.Module(body=[ast.Expr(value=value)]):
            return value
    return None


def is_literal(node: ast.expr | None) -> bool:
    """A value that is spelled out in full, so without `...` for a part that was left out."""
    if node is None or any(isinstance(part, ast.Constant) and part.value is ... for part in ast.walk(node)):
        return False
    try:
        ast.literal_eval(node)
    except ValueError, TypeError, RecursionError, OverflowError:
        return False
    return True


def bracketed(text: str, start: int) -> Found | None:
    """From the opening bracket at `start` to the one that closes it."""
    depth, parts, at = 0, [], start
    while token := _TOKEN.match(text, at, start + _MAX_LENGTH):
        at = token.end()
        parts.append(_as_python(token[0]))
        depth += (token[0] in "([{") - (token[0] in ")]}")
        if depth == 0:
            return Found("".join(parts), at)
        if depth > _MAX_DEPTH:
            break
    return None


def literal(text: str, start: int) -> Found | None:
    """The literal that starts at `start`."""
    found = None
    if text.startswith(("(", "[", "{"), start):
        found = bracketed(text, start)
    elif scalar := _SCALAR.match(text, start):
        found = Found(_as_python(scalar[0]), scalar.end())
    return found if found and is_literal(expression(found.source)) else None


def value_of(found: Found) -> object:
    node = expression(found.source)
    assert node is not None
    return ast.literal_eval(node)


def straighten(code: str) -> str:
    """Undoes what a word processor did to the quotes of some code. Curly quotes inside straight ones are data."""
    return re.sub(f"{STRING}|{CURLY}", lambda token: _as_python(token[0]), code)


def _as_python(token: str) -> str:
    if token[0] in "“”‘’":
        quote = '"' if token[0] in "“”" else "'"
        return quote + re.sub(rf"(?<!\\){quote}", rf"\\{quote}", token[1:-1]) + quote
    if token[0] == "−":
        return "-" + token[1:]
    return " " if token.isspace() else _SPELLINGS.get(token, token)
