"""Each keyword's tally, and the rule that drops the noisy ones (van der Veen 2015, section 6.4.2)."""

from collections.abc import Iterable, Sequence

import polars as pl

from torhid.query import Term, find_terms
from torhid.tokens import Mask, Tokens

MAX_RATIO = 0.2


def tally(keywords: Sequence[str], posts: Tokens, matched: Mask) -> pl.DataFrame:
    """Count, for each `term`, its posts that the classifier called a `match` and a `no_match`."""
    found = find_terms([Term.of(name) for name in keywords], posts)
    rows = [
        (name, int(matched[own].sum()), int((~matched[own]).sum()))
        for name, own in zip(keywords, found, strict=True)
    ]
    return pl.DataFrame(rows, {"term": pl.String, "match": pl.Int64, "no_match": pl.Int64}, orient="row")


def added_up(tallies: Iterable[pl.DataFrame]) -> pl.DataFrame:
    """Sum the tallies of several batches of posts."""
    return pl.concat(tallies).group_by("term", maintain_order=True).agg(pl.col("match", "no_match").sum())


def with_verdicts(counted: pl.DataFrame, max_ratio: float = MAX_RATIO) -> pl.DataFrame:
    """Add each keyword's `ratio` of no-match to match, and whether it is `dropped` for exceeding `max_ratio`.

    >>> counted = pl.DataFrame({"term": ["#rbparty", "gail"], "match": [1483, 2970], "no_match": [0, 667]})
    >>> with_verdicts(counted)["dropped"].to_list()
    [False, True]
    """
    ratio = (pl.col("no_match") / pl.col("match")).fill_nan(0)
    return counted.with_columns(ratio=ratio, dropped=ratio > max_ratio)
