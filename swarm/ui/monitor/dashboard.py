"""The main screen: its panels, and the keys that steer the run."""

from typing import Literal

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Container
from textual.screen import Screen
from textual.widgets import TabbedContent, TabPane

from swarm.core.events import Command
from swarm.ui.monitor.candidates import Candidates
from swarm.ui.monitor.counters import Counters
from swarm.ui.monitor.dialogs import Choose, Write
from swarm.ui.monitor.files import Files
from swarm.ui.monitor.handoffs import Handoffs
from swarm.ui.monitor.header import Header
from swarm.ui.monitor.help import Help
from swarm.ui.monitor.keys import Keys
from swarm.ui.monitor.log import Log
from swarm.ui.monitor.pager import Panel
from swarm.ui.monitor.reply import Reply
from swarm.ui.monitor.report import Report
from swarm.ui.monitor.state import State
from swarm.ui.monitor.tasks import Tasks

_HINTS = {
    "note": "Something that the crew should know from now on.",
    "example": "An input and the output that you expect, as in: slug('A b') -> 'a-b'",
}
_SENT = {"pause": "Pausing after this request. Press p to go on.", "continue": "Going on.", "stop": "Stopping."}
_STEERING = {"pause", "pick_task", "write", "stop"}


class Dashboard(Screen[None]):
    HORIZONTAL_BREAKPOINTS = [(0, "-tiny"), (72, "-narrow"), (130, "-wide")]
    VERTICAL_BREAKPOINTS = [(0, "-short"), (34, "-tall")]
    AUTO_FOCUS = ""
    BINDINGS = [
        Binding("p", "pause", "Pause", tooltip="pause the run, or continue it"),
        Binding("s", "pick_task('skip')", "Skip", tooltip="skip a task"),
        Binding("r", "pick_task('retry')", "Retry", tooltip="start a task again"),
        Binding("n", "write('note')", "Note", tooltip="add a note for the crew"),
        Binding("e", "write('example')", "Example", tooltip="add an example, which becomes a check"),
        Binding("x", "stop", "Stop", tooltip="stop and save; the run can be resumed"),
        Binding("q", "app.quit", "Close", tooltip="close the monitor; a run goes on"),
        Binding("question_mark", "help", "Help", key_display="?", tooltip="show these keys"),
        Binding("a", "app.answer", show=False, tooltip="answer a question that you put aside"),
        Binding("t", "app.toggle_dark", show=False, tooltip="switch between dark and light"),
        *(Binding(str(n), f"tab({n})", show=False, key_display="1-5", tooltip="choose a tab") for n in range(1, 6)),
    ]

    def __init__(self, state: State) -> None:
        super().__init__()
        self._state = state
        self._pausing = False  # asked for, and the request that is under way has yet to end
        self._header, self._keys, self._side = Header(), Keys(), [Tasks(), Counters(), Candidates()]
        panes: list[Panel | Files] = [Reply(), Files(state.project.workspace.history), Handoffs(), Log(), Report()]
        self._panes = {f"tab-{number}": pane for number, pane in enumerate(panes, 1)}
        self._tabs = TabbedContent(initial="tab-1" if state.running else "tab-5")

    def compose(self) -> ComposeResult:
        yield self._header
        with Container(id="body"):
            yield Container(*self._side, id="side")
            with self._tabs:
                for number, (name, pane) in enumerate(self._panes.items(), 1):
                    yield TabPane(f"{number} {type(pane).__name__}", pane, id=name)
        yield self._keys

    def on_mount(self) -> None:
        self.show(self._state)

    def show(self, state: State) -> None:
        was_running, self._state = self._state.running, state
        self._pausing &= state.running and not state.paused
        if state.running != was_running:
            self.action_tab(1 if state.running else 5)
        for panel in [self._header, self._keys, *self._side, self._panes.get(self._tabs.active)]:
            if panel is not None:
                panel.show(state)

    def on_tabbed_content_tab_activated(self) -> None:
        pane = self._panes[self._tabs.active]
        self.set_class(not isinstance(pane, Reply), "-reading")  # a small screen then gives the tab all its room
        pane.show(self._state)
        (pane if pane.can_focus else pane.children[0]).focus()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return self._state.running or action not in _STEERING

    def action_tab(self, number: int) -> None:
        self.set_focus(None)  # a pane that holds the focus would take its tab back
        self._tabs.active = f"tab-{number}"

    def action_help(self) -> None:
        self.app.push_screen(Help([*self.BINDINGS, *Files.BINDINGS, *self.app.BINDINGS]))

    def action_pause(self) -> None:
        self._pausing = not (self._pausing or self._state.paused)
        self.post(Command(action="pause" if self._pausing else "continue"))

    def action_stop(self) -> None:
        self.app.push_screen(
            Choose("Stop the run?", ["Stop and save"]), lambda sure: self.post(Command(action="stop") if sure else None)
        )

    def action_pick_task(self, action: Literal["skip", "retry"]) -> None:
        statuses = ["running", "pending"] if action == "skip" else ["running"]
        if tasks := [task.id for status in statuses for task in self._state.tasks if task.status == status]:
            dialog = Choose(f"{action.capitalize()} which task?", tasks)
            self.app.push_screen(dialog, lambda task: self.post(Command(action=action, task=task) if task else None))
        else:
            self.notify(f"There is no task to {action}.")

    def action_write(self, action: Literal["note", "example"]) -> None:
        dialog = Write(f"Your {action}", _HINTS[action])
        self.app.push_screen(dialog, lambda text: self.post(Command(action=action, text=text) if text else None))

    def post(self, command: Command | None) -> None:
        """None stands for a dialog that was cancelled."""
        if command and self._state.running:
            self._state.project.store.post(command)
            self.notify(_SENT.get(command.action, f"Sent: {command.action}"), timeout=3)
        elif command:
            self.notify("The run has ended, so that was not sent.", severity="warning")
