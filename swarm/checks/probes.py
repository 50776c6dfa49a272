"""Fresh inputs, made from those at hand at no cost in tokens. Nobody knows their answers, but candidates can be
compared on them, and none should crash."""

import ast
import copy
import itertools
import json
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from swarm.checks import pycode
from swarm.checks.cases import Case, make_function
from swarm.checks.examples.kinds import Call, Example
from swarm.checks.examples.source import is_literal

MAX_PROBES = 14
SOME_LINES = "one fine day\nTwo\n\n3\nTwo\nlast\n"


@dataclass(frozen=True)
class Probe:
    expression: str
    is_edge: bool  # an empty input, for which the goal may have no answer
    setup: tuple[str, ...] = ()
    title: str = ""

    @classmethod
    def of(cls, call: ast.Call) -> Probe:
        return cls(ast.unparse(call), is_edge=False)

    @property
    def case(self) -> Case:
        source = make_function("test_probe", [*self.setup, f"observe({self.expression})"])
        return Case(source=source, origin="model", title=self.title or self.expression)

    def pinned(self, value: str) -> str | None:
        """An assertion that it keeps giving what it was seen to give."""
        shown = pycode.parse(value).body
        is_value = len(shown) == 1 and isinstance(shown[0], ast.Expr) and is_literal(shown[0].value)
        if not is_value or value == "None" or self.setup:
            return None
        return f"assert {self.expression} == " + (
            f"pytest.approx({value})" if re.fullmatch(r"-?\d+\.\d{5,}", value) else value
        )


def literal_calls(tree: ast.AST, names: Collection[str]) -> list[ast.Call]:
    """Calls of these functions whose arguments are all literals."""
    return [
        node
        for node in ast.walk(tree)
        if isinstance(node, ast.Call)
        and isinstance(node.func, ast.Name)
        and node.func.id in names
        and all(map(is_literal, [*node.args, *(keyword.value for keyword in node.keywords)]))
    ]


def is_fed(run: ast.Call) -> bool:
    return any(ast.literal_eval(keyword.value) for keyword in run.keywords)


def fed_with_lines(runs: Sequence[ast.Call]) -> ast.Call:
    """For a filter to which no example and no test gives any input."""
    return ast.Call(ast.Name("run"), runs[0].args if runs else [], [ast.keyword("stdin", ast.Constant(SOME_LINES))])


def make_probes(calls: Sequence[ast.Call], goal: str) -> list[Probe]:
    allows_empty = not re.search(r"(?i)non-?empty|not (?:be )?empty|at least one", goal)
    probes: dict[str, Probe] = {}
    for group in itertools.zip_longest(*map(_varied_calls, calls)):
        for call, is_edge in filter(None, group):
            expression = f"{call}.stdout.strip()" if call.startswith("run(") else call
            if (allows_empty or not is_edge) and call not in map(ast.unparse, calls):
                probes.setdefault(expression, Probe(expression, is_edge))
    return list(probes.values())[:MAX_PROBES]


def round_trips(examples: Sequence[Example]) -> list[Case]:
    """Where the examples show that one function undoes another, it should do so for other inputs too."""
    pairs = {}
    for example in examples:
        match isinstance(example, Call) and pycode.parse(f"{example.expression}, {example.value}").body:
            case [ast.Expr(value=ast.Tuple(elts=[ast.Call(func=ast.Name(id=name), args=[given]), result]))] if (
                is_literal(given)
            ):
                pairs[name] = (ast.unparse(given), ast.unparse(result))
    return [
        Case(
            source=make_function(
                f"test_{back}_undoes_{there}",
                [f"assert {back}({there}({value!r})) == {value!r}" for value in values[:4]],
            ),
            origin="model",
            title=f"{back} undoes {there}",
        )
        for there, back in itertools.combinations(pairs, 2)
        if pairs[there] == pairs[back][::-1] and (values := list(_variants(ast.literal_eval(pairs[there][0]))))
    ]


def _varied_calls(call: ast.Call) -> Iterator[tuple[str, bool]]:
    """One argument changed at a time."""
    slots = [*call.args, *(keyword.value for keyword in call.keywords)]
    is_command = ast.unparse(call.func) == "run"
    options = []
    for index, slot in enumerate(slots):
        value = ast.literal_eval(slot)
        is_word = is_command and index < len(call.args) and not re.fullmatch(r"-?[\d.]+", str(value))
        is_choice = index > 0 and isinstance(value, str) and len(value) < 2
        is_number = bool(re.fullmatch(r"-?[\d.]+", str(value))) and is_command
        variants = [] if is_word or is_choice else [new for new in _variants(value) if new != "" or not is_number]
        options.append([(index, new) for new in variants])
    for index, new in filter(None, itertools.chain.from_iterable(itertools.zip_longest(*options))):
        varied, node = copy.deepcopy(call), ast.parse(repr(new), mode="eval").body
        if index < len(call.args):
            varied.args[index] = node
        else:
            varied.keywords[index - len(call.args)].value = node
        yield ast.unparse(varied), new in ("", [], {}, (), 0)


def _variants(value: Any) -> Iterator[Any]:
    """Values of the same kind, the simplest first."""
    match value:
        case bool():
            yield not value
        case int() | float():
            yield from (value + 1, value * 31 + 7, value // 2)
        case str():
            yield from _text_variants(value)
        case list([first, *_]) | tuple([first, *_]):
            kind, stretched = type(value), [*_variants(first)][1:2]
            yield from (kind(), value[::-1], value[:1], kind([*value, *value[:-1]]), value[1:])
            if isinstance(first, list | tuple):
                yield from (kind([*value[:at], row, *value[at + 1 :]]) for at, row in _stretched_rows(value))
            else:
                yield from (kind([new, *value[1:]]) for new in stretched)
        case dict() if value:
            key, inner = next(iter(value.items()))
            yield from ({}, {key: inner})
            if isinstance(inner, dict):
                yield {**value, key: value}


def _stretched_rows(rows: Sequence[Any]) -> Iterator[tuple[int, Any]]:
    """Only a row's last number grows, so one that was in rising order stays so."""
    for at, row in enumerate(rows[:3]):
        if isinstance(row, list | tuple) and row and type(row[-1]) in (int, float):
            yield at, type(row)([*row[:-1], abs(row[-1]) * 31 + 7])


def _text_variants(text: str) -> Iterator[str]:
    if text[:1] in "[{" and re.search(r'"\s*:', text):
        with suppress(ValueError):
            yield from (json.dumps(new) for new in _variants(json.loads(text)) if new)
        return
    yield ""
    if re.search(r"\d", text):
        yield re.sub(r"\d+", lambda number: str(int(number[0][:50]) + 11), text, count=1)
    if separator := next((mark for mark in "\n ,_./-" if mark in text.strip()), None):
        end = "\n" * text.endswith("\n")
        parts = text.removesuffix("\n").split(separator)
        if separator == "\n" and parts[-1].isalpha():  # lines are not words
            yield "\n".join([*parts[:-1], f"{parts[-1]} {parts[0]}"]) + end
        for changed in (parts[::-1], parts[:1], parts + parts[-1:], parts + parts):
            yield separator.join(changed) + end
    elif text.isalpha():
        yield from (text[0] * 11 + text[1:] if text.islower() else text + text[-3:], text[:1], text + text)
