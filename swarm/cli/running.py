"""`swarm run`, once it is known what to run: the lock, the signals, the view, and the exit code."""

import argparse
import asyncio
import sqlite3
import sys
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from swarm.checks.goal import read_goal
from swarm.checks.sandbox import UNCONFINED, Sandbox, find_sandbox
from swarm.cli.common import print_json
from swarm.cli.order import settings_from
from swarm.cli.start import resolve
from swarm.cli.stopping import Stopper
from swarm.core.config import Config
from swarm.core.errors import BackendError, Interrupted, SwarmError, UsageError
from swarm.core.events import Activity, Notice, RunEnded, RunStarted
from swarm.core.invocation import command_line
from swarm.core.streams import discard
from swarm.crew import rounds
from swarm.crew.run import Options, run_project
from swarm.project.project import Project
from swarm.project.records import EXIT_CODES
from swarm.ui.follow import follow, wants_monitor
from swarm.ui.report import print_summary, report_data, write_report
from swarm.ui.wizard.choices import Choices

INTERNAL_ERROR = 70  # never 1, which is a verdict
INTERRUPTED = "Interrupted. The work so far is saved."


def execute(project: Project, args: argparse.Namespace, choices: Choices, config: Config, attended: bool) -> int:
    start, order, why = resolve(project, args, choices, config)
    read_goal(order.goal, choices.examples)
    sandbox = _sandbox(args.no_sandbox, attended)
    options = Options(choices.backend, sandbox, attended, args.skip, _debug_log(project) if args.debug else None)
    monitor = wants_monitor() and not args.no_monitor and not args.json

    resume = f"To go on: {_resume_command(project, args)}"
    stopper = Stopper(f"swarm: {INTERRUPTED}\n{resume}")
    with _ending_with(resume), project.locked(), stopper.on_signals():
        if start == "resume":
            rounds.go_on(project, settings_from(args), choices.examples)
        else:
            rounds.begin(project, order, start)
        started = RunStarted(goal=order.goal, preset=order.preset, process=order.process, resumed=start == "resume")
        try:
            code = asyncio.run(_followed(project, config, options, monitor, started, why, stopper))
        except SwarmError:
            with suppress(OSError, sqlite3.Error):
                write_report(project)
            raise
        write_report(project)
    _show_result(project, args.json)
    return code


def _show_result(project: Project, as_json: bool) -> None:
    """A reader that has gone, as in `swarm run | head`, must not change the verdict's exit code."""
    try:
        print_json(report_data(project)) if as_json else print_summary(project)
        sys.stdout.flush()
    except OSError, SystemExit:  # the latter is Rich's answer to a broken pipe
        discard(sys.stdout)


async def _followed(
    project: Project, config: Config, options: Options, monitor: bool, started: RunStarted, why: str, stopper: Stopper
) -> int:
    store = project.store
    store.forget(Activity)
    store.take_commands()  # meant for an earlier run
    async with follow(project, monitor=monitor, interactive=options.attended):
        store.record(started)
        for text in filter(None, [why, options.sandbox is None and "No sandbox works here, so no code will be run."]):
            store.record(Notice(text=str(text)))
        engine = asyncio.create_task(run_project(project, config, options, stopper.stop))
        stopper.watch(engine)
        await asyncio.wait([engine])
        if error := _error_of(engine, project):
            with suppress(sqlite3.Error):
                store.record(RunEnded(status="stopped", exit_code=error.exit_code, reason=error.problem))
            raise error
        outcome = engine.result()
        store.record(RunEnded(status=outcome.verdict, exit_code=EXIT_CODES[outcome.verdict], reason=outcome.reason))
        return EXIT_CODES[outcome.verdict]


def _error_of(engine: asyncio.Task[object], project: Project) -> SwarmError | None:
    error = None if engine.cancelled() else engine.exception()
    if engine.cancelled() or (error and engine.cancelling()):  # Ctrl+C also reaches, and fails, helper programs
        return Interrupted(INTERRUPTED)
    if isinstance(error, OSError | sqlite3.OperationalError):
        return _cannot_go_on(error)
    if error is None or isinstance(error, SwarmError):
        return error
    _debug_log(project)("".join(traceback.format_exception(error)))
    internal = SwarmError(
        f"A bug in swarm stopped the run: {error!r}.",
        f"Please report it, with the end of {project.logs / 'debug.log'}.",
    )
    internal.exit_code = INTERNAL_ERROR
    return internal


def _cannot_go_on(error: Exception) -> SwarmError:
    return BackendError(f"Cannot go on: {error}.", "If the disk is full, free some space.")


@contextmanager
def _ending_with(resume: str) -> Iterator[None]:
    """Adds how to go on to whatever stops a run."""
    try:
        yield
    except UsageError:
        raise
    except (SwarmError, OSError, sqlite3.OperationalError) as cause:
        error = cause if isinstance(cause, SwarmError) else _cannot_go_on(cause)
        error.remedy = f"{error.remedy}\n{resume}".strip()
        raise error from None


def _sandbox(consented: bool, attended: bool) -> Sandbox | None:
    if consented:
        return UNCONFINED
    if sandbox := asyncio.run(find_sandbox()):
        return sandbox

    from swarm.ui.wizard.consent import allow_unconfined

    return UNCONFINED if allow_unconfined(ask=attended) else None


def _debug_log(project: Project) -> Callable[[str], None]:
    def write(text: str) -> None:
        project.logs.mkdir(exist_ok=True)
        with (project.logs / "debug.log").open("a", encoding="utf-8", errors="replace") as log:
            log.write(f"{time.strftime('%H:%M:%S')} {text}\n")

    return write


def _resume_command(project: Project, args: argparse.Namespace) -> str:
    """With the options that the project does not store."""
    valued = [("--backend", args.backend), ("--config", args.config), *(("--skip", task) for task in args.skip)]
    flags = [("--no-sandbox", args.no_sandbox), ("-y", args.yes)]
    words = [word for flag, value in valued if value for word in (flag, str(value))]
    return command_line("run", "--project", project.name, "--resume", *words, *(flag for flag, on in flags if on))
