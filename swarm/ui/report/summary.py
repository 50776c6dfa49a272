"""What stays in the scrollback when a run ends."""

import shutil
import sys
import textwrap
from collections.abc import Iterator
from itertools import groupby, islice
from pathlib import Path

from rich.console import Console
from rich.text import Text

from swarm.core.invocation import command_line, short_path
from swarm.core.system import join_words
from swarm.core.text import counted, printable
from swarm.project.project import Project
from swarm.ui.report.facts import Report, gather
from swarm.ui.words import MARKS, TERMINAL_STYLES, Line, dollars, duration, one_line

TREE_LINES = 30
ITEMS_SHOWN = 6


def print_summary(project: Project) -> None:
    console = Console(highlight=False)
    with console.capture() as styled:
        for line in _lines(gather(project)):
            console.print(Text(printable(line.text), TERMINAL_STYLES[line.tone]), soft_wrap=True)
    print(styled.get(), end="", flush=True)


def _lines(report: Report) -> Iterator[Line]:
    standing = report.verdict or report.status
    mark, tone = MARKS[standing]
    src = short_path(Path(report.src))
    yield Line("\n" + _wrapped(report.reason, f"{mark} {standing.upper()}  ", 2000), tone)
    if report.files:
        yield Line(f"\n{src}", "heading")
        tree = list(islice(_tree([path.split("/") for path in report.files]), TREE_LINES + 1))
        yield from map(Line, tree[:TREE_LINES])
        if len(tree) > TREE_LINES:
            yield Line(f"… {counted(len(report.files), 'file')} in all", "quiet")
    if report.how_to_run:
        yield from _section("Run it", [join_words(["cd", src]), *report.how_to_run])
    if report.resume and report.status == "unfinished":
        yield from _section("The work so far is saved. To resume", [report.resume])
    yield from _section("Fails", [_item(failure.check, _last_line(failure.detail)) for failure in report.failures])
    unconfirmed = [requirement for requirement in report.requirements if requirement.status == "unconfirmed"]
    yield from _section("Not confirmed", [_item(each.text, each.would_settle) for each in unconfirmed])
    yield from _section("Questions for you", [_item(question) for question in report.questions])
    yield Line(f"\n{_spent(report)}", "quiet")
    written = Path(report.report).exists() and report.status != "running"
    yield Line(f"Report: {short_path(Path(report.report)) if written else command_line('report', report.project)}")


def _section(title: str, items: list[str]) -> Iterator[Line]:
    if items:
        yield Line(f"\n{title}", "heading")
        yield from (Line(f"  {item}") for item in items[:ITEMS_SHOWN])
    if len(items) > ITEMS_SHOWN:
        yield Line(f"  and {len(items) - ITEMS_SHOWN:,} more in the report", "quiet")


def _item(text: str, detail: str = "") -> str:
    lines = [_wrapped(text, "  - "), *([_wrapped(detail, "    ")] if detail else [])]
    return "\n".join(lines).lstrip()


def _wrapped(text: str, lead: str, limit: int = 300) -> str:
    """A terminal would break it in mid-word. A pipe gets it whole."""
    width = max(shutil.get_terminal_size().columns, 40) if sys.stdout.isatty() else sys.maxsize
    wrapper = textwrap.TextWrapper(width, lead, " " * len(lead), break_long_words=False, break_on_hyphens=False)
    return wrapper.fill(one_line(text, limit))


def _last_line(text: str) -> str:
    return text.rstrip().rpartition("\n")[2]


def _tree(paths: list[list[str]], indent: str = "") -> Iterator[str]:
    entries = [(name, list(group)) for name, group in groupby(sorted(paths), key=lambda parts: parts[0])]
    for number, (name, group) in enumerate(entries, 1):
        inside = [parts[1:] for parts in group if len(parts) > 1]
        branch, trunk = ("└── ", "    ") if number == len(entries) else ("├── ", "│   ")
        yield f"{indent}{branch}{one_line(name)}{'/' if inside else ''}"
        yield from _tree(inside, indent + trunk)


def _spent(report: Report) -> str:
    total = report.total
    parts = [f"{report.checks_passed} of {report.checks_total} checks pass"] if report.checks_total else []
    parts += [duration(total.seconds), counted(total.requests, "request")]
    parts.append(f"{total.prompt_tokens:,} tokens in, {total.completion_tokens:,} out")
    return " · ".join([*parts, dollars(total.cost_usd)] if total.cost_usd else parts)
