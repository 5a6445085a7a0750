"""The cap, reruns and kills."""

import random
import signal
import sqlite3
from datetime import UTC, datetime, timedelta

import pytest
from click.testing import CliRunner
from sources.servers import STALL, Reply, invent
from sources.servers.local import wait_for

from torhid.archive import Archive
from torhid.archive.store import Store
from torhid.cli import main
from torhid.errors import TorhidError
from torhid.sources.patience import Stopped

NAMES = ["x", "bluesky", "mastodon"]
SEARCH = {"x": "/search/recent", "bluesky": "searchPosts", "mastodon": "/tag/flood"}
POSTS = invent([f"#flood n{n}" for n in range(450)])


def stored(folder):
    return Store(folder).open().to_polars().sort("created_at", descending=True)["text"].to_list()


def arguments(name, server, folder, cap=1000):
    return [
        "collect",
        "#flood",
        "--source",
        name,
        "--server",
        server.url,
        "--archive",
        str(folder),
        "--max-posts",
        str(cap),
    ]


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("cap", [10, 105, 201])
def test_the_cap_is_met_exactly(name, cap, serve):
    server = serve(name, POSTS)
    source = server.open(cap)
    assert source.search("#flood").to_polars()["text"].equals(POSTS["text"].head(cap))
    asked = len(server.requests)
    assert len(source.search("#flood")) == source.read == cap
    assert len(server.requests) == asked and "cap of" in source.notices[0]
    assert name != "x" or len(server.sold) == cap


def test_x_is_not_read_without_a_cap(serve, tmp_path):
    server = serve("x", POSTS)
    result = CliRunner().invoke(main, arguments("x", server, tmp_path)[:-2])
    assert result.exit_code == 1 and "--max-posts" in result.output
    with pytest.raises(TorhidError, match="no page under 10"):
        server.open(9)
    assert not server.requests


def test_the_cost_comes_first_and_a_dry_run_sends_nothing(serve, tmp_path):
    server = serve("x", POSTS)
    priced = [*arguments("x", server, tmp_path, 200), "--source-setting", "post_price=0.01"]
    assert "at most $2.00" in CliRunner().invoke(main, [*priced, "--dry-run"]).output and not server.requests
    lines = CliRunner().invoke(main, priced).output.splitlines()
    assert "at most $2.00" in lines[0] and "Gap: posts before" in lines[1] and "about $2.00" in lines[2]


def test_counts_and_referenced_posts_are_paid_from_the_cap(serve):
    server = serve("x", POSTS)
    server.page_limit = 50
    source = server.open(20, full_archive=True)
    assert (source.count("#flood"), source.read) == (450, 18)
    assert source.count("#flood") is None and source.read == 20

    post = server.posts[-1][0]
    server.faults["/search/recent"] = [
        Reply(200, {"data": [post], "includes": {"tweets": [post] * 3}, "meta": {}})
    ]
    source = server.open(100, whole_retweets=True)
    source.search("#flood")
    assert source.read == 4 and server.asked("/search/recent")[0]["max_results"] == "25"


@pytest.mark.slow
@pytest.mark.parametrize("name", NAMES)
def test_a_rerun_fetches_only_what_is_missing(name, serve, tmp_path):
    server = serve(name, POSTS)
    middle = POSTS["created_at"][100]
    assert server.open(archive=tmp_path).collect("#flood", 150, until=middle) >= 150
    server.open(archive=tmp_path).collect("#flood")
    assert stored(tmp_path) == POSTS["text"].to_list()
    asked = len(server.asked(SEARCH[name]))
    assert server.open(archive=tmp_path).collect("#flood") == 0
    assert len(server.asked(SEARCH[name])) <= asked + 1
    assert name != "x" or len(server.sold) == 450


def test_a_wider_query_does_not_buy_the_narrower_one_again(serve, tmp_path):
    server = serve("x", invent(["#flood", "#flood #yyc", "#yyc"] * 60))
    server.open(archive=tmp_path).collect("#flood")
    assert server.open(archive=tmp_path).collect("#yyc OR #flood") == 60
    assert len(server.sold) == 180


