"""Shows a run while it goes on, and keeps its log. Like every view, it only reads the store and posts commands."""

import asyncio
import contextlib
import logging
import signal
import time
from collections.abc import AsyncIterator, Iterator

from swarm.core.errors import Interrupted
from swarm.core.events import Activity, Event
from swarm.core.invocation import command_line
from swarm.project.project import Project
from swarm.project.store import Logged
from swarm.ui.answers import TypedAnswers
from swarm.ui.monitor_process import MonitorProcess
from swarm.ui.progress import Progress
from swarm.ui.terminal import wants_monitor
from swarm.ui.words import Line, describe

__all__ = ["follow", "follow_from_outside", "wants_monitor"]

POLL_SECONDS = 0.2
RECENT_EVENTS = 40


@contextlib.asynccontextmanager
async def follow(project: Project, *, monitor: bool, interactive: bool) -> AsyncIterator[None]:
    """Wrap this around the engine, with the project locked. Ctrl+C in the monitor arrives here as SIGINT."""
    follower = _Follower(project, interactive)
    if monitor:
        with _contained():
            follower.open_monitor()
    polling = asyncio.create_task(follower.keep_up())
    try:
        yield
    finally:
        polling.cancel()
        await follower.finish()


async def follow_from_outside(project: Project) -> None:
    """Plain lines about a run in another process, from its recent past until it ends."""
    store, progress = project.store, Progress(interactive=False)
    seen = max(store.last_event_id() - RECENT_EVENTS, 0)
    while True:
        running = project.is_running  # asked first, so that the run's last events are not missed
        for logged in store.events(after=seen):
            seen = logged.id
            progress.show(logged.event)
        if not running:
            return progress.clear_activity()
        if activity := store.get(Activity):
            progress.show_activity(activity)
        await asyncio.sleep(POLL_SECONDS)


class _Follower:
    def __init__(self, project: Project, interactive: bool) -> None:
        self._project = project
        self._store = project.store
        self._seen = self._store.last_event_id()
        self._left_over = self._store.get(Activity)  # from an earlier run
        self._progress = Progress(interactive)
        self._answers = TypedAnswers(self._progress.say, self._store.post) if interactive else None
        self._monitor: MonitorProcess | None = None
        self._held_back: list[Event] = []  # the latest, for when the monitor closes in mid-question

    def open_monitor(self) -> None:
        self._monitor = MonitorProcess(self._project, self._seen)

    async def keep_up(self) -> None:
        while True:
            await asyncio.sleep(POLL_SECONDS)
            with _contained():
                self._take_events()
                if not self._monitor:
                    self._show_present()
                elif not self._monitor.is_open:
                    self._leave_monitor(self._monitor)

    async def finish(self) -> None:
        with _contained():
            self._take_events()
            self._progress.clear_activity()
        if self._monitor:
            try:
                await self._monitor.wait_a_moment()
            finally:
                self._monitor.close()

    def _take_events(self) -> None:
        if not (fresh := self._store.events(after=self._seen)):
            return
        self._seen = fresh[-1].id
        with _contained():
            self._log(fresh)
        events = [logged.event for logged in fresh]
        if self._monitor:
            self._held_back = [*self._held_back, *events][-5:]
        else:
            self._print(events)

    def _log(self, fresh: list[Logged]) -> None:
        self._project.logs.mkdir(exist_ok=True)
        with (self._project.logs / "events.log").open("a", encoding="utf-8") as log:
            for _, when, event in fresh:
                log.write(f"{time.strftime('%Y-%m-%d %H:%M:%S', time.localtime(when))} {describe(event).text}\n")

    def _print(self, events: list[Event]) -> None:
        for event in events:
            self._progress.show(event)
            if self._answers:
                self._answers.see(event)

    def _show_present(self) -> None:
        if self._answers and self._answers.question:
            self._progress.clear_activity()  # it would overwrite what is being typed
            self._answers.poll()
        elif (activity := self._store.get(Activity)) and activity != self._left_over:
            self._left_over = None
            self._progress.show_activity(activity)

    def _leave_monitor(self, monitor: MonitorProcess) -> None:
        self._monitor = None
        code = monitor.close()
        if code == Interrupted.exit_code:
            signal.raise_signal(signal.SIGINT)
        elif not any(stretch.closed for stretch in self._store.stretches()[-1:]):
            closed = "The monitor failed" if code else "The monitor is closed"
            again = command_line("watch", self._project.name)
            self._progress.say(Line(f"{closed}; the run goes on. To open it from another terminal: {again}", "quiet"))
            self._print(self._held_back)


@contextlib.contextmanager
def _contained() -> Iterator[None]:
    """No display error reaches the engine."""
    try:
        yield
    except Exception:
        logging.getLogger(__name__).debug("The display failed", exc_info=True)
