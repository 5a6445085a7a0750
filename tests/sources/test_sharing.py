"""Several jobs on one source, each in a thread of its own."""

import random
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from sources.servers import STALL, Reply, invent
from sources.servers.local import wait_for

from torhid.errors import TorhidError
from torhid.follow import Follower
from torhid.query import parse
from torhid.sources.budget import Budget


def test_threads_spend_exactly_the_cap():
    budget = Budget(20_000)

    def spend(seed):
        chance, spent = random.Random(seed), 0
        while budget.unspent > 0:
            with budget.reserve(chance.randint(1, 9)) as page:
                page.cost = chance.randint(0, page.posts)
            spent += page.cost + budget.take(chance.randint(0, 3))
        return spent

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        with ThreadPoolExecutor(4) as threads:
            assert sum(threads.map(spend, range(4))) == budget.spent == 20_000
    finally:
        sys.setswitchinterval(interval)


def test_a_search_leaves_an_open_stream_the_price_of_its_next_post(serve):
    server = serve("x", invent(["#tea"] * 50))
    source = server.open(30)
    with source.feed(parse("#flood")) as feed:
        wait_for(lambda: server.lines)
        assert len(source.search("#tea")) == 29
        server.publish("#flood")
        assert sum(len(batch.posts) for batch in feed) == 1
    assert source.read == len(server.sold) == 30


@pytest.mark.slow
def test_a_stream_goes_on_with_what_a_search_did_not_spend(serve):
    server = serve("x", invent(["#tea"] * 3))
    server.faults["/search/recent"] = [STALL]
    source = server.open(30, timeout=1)
    with source.feed(parse("#flood")), ThreadPoolExecutor(1) as thread:
        wait_for(lambda: server.lines)
        search = thread.submit(source.search, "#tea")
        wait_for(lambda: server.asked("/search/recent"))
        server.publish("#flood")
        assert len(search.result()) == 3
        wait_for(lambda: len(server.asked("/search/stream")) > 1 and server.lines)
    assert source.read == 4 and not source.notices


@pytest.mark.slow
def test_two_feeds_stop_apart_and_leave_a_search_its_own_retries(serve):
    server = serve("bluesky")
    source = server.open(retries=1)
    with source.feed(parse("#flood")) as lasting:
        with source.feed(parse("#tea")):
            wait_for(lambda: len(server.lines) == 2)
        server.faults["searchPosts"], server.faults["/subscribe"] = ([Reply(503, "")] * 4 for _ in range(2))
        with pytest.raises(TorhidError, match="503, 2 times"):
            source.search("#flood")
        server.cut_lines()
        server.publish("#flood")
        assert any(len(batch.posts) for batch in lasting)


@pytest.mark.slow
def test_a_follower_outlasts_an_outage_of_search(serve, tmp_path):
    server = serve("x", invent([f"the #flood #river n{n}" for n in range(40)] + ["the tea"] * 80))
    server.faults["/search/recent"] = [None, *[Reply(503, "")] * 5]
    settings = {"retries": 1, "backoff": 0.002}
    follower = Follower("#flood", "x", tmp_path, server=server.url, max_posts=2400, source_settings=settings)
    learnt = threading.Event()
    follower.on_batch = lambda changes: server.faults["/search/recent"] or learnt.set()
    follower.start()
    try:
        assert learnt.wait(60)
        server.publish("#flood now")
        wait_for(lambda: follower.status.received == 1)
    finally:
        follower.stop()
    assert follower.wait().log["change"].tolist().count("postponed") == 2
