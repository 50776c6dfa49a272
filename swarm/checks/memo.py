"""What pytest found lately. Steps often ask about the same code in turn, and a user's suite may take minutes."""

from collections.abc import Hashable

from swarm.checks.results import TestResult

KEPT_RUNS = 16


class Memo:
    def __init__(self) -> None:
        self._runs: dict[Hashable, tuple[list[TestResult], float]] = {}

    def recall(self, key: Hashable, seconds_each: float) -> list[TestResult] | None:
        """A test that ran out of time may yet pass with more."""
        if key not in self._runs:
            return None
        results, seconds_given = self._runs[key]
        was_rushed = seconds_each > seconds_given and any(result.error == "Timeout" for result in results)
        return None if was_rushed else results

    def keep(self, key: Hashable, seconds_each: float, results: list[TestResult]) -> None:
        self._runs[key] = (results, seconds_each)
        if len(self._runs) > KEPT_RUNS:
            del self._runs[next(iter(self._runs))]
