"""What became of each test, from the events that the pytest plugin writes as it goes."""

import json
from collections.abc import Callable, Sequence
from typing import Literal

from pydantic import ValidationError

from swarm.checks.sandbox import Ran
from swarm.core.schema import Data
from swarm.project import tree

MESSAGE_CHARS, OUTPUT_CHARS = 3000, 2000


class Frame(Data):
    path: str
    line: int
    function: str


class TestResult(Data):
    __test__ = False

    id: str
    status: Literal["passed", "failed", "skipped"]
    error: str = ""
    message: str = ""
    frames: list[Frame] = []
    output: str = ""
    reached: list[str] = []
    lines: dict[str, list[int]] = {}  # a path -> the lines of it that ran, where that was asked for


class Progress:
    """The state of one call to pytest, which takes more than one process if a test has to be ended by force."""

    def __init__(self, targets: Sequence[str]) -> None:
        self.targets = targets
        self.results: dict[str, TestResult] = {}
        self._collected: list[str] = []
        self._running = ""
        self._finished = False

    @property
    def timeouts(self) -> int:
        return sum(result.error == "Timeout" for result in self.results.values())

    def read(self, events: bytes, mask: Callable[[str], str]) -> None:
        self._running, self._finished = "", False
        for line in events.splitlines():
            try:
                match json.loads(line):
                    case {"started": str(name)}:
                        self._running = name
                    case {"collected": list(names)}:
                        self._collected, self._running = [str(name) for name in names], ""
                    case {"result": result}:
                        self._add(TestResult.model_validate(result), mask)
                    case {"finished": True}:
                        self._finished = True
            except ValueError, ValidationError, RecursionError:
                continue  # cut short by the end of the process

    def _add(self, result: TestResult, mask: Callable[[str], str]) -> None:
        cleaned = {
            "message": clip(mask(result.message), MESSAGE_CHARS),
            "output": clip(mask(result.output), OUTPUT_CHARS),
            "reached": [name for name in result.reached if name and not tree.is_test(name.partition("::")[0] or "_")],
        }
        self.results[result.id] = result.model_copy(update=cleaned)
        self._running = ""

    def blame_running(self, ran: Ran) -> bool:
        """Fail the test or file that took the process down with it. False if there is none."""
        if self._finished or not self._running or self._running in self.results:
            return False
        self.results[self._running] = _unreported(self._running, ran, "")
        return True

    def conclude(self, ran: Ran) -> list[TestResult]:
        """Whatever should have reported and did not has failed."""
        results = dict(self.results)
        for name in self._collected:
            results.setdefault(name, _unreported(name, ran, "Not run. "))
        if not self._finished and not any(result.status == "failed" for result in results.values()):
            for name in self.targets or ["."]:
                results[name] = _unreported(name, ran, "")
        for target in self.targets if self._finished else []:
            path, _, inner = target.partition("::")
            if inner and path not in results and not any(_covers(target, name) for name in results):
                results[target] = not_found(target)
        return list(results.values())


def not_found(target: str) -> TestResult:
    return TestResult(id=target, status="failed", error="NotFound", message=f"There is no test {target}.")


def clip(text: str, limit: int) -> str:
    """Both ends, since the start says what was compared and the end says how it went wrong."""
    return text if len(text) <= limit else f"{text[: limit // 2]}\n[...]\n{text[-limit // 2 :]}"


def _covers(target: str, name: str) -> bool:
    return name == target or name.startswith((f"{target}::", f"{target}["))


def _unreported(name: str, ran: Ran, preface: str) -> TestResult:
    if ran.exit_code is None:
        return TestResult(id=name, status="failed", error="Timeout", message=f"{preface}pytest did not finish in time.")
    message = f"{preface}pytest ended early with exit code {ran.exit_code}.\n{ran.stderr or ran.stdout}".strip()
    return TestResult(id=name, status="failed", error="Crash", message=clip(message, MESSAGE_CHARS))
