"""Correcting a fitted model with people's labels."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array, hstack

from torhid.archive import Archive
from torhid.methods.auto.lexicon import Floats
from torhid.methods.auto.scorer import SOFTNESS, AutoScorer

# How far a term's evidence, and the threshold, are expected to be from what the seed alone suggested.
_TERM_DOUBT = 0.7
_THRESHOLD_DOUBT = 0.1
# The share of labels that no reading of the text explains.
_SLIPS = 0.05


def taught(scorer: AutoScorer, archive: Archive, labels: Mapping[str, bool]) -> AutoScorer:
    """Move the terms' evidence and the threshold as little as the labels allow (a Bayesian logistic fit)."""
    from scipy.optimize import minimize

    found = sorted(archive.rows_of(labels).items())
    if not found:
        return scorer
    relevant = np.array([labels[post] for post, _ in found])
    [part] = archive.take(np.array([row for _, row in found])).parts
    shares, times = scorer.read(part, np.arange(len(part)))
    shares = csr_array(shares.multiply(scorer.timing.factor(times)[:, None]))
    margins = (shares @ scorer.evidence - scorer.threshold) / SOFTNESS
    touched = np.unique(shares.indices)
    levers = (
        hstack([shares[:, touched] * _TERM_DOUBT, np.full((len(part), 1), -_THRESHOLD_DOUBT)]).tocsr()
        / SOFTNESS
    )
    signs = np.where(relevant, 1, -1)

    def loss(moves: Floats) -> tuple[float, Floats]:
        agrees = (1 + np.tanh(signs * (margins + levers @ moves) / 2)) / 2
        likelihood = _SLIPS + (1 - 2 * _SLIPS) * agrees
        slopes = signs * (1 - 2 * _SLIPS) * agrees * (1 - agrees) / likelihood
        return float((moves**2).sum() / 2 - np.log(likelihood).sum()), moves - levers.T @ slopes

    # Rounded, because the optimiser's last digits depend on the number of threads.
    moves = minimize(loss, np.zeros(levers.shape[1]), jac=True, method="L-BFGS-B", tol=1e-12).x.round(3)
    evidence = scorer.evidence.copy()
    evidence[touched] += _TERM_DOUBT * moves[:-1]
    threshold = max(scorer.threshold + _THRESHOLD_DOUBT * float(moves[-1]), 2 * SOFTNESS)
    return replace(scorer, evidence=evidence, threshold=threshold)
