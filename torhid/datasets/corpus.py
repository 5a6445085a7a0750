"""The `Corpus`: posts, and what is known about them."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple

import polars as pl

from torhid.archive import Archive
from torhid.archive.archive import to_pandas
from torhid.datasets.downloads import announce
from torhid.errors import TorhidError
from torhid.posts import SCHEMA
from torhid.tokens import Mask, Rows

if TYPE_CHECKING:
    import pandas as pd


class CorpusTask(NamedTuple):
    """A topic to find, and the hashtag (with its ``#``) to find it from."""

    event: str
    seed: str


@dataclass(frozen=True, eq=False)
class Corpus:
    """Posts with their gold labels. The labels are kept apart, so that no method can see them.

    Attributes
    ----------
    name : str
    archive : Archive
    labels : polars.DataFrame
        A row for each post, in the archive's order. `topics` lists the topics that the post is about;
        each loader describes its other columns.
    tasks : tuple of CorpusTask
    credit, terms : str
        Who made and labelled the corpus, and on what terms it may be used.
    """

    name: str
    archive: Archive
    labels: pl.DataFrame
    tasks: tuple[CorpusTask, ...]
    credit: str
    terms: str

    @classmethod
    def of(
        cls, name: str, table: pl.DataFrame, tasks: tuple[CorpusTask, ...], credit: str, terms: str
    ) -> Corpus:
        """Split a table into posts (the columns of the post schema) and labels (the rest).

        The credit and terms are printed, unless the posts are torhid's own invention.
        """
        posts = [column for column in table.columns if column in SCHEMA]
        archive = Archive.of(table.select(posts))
        if not archive.invented:
            announce(name, credit, terms)
        return cls(name, archive, table.drop(posts), tasks, credit, terms)

    def __len__(self) -> int:
        return len(self.archive)

    @property
    def events(self) -> list[str]:
        """The names of the labelled topics."""
        return self.labels["topics"].explode().drop_nulls().unique().sort().to_list()

    def on_topic(self, event: str) -> Mask:
        """Say which posts are about this topic."""
        mask = self.labels["topics"].list.contains(event).to_numpy(writable=True)
        if not mask.any():
            known = ", ".join(self.events) or "none"
            raise TorhidError(f"No post of {self.name} is labelled {event!r}. Its topics are: {known}.")
        return mask

    def take(self, rows: Rows) -> Corpus:
        """Return these rows, in the order given, with their labels."""
        return replace(self, archive=self.archive.take(rows), labels=self.labels[rows])

    def to_pandas(self) -> pd.DataFrame:
        """Return every post beside its labels."""
        return self.archive.to_pandas().join(to_pandas(self.labels))

    def __repr__(self) -> str:
        return f"{self.name}: {len(self):,} posts. Credit: {self.credit}. Terms: {self.terms}."


def as_topics(topic: pl.Expr) -> pl.Expr:
    """Make the `topics` column of posts that have one topic or none."""
    return pl.concat_list(topic.cast(pl.String)).list.drop_nulls().alias("topics")
