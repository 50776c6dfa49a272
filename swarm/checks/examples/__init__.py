"""Finds the examples in a text, without a model. A misread example fails right code, so a doubtful one is left out."""

import re
from bisect import bisect_left, bisect_right

from swarm.checks.examples.calls import read_calls
from swarm.checks.examples.commands import read_commands
from swarm.checks.examples.doctests import read_doctests
from swarm.checks.examples.http import is_curl, read_http
from swarm.checks.examples.kinds import Call, Example, Exchange, ShellStep, Span
from swarm.checks.examples.prose import blank
from swarm.checks.examples.transcripts import as_session, read_transcripts

_INVISIBLE = re.compile("\r(?=\n)|^\ufeff")


def read_examples(text: str) -> list[Example]:
    """In the order of the text, with spans that index it as given."""
    examples = sorted(_read(_INVISIBLE.sub("", text)), key=spans_of)
    dropped = [found.start() - count for count, found in enumerate(_INVISIBLE.finditer(text))]

    def moved[Part: (Call, ShellStep, Exchange)](part: Part) -> Part:
        start, end = part.span
        return part.model_copy(update={"span": (start + bisect_right(dropped, start), end + bisect_left(dropped, end))})

    return [
        moved(example)
        if isinstance(example, Call)
        else example.model_copy(update={"steps": [moved(step) for step in example.steps]})  # type: ignore[type-var]
        for example in examples
    ]


def spans_of(example: Example) -> list[Span]:
    return [example.span] if isinstance(example, Call) else [step.span for step in example.steps]


def _read(text: str) -> list[Example]:
    doctests, taken = read_doctests(text)
    text = blank(text, taken)
    runs = read_transcripts(text)
    text = blank(text, [step.span for run in runs for step in run])
    curls = [step for run in runs for step in run if is_curl(step)]
    # Beside curl, the other commands start the service and never end.
    sessions = [session for run in runs if not any(map(is_curl, run)) and (session := as_session(run))]
    others: list[Example] = [*read_commands(text), *read_http(text, curls)]
    text = blank(text, [span for example in others for span in spans_of(example)])
    return [*doctests, *sessions, *others, *read_calls(text)]
