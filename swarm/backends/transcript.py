"""A reply as it arrives: its reasoning set apart, and ended early by the caller's `cut` or by a loop."""

import re
from typing import Literal

from swarm.backends.loops import LoopDetector
from swarm.backends.messages import Cut

_TAGS = {"<think>": "</think>", "<thinking>": "</thinking>", "[THINK]": "[/THINK]"}
_CLOSE = "</think>"
_CODE_LINE = re.compile(r"\s|#|//|[{\[]")


class Transcript:
    def __init__(
        self,
        *,
        prefill: str = "",
        echoed: bool = False,
        cut: Cut | None = None,
        mid_thought: bool = False,
        may_repeat: bool = False,
    ):
        """`mid_thought` is for models whose template opens the reasoning, so that only its closing tag is sent."""
        self.text = "" if echoed else prefill
        self.reasoning = ""
        self.ended: Literal["cut", "loop"] | None = None
        self.closed_unopened = False
        self._prefill = prefill
        self._cut = cut
        self._mid_thought = mid_thought
        self._may_repeat = may_repeat
        self._state: Literal["start", "thought", "gap", "answer"] = "answer" if prefill else "start"
        self._closing = _CLOSE
        self._held = ""  # may yet turn out to be part of a tag
        self._loops = LoopDetector()

    def feed(self, text: str, reasoning: str = "") -> None:
        if reasoning:
            self.reasoning += reasoning
            self._mid_thought = False
        if text:
            self._route(text)
        watched = "" if self._may_repeat and self._state == "answer" else text
        if not self.ended and self._loops.feed(reasoning + watched):
            self.ended = "loop"

    def close(self, *, complete: bool) -> None:
        """The stream is over. `complete` says that the model ended it."""
        held, self._held = self._held, ""
        if self._state == "start":
            self.text = held
        elif self._state == "thought":
            self.reasoning += held
            if self._mid_thought and complete:  # it did not reason after all
                self.text, self.reasoning = self.reasoning, ""

    def _route(self, text: str) -> None:
        if self._state == "start":
            text = self._start(text)
        if self._state == "thought":
            text = self._think(text)
        if self._state == "gap" and (text := text.lstrip("\r\n ")):
            self._state = "answer"
        if self._state == "answer":
            self._answer(text)

    def _start(self, text: str) -> str:
        text, self._held = self._held + text, ""
        bare = text.lstrip()
        if tag := next((tag for tag in _TAGS if bare.startswith(tag)), None):
            self._state, self._closing, self._mid_thought = "thought", _TAGS[tag], False
            return bare[len(tag) :]
        if any(tag.startswith(bare) for tag in _TAGS):
            self._held = text
        else:
            self._state = "thought" if self._mid_thought else "gap" if self.reasoning else "answer"
        return text

    def _think(self, text: str) -> str:
        thought, closed, rest = (self._held + text).partition(self._closing)
        if closed:
            self._state, self._held, self.closed_unopened = "gap", "", self._mid_thought
        else:
            thought, self._held = thought[: -len(self._closing)], thought[-len(self._closing) :]
        self.reasoning += thought
        return rest

    def _answer(self, text: str) -> None:
        seen = len(self.text)
        self.text += text
        if ">" in text and not (self._prefill or self.reasoning or self.closed_unopened):
            at = self.text.find(_CLOSE, max(0, seen - len(_CLOSE) + 1))
            if at >= 0 and _ends_a_thought(self.text[:at]) and not self._cuts(seen, at):
                self.reasoning, rest, self.text = self.text[:at], self.text[at + len(_CLOSE) :], ""
                self._state, self.closed_unopened = "gap", True
                self._route(rest)
                return
        if "\n" in text and not self.ended:
            self._cuts(seen, len(self.text))

    def _cuts(self, start: int, end: int) -> bool:
        """Shows `cut` each line that ends in this range, other than the prefill's own."""
        if self.text.startswith(self._prefill):
            start = max(start, len(self._prefill))
        while self._cut and (start := self.text.find("\n", start, end) + 1):
            if self._cut(self.text[:start]):
                self.text, self.ended = self.text[:start], "cut"
                return True
        return False


def _ends_a_thought(before: str) -> bool:
    """Whether a closing tag after this text is the model's own, and not a literal in code or data."""
    if before.lstrip().startswith(("```", "{", "[")) or any(before.count(q) % 2 for q in ("```", '"""', "'''")):
        return False
    line = before.rpartition("\n")[2]
    if not line:
        return True
    return line.endswith((".", "!", "?", "。")) and not _CODE_LINE.match(line) and "=" not in line and '"' not in line
