"""ruff, which only reads the code: for layout, and as a scanner."""

import asyncio
import json
import subprocess
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from ruff.__main__ import find_ruff_bin

from swarm.core.errors import UsageError


class Report(NamedTuple):
    rule: str
    line: int
    message: str


async def tidy(code: str, path: str) -> str:
    """Without unused imports, and laid out in the usual way. For files that are wholly a model's."""
    fixed = await _ruff(["check", "--select=I,F401,UP034", "--fix-only"], code, path) or code
    return await _ruff(["format", "--line-length=100"], fixed, path) or fixed


async def scan(code: str, path: str, rules: Sequence[str]) -> list[Report]:
    found = await _ruff(["check", f"--select={','.join(rules)}", "--ignore-noqa", "--output-format=json"], code, path)
    if not found:  # even clean code gives `[]`
        raise UsageError(f"ruff cannot scan with {', '.join(rules)}.", "Put ruff's rule codes in the role's `scan`.")
    return [Report(each["code"], each["location"]["row"], each["message"]) for each in json.loads(found)]


async def _ruff(arguments: list[str], code: str, path: str) -> str:
    command = [find_ruff_bin(), *arguments, "--isolated", "--no-cache", "--quiet", f"--stdin-filename={path}", "-"]
    return await asyncio.to_thread(_output, tuple(command), code)


@lru_cache  # a small model often repeats itself
def _output(command: tuple[str, ...], code: str) -> str:
    ran = subprocess.run(command, input=code.encode(errors="replace"), capture_output=True, start_new_session=True)
    return ran.stdout.decode()
