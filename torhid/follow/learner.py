"""The classifier and the keyword ranking, learnt from the newest seed posts alone."""

import numpy as np
import polars as pl

from torhid.copies import first_copies
from torhid.methods.vanderveen import keywords
from torhid.methods.vanderveen.bayes import NaiveBayes
from torhid.stop_words import stop_words
from torhid.tokens import Mask, Tokens

#: Nothing is learnt from fewer seed posts, or from fewer everyday posts.
FEWEST_POSTS = 20
#: A keyword is at least this many times likelier in a seed post than in an everyday one.
MIN_FACTOR = 3
_NONE = Tokens.of(pl.Series([], dtype=pl.String))


class Learner:
    """Holds at most `size` seed posts and twice as many everyday ones, so its memory is flat.

    Only posts with the seed ever teach it. A post that it matched cannot, so it cannot wander.
    """

    def __init__(self, size: int) -> None:
        self.size = size
        self.seeded = self.background = _NONE
        #: Seed posts that the last ranking has not seen.
        self.unranked = self._learnt = 0
        self._bayes: NaiveBayes | None = None

    @property
    def is_ready(self) -> bool:
        return min(len(self.seeded), len(self.background)) >= FEWEST_POSTS

    def learn(self, seeded: Tokens) -> None:
        """Take in seed posts, oldest first. Copies count once, so that spam cannot set the topic."""
        if not len(seeded):
            return
        both = Tokens.concat([self.seeded, seeded])
        rows = first_copies(both)
        new = rows[rows >= len(self.seeded)]
        self.seeded = both.take(rows[-self.size :])
        self.unranked += len(new)
        self._learnt += len(new)
        # Each quarter more, the model starts afresh, which bounds its vocabulary and keeps its balance.
        is_current = self._learnt <= len(self.seeded) / 4
        self._bayes = self._bayes.updated(both.take(new)) if self._bayes and is_current else None

    def learn_background(self, posts: Tokens, afresh: bool = False) -> None:
        """Take in posts without the seed until there are enough, or in place of the earlier ones."""
        if afresh and len(posts):
            self.background = _NONE
        if len(posts) and (room := 2 * self.size - len(self.background)):
            self.background = Tokens.concat([self.background, posts.take(np.arange(len(posts))[:room])])
            self._bayes = None

    def matches(self, posts: Tokens) -> Mask:
        """Say which posts are on the topic. Until there is enough to learn from, all are."""
        if not self.is_ready:
            return np.ones(len(posts), bool)
        if self._bayes is None:
            background = self.background.take(np.arange(len(self.background))[: 2 * len(self.seeded)])
            self._bayes, self._learnt = NaiveBayes.fit(self.seeded, background), 0
        return self._bayes.margins(posts) >= 0

    def ranking(self, min_count: int) -> pl.DataFrame:
        """Rank terms by their occurrences times the log of their ProbFact `factor`.

        ProbFact alone puts first the rare words that everyday posts happen to lack, and those bring no posts.
        """
        self.unranked = 0
        factor = pl.col("factor")
        return (
            keywords.prob_fact(self.seeded, self.background, min_count)
            .rename({"score": "factor"})
            .filter(factor > MIN_FACTOR, ~pl.col("term").is_in(stop_words(self.seeded)))
            .join(self.seeded.occurrences(), on="term", maintain_order="left")
            .select("term", factor, score=pl.col("count") * factor.log())
        )
