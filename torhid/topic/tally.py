"""Counts, dates and examples for terms, taken part by part."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import polars as pl

from torhid.archive import Archive, Part
from torhid.copies import copy_keys
from torhid.query import Term, find_terms
from torhid.tokens import Mask, Tokens
from torhid.wording import written_forms

EXAMPLES = 3
# Enough posts to find a term's commonest spelling, and examples that are not copies of each other.
_POSTS_TO_READ = 30


def holders(archive: Archive, terms: Sequence[Term], kept: Mask) -> tuple[pl.DataFrame, list[int]]:
    """Return a row of `term` (its number) and `row` for each kept post with a term, and each term's posts."""
    found = list(archive.map(partial(_holders, terms), archive.split(kept), title="Counting terms"))
    starts = np.cumsum([0, *map(len, archive.parts)])
    tables = [
        table.with_columns(pl.col("row") + int(start))
        for (table, _), start in zip(found, starts, strict=False)
    ]
    return pl.concat(tables), np.sum([totals for _, totals in found], axis=0, dtype=int).tolist()


def _holders(terms: Sequence[Term], part: Part, kept: Mask) -> tuple[pl.DataFrame, list[int]]:
    found = find_terms(terms, part.tokens)
    own = [rows[kept[rows]] for rows in found]
    rows = np.concatenate([np.empty(0, np.int64), *own])
    table = part.read(["author", "created_at"], rows).with_columns(
        term=np.repeat(np.arange(len(terms)), [len(each) for each in own]), row=rows
    )
    return table, [len(rows) for rows in found]


def tally(
    archive: Archive, terms: Sequence[Term], held: pl.DataFrame, totals: list[int], seeded: Mask
) -> pl.DataFrame:
    """Describe each term, in order, from what `holders` returned.

    `posts` counts the whole archive. The other columns are about the kept posts with the term.
    """
    rows = held["row"].to_numpy()
    held = held.with_columns(new=~seeded[rows], order=archive.hashes[rows])
    author, day = pl.col("author").drop_nulls(), pl.col("created_at").dt.date()
    counted = held.group_by("term").agg(
        kept_posts=pl.len().cast(pl.Int64),
        new_posts=pl.col("new").sum().cast(pl.Int64),
        authors=pl.when(author.len() > 0).then(author.n_unique()).cast(pl.Int64),
        first_day=day.min(),
        last_day=day.max(),
        row=pl.col("row").bottom_k_by([~pl.col("new"), "order"], _POSTS_TO_READ),
    )
    chosen = counted.select("term", "row").explode("row").drop_nulls()
    rows = chosen["row"].to_numpy()
    read = chosen.with_columns(
        archive.read(["text"], rows)["text"], old=seeded[rows], order=archive.hashes[rows]
    )
    names = pl.DataFrame(
        {"name": [term.text for term in terms], "posts": totals}, {"name": pl.String, "posts": pl.Int64}
    )
    return (
        names.with_columns(term=pl.int_range(pl.len()))
        .join(counted.drop("row"), on="term", how="left", maintain_order="left")
        .join(examples(read.sort("old", "order")), on="term", how="left", maintain_order="left")
        .with_columns(_spellings(terms, read["text"]))
        .with_columns(
            pl.col("kept_posts", "new_posts").fill_null(0),
            pl.col("examples").fill_null([]),
        )
        .drop("term")
        .rename({"name": "term"})
    )


def examples(read: pl.DataFrame, count: int = EXAMPLES) -> pl.DataFrame:
    """Give each `term` its first `examples` of `text` that are no copies of each other."""
    keyed = read.with_columns(copy=copy_keys(Tokens.of(read["text"])))
    distinct = keyed.unique(["term", "copy"], keep="first", maintain_order=True)
    return distinct.group_by("term").agg(examples=pl.col("text").head(count))


def _spellings(terms: Sequence[Term], texts: pl.Series) -> list[pl.Series]:
    """Return each term's commonest `spelling`, and how it is `shown`."""
    forms = written_forms(texts)

    def column(name: str) -> pl.Series:
        written = dict(forms.select("token", name).iter_rows())
        spelled = [" ".join(written.get(word, word) for word in term.text.split(" ")) for term in terms]
        return pl.Series(name, spelled, pl.String)

    return [column("spelling"), column("shown")]
