"""Sessions at Python's `>>>` prompt."""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from swarm.checks.examples.kinds import Call, Span
from swarm.checks.examples.lines import Line, is_output, split_lines
from swarm.checks.examples.prose import ARROW
from swarm.checks.examples.source import expression, is_literal, parse, straighten

_MAX_SETUP = 50
_RAISED = re.compile(r"^(?:\w+\.)*([A-Z]\w*)(?::|$)", re.MULTILINE)
_BARE_ERROR = re.compile(r"(?:\w+\.)*\w*(?:Error|Exception)(?::.*)?")
_SENTENCE = re.compile(r"(?:[-*] )?[A-Za-z][a-z]*,?(?: \S+){2,}|[A-Z][a-z]+:")
_INSTRUCTION = re.compile(r"\b(?:should|must|returns?|raises?|function)\b", re.IGNORECASE)
_INLINE_RESULT = re.compile(rf"(?<=\)) +(?:{ARROW}|#\s*(?:{ARROW}|returns)) *(.+)$")
_VARIES = re.compile(r" at 0x|\.\.\.")  # an address, or a part that was left out
_JSON_WORDS = {"true": "True", "false": "False", "null": "None"}


class Entry(NamedTuple):
    span: Span
    source: str
    output: list[str]


@dataclass
class _Session:
    """What was typed so far, and can bear on the next example."""

    statements: list[str] = field(default_factory=list)
    names: set[str] = field(default_factory=set)  # bound by those statements
    variables: set[str] = field(default_factory=set)  # of those, the ones that hold objects
    plain_calls: list[str] = field(default_factory=list)  # examples that touch no variable
    is_broken: bool = False  # a statement was unreadable, so the state is unknown

    def extend(self, later: _Session) -> None:
        self.statements += later.statements
        self.names |= later.names
        self.variables |= later.variables
        self.is_broken |= later.is_broken


def read_doctests(text: str) -> tuple[list[Call], list[Span]]:
    """The examples, and the spans of all that stands at a prompt, set-up included."""
    entries = list(_entries(split_lines(text)))
    calls: list[Call] = []
    earlier, session, end = _Session(), _Session(), 0
    for entry in entries:
        if re.search(r"(?m)^[ \t]*+[^\s#]", text[end : entry.span[0]]):
            earlier.extend(session)
            session = _Session()
        end = entry.span[1]
        if not (tree := parse(entry.source)):
            session.is_broken = True
            continue
        used, assigned, declared = _names(tree)
        if (used - session.names) & earlier.names:  # it goes on from a session further up
            earlier.extend(session)
            earlier, session = _Session(), earlier
        session.names |= assigned | declared
        session.variables |= assigned
        is_known = not session.is_broken and len(session.statements) <= _MAX_SETUP
        needs_last_result = "_" in used - session.names
        if is_known and tree.body and not needs_last_result and (call := _take(entry, tree, session, used)):
            calls.append(call)
    return calls, [entry.span for entry in entries]


def _take(entry: Entry, tree: ast.Module, session: _Session, used: set[str]) -> Call | None:
    """Adds the entry to its session, and returns the example that it is, if any."""
    call = _call(entry, tree)
    if call is None:
        if not _raised(entry.output):
            session.statements.append(entry.source)
        return None
    setup = list(session.statements)
    if used & session.variables:  # `stack.pop()` is an example, and also changes what later ones see
        guarded = f"try:\n    {call.expression}\nexcept Exception:\n    pass"
        session.statements.append(guarded if call.raises else entry.source)
    elif not call.raises:
        if call.expression in session.plain_calls or re.fullmatch(r"\w+\(\)", call.expression):
            setup += session.plain_calls  # it can only be about a state that those calls changed
        session.plain_calls = [*session.plain_calls[-10:], call.expression]
    return call.model_copy(update={"setup": setup + call.setup})


def _names(tree: ast.Module) -> tuple[set[str], set[str], set[str]]:
    """Those that the code reads, that it assigns to, and that it imports or defines."""
    used, assigned, declared = set(), set(), set()
    for node in ast.walk(tree):
        match node:
            case ast.Name(id=name, ctx=ast.Load()):
                used.add(name)
            case ast.Name(id=name):
                assigned.add(name)
            case ast.alias(name=name, asname=alias):
                declared.add(alias or name.partition(".")[0])
            case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
                declared.add(name)
    return used, assigned, declared


