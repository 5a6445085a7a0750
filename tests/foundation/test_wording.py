"""Terms as a reader meets them, whatever the method."""

import random
import re

import networkx as nx
import polars as pl
import pytest

import torhid
from torhid import methods
from torhid.archive import Archive

FOLDED = "siğinak|çadir|strasse|yardim"
COLUMNS = {"score", "posts", "new_posts", "kept_share", "kept_posts", "authors", "spelling", "examples"}


def archive_of(texts):
    return Archive.of(pl.DataFrame({"text": texts}).with_row_index("id"))


def written(words, count, before="", after=""):
    choose = random.Random(count).sample
    return [f"{before} {' '.join(choose(words.split(), 4))} {after}" for _ in range(count)]


@pytest.mark.slow
@pytest.mark.parametrize("method", ["auto", "tweetretriever", "cooccurrence"])
def test_terms_are_shown_as_people_write_them(method, tmp_path):
    subject, others = (
        "sığınak çadır Straße deprem enkaz nehir",
        "elma armut masa kalem defter bulut gece sabah",
    )
    texts = written(subject, 40, "#yardım", "#Straße") + written(subject, 30, after="#Straße")
    posts = archive_of(texts + written(others, 200))
    topic = torhid.expand("#yardım", posts, method, **{"model": None} if method == "auto" else {})
    out, query = topic.save(tmp_path), topic.query()
    labels = dict(nx.read_gexf(out / "network.gexf").nodes(data="label")).values()
    shown = [repr(topic), query.text, *labels, *topic.posts["reason"]]
    shown += [(out / name).read_text() for name in ("hashtags.csv", "keywords.csv", "groups.csv")]
    shown += [(out / "report.html").read_text().replace("\n", " ")]
    assert re.findall(FOLDED, " ".join(shown)) == []
    assert "#yardım" in query.text and posts.count(query.text) == query.posts > 40
    assert {"Straße", "#Straße"} & {*topic.hashtags["hashtag"], *topic.keywords["keyword"]}


@pytest.mark.parametrize("method", ["tweetretriever", "cooccurrence"])
def test_a_query_has_no_retweet_marks(method):
    subject = "levee sandbags river rain bridge pumps"
    texts = written(subject, 30, "RT via #flood #river #RT") + written(
        subject, 60, "RT via #river #RT retweet"
    )
    topic = torhid.expand("#flood", archive_of(texts + written("soup tea cake pie jam", 200)), method)
    words = set(re.findall(r"\w+", topic.query().text))
    assert len(words) > 2 and not words & {"rt", "via", "retweet"}


@pytest.mark.parametrize("method", methods.NAMES)
def test_empty_tables_have_their_columns(method):
    topic = torhid.expand("#rain", archive_of(["#rain today", "sun"]), method)
    for table in (topic.hashtags, topic.broader):
        assert table.empty and set(table) >= {"hashtag", "relation", *COLUMNS}
    assert topic.keywords.empty and set(topic.keywords) >= {"keyword", *COLUMNS}
    assert list(topic.groups) == ["group", "posts", "kept", "decided", "seed_posts", "examples"]
    assert topic.groups.empty and "finds 1." in topic._repr_html_()
