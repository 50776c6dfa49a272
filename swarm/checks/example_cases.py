"""The user's examples as tests."""

import ast
import codecs
import re
import shlex
from collections.abc import Iterator
from pathlib import PurePosixPath

from swarm.checks import pycode
from swarm.checks.cases import Case, make_function
from swarm.checks.examples.kinds import Call, Example, Exchange, HttpSession, ShellSession, ShellStep
from swarm.checks.goal import Goal
from swarm.checks.surface import Surface
from swarm.checks.toolchains import fill
from swarm.checks.topics import requirement_of
from swarm.core.text import shorten

# No program can print the same id or moment as the user's transcript.
VARYING = re.compile(
    r"\.\.\.(?=\s|$)|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|\d{4}-\d\d-\d\d[T ]\d\d:\d\d[\d:.]*Z?"
)
DATA_FILE = re.compile(r"[\w./-]+\.(?:csv|tsv|json|jsonl|txt|log|md|xml|ya?ml|toml|ini|html|xlsx|db)")


def example_cases(goal: Goal, surface: Surface) -> list[Case]:
    return [
        Case(source=make_function(name, statements), origin="example", title=title_of(part), requirement=requirement)
        for index, example in enumerate(goal.examples)
        for name, part, requirement in _parts(index, example, goal, surface.plan.requirements)
        if not absent_file(part, goal, surface) and (statements := statements_of(part, surface))
    ]


def _parts(index: int, example: Example, goal: Goal, planned: list[str]) -> Iterator[tuple[str, Example, int | None]]:
    """HTTP exchanges form one session across sentences. Each sentence gets the session as far as its own last step."""
    name = f"test_example_{index + 1}"
    numbers = [number for number, each in enumerate(goal.requirements) if index in each.examples]
    if index in goal.labels:
        about = requirement_of(example, goal.labels[index], planned)
        numbers = [0] * (len(goal.requirements) == 1) if about is None else [about]
    if isinstance(example, HttpSession):
        for number in numbers[:-1]:
            text = goal.requirements[number].text
            named = [at for at, step in enumerate(example.steps, 1) if f"{step.method} {step.path}" in text]
            part = example.model_copy(update={"steps": example.steps[: max(named, default=len(example.steps))]})
            yield f"{name}_for_requirement_{number + 1}", part, number
    yield name, example, numbers[-1] if numbers else None


def title_of(example: Example) -> str:
    match example:
        case Call():
            outcome = f"raises {example.raises}" if example.raises else f"-> {example.value or example.shows}"
            return shorten(f"{example.expression} {outcome}", 160)
        case ShellSession():
            return shorten("; ".join(step.command for step in example.steps), 160)
    return shorten("; ".join(f"{step.method} {step.path}" for step in example.steps), 160)


def absent_file(example: Example, goal: Goal, surface: Surface) -> str | None:
    """A file that a transcript reads, or its folder, that nobody gave us. Its output would fail any program."""
    if not isinstance(example, ShellSession):
        return None
    seen = set(surface.data)
    for step in example.steps:
        seen |= set(re.findall(r"(?:>|-o|--out\w*)[ =]*([\w./-]+)", step.command))
        name = next((word for word in step.command.split() if DATA_FILE.fullmatch(word)), None)
        is_own_store = name and re.search(rf"\b(?:keeps|stores|saves|writes)\b[^.\n]*{re.escape(name)}", goal.text)
        top = name and (name.removeprefix("./").partition("/")[0] or name)
        if name and not seen & {name, top} and not is_own_store:
            return top
    return None


def statements_of(example: Example, surface: Surface) -> list[str]:
    match example:
        case Call():
            return _call(example) if surface.is_python else _foreign_call(example, surface)
        case ShellSession():
            return [line for step in example.steps for line in _shell_step(step, surface)]
        case HttpSession():
            steps = example.steps if surface.plan.kind == "service" else []
            return [line for step in steps for line in _exchange(step, surface)]


def _call(call: Call) -> list[str]:
    if call.raises:
        return [*call.setup, f"with pytest.raises({call.raises}):\n    ({call.expression})"]
    if call.value is None:
        shown = "(capsys.readouterr().out + ('' if result is None else repr(result))).strip()"
        return [*call.setup, f"result = ({call.expression})", _same_text(shown, call.shows or "", call.expression)]
    value = ast.literal_eval(call.value)
    numbers = value if isinstance(value, list | tuple) else [value]
    is_inexact = any(isinstance(n, float) and not (n * 64).is_integer() for n in numbers)
    is_flat = all(isinstance(n, int | float) for n in numbers)
    expected = f"pytest.approx({call.value})" if is_inexact and is_flat else f"({call.value})"
    return [*call.setup, f"assert ({call.expression}) == {expected}"]


