"""When the seed is used, as a factor on the evidence of other posts of those times."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from torhid.methods.auto.sample import Sample
from torhid.methods.auto.settings import AutoSettings
from torhid.tokens import Floats, Mask

_SCALES = 4.0 ** -np.arange(1, 6)
_KNOTS = 2_000


@dataclass(frozen=True, eq=False)
class Timing:
    """Factors at `knots` (days): below 1 where the seed is `absent`, and above 1 where it is `dense`."""

    knots: Floats = field(default_factory=lambda: np.zeros(1))
    absent: Floats = field(default_factory=lambda: np.ones(1))
    dense: Floats = field(default_factory=lambda: np.ones(1))

    @classmethod
    def learn(cls, sample: Sample, settings: AutoSettings) -> Timing:
        """Compare the seed's times with the sample's. A seed spread like the sample gives factors of 1."""
        times = sample.days
        order = np.flatnonzero(~np.isnan(times))
        order = order[np.argsort(times[order], kind="stable")]
        times, weight, seeded = times[order], sample.weight[order], sample.core[order]
        if seeded.sum() < max(2, sample.core.sum() / 2):
            return cls()
        lift = _lift(times, weight, seeded)
        absent = np.sqrt(np.minimum(settings.absence * lift / np.median(lift[seeded]), 1))
        # A busy time never proves a post on topic; it only lowers what its text must give.
        dense = np.clip(lift**settings.burst_power, 1, settings.most_burst)
        knots = np.unique(np.linspace(0, len(times) - 1, _KNOTS).astype(int))
        return cls(times[knots], absent[knots], dense[knots])

    def at(self, times: Floats, factors: Floats) -> Floats:
        """Look up `absent` or `dense`. A post with no time, or outside the fitted span, gets 1."""
        return np.nan_to_num(np.interp(times, self.knots, factors, left=1, right=1), nan=1)

    def factor(self, times: Floats) -> Floats:
        return self.at(times, self.absent * self.dense)


def _lift(times: Floats, weight: Floats, seeded: Mask) -> Floats:
    """Return the seed's rate around each sorted time over its mean, blending windows of several widths."""
    with_seed = weight * seeded
    posts, seeds = (np.concatenate([[0], np.cumsum(each)]) for each in (weight, with_seed))
    prior = 5 * posts[-1] / len(times)
    span = np.subtract(*np.percentile(times, [99, 1]))
    lifts = [np.ones(len(times))]
    for width in span * _SCALES:
        low, high = np.searchsorted(times, times - width), np.searchsorted(times, times + width, "right")
        # Leaving each post out of its own window lets chance bursts earn no trust.
        rate = (seeds[high] - seeds[low] - with_seed + prior * seeds[-1] / posts[-1]) / (
            posts[high] - posts[low] - weight + prior
        )
        lifts.append(rate / np.average(rate, weights=weight))
    stacked = np.array(lifts)
    at_seeds, trust = stacked[:, seeded], np.ones((len(lifts), 1))
    for _ in range(50):
        shares = trust * at_seeds
        trust = np.average(shares / shares.sum(axis=0), axis=1, weights=weight[seeded])[:, None]
    blended: Floats = (trust * stacked).sum(axis=0)
    return blended
