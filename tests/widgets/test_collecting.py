"""Collecting through the explorer, from the local servers."""

import time
from pathlib import Path

import pytest
from corpora.test_downloads import data, origin  # noqa: F401
from sources.fixtures import only_loopback, serve  # noqa: F401
from sources.servers.local import STALL, invent, wait_for
from sources.servers.x import problem
from widgets.asking import ask, decide, explore, ids, send, stop

from torhid.rerunning import rerun
from torhid.widgets import Explorer

TEXTS = [f"#flood #river {n}" if n % 2 else f"#river rising {n}" for n in range(600)]
SEARCH = "/search/recent"


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def x(serve):  # noqa: F811
    return serve("x", invent(TEXTS))


def estimate(explorer, server, cap, kind="x", method="seed", **options):
    posts = {"kind": kind, "options": options}
    return explore(explorer, "#flood", method, posts=posts, server=server.url, cap=str(cap))["text"]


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


@pytest.mark.parametrize("kind", ["bluesky", "mastodon"])
def test_a_free_service_keeps_to_its_cap_and_says_that_it_was_reached(serve, kind):  # noqa: F811
    explorer = Explorer()
    assert "free of charge" in estimate(explorer, serve(kind, invent(TEXTS)), 70, kind)
    assert "The cap of 70 posts is reached" in ask(explorer, "agree")["text"]
    assert explorer.view["total"] == 70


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
