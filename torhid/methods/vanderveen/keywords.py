"""Three ways to rank further keywords for a seed (van der Veen 2015, section 4.1)."""

import polars as pl

from torhid.stop_words import stop_words
from torhid.tokens import Tokens

MIN_COUNT = 5


def term_freq(topic: Tokens, min_count: int = MIN_COUNT) -> pl.DataFrame:
    """Rank the terms of a topic's posts by their occurrences, without stop words (equation 4.1).

    >>> term_freq(Tokens.of(pl.Series(["the river, the #flood", "@ann the river 2013"])), 1).rows()
    [('river', 2.0), ('#flood', 1.0)]
    """
    counts = topic.occurrences().filter(~pl.col("term").is_in(stop_words(topic)))
    return _ranked(counts, pl.col("count"), min_count)


def prob_fact(topic: Tokens, background: Tokens, min_count: int = MIN_COUNT) -> pl.DataFrame:
    """Rank terms by how much likelier they are in the topic's posts than in others (equation 4.4).

    Both probabilities have Laplace smoothing.
    """
    both = (
        topic.occurrences().join(background.occurrences(), on="term", how="full", coalesce=True).fill_null(0)
    )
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
        In ProbFact's order: `term`, its posts `with_seed`, and its posts `in_all`, as `volume.amounts_in`
        gives them. Ties keep that order. Terms with no posts come last, with a score of 0.
    """
    share = pl.when(pl.col("in_all") > 0).then(pl.col("with_seed") / pl.col("in_all"))
    # Two estimates can give a share above 1.
    scored = amounts.with_columns(score=share.clip(upper_bound=1))
    ranked = scored.sort("score", descending=True, nulls_last=True, maintain_order=True)
    return ranked.select("term", pl.col("score").fill_null(0), "with_seed", "in_all")
