"""The Python that a project's code runs on: an environment of its own, or one borrowed from the user."""

import asyncio
import json
import shutil
import subprocess
import sys
import venv
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from importlib.metadata import distributions
from pathlib import Path

from filelock import AsyncFileLock

from swarm.checks.installer import install_wheels, lend_pytest, write_bytecode
from swarm.checks.packages import requirement_name
from swarm.checks.sandbox.installs import base_python, install_paths
from swarm.core.errors import UsageError
from swarm.core.files import write_atomic
from swarm.core.paths import cache_dir
from swarm.core.system import ENVIRONMENT_PYTHON

# This runs outside the sandbox, so `site` may find the packages, but not run their `.pth` lines or `sitecustomize`.
_DESCRIBE = """
import importlib.util, json, site, sys
site.exec = site.execsitecustomize = lambda *code: None
site.main()
def exists(name):
    try:
        return importlib.util.find_spec(name) is not None
    except (ImportError, ValueError):
        return name in sys.modules
print(json.dumps({
    "prefixes": [sys.prefix, sys.base_prefix],
    "version": sys.version_info[:2],
    "found": {name: exists(name) for name in json.load(sys.stdin)},
}))
"""


@dataclass
class _Facts:
    prefixes: list[str]
    version: list[int]
    found: dict[str, bool]


class Environment:
    """Make one with `own` or `borrowed`."""

    def __init__(self, python: Path, folder: Path | None) -> None:
        self._python = python
        self._folder = folder
        self._found: dict[str, bool] = {}
        self._refused: set[str] = set()
        self._lendable = True

    @classmethod
    def own(cls, folder: Path) -> Environment:
        """Nothing is made until it is used."""
        return cls(folder.resolve() / ENVIRONMENT_PYTHON, folder.resolve())

    @classmethod
    def borrowed(cls, python: Path) -> Environment:
        """`python` is an interpreter or the folder of an environment. It is only ever read."""
        python = python.expanduser()
        python = python / ENVIRONMENT_PYTHON if python.is_dir() else Path(shutil.which(python) or python)
        environment = cls(python.parent.resolve() / python.name, None)  # the last link is what makes it a venv
        if environment.version < (3, 9):
            raise UsageError(f"{python} is older than Python 3.9.", "Name a newer one with --python.")
        return environment

    @property
    def is_borrowed(self) -> bool:
        return self._folder is None

    @property
    def version(self) -> tuple[int, int]:
        major, minor = self._facts.version if self.is_borrowed else sys.version_info[:2]
        return major, minor

    @cached_property
    def python(self) -> Path:
        if self._folder and not (self._python.exists() and _stamp(self._folder).exists()):
            _create(self._folder)
        return self._python

    @cached_property
    def readable(self) -> list[Path]:
        prefixes = [self._folder, Path(sys.base_prefix)] if self._folder else map(Path, self._facts.prefixes)
        return install_paths(self.python, prefixes)

    @property
    def installed(self) -> list[str]:
        """What `install` has put here, as it was asked for."""
        record = self._folder and self._folder / "installed.txt"
        return record.read_text("utf-8").splitlines() if record and record.exists() else []

    async def lent_pytest(self) -> Path | None:
        """The folder to read and to put on PYTHONPATH, unless this environment has a pytest of its own."""
        has_own = (self.is_borrowed or self.installed) and not await self._absent(["pytest"])
        if has_own or not self._lendable:
            return None
        folder = await lend_pytest(self.python, self.version)
        self._lendable = folder is not None
        return folder

    async def missing(self, modules: Sequence[str]) -> list[str]:
        """Which of these top-level modules cannot be imported here. None of them is run to find out."""
        await self._repair()
        return [name for name in await self._absent(modules) if name != "pytest"]

    async def install(self, packages: Sequence[str]) -> list[str]:
        """Install wheels, and return the packages that could not be had."""
        packages = list(dict.fromkeys(packages))
        if self._folder is None:
            return self._not_installed(packages)
        await self._repair()
        async with _lock(self._folder):
            settled = {*self.installed, *self._refused}
            wanted = [package for package in packages if requirement_name(package) and package not in settled]
            if wanted and not await self._add(self._folder, wanted):
                for package in wanted:  # one bad name must not keep out the rest
                    if len(wanted) == 1 or not await self._add(self._folder, [package]):
                        self._refused.add(package)
        installed = self.installed
        return [package for package in packages if package not in installed]

    async def _add(self, folder: Path, packages: list[str]) -> bool:
        python = self.python
        (folder / "unfinished").touch()
        if done := await install_wheels(python, packages):
            await write_bytecode(python, folder, skip=r"site-packages.*\Wtests\W")
            write_atomic(folder / "installed.txt", "".join(f"{p}\n" for p in [*self.installed, *packages]).encode())
        (folder / "unfinished").unlink()
        self._found = {}
        return done

    async def _repair(self) -> None:
        """An install that was cut short may have left half a package, so start again from those that finished."""
        if self._folder and (self._folder / "unfinished").exists():
            async with _lock(self._folder):
                if (self._folder / "unfinished").exists():
                    finished = self.installed
                    _create(self._folder)
                    self._found = {}
                    if finished:
                        await self._add(self._folder, finished)

    async def _absent(self, modules: Sequence[str]) -> list[str]:
        names = list(dict.fromkeys(module.partition(".")[0] for module in modules))
        found = self._found  # an install in the meantime starts a new one
        if unknown := [name for name in names if name not in found]:
            found |= (await asyncio.to_thread(self._describe, unknown)).found
        return [name for name in names if not found[name]]

    def _not_installed(self, packages: list[str]) -> list[str]:
        sites = [str(site) for path in self.readable for site in path.glob("python3*/*-packages")]
        present = {requirement_name(found.name or "") for found in distributions(path=sites)} - {None}
        return [package for package in packages if requirement_name(package) not in present]

    @cached_property
    def _facts(self) -> _Facts:
        return self._describe([])

    def _describe(self, modules: list[str]) -> _Facts:
        try:
            command = [str(self.python), "-ISBc", _DESCRIBE]
            ran = subprocess.run(command, input=json.dumps(modules).encode(), capture_output=True, timeout=60)
            return _Facts(**json.loads(ran.stdout.splitlines()[-1]))
        except OSError, subprocess.TimeoutExpired, ValueError, IndexError, TypeError:
            remedy = "Name an interpreter or an environment with --python."
            raise UsageError(f"{self.python} is not a working Python 3.", remedy) from None


def find_python(source_dir: Path) -> Path | None:
    """The interpreter of the environment that a tree keeps in one of the usual places."""
    pythons = (source_dir / name / ENVIRONMENT_PYTHON for name in (".venv", "venv", "env"))
    return next((python for python in pythons if python.is_file()), None)


def _create(folder: Path) -> None:
    venv.EnvBuilder(clear=True, symlinks=sys.platform != "win32").create(folder)
    _stamp(folder).touch()


def _stamp(folder: Path) -> Path:
    """Made last, as the sign that the environment is whole, and made for the Python that swarm now runs on."""
    return folder / f"made-{sha256(bytes(base_python()) + sys.version.encode()).hexdigest()[:16]}"


def _lock(folder: Path) -> AsyncFileLock:
    return AsyncFileLock(cache_dir() / "locks" / sha256(bytes(folder)).hexdigest()[:16])
