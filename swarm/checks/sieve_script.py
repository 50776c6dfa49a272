"""Tries versions of one file against tests, all in this one process, and prints the number of the first that passes.

This is a script for the project's interpreter, in the sandbox: it keeps to Python 3.9, and imports nothing of swarm's.
"""

from __future__ import annotations

import io
import json
import os
import runpy
import sys
import tempfile
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from subprocess import CompletedProcess
from types import FrameType
from typing import Any

ROOT = Path.cwd()
MOST_STEPS = 5000  # many versions never end, and counting finds that out sooner than a clock


def run_here(entry: str, *args: object, stdin: str = "") -> CompletedProcess[str]:
    """Stands in for the tests' `run`, which starts a process."""
    sys.argv, sys.stdin, code = [entry, *map(str, args)], io.StringIO(stdin), 0
    with redirect_stdout(io.StringIO()) as out, redirect_stderr(io.StringIO()) as err:
        try:
            runpy.run_path(str(ROOT / entry), run_name="__main__")
        except SystemExit as ending:
            code = ending.code if isinstance(ending.code, int) else int(ending.code is not None)
    return CompletedProcess(sys.argv, code, out.getvalue(), err.getvalue())


def passes(test: Any) -> bool:
    steps = 0

    def count(frame: FrameType, event: str, argument: object) -> Any:
        nonlocal steps
        steps += 1
        if steps > MOST_STEPS:
            raise KeyboardInterrupt  # which `except Exception` does not swallow
        return count

    def enter(frame: FrameType, event: str, argument: object) -> Any:
        return count if frame.f_code.co_filename.startswith(str(ROOT)) else None

    os.chdir(tempfile.mkdtemp())
    sys.settrace(enter)
    try:
        with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
            test()
    except BaseException:
        return False
    finally:
        sys.settrace(None)
    return True


def main() -> None:
    orders = json.load(sys.stdin)
    trial: dict[str, Any] = {"__file__": str(ROOT / orders["trial"])}
    exec(Path(orders["trial"]).read_text("utf-8"), trial)
    trial["run"] = lambda *args, **options: run_here(orders["entry"], *args, **options)
    loaded = set(sys.modules)
    for number, version in enumerate(orders["versions"]):
        (ROOT / orders["path"]).write_text(version, "utf-8", "replace")
        for name in sys.modules.keys() - loaded:
            if (getattr(sys.modules[name], "__file__", None) or "").startswith(str(ROOT)):
                del sys.modules[name]
        if all(passes(trial[name]) for name in orders["tests"]):
            print(f"\npassed {number}", file=sys.__stdout__, flush=True)
            return


if __name__ == "__main__":
    main()
