"""The functions and classes that a goal names."""

import ast
import builtins
import keyword
import re
import sys
from collections.abc import Iterator
from typing import NamedTuple

from swarm.checks.examples import prose
from swarm.checks.examples.calls import CALLEE
from swarm.checks.examples.kinds import Call
from swarm.checks.examples.source import Found, bracketed, expression, parse
from swarm.checks.filenames import find_files

_CLASS = re.compile(
    r"\b(?:[cC]lass|dataclass|exception)(?: called| named)? [`*]*+(?P<after>[A-Z]\w*)"
    r"|\b(?P<before>[A-Z]\w*+)(?:\([^()\n]{0,200}\))?[`*]* (?:data)?class\b(?!(?: called| named)? [`*]*[A-Z])"
)
_NOT_CLASSES = {"A", "An", "The", "This", "That", "Each", "One", "Python", "JavaScript", "CSS", "Write", "Add", "No"}
_RETURNS = re.compile(r" ?-> ?([\w.]+(?:\[[\w\[\], .|]*\])?(?: \| [\w.]+(?:\[[\w\[\], .|]*\])?)*)")
_TYPES = {"None", "Any", "Optional", "List", "Dict", "Tuple", "Set", "Iterator", "Iterable"}
_USED = re.compile(
    r"\b(?:use|uses|using|via|like|than|call|calls|calling|not|without|through|raises?|returns?|table|callback)"
    r" (?:the |an? )?`?$|[^\s:] [+*/=] $",
    re.IGNORECASE,
)
_FUNCTION = re.compile(r"\b(?:function|helper|write|implement)s?\b(?! (?:the |an? |these )?methods?)", re.IGNORECASE)
_OWNER = re.compile(r"`? (?:method )?(?:to|on|of|in) (?:the )?(?:class )?`?([A-Z]\w*)")
_BUILT_IN_HOOKS = ("len", "str", "repr", "iter", "bool", "hash")


class Named(NamedTuple):
    at: int
    name: str  # `Class.method` for a method
    signature: str


def find_signatures(text: str, calls: list[Call]) -> list[Named]:
    """`text` is without its doctests and transcripts. The first mention of a name counts, with its fullest spelling."""
    text = prose.blank(text, [found.span() for found in re.finditer(r"(?s)(\"\"\"|''').*?\1", text)])
    found: dict[str, Named] = {}
    for named in _declared(text):
        first = found.setdefault(named.name, named)
        if _detail(named) > _detail(first):
            found[named.name] = named._replace(at=first.at)
    methods = {name.rpartition(".")[2] for name in found}
    for call in calls:
        for name in _called(call):
            if name not in methods:
                found.setdefault(name, Named(call.span[0], name, f"{'class' if name[0].isupper() else 'def'} {name}"))
    return sorted(found.values())


def _detail(named: Named) -> int:
    return ("(" in named.signature) + ("(" in named.signature and "()" not in named.signature)


def _declared(text: str) -> Iterator[Named]:
    classes = {
        found.start(found.lastgroup or 0): name
        for found in _CLASS.finditer(text)
        if found["before"] not in _NOT_CLASSES and not hasattr(builtins, name := found["after"] or found["before"])
    }
    callees = {found.start(): found[0] for found in CALLEE.finditer(text)}
    files = {at for at, _ in find_files(text)}
    known, previous = set(classes.values()), 0
    owner = ""  # the class whose methods the text is listing
    for at in sorted({*classes, *callees, *files}):
        lead = text[max(0, at - 40) : at]
        is_its_file = re.search(r"\b(?:in|to) `?$", lead) and "." not in text[previous:at]
        if (at in files and not is_its_file) or _FUNCTION.search(text, previous, at):
            owner = ""
        previous = at
        if at in classes:
            owner = classes[at]
            yield Named(at, owner, f"class {owner}")
        if at in callees and (named := _signature(text, at, callees[at], owner, known)):
            if named.signature.startswith("class "):
                owner = named.name
                known.add(owner)
            yield named


