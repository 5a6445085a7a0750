"""The scorer of the models that torhid 0.1.0 saved for `auto`, so that they keep the same posts.

A post's evidence is the mean of its terms', weighted by their salience. Its numbers are part of that format.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from torhid.archive import Part
from torhid.methods.auto.lexicon import Lexicon
from torhid.methods.auto.sample import days
from torhid.methods.auto.timing import Timing
from torhid.methods.contract import Scores
from torhid.query import Term
from torhid.tokens import Floats, Rows, Tokens

BLANK = 0.3
_STRAY_LETTER = 9
SOFTNESS = 0.12
# A post with no term above this share of the level is far from any useful cut-off, and scores 0 unread.
_FAINT = 0.2
_REASONS = 3
_CONTEXT_POWER = 0.2
_MOST_CONTEXT = 0.5


@dataclass(frozen=True, eq=False)
class FirstScorer:
    """Each feature's `salience`, `evidence` and `context`, and what else a score needs."""

    lexicon: Lexicon
    salience: Floats
    evidence: Floats
    context: Floats
    timing: Timing
    threshold: float
    muted: tuple[Term, ...] = ()

    def shares(self, tokens: Tokens, features: csr_array) -> csr_array:
        """Return what each feature's evidence is multiplied by in each post.

        That is its share of the post's salience, less in a post whose words are foreign to the topic.
        A muted term's share is forfeit.
        """
        whole = features @ self.salience + BLANK
        features = self.lexicon.without(self.muted, tokens, features)
        fit = np.exp(_CONTEXT_POWER * np.minimum(features @ self.context, _MOST_CONTEXT))
        shares = self.salience[features.indices] * np.repeat(fit / whole, np.diff(features.indptr))
        return csr_array((shares, features.indices, features.indptr), features.shape)

    def judge(self, shares: csr_array, times: Floats) -> Floats:
        """Score posts from their `shares`. The scores stop short of 0 and 1, which mark certainty."""
        margin: Floats = ((shares @ self.evidence) * self.timing.factor(times) - self.threshold) / SOFTNESS
        scores: Floats = (1 + np.tanh(margin / 2)) / 2
        return scores.clip(1e-4, 1 - 1e-4)

    def score(self, part: Part) -> Scores:
        scores = np.zeros(len(part), np.float32)
        rows = np.flatnonzero(
            self.lexicon.holds_any((self.evidence > _FAINT) & (self.salience > 0), part.tokens)
        )
        scores[rows] = self.judge(*self.read(part, rows))
        return scores

    def read(self, part: Part, rows: Rows) -> tuple[csr_array, Floats]:
        """Return the `shares` and times of these posts."""
        tokens = part.tokens.take(rows)
        return self.shares(tokens, self.lexicon.features(tokens)), days(part.read(["created_at"], rows))

    def explain(self, part: Part, rows: Rows) -> pl.Series:
        shares, times = self.read(part, rows)
        pull = shares.data * (self.evidence[shares.indices] - self.threshold / 2)
        entries = pl.DataFrame(
            {
                "post": np.repeat(np.arange(len(rows)), np.diff(shares.indptr)),
                "name": self.lexicon.names.gather(shares.indices).str.normalize("NFC"),
                "pull": pull,
            }
        )
        strongest = entries.filter(pl.col("pull").abs() > 0.02).sort(
            pl.col("pull").abs(), descending=True, maintain_order=True
        )
        name, pulls = pl.col("name"), pl.col("pull")
        named = strongest.group_by("post").agg(
            pro=name.filter(pulls > 0).head(_REASONS), con=name.filter(pulls < 0).head(2)
        )
        posts = pl.DataFrame({"post": np.arange(len(rows)), "off": self.timing.factor(times) < 0.8})
        pro, con = (pl.col(side).list.join(", ").replace("", None) for side in ("pro", "con"))
        reason = pl.concat_str(
            pro.fill_null("no strong term of the topic"),
            "against: " + con,
            pl.when("off").then(pl.lit("posted when the seed was little used")),
            separator="; ",
            ignore_nulls=True,
        )
        return posts.join(named, on="post", how="left", maintain_order="left").select(reason).to_series()

    def state(self) -> dict[str, Any]:
        return {
            "names": self.lexicon.names.to_list(),
            "costs": self.lexicon.costs,
            "salience": self.salience,
            "evidence": self.evidence,
            "context": self.context,
            "timing": np.array([self.timing.knots, self.timing.absent, self.timing.dense]),
            "threshold": self.threshold,
            "muted": [[term.tokens, term.text] for term in self.muted],
        }

    @classmethod
    def restore(cls, state: dict[str, Any]) -> FirstScorer:
        lexicon = Lexicon(pl.Series(state["names"], dtype=pl.String), state["costs"], _STRAY_LETTER)
        muted = tuple(Term(tuple(tokens), text) for tokens, text in state["muted"])
        return cls(
            lexicon,
            state["salience"],
            state["evidence"],
            state["context"],
            Timing(*state["timing"]),
            state["threshold"],
            muted,
        )