def _entries(lines: list[Line]) -> Iterator[Entry]:
    at = 0
    while at < len(lines):
        prompt, at = lines[at], at + 1
        if not re.match(r">>>(?!>)", prompt.text):
            continue
        block = [prompt]
        while at < len(lines) and is_output(lines[at], prompt) and not _is_closed(block):
            if lines[at].text.startswith((">>>", '"""', "'''")) or _is_prose(lines[at], block):
                break
            block.append(lines[at])
            at += 1
        rows = [line.under(prompt) for line in block]
        end = block[-1].end
        if _is_closed(block):
            rows[-1] = rows[-1][:-3].rstrip()
            end = block[-1].start + len(block[-1].text[:-3].rstrip())
        count = next((n for n, row in enumerate(rows) if n and not re.match(r"\.\.\.( |$)", row)), len(rows))
        source = "\n".join([rows[0][3:].strip(), *(row[4:] for row in rows[1:count])]).rstrip()
        output = rows[count:]
        if not output and (inline := _INLINE_RESULT.search(source)) and is_literal(expression(inline[1])):
            source, output = source[: inline.start()], [inline[1]]
        yield Entry((prompt.start, end), source if parse(source) else straighten(source), output)


def _is_closed(block: list[Line]) -> bool:
    """Whether the last line also ends the docstring."""
    last = block[-1].text
    quotes = last[-3:]
    return quotes in ('"""', "'''") and sum(line.text.count(quotes) for line in block[-20:]) % 2 == 1


def _is_prose(line: Line, block: list[Line]) -> bool:
    """A sentence that follows a doctest with no blank line between them."""
    if not _SENTENCE.fullmatch(line.text) or line.text.startswith("Traceback"):
        return False
    if len(block) == 1:
        return not line.in_fence and bool(_INSTRUCTION.search(line.text))
    last = block[-1].text
    is_printed = block[0].text.startswith(">>> print")
    return bool(_BARE_ERROR.fullmatch(last)) or (not is_printed and is_literal(expression(last)))


def _call(entry: Entry, tree: ast.Module) -> Call | None:
    source = entry.source
    *first, last = tree.body
    if not isinstance(last, ast.Expr | ast.Assert) or "doctest: +SKIP" in source or len(first) > _MAX_SETUP:
        return None
    node = last.value if isinstance(last, ast.Expr) else last.test
    output = "\n".join(entry.output).replace("<BLANKLINE>", "")
    outcome: dict[str, str] = {}
    if raised := _raised(entry.output):
        outcome = {"raises": raised}
    elif output:
        outcome = _outcome(output, printed=_segment(source, node).startswith("print("))
    elif isinstance(node, ast.Compare):
        outcome = {"value": "True"}
        if [type(op) for op in node.ops] == [ast.Eq] and is_literal(node.comparators[0]):
            outcome = {"value": _segment(source, node.comparators[0])}
            node = node.left
    if not outcome or _VARIES.search(outcome.get("shows", "")) or not expression(_segment(source, node)):
        return None
    setup = [ast.unparse(statement) for statement in first]
    return Call(span=entry.span, setup=setup, expression=_segment(source, node), **outcome)


def _segment(source: str, node: ast.expr) -> str:
    segment = ast.get_source_segment(source, node) or ""
    return segment if parse(segment) else f"({segment})"


def _outcome(output: str, printed: bool) -> dict[str, str]:
    spelled = _JSON_WORDS.get(output, straighten(output))
    node = expression(spelled)
    if printed or node is None or not is_literal(node):
        return {"shows": output}
    if isinstance(node, ast.Tuple) and not spelled.startswith("("):  # no repr looks like `1, 2`
        return {"shows": output}
    return {"value": _segment(spelled, node)}


def _raised(output: list[str]) -> str | None:
    if output and (output[0].startswith("Traceback") or _BARE_ERROR.fullmatch(output[0])):
        found = _RAISED.search("\n".join(output))
        return found[1] if found else "Exception"
    return None
