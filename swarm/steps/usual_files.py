"""Packaging, a Dockerfile and CI, filled in from the plan. The coder may be at work at the same time."""

import json
import re
from pathlib import Path, PurePosixPath
from string import Template
from typing import NamedTuple

from swarm.checks import packages, pycode
from swarm.checks.checker import Checker, is_pytest_file
from swarm.checks.demonstration import PORT, service_command
from swarm.checks.packaging import third_party_imports
from swarm.checks.surface import Surface
from swarm.core.files import read_toml
from swarm.project.records import Plan
from swarm.steps import reading
from swarm.steps.code import RUN_WITH
from swarm.steps.work import Work

_ANONYMOUS = {"main", "app", "cli", "index", "server", "src"}


class Usual(NamedTuple):
    text: str = ""
    is_final: bool = False  # nobody asked for more, so no model is needed


def usual_file(work: Work, checker: Checker, path: str) -> Usual:
    row = read_toml(Path(__file__).with_suffix(".toml")).get(path, {})
    language = checker.toolchains.language_of(checker.surface.plan.entry)
    is_covered = path in ("requirements.txt", "pyproject.toml") and _has_own_packaging(work)
    if is_covered or language not in row.get("only_for", [language]):
        return Usual(is_final=True)
    if language not in row:
        return Usual()
    wishes = "\n".join([work.role.prompt, *(section.text for section in work.briefing.task())])
    is_mentioned = "subject" in row and re.search(row["subject"], wishes, re.IGNORECASE)
    return Usual(Template(row[language]).substitute(_values(work, checker)), not (is_mentioned or work.note))


def project_title(work: Work, plan: Plan) -> str:
    """What its code is called, unless that is a name which any project could have."""
    top = PurePosixPath(plan.entry.removeprefix("src/").partition("/")[0]).stem
    return work.run.project.name if top in _ANONYMOUS or top.startswith("_") else top


def _has_own_packaging(work: Work) -> bool:
    return bool({"pyproject.toml", "setup.py"} & work.run.project.workspace.users_paths())


def _values(work: Work, checker: Checker) -> dict[str, str]:
    surface, sources = checker.surface, work.sources
    code = list(dict.fromkeys([*(file.path for file in surface.plan.files), *reading.source_files(work.run, sources)]))
    name = "-".join(re.findall(r"[a-z0-9]+", project_title(work, surface.plan).lower())) or "project"
    has_list = "requirements.txt" in sources or not _has_own_packaging(work)
    install = "COPY requirements.txt .\nRUN pip install --no-cache-dir -r requirements.txt"
    return {
        "name": name,
        "python": "{}.{}".format(*work.run.supplier.environment.version),
        "requirements": _requirements(work, surface.plan, code),
        "scripts": _scripts(name, surface.plan),
        "contents": _contents(code),
        "packages": "-r requirements.txt" if has_list else ".",
        "install": install if has_list else "COPY . .\nRUN pip install --no-cache-dir .",
        "start": _start(surface),
        "check": json.dumps(checker.test_command) if checker.test_command else _check(work, surface),
    }


def _requirements(work: Work, plan: Plan, code: list[str]) -> str:
    """The coder adds whatever else it comes to import."""
    if "requirements.txt" in work.sources:
        return work.sources.read("requirements.txt")
    needed = {*plan.packages, *map(packages.installable, third_party_imports(work.sources, code))}
    needed |= {extra for package in needed for extra in RUN_WITH.get(package, [])}
    return "".join(f"{each}\n" for each in sorted(filter(work.run.supplier.allows, needed))) or "# One a line.\n"


def _scripts(name: str, plan: Plan) -> str:
    signatures = [each for file in plan.files if file.path == plan.entry for each in file.signatures]
    if plan.kind == "library" or not any(re.match(r"def main\((?:\)|argv[^,]*= ?None\))", each) for each in signatures):
        return ""
    return f'\n[project.scripts]\n{name} = "{pycode.module_name(plan.entry)}:main"\n'


def _contents(code: list[str]) -> str:
    """Named outright: setuptools refuses to guess among several modules at the root."""
    paths = [PurePosixPath(path.removeprefix("src/")) for path in code if path.endswith(".py")]
    lists = {
        "py-modules": {path.stem for path in paths if len(path.parts) == 1} - {"setup"},
        "packages": {".".join(folder.parts) for path in paths for folder in path.parents[:-1]},
    }
    root = ['package-dir = { "" = "src" }'] * all(path.startswith("src/") for path in code)
    return "\n".join([*root, *(f"{key} = {json.dumps(sorted(names))}" for key, names in lists.items() if names)])


def _start(surface: Surface) -> str:
    if surface.plan.kind == "library":
        return f"CMD {json.dumps(surface.command[:1])}"
    if surface.plan.kind != "service":
        return f"ENTRYPOINT {json.dumps(surface.command)}"  # so that `docker run` passes its arguments on
    if serve := service_command(surface.framework, pycode.module_name(surface.plan.entry), PORT):
        return f"EXPOSE {PORT}\nCMD {json.dumps([*serve, '--host', '0.0.0.0'])}"
    note = "# It listens on 127.0.0.1, so run it with --network host."
    return f"ENV PORT={PORT}\n{note}\nCMD {json.dumps(surface.command)}"


def _check(work: Work, surface: Surface) -> str:
    if not surface.is_python:
        return " ".join(word for word in getattr(surface.toolchain, "test", []) if word != "{file}")
    has_tests = work.run.has_step("tests") or any(map(is_pytest_file, work.sources.paths))
    return "python -m pytest" if has_tests else "python -m compileall -q ."  # pytest fails where it finds no test