def _signature(text: str, at: int, callee: str, owner: str, classes: set[str]) -> Named | None:
    group = bracketed(text, at + len(callee))
    if not group or not parse(f"def f{group.source}: pass"):
        return None
    parameters = re.sub(r"^(?:self|cls)\b,? ?", "", group.source[1:-1].strip().removesuffix(","))
    holder, _, name = callee.rpartition(".")
    lead = text[max(0, at - 40) : at]
    is_code = lead.endswith("def ")
    if holder and not (holder[0].isupper() and (holder in classes or re.search(r"method|\b[Aa]dd `?$", lead))):
        return None
    if owner and name in _BUILT_IN_HOOKS and not (is_code or holder):
        return Named(at, f"{owner}.__{name}__", f"def {owner}.__{name}__()") if _is_hook(text, group) else None
    if not is_code and _is_mention(name, parameters, lead, is_method=bool(holder or owner)):
        return None
    if name[0].isupper():
        are_bases = re.fullmatch(r"[A-Z][\w.]*(?:, [A-Z][\w.]*)*|object", parameters)
        return None if are_bases else Named(at, name, f"class {name}" + (parameters and f"({parameters})"))
    holder = holder or _holder(text, at, group.end, owner, classes)
    if holder and name == "__init__":
        return Named(at, holder, f"class {holder}({parameters})")
    name = f"{holder}.{name}" if holder else name
    return Named(at, name, f"def {name}({parameters}){_annotation(text, group.end, classes, is_code)}")


def _is_hook(text: str, call: Found) -> bool:
    """Python calls `__len__` for "len() of it". Other mentions may mean a method, or another object."""
    return bool(re.match(r"`? (?:of|on) (?:it|an? (?:instance|object))\b", text[call.end : call.end + 30]))


def _holder(text: str, start: int, end: int, owner: str, classes: set[str]) -> str:
    """The class of which this is a method, or "" for a function."""
    lead = text[max(0, start - 200) : start]
    if (to := _OWNER.match(text, end)) and (to[1] in classes or "method" in lead[-40:] + to[0]):
        return to[1]
    if lead.endswith("def "):
        return owner if re.match(r"\w+\(\s*(?:self|cls)\b", text[start:end]) or lead.endswith("  def ") else ""
    beside_record = re.search(rf"dataclass `?{owner}\b[^.]*\band `?$", lead)
    name, sentence = text[start:end].partition("(")[0], prose.before(text, start)
    is_elsewhere = re.match(r"`? (?:in `?[\w/]+\.\w|is an? (?:[\w-]+ )?function)", text[end : end + 80])
    # A sentence of its own that goes on to call it with no object.
    if owner not in sentence and re.search(rf"(?<![\w.]){name}\([\d\"'\[]", prose.after(text, end)):
        return ""
    return "" if is_elsewhere or (beside_record and not re.search(r"with|method", beside_record[0])) else owner


def _is_mention(name: str, parameters: str, lead: str, is_method: bool) -> bool:
    """True for what only looks like a signature: `O(n)`, `file(s)`, "use sorted()"."""
    if (
        keyword.iskeyword(name)
        or parameters in ("optional", "default", "required")
        or (name in ("O", "Θ", "log", "sqrt") and parameters in ("n", "N", "m"))
    ):
        return True
    if re.search(r"\b(?:function|method|class|called|named|[Ww]rite|[Ii]mplement|export(?:s|ing)) `?$", lead):
        return False
    is_plural = parameters in ("s", "es") and name.isalpha() and not lead.endswith("`") and _is_noun_place(lead)
    return is_plural or bool(_USED.search(lead)) or (hasattr(builtins, name) and not is_method)


def _is_noun_place(lead: str) -> bool:
    """`reverse(s)` follows "write", "with" or a colon; `file(s)` follows an article, an adjective or a verb."""
    return not re.search(
        r"(?:^|[:,.*\n-]|\b(?i:write|implement|define|add|with|and|has|provides?|exports?|create)) ?$", lead
    )


def _annotation(text: str, at: int, classes: set[str], is_code: bool) -> str:
    found = _RETURNS.match(text, at)
    if not found or not expression(annotation := found[1].rstrip(".")):
        return ""
    head = re.split(r"\W", annotation)[0]
    is_type = head in _TYPES or head in classes or isinstance(getattr(builtins, head, None), type)
    is_phrase = re.match(r" (?:of|or)\b", text[found.end() : found.end() + 4])
    return f" -> {annotation}" if is_code or (is_type and not is_phrase) else ""


def _called(call: Call) -> list[str]:
    """The names that an example calls, and that neither Python nor its own set-up provides."""
    tree = parse("\n".join([*call.setup, call.expression]))
    nodes = list(ast.walk(tree)) if tree else []
    provided = {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    for node in nodes:
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            provided.add(node.name)
        elif isinstance(node, ast.arg):
            provided.add(node.arg)
        elif isinstance(node, ast.ImportFrom) and (node.module or "").partition(".")[0] in sys.stdlib_module_names:
            provided |= {alias.asname or alias.name for alias in node.names}
    called = [node.func.id for node in nodes if isinstance(node, ast.Call) and isinstance(node.func, ast.Name)]
    return [name for name in called if name not in provided and not hasattr(builtins, name)]
