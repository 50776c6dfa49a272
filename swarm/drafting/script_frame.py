"""The start of a script, as far as the goal shows how it is called. Left to itself, a small model takes its input in
some other way, and spends half of its reply on usage messages."""

import ast
import builtins
import json
import keyword
import re
from contextlib import suppress
from typing import NamedTuple

from swarm.checks.example_cases import example_cases
from swarm.checks.goal import Goal
from swarm.checks.probes import literal_calls
from swarm.checks.surface import Surface

LONGEST_VALUE = 80
_TAKEN = {*keyword.kwlist, *dir(builtins), "sys", "csv", "json", "data", "rows", "text", "lines"}
_COUNT = re.compile(r"[nkm]|(?:\w+_)?(?:count|times|width|size)")
_STORE = re.compile(r"\b(?:keep|stor|sav|remember)\w*\b[^.\n]{0,80}?(?<![\w./-])([\w-]+\.json)\b")
_WITH_A_STORE = """import json
import sys
from pathlib import Path

STORE = Path({name!r})


def main():
    data = json.loads(STORE.read_text()) if STORE.exists() else {empty}
    handle(data, *sys.argv[1:])
    STORE.write_text(json.dumps(data))


def handle(data, command, *args):
    if command == "{command}":"""


class _Start(NamedTuple):
    args: list[str]
    stdin: str


class _Line(NamedTuple):
    code: str
    value: object = None  # what it gives for the goal's example


def frame(goal: Goal, surface: Surface, with_values: bool) -> str:
    steps = (step for case in example_cases(goal, surface) for step in case.function.body)
    calls = (call for step in steps for call in literal_calls(step, ["run"]))
    starts = [_start(call) for call in calls] or [_Start([], "")]
    has_commands = all(start.args and start.args[0].isalpha() for start in starts)
    if (
        has_commands
        and len({start.args[0] for start in starts}) > 1
        and not goal.reads_stdin
        and (store := _STORE.search(goal.text))
    ):
        is_by_key = len(starts[-1].args) > 1  # the last command of an example is the one that looks
        start = _WITH_A_STORE.format(name=store[1], empty="{}" if is_by_key else "[]", command=starts[0].args[0])
        return start + _remark(tuple(starts[0].args[1:]), "args is ") * with_values
    formats = [name for name in ("csv", "json") if re.search(rf"(?i)\b{name}\b", goal.text)]  # or it joins with commas
    lines = _arguments(goal, starts) + ([_input(starts[0].stdin, formats)] if goal.reads_stdin else [])
    head = "".join(f"import {name}\n" for name in [*formats, "sys"])
    return "\n    ".join([f"{head}\n\ndef main():", *(code + _remark(value) * with_values for code, value in lines)])


def _start(call: ast.Call) -> _Start:
    stdin = "".join(ast.literal_eval(keyword.value) for keyword in call.keywords)
    return _Start([ast.literal_eval(word) for word in call.args], stdin)


def _arguments(goal: Goal, starts: list[_Start]) -> list[_Line]:
    args = max((start.args for start in starts), key=len)
    usage = re.search(r"\.py((?: [A-Z][A-Z_]*\b)+)", goal.text)
    names = usage[1].lower().split() if usage else []
    are_free = len(set(names) - _TAKEN) == len(names)
    if not (args and are_free) or any(len(start.args) != len(names) for start in starts):
        return [_Line("args = sys.argv[1:]", args)] if args else []
    return [_argument(number, name, value) for number, (name, value) in enumerate(zip(names, args, strict=True), 1)]


def _argument(number: int, name: str, value: str) -> _Line:
    """A sum may have cents though the example has none, but N is a count."""
    if not re.fullmatch(r"-?\d+(?:\.\d+)?", value):
        return _Line(f"{name} = sys.argv[{number}]", value)
    return _Line(f"{name} = {'int' if _COUNT.fullmatch(name) and '.' not in value else 'float'}(sys.argv[{number}])")


def _input(stdin: str, formats: list[str]) -> _Line:
    with suppress(ValueError, RecursionError):
        if "json" in formats and isinstance(data := json.loads(stdin), list | dict):
            return _Line("data = json.load(sys.stdin)", data)
    if "csv" in formats and "," in stdin.partition("\n")[0]:
        return _Line("rows = list(csv.DictReader(sys.stdin))")
    if stdin and "\n" not in stdin.strip():
        return _Line("text = sys.stdin.read()", stdin)
    return _Line("lines = sys.stdin.read().splitlines()", stdin.splitlines())


def _remark(value: object, subject: str = "") -> str:
    return f"  # {subject}such as {value!r}" if value and len(repr(value)) <= LONGEST_VALUE else ""
