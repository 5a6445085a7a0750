"""The terms that rose and fell within a topic."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl
from scipy.sparse import csr_array
from scipy.special import xlogy

from torhid.describe.periods import NO_TIMES, without_strays
from torhid.describe.selection import Selection
from torhid.describe.terms import Terms
from torhid.errors import check_whole
from torhid.tokens import Floats, Rows

if TYPE_CHECKING:
    import pandas as pd

ROSE, FELL, PASSED = "rose", "fell", "rose and fell"

_SLICES = 40
_MOST_TERMS = 5_000
_LEAST_POSTS = 5
_LEAST_RATIO = 3
# About the chance that any term is listed when none has changed.
_FALSE_ALARM = 0.05
_EXAMPLES = 2

_COLUMNS: dict[str, Any] = {
    "term": pl.String,
    "change": pl.String,
    "took_off": pl.Datetime("us", "UTC"),
    "faded": pl.Datetime("us", "UTC"),
    "posts": pl.Int64,
    "share_then": pl.Float64,
    "share_otherwise": pl.Float64,
    "evidence": pl.Float64,
    "examples": pl.List(pl.String),
}


def trends(whole: Selection, limit: int) -> pd.DataFrame:
    """Find each term's one spell of heavy use, by a scan statistic. See `Topic.trends`."""
    check_whole("limit", limit, 1, _MOST_TERMS)
    posts = whole.distinct.filter(without_strays(whole.distinct["created_at"]))
    if posts.is_empty():
        return whole.table(pl.DataFrame(schema=_COLUMNS), NO_TIMES)
    terms, times = Terms.of(posts, ()), posts["created_at"]
    # Posts of one moment have no order, so no spell may start or end among them.
    cuts = np.append(np.flatnonzero(times.is_first_distinct()), len(posts))
    found = {}
    for term, rough_start, rough_end, evidence in islice(_spells(terms, cuts), 10 * limit):
        holders = terms.holders(term)
        start, end = _sharpened(holders, rough_start, rough_end, cuts)
        inside = holders[slice(*np.searchsorted(holders, [start, end]))]
        then = len(inside) / (end - start)
        otherwise = (len(holders) - len(inside)) / max(len(posts) - end + start, 1)
        # A spell must be preceded, or followed, by posts enough to have shown the term.
        rose, fell = (quiet * then >= _LEAST_POSTS for quiet in (start, len(posts) - end))
        if then >= _LEAST_RATIO * otherwise and (rose or fell):
            found[term] = (
                terms.shown[term],
                PASSED if rose and fell else ROSE if rose else FELL,
                times[int(inside[0])] if rose else None,
                times[int(inside[-1])] if fell else None,
                len(inside),
                then,
                otherwise,
                round(evidence, 1),
                posts["text"]
                .gather(np.unique(inside[np.linspace(0, len(inside) // 2, _EXAMPLES).astype(int)]))
                .to_list(),
            )
    table = pl.DataFrame([found[term] for term in terms.varied(found, limit)], _COLUMNS, orient="row")
    among = f"in these {len(posts):,} different posts" if len(posts) > 1 else "since all the posts are alike"
    nothing = [f"No term changed beyond chance {among}."] * table.is_empty()
    span = [times[0].isoformat(), times[-1].isoformat()]
    return whole.table(
        table.sort("took_off", "faded", maintain_order=True), *nothing, *whole.sampled, span=span
    )


def _spells(terms: Terms, cuts: Rows) -> Iterator[tuple[int, int, int, float]]:
    """Yield each term that has a spell, surest first, with the spell's rough start, end and evidence."""
    posts = int(cuts[-1])
    edges = np.unique(cuts[np.searchsorted(cuts, np.linspace(0, posts, _SLICES + 1))])
    totals = terms.hold.sum(axis=0)
    tried = np.argsort(-totals, kind="stable")[: min(_MOST_TERMS, np.sum(totals >= _LEAST_POSTS))]
    slices = csr_array((np.ones(posts), np.arange(posts), edges), (len(edges) - 1, posts))
    so_far = np.pad((slices @ terms.hold[:, tried]).toarray().cumsum(axis=0), ((1, 0), (0, 0)))
    first, last = np.triu_indices(len(edges), 1)
    scan = _evidence(
        so_far[last] - so_far[first], (edges[last] - edges[first])[:, None], totals[tried], posts
    )
    best, evidence = scan.argmax(axis=0), scan.max(axis=0)
    # Spells overlap so much that each term counts as about one test a slice.
    passed = np.flatnonzero(evidence > np.log(max(len(tried), 1) * len(edges) / _FALSE_ALARM))
    for each in passed[np.argsort(-evidence[passed], kind="stable")]:
        yield tried[each], edges[first[best[each]]], edges[last[best[each]]], evidence[each]


def _evidence(inside: Floats, size: Rows, total: Floats, posts: int) -> Floats:
    """Give the log-likelihood ratio of a higher rate inside a spell, against one rate throughout."""

    def likelihood(hits: Floats, among: Rows | int) -> Floats:
        rate = hits / np.maximum(among, 1)
        logs: Floats = xlogy(hits, rate) + xlogy(among - hits, 1 - rate)
        return logs

    gain = likelihood(inside, size) + likelihood(total - inside, posts - size) - likelihood(total, posts)
    return np.where(inside * posts > total * size, gain, 0)


def _sharpened(holders: Rows, start: int, end: int, cuts: Rows) -> tuple[int, int]:
    """Move a spell's ends from the edges of slices to the posts at which its rate best sets in and stops."""
    posts, so_far = cuts[-1], np.searchsorted(holders, cuts)
    inside = np.searchsorted(holders, end) - np.searchsorted(holders, start)
    high, low = inside / (end - start + 1), (len(holders) - inside + 1 / 2) / (posts - end + start + 1)
    gains = so_far * np.log(high / low) + (cuts - so_far) * np.log((1 - high) / (1 - low))
    last = int((gains - np.minimum.accumulate(gains)).argmax())
    return (int(cuts[gains[:last].argmin()]), int(cuts[last])) if last else (start, end)
