"""Checks that every project gets: its modules load, its entry point runs, and a service finds what it has and
refuses what it lacks."""

import re
from collections.abc import Iterator

from swarm.checks import pycode
from swarm.checks.cases import Case, make_function
from swarm.checks.example_cases import statements_of
from swarm.checks.examples.kinds import HttpSession
from swarm.checks.goal import Goal
from swarm.checks.surface import Surface

ENTRY_TITLE = "the entry point runs"

# Without arguments a sound program may well complain, but not with these.
_COMMAND = """
try:
    run()
except ChildProcessError as crash:
    last = str(crash).strip().splitlines()[-1]
    if re.match(r"(Name|Import|ModuleNotFound|Attribute|UnboundLocal|Syntax|Indentation|Recursion)Error", last):
        raise
"""
# A program may want other arguments, and say so. Anything else that stops it is a fault.
_COMMAND_ON_DATA = """
def trouble(*args):
    try:
        result = run(*args)
    except ChildProcessError as crash:
        return crash
    return AssertionError(result.stderr or result.stdout) if result.returncode else None

first = trouble(*{data})
if first and not re.search(r"(?i)^usage:", str(first)) and trouble():
    raise first
"""
_MAY_BE_ABSENT = re.compile(r"GET `?((?:/[\w-]+)+/)(?:<[\w:]+>|\{\w+\}|:\w+)(?!/)(?=[^/]{0,200}\b404\b)")
_REFUSED = """
status = client.get({path!r}).status_code
assert 400 <= status < 500, f"GET {path} gives {{status}}, but must give 404"
"""
_BY_ID = re.compile(r"GET `?(?P<route>(?:/[\w-]+)+)/(?:<(?:int:)?|[{:])(?:(?P<owner>[a-z]+)_)?id\b(?![>}]?/)")
_FOUND = """
status = client.get({path!r}).status_code
assert status < 400 or status in (401, 403), f"GET {path} gives {{status}}, but must give 200 after the POST"
"""
KEYS: dict[str, list[str | int]] = {
    "pygame": ["up", "left", "down", "right", "space", "a", "enter", 10],  # then long enough to lose most games
    "textual": ["a", "b", "enter", "tab", "down", "space", "up", "1", "enter"],
}


def load_case(path: str, surface: Surface, is_new: bool) -> Case:
    statements = [f"importlib.import_module({pycode.module_name(path)!r})"]
    if surface.plan.kind == "library" and is_new:
        statements.append("assert not capsys.readouterr().out, 'Importing it must print nothing'")
    name = f"test_load_{path.encode().hex()}"
    return Case(source=make_function(name, statements), origin="start", title=f"{path} loads")


def not_found_cases(requirements: list[str]) -> list[Case]:
    """For "GET /notes/<id> returns a note, or 404". Any refusal will do, since a service may first want a log-in."""
    routes = [found[1] for text in requirements for found in _MAY_BE_ABSENT.finditer(text)]
    return [
        Case(
            source=make_function(f"test_absent_{number}", [_REFUSED.format(path=f"{route}987654")]),
            origin="start",
            title=f"GET {route}987654 is refused",
        )
        for number, route in enumerate(dict.fromkeys(routes))
    ]


def found_cases(goal: Goal, surface: Surface) -> Iterator[Case]:
    """What an example has just made, "GET /notes/<id>" must find. A route that takes its number for text does not."""
    routes = {found["route"] for found in _BY_ID.finditer(goal.text) if (found["owner"] or "") in found["route"]}
    for session in (each for each in goal.examples if isinstance(each, HttpSession)):
        for number, step in enumerate(session.steps):
            made = step.response.get("id") if step.method == "POST" and isinstance(step.response, dict) else None
            if isinstance(made, int) and step.path in routes:
                routes.remove(step.path)
                path = f"{step.path}/{made}"
                before = statements_of(HttpSession(steps=session.steps[: number + 1]), surface)
                source = make_function(f"test_found_{len(routes)}", [*before, _FOUND.format(path=path)])
                yield Case(source=source, origin="start", title=f"GET {path} finds what was posted")


def entry_case(surface: Surface, inputs: list[str]) -> Case | None:
    keys = KEYS.get(surface.framework, [""])
    statement = {
        "library": None,
        "command": _COMMAND_ON_DATA.format(data=inputs) if inputs and not surface.calls_an_api else _COMMAND,
        "service": "assert client.get('/').status_code < 500",
        "interactive": f"assert play({keys[0]!r}).running, 'The program ended at its first key'\nplay(*{keys})",
    }[surface.plan.kind]
    if not statement or not surface.command or (surface.plan.kind == "interactive" and not surface.is_python):
        return None
    return Case(source=make_function("test_entry", [statement]), origin="start", title=ENTRY_TITLE)
