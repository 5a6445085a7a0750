"""Three ways to rank further keywords for a seed (van der Veen 2015, section 4.1)."""

from collections.abc import Sequence
from functools import cache

import numpy as np
import polars as pl
import stopwordsiso

from torhid.query import Query, Term
from torhid.tokens import Tokens

MIN_COUNT = 5


def count_terms(tokens: Tokens) -> pl.DataFrame:
    """Return each `term` of some posts, with its `count` of occurrences."""
    counts = np.bincount(tokens.codes, minlength=len(tokens.vocabulary))
    return pl.DataFrame({"term": tokens.vocabulary, "count": counts}).filter(pl.col("count") > 0)


def as_terms(names: Sequence[str] | pl.Series) -> list[Term]:
    """Turn ranked keywords into queries. A word then matches its hashtag too, as on X."""
    return [Term.of(name) for name in names]


def spellings(*queries: Query) -> list[str]:
    """List the tokens that the queries' terms match."""
    tokens = [token for query in queries for term in query.terms() for token in term.tokens]
    return tokens + [f"#{token}" for token in tokens if token[0] not in "#@"]


def without(posts: Tokens, names: Sequence[str] | pl.Series) -> Tokens:
    """Take these tokens out of posts.

    >>> without(Tokens.of(pl.Series(["#flood on the river"])), ["#flood", "the"]).lists().to_list()
    [['on', 'river']]
    """
    stays = ~posts.vocabulary.is_in(pl.Series(names, dtype=pl.String).implode()).to_numpy()
    kept = stays[posts.codes]
    codes = (np.cumsum(stays, dtype=np.int32) - 1)[posts.codes[kept]]
    return Tokens(
        posts.vocabulary.filter(stays), codes, np.concatenate([[0], np.cumsum(kept)])[posts.offsets]
    )


def stop_words(tokens: Tokens) -> list[str]:
    """Return the stop words that these posts use, commonest first, in the language that most of them use."""
    used = count_terms(tokens).join(_stop_lists(), on="term").sort("count", "term", descending=[True, False])
    totals = used.group_by("language").agg(pl.col("count").sum()).sort("count", "language", descending=True)
    return used.join(totals.head(1), on="language", how="semi", maintain_order="left")["term"].to_list()


@cache
def _stop_lists() -> pl.DataFrame:
    rows = [(code, word) for code in stopwordsiso.langs() for word in stopwordsiso.stopwords(code) | {"rt"}]
    return pl.DataFrame(rows, ["language", "term"], orient="row")


def term_freq(topic: Tokens, min_count: int = MIN_COUNT) -> pl.DataFrame:
    """Rank the terms of a topic's posts by their occurrences, without stop words (equation 4.1).

    >>> term_freq(Tokens.of(pl.Series(["the river, the #flood", "@ann the river 2013"])), 1).rows()
    [('river', 2.0), ('#flood', 1.0)]
    """
    counts = count_terms(topic).filter(~pl.col("term").is_in(stop_words(topic)))
    return _ranked(counts, pl.col("count"), min_count)


def prob_fact(topic: Tokens, background: Tokens, min_count: int = MIN_COUNT) -> pl.DataFrame:
    """Rank terms by how much likelier they are in the topic's posts than in others (equation 4.4).

    Both probabilities have Laplace smoothing.
    """
    both = count_terms(topic).join(count_terms(background), on="term", how="full", coalesce=True).fill_null(0)
    inside, outside = ((pl.col(name) + 1) for name in ("count", "count_right"))
    return _ranked(both, inside / outside * (outside.sum() / inside.sum()), min_count)


def _ranked(counts: pl.DataFrame, score: pl.Expr, min_count: int) -> pl.DataFrame:
    term = pl.col("term")
    # Rules 1 to 3 of section 4.2.1: no mention, no link (those are never tokens), and a letter at least.
    is_word = ~term.str.starts_with("@") & term.str.contains(r"\p{L}")
    return (
        counts.with_columns(score=score.cast(pl.Float64))
        .filter(is_word, pl.col("count") >= min_count)
        .sort("score", "count", "term", descending=[True, True, False])
        .select("term", "score")
    )


def overlap(amounts: pl.DataFrame) -> pl.DataFrame:
    """Rank terms by the share of their posts that have the seed (equation 4.5).

    Parameters
    ----------
    amounts : DataFrame
        In ProbFact's order: `term`, its posts `with_seed`, and its posts `in_all`, as `volume.amounts`
        gives them. Ties keep that order. Terms with no posts come last, with a score of 0.
    """
    share = pl.when(pl.col("in_all") > 0).then(pl.col("with_seed") / pl.col("in_all"))
    # Two estimates can give a share above 1.
    scored = amounts.with_columns(score=share.clip(upper_bound=1))
    ranked = scored.sort("score", descending=True, nulls_last=True, maintain_order=True)
    return ranked.select("term", pl.col("score").fill_null(0), "with_seed", "in_all")
