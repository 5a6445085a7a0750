"""CrisisLex, everyday posts, and the two benchmark pools that are made of them."""

import csv
from pathlib import Path

import numpy as np
import polars as pl

from torhid.datasets.corpus import Corpus, CorpusTask, as_topics
from torhid.datasets.downloads import Entry, attribution, entries, fetch, lines_of
from torhid.hashing import hash_strings
from torhid.readers.entities import unescape
from torhid.readers.ids import x_time


def crisislex() -> Corpus:
    """Load 52,506 posts of 15 crises, with their own ids and the times that those hold.

    Labels: `topics` (the event, if the crowd found the post related to it), `collection` (the event
    whose file holds the post), `label` (the crowd's own words) and `original_id`.
    """
    return Corpus.of("crisislex", _crisis_posts(), tasks_of("crisislex"), *attribution("crisislex"))


def background() -> Corpus:
    """Load 100,000 everyday posts, without times or topics."""
    return Corpus.of("background", _everyday_posts(), (), *attribution("background"))


def timed_pool() -> Corpus:
    """Load `crisislex` shuffled and with new ids, so that a method has only text and time to go by."""
    return Corpus.of(
        "timed-pool", disguised(_crisis_posts()), tasks_of("crisislex"), *attribution("crisislex")
    )


def text_pool() -> Corpus:
    """Load `crisislex` without its times and diluted with `background`, shuffled and with new ids."""
    posts = pl.concat([_crisis_posts().drop("created_at"), _everyday_posts()], how="diagonal")
    return Corpus.of(
        "text-pool", disguised(posts), tasks_of("crisislex"), *attribution("crisislex", "background")
    )


def tasks_of(pool: str) -> tuple[CorpusTask, ...]:
    """List the topics of a benchmark pool, each with its seed."""
    with Path(__file__).with_name("tasks.csv").open(encoding="utf-8", newline="") as rows:
        listed = [row for row in csv.DictReader(rows) if row["pool"] == pool]
    return tuple(CorpusTask(row["event"], row["seed"]) for row in listed)


def _crisis_posts() -> pl.DataFrame:
    posts = pl.concat(map(_event_posts, entries("crisislex"))).unique("id", keep="first", maintain_order=True)
    related = pl.col("label").str.contains("^(on-topic|Related)")
    return posts.with_columns(
        as_topics(pl.when(related).then("collection")),
        text=unescape(posts["text"]),
        created_at=x_time(pl.col("id")),
        original_id="id",
    )


def _event_posts(entry: Entry) -> pl.DataFrame:
    return pl.read_csv(fetch(entry), infer_schema=False).select(
        id=pl.nth(0).str.strip_chars("'"),
        text=pl.nth(1),
        label=pl.nth(-1),
        collection=pl.lit(Path(entry.file).name.split("-")[0]),
    )


def _everyday_posts() -> pl.DataFrame:
    texts = [line for entry in entries("background") for line in lines_of(entry)]
    number = pl.format("background-{}", pl.int_range(pl.len()))
    return pl.DataFrame({"text": unescape(pl.Series(texts))}).select(
        "text",
        id=number,
        topics=pl.lit([], pl.List(pl.String)),
        collection=pl.lit("background"),
        original_id=number,
    )


def disguised(posts: pl.DataFrame) -> pl.DataFrame:
    """Shuffle posts and give them new ids, so that neither tells a method anything."""
    shuffled = posts[np.argsort(hash_strings(posts["id"]), kind="stable")]
    return shuffled.with_columns(id=pl.format("p{}", pl.int_range(pl.len()).cast(pl.String).str.zfill(6)))
