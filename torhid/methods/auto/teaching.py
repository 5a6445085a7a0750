"""Correcting a fitted model with people's labels and their decisions on groups."""

from dataclasses import replace

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from torhid.archive import Archive
from torhid.archive.vectors import vectors_of
from torhid.meaning import unit
from torhid.methods.auto.groundwork import Groundwork
from torhid.methods.auto.lexicon import Floats
from torhid.methods.auto.reading import word_weights
from torhid.methods.auto.sample import profiles
from torhid.methods.auto.scorer import AutoScorer
from torhid.methods.contract import Request
from torhid.tokens import Rows


def taught(scorer: AutoScorer, work: Groundwork, request: Request) -> AutoScorer:
    """Change the model as little as the answers allow: a logistic regression with the model as its prior."""
    settings, reading = scorer.settings, work.reading
    rows, wanted, weight = _answers(work.archive, work, request)
    if not len(rows):
        return scorer
    [part] = work.archive.take(rows).parts
    posts = scorer.posts_of(part, np.arange(len(rows)))
    # Whether a post is far from the edge or very far says little more.
    margins = scorer.margins(posts)[0]
    words = profiles(posts.heard, scorer.rarity)
    touched = np.unique(words.indices)
    words = words[:, touched] * settings.word_doubt
    levers = np.column_stack([np.full(len(rows), settings.edge_doubt), margins * settings.slope_doubt])
    if reading is not None and work.encoder is not None:
        meanings = unit(vectors_of(work.archive, rows, work.encoder) - reading.centre)
        levers = np.column_stack([levers, meanings * settings.meaning_doubt])
    signs, split = np.where(wanted, 1, -1), levers.shape[1]

    def loss(moves: Floats) -> tuple[float, Floats]:
        agreement = signs * (margins + levers @ moves[:split] + words @ moves[split:])
        slopes = weight * signs * expit(-agreement)
        cost = moves @ moves / 2 + weight @ np.logaddexp(0, -agreement)
        return float(cost), moves - np.concatenate([levers.T @ slopes, words.T @ slopes])

    moves = minimize(loss, np.zeros(split + len(touched)), jac=True, method="L-BFGS-B").x
    lessons = np.zeros(len(scorer.lexicon))
    lessons[touched] = settings.word_doubt * moves[split:]
    remembered = scorer.remembered
    if reading is not None:
        read = work.sample.profiles[reading.rows]
        by_meaning = reading.centred @ moves[2:split] * settings.meaning_doubt
        remembered = remembered._replace(lessons=(by_meaning + read @ lessons)[work.remembered])
        lessons += word_weights(read, by_meaning, settings)
    shift, slope = float(moves[0] * settings.edge_doubt), max(float(1 + moves[1] * settings.slope_doubt), 0)
    return replace(scorer, lessons=lessons, remembered=remembered, shift=shift, slope=slope)


def _answers(archive: Archive, work: Groundwork, request: Request) -> tuple[Rows, Floats, Floats]:
    """Return the rows to learn from, whether each is wanted, and its weight."""
    sample, settings = work.sample, work.scorer.settings
    labelled = sorted(archive.rows_of(request.labels).items()) if request.labels else []
    answers = [(row, request.labels[post], 1.0) for post, row in labelled]
    for decision in request.groups.values():
        members = np.flatnonzero(np.isin(sample.wordings, decision.wordings))
        rows = sample.rows[members[: settings.group_posts]]
        answers += [(row, decision.kept, min(settings.group_labels / len(rows), 1)) for row in rows]
    rows, wanted, weight = np.array(answers, float).reshape(-1, 3).T
    return rows.astype(int), wanted, weight
