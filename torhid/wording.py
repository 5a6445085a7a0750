"""Words as a reader meets them: how people write them, and which say nothing of a subject."""

import polars as pl

from torhid import text
from torhid.stop_words import stop_words_by_language
from torhid.tokens import Tokens

#: What people and their apps put around a post's own words.
MARKERS = ("rt", "mt", "ht", "via", "cc", "amp", "http", "https", "htt", "www", "com", "retweet", "ff")


def function_words(tokens: Tokens) -> pl.Series:
    """List the words that are never terms: retweet marks and the like, and these posts' stop words."""
    return pl.Series([*MARKERS, *stop_words_by_language(tokens)], dtype=pl.String)


def written_forms(texts: pl.Series) -> pl.DataFrame:
    """Give each `token` of these texts its commonest `spelling`, with its `count`, commonest first.

    It is `shown` as the token itself, unless folding changed more than its case.

    >>> written_forms(pl.Series(["Straße in Calgary", "Calgary"])).select("token", "shown").rows()
    [('calgary', 'calgary'), ('strasse', 'Straße'), ('in', 'in')]
    """
    pieces = texts.rename("spelling").to_frame().select(text.pieces(pl.col("spelling")).explode())
    counted = pieces.drop_nulls().group_by("spelling").len("count")
    spelling, token = pl.col("spelling"), pl.col("token")
    ranked = counted.with_columns(token=text.fold(spelling)).sort(-pl.col("count").cast(int), "spelling")
    shown = pl.when(spelling.str.to_lowercase() == token).then(token).otherwise(spelling)
    return ranked.unique("token", keep="first", maintain_order=True).with_columns(shown=shown)
