"""Results that are given without the call: `ordinal(n): 1 becomes "1st"`, or `parse(text) turns "a=1" into {...}`."""

import re
from collections.abc import Iterator

from swarm.checks.examples import prose
from swarm.checks.examples.kinds import Call
from swarm.checks.examples.prose import ARROW, GAP, MODAL
from swarm.checks.examples.source import Found, literal, value_of

_SIGNATURE = re.compile(r"(?<![\w.])([^\W\d]\w{0,80}+)\((?:\w{1,80}+(?:: [\w\[\], ]{1,40})?, )*+(\w{1,80}+)[:)]")
_START = re.compile(r"(?:\b(?P<verb>(?:turn|convert|map|format)s?) |(?:[:,;]|\b(?:and|so|e\.g\.|example)) )`?")
_INTO = re.compile(rf"{GAP}(?:into|to|as){GAP}")
_BECOMES = re.compile(rf"{GAP}(?:{ARROW}|{MODAL}(?:becomes?|gives?|yields?|turns? into)){GAP}")
_COLLECTION = re.compile(r"(?!seconds|bytes|cents|minutes|days)\w+[^su]s|d|data|record|row|obj|\w*(?:dict|list|tree)")


def read_pairs(text: str) -> Iterator[Call]:
    """Only in the sentence that names a function of one parameter, and up to the next that it names."""
    signatures = list(_SIGNATURE.finditer(text))
    for found, following in zip(signatures, [*signatures[1:], None], strict=False):
        name, parameter = found.groups()
        if "," in found[0] or not parameter.isidentifier():
            continue
        at, end = found.end(), following.start() if following else len(text)
        end = min(end, at + len(prose.after(prose.without_quoted(text[at : at + 400]), 0)))
        while start := _START.search(text, at, end):
            at = start.end()
            given = literal(text, at)
            join = given and (_INTO if start["verb"] else _BECOMES).match(text, given.end)
            if given and join and (result := literal(text, join.end())):
                span, at = (at, result.end), result.end
                if _is_whole_argument(given, parameter) and _ends(text, at) and not prose.is_hedged(text, *span):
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
