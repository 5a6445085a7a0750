"""Multinomial naive Bayes that goes on learning (van der Veen 2015, sections 5.1 and 6.2.1)."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import polars as pl

from torhid.tokens import Floats, Tokens

_COUNTS = {"term": pl.String, "match": pl.Int64, "no_match": pl.Int64}


@dataclass(frozen=True, eq=False)
class NaiveBayes:
    """Naive Bayes with Laplace smoothing, as in Weka. Unlike scikit-learn's, its vocabulary can grow.

    >>> posts = lambda *texts: Tokens.of(pl.Series(texts))
    >>> bayes = NaiveBayes.fit(posts("river flood", "flood warning"), posts("good coffee", "good morning"))
    >>> (bayes.margins(posts("the river", "coffee")) >= 0).tolist()
    [True, False]
    """

    counts: pl.DataFrame
    match_posts: int = 0
    no_match_posts: int = 0

    @classmethod
    def fit(cls, match: Tokens, no_match: Tokens) -> NaiveBayes:
        """Learn from posts on the topic, and posts off it."""
        return cls(pl.DataFrame(schema=_COUNTS)).updated(match).updated(no_match, match=False)

    def updated(self, posts: Tokens, match: bool = True) -> NaiveBayes:
        """Return the model that has also learnt these posts."""
        count = pl.col("count").cast(pl.Int64)
        new = posts.occurrences().select("term", match=count * match, no_match=count * (not match))
        counts = pl.concat([self.counts, new]).group_by("term").sum()
        return NaiveBayes(
            counts, self.match_posts + len(posts) * match, self.no_match_posts + len(posts) * (not match)
        )

    @cached_property
    def _weights(self) -> pl.DataFrame:
        match, no_match = ((pl.col(name) + 1) / (pl.col(name) + 1).sum() for name in ("match", "no_match"))
        return self.counts.select("term", weight=(match / no_match).log())

    def margins(self, posts: Tokens) -> Floats:
        """Return each post's log odds of a match. From 0 up it is one. Unknown words count for nothing."""
        known = posts.vocabulary.to_frame("term").join(self._weights, "term", "left", maintain_order="left")
        weights = known["weight"].fill_null(0).to_numpy()[posts.codes]
        evidence = np.bincount(np.repeat(np.arange(len(posts)), posts.lengths), weights, len(posts))
        prior = float(np.log((self.match_posts + 1) / (self.no_match_posts + 1)))
        return evidence.astype(np.float64) + prior

    def state(self) -> dict[str, Any]:
        """Return JSON values and arrays for `restore`."""
        counts = self.counts.sort("term")
        return {
            "terms": counts["term"].to_list(),
            "counts": counts.drop("term").to_numpy(),
            "posts": [self.match_posts, self.no_match_posts],
        }

    @classmethod
    def restore(cls, state: dict[str, Any]) -> Self:
        return cls(pl.DataFrame([state["terms"], *state["counts"].T], _COUNTS, orient="col"), *state["posts"])
