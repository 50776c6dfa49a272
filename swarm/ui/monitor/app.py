"""The monitor's life: it reads the state twice a second, raises questions, and calls the user when needed."""

import asyncio
import itertools
import signal

from textual.app import App
from textual.binding import Binding

from swarm.core.errors import Interrupted
from swarm.core.events import Asked
from swarm.core.system import HANGUP_SIGNALS
from swarm.project.project import Project
from swarm.ui.monitor.dashboard import Dashboard
from swarm.ui.monitor.dialogs import Write
from swarm.ui.monitor.question import Question
from swarm.ui.monitor.state import Reader, State
from swarm.ui.monitor.themes import THEMES
from swarm.ui.words import one_line

POLL_SECONDS = 0.5


class Monitor(App[None]):
    """With `own_run_after` it belongs to the run that begins after that event: it stops it, and closes with it."""

    CSS_PATH = "monitor.tcss"
    TITLE = "swarm"
    ENABLE_COMMAND_PALETTE = False
    ALLOW_SELECT = False
    BINDINGS = [
        Binding("ctrl+c", "interrupt", show=False, priority=True, tooltip="stop and save at once; in watch, just close")
    ]

    def __init__(self, project: Project, own_run_after: int | None = None) -> None:
        super().__init__()
        self.animation_level = "none"
        for theme in THEMES:
            self.register_theme(theme)
        self.stylesheet.set_variables(self.get_css_variables())
        self._own_run_after = own_run_after
        self._reader = Reader(project)
        self._state = self._reader.read()
        self._dashboard = Dashboard(self._state)
        self._painted: object = None
        self._announced: Asked | None = None
        self._opened: Asked | None = None

    def get_default_screen(self) -> Dashboard:
        return self._dashboard

    def on_ready(self) -> None:
        turns = itertools.cycle([True, False])
        self.set_interval(POLL_SECONDS, lambda: self.poll(only_news=next(turns)))
        self.poll()

    def poll(self, only_news: bool = False) -> None:
        """Painting takes the processor from the model, so a reply that streams is shown at every second turn."""
        if not self._state.project.exists:
            return self.exit()
        before, state = self._state, self._reader.read()
        self._state = state
        if not only_news or (state.running, state.recorded.last_event) != self._painted:
            self._painted = (state.running, state.recorded.last_event)
            self._dashboard.show(state)
        self._follow_question(state)
        own_run_is_over = self._own_run_after is not None and (not state.running or self._has_ended_since(state))
        if own_run_is_over or (before.running and not state.running):
            self._call_user("stopped" if state.standing == "running" else state.standing)
        return self.exit() if own_run_is_over else None

    def _has_ended_since(self, state: State) -> bool:
        stretches = state.recorded.stretches
        return bool(stretches) and stretches[-1].closed and stretches[-1].first_event > (self._own_run_after or 0)

    def _follow_question(self, state: State) -> None:
        asked = state.question
        if isinstance(self.screen, Question) and self.screen.asked != asked:
            self.screen.dismiss()  # answered elsewhere, or by default
            return
        if asked and asked != self._announced:
            self._announced = asked
            self._call_user(asked.text)
        # Keys meant for a half-written note must not answer it.
        if asked and asked != self._opened and not isinstance(self.screen, Write):
            self._opened = asked
            plan = state.recorded.plan if state.recorded.question_is_about_plan else None
            self.push_screen(Question(asked, plan), self._dashboard.post)

    def _call_user(self, news: str) -> None:
        self.bell()
        if self._driver:
            self._driver.write(f"\x1b]9;swarm, {self._state.project.name}: {one_line(news, 200)}\x07")

    def action_answer(self) -> None:
        """Opens a question again that was put aside."""
        self._opened = None
        self.poll()

    def action_interrupt(self) -> None:
        self.exit(return_code=0 if self._own_run_after is None else Interrupted.exit_code)


def run_monitor(project: Project, own_run_after: int | None = None) -> int:
    """Returns an exit code. A signal closes it in order, so that the terminal is restored."""
    monitor = Monitor(project, own_run_after)

    async def run() -> None:
        loop = asyncio.get_running_loop()
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: loop.call_soon_threadsafe(monitor.exit))
        for number in HANGUP_SIGNALS:
            signal.signal(number, signal.SIG_DFL)  # even if the run itself outlives its terminal
        await monitor.run_async()

    asyncio.run(run())
    return monitor.return_code or 0
