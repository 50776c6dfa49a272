"""What the checks said of one version of the code."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field

from swarm.checks.cases import Case, Origin
from swarm.checks.results import Frame, TestResult
from swarm.core.text import shorten

_TRACEBACK_LINE = re.compile(r'File "([^"]+)", line (\d+), in (\S+)|^(?:\s+at .*?)?([\w./-]+\.\w+):(\d+)', re.MULTILINE)
_MISMATCHES = ("AssertionError", "Failed", "")


@dataclass(frozen=True)
class Check:
    """One check and how it went."""

    id: str
    title: str
    origin: Origin
    passed: bool
    problem: str = ""
    error: str = ""
    frames: list[Frame] = field(default_factory=list)  # in the project's own code, innermost last
    symbol: str = ""  # the definition that a static flaw is about
    reached: list[str] = field(default_factory=list)
    seen: list[str] = field(default_factory=list)  # the values that it compared
    nearness: float = 0.0  # of a failure to passing: the comparisons that held, plus the likeness of the last
    case: Case | None = None

    @property
    def crashed(self) -> bool:
        return not self.passed and self.error not in _MISMATCHES

    @property
    def cause(self) -> str:
        """For a short line, where an example's title would leave no room for what went wrong."""
        return shorten(self.problem, 200) if self.origin == "example" else self.summary

    @property
    def summary(self) -> str:
        return shorten(self.problem if self.origin == "static" else f"{self.title}: {self.problem}", 200)


def from_test(test: TestResult, origin: Origin, case: Case | None, code: Collection[str]) -> Check:
    """`code` holds the paths of the project's source files."""
    frames, error, problem = test.frames, test.error, test.message.strip()
    if error == "ChildProcessError":  # it holds the traceback of a program that the test started
        found = _TRACEBACK_LINE.findall(problem)
        frames = [Frame(path=a or c, line=int(b or d), function=function) for a, b, function, c, d in found]
        lines = problem.split("\n")
        problem = next((line for line in reversed(lines) if re.match(r"[\w.]*(Error|Exception)\b", line)), lines[-1])
    elif error == "Timeout":
        problem = "It does not finish."
    elif error not in _MISMATCHES:
        problem = f"{error}: {problem}"
    seen = re.findall(r"\[seen\] (.*)", test.output)
    likeness = [float(ratio) for ratio in re.findall(r"\[near\] ([01]\.\d+)", test.output)]
    return Check(
        id=test.id,
        title=case.title if case else test.id,
        origin=origin,
        passed=test.status == "passed",
        problem=problem,
        error=error,
        frames=[frame for frame in frames if frame.path in code],
        reached=test.reached,
        seen=seen,
        nearness=len(seen) - 1 + 0.99 * likeness[-1] if likeness else len(seen) - 0.5,
        case=case,
    )


@dataclass(frozen=True)
class Results:
    checks: list[Check]

    @property
    def failures(self) -> list[Check]:
        return [check for check in self.checks if not check.passed]

    @property
    def passed(self) -> int:
        return len(self.checks) - len(self.failures)

    @property
    def rank(self) -> tuple[bool, int, int, float]:
        """Higher is better. The user's evidence outranks any amount of the model's."""
        failures = self.failures
        parses = not any(check.problem.startswith("SyntaxError") for check in failures)
        soft = sum(check.origin == "model" for check in failures)
        return parses, soft - len(failures), -soft, round(sum(check.nearness for check in failures), 3)
