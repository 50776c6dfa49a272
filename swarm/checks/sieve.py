"""Sifts hundreds of versions of a file in less time than a model takes to write one. Its way of running them is
rough, so a version that comes through is still checked in full."""

import json
import re
from collections.abc import Sequence
from pathlib import Path

from swarm.checks import claims, pycode
from swarm.checks.cases import Case, render_trial
from swarm.checks.checker import TRIAL, Checker
from swarm.checks.sources import Sources

SCRIPT = "_checks/sieve.py"
TELLING_CHARACTERS = 4
_CHEAP = re.compile(r"""['"]|\.?0|(?<=T)rue|(?<=F)alse|(?<=N)one""")  # any broken sum may give 0.0


def can_sift(checker: Checker, cases: Sequence[Case]) -> bool:
    """The cases must be quick, and expect so much that of many versions none will meet them by luck."""
    surface = checker.surface
    is_quick = surface.plan.kind in ("library", "command") and not surface.plan.packages and not surface.data
    is_plain = not any(case.function.args.args or "shell" in pycode.names_in(case.function) for case in cases)
    assertions = (case.function.body[-1] for case in cases)
    answers = "".join(claims.expected_answer(each) for each in assertions if not claims.expected_error(each))
    return checker.can_run and is_quick and is_plain and len(_CHEAP.sub("", answers)) >= TELLING_CHARACTERS


async def first_to_pass(
    checker: Checker, sources: Sources, path: str, versions: Sequence[str], cases: Sequence[Case]
) -> str | None:
    if not versions or not checker.runner:
        return None
    files = {
        TRIAL: render_trial(cases, checker.surface).encode(),
        SCRIPT: Path(__file__).with_name("sieve_script.py").read_bytes(),
    }
    orders = {"trial": TRIAL, "tests": [case.name for case in cases], "path": path, "versions": versions}
    orders["entry"] = checker.surface.plan.entry
    ran = await checker.runner.command(["python", SCRIPT], sources.overlay() | files, stdin=json.dumps(orders))
    found = re.search(r"(?m)^passed (\d{1,9})$", ran.stdout)
    return versions[int(found[1])] if found and int(found[1]) < len(versions) else None
