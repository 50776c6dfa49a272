"""Runs pytest inside the sandbox, and writes one line of JSON for each thing that happens.

This is a script for the project's interpreter: it keeps to Python 3.9 and pytest 6, and imports nothing of swarm's.
"""

from __future__ import annotations

import ast
import builtins
import functools
import gc
import importlib.util
import inspect
import json
import os
import signal
import sys
import threading
import traceback
from collections.abc import Generator
from pathlib import Path
from types import FrameType
from typing import Any

gc.disable()  # pytest's start makes many objects and no garbage, and every check pays for it
import pytest  # noqa: E402

ROOT = str(Path.cwd()) + os.sep
MAX_FRAMES, MAX_CHARS, MAX_VALUE_CHARS = 30, 20_000, 1000
IMPORT = builtins.__import__
Hook = Generator[None, Any, None]


class Timeout(BaseException):
    """Not an Exception, so that `except Exception` in an endless loop does not swallow it."""


def relative(filename: str) -> str | None:
    return filename[len(ROOT) :].replace(os.sep, "/") if filename.startswith(ROOT) else None


@functools.cache
def definitions(filename: str) -> list[tuple[int, int, str]]:
    """The first line, last line and name of each top-level function and class."""
    try:
        body = ast.parse(Path(filename).read_bytes()).body
    except (OSError, SyntaxError, ValueError):
        return []
    nodes = [node for node in body if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef))]
    return [(min(part.lineno for part in [n, *n.decorator_list]), n.end_lineno or 0, n.name) for n in nodes]


def failure(error: BaseException) -> dict[str, Any]:
    while type(error).__name__ in ("CollectError", "ConftestImportFailure") and error.__cause__:
        error = error.__cause__
    places = [(f.f_code.co_filename, line, f.f_code.co_name) for f, line in traceback.walk_tb(error.__traceback__)]
    if isinstance(error, SyntaxError):
        places.append((str(Path(error.filename or "/").absolute()), error.lineno or 0, "<module>"))
    inside = [place for place in dict.fromkeys(reversed(places)) if relative(place[0])][:MAX_FRAMES]
    frames = [{"path": relative(path), "line": line or 0, "function": name} for path, line, name in reversed(inside)]
    try:
        message = str(error)
    except Exception:
        message = ""
    return {"status": "failed", "error": type(error).__name__, "message": bounded(message), "frames": frames}


def bounded(text: str) -> str:
    text = text if len(text) <= 2 * MAX_CHARS else text[:MAX_CHARS] + text[-MAX_CHARS:]
    return text.encode("utf-8", "replace").decode()


@functools.cache
def is_library(package: str) -> bool:
    try:
        spec = importlib.util.find_spec(package)
    except (ImportError, ValueError):
        return False
    return bool(spec and spec.origin and not relative(spec.origin))


def import_untraced(name: str, *args: Any, **options: Any) -> Any:
    """Stands in for `__import__`. Tracing would double the time that a large library takes to load."""
    tracer, is_relative = sys.gettrace(), options.get("level") or any(args[3:])
    if not tracer or is_relative or not is_library(name.partition(".")[0]):
        return IMPORT(name, *args, **options)
    sys.settrace(None)
    importer, builtins.__import__ = builtins.__import__, IMPORT  # or the library's warnings would name this file
    try:
        return IMPORT(name, *args, **options)
    finally:
        builtins.__import__ = importer
        sys.settrace(tracer)


class Watch:
    """Times one test or import, and notes which of the project's code it enters: by line if asked, which is slow."""

    def __init__(self, seconds: float, by_line: bool = False) -> None:
        self.seconds = seconds
        self.by_line = by_line
        self.lines: set[tuple[str, int]] = set()
        self.expired: Timeout | None = None
        self.entered: set[tuple[str, int]] = set()

    def __enter__(self) -> Watch:
        if sys.platform != "win32":
            signal.signal(signal.SIGALRM, self.interrupt)
            signal.setitimer(signal.ITIMER_REAL, self.seconds, 0.5)
        threading.settrace(self.trace)
        sys.settrace(self.trace)
        return self

    def __exit__(self, *_: object) -> None:
        sys.settrace(None)
        if sys.platform != "win32":
            signal.setitimer(signal.ITIMER_REAL, 0)

    def interrupt(self, _: int, frame: FrameType | None) -> None:
        # Raised in pytest's own code, it would end the session.
        if any(relative(outer.f_code.co_filename) for outer, _ in traceback.walk_stack(frame)):
            error = Timeout(f"Still running after {self.seconds:g} seconds.")
            self.expired = self.expired or error
            raise error

    def trace(self, frame: FrameType, event: str, argument: object) -> Any:
        code = frame.f_code
        if not code.co_filename.startswith(ROOT):
            return None
        is_function = code.co_flags & inspect.CO_OPTIMIZED
        self.entered.add((code.co_filename, code.co_firstlineno if is_function else 0))
        return self.trace_line if self.by_line else None

    def trace_line(self, frame: FrameType, event: str, argument: object) -> Any:
        if event == "line":
            self.lines.add((frame.f_code.co_filename, frame.f_lineno or 0))
        return self.trace_line

    def lines_by_path(self) -> dict[str, list[int]]:
        found: dict[str, list[int]] = {}
        for filename, line in sorted(self.lines):
            found.setdefault(str(relative(filename)), []).append(line)
        return found

    def reached(self) -> set[str]:
        names = set()
        for filename, line in list(self.entered):
            path = str(relative(filename))
            owners = [f"{path}::{name}" for first, last, name in definitions(filename) if first <= line <= last]
            names.update(owners if line else [path])
        return names


