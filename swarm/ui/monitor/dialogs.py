"""Small dialogs: a choice among a few, and some words for the crew."""

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Vertical
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Button, OptionList, Static, TextArea

from swarm.ui.monitor.paint import painted
from swarm.ui.words import one_line


class Dialog[T](ModalScreen[T | None]):
    """Escape closes it with no result."""

    BINDINGS = [Binding("escape", "dismiss")]

    def frame(self, title: str, keys: str) -> Vertical:
        frame = Vertical(classes="dialog")
        frame.border_title, frame.border_subtitle = Content(title), Content(keys)
        return frame


class Choose(Dialog[str]):
    def __init__(self, title: str, choices: list[str]) -> None:
        super().__init__()
        self._title = title
        self._choices = choices

    def compose(self) -> ComposeResult:
        with self.frame(self._title, "enter chooses · esc cancels"):
            yield OptionList(*(painted(one_line(choice)) for choice in self._choices), compact=True)

    def on_option_list_option_selected(self, selected: OptionList.OptionSelected) -> None:
        self.dismiss(self._choices[selected.option_index])


class Write(Dialog[str]):
    """Takes several lines, since an example may be a transcript."""

    BINDINGS = [Binding("ctrl+s", "send")]

    def __init__(self, title: str, hint: str) -> None:
        super().__init__()
        self._title = title
        self._hint = hint

    def compose(self) -> ComposeResult:
        with self.frame(self._title, "ctrl+s sends · esc cancels"):
            yield Static(painted(self._hint, "quiet"))
            yield TextArea(compact=True, highlight_cursor_line=False)
            yield Button("Send", "primary", compact=True, action="screen.send")

    def action_send(self) -> None:
        self.dismiss(self.query_one(TextArea).text.strip() or None)
