"""What a follower leaves on disk: the matches, the no-matches, the log, and the state to go on from."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import polars as pl
from filelock import FileLock, Timeout

from torhid.archive import Archive
from torhid.archive.archive import to_pandas
from torhid.archive.store import Store
from torhid.errors import TorhidError
from torhid.follow.keywords import Change
from torhid.readers.account import Account
from torhid.sources.feed import Batch
from torhid.sources.ledger import Ledger
from torhid.tokens import Mask

if TYPE_CHECKING:
    import pandas as pd

NO_MATCH, LOG = "no-match", "follow-log.jsonl"
#: The archive of what was searched for to learn from.
TRAINING = "live/training"


class Writers:
    """The archive `folder` has the matches, and its subfolder ``no-match`` the rest."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.match, self.no_match = Store(folder, create=True), Store(folder / NO_MATCH, create=True)
        self.training = Store(folder / TRAINING, create=True)
        self.ledger = Ledger(folder / "live" / "follow.sqlite")
        self._lock = FileLock(folder / "live" / "follow.lock", thread_local=False)

    def claim(self) -> None:
        """Make sure that no one else follows into this folder, until `release`."""
        try:
            self._lock.acquire(timeout=0)
        except Timeout:
            raise TorhidError(
                f"Another follower is writing to {self.folder}. Stop it, or choose another folder."
            ) from None

    def release(self) -> None:
        self._lock.release()

    def is_new(self, posts: Archive) -> Mask:
        """Say which posts are in neither archive. Streams repeat themselves, and a post is judged once."""
        ids = posts.read(["id"])["id"]
        is_new: Mask = ~(self.match.holds(ids) | self.no_match.holds(ids))
        return is_new

    def write(self, batch: Batch, matched: Mask) -> None:
        """Store a batch, and apply its edits and deletions everywhere."""
        batch.write(self.match, matched)
        batch.write(self.no_match, ~matched)
        batch.write(self.training, np.zeros_like(matched))

    def move(self, verdicts: Mapping[str, bool]) -> list[int]:
        """Move stored posts to where they now belong. Return how many went into the matches, and out."""
        moved = []
        for origin, goal, verdict in ((self.no_match, self.match, True), (self.match, self.no_match, False)):
            ids = pl.Series(
                [post for post, matches in verdicts.items() if matches == verdict], dtype=pl.String
            )
            if len(ids := ids.filter(origin.holds(ids))):
                stored = origin.open()
                goal.add(stored.read(rows=np.fromiter(stored.rows_of(ids).values(), np.int64)))
                # Unlike a removal, this does not bar them from a later import or search.
                origin.add_all([], Account(), replaced=ids)
            moved.append(len(ids))
        return moved

    def log(self, changes: Iterable[Change]) -> None:
        with (self.folder / LOG).open("a", encoding="utf-8") as file:
            for change in changes:
                line = asdict(change) | {"time": change.time.isoformat(timespec="seconds")}
                file.write(json.dumps(line, ensure_ascii=False) + "\n")


def read_log(folder: Path) -> pd.DataFrame:
    """Return a follower's whole log."""
    path = folder / LOG
    lines = [json.loads(line) for line in path.read_bytes().split(b"\n")[:-1]] if path.exists() else []
    rows = [line | {"time": datetime.fromisoformat(line["time"])} for line in lines]
    schema = {
        "time": pl.Datetime("us", "UTC"),
        "change": pl.String,
        "keyword": pl.String,
        "reason": pl.String,
    }
    return to_pandas(pl.DataFrame(rows, schema))  # type: ignore[arg-type]
