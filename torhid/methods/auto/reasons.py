"""Saying why a post was kept or left out, in words that a reader can check against it."""

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from torhid.tokens import Floats

#: Which posts have which terms, and each term's merit as a reason.
Merits = tuple[csr_array, Floats]

_MOST_TERMS = 3


def reasons(facts: pl.DataFrame, shown: pl.Series, pro: Merits, con: Merits) -> pl.Series:
    """Put the `facts` of `AutoScorer.explain` into words, with the best terms for and against each post."""
    terms = pl.col("pro")
    main = (
        pl.when("spelled")
        .then("the seed, written as " + pl.col("spelling"))
        .when(pl.col("strong") & pl.col("read"))
        .then(pl.concat_str(pl.lit("reads like the seed's posts"), terms, separator=": ", ignore_nulls=True))
        .when("strong")
        .then(pl.concat_str(pl.lit("has the topic's words"), terms, separator=": ", ignore_nulls=True))
        .otherwise(
            pl.concat_str(
                pl.lit("too unlike the seed's posts"), "despite " + terms, separator=", ", ignore_nulls=True
            )
        )
    )
    against = ~pl.col("strong")
    reason = pl.concat_str(
        main,
        pl.when(against).then("seldom beside the seed: " + pl.col("con")),
        pl.when(against & pl.col("untimely")).then(pl.lit("posted when the seed was little used")),
        pl.when(pl.col("overruled") & against).then(pl.lit("but like the posts labelled relevant")),
        pl.when(pl.col("overruled") & ~against).then(pl.lit("but like the posts labelled irrelevant")),
        separator="; ",
        ignore_nulls=True,
    )
    return facts.with_columns(pro=_best(shown, *pro), con=_best(shown, *con)).select(reason).to_series()


def _best(shown: pl.Series, features: csr_array, merit: Floats) -> pl.Series:
    """List each post's best terms, or give null."""
    posts = np.repeat(np.arange(features.shape[0]), np.diff(features.indptr))
    telling = ((merit > 0) & shown.is_not_null().to_numpy())[features.indices]
    terms = features.indices[telling]
    entries = pl.DataFrame({"post": posts[telling], "name": shown.gather(terms), "merit": merit[terms]})
    ranked = entries.sort("merit", descending=True, maintain_order=True)
    named = ranked.group_by("post").agg(pl.col("name").head(_MOST_TERMS).str.join(", ")).sort("post")
    return pl.Series([None] * features.shape[0], dtype=pl.String).scatter(named["post"], named["name"])
