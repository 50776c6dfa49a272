"""What has changed in a folder, as git tells it."""

import os
import re
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from swarm.core.errors import UsageError
from swarm.core.text import shorten

MAX_FILES = 300
MAX_FILE_BYTES = 200_000
_GONE, _LINK = "000000", "120000"  # git's modes
_FETCH = "Fetch more history: git fetch --deepen=50, or --unshallow."


class Change(NamedTuple):
    path: str  # from the folder
    before: str
    after: str


class Changes(NamedTuple):
    files: list[Change]
    skipped: dict[str, str]  # a path -> why


class _Entry(NamedTuple):
    old_path: str | None = None  # if it was a file before
    mode: str = ""  # git's, after the change


class _Skip(Exception):
    pass


def read_changes(folder: Path, commits: str | None, wanted: Callable[[str], bool]) -> Changes:
    """Without `commits`: all that is not committed, staged or not, and new files that are not ignored."""
    _git(folder, "rev-parse", "--show-toplevel")
    old, new = _ends(folder, commits) if commits else (_commit(folder, "HEAD") or _empty_tree(folder), None)
    names = dict(_changed(folder, old, new))
    if new is None:
        names |= dict.fromkeys(_words(_git(folder, "ls-files", "-z", "--others", "--exclude-standard")), _Entry())
    if (count := sum(entry.mode != _GONE for entry in names.values())) > MAX_FILES:
        problem = f"{count:,} files have changed, and the limit is {MAX_FILES}."
        raise UsageError(problem, "Review a subfolder, or fewer commits.")
    changes = Changes([], {})
    for path, (old_path, mode) in sorted(names.items()):
        try:
            if mode in (_GONE, _LINK):
                raise _Skip("it was deleted" if mode == _GONE else "it is a link")
            if not wanted(path):
                raise _Skip("this role does not read it")
            after = _text(_blob(folder, new, path) if new else _file(folder / path))
            if old_path and not after.strip():
                raise _Skip("it is now empty")
        except _Skip as skip:
            changes.skipped[path] = str(skip)
            continue
        try:
            before = _text(_blob(folder, old, old_path)) if old_path and wanted(old_path) else ""
        except _Skip:
            before = ""
        if after.strip() not in ("", before.strip()):
            changes.files.append(Change(path, before, after))
    return changes


def _ends(folder: Path, commits: str) -> tuple[str, str]:
    """`A..B` is what B has and A lacks, as in `git log`. A single commit is what that commit did."""
    names = [name.strip() or "HEAD" for name in re.split(r"\.{2,3}", commits, maxsplit=1)]
    found = [_commit(folder, name) for name in names]
    if "" in found:
        remedy = "Give one commit, or a range: main..HEAD." + f" This clone is shallow. {_FETCH}" * _is_shallow(folder)
        raise UsageError(f"There is no commit {names[found.index('')]!r}.", remedy)
    if len(found) == 1:
        old = _commit(folder, f"{found[0]}^")
    else:
        old = _git(folder, "merge-base", *found, check=False).decode().strip()
    if not old and _is_shallow(folder) and any(_has_parent(folder, commit) for commit in found):
        raise UsageError(f"This clone is shallow, and lacks the commit to compare {commits!r} with.", _FETCH)
    return old or _empty_tree(folder), found[-1]


def _is_shallow(folder: Path) -> bool:
    return _git(folder, "rev-parse", "--is-shallow-repository").strip() == b"true"


def _has_parent(folder: Path, commit: str) -> bool:
    """From the commit's own header, since git otherwise shows the oldest commit of a shallow clone as a first one."""
    return b"\nparent " in _git(folder, "cat-file", "commit", commit).partition(b"\n\n")[0]


def _commit(folder: Path, name: str) -> str:
    asked = ["rev-parse", "--verify", "--quiet", "--end-of-options", f"{name}^{{commit}}"]
    found = _git(folder, *asked, check=False).decode().strip()
    return found if found.isalnum() else ""


def _empty_tree(folder: Path) -> str:
    return _git(folder, "hash-object", "-t", "tree", "--stdin").decode().strip()


def _changed(folder: Path, old: str, new: str | None) -> Iterator[tuple[str, _Entry]]:
    options = ["--raw", "-z", "--find-renames", "--relative", "--ignore-submodules"]
    words = iter(_words(_git(folder, "diff", *options, old, *([new] if new else []), "--", ".")))
    for header in words:
        old_mode, mode, *_, status = header.lstrip(":").split()
        old_path = next(words)
        path = next(words) if status[0] == "R" else old_path
        yield path, _Entry(None if old_mode in (_GONE, _LINK) else old_path, mode)


def _blob(folder: Path, commit: str, path: str) -> bytes:
    _check_size(int(_git(folder, "cat-file", "-s", f"{commit}:./{path}")))
    return _git(folder, "cat-file", "blob", f"{commit}:./{path}")


def _file(path: Path) -> bytes:
    try:
        if os.path.realpath(path) != str(path) or not path.is_file():
            raise _Skip("it is a link or a folder")
        _check_size(path.stat().st_size)
        return path.read_bytes()
    except OSError as error:
        raise _Skip(f"it cannot be read: {error.strerror}") from None


def _check_size(size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise _Skip(f"it is larger than {MAX_FILE_BYTES:,} bytes")


def _text(content: bytes) -> str:
    if b"\0" in content:
        raise _Skip("it is not text")
    return content.decode("utf-8-sig", "replace").replace("\r\n", "\n")


def _words(output: bytes) -> list[str]:
    return [os.fsdecode(word) for word in output.split(b"\0") if word]


def _git(folder: Path, *arguments: str, check: bool = True) -> bytes:
    command = ["git", "-C", str(folder), "--no-optional-locks", "-c", "core.fsmonitor=false", *arguments]
    try:
        done = subprocess.run(command, input=b"", capture_output=True)
    except (OSError, ValueError) as error:
        raise UsageError(f"Cannot run git: {error}.", "Install it, and put it on PATH.") from None
    if check and done.returncode:
        said = shorten(done.stderr.decode(errors="replace"), 300).removeprefix("fatal: ").rstrip(".")
        raise UsageError(f"git cannot read {folder}: {said}.", "Name a folder in a git repository.")
    return done.stdout
