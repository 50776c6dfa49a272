"""Examples that leave out the call: `ordinal(n): 1 becomes "1st"`, or a line `Input: n = 1` and a line `Output:`."""

import ast
import re
from collections.abc import Iterator

from swarm.checks.examples import prose
from swarm.checks.examples.kinds import Call
from swarm.checks.examples.prose import ARROW, GAP, MODAL
from swarm.checks.examples.source import Found, bracketed, expression, is_literal, literal, parse, value_of

_SIGNATURE = re.compile(r"(?<![\w.])([^\W\d]\w{0,80}+)\((\w{1,80}+)(?:: [\w\[\] ]{1,40})?[,)]")
_START = re.compile(
    r"(?:\b(?P<verb>(?:turn|convert|map|format)s?) |(?:[:,;]|\b(?:and|so|e\.g\.|example|[Gg]iven|[Ff]or)) )`?"
)
_INTO = re.compile(rf"{GAP}(?:into|to|as){GAP}")
_BECOMES = re.compile(
    rf"{GAP}(?:,? ?(?:it|the (?:function|result|answer)) {MODAL}(?:returns?|gives?(?: back)?|comes? back with|is|be)"
    rf"|{ARROW}|{MODAL}(?:becomes?|gives?|yields?|turns? into)){GAP}"
)
_COLLECTION = re.compile(r"(?!seconds|bytes|cents|minutes|days)\w+[^su]s|d|data|record|row|obj|\w*(?:dict|list|tree)")
_FUNCTION = re.compile(r"(?<![\w.])[a-z_]\w{0,80}+(?=\()")
_INPUT_AND_OUTPUT = re.compile(r"Input:[* ]{0,9}+`?([^\n`]{1,2000}+)`?\s{1,40}+[-* ]{0,9}+Output:[* ]{0,9}+`?")


def read_inputs_and_outputs(text: str) -> Iterator[Call]:
    """They belong to the one function whose parameters they fit."""
    pairs = list(_INPUT_AND_OUTPUT.finditer(text))
    functions = _functions(text) if pairs else {}
    for pair in pairs:
        call, result = expression(f"f({pair[1]})"), literal(text, pair.end())
        if not (isinstance(call, ast.Call) and result and prose.ends(text, result.end)):
            continue
        named = {keyword.arg: keyword.value for keyword in call.keywords}
        fitting = [
            (name, [*call.args, *(named[each] for each in parameters[len(call.args) :])])
            for name, parameters in functions.items()
            if len(parameters) >= len(call.args) and set(parameters[len(call.args) :]) == named.keys()
        ]
        if len(fitting) == 1 and all(map(is_literal, fitting[0][1])) and not prose.is_hedged_after(text, result.end):
            source = f"{fitting[0][0]}({', '.join(map(ast.unparse, fitting[0][1]))})"
            yield Call(span=(pair.start(), result.end), setup=[], expression=source, value=result.source)


def _functions(text: str) -> dict[str, list[str]]:
    """Each that the text gives with its parameters, up to as many as a goal could mean."""
    functions: dict[str, list[str]] = {}
    for found in _FUNCTION.finditer(text):
        group = bracketed(text, found.end())
        match group and len(functions) < 50 and parse(f"def f{group.source}: pass"):
            case ast.Module([ast.FunctionDef(args=ast.arguments(args=[_, *_] as parameters))]):
                functions.setdefault(found[0], [each.arg for each in parameters])
    return functions


def read_pairs(text: str) -> Iterator[Call]:
    """After a function of one parameter: in its sentence, or anywhere later if the text names no other."""
    signatures = list(_SIGNATURE.finditer(text))
    for found, following in zip(signatures, [*signatures[1:], None], strict=False):
        name, parameter = found.groups()
        if "," in found[0] or not parameter.isidentifier():
            continue
        at, end = found.end(), following.start() if following else len(text)
        if len({each[1] for each in signatures[:20]}) > 1:
            end = min(end, at + len(prose.after(prose.without_quoted(text[at : at + 400]), 0)))
        while start := _START.search(text, at, end):
            at = start.end()
            given = literal(text, at)
            join = given and (_INTO if start["verb"] else _BECOMES).match(text, given.end)
            if given and join and (result := literal(text, join.end())):
                span, at = (at, result.end), result.end
                if (
                    _is_whole_argument(given, parameter)
                    and _ends(text, at)
                    and not prose.is_hedged(text, start.start(), at)
                ):
                    yield Call(span=span, setup=[], expression=f"{name}({given.source})", value=result.source)


def _is_whole_argument(given: Found, parameter: str) -> bool:
    """False for what becomes of one item or one character, as in `slug(text) turns " " into "-"`."""
    value = value_of(given)
    if isinstance(value, list | tuple | dict):
        return True
    is_part = value is None or (isinstance(value, str) and len(value) < 3)
    return not is_part and not _COLLECTION.fullmatch(parameter)


def _ends(text: str, at: int) -> bool:
    """The next pair may follow."""
    return prose.ends(text, at) or text.startswith((", ", " and "), at)
