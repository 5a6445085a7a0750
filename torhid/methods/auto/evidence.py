"""How strongly each term points to the seed's topic, and where the topic's own level of evidence lies."""

import numpy as np
import polars as pl

from torhid.methods.auto.lexicon import Floats
from torhid.methods.auto.pool import Pool
from torhid.query import Query

#: The salience of nothing in particular, which every post has, so that a post of light words proves little.
BLANK = 0.3
# A post with no hashtag hardly had the chance to carry the seed's.
_UNTAGGED_CHANCE = 0.05
_INNER_WORD_SHARE = 0.5
_PRIOR_POSTS = 5
# Where the seed is this common (a square root), the archive was gathered around it: no lift can be asked for.
_HIGHEST_BASE = 0.15
ONE = 1.0
FB = 1.0
PW = 0.7
CN = 1


def pointing(pool: Pool, weights: Floats, seed: Query) -> tuple[Floats, float]:
    """Return each feature's evidence for the topic, and the least level that stands out from chance."""
    by_hashtag = all(term.is_hashtag for term in seed.terms())
    chance = np.where(pool.tagged | pool.seeded | (not by_hashtag), 1, _UNTAGGED_CHANCE) * pool.weight
    with_seed, exposed = pool.total(pool.weight * pool.seeded), pool.total(chance)
    # A seed is written in place of its own words, so those are part evidence and part guess.
    guessed = np.where(_inner_words(pool, seed), (1 - _INNER_WORD_SHARE) * with_seed, 0)
    rate = (with_seed - guessed) / (exposed - guessed + _PRIOR_POSTS)
    rate[pool.total(pool.voice * pool.seeded) <= ONE + 1e-9] = 0
    # The root evens out the parts of a topic, which use the seed at very different rates.
    own = np.sqrt(rate)
    others = pool.weight * ~pool.seeded
    evidence = own
    for _ in range(CN):
        evidence = np.sqrt(own * _company(pool, others, weights, evidence))
    mass = weights * pool.total(others)
    usual = min((mass * evidence).sum() / max(mass.sum(), 1e-12), _HIGHEST_BASE)
    base = min(np.sqrt((pool.weight * pool.seeded).sum() / chance.sum()), _HIGHEST_BASE)
    return np.maximum(evidence - usual, 0), float(base) * FB


def _inner_words(pool: Pool, seed: Query) -> np.typing.NDArray[np.bool_]:
    tags = pl.Series([f"#{term.text.removeprefix('#')}" for term in seed.terms()])
    inner: np.typing.NDArray[np.bool_] = pool.lexicon.inner(tags).sum(axis=0) > pool.lexicon.whole(tags).sum(
        axis=0
    )
    return inner


def _company(pool: Pool, others: Floats, weights: Floats, own: Floats) -> Floats:
    """Average the evidence of the other terms in each term's posts without the seed.

    A neighbouring topic that is only mentioned beside the seed keeps company that never is.
    """
    posts = pool.total(others)
    evidence = pool.total(others * (pool.features @ (weights * own))) - posts * weights * own
    mass = pool.total(others * (pool.features @ weights)) - posts * weights
    return np.maximum((evidence + own / 2) / (mass + 1 / 2), 0)


def level(evidence: Floats, weight: Floats) -> float:
    """Find the mean evidence of the topic's posts: of the best posts, as many as keep it high."""
    order = np.argsort(-evidence, kind="stable")
    total, posts = np.cumsum((evidence * weight)[order]), np.cumsum(weight[order])
    if not len(total):
        return 0.0
    best = np.argmax(total / (posts + _PRIOR_POSTS) ** PW)
    return float(total[best] / posts[best])
