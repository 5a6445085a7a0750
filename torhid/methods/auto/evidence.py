"""How strongly each term points to the seed's topic, in units of the topic's own level of evidence."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from torhid.methods.auto.lexicon import Floats
from torhid.methods.auto.pool import Pool
from torhid.query import Query
from torhid.tokens import Mask

#: The salience of nothing in particular, which every post has, so that a post of light words proves little.
BLANK = 0.3
# A post with no hashtag hardly had the chance to carry the seed's.
_UNTAGGED_CHANCE = 0.05
# A seed is written in place of the words inside it, so this share of its posts counts as having them.
_INNER_WORD_SHARE = 0.75
_PRIOR_POSTS = 5
# Where the seed is this common (a square root), the archive was gathered around it: no lift can be asked for.
_HIGHEST_BASE = 0.15
_LEAST_LIFT = 1.15
# At 0.5 the level is that of the largest plateau, and at 1 that of the best single post.
_NARROWNESS = 0.7
# A term stands in for the seed as its company goes from this share of the seed's company to the next.
_STAND_IN = (0.7, 0.9)
_CONTEXT_LIMITS = (-1.5, 0.5)


@dataclass(frozen=True, eq=False)
class Weighing:
    """The steps from a seed to each feature's evidence.

    `timely` is each post's factor for being written when the seed was not in use.
    """

    pool: Pool
    salience: Floats
    seed: Query
    timely: Floats

    def evidence(self) -> Floats:
        """Return each feature's evidence. The topic's typical post has a mean of 1."""
        own, chance_level = self._own_evidence()
        evidence = np.sqrt(own * self._company(own))
        mass = self.salience * self._posts
        usual = (mass * evidence).sum() / max(mass.sum(), 1e-12)
        evidence = np.maximum(evidence - min(usual, _HIGHEST_BASE), 0)
        level = max(self._level(evidence), _LEAST_LIFT * min(chance_level, _HIGHEST_BASE), 1e-12)
        return self._with_stand_ins(evidence / level)

    def context(self, evidence: Floats) -> Floats:
        """Return the log of how much more the topic's surest posts use each feature than the pool does."""
        pool = self.pool
        sure = pool.weight * (pool.seeded | (self._of_posts(evidence) > 1))
        expected = pool.total(pool.weight) * sure.sum() / pool.weight.sum()
        lift: Floats = (pool.total(sure) + 1) / (expected + 1)
        return np.log(lift).clip(*_CONTEXT_LIMITS)

    @cached_property
    def _others(self) -> Floats:
        return self.pool.weight * ~self.pool.seeded

    @cached_property
    def _posts(self) -> Floats:
        return self.pool.total(self._others)

    @cached_property
    def seed_features(self) -> tuple[Mask, Mask]:
        """Which features are the seed's own terms, and which are words inside them."""
        tags = pl.Series([f"#{term.text.removeprefix('#')}" for term in self.seed.terms()])
        whole = self.pool.lexicon.whole(tags).sum(axis=0) > 0
        return whole, (self.pool.lexicon.inner(tags).sum(axis=0) > 0) & ~whole

    def _own_evidence(self) -> tuple[Floats, float]:
        """Return the root of the seed's rate among each feature's posts, and among all posts.

        The root evens out the parts of a topic, which use the seed at very different rates.
        """
        pool = self.pool
        by_hashtag = all(term.is_hashtag for term in self.seed.terms())
        chance = np.where(pool.tagged | pool.seeded | (not by_hashtag), 1, _UNTAGGED_CHANCE) * pool.weight
        seeds = pool.weight * pool.seeded
        with_seed = pool.total(seeds)
        guessed = self.seed_features[1] * (1 - _INNER_WORD_SHARE) * with_seed
        own = np.sqrt((with_seed - guessed) / (pool.total(chance) - guessed + _PRIOR_POSTS))
        # One post cannot nominate a term: such a term gets no more than better-attested company gives it.
        lone = pool.total(pool.voice * pool.seeded) < 1.5
        own = np.where(lone, np.minimum(own, self._company(own * ~lone)), own)
        return own, float(np.sqrt(seeds.sum() / chance.sum()))

    def _beside(self, values: Floats, posts: Floats) -> Floats:
        """Sum the salience-weighted values of the other features in each feature's posts."""
        pool, weighted = self.pool, self.salience * values
        return np.maximum(pool.total(posts * (pool.features @ weighted)) - pool.total(posts) * weighted, 0)

    @cached_property
    def _salience_beside(self) -> Floats:
        return self._beside(np.ones(len(self.salience)), self._others)

    def _company(self, evidence: Floats) -> Floats:
        """Average the evidence of the other terms in each term's posts without the seed.

        A neighbouring topic that is only mentioned beside the seed keeps company that never is.
        """
        return (self._beside(evidence, self._others) + evidence / 2) / (self._salience_beside + 1 / 2)

    def _with_stand_ins(self, evidence: Floats) -> Floats:
        """Trust terms that keep the seed's own company, though they may never be written beside it."""
        with_seed = self.pool.total(self.pool.weight * self.pool.seeded)
        mass = self.salience * with_seed * ~np.logical_or(*self.seed_features)
        of_seed = max((mass * evidence).sum() / max(mass.sum(), 1e-12), 1)
        company = self._beside(evidence, self._others * self.timely) / (self._salience_beside + 2)
        return np.maximum(evidence, company * np.interp(company / of_seed, _STAND_IN, (0, 1)))

    def _of_posts(self, evidence: Floats) -> Floats:
        features = self.pool.features
        mean: Floats = features @ (self.salience * evidence) / (features @ self.salience + BLANK)
        return mean * self.timely

    def _level(self, evidence: Floats) -> float:
        """Find the mean evidence of the topic's other posts: of the best posts, as many as keep it high."""
        found = self._of_posts(evidence)
        rows = np.flatnonzero((found > 0) & ~self.pool.seeded)
        if not len(rows):
            return 0.0
        rows = rows[np.argsort(-found[rows], kind="stable")]
        weight = self.pool.weight[rows]
        total, posts = np.cumsum(found[rows] * weight), np.cumsum(weight)
        best = np.argmax(total / (posts + _PRIOR_POSTS) ** _NARROWNESS)
        return float(total[best] / posts[best])
