"""Corpora on subjects other than crises, and the five benchmark pools that are made of them."""

from pathlib import PurePosixPath

import polars as pl

from torhid.datasets.corpus import Corpus, as_topics
from torhid.datasets.downloads import attribution, entries, fetch, lines_of
from torhid.datasets.nltk_corpora import reuters
from torhid.datasets.pools import disguised, tasks_of
from torhid.datasets.rivals import gop_debate
from torhid.readers.entities import unescape
from torhid.reading import read

_EVERYDAY_POSTS = 20_000
_POST_LENGTH = 280


def stance() -> Corpus:
    """Load 4,163 posts on five causes, without times.

    Labels: `cause` (what the post was collected for), `stance` (against, favour or null) and `topics` (the
    cause, if the post takes a stance on it).
    """
    return Corpus.of("stance", _stance_posts(), (), *attribution("stance"))


def health_news() -> Corpus:
    """Load the health headlines of 16 news outlets, from 2011 to 2015. They have no labels."""
    files = [fetch(entry) for entry in entries("health-news")]
    outlets = [
        read(file).read(["id", "text", "created_at"]).with_columns(author=pl.lit(file.stem)) for file in files
    ]
    posts = pl.concat(outlets).unique("id", keep="first", maintain_order=True)
    table = posts.with_columns(topics=pl.lit([], pl.List(pl.String)))
    return Corpus.of("health-news", table, (), *attribution("health-news"))


def issues_pool() -> Corpus:
    """Load the debate's 10,402 distinct texts. The topics are their subjects, such as immigration."""
    debate = gop_debate()
    return _pool_of("issues", debate, debate.labels.select(as_topics(pl.col("subject"))))


def candidates_pool() -> Corpus:
    """Load the debate's 10,402 distinct texts. The topics are the candidates."""
    debate = gop_debate()
    return _pool_of("candidates", debate, debate.labels)


def causes_pool() -> Corpus:
    """Load the `stance` posts that take one, among 20,000 everyday posts."""
    [test_file] = (entry for entry in entries("background") if entry.file.endswith("test_text.txt"))
    everyday = pl.DataFrame({"text": unescape(pl.Series(lines_of(test_file)[:_EVERYDAY_POSTS]))})
    posts = pl.concat([_stance_posts().drop_nulls("stance"), everyday], how="diagonal")
    return _pool("causes", posts, *attribution("stance", "background"))


def finance_pool() -> Corpus:
    """Load 21,107 posts of financial news. The topics are their publishers' 20 classes, named 0 to 19."""
    table = pl.concat(pl.read_csv(fetch(entry), infer_schema=False) for entry in entries("finance"))
    posts = table.select(as_topics(pl.col("label")), text=unescape(table["text"]))
    return _pool("finance", posts, *attribution("finance"))


def commodities_pool() -> Corpus:
    """Load the Reuters stories, each cut to the length of a post. The topics are their categories."""
    stories = reuters()
    opening = pl.col("text").str.replace_all(r"\s+", " ").str.strip_chars().str.slice(0, _POST_LENGTH)
    posts = stories.archive.read(["text"]).select(opening, stories.labels["topics"])
    return _pool("commodities", posts, stories.credit, stories.terms)


def _stance_posts() -> pl.DataFrame:
    files = {entry.file: entry for entry in entries("stance")}
    tables = [
        pl.DataFrame(
            {"text": lines_of(entry), "stance": lines_of(files[name.replace("_text", "_labels")])}
        ).with_columns(cause=pl.lit(PurePosixPath(name).parent.name))
        for name, entry in files.items()
        if name.endswith("_text.txt")
    ]
    posts = pl.concat(tables).with_columns(
        pl.col("stance").replace_strict({"1": "against", "2": "favour"}, default=None)
    )
    return posts.with_columns(
        as_topics(pl.when(pl.col("stance").is_not_null()).then("cause")),
        id=pl.format("stance-{}", pl.int_range(pl.len())),
        # The corpus's makers put this tag on every post.
        text=unescape(posts["text"]).str.replace_all("#SemST", "", literal=True).str.strip_chars(),
    )


def _pool_of(name: str, corpus: Corpus, labels: pl.DataFrame) -> Corpus:
    posts = corpus.archive.read(["text"]).with_columns(labels["topics"])
    return _pool(name, posts, corpus.credit, corpus.terms)


def _pool(name: str, posts: pl.DataFrame, credit: str, terms: str) -> Corpus:
    """Keep one post of each text, with the topics of all its copies."""
    topics = pl.col("topics").explode().drop_nulls().unique().sort()
    distinct = posts.group_by("text", maintain_order=True).agg(topics)
    return Corpus.of(name, disguised(distinct.with_columns(id="text")), tasks_of(name), credit, terms)
