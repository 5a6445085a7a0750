"""Every source answers alike."""

import threading
from datetime import timedelta

import polars as pl
import pytest
from sources.servers import invent
from sources.servers.local import wait_for

import torhid
from torhid.archive import Archive, Source

KINDS = [
    "#flood on the river",
    "#Flood sale & more",
    "high river today",
    "#river view",
    "bow river #yyc #flood",
    "tea",
]
POSTS = invent([f"{KINDS[n % 6]} n{n}" for n in range(330)])


def texts(found):
    return found.to_polars()["text"].to_list()


def of_kinds(*kinds):
    return [text for n, text in enumerate(POSTS["text"]) if n % 6 in kinds]


@pytest.fixture(params=["archive", "x", "bluesky", "mastodon"])
def source(request, serve):
    if request.param == "archive":
        return Archive.of(POSTS.with_columns(id=pl.col("text")))
    return serve(request.param, POSTS).open()


@pytest.mark.slow
def test_search_gives_the_newest_matches_first(source):
    assert isinstance(source, Source)
    assert texts(source.search("#FLOOD", 3)) == of_kinds(0, 1, 4)[:3]
    assert texts(source.search("#flood OR #river", 125)) == of_kinds(0, 1, 3, 4)[:125]
    for query, kinds in {
        "#flood": (0, 1, 4),
        "river": (0, 2, 3, 4),
        '"bow river"': (4,),
        "#flood -sale": (0, 4),
        "#yyc #flood": (4,),
        "river -(#flood OR high)": (3,),
        "(tea OR #yyc) -#river": (4, 5),
        "#nothing": (),
    }.items():
        assert texts(source.search(query)) == of_kinds(*kinds), query


def test_a_window_includes_its_start_and_not_its_end(source):
    since, until = POSTS["created_at"][240], POSTS["created_at"][6]
    assert texts(source.search("#flood river", since=since, until=until)) == of_kinds(0, 4)[3:81]
    later = timedelta(milliseconds=1)
    assert texts(source.search("#flood river", None, since + later, until + later)) == of_kinds(0, 4)[2:80]


def test_a_count_is_exact_or_unknown(source):
    counts = source.count("#flood -sale"), source.count("tea", since=POSTS["created_at"][17])
    assert counts == ((110, 3) if getattr(source, "name", "x") == "x" else (None, None))


@pytest.mark.parametrize("name", ["archive", "x", "bluesky", "mastodon"])
def test_a_stream_gives_the_matches_in_order(name, serve):
    posted = ["#flood one", "tea", "#flood sale", "#flood two"]
    if name == "archive":
        source = Archive.of(invent(posted[::-1]).with_columns(id=pl.col("text")))
    else:
        server = serve(name)
        source = server.open()
        threading.Thread(
            target=lambda: (wait_for(lambda: server.listens_for("#flood")), server.publish(*posted))
        ).start()
    heard = []
    for batch in source.stream("#flood -sale"):
        heard += texts(batch)
        if len(heard) >= 2:
            break
    assert heard == ["#flood one", "#flood two"]


@pytest.mark.parametrize("name", ["x", "bluesky", "mastodon"])
def test_a_method_runs_live(name, serve):
    topic = torhid.expand("#yyc", serve(name, POSTS).open(), method="cooccurrence")
    assert sorted(topic.posts["text"]) == sorted(of_kinds(0, 1, 4))
