"""The `Archive`: a collection of posts, in memory or on disk."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
import polars as pl
from numpy.typing import NDArray

from torhid import html_view
from torhid.archive.part import PART_SIZE, MemoryPart, Part, RowsPart
from torhid.hashing import shuffle_keys
from torhid.posts import INVENTED, SCHEMA, Moment, conform, to_utc, within
from torhid.progress import track
from torhid.query import NOTHING, Query, QueryLike, masks, parse
from torhid.tokens import Mask, Rows, Tokens

if TYPE_CHECKING:
    import pandas as pd

T = TypeVar("T")
#: Works like the built-in `map`. It decides where the work on each part is done.
Mapper = Callable[..., Iterable[Any]]

STREAM_BATCH = 2_000


class Archive:
    """Posts that answer `search`, `count` and `stream` as a live source does, and can be scanned whole.

    Make one with `torhid.read`. A *row* is a post's position in the archive.

    Attributes
    ----------
    notices : list of str
        What the reader wants the user to know about these posts.
    origins : list of str
        The files or folders that they came from.
    options : dict
        What to pass to `torhid.read`, with `origins`, to get these posts again.
    """

    def __init__(
        self,
        parts: Sequence[Part],
        notices: Sequence[str] = (),
        origins: Sequence[str] = (),
        mapper: Mapper = map,
    ) -> None:
        self.parts = list(parts) or [MemoryPart(pl.DataFrame(schema=SCHEMA))]
        self.notices = list(notices)
        self.origins = list(origins)
        self.options: dict[str, Any] = {}
        self.mapper = mapper
        self._starts = np.cumsum([0, *map(len, self.parts)])

    @classmethod
    def of(cls, frame: pl.DataFrame, notices: Sequence[str] = (), origins: Sequence[str] = ()) -> Archive:
        """Hold posts that already have distinct ids and the schema's types."""
        frame = conform(frame)
        slices = list(frame.iter_slices(PART_SIZE)) or [frame]
        return cls([MemoryPart(each) for each in slices], notices, origins)

    def __len__(self) -> int:
        return int(self._starts[-1])

    def map(self, work: Callable[..., T], *shares: Sequence[Any], title: str = "Scanning") -> Iterator[T]:
        """Yield ``work(part, *its shares)`` for each part in turn. `work` must be picklable."""
        results = self.mapper(work, self.parts, *shares)
        return iter(results if len(self.parts) == 1 else track(results, title, len(self.parts), "part"))

    def split(self, values: NDArray[Any]) -> list[NDArray[Any]]:
        """Cut an array with a value for each post into the shares that `map` takes."""
        return np.split(values, self._starts[1:-1])

    def split_rows(self, rows: Rows) -> list[Rows]:
        """Turn sorted rows of the archive into each part's own rows."""
        shares = np.split(rows, np.searchsorted(rows, self._starts[1:-1]))
        return [share - start for share, start in zip(shares, self._starts, strict=False)]

    def mask(self, query: QueryLike, since: Moment | None = None, until: Moment | None = None) -> Mask:
        """Say which posts match."""
        parsed = parse(query)
        if parsed == NOTHING:
            return np.zeros(len(self), bool)
        return np.concatenate(list(self.map(partial(_matches, parsed, since, until))))

    def rows_matching(self, queries: Sequence[Query]) -> list[Rows]:
        """Return the sorted rows that match each query, in one pass over the posts."""
        found = list(self.map(partial(_matching_rows, queries)))
        return [
            np.concatenate([rows + start for rows, start in zip(shares, self._starts, strict=False)])
            for shares in zip(*found, strict=True)
        ]

    def read(self, columns: Sequence[str] | None = None, rows: Rows | None = None) -> pl.DataFrame:
        """Return these columns of these rows, in the order given; all of them by default."""
        if rows is None:
            return pl.concat([part.read(columns) for part in self.parts], how="diagonal_relaxed")
        shares, unsort = self._locate(rows)
        return pl.concat([part.read(columns, own) for part, own in shares], how="diagonal_relaxed")[unsort]

    def tokens(self, rows: Rows | None = None) -> Tokens:
        """Return the tokens of these rows, in the order given, under one vocabulary."""
        if rows is None:
            return Tokens.concat([part.tokens for part in self.parts])
        shares, unsort = self._locate(rows)
        return Tokens.concat([part.tokens.take(own) for part, own in shares]).take(unsort)

    def take(self, rows: Rows) -> Archive:
        """Return these rows, in the order given, as an archive in memory."""
        return Archive([MemoryPart(self.read(rows=rows), self.tokens(rows))])

    def _locate(self, rows: Rows) -> tuple[list[tuple[Part, Rows]], Rows]:
        order = np.argsort(rows, kind="stable")
        shares = list(zip(self.parts, self.split_rows(rows[order]), strict=True))
        return [share for share in shares if len(share[1])] or shares[:1], np.argsort(order)

    def rows_of(self, ids: Iterable[str]) -> dict[str, int]:
        """Find the row of each of these ids that the archive has."""
        wanted = pl.Series(list(ids), dtype=pl.String).implode()
        rows: dict[str, int] = {}
        for start, part in zip(self._starts, self.parts, strict=False):
            found = part.read(["id"]).with_row_index().filter(pl.col("id").is_in(wanted))
            rows.update((post, int(start) + row) for row, post in found.iter_rows())
        return rows

    @cached_property
    def hashes(self) -> NDArray[np.uint64]:
        """A hash of each post's id, text, time and author."""
        return np.concatenate([part.hashes for part in self.parts])

    def digest(self, rows: Rows | Mask | None = None) -> str:
        """Name these posts (all by default) by their content, whatever their order."""
        hashes = self.hashes if rows is None else self.hashes[rows]
        return f"{len(hashes)}-{int(hashes.sum()):016x}"

    def shuffled(self, rows: Rows | None = None, random_state: int = 0, limit: int | None = None) -> Rows:
        """Put these rows (all by default) in a seeded order that only the posts decide, up to `limit`."""
        rows = np.arange(len(self)) if rows is None else rows
        keys = shuffle_keys(self.hashes[rows], random_state)
        if limit is not None and limit < len(rows):
            first = np.argpartition(keys, limit)[:limit]
            rows, keys = rows[first], keys[first]
        return rows[np.argsort(keys)]

    @cached_property
    def invented(self) -> bool:
        """Whether any post is generated, so that no finding may be drawn from the archive."""
        return any((part.read(["platform"])["platform"] == INVENTED).any() for part in self.parts)

    def search(
        self,
        query: QueryLike,
        limit: int | None = None,
        since: Moment | None = None,
        until: Moment | None = None,
    ) -> Archive:
        """Return up to `limit` matching posts, newest first; ties and untimed posts in a seeded order."""
        return self.take(self._by_time(self.mask(query, since, until), newest_first=True)[:limit])

    def count(self, query: QueryLike, since: Moment | None = None, until: Moment | None = None) -> int:
        """Return the number of matching posts."""
        return int(self.mask(query, since, until).sum())

    def stream(self, query: QueryLike) -> Iterator[Archive]:
        """Replay the matching posts in batches, oldest first."""
        rows = self._by_time(self.mask(query), newest_first=False)
        for start in range(0, len(rows), STREAM_BATCH):
            yield self.take(rows[start : start + STREAM_BATCH])

    def between(self, since: Moment | None = None, until: Moment | None = None) -> Archive:
        """Keep the posts from `since` up to, but not at, `until`. Times without a zone are UTC."""
        if since is None and until is None:
            return self
        times = self.read(["created_at"])
        inside = self.split(times.select(within(since, until)).to_series().to_numpy())
        parts = [
            part if own.all() else RowsPart(part, np.flatnonzero(own))
            for part, own in zip(self.parts, inside, strict=True)
            if own.any()
        ]
        untimed = times["created_at"].null_count()
        notice = (
            f"The time window is in UTC unless it names a zone. It left out {untimed:,} posts with no time."
        )
        windowed = Archive(parts, [*self.notices, notice], self.origins, self.mapper)
        windowed.options = dict(self.options)
        for name, moment, tighter in (("since", since, max), ("until", until, min)):
            if bounds := [to_utc(each) for each in (moment, self.options.get(name)) if each is not None]:
                windowed.options[name] = tighter(bounds).isoformat()
        return windowed

    def _by_time(self, mask: Mask, newest_first: bool) -> Rows:
        rows = self.shuffled(np.flatnonzero(mask))
        times = self.read(["created_at"], rows).with_columns(row=rows)
        order = times.sort("created_at", descending=newest_first, nulls_last=True, maintain_order=True)
        return order["row"].to_numpy()

    def to_polars(self) -> pl.DataFrame:
        """Return every post, in the schema of `torhid.posts`."""
        return self.read()

    def to_pandas(self) -> pd.DataFrame:
        """Return every post: id, text, created_at, author, hashtags and any other columns."""
        hashtags = pl.concat([part.tokens.hashtags() for part in self.parts])
        first = ["id", "text", "created_at", "author", "hashtags"]
        return to_pandas(self.read().with_columns(hashtags).select(*first, pl.exclude(first)))

    def __repr__(self) -> str:
        times = self.read(["created_at"])["created_at"]
        span = f" from {times.min():%Y-%m-%d} to {times.max():%Y-%m-%d}" if times.count() else ""  # type: ignore[str-bytes-safe]
        headline = f"Archive of {len(self):,} {'invented ' if self.invented else ''}posts{span}"
        return "\n".join([headline, *self.notices])

    def _repr_html_(self) -> str:
        headline, *notices = repr(self).split("\n")
        head = self.read(["id", "created_at", "author", "text"], np.arange(min(5, len(self))))
        table = head.to_pandas().to_html(index=False, border=0, na_rep="")
        return html_view.view(html_view.paragraphs(notices), table, headline=headline)


def to_pandas(frame: pl.DataFrame) -> pd.DataFrame:
    """Convert a table for users, with lists as Python lists and not as arrays."""
    import pandas as pd

    lists = [name for name, kind in frame.schema.items() if isinstance(kind, pl.List)]
    table = frame.with_columns(pl.lit(None).alias(name) for name in lists).to_pandas()
    for name in lists:
        table[name] = pd.Series(frame[name].to_list(), dtype=object)
    return table


def _matching_rows(queries: Sequence[Query], part: Part) -> list[Rows]:
    return [np.flatnonzero(mask) for mask in masks(queries, part.tokens)]


def _matches(query: Query, since: Moment | None, until: Moment | None, part: Part) -> Mask:
    mask = query.mask(part.tokens)
    if since is not None or until is not None:
        mask &= part.read(["created_at"]).select(within(since, until)).to_series().to_numpy()
    return mask
