"""What the seed alone teaches. Labels, rejected terms and decisions on groups all build on it."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from torhid.archive import Archive
from torhid.archive.vectors import vectors_of
from torhid.meaning import Vectors
from torhid.methods.auto import evidence, salience, sense, shortlist
from torhid.methods.auto.blend import Blend, Witnesses
from torhid.methods.auto.core import Core
from torhid.methods.auto.sample import Sample
from torhid.methods.auto.scorer import AutoScorer, Remembered
from torhid.methods.auto.sense import Sense
from torhid.methods.auto.settings import AutoSettings
from torhid.methods.auto.shortlist import PostsRead
from torhid.methods.auto.timing import Timing
from torhid.methods.auto.vocabulary import Vocabulary
from torhid.query import matched_tokens
from torhid.tokens import Floats, Mask, Rows


@dataclass(frozen=True, eq=False)
class Groundwork:
    """A sample of an archive, and what the sentence model read of it. Without a `reading`, words go alone.

    `as_word` marks the posts that would be in the core without their hashtags.
    """

    archive: Archive
    core: Core
    sample: Sample
    as_word: Mask
    likeness: Floats
    reading: PostsRead | None
    settings: AutoSettings

    @classmethod
    def lay(
        cls, archive: Archive, core: Core, settings: AutoSettings, collected: Floats | None = None
    ) -> Groundwork:
        sample = Sample.draw(archive, core.posts, core.usable, settings, core.request.random_state, collected)
        hashtags = [token for token in matched_tokens(core.query) if token.startswith("#")]
        as_word, encoder, read = core.query.mask(sample.tokens.without(hashtags)), core.encoder, None
        if encoder and min(sample.core.sum(), (~sample.core).sum()) >= settings.least_posts:

            def reader(rows: Rows, texts: pl.Series) -> Vectors:
                return vectors_of(archive, sample.rows[rows], encoder, texts)

            read = shortlist.read(sample, core.query, as_word, reader, settings)
        return cls(archive, core, sample, as_word, salience.namelike(sample, settings), read, settings)

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary.of(self.sample, self.likeness)

    @cached_property
    def remembered(self) -> Rows:
        """The posts of the reading that the scorer remembers, in its order."""
        if self.reading is None:
            return np.empty(0, int)
        wordings = self.sample.wordings[self.reading.rows]
        # All posts without words have the wording 0, whatever they mean.
        others = np.flatnonzero(~self.reading.core & (wordings != 0))
        return others[np.argsort(wordings[others])]

    @cached_property
    def scorer(self) -> AutoScorer:
        """The model before any label, rejected term or decision."""
        sample, settings, read = self.sample, self.settings, self.reading
        weights = salience.salience(sample, self.likeness, settings)
        timing = Timing.learn(sample, settings) if settings.use_times else Timing()
        absent, dense = (timing.at(sample.days, factors) for factors in (timing.absent, timing.dense))
        by_term = evidence.learn(sample, weights, absent, settings)
        learned, near, rows, blend = Sense.none(len(weights)), np.empty(0), self.remembered, Blend()
        if read is not None:
            nearness = read.nearness(settings)
            learned, near = sense.learn(sample, read, nearness, self.likeness, absent, settings)
            loyalty = learned.loyalty_of(sample.features)
            meaning = learned.meaning(sample.features, near) * loyalty
            by_words = evidence.strength(sample.features, sample.features, weights, by_term, settings)
            as_word = float(np.average(self.as_word[sample.core], weights=sample.distinct[sample.core]))
            spread = nearness[read.core].std() / max(nearness[read.core].mean(), 1e-9)
            blend = Blend.learn(
                sample, Witnesses(meaning, loyalty, by_words, absent, dense), as_word, spread, settings
            )
            rows = read.rows[rows]
        return AutoScorer(
            settings=settings,
            core=self.core.query,
            lexicon=sample.lexicon,
            shown=self.vocabulary.shown,
            rarity=sample.rarity,
            salience=weights,
            evidence=by_term,
            sense=learned,
            remembered=Remembered(sample.wordings[rows], near[rows], np.zeros(len(rows))),
            timing=timing,
            blend=blend,
            lessons=np.zeros(len(weights)),
        )
