"""A stream that is read in its own thread, into a bounded queue, and reconnects by itself."""

from __future__ import annotations

import sys
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from queue import Empty, Full, Queue
from typing import Any, Protocol, Self

import numpy as np
import orjson
import polars as pl

from torhid.archive import Archive
from torhid.archive.store import Store
from torhid.query import Query
from torhid.sources.budget import Budget
from torhid.sources.clauses import clauses
from torhid.sources.ledger import Ledger
from torhid.sources.patience import Patience, Retry, Stopped
from torhid.tokens import Mask

QUEUE_SIZE = 20_000
BATCH_SIZE = 5_000
BATCH_SECONDS = 1.0
#: A line that lasted this many seconds was sound, so the pauses start short again.
SOUND = 60


@dataclass(frozen=True)
class Gap:
    """A time whose posts may be missing."""

    since: datetime | None
    until: datetime
    cause: str

    def __str__(self) -> str:
        span = f"from {self.since:%Y-%m-%dT%H:%M:%S} to" if self.since else "before"
        return f"Gap: posts {span} {self.until:%Y-%m-%dT%H:%M:%S} UTC may be missing ({self.cause})."


@dataclass
class Batch:
    """What a stream brought in a moment.

    Attributes
    ----------
    edited : DataFrame, optional
        New versions of posts, which replace any stored ones.
    deleted, departed : list of str
        Ids of posts, and authors, that must go.
    others : Archive, optional
        Posts that do not match, where the service sends every post.
    """

    posts: Archive
    time: datetime = field(default_factory=lambda: datetime.now(UTC))
    edited: pl.DataFrame | None = None
    deleted: list[str] = field(default_factory=list)
    departed: list[str] = field(default_factory=list)
    gaps: list[Gap] = field(default_factory=list)
    others: Archive | None = None

    def write(self, store: Store, rows: Mask | None = None) -> None:
        """Store the posts, or these of them, and apply the edits and deletions."""
        posts = self.posts.to_polars() if rows is None else self.posts.to_polars().filter(rows)
        if len(posts) and len(new := posts.filter(~store.holds(posts["id"]))):
            store.add(new)
        if self.edited is not None and len(held := self.edited.filter(store.holds(self.edited["id"]))):
            store.add(held, replace=True)
        if self.deleted or self.departed:
            store.apply_deletions(self.deleted, self.departed)


class Emit(Protocol):
    """Takes a message, a gap or, as a sign of life, None. The stream is then read up to `moment`, or now."""

    def __call__(self, item: dict[str, Any] | Gap | None, moment: float | None = None) -> None: ...


class Line(ABC):
    """One service's streaming connection."""

    title: str
    #: The most posts that one message can be charged as.
    weight = 1
    #: Seconds back from which the service can replay what was missed.
    replays: float = 0
    #: Whether the service matches the posts, and charges for them. It may see more of a post than we do.
    is_filtered = False
    #: Whether it sends every post, so that those that do not match are a fair sample of everyday ones.
    is_firehose = False

    @abstractmethod
    def track(self, query: Query) -> None:
        """Ask for these posts from now on, whether or not the line is open."""

    @abstractmethod
    def run(self, heard: float | None, opened: Callable[[], None], emit: Emit) -> None:
        """Connect, and `emit` each message until the line ends. `heard` is when the last one came."""

    @abstractmethod
    def cut(self) -> None:
        """End `run`, from another thread."""

    @abstractmethod
    def decode(self, messages: list[Any]) -> Batch:
        """Read messages."""

    def release(self) -> None:  # noqa: B027
        """Take away whatever was set up on the service."""


def parsed(message: str | bytes) -> dict[str, Any]:
    """Read a stream's message. One that is cut short means that the line broke."""
    try:
        value = orjson.loads(message)
    except orjson.JSONDecodeError:
        value = None
    if not isinstance(value, dict):
        raise Retry("The stream sent a broken message")
    return value


