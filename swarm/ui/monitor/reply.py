"""The model's reply as it streams."""

import re

from textual.content import Content

from swarm.ui.monitor.highlight import Highlighter
from swarm.ui.monitor.pager import Panel
from swarm.ui.monitor.paint import painted
from swarm.ui.monitor.state import State

_OUTER_FENCE = re.compile(r"\A\s*`{3,}[\w+#-]*\n(.*?)(?:\n`+\s*)?\Z", re.DOTALL)


class Reply(Panel):
    follows_end = True
    _highlighter: Highlighter | None = None

    def room_for(self, lines: int) -> int:
        """A scroll repaints every line, so a reply that fills the panel moves up a third of it at a time."""
        height = self.size.height
        return max(lines, height) + min(height - lines, 0) % max(height // 3, 1)

    def source(self, state: State) -> object:
        return state.reply

    def paragraphs(self, state: State) -> list[Content]:
        if not state.reply:
            goal = [painted("Goal", "heading"), painted(state.order.goal[:4000]), Content()] if state.order else []
            return [*goal, painted("The model's reply appears here as it is written.", "quiet")]
        path = state.reply.unit.partition("::")[0]
        text = _OUTER_FENCE.sub(r"\1", state.reply.text)
        if text.lstrip().startswith("{") and "." not in path:
            path = "reply.json"
        if not self._highlighter or self._highlighter.path != path:
            self._highlighter = Highlighter(path)
        return self._highlighter.lines(text)
