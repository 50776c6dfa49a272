"""The tasks of a batch, from a JSON list or JSON Lines. One that cannot be read is kept, with the reason."""

import hashlib
import io
import json
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import IO, Any, NamedTuple

from pydantic import Field, StrictInt, StrictStr

from swarm.core.errors import UsageError
from swarm.core.schema import Data, validate
from swarm.core.text import shorten
from swarm.jobs.spool import Spool

MAX_TASKS = 100_000
MAX_FILE_BYTES = 200_000_000
MAX_LIST_CHARACTERS = 20_000_000  # a list, or one line, is parsed whole

_TOO_LARGE = "Split it into several files of JSON Lines."


class Task(Data):
    id: StrictStr | StrictInt
    prompt: str
    shape: dict[str, Any] | None = Field(default=None, alias="schema")
    cwd: str | None = None
    files: list[str] | None = None


class Unreadable(NamedTuple):
    id: str | int | None
    error: str


class Tasks:
    """`name` stays the same when the batch is started again: its file's path, or else a digest of its tasks."""

    def __init__(self, entries: Iterable[tuple[str, Any]], name: str = "") -> None:
        """An entry is a place, such as "Line 3", and what stands there or the error of reading it."""
        self._spool = Spool()
        self._digest = hashlib.sha256()
        try:
            self._take(entries)
        except BaseException:
            self.close()
            raise
        self.name = name or self._digest.hexdigest()

    def close(self) -> None:
        self._spool.close()

    def __len__(self) -> int:
        return len(self._spool)

    def __iter__(self) -> Iterator[Task | Unreadable]:
        return (Task(**item) if isinstance(item, dict) else Unreadable(*item) for item in self._spool.items())

    def _take(self, entries: Iterable[tuple[str, Any]]) -> None:
        first_error, usable = None, False
        for place, data in entries:
            if len(self) == MAX_TASKS:
                raise UsageError(f"The batch has more tasks than the limit of {MAX_TASKS:,}.", _TOO_LARGE)
            try:
                self._add(place, data)
                usable = True
            except UsageError as error:
                first_error = first_error or error
                self._spool.append(Unreadable(_id_of(data), shorten(str(error), 500)))
        if first_error and not usable:
            raise UsageError(f"No task can be read. {shorten(first_error.problem, 500)}", first_error.remedy)
        if not usable:
            raise UsageError("The batch has no tasks.", 'Write one a line: {"id": 1, "prompt": "..."}')

    def _add(self, place: str, data: Any) -> None:
        if isinstance(data, UsageError):
            raise data
        if _id_of(data) is None:
            raise UsageError(f"{place} has no id that is text or a whole number.", 'Write {"id": 1, "prompt": "..."}.')
        key = json.dumps(validate(Task, data, place).id)
        if key in self._spool:
            raise UsageError(f"{place} has the id of an earlier task.", "Give each its own.")
        self._spool.append(data, key)
        self._digest.update(json.dumps(data).encode())


def _id_of(data: Any) -> str | int | None:
    return data["id"] if isinstance(data, dict) and type(data.get("id")) in (str, int) else None


def from_list(tasks: Iterable[Any]) -> Tasks:
    return Tasks(_numbered(tasks))


def from_file(path: Path) -> Tasks:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise _too_large()
        with path.open("rb") as file:
            return from_stream(file, str(path.resolve()) if path.is_file() else "")
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.", "Check the path and its permissions.") from None


def from_stream(stream: IO[bytes], name: str = "") -> Tasks:
    try:
        return Tasks(_entries(io.TextIOWrapper(stream, "utf-8-sig")), name)
    except UnicodeDecodeError:
        raise UsageError("The batch is not UTF-8 text.", "Save it again with the encoding UTF-8.") from None


def _entries(text: IO[str]) -> Iterator[tuple[str, Any]]:
    lines = _lines(text)
    if not (first := next(lines, None)):
        return
    number, line = first
    if line.lstrip().startswith("["):
        whole = "\n" * (number - 1) + line + text.read(MAX_LIST_CHARACTERS)
        if len(whole) > MAX_LIST_CHARACTERS:
            raise UsageError(f"The list is longer than the limit of {MAX_LIST_CHARACTERS:,} characters.", _TOO_LARGE)
        if isinstance(tasks := parse(whole, "The list"), UsageError):
            raise tasks
        yield from _numbered(tasks)
    elif line.strip() == "{":
        raise UsageError("A task is spread over several lines.", "Write each on one line, or put them in a [list].")
    else:
        yield from ((f"Line {number}", parse(line.strip(), f"Line {number}")) for number, line in chain([first], lines))


def _lines(text: IO[str]) -> Iterator[tuple[int, str]]:
    """Those that are not blank, with their numbers."""
    size = 0
    for number, line in enumerate(iter(lambda: text.readline(MAX_LIST_CHARACTERS + 1), ""), 1):
        if len(line) > MAX_LIST_CHARACTERS:
            raise UsageError(f"Line {number} passes the limit of {MAX_LIST_CHARACTERS:,} characters.", _TOO_LARGE)
        if (size := size + len(line)) > MAX_FILE_BYTES:
            raise _too_large()
        line = line.lstrip("\ufeff")  # files that were joined have a mark each
        if line.strip():
            yield number, line


def parse(text: str, place: str) -> Any:
    """The JSON value that a user wrote, or else the UsageError that says what is wrong with it."""
    try:
        return json.loads(text, strict=False)
    except json.JSONDecodeError as error:
        where = f"line {error.lineno}, column {error.colno}" if "\n" in text else f"column {error.colno}"
        curly = text[error.pos : error.pos + 1] in ("“", "”")
        remedy = 'Replace its curly quotes with straight ones (").' if curly else "Correct it."
        return UsageError(f"{place} is not valid JSON: {error.msg} ({where}).", remedy)
    except ValueError, RecursionError:
        return UsageError(f"{place} is nested too deeply, or has too long a number.", "Correct it.")


def _numbered(tasks: Iterable[Any]) -> Iterator[tuple[str, Any]]:
    return ((f"Task {number}", task) for number, task in enumerate(tasks, 1))


def _too_large() -> UsageError:
    return UsageError(f"The batch is larger than the limit of {MAX_FILE_BYTES:,} bytes.", _TOO_LARGE)