class Feed:
    """Yields a `Batch` about every second, empty or not. Use it in a ``with`` block.

    Each batch must be stored before the next is taken: the ledger then notes how far the stream was read.
    """

    def __init__(
        self,
        line: Line,
        query: Query,
        budget: Budget,
        ledger: Ledger,
        patience: Patience,
        at_cap: Callable[[], None],
    ) -> None:
        self._line, self._query, self._budget, self._ledger = line, query, budget, ledger
        self._patience, self._at_cap = patience, at_cap
        self._queue: Queue[tuple[float, Any]] = Queue(QUEUE_SIZE)
        self._reader = threading.Thread(target=self._read, name="torhid stream", daemon=True)
        self._heard: float | None = ledger.get("heard")
        self._counted = pl.Series(dtype=pl.String)
        self._has_opened = self._abandoned = False
        self._failure: Exception | None = None

    def __enter__(self) -> Self:
        try:
            clauses(self._query)
            self._line.track(self._query)
        except BaseException:
            self._line.release()
            raise
        self._reader.start()
        return self

    def __exit__(self, *error: object) -> None:
        self._abandoned = True
        while self._reader.is_alive():
            self.stop()
            self._reader.join(0.1)
        self._line.release()

    @property
    def backlog(self) -> int:
        """The messages waiting in the queue."""
        return self._queue.qsize()

    def follow_on_from(self, moment: datetime) -> None:
        """Before it starts, say where a search ended, so that the time between is replayed or reported."""
        self._heard = moment.timestamp()

    def track(self, query: Query) -> None:
        """Change the query. The service hears of it only inside the ``with`` block, which clears up."""
        clauses(query)
        if self._reader.ident is not None:
            self._line.track(query)
        self._query = query

    def stop(self) -> None:
        """End the stream, from any thread. What is in the queue is still yielded."""
        self._patience.stop()
        self._line.cut()

    def __iter__(self) -> Iterator[Batch]:
        while self._reader.is_alive() or self.backlog:
            if self._patience.is_stopped:
                self._line.cut()
            items = self._take()
            batch = self._line.decode([item for _, item in items if isinstance(item, dict)])
            batch.gaps += [item for _, item in items if isinstance(item, Gap)]
            is_whole = self._line.is_filtered or self._match(batch)
            yield batch
            if items and is_whole:
                self._ledger.put({"heard": items[-1][0]})
            if self._is_at_cap and not self._line.is_filtered:
                break
        if self._failure:
            raise self._failure
        if not self._patience.is_stopped:
            self._at_cap()

    @property
    def _is_at_cap(self) -> bool:
        return self._budget.unspent < self._line.weight

    def _take(self) -> list[tuple[float, Any]]:
        items: list[tuple[float, Any]] = []
        deadline = time.monotonic() + BATCH_SECONDS
        while len(items) < BATCH_SIZE and time.monotonic() < deadline:
            try:
                items.append(self._queue.get(timeout=0.05))
            except Empty:
                if not self._reader.is_alive():
                    break
        return items

    def _match(self, batch: Batch) -> bool:
        """Cut a batch down to the matching posts that the cap allows, and say whether it allowed all."""
        matches = batch.posts.mask(self._query)
        # A replay repeats the last posts, which must not use up the cap.
        ids = batch.posts.read(["id"])["id"]
        rows = np.flatnonzero(matches & ~ids.is_in(self._counted.implode()).to_numpy())
        self._counted = pl.concat([self._counted, ids.gather(rows)]).tail(QUEUE_SIZE).rechunk()
        if self._line.is_firehose:
            batch.others = batch.posts.take(np.flatnonzero(~matches))
        batch.posts = batch.posts.take(rows[: self._budget.take(len(rows))])
        return len(batch.posts) == len(rows)

    def _read(self) -> None:
        failures = 0
        try:
            while not self._patience.is_stopped:
                began = time.monotonic()
                try:
                    self._line.run(self._heard, self._opened, self._put)
                    fault = Retry(f"{self._line.title} closed the stream")
                except Retry as raised:
                    fault = raised
                if self._patience.is_stopped or self._is_at_cap:
                    break
                failures = 0 if time.monotonic() - began > SOUND else failures
                self._patience.wait(fault, failures)
                failures += 1
        except Stopped:
            pass
        except Exception as error:
            self._failure = error

    def _opened(self) -> None:
        resumes = time.time() - self._line.replays
        if self._heard is not None and self._heard < resumes:
            since, until = (datetime.fromtimestamp(each, UTC) for each in (self._heard, resumes))
            cause = "the stream was down" if self._has_opened else "not following"
            self._put(Gap(since, until, cause), resumes)
        elif self._heard is None:
            self._put(None)
        self._has_opened = True
        # Once it has worked, no outage is too long.
        self._patience.retries = sys.maxsize

    def _put(self, item: dict[str, Any] | Gap | None, moment: float | None = None) -> None:
        self._heard = moment = moment or time.time()
        while not self._abandoned:
            try:
                return self._queue.put((moment, item), timeout=0.1)
            except Full:
                continue
        raise Stopped