@pytest.mark.parametrize(("seed", "shared"), [(0, ""), (1, ""), (2, "-#ad"), (3, "water -#ad")])
@pytest.mark.slow
def test_overlapping_queries_and_times_buy_each_post_once(seed, shared, serve, tmp_path):
    chance, terms = random.Random(seed), ["#flood", "#yyc", "river", '"bow park"']
    words = [[*chance.sample(terms, 2), chance.choice(["water", "water", "#ad", "tea"])] for _ in range(200)]
    posts = invent([" ".join([*each, f"n{n}"]).replace('"', "") for n, each in enumerate(words)])
    server, everything = serve("x", posts), Archive.of(posts.with_columns(id="text"))
    for query in (f"({each}) {shared}" for each in [*chance.sample(terms, 4), "#yyc OR river"]):
        since, until = sorted(chance.sample(posts["created_at"].to_list(), 2))
        window = ["--since", since.isoformat(), "--until", until.isoformat()]
        result = CliRunner().invoke(main, ["collect", query, *arguments("x", server, tmp_path)[2:], *window])
        assert result.exit_code == 0
        assert Store(tmp_path).open().count(query, since, until) == everything.count(query, since, until)
    assert len(server.sold) == len(set(server.sold)) > 0


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.slow
def test_sparing_stored_posts_never_loses_one(seed, serve, tmp_path):
    chance, terms = random.Random(seed), ["#flood", "#yyc", "river", "tea"]
    posts = invent([" ".join([*chance.sample(terms, chance.randint(1, 4)), f"n{n}"]) for n in range(100)])
    server, everything = serve("x", posts), Archive.of(posts.with_columns(id="text"))
    for _ in range(6):
        first, second, third = chance.sample(terms, 3)
        query = f"{first} {chance.choice(['', '-', 'OR '])}{second} {chance.choice(['', '-'])}{third}"
        since, until = sorted(chance.sample(posts["created_at"].to_list(), 2))
        found = server.open(archive=tmp_path).search(query, None, since, until)
        assert len(found) == everything.count(query, since, until)


def test_a_stopped_source_asks_for_nothing_more(serve):
    server = serve("x", POSTS)
    source = server.open()
    source.stop()
    for ask in (source.search, source.count):
        with pytest.raises(Stopped):
            ask("#flood")
    assert not server.requests


@pytest.mark.slow
@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_a_killed_run_goes_on(name, how, serve, launch, tmp_path):
    server = serve(name, POSTS)
    server.faults[SEARCH[name]] = [None, None, STALL]
    process = launch(
        *arguments(name, server, tmp_path),
        before="import signal; signal.signal(2, signal.default_int_handler)",
    )
    wait_for(lambda: len(server.asked(SEARCH[name])) == 3)
    before = stored(tmp_path)
    process.send_signal(how)
    assert process.wait(60) == (130 if how == signal.SIGINT else -9)
    assert len(before) >= 80 and stored(tmp_path) == before
    result = CliRunner().invoke(main, arguments(name, server, tmp_path))
    assert f"Stored {450 - len(before)} new posts" in result.output
    assert stored(tmp_path) == POSTS["text"].to_list()
    assert name != "x" or len(server.sold) == 450


@pytest.mark.parametrize("was_written", [False, True])
def test_a_kill_between_a_page_and_its_note_loses_and_rebuys_nothing_stored(
    was_written, serve, tmp_path, monkeypatch
):
    server, add = serve("x", POSTS), Store.add

    def die(store, posts):
        if was_written:
            add(store, posts)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Store, "add", die)
        server.open(archive=tmp_path).collect("#flood")
    server.open(archive=tmp_path).collect("#flood")
    assert stored(tmp_path) == POSTS["text"].to_list()
    assert len(server.sold) == (450 if was_written else 550)


def test_what_recent_search_cannot_reach_is_a_gap(serve, tmp_path):
    now = datetime.now(UTC)
    server = serve("x", invent(["#flood"] * 12, step=timedelta(days=1)))
    server.open(archive=tmp_path, full_archive=True).collect("#flood", until=now - timedelta(days=9))
    source = server.open(archive=tmp_path)
    assert source.collect("#flood") == 7
    (gap,) = source.gaps
    assert [round((now - end) / timedelta(days=1)) for end in (gap.since, gap.until)] == [9, 7]
    fresh = server.open()
    assert (
        len(fresh.search("#flood", since=now - timedelta(days=20))) == 7
        and "full_archive" in fresh.notices[0]
    )
    assert server.open(archive=tmp_path, full_archive=True).collect("#flood") == 2
    assert len(server.open(full_archive=True).search("#flood", until="2012-01-01")) == 0


@pytest.mark.slow
@pytest.mark.parametrize("name", NAMES)
def test_short_pages_and_crowded_seconds_lose_nothing(name, serve):
    server = serve(name, invent([f"#flood n{n}" for n in range(90)], step=timedelta(milliseconds=50)))
    server.page_limit = 7
    assert len(server.open().search("#flood")) == 90


@pytest.mark.parametrize("name", ["bluesky", "mastodon"])
def test_a_post_that_is_indexed_late_is_found_by_the_next_run(name, serve, tmp_path):
    server = serve(name, POSTS.head(3))
    server.open(archive=tmp_path).collect("#flood")
    server.add(invent(["#flood late"], newest=timedelta(minutes=1)))
    assert server.open(archive=tmp_path).collect("#flood") == 1


def test_a_newer_ledger_is_refused(serve, tmp_path):
    server = serve("x", POSTS.head(3))
    server.open(archive=tmp_path).collect("#flood")
    sqlite3.connect(tmp_path / "live" / "x.sqlite").execute("PRAGMA user_version = 2")
    with pytest.raises(TorhidError, match="newer torhid"):
        server.open(archive=tmp_path).collect("#flood")
