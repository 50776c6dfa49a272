"""`src/`, kept in step with its history. The store commits first, so a kill at any moment can be finished."""

import difflib
import functools
import stat
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

from swarm.core.errors import UsageError
from swarm.core.files import write_atomic
from swarm.core.system import flush_disks
from swarm.project import tree
from swarm.project.history import BY_HAND, USER, File, History
from swarm.project.store import Store

BOM = "\ufeff"
BULK_FILES = 100  # more new files than this are flushed together: one by one, a large tree would take a minute


class Workspace:
    def __init__(self, root: Path, store: Store) -> None:
        self.root = root
        self.history = History(store)
        self._store = store

    def paths(self) -> list[str]:
        return sorted(self.history.tree(self.history.head()))

    def users_paths(self) -> set[str]:
        """The files that are there as the user gave or left them."""
        authors = self.history.authors()
        return {path for path in self.paths() if authors[path] == USER}

    def read(self, path: str, snapshot: int | None = None) -> str:
        """A file's text with `\\n` line ends, or "" if there is none. Bytes that are not UTF-8 survive `encode`."""
        file = self._on_disk(path) if snapshot is None else self.history.file_at(path, snapshot)
        return _decode(file.content).removeprefix(BOM).replace("\r\n", "\n") if file else ""

    def encode(self, path: str, text: str) -> File:
        """`text` as the next version of `path`, with the line ends, byte-order mark and mode that it has."""
        old = self._on_disk(path) or File(b"")
        return File(_in_style_of(_decode(old.content), text).encode("utf-8", "surrogateescape"), old.mode)

    def commit(
        self,
        files: Mapping[str, File | None],
        round: int,
        author: str,
        label: str,
        checkpoint: Callable[[], None] = lambda: None,
    ) -> list[str]:
        """Change files (None deletes), in one transaction with `checkpoint`. Returns the paths that changed.

        A file that the user has edited since the last `sync` keeps their version.
        """
        self._refuse_escapes(files)
        head = self.history.tree(self.history.head())
        changes = {path: file for path, file in files.items() if (file and file.version) != head.get(path)}
        with self._store.transaction():
            checkpoint()
            snapshot = self.history.add(changes, round, author, label, on_disk=False) if changes else None
        if snapshot and (kept := self._write_out(snapshot)):
            self.history.add({path: self._on_disk(path) for path in kept}, round, USER, BY_HAND, on_disk=True)
        return sorted(changes)

    def sync(self, round: int) -> list[str]:
        """Finish a write that was cut short, then record the user's own edits. Returns the paths that they changed."""
        self.root.mkdir(parents=True, exist_ok=True)
        for leftover in self.root.parent.glob(".writing-*"):
            leftover.unlink()
        for snapshot in self.history.snapshots():
            if not snapshot.on_disk:
                self._write_out(snapshot.id)
        head = self.history.tree(self.history.head())
        found = ((path, self._on_disk(path)) for path in {*head, *tree.walk(self.root)})
        edits = {path: file for path, file in found if (file and file.version) != head.get(path)}
        if edits:
            self.history.add(edits, round, USER, BY_HAND, on_disk=True)
        return sorted(edits)

    def _write_out(self, snapshot: int) -> list[str]:
        """Returns the paths left alone because the user has changed them."""
        before, after = self.history.tree(snapshot - 1), self.history.tree(snapshot)
        kept, changed = [], self.history.changed(snapshot)
        in_bulk = len(changed) > BULK_FILES and flush_disks is not None
        # Deletions go first: a folder may be giving its name to a file.
        for path in sorted(changed, key=lambda path: path in after):
            file = self._on_disk(path)
            current = file and file.version
            if current == after.get(path):
                continue
            new = self.history.file(after[path]) if in_bulk and path not in before else None
            if new and (not file or new.content.startswith(file.content)):  # a beginning is what a crash leaves
                write_file(self.root / path, new)
            elif current != before.get(path):
                kept.append(path)
            elif path in after:
                write_atomic(self.root / path, *self.history.file(after[path]), staging=self.root.parent)
            else:
                self._delete(self.root / path)
        if in_bulk and flush_disks:
            flush_disks()
        self.history.mark_on_disk(snapshot)
        return kept

    def _delete(self, file: Path) -> None:
        file.unlink()
        for folder in file.parents:
            if folder == self.root or any(folder.iterdir()):
                break
            folder.rmdir()

    def _on_disk(self, path: str) -> File | None:
        file = self.root / path
        return read_file(file) if file.is_file() and not file.is_symlink() else None

    def _refuse_escapes(self, paths: Iterable[str]) -> None:
        root, resolved = self.root.resolve(), functools.cache(Path.resolve)  # a tree has far fewer folders than files
        for path in paths:
            given = Path(path)
            file = root / given
            is_plain = not given.anchor and {".git", ".."}.isdisjoint(given.parts)
            if not is_plain or file.is_symlink() or resolved(file.parent) != file.parent:
                remedy = "Remove any link on the way to it."
                raise UsageError(f"{path!r} is not a plain path inside {self.root}.", remedy)


def read_file(path: Path) -> File:
    return File(path.read_bytes(), stat.S_IMODE(path.stat().st_mode))


def write_file(path: Path, file: File) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)
    path.write_bytes(file.content)
    path.chmod(file.mode)


def _decode(content: bytes) -> str:
    return content.decode("utf-8", "surrogateescape")


def _in_style_of(old: str, new: str) -> str:
    """Lines that did not change keep their own end; new ones get the file's usual end."""
    mark = BOM if old.startswith(BOM) else ""
    if "\r\n" not in old:
        return mark + new
    old_lines, (*lines, unended) = old.removeprefix(BOM).split("\n")[:-1], new.split("\n")
    usual = "\r" if 2 * old.count("\r\n") >= old.count("\n") else ""
    styled = [line + usual for line in lines]
    matcher = difflib.SequenceMatcher(None, [line.removesuffix("\r") for line in old_lines], lines)
    for source, target, size in matcher.get_matching_blocks():
        styled[target : target + size] = old_lines[source : source + size]
    return mark + "\n".join([*styled, unended])