class Reporter:
    def __init__(self, orders: dict[str, Any]) -> None:
        self.orders = orders
        self.done = set(orders["done"])
        self.timeouts_left = orders["timeouts_left"]
        self.events = Path(orders["events"]).open("a", encoding="utf-8")  # noqa: SIM115 (open until the process ends)
        self.pid = os.getpid()
        self.imported: dict[str, set[str]] = {}
        self.result: dict[str, Any] = {}

    def emit(self, **event: object) -> None:
        if os.getpid() != self.pid:  # a test forked, and its child came back here
            os._exit(0)
        print(json.dumps(event), file=self.events, flush=True)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_load_initial_conftests(self) -> Hook:
        gc.freeze()
        gc.set_threshold(50_000)
        gc.enable()
        with Watch(self.orders["import_seconds"]):
            outcome = yield
        if outcome.excinfo:
            result = failure(outcome.excinfo[1])
            self.emit(result={"id": result["frames"][0]["path"] if result["frames"] else ".", **result})

    @pytest.hookimpl(hookwrapper=True)
    def pytest_cmdline_main(self, config: Any) -> Hook:
        vars(config.option).update(numprocesses=0, dist="no", maxfail=0, usepdb=False)  # whatever the project says
        yield

    @pytest.hookimpl(hookwrapper=True)
    def pytest_make_collect_report(self, collector: Any) -> Hook:
        name, collect, errors = collector.nodeid or ".", collector.collect, []

        def guarded() -> list[Any]:
            try:
                return [] if name in self.done else list(collect())
            except (SystemExit, KeyboardInterrupt) as error:  # either would end the session
                errors.append(failure(error))
                raise RuntimeError from error
            except BaseException as error:
                errors.append(failure(error))
                raise

        collector.collect = guarded
        self.emit(started=name)
        with Watch(self.orders["import_seconds"]) as watch:
            report = (yield).get_result()
        self.imported[name] = {path for path in watch.reached() if "::" not in path}
        if report.failed or watch.expired:
            unexplained = {"status": "failed", "error": "CollectError", "message": bounded(str(report.longrepr))}
            result = failure(watch.expired) if watch.expired else errors[0] if errors else unexplained
            self.emit(result={"id": name, **result, "output": bounded(report.capstdout + report.capstderr)})
        elif report.skipped:
            self.emit(result={"id": name, "status": "skipped"})

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: list[Any]) -> None:
        whole = tuple(f"{target}{joint}" for target in self.orders["targets"] for joint in ("::", "[", "/"))
        if whole and "." not in self.orders["targets"]:
            items[:] = [item for item in items if f"{item.nodeid}::".startswith(whole)]
        self.emit(collected=[item.nodeid for item in items])
        items[:] = [item for item in items if item.nodeid not in self.done]

    def pytest_assertrepr_compare(self, op: str, left: object, right: object) -> list[str]:
        """Both values whole, without pytest's diff, which takes minutes on long ones."""
        sides = [repr(side) for side in (left, right)]
        shown = [side if len(side) <= MAX_VALUE_CHARS else side[:MAX_VALUE_CHARS] + "..." for side in sides]
        lines = [f" {op} ".join(shown)]
        if op == "==" and shown != sides:
            start = max(0, len(os.path.commonprefix(sides)) - 40)  # noqa: RUF071 (text, not paths)
            lines.append("First difference: " + " != ".join(f"...{side[start : start + 120]}..." for side in sides))
        return lines

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_protocol(self, item: Any) -> Hook:
        self.emit(started=item.nodeid)
        self.result = {}
        with Watch(self.orders["seconds"], self.orders["by_line"]) as watch:
            outcome = yield
        if watch.expired:
            self.result.update(failure(watch.expired))
            self.timeouts_left -= 1
        elif outcome.excinfo:
            self.result.update(failure(outcome.excinfo[1]))
        reached = watch.reached() | self.imported.get(item.nodeid.partition("::")[0], set())
        self.result.update(reached=sorted(reached), lines=watch.lines_by_path())
        self.emit(result={"id": item.nodeid, "status": "failed", **self.result})
        if self.timeouts_left <= 0:
            os._exit(1)

    def pytest_sessionfinish(self) -> None:
        gc.freeze()  # pytest ends by looking for garbage, in every library that was loaded

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, call: Any) -> Hook:
        report = (yield).get_result()
        self.result["output"] = bounded(report.capstdout + report.capstderr)
        if self.result.get("status") == "failed":
            return
        if report.failed:
            unexplained = {"status": "failed", "error": "Failed", "message": bounded(str(report.longrepr))}
            self.result.update(failure(call.excinfo.value) if call.excinfo else unexplained)
        elif report.skipped or hasattr(report, "wasxfail"):
            self.result.update(status="skipped", message=bounded(str(call.excinfo.value)) if call.excinfo else "")
        elif report.when == "call":
            self.result["status"] = "passed"


def main() -> None:
    orders = json.loads(Path(sys.argv.pop()).read_text("utf-8"))
    reporter = Reporter(orders)
    builtins.__import__ = import_untraced
    code = pytest.main(orders["arguments"], plugins=[reporter])
    if code in (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED, pytest.ExitCode.NO_TESTS_COLLECTED):
        reporter.emit(finished=True)
    sys.stdout.flush()
    os._exit(code)  # without waiting for threads that a test left running


if __name__ == "__main__":
    main()
