"""Words too common to tell topics apart: the lists of stopwords-iso, and the retweet mark."""

from functools import cache

import polars as pl
import stopwordsiso

from torhid.tokens import Tokens


def stop_words(tokens: Tokens) -> list[str]:
    """Return the stop words that these posts use, commonest first, in the language that most of them use.

    >>> stop_words(Tokens.of(pl.Series(["RT the river and the bridge"])))
    ['the', 'and', 'rt']
    """
    used = tokens.occurrences().join(_lists(), on="term").sort("count", "term", descending=[True, False])
    totals = used.group_by("language").agg(pl.col("count").sum()).sort("count", "language", descending=True)
    return used.join(totals.head(1), on="language", how="semi", maintain_order="left")["term"].to_list()


def stop_words_of_any_language() -> list[str]:
    """Return every language's stop words, for posts that may mix languages."""
    return _lists()["term"].unique(maintain_order=True).to_list()


@cache
def _lists() -> pl.DataFrame:
    rows = [(code, word) for code in stopwordsiso.langs() for word in stopwordsiso.stopwords(code) | {"rt"}]
    return pl.DataFrame(rows, ["language", "term"], orient="row")
