"""The thesis's classifier and keyword ranking, learnt from the newest seed posts alone."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import polars as pl

from torhid.archive import Archive
from torhid.copies import first_copies
from torhid.follow.settings import FEWEST_POSTS, FollowSettings
from torhid.methods.vanderveen import keywords
from torhid.methods.vanderveen.bayes import NaiveBayes
from torhid.query import Query
from torhid.stop_words import stop_words
from torhid.tokens import Mask, Tokens

#: A keyword is at least this many times likelier in a seed post than in an everyday one.
MIN_FACTOR = 3


class Learner:
    """The `Guide` of `tweetretriever`. Only seed posts teach it, so it cannot wander."""

    notices: Sequence[str] = ()
    model: str | None = None

    def __init__(self, seed: Query, settings: FollowSettings) -> None:
        self._seed, self.settings = seed, settings
        self.seeded = self._background = Archive([]).tokens()
        self._unranked = self._learnt = 0
        self._bayes: NaiveBayes | None = None

    @property
    def is_ready(self) -> bool:
        return min(len(self.seeded), len(self._background)) >= FEWEST_POSTS

    def learn(self, posts: Archive, is_past: bool = False) -> None:
        """Copies count once, so that spam cannot set the topic."""
        if not len(seeded := posts.tokens(np.flatnonzero(posts.mask(self._seed)))):
            return
        both = Tokens.concat([self.seeded, seeded])
        rows = first_copies(both)
        new = rows[rows >= len(self.seeded)]
        self.seeded = both.take(rows[-self.settings.seed_posts :])
        self._unranked += len(new)
        self._learnt += len(new)
        # Each quarter more, the model starts afresh, which bounds its vocabulary and keeps its balance.
        is_current = self._learnt <= len(self.seeded) / 4
        self._bayes = self._bayes.updated(both.take(new)) if self._bayes and is_current else None

    def matches(self, posts: Archive) -> Mask:
        """Until there is enough to learn from, all posts match."""
        if not self.is_ready:
            return np.ones(len(posts), bool)
        if self._bayes is None:
            background = self._background.take(np.arange(len(self._background))[: 2 * len(self.seeded)])
            self._bayes, self._learnt = NaiveBayes.fit(self.seeded, background), 0
        return self._bayes.margins(posts.tokens()) >= 0

    def is_due(self, is_time: bool) -> bool:
        if not self.is_ready:
            return len(self.seeded) >= FEWEST_POSTS
        return is_time and self._unranked >= self.settings.min_count

    def refresh(
        self, background: Archive, drawn_from: int | None = None
    ) -> Callable[[], pl.DataFrame | None]:
        self._background, self._bayes, self._unranked = background.tokens(), None, 0
        return partial(self._ranking, self.seeded, self._background) if self.is_ready else lambda: None

    def _ranking(self, seeded: Tokens, background: Tokens) -> pl.DataFrame:
        """Rank terms by their occurrences times the log of their ProbFact factor.

        ProbFact alone puts first the rare words that everyday posts happen to lack, and those bring no posts.
        """
        factor = pl.col("score")
        reason = pl.format("{} times likelier in seed posts", factor.round().cast(pl.Int64))
        return (
            keywords.prob_fact(seeded, background, self.settings.min_count)
            .filter(factor > MIN_FACTOR, ~pl.col("term").is_in(stop_words(seeded)))
            .join(seeded.occurrences(), on="term", maintain_order="left")
            .select("term", score=pl.col("count") * factor.log(), reason=reason)
        )

    def second_look(self) -> dict[str, bool]:
        return {}
