"""How well annotators agree."""

from __future__ import annotations

from itertools import combinations
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from torhid.labels.task import Task

if TYPE_CHECKING:
    import pandas as pd

COHEN, FLEISS, KRIPPENDORFF = "Cohen's kappa", "Fleiss' kappa", "Krippendorff's alpha"


def agreement(task: Task) -> pd.DataFrame:
    """Measure agreement on the annotators' own answers, before any were settled. Unsure counts as missing.

    Returns
    -------
    DataFrame
        `measure`, `annotators`, `items`, `unanimous` (the share of those items) and `value`. Cohen's kappa is
        given for each pair, on the items that both labelled; Fleiss' kappa on the items that all labelled;
        and Krippendorff's alpha (nominal) on every item with two labels. A `value` is NaN if only one label
        was ever used, and a measure with no items has no row.
    """
    import pandas as pd

    names, labels = task.annotators, task.scheme.names
    # One-hot: whether this annotator gave this item this label.
    given = np.array(
        [
            [[name in votes and votes[name].label == label for label in labels] for name in names]
            for votes in task.votes().values()
        ],
        int,
    ).reshape(len(task), len(names), len(labels))
    active = np.flatnonzero(given.any(axis=(0, 2))).tolist()
    groups = [(COHEN, list(pair), 2) for pair in combinations(active, 2)]
    groups += [(FLEISS, active, max(len(active), 2)), (KRIPPENDORFF, active, 2)]

    def value(measure: str, answers: NDArray[np.int64]) -> float:
        if answers.any(axis=(0, 1)).sum() < 2:
            return np.nan
        if measure != KRIPPENDORFF:
            return _kappa(answers, pooled=measure == FLEISS)
        return _alpha(answers.sum(axis=1))

    rows = []
    for measure, who, fewest in groups:
        answers = given[given[:, who].sum(axis=(1, 2)) >= fewest][:, who]
        if len(answers):
            unanimous = (answers.any(axis=1).sum(axis=1) == 1).mean()
            who_named = ", ".join(names[each] for each in who)
            rows.append((measure, who_named, len(answers), unanimous, value(measure, answers)))
    return pd.DataFrame(rows, columns=["measure", "annotators", "items", "unanimous", "value"])


def _kappa(answers: NDArray[np.int64], pooled: bool) -> float:
    """Compare agreement with chance: from each annotator's own rates (Cohen), or from all (Fleiss)."""
    annotators, counts, rates = answers.shape[1], answers.sum(axis=1), answers.mean(axis=0)
    observed = (counts * (counts - 1)).sum(axis=1).mean() / (annotators * (annotators - 1))
    chance = (rates.mean(axis=0) ** 2).sum() if pooled else rates.prod(axis=0).sum()
    return float((observed - chance) / (1 - chance))


def _alpha(counts: NDArray[np.int64]) -> float:
    """Compare the agreement of pairs of answers to one item with that of any two answers."""
    given, totals = counts.sum(axis=1), counts.sum(axis=0)
    observed = ((counts * (counts - 1)).sum(axis=1) / (given - 1)).sum() / given.sum()
    chance = (totals * (totals - 1)).sum() / (given.sum() * (given.sum() - 1))
    return float((observed - chance) / (1 - chance))
