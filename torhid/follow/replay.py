"""An archive played as if it were being posted now."""

from __future__ import annotations

import threading
import time
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from numbers import Real
from typing import Any, Self

import numpy as np

from torhid.archive import Archive
from torhid.errors import TorhidError
from torhid.posts import Moment, to_utc
from torhid.query import Or, Query, QueryLike, parse
from torhid.reading import read
from torhid.sources.budget import ENDLESS
from torhid.sources.feed import BATCH_SIZE, Batch
from torhid.sources.patience import Patience
from torhid.tokens import Mask

CHUNK = 50_000
#: At full speed, a batch spans at least this long and has at least this many posts, to save on writes.
STEP, FEWEST = timedelta(minutes=5), 25
_MICROSECOND, _EPOCH = timedelta(microseconds=1), datetime.fromtimestamp(0, UTC)


class Replay:
    """A source whose searches see only what lies before its `clock`, and whose feed moves that clock on.

    Parameters
    ----------
    posts : Archive, or anything that `torhid.read` takes
    speed : float, optional
        Seconds of the archive for each real second. By default, as fast as possible.
    since, until : time, optional
        What to play; by default, from the seed's first post. Earlier posts can be searched, as on a service.
    """

    backlog, remaining, can_search, charges = 0, ENDLESS, True, False

    def __init__(
        self, posts: Any, speed: float | None = None, since: Moment | None = None, until: Moment | None = None
    ) -> None:
        if speed is not None and not (isinstance(speed, Real) and speed > 0):
            raise TorhidError(f"The speed must be a number above 0, not {speed!r}.")
        self.archive = posts if isinstance(posts, Archive) else read(posts)
        times = self.archive.read(["created_at"])["created_at"].dt.epoch("us")
        untimed = times.null_count()
        if untimed == len(times):
            raise TorhidError(
                "These posts have no times, so they cannot be replayed. Use torhid expand on them."
            )
        self.notices = [f"{untimed:,} posts have no time, and are not replayed."] if untimed else []
        if self.archive.invented:
            self.notices.append(
                "These posts are invented. They show how torhid works and are evidence of nothing."
            )
        self._rows = times.arg_sort(nulls_last=True).head(len(times) - untimed).to_numpy()
        self._times = times.gather(self._rows).to_numpy()
        self._speed, self._stop = speed, threading.Event()
        self.patience = Patience(0, 0)
        self.clock = to_utc(since) if since else _moment(self._times[0])
        self._starts_at_seed = not since
        #: When the playing began, by this machine's clock and by the archive's.
        self._began = 0.0, self.clock
        #: Names this replay in a follower's notes.
        self.name = f"clock {self.archive.digest()} {self.clock.isoformat()}"
        self._end = self._index(to_utc(until)) if until else len(self._rows)
        self._query: Query = Or(())
        self._counted = (0, 0), self.archive.tokens(self._rows[:0])

    def seek(self, seed: Query) -> None:
        """Go to the seed's first post, unless the start was chosen."""
        seeded = np.flatnonzero(self.archive.mask(seed)[self._rows[: self._end]])
        if not len(seeded):
            raise TorhidError(f"No post with {seed} has a time before the replay's end. Choose a later one.")
        if self._starts_at_seed:
            self.follow_on_from(_moment(self._times[seeded[0]]))

    def follow_on_from(self, moment: datetime) -> None:
        """Before it starts, skip to this time, if it is ahead."""
        self.clock = max(self.clock, moment)

    def reach(self) -> tuple[datetime, datetime]:
        """The first and last times that a search can ask for now."""
        return _moment(self._times[0]), self.clock

    @property
    def past(self) -> int:
        """The posts that lie before the clock."""
        return self._index(self.clock)

    @property
    def left(self) -> int:
        """The posts that are still to be played."""
        return max(self._end - self.past, 0)

    def search(
        self,
        query: QueryLike,
        limit: int | None = None,
        since: Moment | None = None,
        until: Moment | None = None,
    ) -> Archive:
        return self.archive.search(query, limit, since, min(to_utc(until or self.clock), self.clock))

    def count(self, query: QueryLike, since: Moment | None = None, until: Moment | None = None) -> int:
        first = self._index(to_utc(since)) if since else 0
        last = self._index(min(to_utc(until or self.clock), self.clock))
        if last - first > CHUNK:
            return int(self.archive.mask(query)[self._rows[first:last]].sum())
        # A refresh counts many terms in one window.
        if self._counted[0] != (first, last):
            self._counted = (first, last), self.archive.tokens(self._rows[first:last])
        return int(parse(query).mask(self._counted[1]).sum())

    def stream(self, query: QueryLike) -> Iterator[Archive]:
        return (batch.posts for batch in self.feed(parse(query)) if len(batch.posts))

    def estimate(self) -> str:
        """Say how much is left, and how long that takes."""
        if not (posts := self.left):
            return "No posts are left to replay."
        span = _moment(self._times[self._end - 1]) - self.clock
        began, start = self._began
        if self._speed:
            pace = f"takes about {_duration(span / self._speed)}"
        elif began and (played := self.past - self._index(start)):
            pace = f"takes about {_duration(timedelta(seconds=time.monotonic() - began) * posts / played)}"
        else:
            pace = "runs at full speed. The time left is shown once it is under way"
        return f"{posts:,} posts of {_duration(span)} to replay, which {pace}."

    def spending(self) -> str:
        return f"Replayed up to {self.clock:%Y-%m-%d %H:%M} UTC."

    def feed(self, query: Query) -> Self:
        self.track(query)
        return self

    def track(self, query: Query) -> None:
        self._query = query

    def stop(self) -> None:
        self._stop.set()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._stop.clear()

    def __iter__(self) -> Iterator[Batch]:
        self._began = time.monotonic(), self.clock
        for start in range(self.past, self._end, CHUNK):
            rows = slice(start, min(start + CHUNK, self._end))
            chunk, times = self.archive.take(self._rows[rows]), self._times[rows]
            done, masked = 0, None
            while done < len(chunk):
                if masked is not self._query:
                    masked, matches = self._query, chunk.mask(self._query)
                end, clock = self._next_cut(matches, times, done)
                if self._stop.is_set():
                    return
                self.clock = clock
                yield Batch(chunk.take(done + np.flatnonzero(matches[done:end])), clock)
                done = end

    def _next_cut(self, matches: Mask, times: Any, done: int) -> tuple[int, datetime]:
        ahead = done + np.flatnonzero(matches[done:])
        if self._speed:
            self._stop.wait(
                0.25 if len(ahead) < BATCH_SIZE or self._due() < times[ahead[BATCH_SIZE - 1]] else 0
            )
            due = self._due()
        else:
            enough = times[ahead[FEWEST - 1]] + 1 if len(ahead) >= FEWEST else times[-1] + 1
            due = max(enough, times[done] + STEP // _MICROSECOND)
        end = min(int(times.searchsorted(due)), ahead[BATCH_SIZE] if len(ahead) > BATCH_SIZE else len(times))
        return end, _moment(min(due, times[end] if end < len(times) else times[-1] + 1))

    def _due(self) -> int:
        began, clock = self._began
        return (clock - _EPOCH) // _MICROSECOND + int((time.monotonic() - began) * (self._speed or 0) * 1e6)

    def _index(self, moment: datetime) -> int:
        return int(self._times.searchsorted((moment - _EPOCH) // _MICROSECOND))


def _duration(span: timedelta) -> str:
    units = {"days": 86_400, "hours": 3_600, "minutes": 60, "seconds": 1}
    unit = next((unit for unit, size in units.items() if span.total_seconds() >= 2 * size), "seconds")
    return f"{span.total_seconds() / units[unit]:,.0f} {unit}"


def _moment(microseconds: int) -> datetime:
    return _EPOCH + int(microseconds) * _MICROSECOND
