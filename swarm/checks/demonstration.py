"""Runs the finished project as its user would, for the README and the report. Nothing here is made up."""

import ast
import json
import re
import shlex
from collections.abc import AsyncIterator
from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

from swarm.checks import pycode, scenarios
from swarm.checks.cases import Case, make_function, render_trial
from swarm.checks.checker import Checker
from swarm.checks.example_cases import absent_file
from swarm.checks.examples.kinds import Call, HttpSession, ShellSession
from swarm.checks.probes import literal_calls
from swarm.checks.runner import Runner
from swarm.checks.sandbox import Ran
from swarm.checks.settings import DUMMY
from swarm.checks.sources import Sources
from swarm.checks.start_cases import KEYS
from swarm.project import tree
from swarm.project.records import Transcript

MOST_SHOWN, OUTPUT_CHARACTERS = 4, 1500
PORT = "8000"
_NEXT = "-- next command --"


@dataclass(frozen=True)
class Demonstration:
    commands: list[str] = field(default_factory=list)  # how to start it
    transcripts: list[Transcript] = field(default_factory=list)
    staged: list[Transcript] = field(default_factory=list)  # real output, of what cannot be typed as it stands
    produced: dict[str, bytes] = field(default_factory=dict)  # results worth delivering: charts, tables, a screenshot


# The README and the report both ask, and a run on the user's whole input may take minutes.
_SHOWN: WeakKeyDictionary[Runner, dict[str, Demonstration]] = WeakKeyDictionary()


async def demonstrate(checker: Checker, sources: Sources) -> Demonstration:
    surface, runner = checker.surface, checker.runner
    if runner is None or not checker.can_run or surface.plan.entry not in sources:
        return Demonstration(
            [shlex.join(surface.command)] if surface.command and surface.plan.kind != "library" else []
        )
    show = {"library": _library, "command": _command, "service": _service, "interactive": _interactive}
    code = [
        sources.read(path)
        for path in [*(file.path for file in surface.plan.files), *filter(tree.is_test, sources.paths)]
    ]
    shown, key = _SHOWN.setdefault(runner, {}), repr([code, surface, checker.goal.examples])
    if key not in shown:
        shown[key] = await show[surface.plan.kind](checker, runner, sources)
    return shown[key]


async def _library(checker: Checker, runner: Runner, sources: Sources) -> Demonstration:
    surface = checker.surface
    calls = [
        each.expression for each in checker.goal.examples if isinstance(each, Call) and each.value and not each.setup
    ]
    if not surface.is_python:
        module = json.dumps(f"./{surface.plan.entry}")
        lines = [f"node -p {_quoted(f'require({module}).{call}')}" for call in calls if surface.command[0] == "node"]
    else:
        functions = [name for name in surface.homes if not name[0].isupper()]
        lines = []
        for call in calls or [ast.unparse(call) for call in literal_calls(_tests(sources), functions)[:2]]:
            imports = [line for name in pycode.names_in(pycode.parse(call)) if (line := surface.import_of(name))]
            lines.append(f"python -c {_quoted('; '.join([*imports, f'print(repr({call}))']))}")
        lines = lines or [f"python -c 'import {pycode.module_name(surface.plan.entry)}'"]
    ran = [(line, await runner.command(["sh", "-c", line], sources.overlay())) for line in lines[:MOST_SHOWN]]
    transcripts = [_transcript(line, result) for line, result in ran if result.exit_code == 0]
    commands = [each.command for each in transcripts[:1]]
    if any(each.output for each in transcripts) or not surface.is_python or not surface.data:
        return Demonstration(commands, transcripts)
    return Demonstration(commands, staged=await _calls_in_tests(checker, runner, sources))


async def _calls_in_tests(checker: Checker, runner: Runner, sources: Sources) -> list[Transcript]:
    surface = checker.surface
    where = f"  # the server answers with {', '.join(surface.data)}" * surface.calls_an_api
    for call in (call for steps in await scenarios.recorded(checker, runner, sources) for call in steps):
        if "value" in call and (line := surface.import_of(call["name"])):
            arguments = re.sub(r"127\.0\.0\.1:\w+", f"localhost:{PORT}", call["arguments"])
            command = "python -c " + _quoted(f"{line}; print(repr({call['name']}({arguments})))")
            return [Transcript(command=command + where, output=call["value"][:OUTPUT_CHARACTERS])]
    return []


async def _command(checker: Checker, runner: Runner, sources: Sources) -> Demonstration:
    surface, start = checker.surface, checker.surface.command
    name = f'{surface.stem}() {{ {shlex.join(start)} "$@"; }}\n' if surface.stem.isidentifier() else ""
    async for lines in _sessions(checker, runner, sources):
        script = f"exec 2>&1\n{name}" + f"\necho {shlex.quote(_NEXT)}\n".join(lines)
        ran, written = await runner.produce(
            ["sh", "-c", script], sources.overlay(), seconds=600 if runner.inputs else 30, env=checker.settings(sources)
        )
        if ran.exit_code == 0 and "Traceback (most recent" not in ran.stdout:
            outputs = ran.stdout.split(f"{_NEXT}\n")
            transcripts = [
                Transcript(command=line, output=out[:OUTPUT_CHARACTERS].rstrip())
                for line, out in zip(lines, outputs, strict=False)
            ]
            is_on_input = lines == [shlex.join(start)] or any(path.name in " ".join(lines) for path in runner.inputs)
            return Demonstration(
                lines[:MOST_SHOWN], transcripts, produced=written if runner.inputs and is_on_input else {}
            )
    return Demonstration([shlex.join(start)])


