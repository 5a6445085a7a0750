"""Queries and reasons as people write their words. Folding makes Straße strasse, and sığınak siğinak."""

from collections.abc import Mapping
from dataclasses import replace

import polars as pl

from torhid import text
from torhid.archive import Archive
from torhid.query import And, Not, Or, Query, Term
from torhid.tokens import Rows
from torhid.wording import written_forms

_FOLDED_LETTERS = "[ıİßς]"


def forms_in(archive: Archive, rows: Rows, limit: int) -> dict[str, str]:
    """Say how each token is shown, from a sample of these posts."""
    forms = written_forms(archive.read(["text"], archive.shuffled(rows, limit=limit))["text"])
    return dict(forms.select("token", "shown").iter_rows())


def as_written(query: Query, forms: Mapping[str, str]) -> Query:
    """Return an equal query that prints its words in these forms."""
    if isinstance(query, Term):
        return replace(query, text=" ".join(forms.get(word, word) for word in query.text.split(" ")))
    if isinstance(query, And | Or):
        return query.of(as_written(operand, forms) for operand in query.operands)
    return Not(as_written(query.operand, forms)) if isinstance(query, Not) else query


def reasons_as_written(reasons: pl.Series, texts: pl.Series) -> pl.Series:
    """Write the terms after each reason's colon as its own post does.

    >>> reasons_as_written(pl.Series(["keyword: strasse, bahn"]), pl.Series(["Bahn und #Straße"])).item()
    'keyword: Straße, bahn'
    """
    posts = pl.DataFrame({"reason": reasons, "text": texts}).with_row_index()
    posts = posts.filter(pl.col("text").str.contains(_FOLDED_LETTERS), pl.col("reason").is_not_null())
    if posts.is_empty():
        return reasons
    form, word = pl.col("form"), pl.col("word")
    forms = (
        posts.select("index", form=text.pieces(pl.col("text")))
        .explode("form")
        .filter(form.str.contains(_FOLDED_LETTERS))
        .with_columns(form.str.strip_chars("#＃"))
        .with_columns(word=text.fold(form))
        .unique(["index", "word"], keep="first", maintain_order=True)
    )
    written = (
        posts.select("index", word=pl.col("reason").str.extract_all(r"^[^:]*:|\w+|\W"))
        .explode("word")
        .join(forms, on=["index", "word"], how="left", maintain_order="left")
        .group_by("index")
        .agg(pl.coalesce(form, word).str.join())
    )
    return reasons.clone().scatter(written["index"], written["form"])
