"""All that is said of a topic, together: for the report, the saved tables and the explorer."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import TYPE_CHECKING, Any, cast

import numpy as np
import polars as pl

from torhid.describe.comparison import Comparison
from torhid.describe.drivers import drivers
from torhid.describe.periods import posts_over_time, terms_over_time
from torhid.describe.selection import Selection
from torhid.describe.subtopics import Subtopics
from torhid.describe.trends import trends

if TYPE_CHECKING:
    import pandas as pd

    from torhid.topic import FittedTopic
    from torhid.topic.boolean import TopicQuery

#: How many terms are listed as having changed, and how many of each kind of driver.
TRENDS, DRIVERS = 20, 10
_FOLLOWED = 10
_LEAST_POSTS = 20
_LEADS = 15
_QUERY_LENGTH = 512


@dataclass(frozen=True, eq=False, repr=False)
class Description:
    """A topic's `subtopics` and a `comparison`, with the other `tables` that describe it."""

    subtopics: Subtopics[Any]
    comparison: Comparison | None
    #: The terms to follow over time. By default, those that changed most.
    terms: tuple[str, ...] = ()

    @property
    def topic(self) -> FittedTopic:
        return cast("FittedTopic", self.subtopics.topic)

    @cached_property
    def tables(self) -> dict[str, pd.DataFrame]:
        """Each table by the name of its file. ``attrs["note"]`` says what it cannot tell."""
        topic = self.topic
        changed = trends(Selection.of(topic), TRENDS)
        tables = {
            "subtopics": self.subtopics.table,
            "over-time": posts_over_time(topic),
            "subtopics-over-time": self.subtopics.over_time(),
            "trends": changed,
            "terms-over-time": terms_over_time(topic, self.terms, None)
            if self.terms
            else _trends_over_time(topic, changed),
            "drivers": drivers(topic, DRIVERS),
            "to-collect": to_collect(topic),
        }
        if self.comparison is not None:
            tables |= {"comparison": self.comparison.table, "overlap": self.comparison.overlap}
        return tables

    @cached_property
    def query(self) -> TopicQuery:
        """The topic's query, with room for added terms however long the seed and directions are."""
        request = self.topic.request
        asked = sum(len(str(each)) for each in (request.seed, request.accept, request.exclude))
        return self.topic.query(max(_QUERY_LENGTH, 3 * asked))

    def __repr__(self) -> str:
        notes = dict.fromkeys(table.attrs["note"] for table in self.tables.values())
        return "\n".join([self.topic.summary(), repr(self.subtopics), *filter(None, list(notes)[1:])])


def _trends_over_time(topic: FittedTopic, changed: pd.DataFrame) -> pd.DataFrame:
    """Follow the clearest trends. As in their table, a hashtag and its plain word are one term."""
    names = {term.lstrip("#"): term for term in changed.nlargest(_FOLLOWED, "evidence").sort_index()["term"]}
    table = terms_over_time(topic, [f'"{word}"' for word in names], None)
    return table.replace({"series": names})


def usual_comparison(topic: FittedTopic) -> Comparison | None:
    """Compare the seed's posts with the added ones or, if few were added, the earlier half with the later."""
    whole = Selection.of(topic)
    seeded = topic.seeded[whole.rows]
    pairs = [(whole.part("With the seed", whole.rows[seeded]), whole.part("Added", whole.rows[~seeded]))]
    if isinstance(middle := whole.times.median(), datetime):
        middle = middle.replace(second=0, microsecond=0)
        halves = {"Before": whole.between(until=middle), "From": whole.between(since=middle)}
        earlier, later = (
            half.part(f"{word} {middle:%Y-%m-%d %H:%M}", half.rows) for word, half in halves.items()
        )
        pairs.append((earlier, later))
    return next((Comparison(*pair) for pair in pairs if min(map(len, pair)) >= _LEAST_POSTS), None)


def to_collect(topic: FittedTopic) -> pd.DataFrame:
    """List hashtags and phrases by how specific they are to the topic. See `Topic.to_collect`."""
    tables = []
    for table, name, advice in (
        (topic.hashtags, "hashtag", "collect"),
        (topic.keywords, "keyword", "collect"),
        (topic.broader, "hashtag", "too general"),
    ):
        listed = pl.DataFrame(
            {
                "term": pl.Series(table[name].tolist(), dtype=pl.String),
                "specificity": table.get("specificity", table["kept_share"]).to_numpy(float),
                "posts": table["kept_posts"].to_numpy(np.int64),
            }
        )
        # A single word has too many other uses to be worth collecting.
        listed = listed.filter(pl.col("term").str.contains("[# ]")).head(_LEADS)
        tables.append(listed.with_columns(advice=pl.repeat(advice, pl.len())))
    note = (
        "Specificity is estimated from the topic's own posts, and is untested: collect a little, and read it."
        if topic.is_estimated
        else "Nearly all these posts have the seed, so every term looks specific. Use the method auto."
        if topic.is_saturated
        else "Specificity is the share of a term's posts in this archive that are kept."
    )
    return Selection.of(topic).table(
        pl.concat(tables).sort("advice", "specificity", descending=[False, True], maintain_order=True), note
    )
