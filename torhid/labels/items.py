"""What an annotator is shown of each item, and in which order."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from torhid.archive import Archive
from torhid.hashing import hash_strings, shuffle_keys
from torhid.labels.draw import term_of
from torhid.labels.posts import as_rows
from torhid.labels.task import Task
from torhid.tokens import Rows
from torhid.topic import tally

EXAMPLES = 5
# Enough posts to find examples that are not copies of each other.
_POSTS_TO_READ = 50


@dataclass(frozen=True)
class Item:
    """A post or a term. It holds nothing that a method or another annotator said of it."""

    id: str
    text: str
    caption: str
    examples: tuple[str, ...] = ()


def items_for(task: Task, archive: Archive, annotator: str) -> list[Item]:
    """Return a task's items in the annotator's own shuffled order, which is the same at every sitting."""
    items = _posts(task, archive) if task.scheme.unit == "post" else _terms(task, archive)
    return [items[place] for place in order_for(annotator, [item.id for item in items])]


def order_for(annotator: str, ids: list[str]) -> Rows:
    """Return the places of these ids in an annotator's own order."""
    return np.argsort(hash_strings(pl.Series([f"{annotator}/{item}" for item in ids], dtype=pl.String)))


def _posts(task: Task, archive: Archive) -> list[Item]:
    rows = task.rows(archive)
    posts = archive.read(["text", "author", "created_at"], as_rows(rows))
    time = pl.col("created_at").dt.to_string("%-d %b %Y, %H:%M UTC")
    caption = pl.concat_str("author", time, separator=" · ", ignore_nulls=True).alias("caption")
    shown = posts.select(pl.col("text").fill_null(""), caption).iter_rows()
    return [Item(item, *row) for item, row in zip(rows, shown, strict=True)]


def _terms(task: Task, archive: Archive) -> list[Item]:
    names = list(task.sample)
    held, totals = tally.holders(archive, [term_of(name) for name in names], np.ones(len(archive), bool))
    chosen = (
        held.with_columns(order=shuffle_keys(archive.hashes[held["row"].to_numpy()], 0))
        .filter(pl.col("order").rank("ordinal").over("term") <= _POSTS_TO_READ)
        .sort("order")
    )
    read = chosen.with_columns(archive.read(["text"], chosen["row"].to_numpy())["text"])
    examples = dict(tally.examples(read, EXAMPLES).iter_rows())
    return [
        Item(name, name, f"in {total:,} of {len(archive):,} posts", tuple(examples.get(number, ())))
        for number, (name, total) in enumerate(zip(names, totals, strict=True))
    ]
