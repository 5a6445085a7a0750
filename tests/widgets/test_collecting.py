"""Collecting through the explorer, from the local servers."""

import time
from datetime import UTC, datetime, timedelta
from itertools import cycle
from pathlib import Path

import pytest
from corpora.test_downloads import data, origin  # noqa: F401
from sources import released
from sources.fixtures import only_loopback, serve  # noqa: F401
from sources.servers.local import STALL, Reply, invent, wait_for
from sources.servers.x import problem
from sources.test_released import archives  # noqa: F401
from widgets.asking import ask, decide, explore, ids, send, stop

from torhid.rerunning import rerun
from torhid.widgets import Explorer

TEXTS = [f"#flood #river {n}" if n % 2 else f"#river rising {n}" for n in range(600)]
CROWDED = timedelta(milliseconds=130)
SEARCH = "/search/recent"


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def x(serve):  # noqa: F811
    return serve("x", invent(TEXTS))


def estimate(explorer, server, cap, kind="x", method="seed", seed="#flood", **options):
    posts = {"kind": kind, "options": options}
    return explore(explorer, seed, method, posts=posts, server=server.url, cap=str(cap))["text"]


@pytest.mark.slow
def test_a_live_run_shows_its_cost_first_keeps_its_cap_and_hides_its_key(x, monkeypatch, capfd):
    explorer = Explorer()
    monkeypatch.delenv("X_BEARER_TOKEN")
    estimate(explorer, x, 300)
    assert "X_BEARER_TOKEN" in ask(explorer, "agree")["text"]
    monkeypatch.setenv("X_BEARER_TOKEN", key := x.keys["X_BEARER_TOKEN"])
    assert "$6.00" in estimate(explorer, x, 300, post_price="0.02")
    ask(explorer, "dismiss")
    assert "lapsed" in ask(explorer, "agree")["text"]
    assert "$1.50" in estimate(explorer, x, 300, method="auto")
    assert not x.requests
    assert not ask(explorer, "agree").get("failed")
    requests = len(x.requests)
    decide(explorer, terms={"#river": "reject"})
    assert "lapsed" in ask(explorer, "agree")["text"]
    assert len(x.requests) == requests
    assert 200 <= len(x.sold) <= 300
    assert ids(rerun("explorations/flood")) == ids(explorer.topic)
    stored = [file.read_bytes() for file in Path().rglob("*") if file.is_file()]
    assert key not in f"{explorer.get_state()}{capfd.readouterr()}{stored}"


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["bluesky", "mastodon"])
def test_a_free_service_keeps_to_its_cap_and_says_that_it_was_reached(serve, kind):  # noqa: F811
    explorer = Explorer()
    assert "free of charge" in estimate(explorer, serve(kind, invent(TEXTS)), 70, kind)
    assert "The cap of 70 posts is reached" in ask(explorer, "agree")["text"]
    assert explorer.view["total"] == 70


@pytest.mark.slow
def test_a_higher_cap_buys_no_post_twice_and_the_earlier_exploration_offers_to_go_on(x):
    explorer = Explorer()
    estimate(explorer, x, 100)
    assert "Read 100 posts from X, for about $0.50" in ask(explorer, "agree")["text"]
    decide(explorer, labels={x.sold[0]: False})
    estimate(explorer, x, 150)
    ask(explorer, "agree")
    assert len(x.sold) == len(set(x.sold)) == explorer.view["total"] == 250
    assert explorer.view["labels"] == {x.sold[0]: False}
    reopened = Explorer(study="explorations/flood")
    assert "250 now, and there were 100" in reopened.message["text"]
    ask(reopened, "agree")
    assert ids(reopened.topic) == ids(explorer.topic)


@pytest.mark.slow
def test_the_posts_bought_before_the_credit_ran_out_are_offered_now_and_after_a_reload(x):
    x.faults[SEARCH] += [None, problem(402, "CreditsDepleted", "credits")]
    estimate(explorer := Explorer(), x, 300)
    said = ask(explorer, "agree")["text"]
    assert "no credit left" in said and "$0.50" in said and "The 100 posts collected so far" in said
    [stored] = Explorer().shelf["collected"]
    assert len(Explorer(stored["path"], "#flood", method="seed").topic) == stored["posts"] == 100
    ask(explorer, "agree")
    assert (len(explorer.topic), len(x.sold)) == (100, 100)


@pytest.mark.slow
def test_a_rate_limit_counts_down_beside_the_cost_and_stop_ends_the_buying(x):
    limit = {"x-rate-limit-remaining": "0", "x-rate-limit-reset": str(int(time.time()) + 900)}
    x.faults[SEARCH] += [None, problem(429, "Too Many Requests", headers=limit)]
    explorer = Explorer(seed="#preterm", method="seed")
    estimate(explorer, x, 300)
    reply = send(explorer, "agree")
    wait_for(lambda: "rate limit" in str(explorer.activity))
    first = explorer.activity
    assert "Trying again in" in first["stages"][-1] and "$0.50" in first["spent"]
    wait_for(lambda: explorer.activity["stages"] != first["stages"])
    stop(explorer)
    assert reply()["text"].startswith("Stopped. Read 100 posts from X, for about $0.50. The 100 posts")
    assert (explorer.view["seed"], len(x.sold)) == ("#preterm", 100)


@pytest.mark.slow
def test_stop_does_not_wait_for_a_server_that_hangs(x):
    x.faults[SEARCH] += [STALL]
    estimate(explorer := Explorer(), x, 300, timeout="600")
    reply = send(explorer, "agree")
    wait_for(lambda: x.asked(SEARCH))
    stop(explorer)
    assert reply()["text"].startswith("Stopped. Read 0 posts")