def _foreign_call(call: Call, surface: Surface) -> list[str]:
    if not (surface.toolchain and surface.toolchain.evaluate and call.value):
        return []
    names = pycode.names_in(pycode.parse(call.expression))
    home = next((surface.homes[name] for name in names if name in surface.homes), surface.plan.entry)
    spelling = {"True": "true", "False": "false", "None": "null"}
    strings_or_words = r"""("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|\w+)"""
    expression = re.sub(strings_or_words, lambda word: spelling.get(word[0], word[0]), call.expression)
    command = fill(surface.toolchain.evaluate, file=f"$ROOT/{home}", expression=expression)
    return [f"assert evaluate({', '.join(map(repr, command))}) == ({call.value})"]


def _shell_step(step: ShellStep, surface: Surface) -> list[str]:
    start = _as_run(step.command, surface) or f"shell({_rooted(step.command, surface)!r})"
    if step.output is None:
        return [f"assert {start}.returncode == {step.exit_code or 0}"]
    if not step.exit_code and not re.search(r"(?i)error|usage|invalid|not found", step.output):
        return [_same_text(f"{start}.stdout.strip()", step.output, step.command)]
    lines = [f"result = {start}", _same_text("(result.stdout + result.stderr).strip()", step.output, step.command)]
    return [*lines, f"assert result.returncode == {step.exit_code}"] if step.exit_code else lines


def _same_text(actual: str, expected: str, given: str) -> str:
    expected = expected.strip()
    if all(match[0] in given for match in VARYING.finditer(expected)):
        return f"assert {actual} == {expected!r}"
    pattern = ".*".join(re.escape(part.strip()) for part in VARYING.split(expected))
    return f"assert re.fullmatch({pattern!r}, {actual}, re.DOTALL)"


def _as_run(command: str, surface: Surface) -> str | None:
    """`run(...)` for a plain start of the entry point, fed by `echo` or `printf` at most. It needs no shell."""
    if re.search(r"[$`*?~<>;&(\n]", re.sub(r"""'[^']*'|"[^"$`]*\"""", "", command)):
        return None
    try:
        words = shlex.split(command)
    except ValueError:
        return None
    stdin = None
    if words[2:3] == ["|"] and words[0] == "echo" and "\\" not in words[1]:
        stdin, words = words[1] + "\n", words[3:]
    elif words[2:3] == ["|"] and words[0] == "printf" and not re.search(r"%|\\[^nt\\]", words[1]):
        stdin, words = codecs.decode(words[1].encode("latin-1", "backslashreplace"), "unicode_escape"), words[3:]
    words[:1] = ["python"] if words[:1] == ["python3"] else words[:1]
    starts = (surface.command, [surface.stem], [surface.plan.entry], [f"./{surface.plan.entry}"])
    start = next((start for start in starts if start and words[: len(start)] == start), None)
    if start is None or not surface.command or any("|" in word for word in words):
        return None
    return f"run({', '.join([*map(repr, words[len(start) :]), *([f'stdin={stdin!r}'] if stdin is not None else [])])})"


def _rooted(command: str, surface: Surface) -> str:
    """Tests run in an empty folder, so scripts are named by their full path."""
    entry = surface.plan.entry
    by_name = "|".join(map(re.escape, [f"./{entry}", entry, surface.stem]))
    command = re.sub(rf"(^|[|;&]\s*)(?:{by_name})(?=\s|$)", lambda at: at[1] + shlex.join(surface.command), command)
    scripts = [file.path for file in surface.plan.files if PurePosixPath(file.path).suffix]
    named = "|".join(map(re.escape, scripts))
    return re.sub(rf"(?<=\s)(?:\./)?({named})(?=\s|$)", r'"$ROOT/\1"', command)


def _exchange(step: Exchange, surface: Surface) -> list[str]:
    body = "" if step.body is None else f", json={step.body!r}"
    lines = [f"response = client.{step.method.lower()}({step.path!r}{body})"]
    lines.append(f"assert response.status_code {f'== {step.status}' if step.status else '< 400'}")
    answer = "response.get_json()" if surface.framework == "flask" else "response.json()"
    if isinstance(step.response, dict):
        varying = [key for key, value in step.response.items() if VARYING.fullmatch(str(value))]
        varying = [key for key in varying if str(step.response[key]) not in str(step.body)]
        if varying:
            fixed = {key: step.response[key] for key in varying}
            return [
                *lines,
                f"assert set({varying!r}) <= set({answer})",
                f"assert {answer} | {fixed} == {step.response}",
            ]
    return lines if step.response is None else [*lines, f"assert {answer} == {step.response!r}"]
