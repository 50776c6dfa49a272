"""Constants that a goal spells out. A model that is asked for one function at a time tends to leave them out."""

import re
from bisect import bisect
from collections.abc import Iterator

from swarm.checks.examples.source import literal
from swarm.checks.filenames import find_files
from swarm.project.records import Plan

_ASKED = re.compile(r"(?i)\b(?:an?|with|has|have|adds?|defines?|exports?) (?:[\w-]{1,20} )?constants?:? ")
_NAME = re.compile(r"`?(?P<name>[A-Z][A-Z\d_]{0,80})(?P<type>: ?(?:int|float|str|bool|list|dict|tuple|set))? ?= ?")
# The value must be whole: 60 is not that of `60 * 60`, of `60,000` or of `60 MB`.
_END = re.compile(r"`?(?:,? and |[.,;]?(?:$|\n)|[.,;] | (?=(?:that|which|in|to)\b))")


def stated_constants(plan: Plan, path: str) -> dict[str, str]:
    """The assignments that belong at the top of `path`, by name."""
    found: dict[str, str] = {}
    home = plan.entry
    for text in plan.requirements:
        files = find_files(text)
        for asked in () if re.search(r"(?i)\b(?:class|enum)\b", text) else _ASKED.finditer(text):
            # The file named last before it in the sentence, or else the first after it.
            nearest = max(0, bisect(files, (asked.start(),)) - 1)
            if path == (files[nearest][1] if files else home):
                found.update(_assignments(text, asked.end()))
        home = files[-1][1] if files else home
    return found


def _assignments(text: str, at: int) -> Iterator[tuple[str, str]]:
    while (
        (name := _NAME.match(text, at))
        and (value := literal(text, name.end()))
        and (end := _END.match(text, value.end))
    ):
        yield name["name"], f"{name['name']}{name['type'] or ''} = {value.source}"
        at = end.end()
