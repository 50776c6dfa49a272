"""What a contender is given, and what it hands back."""

import os
import shlex
import subprocess
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import psutil

from bench.goalset import Goal
from swarm.core.errors import UsageError

LIMIT_S = 900


class Delivery(NamedTuple):
    folder: Path
    exit: int | None = None  # 0 is the contender's claim that its work is right; None is no claim


@dataclass
class Attempt:
    goal: Goal
    work: Path  # a folder of its own
    url: str
    seconds: float = LIMIT_S
    tokens: int = 0  # how many it may write; 0 leaves that to the contender

    @property
    def seed(self) -> int:
        return int(os.environ.get("SEED", "1"))

    def lay_out(self) -> None:
        """Put the goal's code and data where a contender that works in place expects them."""
        write_files(self.work, self.goal.inputs | self.goal.files)

    def call(self, command: list[str], env: dict[str, str]) -> int | None:
        """Run a program in the work folder, with its output in a log beside it. None means that time ran out."""
        with self.work.with_suffix(".log").open("a") as log:
            try:
                process = psutil.Popen(
                    command, cwd=self.work, env=os.environ | env, stdin=subprocess.DEVNULL, stdout=log, stderr=log
                )
            except OSError as error:
                raise UsageError(f"Cannot run {command[0]}: {error.strerror}.", "See bench/README.md.") from None
        try:
            return process.wait(self.seconds)
        except psutil.TimeoutExpired:
            return None
        finally:
            _end(process)


def _end(process: psutil.Popen) -> None:
    """With its children, which would otherwise take model time from the next goal."""
    with suppress(psutil.NoSuchProcess):
        for member in [process, *process.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                member.kill()
        process.wait()


def program(variable: str, default: list[str]) -> list[str]:
    return shlex.split(os.environ.get(variable, "")) or default


def write_files(folder: Path, files: dict[str, str]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, "utf-8")
