"""The widget under every panel: scrolling text that lays out and repaints only what has changed."""

from collections.abc import Sequence
from itertools import zip_longest

from rich.console import RenderableType
from rich.style import Style
from textual.content import Content
from textual.geometry import Size
from textual.scroll_view import ScrollView
from textual.strip import Strip
from textual.visual import Visual, visualize

from swarm.ui.monitor.state import State

Paragraph = Content | RenderableType


class Pager(ScrollView, can_focus=True):
    follows_end = False

    def __init__(self) -> None:
        super().__init__()
        self._paragraphs: Sequence[Paragraph] = []
        self._laid_out: dict[object, list[Strip]] = {}
        self._strips: list[Strip] = []
        self._ground = Style.null()  # `rich_style`, which is slow to ask for
        self._end = 0  # the scroll position that showed the last line

    @property
    def width(self) -> int:
        return self.scrollable_content_region.width

    def on_mount(self) -> None:
        self._ground = self.rich_style
        self.app.theme_changed_signal.subscribe(self, lambda _: self.call_after_refresh(self._start_afresh))

    def on_resize(self) -> None:
        self.display_text(self._paragraphs)

    def _start_afresh(self) -> None:
        self._ground, self._laid_out = self.rich_style, {}
        self.refresh()
        self.display_text(self._paragraphs)

    def display_text(self, paragraphs: Sequence[Paragraph]) -> None:
        self._paragraphs = paragraphs
        if not (width := self.width):
            return
        following = self.follows_end and self.scroll_y >= min(self._end, self.max_scroll_y)
        known, self._laid_out = self._laid_out, {}
        before, self._strips = self._strips, []
        for paragraph in paragraphs:
            key = (width, paragraph.plain, *paragraph.spans) if isinstance(paragraph, Content) else (width, paragraph)
            self._laid_out[key] = known.get(key) or self._lay_out(paragraph, width)
            self._strips += self._laid_out[key]
        if (length := self.room_for(len(self._strips))) != self.virtual_size.height:
            self._set_length(length)
        if following:
            self.scroll_to(y=self.max_scroll_y, animate=False, force=True, immediate=True)
        self._end = self.max_scroll_y
        view = slice(self.scroll_offset.y, self.scroll_offset.y + self.size.height)
        pairs = enumerate(zip_longest(before[view], self._strips[view]), view.start)
        if changed := [number for number, (old, new) in pairs if old is not new]:
            self.refresh_lines(changed[0], changed[-1] - changed[0] + 1)

    def room_for(self, lines: int) -> int:
        return lines

    def _set_length(self, lines: int) -> None:
        """Setting `virtual_size` lays out the whole screen again, which a growing reply must not do at every line."""
        self.set_reactive(Pager.virtual_size, Size(0, lines))
        self.vertical_scrollbar.window_virtual_size = lines
        self.scroll_y = min(self.scroll_y, self.max_scroll_y)
        if self.styles.is_auto_height or self.show_vertical_scrollbar != (lines > self.size.height):
            self.mutate_reactive(Pager.virtual_size)

    def _lay_out(self, paragraph: Paragraph, width: int) -> list[Strip]:
        strips = Visual.to_strips(self, visualize(self, paragraph, markup=False), width, None, self.visual_style)
        return [strip.apply_style(self._ground).adjust_cell_length(width, self._ground).simplify() for strip in strips]

    def render_line(self, y: int) -> Strip:
        number = self.scroll_offset.y + y
        return self._strips[number] if number < len(self._strips) else Strip.blank(self.width, self._ground)


class Panel(Pager):
    """Shows one aspect of the state, and looks again only when `source` or its own width has changed."""

    _shown: object = None
    _state: State | None = None

    def source(self, state: State) -> object:
        return state

    def paragraphs(self, state: State) -> Sequence[Paragraph]:
        raise NotImplementedError

    def show(self, state: State) -> None:
        self._state = state
        if self.width and (source := (self.width, self.source(state))) != self._shown:
            self._shown = source
            self.display_text(self.paragraphs(state))

    def on_resize(self) -> None:
        if self._state:
            self.show(self._state)
