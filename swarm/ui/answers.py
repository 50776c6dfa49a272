"""Answering the engine's questions by typing, among the plain lines."""

import time
from collections.abc import Callable

from swarm.core.events import Answered, Asked, Command, Event, RunEnded
from swarm.core.system import typed
from swarm.ui.words import Line, duration, one_line


class TypedAnswers:
    def __init__(self, say: Callable[[Line], None], post: Callable[[Command], None]) -> None:
        self._say = say
        self._post = post
        self._choice = ""  # chosen, and waiting for its words
        self._keys = ""
        self.question: Asked | None = None

    def see(self, event: Event) -> None:
        if isinstance(event, Answered | RunEnded):
            self.question = None
        elif isinstance(event, Asked):
            while typed():  # what was typed before the question does not answer it
                pass
            self.question, self._choice, self._keys = event, "", ""
            self._prompt(event)

    def poll(self) -> None:
        if self.question:
            self._keys += typed()
        while self.question and "\n" in self._keys:
            line, self._keys = self._keys.split("\n", 1)
            self._take(self.question, line.strip())

    def _prompt(self, question: Asked) -> None:
        default = f"Enter, or {duration(question.deadline - time.time())} without an answer, means {question.default}"
        self._say(Line(one_line(f"Type one of: {', '.join(question.choices)}. {default}."), "heading"))

    def _take(self, question: Asked, line: str) -> None:
        word, _, text = (self._choice, "", line) if self._choice else (line or question.default).partition(" ")
        word = word.rstrip(":,.").lower()
        matches = [choice for choice in question.choices if choice.lower().startswith(word)]
        if len(matches) != 1 or (text and matches[0] not in question.takes_text) or (self._choice and not text):
            self._choice = ""
            self._prompt(question)
        elif matches[0] in question.takes_text and not text:
            self._choice = matches[0]
            self._say(Line(one_line(question.takes_text[self._choice]), "heading"))
        else:
            self._post(Command(action="answer", question=question.question, choice=matches[0], text=text.strip()))
            self.question = None
