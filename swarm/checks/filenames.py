"""The source files that a text names."""

import re

from swarm.project.tree import is_safe

_SUFFIXES = "py|js|mjs|cjs|jsx|ts|tsx|go|rs|rb|java|kt|swift|c|h|cpp|hpp|cs|php|lua|sh|html|css|sql"
_FILE = re.compile(
    rf"(?<![\w./\\:~@-])(?:\./)?((?>(?:[\w.-]++/)*)[\w-][\w.-]{{0,80}}\.(?:{_SUFFIXES}))(?![\w/(-]|\.\w)"
)
_PRODUCT = re.compile(r"(?:[A-Z]\w*|node|vue|next|nuxt|react|express|three|d3|chart|p5)\.js")
_MAKES = re.compile(r"\b(?:becomes|generates|outputs|produces|saves|writes)\b(?:(?!\. )[^\n;])*$")


def find_files(text: str) -> list[tuple[int, str]]:
    """Every mention of a source file, with its place."""
    return [
        (found.start(), found[1])
        for found in _FILE.finditer(text)
        if is_safe(found[1])
        and not (_PRODUCT.fullmatch(found[1]) and text[found.start() - 1 : found.start()] != "`")
        and not _is_output(found[1], text[max(0, found.start() - 40) : found.start()])
    ]


def _is_output(path: str, before: str) -> bool:
    """A page that the program makes, as in "it writes report.html" and "OUT/NAME.html"."""
    return path.endswith((".html", ".css", ".sql")) and bool(re.search(r"\b[A-Z]{3,}\b", path) or _MAKES.search(before))
