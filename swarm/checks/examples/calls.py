"""Calls with literal arguments and a literal result, in prose, bullets, tables and `assert` lines."""

import ast
import builtins
import keyword
import re
from collections import defaultdict
from collections.abc import Iterator

from swarm.checks.examples import prose
from swarm.checks.examples.kinds import Call
from swarm.checks.examples.pairs import read_inputs_and_outputs, read_pairs
from swarm.checks.examples.prose import ARROW, EXCEPTION, GAP, MODAL
from swarm.checks.examples.source import Found, bracketed, expression, is_literal, literal
from swarm.checks.examples.tables import read_rows

CALLEE = re.compile(r"(?<![\w.])[^\W\d]\w{0,80}+(?:\.[^\W\d]\w{0,80}+){0,4}(?=\()")
_LINK = re.compile(r"(?:\.[a-z_]\w*)+|(?=[(\[])")
_VERB = (
    rf"(?:(?:which|that|it)\s{{1,40}}+)?{MODAL}(?:returns?|gives?(?: back)?|yields?|produces?|evaluates? to"
    r"|results? in|equals?|becomes?|(?:is|be)(?: equal to)?|outputs?)\b:?"
)
_SIGN = rf"(?:{ARROW}|={{1,3}})"
_COMMENT = r"(?:#|//)"
_JOIN = re.compile(
    rf"{GAP}(?:{_COMMENT}{GAP})?(?:{_SIGN}{GAP}(?:{_VERB})?|,?{GAP}{_VERB}|(?:expected|output|result):){GAP}"
    rf"(?:the (?:string|list|tuple|dict|number|integer|value) `?)?|[ \t`]{{0,40}}{_COMMENT} `?",
    re.IGNORECASE,
)
_RAISES = re.compile(
    rf"{GAP}(?:{_COMMENT}{GAP})?(?:{_SIGN}{GAP}|(?={MODAL}(?:raise|throw|fail)))"
    rf"(?:{MODAL}(?:raises?|throws?|fails? with){GAP})?(?:an? `?)?({EXCEPTION})"
)
_WORKING = re.compile(r"[\d(][\d .()]{0,40}+(?:[-+*/][\d .()]{1,40}+){1,20}= ?")  # as in `f(2) -> 2 * 3 = 6`
_PRINTS = re.compile(rf"{GAP}{MODAL}prints? (?:`([^`\n]+)`|\"([^\"\n]+)\"|“([^”\n]+)”)")
_PART_OF_MORE = re.compile(r"(?:\b(?:not|await|new)|\S [-+*/%]|[^\s*`][+*/%]|[^\s-] [<>!=]?=) ?$")
_STEP = re.compile(r"\b(?:then|now|next|again)\b", re.IGNORECASE)
_SKETCH = re.compile(r"<[a-z_ ]+>|\{\w+\}")
_LIBRARY = {
    "date": "datetime",
    "timedelta": "datetime",
    "datetime": "datetime",
    "Decimal": "decimal",
    "Fraction": "fractions",
    "Path": "pathlib",
}


def read_calls(text: str) -> list[Call]:
    modules = set(re.findall(r"(?<!\w)(\w++)\.py\b", text))
    calls = []
    for call in [*_in_prose(text), *_in_tables(text), *read_pairs(text), *read_inputs_and_outputs(text)]:
        node = expression(call.expression)
        if node and _is_concrete(node, modules) and _is_users(node):
            calls.append(call.model_copy(update={"setup": _imports(node, modules)}))
    return _consistent(calls)


def _in_prose(text: str) -> Iterator[Call]:
    at, step = 0, None  # where a call such as `put("a", 1)` ended, which has no result and so sets up a state
    while callee := CALLEE.search(text, at):
        start, chain = callee.start(), _chain(text, callee)
        at = chain.end if chain else callee.end()
        if not chain or not (node := expression(chain.source)):
            continue
        if asserted := _asserted(text, start, chain):
            yield asserted
        elif found := _outcome(text, start, chain):
            outcome, at = found
            if not (_is_mention(text, chain, node, outcome) or _has_context(text, start, at, step)):
                yield Call(span=(start, at), setup=[], expression=chain.source, **outcome)
        elif _has_arguments(node) and _is_concrete(node, set()):
            step = at


def _is_mention(text: str, chain: Found, node: ast.expr, outcome: dict[str, str]) -> bool:
    """True for `size() returns 0` and `reset(hard=False) -> None`, which are signatures, and for a sketched result."""
    if _SKETCH.search(" ".join(outcome.values())) and not re.search(r"[<{&]", chain.source):
        return True
    if not isinstance(node, ast.Call) or not isinstance(node.func, ast.Name) or node.args:
        return False
    if node.keywords:
        return outcome == {"value": "None"}
    return not text.startswith(("==", " =="), chain.end)


def _has_context(text: str, start: int, end: int, step: int | None) -> bool:
    """True where the call alone would not give this result."""
    lead = text[max(0, start - 40) : start]
    if _PART_OF_MORE.search(lead.rpartition("\n")[2]) and not re.search(r"(?<![\d)\]]) [-*] $", lead):
        return True
    if step is not None and (prose.same_sentence(text, step, start) or _STEP.search(prose.before(text, start))):
        return True
    return prose.is_hedged(text, start, end)


