"""A bounded profile of each `--input`, so that the model uses the real columns and fields."""

import codecs
import csv
import io
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from swarm.core.text import fenced, shorten
from swarm.project import tree

SAMPLE_BYTES, JSON_BYTES = 64_000, 5_000_000
ROWS, FILES, TEXT_CHARACTERS = 3, 12, 3000


def profile_inputs(inputs: Sequence[Path]) -> str:
    files = [(path.name, path) for path in inputs if path.is_file()]
    files += [(f"{path.name}/{name}", path / name) for path in inputs for name in tree.walk(path)]
    profiles = [_profile(name, path) for name, path in files[:FILES] if not tree.is_secret(name)]
    return "\n\n".join([*profiles, *([f"There are {len(files) - FILES} more files."] if len(files) > FILES else [])])


def _profile(name: str, path: Path) -> str:
    with path.open("rb") as file:
        start = file.read(JSON_BYTES if path.suffix.lower() == ".json" else SAMPLE_BYTES)
    encoding = _encoding(start)
    text = start.decode(encoding, "replace").replace("\r\n", "\n").replace("\r", "\n")
    if "\0" in text:
        return f"The input {name} is a binary file."
    heading = f"The input {name}" + f" (encoding {encoding})" * (encoding != "utf-8")
    if path.suffix.lower() in (".csv", ".tsv"):
        return f"{heading} {_table(text.rpartition(chr(10))[0] if len(start) == SAMPLE_BYTES else text)}"
    try:
        shape = json.dumps(_sample(json.loads(text)), ensure_ascii=False)
        return f"{heading} has this shape:\n{fenced(shape[:TEXT_CHARACTERS])}"
    except ValueError, RecursionError:
        return f"{heading} begins:\n{fenced(text[:TEXT_CHARACTERS])}"


def _encoding(start: bytes) -> str:
    if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    try:
        codecs.getincrementaldecoder("utf-8")().decode(start)  # the sample may end inside a character
    except UnicodeDecodeError:
        return "cp1252"
    return "utf-8-sig" if start.startswith(codecs.BOM_UTF8) else "utf-8"


def _table(text: str) -> str:
    beginning = fenced("\n".join(line[:400] for line in text.split("\n")[: ROWS + 1]))
    try:
        tables = {mark: list(filter(None, csv.reader(io.StringIO(text), delimiter=mark))) for mark in ",;\t|"}
        separator = max(tables, key=lambda mark: _regularity(tables[mark]))
        header, *rows = tables[separator]
    except csv.Error, ValueError:
        return f"begins:\n{beginning}"
    columns = (f"{name!r} ({_kind([row[i] for row in rows if len(row) > i])})" for i, name in enumerate(header[:60]))
    listed = ", ".join(columns)[:TEXT_CHARACTERS]
    return f"has the separator {separator!r} and the columns {listed}. It begins:\n{beginning}"


def _regularity(rows: list[list[str]]) -> tuple[bool, int, int]:
    """The true separator splits the header, and gives the most rows its width. Decimal commas do not."""
    width = len(rows[0]) if rows else 0
    return width > 1, sum(len(row) == width for row in rows), width


def _kind(cells: list[str]) -> str:
    if not (filled := [cell.strip().lstrip("+-") for cell in cells if cell.strip()]):
        return "empty"
    marks = {"": "integer", ".": "number", ",": "number with a decimal comma"}
    kind = next((kind for mark, kind in marks.items() if all(c.replace(mark, "", 1).isdigit() for c in filled)), "text")
    return kind + ", with gaps" * (len(filled) < len(cells))


def _sample(value: Any) -> Any:
    """Every key, but of a list only the start, and the first items that bring new keys."""
    if isinstance(value, dict):
        return {key: _sample(inner) for key, inner in list(value.items())[:40]}
    if isinstance(value, list):
        shown: list[Any] = []
        seen: set[str] = set()
        for item in value:
            keys = set(item) if isinstance(item, dict) else set()
            if len(shown) < 2 or (keys - seen and len(shown) < 5):
                shown.append(_sample(item))
                seen |= keys
        return shown
    return shorten(value, 60) if isinstance(value, str) else value
