"""What an annotator is shown of each item, and in which order."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from torhid.archive import Archive
from torhid.hashing import hash_strings, shuffle_keys
from torhid.labels.draw import term_of
from torhid.labels.task import Task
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
    hashes = hash_strings(pl.Series([f"{annotator}/{item.id}" for item in items], dtype=pl.String))
    return [items[place] for place in np.argsort(hashes)]


def _posts(task: Task, archive: Archive) -> list[Item]:
    posts = archive.read(["id", "text", "author", "created_at"], task.rows(archive))
    time = pl.col("created_at").dt.to_string("%-d %b %Y, %H:%M UTC")
    caption = pl.concat_str("author", time, separator=" · ", ignore_nulls=True).alias("caption")
    return [Item(*row) for row in posts.select("id", pl.col("text").fill_null(""), caption).iter_rows()]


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
