"""Who writes a topic's posts, whom and what they point to, and how much of it is repetition."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from torhid.describe.selection import SAMPLE, Selection
from torhid.errors import check_whole
from torhid.repeats import COPY, KINDS, ORIGINAL, TAG_BLOCK, TEMPLATE

if TYPE_CHECKING:
    import pandas as pd

    from torhid.topic import FittedTopic

RETWEET = "retweet"
POSTS, AUTHOR, MENTION, SITE, REPEATED = ("kind of post", "author", "mention", "site", "repeated text")

# One account or text dominates if it has this share of the posts, and so many that it is not by chance.
_DOMINANT, _LEAST_POSTS = 0.25, 10
_SITE = r"(?i)https?://(?:www\.)?[a-z0-9-]+(?:\.[a-z0-9-]+)+(?:…|\.\.\.)?"
# A retweet may be cut short inside a link.
_WHOLE = r"\.[a-z]{2,}$"
# These are put in place of links and pictures by a service or a shortener, and hide where they lead.
_SHORTENERS = (
    "t.co",
    "bit.ly",
    "ow.ly",
    "goo.gl",
    "tinyurl.com",
    "buff.ly",
    "dlvr.it",
    "ift.tt",
    "pbs.twimg.com",
)


def drivers(topic: FittedTopic, limit: int) -> pd.DataFrame:
    """Rank a topic's authors, mentions, sites and repeated texts. See `Topic.drivers`."""
    check_whole("limit", limit, 1, SAMPLE)
    whole = Selection.of(topic)
    posts = _with_kinds(whole.sample)
    named, name = _named(whole, posts), pl.col("name")
    order = {kind: number for number, kind in enumerate([ORIGINAL, RETWEET, *KINDS[1:]])}
    tables = [_counted(POSTS, posts.select("family", name="kind")).sort(name.replace_strict(order))]
    for kind, uses in named.items():
        # An account that repeats itself does drive the topic. A mention in a template is one voice.
        by = ["posts", "distinct_posts"] if kind in (AUTHOR, REPEATED) else ["distinct_posts", "posts"]
        tables.append(_counted(kind, uses).sort(*by, "name", descending=[True, True, False]).head(limit))
    table = pl.concat(tables).with_columns(share=pl.col("posts") / max(len(posts), 1))
    table = table.with_columns((pl.col("posts") * len(whole) / max(len(posts), 1)).round().cast(pl.Int64))
    seeded = whole.part("", whole.rows[topic.seeded[whole.rows]])
    dominant = list(_dominant(whole, posts, "the topic's {} posts"))
    if len(seeded) < (1 - _DOMINANT) * len(whole):
        dominant += _dominant(seeded, _with_kinds(seeded.sample), "the {} posts with the seed")
    missing = {
        "These posts name no authors.": named[AUTHOR]["name"].count() == 0,
        "Shortened links, such as t.co, hide their sites and are left out.": _sites(posts)["name"]
        .is_in(_SHORTENERS)
        .any(),
    }
    notes = [*dominant, *(note for note, applies in missing.items() if applies), *whole.sampled]
    return whole.table(
        table.select("kind", "name", "posts", "share", "distinct_posts"), *notes, dominant=dominant
    )


def _named(whole: Selection, posts: pl.DataFrame) -> dict[str, pl.DataFrame]:
    """List each use of an author, mention, site and repeated text: its `name`, and its post's `family`."""
    family, name = pl.col("family"), pl.col("name")
    tokens = whole.archive.tokens(posts["row"].to_numpy()).lists()
    mentions = tokens.list.eval(pl.element().filter(pl.element().str.starts_with("@")))
    repeated = posts.filter(pl.len().over(family) > 1)
    return {
        AUTHOR: posts.select("family", name="author"),
        MENTION: posts.select("family", name=mentions.list.unique()).explode("name"),
        SITE: _sites(posts).filter(~name.is_in(_SHORTENERS), name.str.contains(_WHOLE)),
        REPEATED: repeated.select("family", name=pl.col("text").first().over(family)),
    }


def _sites(posts: pl.DataFrame) -> pl.DataFrame:
    links = posts.select("family", name=pl.col("text").str.extract_all(_SITE).list.unique()).explode("name")
    return links.with_columns(pl.col("name").str.to_lowercase().str.replace(r"^https?://(www\.)?", ""))


def _with_kinds(posts: pl.DataFrame) -> pl.DataFrame:
    is_retweet = pl.col("is_retweet").fill_null(False) | pl.col("text").str.contains("^RT @")
    return posts.with_columns(kind=pl.when(is_retweet).then(pl.lit(RETWEET)).otherwise("kind"), repeat="kind")


def _counted(kind: str, uses: pl.DataFrame) -> pl.DataFrame:
    counts = (
        uses.drop_nulls().group_by("name").agg(posts=pl.len(), distinct_posts=pl.col("family").n_unique())
    )
    return counts.select(
        pl.repeat(kind, len(counts), dtype=pl.String).alias("kind"),
        "name",
        pl.col("posts", "distinct_posts").cast(pl.Int64),
    )


def _dominant(whole: Selection, posts: pl.DataFrame, among: str) -> Iterator[str]:
    """Say if one account, or one repeated text, has a large share of these posts."""
    repeats = {
        COPY: "Copies of one post are",
        TEMPLATE: "One template makes",
        TAG_BLOCK: "One pasted block of hashtags is in",
    }
    for column in ("author", "family"):
        sizes = (
            posts.drop_nulls(column)
            .group_by(column, maintain_order=True)
            .agg(pl.len(), pl.col("repeat").last())
        )
        if len(sizes) and (top := sizes.row(int(np.argmax(sizes["len"].to_numpy())))):
            leader, count, repeat = top
            if count >= max(_DOMINANT * len(posts), _LEAST_POSTS):
                subject = f"One account, {leader}, wrote" if column == "author" else repeats[repeat]
                amount = f"{count:,}" if len(posts) == len(whole) else f"about {count / len(posts):.0%}"
                yield f"{subject} {amount} of {among.format(f'{len(whole):,}')}."
