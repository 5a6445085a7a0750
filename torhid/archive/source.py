"""The small protocol that an archive and every live service answer alike."""

import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Protocol, runtime_checkable

import polars as pl

from torhid.archive.archive import Archive
from torhid.posts import SCHEMA, Moment
from torhid.query import QueryLike


@runtime_checkable
class Source(Protocol):
    """Anything that posts can be asked of. Windows include `since` and exclude `until`."""

    def search(
        self,
        query: QueryLike,
        limit: int | None = None,
        since: Moment | None = None,
        until: Moment | None = None,
    ) -> Archive:
        """Return up to `limit` matching posts, newest first."""

    def count(self, query: QueryLike, since: Moment | None = None, until: Moment | None = None) -> int | None:
        """Return the number of matching posts, or None if the source cannot count them."""

    def stream(self, query: QueryLike) -> Iterator[Archive]:
        """Yield batches of matching posts as they are published."""


@runtime_checkable
class Metered(Protocol):
    """What a source may add: a cap on the posts that it gives, and an account of itself."""

    notices: list[str]

    @property
    def remaining(self) -> int:
        """The posts that the cap still allows."""

    @property
    def exhausted(self) -> bool:
        """Whether the cap allows no further page."""

    def describe(self) -> dict[str, Any] | None:
        """Record the source as JSON values, without keys."""


@dataclass
class _Unmetered:
    notices: list[str] = field(default_factory=list)
    remaining: int = sys.maxsize
    exhausted: bool = False

    def describe(self) -> None:
        return None


class Recording:
    """A source that remembers what another one returned, so that those posts can be scanned."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.meter: Metered = source if isinstance(source, Metered) else _Unmetered()
        self._frames = [pl.DataFrame(schema=SCHEMA)]

    def search(
        self,
        query: QueryLike,
        limit: int | None = None,
        since: Moment | None = None,
        until: Moment | None = None,
    ) -> Archive:
        return self._remember(self.source.search(query, limit, since, until))

    def count(self, query: QueryLike, since: Moment | None = None, until: Moment | None = None) -> int | None:
        return self.source.count(query, since, until)

    def stream(self, query: QueryLike) -> Iterator[Archive]:
        return map(self._remember, self.source.stream(query))

    def seen(self) -> Archive:
        """Return every post so far, once."""
        frame = pl.concat(self._frames, how="diagonal_relaxed")
        return Archive.of(frame.unique("id", keep="first", maintain_order=True))

    def _remember(self, found: Archive) -> Archive:
        self._frames.append(found.to_polars())
        return found
