"""Single questions, on stderr: questionary's where the terminal can show them, and plain lines elsewhere."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Protocol

from swarm.core.errors import Interrupted
from swarm.core.text import printable

Check = Callable[[str], str | None]  # what is wrong with an answer, if anything
Options = dict[str, str]  # the value that is returned -> its label


def anything(answer: str) -> None:
    return None


def required(answer: str) -> str | None:
    return None if answer else "An answer is needed."


class Prompts(Protocol):
    def text(self, question: str, default: str = "", check: Check = anything) -> str: ...

    def lines(self, question: str, check: Check = anything) -> str: ...

    def select(self, question: str, options: Options, default: str | None = None) -> str: ...

    def several(self, question: str, options: Options) -> list[str]:
        """At least one."""

    def confirm(self, question: str, default: bool) -> bool: ...


@contextmanager
def asking() -> Iterator[Prompts]:
    """Ctrl+C or the end of input raises Interrupted."""
    try:
        yield _best_prompts()
    except KeyboardInterrupt, EOFError:
        raise cancelled() from None


def cancelled() -> Interrupted:
    return Interrupted("Cancelled. Nothing was changed.")


def say(text: str = "") -> None:
    print(printable(text), file=sys.stderr, flush=True)


def _best_prompts() -> Prompts:
    from swarm.ui.wizard.plain import PlainPrompts

    if not (sys.stdin.isatty() and sys.stderr.isatty()) or os.environ.get("TERM") in ("dumb", "unknown"):
        return PlainPrompts()

    from swarm.ui.wizard.menus import MenuPrompts

    try:
        return MenuPrompts()
    except Exception:  # Git Bash has no Windows console, and the error's class cannot be imported on other systems
        return PlainPrompts()
