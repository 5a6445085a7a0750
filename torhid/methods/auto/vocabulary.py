"""Which terms a reader would name a topic by, and how people write them."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import polars as pl

from torhid.methods.auto.lexicon import positions, stems
from torhid.methods.auto.sample import Sample
from torhid.text import is_fragment
from torhid.tokens import Floats
from torhid.wording import function_words, written_forms


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """How much each term of a sample is a `subject`, and how it is `shown`: null if it is no subject."""

    subject: Floats
    shown: pl.Series

    @classmethod
    def of(cls, sample: Sample, likeness: Floats) -> Vocabulary:
        names = sample.lexicon.names
        others = stems(function_words(sample.tokens))
        unfit = names.is_in(others.implode()) | is_fragment(names) | ~names.str.contains(r"\p{L}.|.\p{L}")
        texts = sample.posts["text"]
        forms = written_forms(texts.filter(texts.str.contains(r"[\p{L}--\p{ASCII}]")))
        forms = forms.with_columns(term=positions(stems(forms["token"]), names)).filter(pl.col("term") >= 0)
        usual = forms.unique("term", keep="first", maintain_order=True).sort("term")
        usual = usual.filter(2 * usual["count"] > sample.posts_with[usual["term"].to_numpy()])
        shown = names.str.normalize("NFC").scatter(usual["term"], usual["shown"].str.strip_prefix("#"))
        return cls(np.where(unfit, 0, likeness), shown.scatter(unfit.arg_true(), None))
