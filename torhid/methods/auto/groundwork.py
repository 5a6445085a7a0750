"""What the seed alone teaches. Labels, rejected terms and decisions on groups all build on it."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from torhid.archive import Archive
from torhid.archive.vectors import vectors_of
from torhid.meaning import Encoder, Vectors
from torhid.methods.auto import evidence, reading, salience, sense
from torhid.methods.auto.blend import Blend
from torhid.methods.auto.core import Core
from torhid.methods.auto.reading import Reading
from torhid.methods.auto.sample import Sample
from torhid.methods.auto.scorer import AutoScorer, Remembered
from torhid.methods.auto.sense import Sense
from torhid.methods.auto.settings import AutoSettings
from torhid.methods.auto.timing import Timing
from torhid.methods.auto.vocabulary import Vocabulary
from torhid.tokens import Mask, Rows


@dataclass(frozen=True, eq=False)
class Groundwork:
    """A first scorer and what it was made from. Without a `reading`, it goes by words alone.

    `wider` marks the posts of the sample that only the wide reading of the topic has.
    """

    archive: Archive
    core: Core
    sample: Sample
    vocabulary: Vocabulary
    reading: Reading | None
    scorer: AutoScorer
    wider: Mask

    @property
    def encoder(self) -> Encoder | None:
        return self.core.encoder

    @cached_property
    def remembered(self) -> Rows:
        """The posts of the reading that the scorer remembers, in its order."""
        return _remembered(self.sample, self.reading)

    @classmethod
    def lay(cls, archive: Archive, core: Core, settings: AutoSettings, random_state: int) -> Groundwork:
        sample = Sample.draw(archive, core.posts, core.usable, settings, random_state)
        likeness = salience.namelike(sample, settings)
        weights = salience.salience(sample, likeness, settings)
        timing = Timing.learn(sample, settings) if settings.use_times else Timing()
        absent, dense = (timing.at(sample.days, factors) for factors in (timing.absent, timing.dense))
        by_term = evidence.learn(sample, weights, absent, settings)
        read = _read(archive, core, sample, settings)
        if read is None:
            learned, near, blend = Sense.none(len(weights)), np.empty(0), Blend()
            wider = np.zeros(len(sample), bool)
        else:
            learned, near = sense.learn(sample, read, likeness, absent, settings)
            meaning = learned.meaning(sample.features, near) * learned.loyalty_of(sample.features)
            by_words = evidence.strength(sample.features, sample.features, weights, by_term, settings)
            blend = Blend.learn(sample, core.query, meaning, by_words, absent, dense, settings)
            wider = ~sample.core & (meaning * absent >= blend.wide) & (blend.edge > blend.wide)
        rows = np.empty(0, int) if read is None else read.rows[_remembered(sample, read)]
        vocabulary = Vocabulary.of(sample, likeness)
        scorer = AutoScorer(
            settings=settings,
            core=core.query,
            lexicon=sample.lexicon,
            shown=vocabulary.shown,
            rarity=sample.rarity,
            salience=weights,
            evidence=by_term,
            sense=learned,
            remembered=Remembered(sample.wordings[rows], near[rows], np.zeros(len(rows))),
            timing=timing,
            blend=blend,
            lessons=np.zeros(len(weights)),
        )
        return cls(archive, core, sample, vocabulary, read, scorer, wider)


def _read(archive: Archive, core: Core, sample: Sample, settings: AutoSettings) -> Reading | None:
    encoder = core.encoder
    if encoder is None or min(sample.core.sum(), (~sample.core).sum()) < settings.least_posts:
        return None

    def reader(rows: Rows, texts: pl.Series) -> Vectors:
        return vectors_of(archive, sample.rows[rows], encoder, texts)

    return reading.read(sample, core.query, reader, settings)


def _remembered(sample: Sample, read: Reading | None) -> Rows:
    if read is None:
        return np.empty(0, int)
    wordings = sample.wordings[read.rows]
    # All posts without words have the wording 0, whatever they mean.
    others = np.flatnonzero(~read.core & (wordings != 0))
    return others[np.argsort(wordings[others])]
