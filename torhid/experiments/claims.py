"""A thesis's claims, each weighed over all of an experiment's seeds."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

import pandas as pd
from scipy import stats


def weigh_claims(claims: Mapping[str, pd.Series[float]]) -> pd.DataFrame:
    """Give each claim a `verdict` from one difference for each seed, which is above 0 if the claim is true.

    The table has the number of `seeds` that give a difference, how many of them are `in_favour`, and their
    `mean` with its 95% interval (Student's t) from `low` to `high`.

    >>> weigh_claims({"a beats b": pd.Series([2.0, 3, 4, None])}).round(1).to_numpy().tolist()
    [[3, 3, 3.0, 0.5, 5.5, 'holds']]
    """
    rows = {claim: _weigh(differences.dropna().astype(float)) for claim, differences in claims.items()}
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("claim")


def _weigh(differences: pd.Series[float]) -> dict[str, Any]:
    seeds, mean = len(differences), differences.mean()
    margin = stats.t.ppf(0.975, seeds - 1) * differences.sem() if seeds > 1 else math.nan
    low, high = mean - margin, mean + margin
    if seeds < 2:
        verdict = "too few seeds to tell"
    else:
        verdict = "holds" if low > 0 else "does not hold" if high <= 0 else "not settled"
    counts = {"seeds": seeds, "in_favour": int((differences > 0).sum())}
    return counts | {"mean": mean, "low": low, "high": high, "verdict": verdict}
