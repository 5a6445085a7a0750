"""Words too common to tell topics apart: the lists of stopwords-iso, and the retweet mark."""

from functools import cache

import polars as pl
import stopwordsiso

from torhid.tokens import Tokens

# A language is spoken in some posts if this many of its stop words occur, once in so many posts together.
_KINDS_OF_A_LANGUAGE = 40
_POSTS_A_USE = 20


def stop_words(tokens: Tokens) -> list[str]:
    """Return the stop words that these posts use, commonest first, in the language that most of them use.

    >>> stop_words(Tokens.of(pl.Series(["RT the river and the bridge"])))
    ['the', 'and', 'rt']
    """
    return _used(tokens).filter(language=language_of(tokens))["term"].to_list()


def language_of(tokens: Tokens) -> str:
    """Name the language whose stop words these posts use most, or give an empty name if they use none."""
    totals = _used(tokens).group_by("language").agg(pl.col("count").sum())
    return next(iter(totals.sort("count", "language", descending=True)["language"]), "")


def stop_words_by_language(tokens: Tokens) -> list[str]:
    """Return the stop words that these posts use: those of their languages, and any short one.

    Other languages' longer stop words are often real words of this one.
    """
    used = _used(tokens)
    fit = (pl.col("language") == language_of(tokens)) | (pl.col("term").str.len_chars() <= 2)
    # A second language shows in stop words that are common here.
    others = used.filter(~pl.col("term").is_in(used.filter(fit)["term"].implode()))
    totals = others.group_by("language").agg(pl.col("count").sum(), kinds=pl.len())
    second = totals.filter(
        pl.col("count") >= len(tokens) / _POSTS_A_USE, pl.col("kinds") >= _KINDS_OF_A_LANGUAGE
    )["language"]
    return used.filter(fit | pl.col("language").is_in(second.implode()))["term"].unique().to_list()


def _used(tokens: Tokens) -> pl.DataFrame:
    return tokens.occurrences().join(_lists(), on="term").sort("count", "term", descending=[True, False])


def stop_words_of_any_language() -> list[str]:
    """Return every language's stop words, for posts that may mix languages."""
    return _lists()["term"].unique(maintain_order=True).to_list()


@cache
def _lists() -> pl.DataFrame:
    rows = [(code, word) for code in stopwordsiso.langs() for word in stopwordsiso.stopwords(code) | {"rt"}]
    return pl.DataFrame(rows, ["language", "term"], orient="row")
