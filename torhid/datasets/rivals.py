"""Corpora in which several parties share one occasion: teams, brands and candidates."""

from typing import Any

import polars as pl

from torhid.datasets.corpus import Corpus, CorpusTask, as_topics
from torhid.datasets.downloads import attribution, entries, fetch
from torhid.reading import read
from torhid.tokens import Tokens

# CrowdFlower's files went through a spreadsheet that garbled every character outside ASCII. A garbled
# ellipsis would hide that a retweet's last hashtag is cut short.
_GARBLED = {f"\x89Û{last}": meant for last, meant in zip("_ª÷Ï\x9dÓÒ", "…’‘“”—–", strict=True)}
_LOST_EMOJI = r"_Ù[^\x00-\x7f][_[^\x00-\x7f]]"


def nfl() -> Corpus:
    """Load 16,646 posts about 32 American football teams, without times.

    Labels: `topics` (the team whose hashtag was searched for). A post found for two teams is there twice.
    Each team's commonest hashtag is a task.
    """
    posts = _posts("nfl").select("id", "text", "team")
    counts = posts.select("team", Tokens.of(posts["text"]).hashtags()).explode("hashtags").drop_nulls()
    ranked = counts.group_by("team", "hashtags").len().sort("team", -pl.col("len").cast(int), "hashtags")
    commonest = ranked.unique("team", keep="first", maintain_order=True)
    tasks = tuple(CorpusTask(team, f"#{hashtag}") for team, hashtag, _ in commonest.iter_rows())
    return Corpus.of("nfl", posts.select("id", "text", as_topics(pl.col("team"))), tasks, *attribution("nfl"))


def sxsw() -> Corpus:
    """Load 9,092 posts from the SXSW festival of 2011, without times.

    Labels: `sentiment` (positive, negative, neutral, or null where the crowd could not tell), `product`
    (what the sentiment is about) and `topics` (its maker, Apple or Google).
    """
    product = pl.col("emotion_in_tweet_is_directed_at").replace("", None)
    maker = pl.when(product.str.contains("Google|Android")).then(pl.lit("Google"))
    emotions = {
        "Positive emotion": "positive",
        "Negative emotion": "negative",
        "No emotion toward brand or product": "neutral",
    }
    table = _posts("sxsw", encoding="latin-1", text_column="tweet_text").select(
        "id",
        # The placeholder for a removed link would count as a word.
        pl.col("text").str.replace_all("{link}", "", literal=True),
        as_topics(maker.when(product.is_not_null()).then(pl.lit("Apple"))),
        product=product,
        sentiment=pl.col("is_there_an_emotion_directed_at_a_brand_or_product").replace_strict(
            emotions, default=None
        ),
    )
    return Corpus.of(
        "sxsw", table, (CorpusTask("Apple", "#apple"), CorpusTask("Google", "#google")), *attribution("sxsw")
    )


def gop_debate() -> Corpus:
    """Load 13,871 posts on the first Republican debate of 2015, timed to the minute.

    Labels: `topics` (the candidate), `sentiment` (positive, negative or neutral) and `subject`.
    """
    # The file names no zone. What a spreadsheet left of the ids shows that its times are Pacific.
    columns = {"time_column": "tweet_created", "author_column": "name"}
    table = _posts(
        "gop-debate", encoding="latin-1", day_first=False, timezone="America/Los_Angeles", **columns
    ).select(
        "id",
        "text",
        "created_at",
        "author",
        "is_retweet",
        as_topics(pl.col("candidate").replace(["", "No candidate mentioned"], None)),
        sentiment=pl.col("sentiment").str.to_lowercase(),
        subject=pl.col("subject_matter").replace(["", "None of the above"], None),
    )
    tasks = (CorpusTask("Donald Trump", "#trump"), CorpusTask("Ted Cruz", "#tedcruz"))
    return Corpus.of("gop-debate", table, tasks, *attribution("gop-debate"))


def _posts(corpus: str, **options: Any) -> pl.DataFrame:
    (entry,) = entries(corpus)
    mended = pl.col("text").str.replace_many(_GARBLED).str.replace_all(_LOST_EMOJI, "\ufffd")
    return read(fetch(entry), **options).to_polars().with_columns(mended)
