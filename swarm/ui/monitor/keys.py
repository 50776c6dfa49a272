"""The last line: the keys that do something now. Textual's footer makes a widget of each, which is slow to start."""

from textual.content import Content

from swarm.ui.monitor.pager import Panel
from swarm.ui.monitor.paint import fitted
from swarm.ui.monitor.state import State


class Keys(Panel, can_focus=False):
    def source(self, state: State) -> object:
        return state.running

    def paragraphs(self, state: State) -> list[Content]:
        bindings = (active.binding for active in self.screen.active_bindings.values())
        keys = [
            Content.assemble((each.key_display or each.key, "bold $footer-key-foreground"), f" {each.description}")
            for each in bindings
            if each.show
        ]
        return [fitted(Content("  ").join(keys), self.width)]
