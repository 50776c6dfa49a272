"""ruff, which only reads the code: for layout, and as a scanner."""

import asyncio
import json
from collections.abc import Sequence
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
    pipe = asyncio.subprocess.PIPE
    process = await asyncio.create_subprocess_exec(
        *command, stdin=pipe, stdout=pipe, stderr=pipe, start_new_session=True
    )
    output, _ = await process.communicate(code.encode(errors="replace"))
    return output.decode()
