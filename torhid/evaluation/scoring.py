"""Scores of posts and terms against labels.

Every mask has one value for each row of an archive. Where only some posts have labels, `judged` marks
them, and shares are taken among those alone.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from torhid.archive import Archive
from torhid.archive.archive import to_pandas
from torhid.query import Or, Term
from torhid.tokens import Mask

if TYPE_CHECKING:
    import pandas as pd

VERDICTS_BY_POSTS = ("relevant", "neutral", "irrelevant")
UNLABELLED = "unlabelled"
#: Van der Veen's threshold for a useful keyword (2015, equation 6.1).
RELEVANT_SHARE = 0.8
IRRELEVANT_SHARE = 0.2
MIN_POSTS = 3


def share(part: Mask, whole: Mask) -> float:
    """Return the share of `whole` that is also in `part`, or NaN if `whole` is empty."""
    size = np.count_nonzero(whole)
    return float(np.count_nonzero(part & whole) / size) if size else math.nan


def post_scores(
    kept: Mask, on_topic: Mask, seeded: Mask | None = None, judged: Mask | None = None
) -> dict[str, float]:
    """Score a dataset: `precision`, `recall`, `f1`, `added_precision`, and the posts `kept` and `added`.

    Added posts are those kept without the seed. A share of no posts is NaN, but F1 is 0 when
    there are posts on topic and none is kept.

    >>> post_scores(np.array([True, True, False]), np.array([True, False, True]))["f1"]
    0.5
    """
    added = kept if seeded is None else kept & ~seeded
    known = np.ones(len(kept), bool) if judged is None else judged
    chosen, wanted = kept & known, on_topic & known
    sizes = np.count_nonzero(chosen) + np.count_nonzero(wanted)
    return {
        "precision": share(wanted, chosen),
        "recall": share(chosen, wanted),
        "f1": float(2 * np.count_nonzero(chosen & wanted) / sizes) if sizes else math.nan,
        "added_precision": share(wanted, added & known),
        "kept": int(kept.sum()),
        "added": int(added.sum()),
    }


def judge_terms(
    archive: Archive, terms: Iterable[str], on_topic: Mask, judged: Mask | None = None
) -> pd.DataFrame:
    """Stand in for judges of terms, using the labels of the posts that hold them.

    Parameters
    ----------
    terms : iterable of str
        Folded terms, as a `Topic` lists them: ``#flood``, ``river`` or ``bow river``.

    Returns
    -------
    DataFrame
        In the order given: `term`, its labelled `posts`, the `share` of them on topic, and a `verdict`.
        That is relevant from 80%, irrelevant under 20%, and neutral between. A term with under three
        labelled posts is ``unlabelled``.
    """
    names = list(terms)
    known = np.ones(len(archive), bool) if judged is None else judged
    labelled = [rows[known[rows]] for rows in archive.rows_matching(_terms(names))]
    table = pl.DataFrame(
        [(name, len(rows), int(on_topic[rows].sum())) for name, rows in zip(names, labelled, strict=True)],
        {"term": pl.String, "posts": pl.Int64, "on_topic": pl.Int64},
        orient="row",
    )
    return to_pandas(
        table.select("term", "posts", share=pl.col("on_topic") / pl.col("posts")).with_columns(
            verdict=pl.when(pl.col("posts") < MIN_POSTS)
            .then(pl.lit(UNLABELLED))
            .when(pl.col("share") >= RELEVANT_SHARE)
            .then(pl.lit("relevant"))
            .when(pl.col("share") < IRRELEVANT_SHARE)
            .then(pl.lit("irrelevant"))
            .otherwise(pl.lit("neutral"))
        )
    )


def hashtag_scores(
    archive: Archive,
    hashtags: Iterable[str],
    on_topic: Mask,
    seeded: Mask,
    top: int = 15,
    judged: Mask | None = None,
) -> dict[str, float]:
    """Count the `top` hashtags by verdict, and give their `reach`.

    `hashtags` are ranked, have their signs and leave out the seed. One with too few labelled posts is not
    counted, unless every post has a label: then it is known to be rare, and counts as neutral.
    """
    best = list(hashtags)[:top]
    verdicts = list(judge_terms(archive, best, on_topic, judged)["verdict"])
    counts: dict[str, float] = {verdict: verdicts.count(verdict) for verdict in VERDICTS_BY_POSTS}
    if judged is None or judged.all():
        counts["neutral"] += verdicts.count(UNLABELLED)
    return counts | {"reach": reach(archive, best, on_topic if judged is None else on_topic & judged, seeded)}


def reach(archive: Archive, terms: Iterable[str], on_topic: Mask, seeded: Mask) -> float:
    """Return the share of the on-topic posts without the seed that have any of these folded terms."""
    return share(archive.mask(Or.of(_terms(list(terms)))), on_topic & ~seeded)


def _terms(names: Sequence[str]) -> list[Term]:
    return [Term.named(name) for name in names]