def texts(explorer):
    return sorted(explorer.topic.posts["text"])


@pytest.mark.slow
def test_mastodon_finds_a_word_in_posts_that_arrived_late_through_a_rate_limit(serve):  # noqa: F811
    posts = invent([f"flood n{n:03}" for n in range(200)], timedelta(days=2), CROWDED)
    server = serve("mastodon", posts)
    server.federate(cycle([0, 1.5, 0, 40, 7200]))
    reset = {"X-RateLimit-Reset": datetime.now(UTC).isoformat()}
    server.faults["/v2/search"] = [None, Reply(429, {"error": "Too many requests"}, reset)]
    estimate(explorer := Explorer(), server, 500, "mastodon", seed="flood")
    assert not ask(explorer, "agree").get("failed")
    assert texts(explorer) == posts["text"].to_list() and not server.faults["/v2/search"]


@pytest.mark.slow
def test_a_second_mastodon_server_is_asked_for_its_own_posts(serve):  # noqa: F811
    explorer = Explorer()
    # The local servers make a post's address from its time, so two of one second would be one post.
    for hours, text in enumerate(["#flood here", "#flood there"], 1):
        estimate(explorer, serve("mastodon", invent([text], timedelta(hours=hours))), 50, "mastodon")
        ask(explorer, "agree")
    assert texts(explorer) == ["#flood here", "#flood there"]


@pytest.mark.slow
def test_x_pages_by_token_from_a_start_time_through_a_rate_limit(serve):  # noqa: F811
    posts = invent([f"#flood n{n:03}" for n in range(350)], step=CROWDED)
    server = serve("x", posts)
    limit = {"x-rate-limit-remaining": 0, "x-rate-limit-reset": int(time.time())}
    server.faults["/search/all"] = [None, problem(429, "Too Many Requests", headers=limit)]
    estimate(explorer := Explorer(), server, 400, full_archive="true", page_size="100")
    assert "350 posts from X, for about $1.75" in ask(explorer, "agree")["text"]
    assert texts(explorer) == posts["text"].to_list() and len(server.sold) == 350
    first, *later = server.asked("/search/all")
    assert "start_time" in first and ["next_token" in page for page in later] == [True] * 4


@pytest.mark.slow
def test_bluesky_is_searched_at_the_accounts_own_server_through_a_rate_limit(serve):  # noqa: F811
    entryway, pds = serve("bluesky"), serve("bluesky", invent(TEXTS))
    entryway.pds = pds.url
    limit = Reply(429, {"error": "RateLimitExceeded"}, {"RateLimit-Reset": int(time.time())})
    pds.faults["searchPosts"] = [None, limit]
    estimate(explorer := Explorer(), entryway, 230, "bluesky")
    ask(explorer, "agree")
    assert len(explorer.topic) == 230 and not pds.faults["searchPosts"]
    assert {path for path, _, _ in pds.requests} == {"/xrpc/app.bsky.feed.searchPosts"}
    assert [path for path, _, _ in entryway.requests] == ["/xrpc/com.atproto.server.createSession"]


@pytest.mark.slow
def test_a_second_tab_waits_for_the_first_can_be_stopped_and_buys_only_the_rest(x):
    limit = {"x-rate-limit-remaining": "0", "x-rate-limit-reset": str(int(time.time()) + 900)}
    x.faults[SEARCH] += [None, problem(429, "Too Many Requests", headers=limit)]
    first, second, third = tabs = [Explorer() for _ in range(3)]
    replies = {}
    for tab, cause in zip(tabs, ["rate limit", *["Another run is collecting"] * 2], strict=True):
        estimate(tab, x, 400)
        replies[tab] = send(tab, "agree")
        wait_for(lambda tab=tab, cause=cause: cause in str(tab.activity))
    stop(third)
    assert replies[third]().get("text").startswith("Stopped. Read 0 posts")
    stop(first)
    assert "Read 200 posts from X, for about $1.00" in replies[second]()["text"]
    assert len(second.topic) == len(x.sold) == 300


@pytest.mark.slow
def test_what_the_first_release_collected_is_not_bought_again(archives, serve):  # noqa: F811
    server = serve("x", released.posts())
    server.recent_days = released.RECENT_DAYS
    Path("explorations/collected").mkdir(parents=True)
    (archives / "capped").rename("explorations/collected/x-flood")
    [before] = (explorer := Explorer()).shelf["collected"]
    estimate(explorer, server, 1000, recent_days=str(released.RECENT_DAYS))
    ask(explorer, "agree")
    wanted = released.posts()["text"].str.contains("#flood").sum()
    assert 0 < len(server.sold) == wanted - before["posts"] and len(explorer.topic) == wanted


@pytest.mark.slow
def test_a_corpus_is_downloaded_once_with_its_credit_and_its_study_needs_no_network(origin, data):  # noqa: F811
    explorer, posts = Explorer(), {"kind": "corpus", "path": "background"}
    assert "Credit: Nobody. Terms: CC0" in explore(explorer, "#breakfast", "seed", posts=posts)["text"]
    decide(explorer, terms={"null": "accept"})
    origin.stop()
    assert len(rerun("explorations/breakfast")) == 2
    assert not explore(explorer, "#breakfast", "seed", posts=posts).get("failed")
    (data / "background" / "a.txt").unlink()
    assert "Cannot download" in explore(explorer, "#breakfast", "seed", posts=posts)["text"]
    assert len(explorer.topic) == 2
