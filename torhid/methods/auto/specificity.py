"""How specific a term is to a topic, judged from the topic's own posts, for a file that has no others."""

import numpy as np
import polars as pl
from scipy.special import expit

from torhid.meaning import Encoder, prose, unit
from torhid.methods.auto.lexicon import stems
from torhid.methods.auto.sample import Sample
from torhid.methods.auto.settings import AutoSettings
from torhid.tokens import Floats, Mask
from torhid.wording import written_forms

# A word is one of the topic's if this share of its posts have it.
_COMMON = 0.01
_POSTS_READ = 150


def signs(
    terms: pl.DataFrame, sample: Sample, kept: Mask, is_subject: Mask, encoder: Encoder | None
) -> pl.DataFrame:
    """Measure each of the `terms`, whose `voices` and their `crowd` of hashtags have been summed.

    A specific term is in many posts, is made of the topic's own words and means what its posts mean. A
    generic one is an everyday word, or comes in a crowd of other hashtags.
    """
    bare, names = stems(terms["term"]), sample.lexicon.names
    shares = sample.total(sample.once * kept) / sample.once[kept].sum()
    common = is_subject & (shares > _COMMON) & (names.str.len_chars() > 2).to_numpy()
    words = list(zip(names.filter(common), shares[common], strict=True))
    parts = [max((share for word, share in words if word in term != word), default=0) for term in bare]
    measured = terms.select(
        use=pl.col("voices").log(),
        crowd=pl.col("crowd") / pl.col("voices"),
        parts=np.log(np.array(parts) + _COMMON),
        nearness=pl.lit(None, pl.Float64),
        plain=pl.lit(None, pl.Float64),
    )
    if encoder is None or terms.is_empty():
        return measured
    texts = sample.posts["text"].filter(kept)
    forms = written_forms(texts)
    # Capitals show where the words of a hashtag part.
    spelled = terms["term"].replace(forms["token"], forms["spelling"])
    centre = unit(encoder.encode(prose(texts.head(_POSTS_READ))).astype(np.float32).mean(axis=0))
    return measured.with_columns(
        nearness=encoder.encode(prose(spelled)) @ centre,
        plain=pl.Series([encoder.commonness(each).min() for each in bare.str.split(" ")]),
    )


def estimate(measured: pl.DataFrame, settings: AutoSettings) -> Floats:
    """Estimate the chance that nearly all posts with each term, outside this file too, are on the topic."""
    meaning = settings.specific_nearness * pl.col("nearness") - settings.specific_plain * pl.col("plain")
    odds = (
        # More posts than these only show that the file is large.
        settings.specific_use * pl.col("use").clip(upper_bound=np.log(settings.few_posts))
        + settings.specific_parts * pl.col("parts")
        - settings.specific_crowd * pl.col("crowd")
        + meaning.fill_null(settings.specific_unread)
    )
    chances: Floats = expit(measured.select(odds).to_series().to_numpy())
    return chances