async def _sessions(checker: Checker, runner: Runner, sources: Sources) -> AsyncIterator[list[str]]:
    """Shell lines that may show the program at work, the most telling first."""
    goal, surface, start = checker.goal, checker.surface, checker.surface.command
    inputs = [path.name for path in runner.inputs]
    examples = [
        each for each in goal.examples if isinstance(each, ShellSession) and not absent_file(each, goal, surface)
    ]
    given = [[step.command for step in session.steps] for session in examples]
    on_input = [lines for lines in given if any(name in " ".join(lines) for name in inputs)]
    for lines in [
        *on_input[:1],
        *([[shlex.join([*start, *inputs])], [shlex.join(start)]] if inputs else []),
        *([[line for session in given[:MOST_SHOWN] for line in session]] if given[1:] else []),
        *given[:1],
    ]:
        yield lines
    for steps in await scenarios.recorded(checker, runner, sources):
        if all(step["ok"] and "--help" not in step["args"] for step in steps):
            yield scenarios.shell_lines(start, steps)
    yield [shlex.join([*start, "--help"])]


async def _service(checker: Checker, runner: Runner, sources: Sources) -> Demonstration:
    """On its own loopback port, by the command that the user is given."""
    surface = checker.surface
    start = service_command(surface.framework, pycode.module_name(surface.plan.entry), "$PORT") or surface.command
    steps = [step for each in checker.goal.examples if isinstance(each, HttpSession) for step in each.steps]
    requests = [step.model_dump(include={"method", "path", "body"}) for step in steps[:MOST_SHOWN]]
    requests = requests or max(await scenarios.recorded(checker, runner, sources), key=_telling, default=[])
    settings = {
        name: value.format(folder=".").replace("test.db", "data.db") for name, value in surface.settings.items()
    }
    settings |= checker.settings(sources)
    started = ["env", *(f"{name}={value}" for name, value in settings.items()), *start]
    answers = await scenarios.run_script("visit.py", [json.dumps([started, requests])], checker, runner, sources)
    is_faithful = all(old.get("status") in (None, new["status"]) for old, new in zip(requests, answers, strict=False))
    variables = [f"{name}={value.replace(DUMMY, 'change-me')}" for name, value in settings.items()]
    variables += [f"PORT={PORT}"] * (surface.framework == "process")
    command = " ".join([*variables, shlex.join(word.replace("$PORT", PORT) for word in start)])
    return Demonstration([command], scenarios.as_curl(answers, PORT) if is_faithful else [])


def _telling(steps: list[scenarios.Step]) -> tuple[int, int]:
    """The most routes that work, in the fewest steps."""
    return len({(step["method"], step["path"]) for step in steps if step["status"] < 400}), -len(steps)


def service_command(framework: str, module: str, port: str) -> list[str]:
    commands = {"flask": ["flask", "--app", module, "run"], "asgi": ["uvicorn", f"{module}:app"]}
    return ["python", "-m", *commands[framework], "--port", port] if framework in commands else []


async def _interactive(checker: Checker, runner: Runner, sources: Sources) -> Demonstration:
    surface, command = checker.surface, shlex.join(checker.surface.command)
    keys, name = KEYS[surface.framework][:3], "screenshot.png" if surface.framework == "pygame" else "screenshot.svg"
    case = Case(
        source=make_function("show", [f"print(play(*{keys}, screenshot={name!r}).text)"]), origin="start", title=name
    )
    files = sources.overlay() | {"_checks/show.py": f"{render_trial([case], surface)}\nshow()\n".encode()}
    ran, written = await runner.produce(["python", "_checks/show.py"], files, env=checker.settings(sources))
    if ran.exit_code != 0 or name not in written:
        return Demonstration([command])
    screen = _transcript(f"{command}  # the screen after the keys {', '.join(map(str, keys))}", ran)
    return Demonstration([command], staged=[screen], produced={name: written[name]})


def _tests(sources: Sources) -> ast.Module:
    paths = [path for path in sources.paths if tree.is_test(path) and path.endswith(".py")][:5]
    return ast.Module([node for path in paths for node in pycode.parse(sources.read(path)).body], [])


def _quoted(code: str) -> str:
    return f'"{code}"' if "'" in code and not set(code) & set('"$`\\!') else shlex.quote(code)


def _transcript(command: str, ran: Ran) -> Transcript:
    return Transcript(command=command, output=ran.stdout[:OUTPUT_CHARACTERS].rstrip())
