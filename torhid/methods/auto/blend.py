"""Where the topic's edge lies, and how much words count beside meaning."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from torhid.methods.auto.evidence import plateau
from torhid.methods.auto.sample import Sample
from torhid.methods.auto.settings import AutoSettings
from torhid.tokens import Floats


class Witnesses(NamedTuple):
    """Each sampled post's `meaning`, the `loyalty` that is in that, its strength by `words`, and its time."""

    meaning: Floats
    loyalty: Floats
    words: Floats
    absent: Floats
    dense: Floats


@dataclass(frozen=True)
class Blend:
    """How a post's meaning and words make its strength.

    Attributes
    ----------
    edge, wide : float
        The meaning that puts a post on the topic's edge, and on that of its wide reading.
    words : float
        The share of strength that comes from words.
    caution : float
        What strength is divided by.
    """

    edge: float = 1
    wide: float = 1
    words: float = 1
    caution: float = 1

    @classmethod
    def learn(
        cls, sample: Sample, seen: Witnesses, as_word: float, spread: float, settings: AutoSettings
    ) -> Blend:
        """`as_word` is the share of the core that has the seed as a word, and `spread` how unlike it is."""
        timely = seen.meaning * seen.absent
        # Where many other posts are as near as the core's own, the topic ends well above the usual edge.
        level = plateau(timely, sample.weight * ~sample.core, settings)
        # A word that is in many posts has left less of its topic to find.
        common = max(as_word * sample.distinct[sample.core].sum() / 100, 1) ** settings.common_word
        wide = max(settings.meaning_needed * common, level * settings.plateau_share)
        # A word that names a topic is in a fair share of its posts. If it is in few, this is a wider topic.
        found = ~sample.core & (timely >= wide)
        times = as_word * sample.distinct[found].sum() / sample.distinct[sample.core].sum()
        narrowing = float(np.clip(np.log2(max(times, 1) / settings.widest), 0, 1))
        # The narrow edge lies between the wider topic's usual post and the core's.
        usual = float(np.median(timely[found])) if found.any() else wide
        narrow = max(usual + settings.narrowing * (1 - usual), wide)
        agreement = _agreement(sample, seen, wide, as_word, settings)
        ramp = settings.least_agreement, settings.full_agreement
        return cls(
            edge=float(wide + narrowing * (narrow - wide)),
            wide=float(wide),
            words=float(np.interp(agreement, ramp, (0, settings.words_share)) * (1 - narrowing)),
            # A banner, such as a team's, is put on posts about anything. Their like are not its topic.
            caution=float(1 + settings.caution * max(spread - settings.usual_spread, 0)),
        )

    def strength(self, meaning: Floats, by_words: Floats) -> Floats:
        """Return each post's strength by its text. At 1 it is on the topic's edge."""
        return ((1 - self.words) * meaning / self.edge + self.words * by_words) / self.caution


def _agreement(sample: Sample, seen: Witnesses, edge: float, as_word: float, settings: AutoSettings) -> float:
    """Say how far words find the posts that meaning finds. If they do, they draw the sharper edge."""
    others = sample.weight * ~sample.core
    meaning = seen.meaning * seen.absent * seen.dense**settings.burst_witness / edge
    by_words = others * (seen.words * seen.absent * seen.dense >= 1)
    meant, worded = others @ (meaning >= 1), by_words.sum()
    agreement = 2 * by_words @ (meaning >= 1) / (meant + worded + settings.few_posts)
    if worded > meant:
        # A hashtag is left off posts at will, so its company may fairly reach further than its meaning does.
        plausible = by_words @ (meaning >= 1 / 2) / (worded + settings.few_posts)
        agreement = max(agreement, plausible * min((1 - as_word) / settings.hashtag_share, 1) ** 2)
    # Rivals show that the topic has siblings. Meaning cannot tell those apart, and their names can.
    timely = seen.meaning * seen.absent
    removed = 1 - (others @ (timely >= edge) + 1) / (others @ (timely >= edge * seen.loyalty) + 1)
    return float(agreement + settings.sibling_weight * removed * (1 - as_word))
