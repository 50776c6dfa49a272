"""Runs a crew on a thread, and carries its tasks to the event loop and their errors back."""

import asyncio
import importlib
import os
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import CancelledError, Future
from contextlib import suppress
from functools import cache
from itertools import takewhile

from swarm.core.config import Process
from swarm.core.paths import cache_dir
from swarm.crew.foreman import Foreman
from swarm.crew.manager import MANAGER, next_task
from swarm.crew.stages import turns

OVERLAP_WINDOW = 4096  # the least that each of two tasks needs
_QUIET = {
    "CREWAI_DISABLE_TELEMETRY": "true",
    "CREWAI_TRACING_ENABLED": "false",
    "CREWAI_DISABLE_VERSION_CHECK": "true",
    "OTEL_SDK_DISABLED": "true",
    "PYTHON_DOTENV_DISABLED": "1",
}


def keep_crewai_quiet() -> None:
    """It reads these as it is imported."""
    os.environ.update(_QUIET, CREWAI_STORAGE_DIR=str(cache_dir() / "crewai"))


@cache
def load_crewai() -> Future[object]:
    """Starts the two seconds of its import, which then pass while the model loads and the first tasks work."""
    keep_crewai_quiet()
    return _in_thread(lambda: importlib.import_module("swarm.crew.agents"))


async def kick_off(foreman: Foreman, process: Process) -> None:
    run, bridge = foreman.run, _Bridge()
    tasks = iter(run.store.tasks())
    stages = [[(next(tasks).id, run.roles[name]) for name in stage] for stage in run.order.stages]
    stages += [[(task.id, run.roles[task.role])] for task in tasks]  # those assigned since
    client = run.models.default
    overlap = client.slots > 1 and client.window >= OVERLAP_WINDOW

    def perform(task: str) -> str:
        return bridge.call(lambda: foreman.perform(task)) or "No handoff."

    def decide() -> tuple[str, str] | None:
        task = bridge.call(lambda: foreman.despite_faults(lambda: next_task(foreman)))
        return (task.id, task.role) if task else None

    def managed() -> None:
        from swarm.crew import agents

        roles = {role.name: role for stage in stages for _, role in stage}
        agents.run_managed(list(roles.values()), MANAGER, decide, perform)

    def in_order() -> None:
        ordered = turns(stages)
        for [(task, _)] in takewhile(lambda turn: len(turn) == 1 and not load_crewai().done(), ordered):
            perform(task)  # the crew then finds it over, and takes its handoff

        from swarm.crew import agents

        agents.run_in_order(ordered, overlap, perform)

    await bridge.until_done(_in_thread(managed if process == "hierarchical" else in_order))


class _Bridge:
    """CrewAI turns a worker's exception into text, so the first one is kept here, and ends the crew."""

    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._failure: asyncio.Future[object] = self._loop.create_future()
        self._running: set[asyncio.Task[object]] = set()

    def call[T](self, job: Callable[[], Awaitable[T]]) -> T | None:
        """From a crew's thread. None once the crew is ending."""
        with suppress(CancelledError, RuntimeError):  # the loop may have closed
            return (
                None
                if self._failure.done()
                else asyncio.run_coroutine_threadsafe(self._guarded(job), self._loop).result()
            )
        return None

    async def until_done(self, crew: Future[object]) -> None:
        finished = asyncio.wrap_future(crew)
        try:
            await asyncio.wait([finished, self._failure], return_when=asyncio.FIRST_COMPLETED)
            (self._failure if self._failure.done() else finished).result()
        finally:
            self._failure.cancel()
            finished.cancel()
            for task in self._running:
                task.cancel()
            await asyncio.gather(*self._running, return_exceptions=True)

    async def _guarded[T](self, job: Callable[[], Awaitable[T]]) -> T | None:
        task = asyncio.current_task()
        assert task
        self._running.add(task)
        try:
            return None if self._failure.done() else await job()
        except Exception as error:
            if not self._failure.done():
                self._failure.set_exception(error)
            return None
        finally:
            self._running.discard(task)


def _in_thread(job: Callable[[], object]) -> Future[object]:
    """A daemon thread, so that Ctrl+C need not wait for it."""
    future: Future[object] = Future()
    future.set_running_or_notify_cancel()

    def work() -> None:
        try:
            future.set_result(job())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=work, name="crew", daemon=True).start()
    return future
