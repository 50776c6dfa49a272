"""Every state that `src/` has been in, as snapshots of changed files in the store."""

import hashlib
import time
import zlib
from collections.abc import Mapping
from typing import NamedTuple

from swarm.project.store import Store

USER = "you"  # the author of snapshots that no task made
UNDO = "(undo)"  # the author of those that only bring back earlier versions
RESULTS = "results"  # the author of what the finished program wrote
BY_HAND = "your edits"  # the label of those that record what the user changed in `src/`
START_OVER = "Start over"  # the label of the one in which the user throws the work away


class Version(NamedTuple):
    hash: str
    mode: int


class File(NamedTuple):
    content: bytes
    mode: int = 0o644

    @property
    def version(self) -> Version:
        return Version(hashlib.sha256(self.content).hexdigest(), self.mode)


class Snapshot(NamedTuple):
    id: int
    time: float
    round: int
    author: str  # a task's id, or USER
    label: str
    on_disk: bool  # False between its commit to the store and the last write to `src/`


class History:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._db = store.db

    def snapshots(self) -> list[Snapshot]:
        return [Snapshot(*row) for row in self._db.execute("SELECT * FROM snapshots ORDER BY id")]

    def head(self) -> int:
        return int(self._db.execute("SELECT coalesce(max(id), 0) FROM snapshots").fetchone()[0])

    def tree(self, snapshot: int) -> dict[str, Version]:
        query = "SELECT path, hash, mode, max(snapshot) FROM changes WHERE snapshot <= ? GROUP BY path"
        return {path: Version(hash, mode) for path, hash, mode, _ in self._db.execute(query, (snapshot,)) if hash}

    def first_tree(self) -> dict[str, Version]:
        """The files as the user had them before any task began."""
        first = next((snapshot.id for snapshot in self.snapshots() if snapshot.author != USER), self.head() + 1)
        return self.tree(first - 1)

    def changed(self, snapshot: int) -> list[str]:
        return [path for (path,) in self._db.execute("SELECT path FROM changes WHERE snapshot = ?", (snapshot,))]

    def file(self, version: Version) -> File:
        (content,) = self._db.execute("SELECT content FROM blobs WHERE hash = ?", (version.hash,)).fetchone()
        return File(zlib.decompress(content), version.mode)

    def file_at(self, path: str, snapshot: int) -> File | None:
        query = "SELECT hash, mode FROM changes WHERE path = ? AND snapshot <= ? ORDER BY snapshot DESC LIMIT 1"
        row = self._db.execute(query, (path, snapshot)).fetchone()
        return self.file(Version(*row)) if row and row["hash"] else None

    def authors(self) -> dict[str, str]:
        """Who changed each path last. A version that an undo brought back is still its writer's."""
        authors: dict[str, str] = {}
        writers: dict[tuple[str, str | None], str] = {}
        query = "SELECT path, hash, author FROM changes JOIN snapshots ON id = snapshot ORDER BY id"
        for path, hash, author in self._db.execute(query):
            authors[path] = writers[path, hash] = writers.get((path, hash), USER) if author == UNDO else author
        return authors

    def edited_by_hand(self) -> set[str]:
        """The paths that the user has changed in `src/` since their own files were last copied over them."""
        query = (
            "SELECT path, label, max(id) FROM changes JOIN snapshots ON id = snapshot WHERE author = ? GROUP BY path"
        )
        return {path for path, label, _ in self._db.execute(query, (USER,)) if label == BY_HAND}

    def spans(self, round: int, task: str | None = None) -> dict[str, tuple[int, int]]:
        """Each path that the tasks of a round changed, or one of them did, with the snapshots before and after."""
        query = (
            "SELECT path, min(id) - 1, max(id) FROM changes JOIN snapshots ON id = snapshot"
            " WHERE round = ? AND author NOT IN (?, ?) AND author = coalesce(?, author) GROUP BY path"
        )
        return {path: (before, after) for path, before, after in self._db.execute(query, (round, USER, UNDO, task))}

    def add(self, files: Mapping[str, File | None], round: int, author: str, label: str, on_disk: bool) -> int:
        """Record a snapshot. None deletes a path."""
        with self._store.transaction():
            snapshot = self.head() + 1
            values = (snapshot, time.time(), round, author, label, on_disk)
            self._db.execute("INSERT INTO snapshots VALUES (?, ?, ?, ?, ?, ?)", values)
            for path, file in files.items():
                hash, mode = file.version if file else (None, 0)
                if file:
                    self._db.execute(
                        "INSERT OR IGNORE INTO blobs VALUES (?, ?)", (hash, zlib.compress(file.content, 1))
                    )
                self._db.execute("INSERT INTO changes VALUES (?, ?, ?, ?)", (snapshot, path, hash, mode))
        return snapshot

    def mark_on_disk(self, snapshot: int) -> None:
        self._db.execute("UPDATE snapshots SET on_disk = 1 WHERE id = ?", (snapshot,))
