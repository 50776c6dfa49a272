"""Gives a project the packages that its code needs, where the rules allow them."""

import sys
from collections.abc import Iterable

from swarm.checks import packages, pycode
from swarm.checks.environment import Environment
from swarm.checks.sources import Sources
from swarm.core.events import Emit, Notice


class Supplier:
    def __init__(self, environment: Environment, goals: str, declared: list[str], emit: Emit) -> None:
        self.environment = environment
        self.refused: set[str] = set()
        self.asked_for: list[str] = []  # by a library's error message; no import shows them
        self._goals = goals
        self._declared = {packages.requirement_name(line): line for line in declared}
        self._emit = emit
        self._tried: set[str] = set()

    def allows(self, package: str) -> bool:
        return packages.is_allowed(package, self._goals, self._declared.values())

    async def supply(self, wanted: Iterable[str]) -> bool:
        """True if anything new was installed."""
        fresh = sorted(set(wanted) - self._tried)
        self._tried.update(fresh)
        allowed = [package for package in fresh if self.allows(package)]
        self.refused.update(set(fresh) - set(allowed))
        pinned = (self._declared.get(packages.requirement_name(package), package) for package in allowed)
        absent = [package for package in pinned if package not in self.environment.installed]
        if not absent or self.environment.is_borrowed:
            return False
        self._emit(Notice(text=f"Installing {', '.join(absent)} into the project's environment."))
        if failed := await self.environment.install(absent):
            self._emit(Notice(text=f"Could not install {', '.join(failed)}.", level="warning"))
        return len(failed) < len(absent)

    async def supply_from_error(self, text: str) -> bool:
        needed = [package for package in packages.needed_from_error(text) if self.allows(package)]
        if is_new := await self.supply(needed):
            self.asked_for += needed
        return is_new

    async def supply_imports(self, sources: Sources, paths: Iterable[str]) -> None:
        if modules := third_party_imports(sources, paths):
            missing = await self.environment.missing(modules)
            await self.supply(map(packages.installable, missing))


def third_party_imports(sources: Sources, paths: Iterable[str]) -> list[str]:
    imported = (name for path in paths if path.endswith(".py") for name in pycode.imported_modules(sources.read(path)))
    if not (modules := {name.partition(".")[0] for name in imported} - {*sys.stdlib_module_names, "pytest"}):
        return []
    return sorted(modules - {part.removesuffix(".py") for path in sources.paths for part in path.split("/")})
