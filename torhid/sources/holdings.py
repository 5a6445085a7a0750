"""The posts that a source has fetched, with its ledger: in an archive folder, or else in memory."""

from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from typing import Any

import polars as pl
from filelock import BaseFileLock, FileLock, Timeout

from torhid.archive import Archive, MemoryPart
from torhid.archive.store import Store
from torhid.posts import SCHEMA
from torhid.sources.ledger import Ledger
from torhid.sources.patience import Patience


class Holdings:
    """Keeps posts and the ledger in step, wherever a kill falls."""

    def __init__(self, folder: str | PathLike[str] | None, name: str) -> None:
        self._name = name
        self.store = None if folder is None else Store(folder, create=True)
        self.ledger = Ledger(None if self.store is None else self.store.folder / "live" / f"{name}.sqlite")
        self._frame = pl.DataFrame(schema=SCHEMA)

    @contextmanager
    def claimed(self, patience: Patience) -> Iterator[None]:
        """Wait until no other run fetches from this service into the archive: both would buy the same."""
        if self.store is None:
            yield
            return
        lock = FileLock(self.store.folder / "live" / f"{self._name}.lock")
        if not _acquired(lock):
            with patience.waiting(f"Another run is collecting into {self.store.folder}"):
                while not _acquired(lock):
                    patience.pause()
        try:
            if pending := self.ledger.get("pending"):
                was_stored = self.store.holds([pending["witness"]])[0]
                self.ledger.put({**(pending["notes"] if was_stored else {}), "pending": None})
            if not len(self.store):
                self.ledger.forget_spans()
            yield
        finally:
            lock.release()

    def archive(self) -> Archive:
        """Return all posts."""
        return Archive([MemoryPart(self._frame)]) if self.store is None else self.store.open()

    def allowed(self, posts: pl.DataFrame) -> pl.DataFrame:
        """Drop the posts that a removal keeps out."""
        return posts if self.store is None else self.store.allowed(posts)

    def unseen(self, posts: pl.DataFrame) -> pl.DataFrame:
        """Keep the posts that are neither held nor removed, once each."""
        posts = self.allowed(posts).unique("id", keep="first", maintain_order=True)
        if self.store is None:
            return posts.join(self._frame, on="id", how="anti", maintain_order="left")
        return posts.filter(~self.store.holds(posts["id"]))

    def keep(self, unseen: pl.DataFrame, notes: dict[str, Any]) -> None:
        """Store a page, and the ledger's notes on it."""
        if self.store is None:
            self._frame = pl.concat([self._frame, unseen], how="diagonal_relaxed")
        elif len(unseen):
            # After a kill in between, this one post tells whether the page was stored.
            self.ledger.put({"pending": {"witness": unseen["id"][0], "notes": notes}})
            self.store.add(unseen)
        self.ledger.put({**notes, "pending": None})


def _acquired(lock: BaseFileLock) -> bool:
    try:
        lock.acquire(timeout=0)
    except Timeout:
        return False
    return True
