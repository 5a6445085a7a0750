"""What words say of each post: how often its terms are written beside the seed."""

import numpy as np
from scipy.sparse import csr_array

from torhid.methods.auto.sample import Sample
from torhid.methods.auto.settings import AutoSettings
from torhid.tokens import Floats


def strength(
    heard: csr_array, features: csr_array, salience: Floats, evidence: Floats, settings: AutoSettings
) -> Floats:
    """Return each post's strength by words: the mean evidence of its terms. At 1 it is on the topic's edge.

    Only the terms that are `heard` give evidence, but all take their share of the post.
    """
    mean: Floats = heard @ (salience * evidence) / (features @ salience + settings.blank)
    return mean / settings.evidence_needed


def learn(sample: Sample, salience: Floats, timely: Floats, settings: AutoSettings) -> Floats:
    """Return each term's evidence. The topic's typical post has a mean of 1.

    `timely` is each post's factor for being written when the seed was not in use.
    """
    others = sample.weight * ~sample.core
    posts = sample.total(others)
    salience_beside = sample.beside(salience)

    def company(values: Floats) -> Floats:
        """A neighbouring topic that is only mentioned beside the seed keeps company that never is."""
        return (sample.beside(salience * values) + values / 2) / (salience_beside + 1 / 2)

    rate, usual_rate = _seed_rates(sample, settings)
    # The root evens out the parts of a topic, which use the seed at very different rates.
    own = np.sqrt(rate)
    # One post cannot nominate a term: such a term gets no more than better-attested company gives it.
    lone = sample.total(sample.voice * sample.core).round() < 2
    own = np.where(lone, np.minimum(own, company(own * ~lone)), own)
    evidence = np.sqrt(own * company(own))
    usual = (salience * posts) @ evidence / np.maximum(salience @ posts, 1e-12)
    evidence = np.maximum(evidence - min(usual, settings.highest_base), 0)
    found = (
        strength(sample.features, sample.features, salience, evidence, settings)
        * settings.evidence_needed
        * timely
    )
    floor = min(np.sqrt(usual_rate), settings.highest_base)
    scaled: Floats = evidence / max(plateau(found, others, settings), floor, 1e-12)
    return scaled


def _seed_rates(sample: Sample, settings: AutoSettings) -> tuple[Floats, float]:
    """Return the share of each term's posts that are in the core, and that of all posts."""
    # A post with no hashtag hardly had the chance to carry one. The more the seed is a word, the more it had.
    tagged = np.average(sample.hashtags[sample.core] > 0, weights=sample.weight[sample.core])
    untagged = max(settings.untagged, 1 - tagged)
    chance = np.where((sample.hashtags > 0) | sample.core, 1, untagged) * sample.weight
    cored = sample.weight * sample.core
    rates = sample.total(cored) / (sample.total(chance) + settings.prior_posts)
    return rates, float(cored.sum() / chance.sum())


def plateau(found: Floats, weight: Floats, settings: AutoSettings) -> float:
    """Find the mean score of the topic's other posts: of the best posts, as many as keep it high."""
    rows = np.flatnonzero(found * weight > 0)
    if not len(rows):
        return 0.0
    rows = rows[np.argsort(-found[rows], kind="stable")]
    total, posts = np.cumsum(found[rows] * weight[rows]), np.cumsum(weight[rows])
    best = np.argmax(total / (posts + settings.prior_posts) ** settings.plateau_power)
    return float(total[best] / posts[best])
