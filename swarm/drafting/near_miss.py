"""Code that finds the right values often lays them out wrongly, and a small model cannot see the difference. The
example shows the layout, so this needs no model."""

import ast
import re
from collections.abc import Iterator

from swarm.checks import pycode
from swarm.checks.outcomes import Check

Template = list[str | ast.FormattedValue]

_NUMBER = r"-?\d+(?:\.\d+)?"


def relaid(code: str, failure: Check) -> Iterator[str]:
    """Versions of `code` in which one text has the example's layout, or one surplus line is not printed."""
    if not (texts := _compared_texts(failure)):
        return
    actual, expected = (text.splitlines() for text in texts)
    surplus = [line for line in actual if line not in expected]
    lacking = [line for line in expected if line not in actual]
    given = _given_text(failure)
    for node, template in _templates(pycode.parse(code)):
        pattern = _pattern(template)
        if not (printed := next(filter(None, (pattern.fullmatch(line) for line in surplus)), None)):
            continue
        fields = [part for part in template if not isinstance(part, str)]
        layouts = (_layout(line, list(zip(fields, printed.groups(), strict=True))) for line in lacking)
        if parts := next((each for each in layouts if _is_only_layout(each, template, given)), None):
            parts += ["\n"] * (not _is_print(node) and ast.unparse(node)[:-1].endswith("\\n"))
            layout = ast.unparse(ast.JoinedStr([ast.Constant(p) if isinstance(p, str) else p for p in parts if p]))
            yield pycode.replaced(code, node, f"print({layout})" if _is_print(node) else layout)
        if _is_print(node) and len(actual) > len(expected):
            yield pycode.without(code, node)


def _pattern(template: Template) -> re.Pattern[str]:
    """Matches what it prints. Each value ends at the first place where it can, so a miss is found at once."""
    shape = "".join(part.replace("\0", "") if isinstance(part, str) else "\0" for part in template).strip("\n")
    first, *others = map(re.escape, shape.split("\0"))
    values = [f"(?>(.+?){text}{'$' * (number == len(others))})" for number, text in enumerate(others, 1)]
    return re.compile("".join([first, *values]))


def _compared_texts(failure: Check) -> tuple[str, str] | None:
    sides = [*failure.seen[-1:], *failure.problem.rsplit(" but must be ", 1)[1:]]
    match pycode.parse(", ".join(sides)).body:
        case [ast.Expr(ast.Tuple([ast.Constant(str(actual)), ast.Constant(str(expected))]))]:
            return actual, expected
    return None


def _given_text(failure: Check) -> str:
    """The strings that the example passes in."""
    calls = (node for node in ast.walk(failure.case.function) if isinstance(node, ast.Call)) if failure.case else ()
    return "".join(str(node.value) for call in calls for node in pycode.strings_in(call))


def _templates(node: ast.AST) -> Iterator[tuple[ast.expr, Template]]:
    """Each `print` and each f-string, as literal text and values."""
    if isinstance(node, ast.Call) and _is_print(node):
        spaced = [part for argument in node.args for part in [" ", *_parts(argument)]]
        yield node, spaced[1:]
    elif isinstance(node, ast.JoinedStr):
        yield node, _parts(node)
    else:
        for child in ast.iter_child_nodes(node):
            yield from _templates(child)


def _parts(node: ast.expr) -> Template:
    match node:
        case ast.Constant(str(text)):
            return [text.strip("\n")]
        case ast.JoinedStr(values):
            return [part for value in values for part in _parts(value)]
        case ast.FormattedValue():
            return [node]
    return [ast.FormattedValue(node, -1)]


def _is_print(node: ast.expr) -> bool:
    is_call = isinstance(node, ast.Call) and ast.unparse(node.func) == "print" and not node.keywords
    return is_call and not any(isinstance(each, ast.Starred) for each in ast.walk(node))


def _layout(line: str, values: list[tuple[ast.FormattedValue, str]]) -> Template:
    """`line`, with each of these values that it shows as a field."""
    parts: Template = [line]
    for field, value in values:
        for index, part in enumerate(parts):
            if isinstance(part, str) and (placed := _place(field, value, part)):
                parts[index : index + 1] = placed
                break
    return parts


def _is_only_layout(new: Template, old: Template, given: str) -> bool:
    """A new word, or a sign from the input, may be part of the answer, which must never be written into the code."""
    after, before = (set(re.findall(r"\w+|\S", _literal_text(template).lower())) for template in (new, old))
    return len(new) > 1 and not any(re.match(r"\w", piece) or piece in given for piece in after - before)


def _literal_text(template: Template) -> str:
    return " ".join(part for part in template if isinstance(part, str))


def _place(field: ast.FormattedValue, value: str, text: str) -> Template | None:
    """`text` around the first place where it shows the value. A number may be padded or rounded there."""
    is_number = re.fullmatch(_NUMBER, value)
    for found in re.finditer(rf"(?<![\w.]){_NUMBER if is_number else re.escape(value)}(?!\w)", text):
        shown, decimals = found[0], len(found[0].partition(".")[2])
        if shown != value:
            if float(shown) != round(float(value), decimals):
                continue
            spec = f".{decimals}f" if "." in shown + value else f"0{len(shown)}" if re.match(r"0\d", shown) else ""
            field = ast.FormattedValue(field.value, -1, ast.JoinedStr([ast.Constant(spec)]) if spec else None)
        return [text[: found.start()], field, text[found.end() :]]
    return None
