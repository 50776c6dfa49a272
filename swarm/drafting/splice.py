"""Puts the definitions that a model sent into a Python file. Lines that need no change stay as they are."""

import ast
import textwrap
from collections.abc import Collection

from swarm.checks import pycode

_Edit = tuple[range, list[str]]


def merge(old: str, new: str, removable: Collection[str] = ()) -> str:
    """Definitions in `new` replace those of the same name, or are added. One that `new` lacks stays, unless it is
    `removable`, since a model that leaves something out rarely means to delete it."""
    before, after = pycode.parse(old), pycode.parse(new)
    if not before.body:
        return new
    if not after.body:
        return old
    loose = [node for node in before.body if _key(node) is None and not _is_import(node)]
    is_script = any(isinstance(node, ast.For | ast.While | ast.With) or _is_call(node) for node in loose)
    if is_script and any(_key(node) is None and not _is_import(node) and not _is_text(node) for node in after.body):
        # Top-level statements have no names to match by, so a script is replaced whole, but for its lost definitions.
        sent = pycode.definitions(after.body)
        lost = [node for name, node in pycode.definitions(before.body).items() if name not in [*sent, *removable]]
        kept = [*filter(_is_import, before.body), *lost] if lost else []
        return _merge_definitions(new, "\n".join(pycode.text_of(old, node) for node in kept), ())
    return _merge_definitions(old, new, removable)


def add_at_top(code: str, statements: list[str]) -> str:
    """After its docstring and its imports."""
    if not statements:
        return code
    body, lines = pycode.parse(code).body, code.split("\n")
    header = next((index for index, node in enumerate(body) if not _is_import(node) and not _is_text(node)), len(body))
    at = pycode.lines_of(body[header - 1]).stop if header else int(code.startswith("#!"))
    gap = ["", ""] if lines[at : at + 1] not in ([""], []) else []
    return "\n".join([*lines[:at], *statements, *gap, *lines[at:]])


def remove(code: str, nodes: Collection[ast.stmt]) -> str:
    """Statements go with the comments just above them."""
    lines, spans = code.split("\n"), []
    for span in map(pycode.lines_of, nodes):
        start = span.start
        while start and (not lines[start - 1].strip() or lines[start - 1].lstrip().startswith("# ")):
            start -= 1
        spans.append(range(start, span.stop))
    return "\n".join(line for index, line in enumerate(lines) if not any(index in span for span in spans))


def _merge_definitions(old: str, new: str, removable: Collection[str]) -> str:
    before, after = pycode.parse(old), pycode.parse(new)
    lines = old.split("\n")
    for span, replacement in sorted(_edits(old, before.body, new, after.body), key=lambda edit: edit[0].start)[::-1]:
        lines[span.start : span.stop] = replacement
    merged = "\n".join(lines)
    sent = {node.name for node in ast.walk(after) if isinstance(node, pycode.Definition)}
    nodes = (node for node in ast.walk(pycode.parse(merged)) if isinstance(node, pycode.Definition))
    merged = remove(merged, [node for node in nodes if node.name in removable and node.name not in sent])
    have = pycode.bound_names(merged)
    return add_at_top(merged, [line for node in after.body if (line := _new_import(node, have))]).rstrip("\n") + "\n"


def _edits(old: str, before: list[ast.stmt], new: str, after: list[ast.stmt]) -> list[_Edit]:
    present = {key: node for node in before if (key := _key(node))}
    sent = {key: node for node in after if (key := _key(node))}
    indent = old.split("\n")[pycode.lines_of(before[0]).start][: before[0].col_offset]
    gap = [""] if indent else ["", ""]
    edits: list[_Edit] = []
    for key, node in sent.items():
        text = _reindented(pycode.text_of(new, node), node, indent)
        twin = present.get(key)
        if isinstance(twin, ast.ClassDef) and isinstance(node, ast.ClassDef) and twin.body[0].lineno > twin.lineno:
            edits += _edits(old, twin.body, new, node.body)
        elif twin is None:
            user = _first_user(key, before, sent)
            at = pycode.lines_of(user).start if user else pycode.lines_of(before[-1]).stop
            edits.append((range(at, at), [*text, *gap] if user else [*gap, *text]))
        elif ast.dump(twin) != ast.dump(node) and not _is_elided(node):
            edits.append((pycode.lines_of(twin), text))
    return edits


def _first_user(key: str, before: list[ast.stmt], sent: dict[str, ast.stmt]) -> ast.stmt | None:
    """Something new goes before whatever will use it, and before the code that starts the program."""
    for node in before:
        current = sent.get(_key(node) or "", node)
        if key in pycode.names_in(current) or pycode.is_main_guard(node):
            return node
    return None


def _key(node: ast.stmt) -> str | None:
    match node:
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
            kinds = [each.attr for each in node.decorator_list if isinstance(each, ast.Attribute)]
            return ".".join([node.name, *(kind for kind in kinds if kind in ("setter", "deleter"))])
        case ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(target=ast.Name(id=name)):
            return name
    return "__main__" if pycode.is_main_guard(node) else None


def _reindented(text: str, node: ast.stmt, indent: str) -> list[str]:
    if text[: node.col_offset] == indent:
        return text.split("\n")  # indenting anew would change strings that span lines
    return textwrap.indent(textwrap.dedent(text), indent).split("\n")


def _new_import(node: ast.stmt, have: set[str]) -> str | None:
    if not isinstance(node, ast.Import | ast.ImportFrom):
        return None
    node.names = [alias for alias in node.names if (alias.asname or alias.name) not in have]
    return ast.unparse(node) if node.names else None


def _is_elided(node: ast.stmt) -> bool:
    return isinstance(node, pycode.Function) and all(isinstance(each, ast.Pass) or _is_text(each) for each in node.body)


def _is_import(node: ast.stmt) -> bool:
    return isinstance(node, ast.Import | ast.ImportFrom)


def _is_text(node: ast.stmt) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def _is_call(node: ast.stmt) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Call) and "print" in pycode.names_in(node)
