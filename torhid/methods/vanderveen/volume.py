"""How many posts match a query: counted, or estimated from their density (van der Veen 2015, Algorithm 1)."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial
from typing import Self

import numpy as np
import polars as pl

from torhid.archive import Archive, Source
from torhid.errors import TorhidError
from torhid.progress import track
from torhid.query import And, Query, Term
from torhid.tokens import Floats, Rows

MOMENTS = 24
POSTS_PER_MOMENT = 20


@dataclass(frozen=True)
class Density:
    """Algorithm 1: cut a span into periods, each with the pace of the last few posts before its end."""

    since: datetime
    until: datetime
    moments: int = MOMENTS
    posts: int = POSTS_PER_MOMENT

    @classmethod
    def over(
        cls,
        archive: Archive,
        moments: int = MOMENTS,
        posts: int = POSTS_PER_MOMENT,
        days: float | None = None,
    ) -> Self:
        """Span an archive's posts, or the `days` up to its last post."""
        first, last = archive.read(["created_at"]).select(a=pl.first().min(), b=pl.first().max()).row(0)
        if last is None:
            raise TorhidError(
                "These posts have no times, so their density cannot be estimated. Use exact counts."
            )
        until = last + timedelta(seconds=1)
        return cls(first if days is None else until - timedelta(days), until, moments, posts)

    def estimate(self, source: Source, query: Query) -> float:
        """Estimate the posts that match, by searching alone."""
        total, exhausted = 0.0, False
        for moment in range(self.moments, 0, -1):
            # Once a search comes back short it holds every earlier post, which saves the other requests.
            if not exhausted:
                times = np.sort(seconds(source.search(query, self.posts, self.since, self._end(moment))))
                exhausted = len(times) < self.posts
            total += self._amount(times, moment)
        return total

    def of_times(self, times: Floats) -> float:
        """Give what `estimate` would, from the times in seconds of all matching posts."""
        ordered = np.sort(times[times >= self.since.timestamp()])
        return sum(self._amount(ordered, moment) for moment in range(1, self.moments + 1))

    def _end(self, moment: int) -> datetime:
        return self.since + (self.until - self.since) * moment / self.moments

    def _amount(self, ordered: Floats, moment: int) -> float:
        start, end = self._end(moment - 1).timestamp(), self._end(moment).timestamp()
        last = ordered[: ordered.searchsorted(end)][-self.posts :]
        if len(last) == 0 or last[0] == last[-1]:
            # Algorithm 1 would divide by zero.
            return float(np.count_nonzero(last >= start))
        # As printed, the 19 gaps between 20 posts are divided by 20.
        density = (last[-1] - last[0]) / len(last)
        return float((end - start) / density)


def seconds(posts: Archive) -> Floats:
    """Return each post's time in seconds, or NaN."""
    return (posts.read(["created_at"])["created_at"].dt.epoch("us") / 1e6).to_numpy()


def amounts_in(archive: Archive, seed: Query, names: Sequence[str], density: Density | None) -> pl.DataFrame:
    """Return the posts of each term `with_seed` and `in_all`: estimated by `density`, or else counted."""
    seeded, times = archive.mask(seed), seconds(archive) if density else np.empty(0)

    def measure(rows: Rows) -> float:
        return density.of_times(times[rows]) if density else len(rows)

    found = archive.rows_matching([Term.of(name) for name in names])
    return _table(names, [(measure(rows[seeded[rows]]), measure(rows)) for rows in found])


def amounts_from(source: Source, seed: Query, names: Sequence[str], density: Density | None) -> pl.DataFrame:
    """Ask a live source for what `amounts_in` gives. A term that it cannot count gets nulls."""
    measure = partial(density.estimate, source) if density else source.count
    terms = track([Term.of(name) for name in names], "Measuring overlap")
    return _table(names, [(measure(And.of([seed, term])), measure(term)) for term in terms])


def _table(names: Sequence[str], sizes: Sequence[tuple[float | None, float | None]]) -> pl.DataFrame:
    table = pl.DataFrame(sizes, {"with_seed": pl.Float64, "in_all": pl.Float64}, orient="row")
    return table.select(pl.Series("term", names, pl.String), pl.all())
