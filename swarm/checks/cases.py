"""Every check is a pytest function. This turns a list of them into a file that stands alone."""

import ast
import functools
import re
import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from swarm.checks import pycode
from swarm.checks.surface import Surface
from swarm.core.files import read_toml
from swarm.core.schema import Data

# start: the code loads and its entry point runs. example, user: the user's own evidence. model: a model wrote it.
Origin = Literal["static", "start", "example", "user", "model"]


class Case(Data):
    source: str  # one test function
    origin: Origin
    title: str
    requirement: int | None = None
    support: str = ""  # imports and helpers that the function needs beside it

    @property
    def function(self) -> pycode.Function:
        return next(node for node in pycode.parse(self.source).body if isinstance(node, pycode.Function))

    @property
    def name(self) -> str:
        return self.function.name

    def renamed(self, name: str) -> Case:
        return self.model_copy(update={"source": self.source.replace(f"def {self.name}(", f"def {name}(", 1)})


def make_function(name: str, statements: Sequence[str]) -> str:
    """A test that takes the fixtures which its statements use."""
    body = "\n".join(ast.unparse(node) for statement in statements for node in pycode.parse(statement).body)
    fixtures = [fixture for fixture in ("client", "capsys") if fixture in pycode.undefined_names(body)]
    return f"def {name}({', '.join(fixtures)}):\n{textwrap.indent(body or 'pass', '    ')}\n"


def render_suite(cases: Sequence[Case], surface: Surface, docstring: str) -> str:
    """The file that a project ships."""
    code = "\n\n".join([*_supports(cases), *(case.source for case in cases)])
    own = [line for name in pycode.undefined_names(code) if (line := _own_import(name, surface))]
    return f'"""{docstring}"""\n\n' + _with_helpers("\n".join(own), code, surface)


def render_trial(cases: Sequence[Case], surface: Surface) -> str:
    """The file that judges a candidate. Each test imports for itself, so one broken module fails only its own."""
    supports = "\n\n".join(_supports(cases))
    provided = pycode.bound_names(supports)
    tests = []
    for case in cases:
        function = case.function
        needed = (name for name in pycode.undefined_names(case.source) if name not in provided)
        imports = [pycode.parse(line).body[0] for name in needed if (line := _own_import(name, surface))]
        function.body = [*imports, *(_observed(statement, case.origin) for statement in function.body)]
        tests.append(ast.unparse(function))
    own = [line for name in pycode.undefined_names(supports) if (line := _own_import(name, surface))]
    return _with_helpers("\n".join(own), "\n\n".join([supports, *tests]), surface)


def _own_import(name: str, surface: Surface) -> str | None:
    """A project may have a `run` of its own, but a test was promised ours."""
    promised = {"command": ["run", "shell"], "interactive": ["play"]}.get(surface.plan.kind, [])
    return None if name in promised or (name == "serve" and surface.calls_an_api) else surface.import_of(name)


def _observed(statement: ast.stmt, origin: Origin) -> ast.stmt:
    match statement:
        case ast.Assert(
            test=ast.Compare(
                left=ast.Attribute(value=ending, attr="returncode" | "status_code" as kind) as actual,
                ops=[ast.Eq()],
                comparators=[expected],
            )
        ) if origin == "model":
            arguments = f"({ast.unparse(ending)}), {kind!r}, ({ast.unparse(expected)}), {ast.unparse(actual)!r}"
            return pycode.parse(f"expect_code({arguments})").body[0]
        case ast.Assert(test=ast.Compare(left=actual, ops=[ast.Eq()], comparators=[expected])):
            what = ast.unparse(actual)
            return pycode.parse(f"expect(({what}), ({ast.unparse(expected)}), {what!r})").body[0]
    return statement


def _supports(cases: Sequence[Case]) -> list[str]:
    return list(dict.fromkeys(part for case in cases for part in case.support.split("\n\n\n") if part.strip()))


@functools.cache
def _helpers() -> dict[str, str]:
    folder = Path(__file__).parent
    return read_toml(folder / "helpers.toml") | read_toml(folder / "players.toml")


def helper_names() -> set[str]:
    return {key.partition(":")[0] for key in _helpers()}


def _with_helpers(own_imports: str, code: str, surface: Surface) -> str:
    variants = (surface.framework, "data" if surface.data else "empty")
    offered = {
        key.partition(":")[0]: text for key, text in _helpers().items() if key.partition(":")[2] in ("", *variants)
    }
    wanted = {"ROOT", "fresh_folder", *["dummy_settings"] * bool(surface.settings)}
    while True:
        helpers = [_filled(text, surface) for name, text in offered.items() if name in wanted]
        text = "\n\n".join([helpers[0], own_imports, *helpers[1:], code])
        missing = {*pycode.undefined_names(text), *(_fixtures(code) - pycode.bound_names(code))}
        if missing & offered.keys() <= wanted:
            break
        wanted |= missing & offered.keys()
    imports = sorted(line for name in missing if (line := pycode.usual_import(name, text)))
    return "\n".join(imports) + f"\n\n{text}\n"


def _fixtures(code: str) -> set[str]:
    functions = (node for node in pycode.parse(code).body if isinstance(node, pycode.Function))
    return {argument.arg for function in functions for argument in function.args.args} & {"client"}


def _filled(helper: str, surface: Surface) -> str:
    entry = surface.plan.entry
    words = {"python": "sys.executable", entry: f"str(ROOT / {entry!r})"}
    command = ", ".join(words.get(word, repr(word)) for word in surface.command)
    values = {"*ENTRY": command, "ENTRY": f"[{command}]", "MODULE": repr(pycode.module_name(entry))}
    values |= {"DATA": repr(surface.data), "SETTINGS": repr(surface.settings)}
    return re.sub(r"\*?\b(?:ENTRY|MODULE|DATA|SETTINGS)\b", lambda match: values[match[0]], helper)
