"""Where a project stands, read with one query, so that a thousand of them can be listed at once."""

import os
import sqlite3
from contextlib import closing
from typing import NamedTuple
from urllib.parse import quote

from swarm.project.migrations import MIGRATIONS
from swarm.project.project import Project

_QUERY = """
SELECT (SELECT json_extract(value, '$.goal') FROM state WHERE key = 'Order'),
       (SELECT json_extract(value, '$.verdict') FROM state WHERE key = 'Outcome'),
       (SELECT count(*) FROM tasks WHERE status NOT IN ('pending', 'running')),
       (SELECT count(*) FROM tasks),
       (SELECT id FROM tasks WHERE status IN ('pending', 'running') ORDER BY status = 'pending', position LIMIT 1),
       (SELECT time FROM events ORDER BY id DESC LIMIT 1)
"""


class Glance(NamedTuple):
    name: str
    status: str  # running, finished, unfinished, empty or damaged
    goal: str | None = None
    verdict: str | None = None
    tasks_done: int = 0
    tasks_total: int = 0
    current_task: str | None = None
    updated: float | None = None  # Unix time
    problem: str | None = None  # why it is damaged


def glance(project: Project) -> Glance:
    """Changes nothing, and never raises for a project that cannot be read."""
    store = f"{project.root}/_state.db"
    try:
        # Without a write-ahead log nobody has the store open, and SQLite need not set up its shared memory.
        in_use = os.path.exists(f"{store}-wal")  # noqa: PTH110
        running = in_use and project.is_running
        # Not `as_uri`, which is slow to start: it imports an HTTP client.
        uri = f"file:{quote(os.fsencode(store), safe='')}?{'mode=ro' if in_use else 'immutable=1'}"
        with closing(sqlite3.connect(uri, uri=True, timeout=1)) as db:
            if db.execute("PRAGMA user_version").fetchone()[0] > len(MIGRATIONS):
                return Glance(project.name, "damaged", problem="it was written by a newer swarm")
            goal, verdict, *progress = db.execute(_QUERY).fetchone()
    except (sqlite3.Error, OSError) as error:
        return Glance(project.name, "damaged", problem=f"_state.db cannot be read: {error}")
    status = "running" if running else "finished" if verdict else "empty" if goal is None else "unfinished"
    return Glance(project.name, status, goal, verdict, *progress)
