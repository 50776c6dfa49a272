"""A project's folder, and the lock that allows one run on it at a time."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

from filelock import FileLock, Timeout

from swarm.core.errors import UsageError, suggest
from swarm.project import tree
from swarm.project.store import Store
from swarm.project.workspace import Workspace


def name_problem(name: str) -> str | None:
    if re.fullmatch(r"\w[\w. -]{0,63}", name) and tree.is_safe(name):
        return None
    return "Use up to 64 letters, digits, spaces, dots, hyphens and underscores, starting with a letter or digit."


class Project:
    """Creates nothing until it is locked or its store is opened."""

    def __init__(self, projects_dir: Path, name: str) -> None:
        if remedy := name_problem(name):
            raise UsageError(f"{name!r} cannot be a project's name.", remedy)
        self.name = name
        self.root = projects_dir / name
        self.src = self.root / "src"
        self.logs = self.root / "_logs"
        self.crew = self.root / "_crew"
        self.environment = self.root / "_env"
        self.report = self.root / "REPORT.md"

    @property
    def exists(self) -> bool:
        return (self.root / "_state.db").is_file()

    @property
    def is_taken(self) -> bool:
        """Its folder is somebody's own: swarm would write among their files, and `rm` would delete them."""
        return not self.exists and any(entry.name not in ("_lock", ".DS_Store") for entry in self.root.glob("*"))

    @cached_property
    def store(self) -> Store:
        self.root.mkdir(parents=True, exist_ok=True)
        return Store(self.root / "_state.db")

    @cached_property
    def workspace(self) -> Workspace:
        return Workspace(self.src, self.store)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """The operating system frees the lock when its process dies, however it dies."""
        lock = FileLock(self.root / "_lock")
        try:
            lock.acquire(timeout=0.5)  # long enough to outwait an `is_running` elsewhere
        except Timeout:
            remedy = f"Follow it with `swarm watch {self.name}`, or stop it first."
            raise UsageError(f"The project {self.name!r} is running.", remedy) from None
        try:
            yield
        finally:
            if "store" in vars(self):
                self.store.fold_log()
            lock.release()

    @property
    def is_running(self) -> bool:
        if not (self.root / "_lock").exists():
            return False
        try:
            with FileLock(self.root / "_lock", timeout=0.02, poll_interval=0.005):
                return False
        except Timeout:
            return True


def all_projects(projects_dir: Path) -> list[Project]:
    names = sorted(store.parent.name for store in projects_dir.glob("*/_state.db"))
    return [Project(projects_dir, name) for name in names if not name_problem(name)]


def existing_project(projects_dir: Path, name: str) -> Project:
    project = Project(projects_dir, name)
    if not project.exists:
        others = [other.name for other in all_projects(projects_dir)]
        raise UsageError(f"There is no project {name!r} in {projects_dir}.", suggest(name, others))
    return project
