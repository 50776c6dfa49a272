"""The lines of a text, each knowing where it stands."""

import re
from typing import NamedTuple

_FENCE = re.compile(r"\s*(?:`{3,}[^`]*|~{3,}[\w ]*)")


class Line(NamedTuple):
    start: int  # of `text`, so after the indentation
    indent: str
    text: str
    is_fence: bool
    in_fence: bool

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    def under(self, head: Line) -> str:
        """This line without the indentation that it shares with `head`."""
        return self.indent[len(head.indent) :] + self.text


def split_lines(text: str) -> list[Line]:
    lines, at, fenced = [], 0, False
    for raw in text.split("\n"):
        indent = raw[: len(raw) - len(raw.lstrip())]
        is_fence = bool(_FENCE.fullmatch(raw))
        fenced ^= is_fence
        lines.append(Line(at + len(indent), indent, raw.strip(), is_fence, fenced and not is_fence))
        at += len(raw) + 1
    return lines


def is_output(line: Line, prompt: Line) -> bool:
    """Whether `line` can go on with what the command at `prompt` printed."""
    return bool(line.text) and not line.is_fence and len(line.indent) >= len(prompt.indent)