def _asserted(text: str, start: int, chain: Found) -> Call | None:
    """`assert f(1)` and `assert not f(1)`."""
    lead = re.search(r"\bassert (not )?$", text[max(0, start - 12) : start])
    if not lead or text[chain.end : chain.end + 1] not in ("", "\n", "`"):
        return None
    return Call(span=(start - len(lead[0]), chain.end), expression=f"bool({chain.source})", value=str(not lead[1]))


def _in_tables(text: str) -> Iterator[Call]:
    for cell, (start, _), (first, end) in read_rows(text):
        callee = CALLEE.match(cell)
        if (
            not callee
            or not (chain := _chain(cell, callee))
            or chain.end < len(cell)
            or "(" not in cell.removesuffix("()")
        ):
            continue
        if raised := re.fullmatch(rf"(?:[Rr]aises `?)?({EXCEPTION})", text[first:end]):
            yield Call(span=(start, end), expression=chain.source, raises=raised[1].rpartition(".")[2])
        elif (value := literal(text, first)) and value.end == end:
            yield Call(span=(start, end), expression=chain.source, value=value.source)


def _chain(text: str, callee: re.Match[str]) -> Found | None:
    source, at = callee[0], callee.end()
    while link := _LINK.match(text, at):
        if len(source) > 4000:
            return Found("", at)
        source, at = source + link[0], link.end()
        if text.startswith(("(", "["), at):
            if not (group := bracketed(text, at)):
                return None
            source, at = source + group.source, group.end
    return Found(source, at)


def _is_concrete(node: ast.expr, modules: set[str], depth: int = 0) -> bool:
    """True if the expression needs nothing but the code that was asked for."""
    parts: list[ast.expr]
    match node:
        case ast.Call(func=ast.Attribute(value=ast.Name(id=owner), attr=name)):
            is_factory = owner[0].isupper() and name.startswith(("from", "parse", "of"))
            if owner not in modules and not is_factory:
                return False
            parts = [*node.args, *(named.value for named in node.keywords)]
        case ast.Call(func=function):
            parts = [*node.args, *(named.value for named in node.keywords)]
            parts += [] if isinstance(function, ast.Name) else [function]
        case ast.Attribute(value=value):
            parts = [value]
        case ast.Subscript(value=value, slice=index):
            parts = [value, index]
        case ast.List(elts=items) | ast.Tuple(elts=items):
            parts = items
        case ast.BinOp(left=left, right=right):
            parts = [left, right]
        case _:
            return is_literal(node)
    return depth < 30 and all(_is_concrete(part, modules, depth + 1) for part in parts)


def _is_users(node: ast.expr) -> bool:
    """False for a remark on Python itself, such as `round(2.5) gives 2`, and for `O(1)`."""
    names = {part.id for part in ast.walk(node) if isinstance(part, ast.Name)}
    return any(not hasattr(builtins, name) and not keyword.iskeyword(name) for name in names - {"O", *_LIBRARY})


def _has_arguments(node: ast.expr) -> bool:
    return any(isinstance(part, ast.Call) and (part.args or part.keywords) for part in ast.walk(node))


def _imports(node: ast.expr, modules: set[str]) -> list[str]:
    parts = list(ast.walk(node))
    owners = {part.value.id for part in parts if isinstance(part, ast.Attribute) and isinstance(part.value, ast.Name)}
    types = {part.id for part in parts if isinstance(part, ast.Name)} & _LIBRARY.keys()
    return [f"import {name}" for name in sorted(owners & modules)] + [
        f"from {_LIBRARY[name]} import {name}" for name in sorted(types - modules)
    ]


def _outcome(text: str, start: int, chain: Found) -> tuple[dict[str, str], int] | None:
    if raised := _RAISES.match(text, chain.end):
        has_condition = re.match(r"`? (?:for|on) ", text[raised.end() : raised.end() + 6])
        return None if has_condition else ({"raises": raised[1].rpartition(".")[2]}, raised.end())
    if (printed := _PRINTS.match(text, chain.end)) and prose.ends(text, printed.end()):
        return {"shows": printed[printed.lastindex or 0]}, printed.end()
    lead = text[max(0, start - 12) : start]
    join = _JOIN.match(text, chain.end)
    if join and (value := literal(text, (_WORKING.match(text, join.end()) or join).end())):
        has_message = lead.endswith("assert ") and re.match(r", f?[\"']", text[value.end : value.end + 4])
        if has_message or prose.ends(text, value.end):
            return {"shows" if chain.source.startswith("print(") else "value": value.source}, value.end
    return None


def _consistent(calls: list[Call]) -> list[Call]:
    """A call with two answers depends on a state or on chance, so neither can be checked."""
    answers = defaultdict(set)
    for call in calls:
        answers[call.expression].add((call.value, call.shows, call.raises))
    return [call for call in calls if len(answers[call.expression]) == 1]
