"""Which requirement an example is about, when it is given apart from the goal."""

import re
import shlex
from collections.abc import Sequence

from swarm.checks.examples.kinds import Call, Example, HttpSession

LABEL_WORDS = 3


def requirement_of(example: Example, label: str, requirements: Sequence[str]) -> int | None:
    """The first that holds the words of its label, or else the first that names what is particular to it."""
    if labelled := _holding(label, requirements):
        return labelled[0]
    patterns = (rf"(?<![\w-]){re.escape(name)}(?![\w/-])" for name in _names(example))
    return next((at for each in patterns for at, text in enumerate(requirements) if re.search(each, text)), None)


def option_for(index: int, requirements: Sequence[str]) -> str:
    """The `--example` that `requirement_of` gives to this requirement."""
    if len(requirements) == 1:
        return "--example"
    words = _words(requirements[index])
    labels = (" ".join(words[:count]) for count in range(LABEL_WORDS, len(words)))
    label = next((each for each in labels if _holding(each, requirements)[0] == index), " ".join(words))
    return f"--example {shlex.quote(f'{label}: ...')}"


def _holding(label: str, requirements: Sequence[str]) -> list[int]:
    wanted, *texts = (f" {' '.join(_words(text.lower()))} " for text in (label, *requirements))
    return [at for at, text in enumerate(texts) if wanted.strip() and wanted in text]


def _words(text: str) -> list[str]:
    return re.findall(r"\w+(?:\.\w+)*", text)


def _names(example: Example) -> list[str]:
    """The most telling first."""
    if isinstance(example, Call):
        return [*filter(None, [example.raises]), example.expression.partition("(")[0]]
    if isinstance(example, HttpSession):
        return [f"{step.method} {step.path}" for step in reversed(example.steps)]
    commands = " ".join(step.command for step in example.steps)
    return [*re.findall(r"(?<= )--[\w-]+", commands), *re.findall(r"\w+\.(?:py|js)\b", commands)]
