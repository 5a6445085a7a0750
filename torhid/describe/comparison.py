"""How two sets of posts overlap, and which terms set each apart."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import polars as pl
from scipy.special import ndtri

from torhid.describe.selection import Selection
from torhid.describe.terms import Terms, log_odds
from torhid.errors import TorhidError
from torhid.tokens import Floats, Mask
from torhid.topic import FittedTopic

if TYPE_CHECKING:
    import pandas as pd

_LEVEL = 0.05
_EXAMPLES = 2
_TERMS_A_SIDE = 100


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """Two sets of posts, `a` and `b`. Get one from `torhid.compare`."""

    a: Selection
    b: Selection

    @cached_property
    def _shared(self) -> tuple[Mask, Mask]:
        """Say which posts of each side the other has too."""
        a, b = self.a, self.b
        if a.archive is b.archive:
            return np.isin(a.rows, b.rows), np.isin(b.rows, a.rows)
        # Two files may each number their rows from 1, so an id alone does not make two posts the same.
        ours, theirs = (
            side.archive.read(["id", "text"], side.rows).hash_rows().to_numpy() for side in (a, b)
        )
        return np.isin(ours, theirs), np.isin(theirs, ours)

    @cached_property
    def overlap(self) -> pd.DataFrame:
        """Each side's `posts`, how many of them are `shared` with the other, and what `share` that is."""
        sides = [
            (side.name, len(side), int(shared.sum()), shared.mean())
            for side, shared in zip((self.a, self.b), self._shared, strict=True)
        ]
        return self.a.table(pl.DataFrame(sides, ["side", "posts", "shared", "share"], orient="row"))

    @cached_property
    def _apart(self) -> tuple[Selection, Selection, str]:
        """Return the two sides with no post in common, as the statistic needs, and a line on how."""
        sides, both = (self.a, self.b), int(self._shared[0].sum())
        a, b = (
            side.part(side.name, side.rows[~shared]) for side, shared in zip(sides, self._shared, strict=True)
        )
        if not both:
            return *sides, "No post is in both."
        if 2 * both <= min(map(len, sides)):
            return a, b, f"The {both:,} posts that are in both are set aside."
        smaller = min(sides, key=len)
        line = f"The {both:,} posts that are in both are most of {smaller.name}, and count for it alone."
        return (self.a, b, line) if smaller is self.a else (a, self.b, line)

    @cached_property
    def table(self) -> pd.DataFrame:
        """The terms that most set each `side` apart, the surest first. The seeds themselves are not listed.

        `posts_a` and `share_a` are the different posts of `a` with the term, and likewise for `b`. `log_odds`
        is above 0 for `a`, and lies between `low` and `high` with 95% confidence; `z` is it over its error. A
        term is `significant` by Fisher's exact test, at a false discovery rate of 5% among all the terms.
        """
        a, b, line = self._apart
        posts = pl.concat([a.distinct, b.distinct])
        terms, of_a = Terms.of(posts, a.seed_words | b.seed_words), np.arange(len(posts)) < len(a.distinct)
        in_a, in_b = terms.posts(of_a), terms.posts(~of_a)
        ratio, error = log_odds(in_a, len(a.distinct), in_b, len(b.distinct))
        z, margin = ratio / error * bool(len(a) and len(b)), ndtri(1 - _LEVEL / 2) * error
        significant = _significant(in_a, len(a.distinct), in_b, len(b.distinct))
        listed = np.concatenate(
            [
                np.argsort(-side.round(9), kind="stable")[: min(_TERMS_A_SIDE, np.sum(side > 0))]
                for side in (z, -z)
            ]
        )
        table = pl.DataFrame(
            {
                "term": pl.Series(terms.shown, dtype=pl.String),
                "side": pl.Series(np.where(z > 0, a.name, b.name).tolist(), dtype=pl.String),
                "posts_a": in_a.astype(int),
                "posts_b": in_b.astype(int),
                "share_a": in_a / max(of_a.sum(), 1),
                "share_b": in_b / max((~of_a).sum(), 1),
                "log_odds": ratio,
                "low": ratio - margin,
                "high": ratio + margin,
                "z": z,
                "significant": significant,
            }
        )[listed]
        examples = []
        for term in listed:
            own = terms.holders(term)[of_a[terms.holders(term)] == (z[term] > 0)]
            examples.append(posts["text"].gather(own[:: -(-len(own) // _EXAMPLES) or 1]))
        table = table.with_columns(examples=pl.Series(examples, dtype=pl.List(pl.String)))
        notes = [line, *a.sampled, *b.sampled, *["No term differs beyond chance."] * (not significant.any())]
        return self.a.table(
            table, *notes, sides=[a.name, b.name], invented=a.archive.invented or b.archive.invented
        )

    def __repr__(self) -> str:
        sure = self.table[self.table["significant"]]
        terms = {side: ", ".join(own.head(10)) for side, own in sure.groupby("side")["term"]}
        lines = [f"{side!r}. Set apart by: {terms.get(side.name, 'nothing')}" for side in (self.a, self.b)]
        return "\n".join([*lines, self.table.attrs["note"]])


def _significant(in_a: Floats, of_a: int, in_b: Floats, of_b: int) -> Mask:
    from scipy.stats import false_discovery_control, hypergeom

    if not len(in_a):
        return np.zeros(0, bool)
    is_more_in_a = in_a * of_b >= in_b * of_a
    cases = np.column_stack(
        [np.where(is_more_in_a, in_a, in_b), in_a + in_b, np.where(is_more_in_a, of_a, of_b)]
    )
    # The test is slow, and most terms have the same few counts.
    distinct, case = np.unique(cases, axis=0, return_inverse=True)
    hits, total, posts = distinct.T
    chances = np.minimum(2 * hypergeom.sf(hits - 1, of_a + of_b, total, posts), 1)
    return np.asarray(false_discovery_control(chances[case]) < _LEVEL)


def compare(
    a: FittedTopic | Selection, b: FittedTopic | Selection, names: Sequence[str] | None = None
) -> Comparison:
    """Compare two topics, periods or subtopics, of one archive or of two.

    Parameters
    ----------
    a, b : Topic, or part of one
        Such as ``topic.between(until="2026-03-01")`` or ``subtopics[2]``.
    names : two str, optional
        What to call them.

    Examples
    --------
    >>> import torhid
    >>> posts = torhid.sample()
    >>> comparison = compare(torhid.expand("#preterm", posts), torhid.expand("#guncontrol", posts))
    >>> list(comparison.overlap["side"])
    ['#preterm', '#guncontrol']
    """
    sides = [Selection.of(each) if isinstance(each, FittedTopic) else each for each in (a, b)]
    for side in sides:
        if not isinstance(side, Selection):
            raise TorhidError(
                f"Cannot compare a {type(side).__name__}. Give a topic, topic.between(...) or subtopics[...]."
            )
        if not len(side):
            raise TorhidError(f"{side.name} has no posts to compare.")
    if names is None:
        names = [
            side.name + f" ({letter})" * (sides[0].name == sides[1].name)
            for side, letter in zip(sides, "ab", strict=True)
        ]
    if isinstance(names, str) or len(names) != 2 or names[0] == names[1]:
        raise TorhidError(f"names must be two different names, as in ['before', 'after'], not {names!r}.")
    return Comparison(*(replace(side, name=str(name)) for side, name in zip(sides, names, strict=True)))
