"""Correcting a fitted model with people's labels."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from torhid.archive.vectors import vectors_of
from torhid.meaning import unit
from torhid.methods.auto.groundwork import Groundwork
from torhid.methods.auto.sample import profiles
from torhid.methods.auto.scorer import AutoScorer
from torhid.methods.auto.shortlist import word_weights
from torhid.tokens import Floats


def taught(scorer: AutoScorer, work: Groundwork, labels: Mapping[str, bool]) -> AutoScorer:
    """Change the model as little as the labels allow: a logistic regression with the model as its prior."""
    settings, reading = scorer.settings, work.reading
    found = sorted(work.archive.rows_of(labels).items())
    if not found:
        return scorer
    rows, wanted = np.array([row for _, row in found]), [labels[post] for post, _ in found]
    [part] = work.archive.take(rows).parts
    posts = scorer.posts_of(part, np.arange(len(rows)))
    margins = scorer.margins(posts)[0]
    words = profiles(posts.heard, scorer.rarity)
    touched = np.unique(words.indices)
    words = words[:, touched] * settings.word_doubt
    levers = np.full((len(rows), 1), settings.edge_doubt)
    if reading is not None and work.core.encoder is not None:
        meanings = unit(vectors_of(work.archive, rows, work.core.encoder) - reading.centre)
        levers = np.column_stack([levers, meanings * settings.meaning_doubt])
    signs, split = np.where(wanted, 1, -1), levers.shape[1]

    def loss(moves: Floats) -> tuple[float, Floats]:
        agreement = signs * (margins + levers @ moves[:split] + words @ moves[split:])
        slopes = signs * expit(-agreement)
        cost = moves @ moves / 2 + np.logaddexp(0, -agreement).sum()
        return float(cost), moves - np.concatenate([levers.T @ slopes, words.T @ slopes])

    moves = minimize(loss, np.zeros(split + len(touched)), jac=True, method="L-BFGS-B").x
    lessons = np.zeros(len(scorer.lexicon))
    lessons[touched] = settings.word_doubt * moves[split:]
    remembered = scorer.remembered
    if reading is not None:
        read = work.sample.profiles[reading.rows]
        by_meaning = reading.centred @ moves[1:split] * settings.meaning_doubt
        remembered = remembered._replace(lessons=(by_meaning + read @ lessons)[work.remembered])
        lessons += word_weights(read, by_meaning, settings)
    return replace(
        scorer, lessons=lessons, remembered=remembered, shift=float(moves[0] * settings.edge_doubt)
    )
