"""`_state.db`: shared state, tasks, events, commands and the request journal."""

import functools
import json
import sqlite3
import time
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import NamedTuple

from swarm.core.events import Activity, Command, Event, RequestFinished, RunStarted, TaskStatus
from swarm.core.schema import Data
from swarm.project.database import open_database, transaction
from swarm.project.migrations import MIGRATIONS
from swarm.project.records import Task, Usage

ACTIVITY_SECONDS = 0.25


class Logged(NamedTuple):
    id: int
    time: float
    event: Event


class Stretch(NamedTuple):
    first_event: int
    began: float
    ended: float
    closed: bool  # by a RunEnded


class Store:
    def __init__(self, path: Path) -> None:
        self.db = open_database(path, MIGRATIONS)
        self._last_activity = ("", 0.0)

    def close(self) -> None:
        self.db.close()

    def fold_log(self) -> None:
        """Moves the write-ahead log into the file, so that a copy of the file alone is whole."""
        with suppress(sqlite3.Error):
            self.db.execute("PRAGMA wal_checkpoint(PASSIVE)")

    def transaction(self) -> AbstractContextManager[None]:
        return transaction(self.db)

    # Shared state: one value a type, stored under the name of its class.

    def get[D: Data](self, kind: type[D]) -> D | None:
        row = self.db.execute("SELECT value FROM state WHERE key = ?", (kind.__name__,)).fetchone()
        return kind.model_validate_json(row[0]) if row else None

    def put(self, value: Data) -> None:
        self.db.execute("REPLACE INTO state VALUES (?, ?)", (type(value).__name__, value.model_dump_json()))

    def forget(self, *kinds: type[Data]) -> None:
        self.db.executemany("DELETE FROM state WHERE key = ?", [(kind.__name__,) for kind in kinds])

    # Tasks of the current round.

    def tasks(self) -> list[Task]:
        rows = self.db.execute("SELECT id, role, status, handoff, seconds, started FROM tasks ORDER BY position")
        return [Task(**row) for row in rows]

    def add_task(self, task: str, role: str) -> None:
        query = "INSERT OR IGNORE INTO tasks (id, role, position) SELECT ?, ?, count(*) FROM tasks"
        self.db.execute(query, (task, role))

    def clear_tasks(self) -> None:
        self.db.execute("DELETE FROM tasks")

    def start_task(self, task: str) -> None:
        self.db.execute("UPDATE tasks SET status = 'running', started = ? WHERE id = ?", (time.time(), task))

    def reset_task(self, task: str) -> None:
        """For one that is to be done again, or that a kill left running."""
        self.db.execute("UPDATE tasks SET status = 'pending', started = NULL WHERE id = ?", (task,))

    def end_task(self, task: str, status: TaskStatus, handoff: str = "") -> None:
        self.db.execute(
            "UPDATE tasks SET status = ?, handoff = ?, seconds = seconds + coalesce(? - started, 0), started = NULL"
            " WHERE id = ?",
            (status, handoff, time.time(), task),
        )

    # Events.

    def record(self, event: Event) -> None:
        now = time.time()
        if not isinstance(event, Activity):
            values = (now, type(event).__name__, event.model_dump_json())
            self.db.execute("INSERT INTO events (time, kind, data) VALUES (?, ?, ?)", values)
        elif event.phase != self._last_activity[0] or now - self._last_activity[1] >= ACTIVITY_SECONDS:
            self._last_activity = (event.phase, now)
            self.put(event)

    def events(self, after: int = 0, last: int = -1, kind: type[Event] | None = None) -> list[Logged]:
        """The events after an id, oldest first. `last` keeps only so many of the newest."""
        where, values = ("AND kind = ?", [kind.__name__]) if kind else ("", [])
        query = f"SELECT * FROM events WHERE id > ? {where} ORDER BY id DESC LIMIT ?"
        rows = self.db.execute(query, (after, *values, last)).fetchall()
        return [Logged(row["id"], row["time"], _event(row["kind"], row["data"])) for row in reversed(rows)]

    def latest[E: Event](self, kind: type[E], after: int = 0) -> E | None:
        return next((event for _, _, event in self.events(after, 1, kind) if isinstance(event, kind)), None)

    def count(self, kind: type[Event], after: int = 0) -> int:
        query = "SELECT count(*) FROM events WHERE kind = ? AND id > ?"
        return int(self.db.execute(query, (kind.__name__, after)).fetchone()[0])

    def last_event_id(self) -> int:
        return int(self.db.execute("SELECT coalesce(max(id), 0) FROM events").fetchone()[0])

    def stretches(self) -> list[Stretch]:
        """Each time that the current round has run. One that was killed, or still runs, reaches to its last event."""
        stretches: list[Stretch] = []
        until = self.last_event_id() + 1
        for first, began, event in reversed(self.events(kind=RunStarted)):
            query = "SELECT time FROM events WHERE kind = 'RunEnded' AND id > ? AND id < ?"
            end = self.db.execute(query, (first, until)).fetchone()
            last = end or self.db.execute("SELECT time FROM events WHERE id < ? ORDER BY id DESC", (until,)).fetchone()
            stretches.append(Stretch(first, began, last["time"], closed=end is not None))
            until = first
            if isinstance(event, RunStarted) and not event.resumed:
                break
        return stretches[::-1]

    # Commands, from a view to the engine.

    def post(self, command: Command) -> None:
        self.db.execute("INSERT INTO commands (data) VALUES (?)", (command.model_dump_json(),))

    def take_commands(self) -> list[Command]:
        rows = self.db.execute("SELECT id, data FROM commands ORDER BY id").fetchall()
        if rows:
            self.db.execute("DELETE FROM commands WHERE id <= ?", (rows[-1]["id"],))
        return [Command.model_validate_json(row["data"]) for row in rows]

    # The journal of finished requests.

    def journalled(self, key: str) -> str | None:
        row = self.db.execute("SELECT reply FROM journal WHERE key = ?", (key,)).fetchone()
        return row[0] if row else None

    def last_reply(self) -> tuple[str, str] | None:
        """The unit and the text of the request that finished last."""
        row = self.db.execute("SELECT unit, reply FROM journal ORDER BY rowid DESC LIMIT 1").fetchone()
        return (row["unit"], json.loads(row["reply"]).get("text", "")) if row else None

    def journal(self, key: str, round: int, role: str, done: RequestFinished, cost_usd: float, reply: str) -> None:
        where = (key, round, time.time(), done.task, role, done.unit, done.attempt)
        spent = (done.prompt_tokens, done.completion_tokens, done.seconds, cost_usd)
        with self.transaction():
            self.db.execute("REPLACE INTO journal VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", (*where, *spent, reply))
            self.record(done)

    def usage(self, round: int) -> list[Usage]:
        rows = self.db.execute(
            "SELECT task, role, count(*) AS requests, sum(prompt_tokens) AS prompt_tokens,"
            " sum(completion_tokens) AS completion_tokens, sum(seconds) AS seconds, sum(cost_usd) AS cost_usd"
            " FROM journal WHERE round = ? GROUP BY task, role",
            (round,),
        )
        return [Usage(**row) for row in rows]


@functools.cache
def _event_kinds() -> dict[str, type[Event]]:
    return {kind.__name__: kind for kind in Event.__subclasses__()}


def _event(kind: str, data: str) -> Event:
    return _event_kinds()[kind].model_validate_json(data)
