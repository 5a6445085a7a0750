"""The classifier and the keyword ranking, learnt from the newest seed posts alone."""

import numpy as np
import polars as pl

from torhid.methods.vanderveen import keywords
from torhid.methods.vanderveen.bayes import NaiveBayes
from torhid.tokens import Mask, Tokens

#: Nothing is learnt from fewer seed posts, or from fewer everyday posts.
FEWEST_POSTS = 20
#: A keyword is at least this many times likelier in a seed post than in an everyday one.
MIN_FACTOR = 3


class Learner:
    """Holds at most `size` seed posts and twice as many everyday ones, so its memory is flat.

    Only posts with the seed ever teach it. A post that it matched cannot, so it cannot wander.
    """

    def __init__(self, size: int) -> None:
        self.size = size
        self.seeded = self.background = Tokens.of(pl.Series([], dtype=pl.String))
        #: Seed posts that the last ranking has not seen.
        self.unranked = 0
        self._bayes: NaiveBayes | None = None

    @property
    def is_ready(self) -> bool:
        return min(len(self.seeded), len(self.background)) >= FEWEST_POSTS

    def learn(self, seeded: Tokens) -> None:
        """Take in seed posts, oldest first. Copies count once, so that spam cannot set the topic."""
        if not len(seeded):
            return
        both = Tokens.concat([self.seeded, seeded])
        content = pl.element().filter(~pl.element().str.starts_with("@") & (pl.element() != "rt"))
        rows = np.flatnonzero(both.lists().list.eval(content).list.join(" ").is_first_distinct().to_numpy())
        new = rows[rows >= len(self.seeded)]
        self.seeded = both.take(rows[-self.size :])
        self.unranked += len(new)
        # Now and then the model starts afresh from the newest posts, which bounds its vocabulary.
        is_current = self._bayes is not None and self._bayes.match_posts + len(new) <= self.size * 1.25
        self._bayes = self._bayes.updated(both.take(new)) if self._bayes and is_current else None

    def learn_background(self, everyday: Tokens) -> None:
        """Take in posts without the seed, until there are enough."""
        if len(everyday) and (room := 2 * self.size - len(self.background)):
            self.background = Tokens.concat([self.background, everyday.take(np.arange(len(everyday))[:room])])
            self._bayes = None

    def matches(self, posts: Tokens) -> Mask:
        """Say which posts are on the topic. Until there is enough to learn from, all are."""
        if not self.is_ready:
            return np.ones(len(posts), bool)
        self._bayes = self._bayes or NaiveBayes.fit(self.seeded, self.background)
        return self._bayes.margins(posts) >= 0

    def ranking(self, min_count: int) -> pl.DataFrame:
        """Rank terms by ProbFact, without stop words."""
        self.unranked = 0
        ranked = keywords.prob_fact(self.seeded, self.background, min_count)
        return ranked.filter(
            pl.col("score") > MIN_FACTOR, ~pl.col("term").is_in(keywords.stop_words(self.seeded))
        )
