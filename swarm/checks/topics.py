"""Which requirement an example is about, when it is given apart from the goal."""

import re
import shlex
from collections.abc import Iterator, Sequence

from swarm.checks.examples.kinds import Call, Example, HttpSession

LABEL_WORDS = 3


def requirement_of(example: Example, label: str, requirements: Sequence[str]) -> int | None:
    """The first that holds the words of its label, or else the one that names most of it. A tie counts for none."""
    if labelled := _holding(label, requirements):
        return labelled[0]
    marks = [(re.compile(rf"(?<![\w-]){mark}"), weight) for mark, weight in _marks(example)]
    scores = [sum(weight for mark, weight in marks if mark.search(text)) for text in requirements]
    best = max(scores, default=0)
    return scores.index(best) if best and scores.count(best) == 1 else None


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


def _marks(example: Example) -> Iterator[tuple[str, int]]:
    """Patterns for what a requirement about it would name, each with a weight for how much that tells."""
    if isinstance(example, Call):
        for name in set(re.findall(r"(\w+)\(", example.expression)):
            yield from [(rf"{name}\b", 1), (rf"{name}\(", 1)]
        if example.raises:
            yield rf"{re.escape(example.raises)}\b", 4
    elif isinstance(example, HttpSession):
        last = example.steps[-1]
        path = re.sub(r"/\d+\b", r"/[^/ ]+", re.escape(last.path.partition("?")[0]))
        yield rf"{last.method} {path}(?![\w/])", 1
    else:
        last_command = example.steps[-1].command
        for script, subcommand in re.findall(r"(\w+\.(?:py|js))\b(?: ([a-z]+)\b)?", last_command):
            yield from [(re.escape(script), 1), *[(rf"{subcommand}\b", 2)] * bool(subcommand)]
        yield from ((rf"{option}(?![\w-])", 4) for option in re.findall(r"(?<= )--?[a-zA-Z][\w-]*", last_command))
