"""Some posts of an archive under a name, and the sample from which they are described."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from torhid.archive import Archive
from torhid.archive.archive import to_pandas
from torhid.posts import Moment, to_utc, within
from torhid.query import bare_names
from torhid.repeats import families
from torhid.tokens import Rows

if TYPE_CHECKING:
    import pandas as pd

    from torhid.topic import FittedTopic

#: More posts than these are described from a random sample of this size.
SAMPLE = 50_000


@dataclass(frozen=True, eq=False, repr=False)
class Selection:
    """The sorted `rows` of an archive that make a topic, a period or a subtopic."""

    name: str
    archive: Archive
    rows: Rows
    random_state: int = 0
    #: The seed and its spellings, which chose the posts and so tell nothing of them.
    seed_words: frozenset[str] = frozenset()

    @classmethod
    def of(cls, topic: FittedTopic) -> Selection:
        request = topic.request
        same = [each.form for each in topic.finding.spellings or () if each.kind == "same"]
        words = frozenset(bare_names(request.seed, *same))
        return cls(topic.seed, topic.archive, np.flatnonzero(topic.kept), request.random_state, words)

    def __len__(self) -> int:
        return len(self.rows)

    def __repr__(self) -> str:
        return f"{self.name}: {len(self):,} posts"

    def part(self, name: str, rows: Rows) -> Selection:
        """Return other sorted rows of the same archive, under another name."""
        return replace(self, name=name, rows=rows)

    def between(self, since: Moment | None = None, until: Moment | None = None) -> Selection:
        """Keep the posts from `since` up to, but not at, `until`. Times without a zone are UTC."""
        bounds = {"from": since, "before": until}
        period = [
            f"{word} {to_utc(each):%Y-%m-%d %H:%M}" for word, each in bounds.items() if each is not None
        ]
        name = " ".join([self.name, *(each.removesuffix(" 00:00") for each in period)])
        inside = self.times.to_frame().with_columns(inside=within(since, until))["inside"]
        return self.part(name, self.rows[inside.to_numpy()])

    @cached_property
    def times(self) -> pl.Series:
        """Each post's time, or null."""
        return self.archive.read(["created_at"], self.rows)["created_at"]

    @cached_property
    def sample(self) -> pl.DataFrame:
        """At most `SAMPLE` posts, oldest first, with each one's `row`, `family` and `kind` of repeat."""
        rows = self.archive.shuffled(self.rows, self.random_state, SAMPLE)
        posts = self.archive.read(["text", "tags", "created_at", "author", "is_retweet"], rows)
        posts = posts.with_columns(row=rows).sort("created_at", nulls_last=True, maintain_order=True)
        return posts.hstack(families(self.archive.tokens(posts["row"].to_numpy()), posts["author"]))

    @cached_property
    def distinct(self) -> pl.DataFrame:
        """The first post of each family in the `sample`, so that copies and templates count once."""
        return self.sample.filter(pl.col("family").is_first_distinct())

    @property
    def sampled(self) -> list[str]:
        """A line on the sample, if one was taken."""
        line = f"{self.name} is described from a random sample of {SAMPLE:,} of its {len(self):,} posts."
        return [line] * (len(self) > SAMPLE)

    def table(self, rows: pl.DataFrame, *notes: str, **facts: Any) -> pd.DataFrame:
        """Make a table for users. Its ``attrs`` hold a `note`, and whether the posts are `invented`."""
        table = to_pandas(rows)
        table.attrs.update({"note": " ".join(notes), "invented": self.archive.invented} | facts)
        return table
