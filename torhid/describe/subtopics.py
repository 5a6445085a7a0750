"""A topic's subtopics: their tables, and acting on one."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Generic, TypeVar

import numpy as np
import polars as pl

from torhid.archive.archive import to_pandas
from torhid.describe.periods import series_over_time
from torhid.describe.selection import Selection
from torhid.errors import TorhidError
from torhid.tokens import Rows
from torhid.topic import FittedTopic, network
from torhid.topic.clusters import wordings_of
from torhid.topic.model import free_name
from torhid.topic.request import with_decision
from torhid.topic.topic import best_first

if TYPE_CHECKING:
    import networkx as nx
    import pandas as pd

T = TypeVar("T", bound=FittedTopic)

_NETWORK_NODES = 49

#: How a study's decision begins that leaves a subtopic out, or all but that subtopic.
LEFT_OUT, OUTSIDE = "subtopic: ", "outside the subtopic: "


@dataclass(frozen=True, eq=False, repr=False)
class Subtopics(Generic[T]):
    """The parts of a `topic`, numbered from the largest. Get them from `Topic.subtopics`.

    Name a subtopic by its number or its name. ``subtopics[3]`` gives its posts, for `torhid.compare`.
    """

    topic: T
    #: The subtopic of each row of the archive, or 0.
    numbers: Rows
    #: For each number, its `subtopic` name, its telling `words` and `hashtags`, and its `typical` rows.
    facts: pl.DataFrame
    #: How they were found.
    note: str

    @cached_property
    def _whole(self) -> Selection:
        return Selection.of(self.topic)

    @cached_property
    def _members(self) -> dict[int, Selection]:
        rows = self._whole.rows
        own = {number: (name, rows[self.numbers[rows] == number]) for number, name in self.names.items()}
        return {number: self._whole.part(name, held) for number, (name, held) in own.items() if len(held)}

    @cached_property
    def names(self) -> dict[int, str]:
        """Each number's name."""
        return dict(self.facts.select("number", "subtopic").iter_rows())

    def __len__(self) -> int:
        return len(self._members)

    def __iter__(self) -> Iterator[Selection]:
        return iter(self._members.values())

    def __getitem__(self, subtopic: int | str) -> Selection:
        return self._members[self._number(subtopic)]

    def _number(self, subtopic: int | str) -> int:
        for known in (lambda number: self.names[number], str):
            for number in self._members:
                if known(number) == str(subtopic):
                    return number
        listed = "; ".join(f"{number} {each.name}" for number, each in self._members.items())
        raise TorhidError(f"There is no subtopic {subtopic!r}. They are: {listed}.")

    @cached_property
    def table(self) -> pd.DataFrame:
        """Each subtopic's `number`, name, `posts`, `share`, telling terms, `peak` time and typical posts."""
        counts = pl.from_pandas(self.over_time()).sort("posts", descending=True, maintain_order=True)
        peaks = (
            counts.filter(pl.col("posts") > 0)
            .unique("series", keep="first")
            .select(subtopic="series", peak="start")
        )
        facts = self.facts.filter(pl.col("number").is_in(list(self._members)))
        posts = pl.Series([len(each) for each in self], dtype=pl.Int64)
        examples = [self.topic.archive.read(["text"], rows.to_numpy())["text"] for rows in facts["typical"]]
        table = facts.select("number", "subtopic", posts=posts, share=posts / len(self._whole)).with_columns(
            facts["words"], facts["hashtags"], examples=pl.Series(examples, dtype=pl.List(pl.String))
        )
        table = table.join(
            peaks.cast({"subtopic": pl.String}), on="subtopic", how="left", maintain_order="left"
        )
        return self._whole.table(table.select(pl.exclude("examples"), "examples"), self.note)

    @cached_property
    def posts(self) -> pd.DataFrame:
        """The topic's posts, as in `Topic.posts`, each with the name of its `subtopic`."""
        table = pl.concat(self.post_batches(), how="diagonal_relaxed")
        return to_pandas(best_first(table))

    def post_batches(self) -> Iterator[pl.DataFrame]:
        """Yield `posts` part by part."""
        archive, kept = self.topic.archive, self.topic.kept
        shares = zip(self.topic.post_batches(), archive.split(self.numbers), archive.split(kept), strict=True)
        for posts, numbers, own in shares:
            names = pl.Series("subtopic", numbers[own]).replace_strict(
                self.names, default=None, return_dtype=pl.String
            )
            posts = posts.rename({"subtopic": free_name("subtopic", posts.columns)}, strict=False)
            yield posts.insert_column(posts.columns.index("reason") + 1, names)

    def over_time(self, step: str | None = None) -> pd.DataFrame:
        """Count each subtopic's posts in each step of time. See `Topic.terms_over_time` for the columns."""
        return series_over_time(self._whole, {each.name: each.rows for each in self}, step)

    @cached_property
    def network(self) -> nx.DiGraph[str]:
        """The subtopics, each linked to its telling terms, and those to each other."""
        shown = max(0, _NETWORK_NODES // max(len(self), 1) - 1)
        telling = dict(self.facts.select("number", "telling").iter_rows())
        labels = {number: ", ".join(each.name.split(", ")[:2]) for number, each in self._members.items()}
        parts = [
            (
                f"{number}. {label}",
                self._members[number].rows,
                [each for each in telling[number] if each not in label][:shown],
            )
            for number, label in labels.items()
        ]
        return network.of_parts(self.topic.archive, self.topic.seed, self.topic.kept, parts)

    def check_topic(self, topic: FittedTopic) -> None:
        """Refuse a topic with other posts than these subtopics were left with."""
        if topic.archive is not self.topic.archive or not np.array_equal(topic.kept, self.topic.kept):
            raise TorhidError(
                "These subtopics are of other posts than this topic has. After excluding some, go on with "
                "subtopics.topic; after refining the topic, find them again."
            )

    def rename(self, names: Mapping[int | str, str]) -> Subtopics[T]:
        """Give some subtopics names of your own, as in ``{1: "Enrolment"}``."""
        renamed = self.names | {self._number(old): " ".join(str(new).split()) for old, new in names.items()}
        if "" in renamed.values() or len(set(renamed.values())) < len(renamed):
            raise TorhidError("Each subtopic needs a name, and no two may have the same one.")
        return replace(self, facts=self.facts.with_columns(subtopic=pl.Series(list(renamed.values()))))

    def exclude(self, *subtopics: int | str) -> Subtopics[T]:
        """Leave these subtopics' posts out, even those with the seed. The result's `topic` is what remains.

        Its study records the posts, so a rerun leaves them out too. Posts that you labelled relevant stay.
        """
        unwanted = {self._number(each) for each in subtopics}
        if unwanted and unwanted == set(self._members):
            raise TorhidError("That would leave out every subtopic, and so every post.")
        left_out = {LEFT_OUT + self.names[each]: self._members[each].rows for each in sorted(unwanted)}
        return replace(self, topic=self._without(left_out))

    def explore(self, subtopic: int | str) -> T:
        """Make a topic of one subtopic's posts, with hashtags, keywords and subtopics of its own."""
        chosen = self[subtopic]
        return self._without({OUTSIDE + chosen.name: np.setdiff1d(self._whole.rows, chosen.rows)})

    def _without(self, left_out: Mapping[str, Rows]) -> T:
        request, decisions = self.topic.request, dict(self.topic.request.groups)
        for name, rows in left_out.items():
            while name in decisions:
                name += " again"
            if len(rows):
                decisions = with_decision(decisions, name, wordings_of(self.topic.archive, rows), False, True)
        return (
            self.topic
            if decisions == request.groups
            else self.topic.refit(replace(request, groups=decisions))
        )

    def __repr__(self) -> str:
        lines = (f"{number:>3} {len(each):>9,}  {each.name}" for number, each in self._members.items())
        return "\n".join([*lines, self.note])
