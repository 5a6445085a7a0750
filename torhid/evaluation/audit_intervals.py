"""Estimates and 95% intervals from a stratified sample.

The relevant posts of a stratum are those seen, plus a beta-binomial draw for the posts not seen. A lower
limit supposes one more irrelevant label than was given, and an upper limit one more relevant label. For a
single stratum that is the exact (Clopper-Pearson) interval for a finite population. Over several, the extra
label is shared out by sampling weight, so a stratum in which nothing was found still adds uncertainty, and
a ratio sets the low draws of one total against the high draws of the other.
"""

from __future__ import annotations

from dataclasses import dataclass, fields, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from torhid.evaluation.audit_strata import EXCLUDED, NAMES, SEED, Strata
from torhid.tokens import Mask, Rows

Values = NDArray[np.float64]
TAIL = 0.025
DRAWS = 40_000
FIGURES = ("precision", "added_precision", "recall", "gain")


class Interval(NamedTuple):
    """An estimate and its 95% limits."""

    estimate: float
    low: float
    high: float


UNDEFINED = Interval(np.nan, np.nan, np.nan)


@dataclass(frozen=True)
class Cells:
    """The strata, each cut in two by a selection of posts such as the dataset or a keyword list.

    Each array has a column a stratum, and two rows: outside the selection, and inside it.
    """

    posts: NDArray[np.int64]
    labelled: NDArray[np.int64]
    relevant: Values
    unsure: Values

    @classmethod
    def count(cls, strata: Strata, selected: Mask, rows: Rows, answers: Values) -> Cells:
        """Tally the `answers` on these rows: 1 for relevant, 0 for irrelevant and NaN for unsure."""
        inside = np.bincount(strata.codes[selected], minlength=len(NAMES))
        cell = selected[rows] * len(NAMES) + strata.codes[rows]
        labelled, relevant, unsure = (
            np.bincount(cell[which], minlength=2 * len(NAMES)).reshape(2, -1)
            for which in (slice(None), answers == 1, np.isnan(answers))
        )
        return cls(
            np.stack([strata.sizes - inside, inside]), labelled, relevant.astype(float), unsure.astype(float)
        )

    def projected(self, labelled: NDArray[np.int64]) -> Cells:
        """Suppose that the strata had this many labels each, and that the rates seen so far held."""
        growth = labelled / np.maximum(self.labelled.sum(0), 1)
        grown = np.minimum(np.round(self.labelled * growth).astype(np.int64), self.posts)
        scale = grown / np.maximum(self.labelled, 1)
        return replace(self, labelled=grown, relevant=self.relevant * scale, unsure=self.unsure * scale)

    def found(self) -> Values:
        """Estimate each cell's relevant posts. A cell without labels takes the rate of its whole stratum."""
        hits = self.relevant + self.unsure / 2
        with np.errstate(invalid="ignore"):
            rate = np.where(self.labelled > 0, hits / self.labelled, hits.sum(0) / self.labelled.sum(0))
        return np.where(self.posts > 0, rate * self.posts, 0)

    def found_in_all(self) -> float:
        """Estimate the archive's relevant posts from the uncut strata: a total that all recalls share."""
        whole = Cells(*(getattr(self, field.name).sum(0, keepdims=True) for field in fields(self)))
        return float(whole.found().sum())

    def draws(self, which: Mask, generator: np.random.Generator, draws: int) -> Values:
        """Draw the number of relevant posts in these cells: a row for lower limits, and one for upper."""
        which = which & (self.posts > 0)
        posts, labelled, relevant, unsure = (getattr(self, field.name)[which] for field in fields(self))
        unseen = posts - labelled
        weight = np.where(labelled > 0, unseen / np.maximum(labelled, 1), 0)
        extra = np.where(labelled > 0, weight / (weight.sum() or 1), 1)
        totals = np.zeros((2, draws))
        for total, seen, upper in zip(totals, (relevant, relevant + unsure), (0, 1), strict=True):
            total += seen.sum()
            hits, misses = seen + extra * upper, labelled - seen + extra * (1 - upper)
            for size, hit, miss in zip(unseen, hits, misses, strict=True):
                if hit > 0:
                    total += generator.binomial(size, generator.beta(hit, miss, draws)) if miss > 0 else size
        return totals


def interval(figure: str, cells: Cells, draws: int = DRAWS) -> Interval:
    """Estimate one of `FIGURES` for the selection that cuts the cells. It is the same on every run."""
    generator = np.random.default_rng(0)
    inside = np.repeat([[False], [True]], len(NAMES), axis=1)
    seed = np.broadcast_to(np.isin(np.arange(len(NAMES)), (SEED, EXCLUDED)), inside.shape)
    found = cells.found()

    def total(which: Mask) -> Values:
        return cells.draws(which, generator, draws)

    with np.errstate(invalid="ignore", divide="ignore"):
        if figure == "recall":
            held, missed = total(inside), total(~inside)
            estimate = np.minimum(found[inside].sum() / cells.found_in_all(), 1)
            return _limits(estimate, held / (held + missed[::-1]), most=1)
        if figure == "gain":
            shared, own, seeds = total(inside & seed), total(inside & ~seed), total(~inside & seed)
            # More shared posts pull the ratio toward 1, which may be up or down.
            either = np.array([(each + own) / (each + seeds[::-1]) for each in shared])
            ratios = np.array([either[:, 0].min(0), either[:, 1].max(0)])
            return _limits(found[inside].sum() / found[seed].sum(), ratios, most=np.inf)
    which = inside & ~seed if figure == "added_precision" else inside
    size = cells.posts[which].sum()
    return _limits(found[which].sum() / size, total(which) / size, most=1) if size else UNDEFINED


def in_words(found: Interval) -> str:
    """Write an estimate and its limits. The limits are rounded outward, so that they never claim too much.

    >>> in_words(Interval(0.904, 0.847, 0.951))
    '0.90 (0.84 to 0.96)'
    """
    if np.isnan(found.estimate):
        return "too few labels"
    low, high = np.floor(round(found.low * 100, 6)) / 100, np.ceil(round(found.high * 100, 6)) / 100
    return f"{found.estimate:.2f} ({low:.2f} {f'to {high:.2f}' if np.isfinite(high) else 'or more'})"


def _limits(estimate: float, draws: Values, most: float) -> Interval:
    # A draw of 0/0 says nothing, so it goes to the far end.
    low = np.quantile(np.where(np.isnan(draws[0]), 0, draws[0]), TAIL, method="lower")
    high = np.quantile(np.where(np.isnan(draws[1]), most, draws[1]), 1 - TAIL, method="higher")
    return Interval(float(estimate), float(np.fmin(low, estimate)), float(np.fmax(high, estimate)))
