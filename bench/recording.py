"""Streamed chat completions as the replay proxy keeps them."""

import hashlib
import json
import sqlite3
from dataclasses import dataclass
from pathlib import Path
from typing import Any

DONE = "[DONE]"


@dataclass
class Chunk:
    """One event of a stream, or a whole reply that was not streamed."""

    data: str
    text: str = ""
    finished: bool = False
    failed: bool = False
    read: int | None = None  # prompt tokens that the server computed, where it says so
    written: int | None = None

    @classmethod
    def parse(cls, data: str) -> Chunk:
        if data == DONE:
            return cls(data)
        try:
            fields = json.loads(data)
            choice = (fields.get("choices") or [{}])[0]
            delta = choice.get("delta") or {}
            text = "".join(delta.get(key) or "" for key in ("reasoning", "reasoning_content", "content"))
            return cls(data, text, bool(choice.get("finish_reason")), "error" in fields, *_counts(fields))
        except ValueError, AttributeError, LookupError, TypeError:
            return cls(data, failed=True)


def _counts(fields: dict[str, Any]) -> tuple[int | None, int | None]:
    if timings := fields.get("timings"):
        return timings.get("prompt_n"), timings.get("predicted_n")
    if progress := fields.get("prompt_progress"):
        return progress["total"] - progress["cache"], None
    usage = fields.get("usage") or {}
    return usage.get("prompt_tokens"), usage.get("completion_tokens")


def cost(chunks: list[Chunk]) -> tuple[int, int]:
    """Tokens read and written. A stream that was cut short has no count, but it has a token in each chunk."""
    read = max((chunk.read or 0 for chunk in chunks), default=0)
    written = max((chunk.written or 0 for chunk in chunks), default=0)
    return read, written or sum(bool(chunk.text) for chunk in chunks)


def is_whole(chunks: list[Chunk]) -> bool:
    return any(chunk.finished for chunk in chunks)


class Recordings:
    """Replies by the exact body of their request."""

    def __init__(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        self._db = sqlite3.connect(path, isolation_level=None)
        self._db.execute("CREATE TABLE IF NOT EXISTS replies (key TEXT PRIMARY KEY, request BLOB, chunks TEXT)")

    def get(self, request: bytes) -> list[Chunk]:
        row = self._db.execute("SELECT chunks FROM replies WHERE key = ?", [_key(request)]).fetchone()
        return [Chunk.parse(data) for data in json.loads(row[0])] if row else []

    def put(self, request: bytes, chunks: list[Chunk]) -> None:
        """Keep a reply, or the start of one. Errors are not kept."""
        if any(chunk.failed for chunk in chunks) or not any(chunk.text or chunk.finished for chunk in chunks):
            return
        events = json.dumps([chunk.data for chunk in chunks if chunk.data != DONE])
        self._db.execute("REPLACE INTO replies VALUES (?, ?, ?)", [_key(request), request, events])

    def close(self) -> None:
        self._db.close()


def _key(request: bytes) -> str:
    return hashlib.sha256(request).hexdigest()
