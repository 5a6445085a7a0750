"""Noticing that a seed names two unrelated topics."""

import numpy as np

from torhid.methods.auto.lexicon import Floats
from torhid.methods.auto.pool import Pool
from torhid.tokens import Mask

_TERMS = 40
_LEAST_LIFT = 3
_MIN_POSTS = 30
# Two senses each hold this share of the seed's posts, and mix this rarely compared with chance.
_MIN_SHARE = 0.15
_MOST_MIXING = 0.15


def senses(pool: Pool, weights: Floats, own: Mask) -> tuple[list[str], list[str]] | None:
    """Return the leading terms of two groups of the seed's posts that share almost none, if any."""
    voice = pool.voice[pool.seeded]
    uses = pool.total(pool.voice * pool.seeded)
    everywhere = pool.total(pool.weight) / pool.weight.sum()
    telling = (
        (uses >= 3) & (uses < 0.9 * voice.sum()) & (uses / voice.sum() > _LEAST_LIFT * everywhere) & ~own
    )
    merit = np.where(telling, uses * weights, 0)
    terms = np.argsort(-merit, kind="stable")[: min(_TERMS, np.count_nonzero(merit))]
    if voice.sum() < _MIN_POSTS or len(terms) < 6:
        return None
    held = pool.features[pool.seeded][:, terms].multiply(np.sqrt(weights[terms])).tocsr()
    together = (held.T @ held.multiply(voice[:, None])).toarray()
    np.fill_diagonal(together, 0)
    degree = together.sum(axis=1) + 1e-9
    smooth = degree + degree.mean() / 4
    axis = np.linalg.eigh(together / np.sqrt(np.outer(smooth, smooth)))[1]
    best, split = _MOST_MIXING, None
    # With two separate groups, either of the two leading axes may be the one that parts them.
    for direction in (axis[:, -1], axis[:, -2]):
        order = np.argsort(direction / np.sqrt(smooth))
        for size in range(3, len(terms) - 2):
            side = np.isin(np.arange(len(terms)), order[:size])
            lean = held @ np.where(side, 1, -1)
            if min(voice[lean > 0].sum(), voice[lean < 0].sum()) >= _MIN_SHARE * voice.sum():
                mixing = (
                    together[side][:, ~side].sum() * degree.sum() / degree[side].sum() / degree[~side].sum()
                )
                if mixing < best:
                    best, split = mixing, side == side[0]
    if split is None:
        return None
    names = pool.lexicon.names.str.normalize("NFC")
    return names.gather(terms[split][:4]).to_list(), names.gather(terms[~split][:4]).to_list()
