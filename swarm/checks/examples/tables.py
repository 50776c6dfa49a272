"""Markdown tables whose rows are examples."""

import re
from collections.abc import Iterator

from swarm.checks.examples.kinds import Span
from swarm.checks.examples.source import literal

_CELL = re.compile(r"""\|((?>(?:`[^`]{0,500}+`|"[^"]{0,500}+"|[^|])+))""")
_RESULT = re.compile(r"result|output|expect|return|value|answer|gives", re.IGNORECASE)
_NOT_RESULT = re.compile(r"wrong|actual|current|now|got|cost|time|size|length|default", re.IGNORECASE)


def read_rows(text: str) -> Iterator[tuple[str, Span, Span]]:
    """For each row: what may be a call, the span of the cells that spell it, and the span of its result."""
    for table in re.finditer(r"(?m)(?:^[ \t]*+\|.*\n?)+", text):
        header, *rows = (_cells(row[0], table.start() + row.start()) for row in re.finditer(r".+", table[0]))
        titles = [text[start:end] for start, end in header]
        named = [n for n, title in enumerate(titles) if n and _RESULT.search(title) and not _NOT_RESULT.search(title)]
        column = named[0] if len(named) == 1 else 1 if len(titles) == 2 and not _NOT_RESULT.search(titles[1]) else 0
        # Under the titles `a`, `b` and `add(a, b)`, the cells of a row are the arguments.
        signature = re.fullmatch(r"(\w+)\((.+)\)", titles[-1]) if titles else None
        for row in (row for row in [header, *rows] if len(row) == len(titles)):
            cells = [text[start:end] for start, end in row]
            if signature and signature[2].replace(" ", "").split(",") == titles[:-1]:
                if all((found := literal(cell, 0)) and found.end == len(cell) for cell in cells[:-1]):
                    yield f"{signature[1]}({', '.join(cells[:-1])})", (row[0][0], row[-2][1]), row[-1]
            elif column:
                yield cells[column - 1], row[column - 1], row[column]


def _cells(row: str, offset: int) -> list[Span]:
    if "\\|" in row:
        return []
    cells = [
        (offset + cell.end() - len(cell[1].lstrip(" `")), cell[1].strip(" `")) for cell in _CELL.finditer(row.rstrip())
    ]
    return [(start, start + len(content)) for start, content in cells]
