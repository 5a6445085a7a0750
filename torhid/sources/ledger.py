"""What has been fetched from a service so far, so that a rerun goes on where the last one stopped."""

import json
import sqlite3
import threading
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from torhid.errors import TorhidError

FORMAT_VERSION = 1


class Ledger:
    """Notes that outlast a kill. With no `path` they are held in memory.

    A *position* is a whole number that orders a service's posts in time. For each thing asked of the service,
    the ledger has the spans of positions, ``low <= position < high``, whose posts are all stored.
    """

    def __init__(self, path: Path | None) -> None:
        # Threads share the connection, and so would share a transaction and see its unfinished writes.
        self._lock = threading.Lock()
        if path:
            path.parent.mkdir(exist_ok=True)
        try:
            self._db = sqlite3.connect(path or ":memory:", timeout=60, check_same_thread=False)
            (version,) = self._db.execute("PRAGMA user_version").fetchone()
            if version > FORMAT_VERSION:
                raise TorhidError(f"{path} was written by a newer torhid (format {version}). Upgrade torhid.")
            self._db.execute("CREATE TABLE IF NOT EXISTS notes (name TEXT PRIMARY KEY, value TEXT)")
            self._db.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
        except sqlite3.DatabaseError as error:
            raise TorhidError(
                f"Cannot use {path} ({error}). It records what was fetched: without it, no post is lost, "
                "but stored ones may be fetched again."
            ) from None

    def get(self, name: str, default: Any = None) -> Any:
        """Return a note."""
        with self._lock:
            row = self._db.execute("SELECT value FROM notes WHERE name = ?", [name]).fetchone()
        return json.loads(row[0]) if row else default

    def put(self, notes: Mapping[str, Any]) -> None:
        """Write all of these notes or, if killed meanwhile, none."""
        with self._lock, self._db:
            rows = [(name, json.dumps(value)) for name, value in notes.items()]
            self._db.executemany("REPLACE INTO notes VALUES (?, ?)", rows)

    def asked(self) -> list[str]:
        """List the keys that have spans."""
        with self._lock:
            names = self._db.execute("SELECT name FROM notes WHERE name GLOB 'spans *'").fetchall()
        return sorted(name.removeprefix("spans ") for (name,) in names)

    def spans(self, key: str) -> list[list[int]]:
        """Return the stored spans, lowest first. No two touch."""
        spans: list[list[int]] = self.get(f"spans {key}", [])
        return spans

    def with_span(self, keys: Iterable[str], low: int, high: int) -> dict[str, Any]:
        """Return the notes that, once `put`, add this span for each key."""
        notes = {}
        for key in keys if low < high else ():
            merged: list[list[int]] = []
            for start, end in sorted([*self.spans(key), [low, high]]):
                if merged and start <= merged[-1][1]:
                    merged[-1][1] = max(merged[-1][1], end)
                else:
                    merged.append([start, end])
            notes[f"spans {key}"] = merged
        return notes

    def reach(self, key: str, high: int) -> int:
        """Return how far down from `high` everything is stored."""
        return next((start for start, end in self.spans(key) if start < high <= end), high)

    def next_stored(self, key: str, high: int, low: int) -> int:
        """Return where, going down from `high` to `low`, stored posts begin again."""
        return max([low, *(end for _, end in self.spans(key) if end < high)])

    def forget_spans(self) -> None:
        """Take nothing as stored."""
        with self._lock, self._db:
            self._db.execute("DELETE FROM notes WHERE name LIKE 'spans %'")
