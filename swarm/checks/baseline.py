"""How the tests that a round began with did before it changed anything."""

import re
from collections import Counter
from collections.abc import Collection

from swarm.checks.results import TestResult
from swarm.core.schema import Data
from swarm.project.tree import is_test

_ASKS_FOR_A_FIX = re.compile(
    r"(?i)\b(?:fix(?:es)?|repair|broken|bugs?|failing|(?:tests?|suite|doctests?) (?:\w+ )?(?:pass|fail)\w*)\b"
)
_CLOSED_OFF = re.compile(r"PermissionError|ConnectionError|ConnectionRefused|gaierror|URLError|Network is unreachable")
_DOCTEST = re.compile(r"""(?m)^[ \t]*>>> .*(?:\n(?![ \t]*(?:>>>|\"{3}|'{3}|$)).*)*""")


class Baseline(Data):
    snapshot: int = 0  # of `src/` at that moment
    files: frozenset[str] = frozenset()
    reach: dict[str, list[str]] = {}  # each test that was not skipped -> the files that it ran
    to_fix: list[str] = []
    set_aside: dict[str, str] = {}  # a test that failed already, and is not this goal's business -> why
    command_failed: bool = False

    @property
    def suite_is_broken(self) -> bool:
        """There are tests, and not one of them loaded."""
        return bool(self.reach) and all("::" not in test and test in self.set_aside for test in self.reach)

    def affected(self, changed: set[str]) -> list[str] | None:
        """The tests to run for a change, or None for all. One that reached no code may start a program."""
        if not changed <= {path for paths in self.reach.values() for path in paths}:
            return None
        tests = [test for test, paths in self.reach.items() if changed.intersection(paths) or all(map(is_test, paths))]
        return list(dict.fromkeys(test for test in [*self.to_fix, *tests] if test not in self.set_aside))

    def suspect_files(self) -> list[str]:
        """Those that the most failing tests ran, and then the fewest others."""
        failing = Counter(path for test in self.to_fix for path in self.reach[test])
        everything = Counter(path for paths in self.reach.values() for path in paths)
        return sorted(failing, key=lambda path: (-failing[path], everything[path]))

    def gone(self, tests: list[TestResult], paths: Collection[str]) -> list[str]:
        """The tests that a run of the whole suite no longer holds, though their files do. Parameters may vary."""
        reported = {test.id.partition("[")[0] for test in tests}
        files = set(paths) - {test.id for test in tests if test.status == "failed"}
        known = dict.fromkeys(test.partition("[")[0] for test in self.reach if test not in self.set_aside)
        return [test for test in known if "::" in test and test not in reported and test.partition("::")[0] in files]

    def without_tests_in(self, paths: Collection[str]) -> Baseline:
        """For files that the user has edited, whose tests they may have removed or skipped."""
        reach = {test: files for test, files in self.reach.items() if test.partition("::")[0] not in paths}
        return self.model_copy(update={"reach": reach | {test: self.reach[test] for test in self.to_fix}})

    def loses_doctests(self, path: str, before: str, after: str) -> bool:
        """Where the suite runs a file's doctests, they are tests that live within the coder's reach."""
        is_run = any(test.startswith(f"{path}::") for test in self.reach)
        return is_run and not set(_DOCTEST.findall(before)) <= set(_DOCTEST.findall(after))


def take_baseline(
    snapshot: int, files: list[str], tests: list[TestResult], goal: str, command_failed: bool
) -> Baseline:
    set_aside = {}
    failed = [test for test in tests if test.status == "failed"]
    for test in failed:
        if _CLOSED_OFF.search(f"{test.error} {test.message}"):
            set_aside[test.id] = "cannot run in the sandbox"
        elif not _ASKS_FOR_A_FIX.search(goal):
            set_aside[test.id] = "failed before this goal"
    return Baseline(
        snapshot=snapshot,
        files=frozenset(files),
        reach={test.id: _files_run(test) for test in tests if test.status != "skipped"},
        to_fix=[test.id for test in failed if test.id not in set_aside],
        set_aside=set_aside,
        command_failed=command_failed,
    )


def _files_run(test: TestResult) -> list[str]:
    return sorted({name.partition("::")[0] for name in test.reached} | {frame.path for frame in test.frames})
