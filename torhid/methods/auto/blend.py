"""Where the topic's edge lies, and how much words count beside meaning."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from torhid.methods.auto.evidence import plateau
from torhid.methods.auto.lexicon import Floats
from torhid.methods.auto.sample import Sample
from torhid.methods.auto.settings import AutoSettings
from torhid.query import Query, matched_tokens


@dataclass(frozen=True)
class Blend:
    """The meaning that puts a post on the `edge`, and on that of the `wide` reading; and words' share."""

    edge: float = 1
    wide: float = 1
    words: float = 1

    @classmethod
    def learn(
        cls,
        sample: Sample,
        core: Query,
        meaning: Floats,
        by_words: Floats,
        absent: Floats,
        dense: Floats,
        settings: AutoSettings,
    ) -> Blend:
        others, as_word = sample.weight * ~sample.core, _share_as_word(sample, core)
        # A core post that kept the seed as a word is nearer than the topic's other posts can be.
        needed = settings.meaning_needed * (1 + settings.hashtag_margin * (1 - as_word))
        level = plateau(meaning * absent, others, settings) / needed
        wide = needed * max(level / settings.plateau_level, settings.least_plateau) ** settings.plateau_power
        # A word that names a topic is in a fair share of its posts. If it is in few, this is a wider topic.
        found = sample.distinct[~sample.core & (meaning * absent >= wide)].sum()
        times = as_word * found / sample.distinct[sample.core].sum()
        edge = wide * np.interp(times, (settings.widest / 2, settings.widest), (1, settings.narrowing))
        # Where both find the same posts, the topic has a vocabulary of its own, which draws a sharper edge.
        meant, worded = (
            meaning * absent * dense**settings.burst_witness >= wide,
            by_words * absent * dense >= 1,
        )
        both = others[meant & worded].sum()
        agreement = 2 * both / (others[meant].sum() + others[worded].sum() + settings.few_posts)
        ramp = settings.least_agreement, settings.full_agreement
        words = np.interp(agreement, ramp, (0, settings.words_share)) * np.interp(
            times, (settings.widest / 2, settings.widest), (1, 0)
        )
        return cls(float(edge), float(wide), float(words))

    def strength(self, meaning: Floats, by_words: Floats) -> Floats:
        """Return each post's strength by its text. At 1 it is on the topic's edge."""
        return (1 - self.words) * meaning / self.edge + self.words * by_words


def _share_as_word(sample: Sample, core: Query) -> float:
    """Say what share of the core would still be in it without its hashtags."""
    hashtags = [token for token in matched_tokens(core) if token.startswith("#")]
    stays = core.mask(sample.tokens.take(np.flatnonzero(sample.core)).without(hashtags))
    return float(np.average(stays, weights=sample.distinct[sample.core]))
