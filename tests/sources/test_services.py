"""Where each service has ways of its own, through the command line."""

import random
import signal
import time
from datetime import UTC, datetime, timedelta
from itertools import cycle

import pytest
from click.testing import CliRunner
from sources.servers import STALL, Reply, invent
from sources.servers.local import wait_for
from sources.servers.x import problem

import torhid
from torhid.archive.store import Store
from torhid.cli import main
from torhid.errors import TorhidError
from torhid.sources import mastodon, open_source
from torhid.sources.access import origin
from torhid.sources.bluesky import JETSTREAM, own_server
from torhid.sources.patience import Patience
from torhid.sources.x import X

CROWDED = timedelta(milliseconds=130)
MIB = 2**20


def command(verb, query, name, server, folder, cap=5000, **settings):
    options = [f"--source-setting={key}={value}" for key, value in {"backoff": 0.002, **settings}.items()]
    where = ["--source", name, "--server", server.url, "--archive", str(folder)]
    return [verb, query, *where, "--max-posts", str(cap), *options]


def collect(*arguments, window=(), **settings):
    result = CliRunner().invoke(main, [*command("collect", *arguments, **settings), *window])
    assert result.exit_code == 0, result.output
    return result.output


def stored(folder):
    return sorted(Store(folder, create=True).open().to_polars()["text"])


def numbered(text, amount, **timing):
    return invent([f"{text} n{n:04}" for n in range(amount)], **timing)


@pytest.mark.slow
@pytest.mark.parametrize("delays", [[0], [2], [0, 1.5, 0, 40, 0, 0, 7200], [86_400]], ids=str)
def test_mastodon_finds_words_in_posts_that_arrived_late(delays, serve, tmp_path):
    posts = numbered("flood", 400, newest=timedelta(days=2), step=CROWDED)
    server = serve("mastodon", posts)
    server.federate(cycle(delays))
    reset = {"X-RateLimit-Reset": datetime.now(UTC).isoformat()}
    server.faults["/v2/search"] = [None, None, Reply(429, {"error": "Too many requests"}, reset)]
    output = collect("flood", "mastodon", server, tmp_path)
    assert "free of charge" in output and "rate limit" in output
    assert stored(tmp_path) == posts["text"].to_list()
    # Ten full pages, with little asked for twice.
    assert len(server.asked("/v2/search")) <= 15


@pytest.mark.slow
@pytest.mark.parametrize("query", ["flood", "#flood"])
@pytest.mark.parametrize("seed", range(3))
def test_mastodon_goes_on_from_any_cap_and_loses_no_late_post(query, seed, serve, tmp_path):
    chance, posts = random.Random(seed), numbered(query, 200, step=CROWDED)
    server = serve("mastodon", posts)
    server.federate(chance.choice([0, 0, 2, 30]) for _ in range(200))
    cap = chance.randint(1, 120)
    assert "Gap: posts before" in collect(query, "mastodon", server, tmp_path, cap)
    assert len(stored(tmp_path)) == cap
    collect(query, "mastodon", server, tmp_path)
    assert stored(tmp_path) == posts["text"].to_list()


@pytest.mark.slow
def test_mastodon_search_loses_nothing_to_holes_deletions_or_depth(serve, tmp_path, monkeypatch):
    posts = numbered("flood", 300)
    server = serve("mastodon", posts)
    server.deepest = 160
    monkeypatch.setattr(mastodon, "DEEPEST", 100)
    for post, _ in server.posts[1:6]:
        post["blocked"] = True
    answer = server.answer

    def answer_then_delete(request, path, args):
        reply = answer(request, path, args)
        if path.endswith("/search") and len(server.asked("/search")) == 1:
            del server.posts[-5:]
        return reply

    server.answer = answer_then_delete
    collect("flood", "mastodon", server, tmp_path)
    assert stored(tmp_path) == [*posts["text"][:294], posts["text"][299]]


@pytest.mark.parametrize(("query", "path"), [("#flood", "/tag/flood"), ('"flood here"', "/v2/search")])
def test_a_server_that_ignores_paging_is_named(query, path, serve, tmp_path):
    server = serve("mastodon", numbered("#flood flood here", 30))
    page = [post for post, _ in server.posts[::-1]]
    server.faults[path] = [Reply(200, page if "tag" in path else {"statuses": page})] * 50
    result = CliRunner().invoke(main, command("collect", query, "mastodon", server, tmp_path))
    assert result.exit_code == 1 and "does not page as Mastodon does" in result.output
    assert len(server.asked(path)) < 10


@pytest.mark.slow
@pytest.mark.parametrize(
    ("access", "said"),
    [
        ("disabled", "turned its public stream off"),
        ({"local": "public", "remote": "disabled"}, "leaves remote posts out of its public stream"),
    ],
)
def test_a_public_stream_that_is_off_is_reported_while_following(access, said, serve, launch, tmp_path):
    server = serve("mastodon")
    server.live_feeds = access
    process = launch(*command("follow", "flood", "mastodon", server, tmp_path, cap=1))
    assert any(said in line for line in process.stdout)
    wait_for(lambda: server.listens_for("#flood"))
    server.publish("#flood")
    assert process.wait(60) == 0 and stored(tmp_path) == ["#flood"]


def test_a_stream_that_can_bring_nothing_is_refused(serve):
    server = serve("mastodon")
    server.live_feeds = "disabled"
    with pytest.raises(TorhidError, match="turned its public stream off"):
        next(server.open().stream('"bow river"'))
    server.live_feeds, server.hashtag_feeds = "public", "disabled"
    with pytest.raises(TorhidError, match="turned its hashtag timelines off"):
        next(server.open().stream("#flood"))


@pytest.mark.slow
@pytest.mark.parametrize("full_archive", [False, True])
def test_x_pages_by_token_through_a_rate_limit(full_archive, serve, tmp_path):
    posts = numbered("#flood", 350, step=CROWDED)
    server, path = serve("x", posts), "/search/all" if full_archive else "/search/recent"
    limit = {"x-rate-limit-remaining": 0, "x-rate-limit-reset": int(time.time())}
    server.faults[path] = [None, problem(429, "Too Many Requests", headers=limit)]
    since = ["--since", f"{posts['created_at'][-1] - timedelta(hours=1):%Y-%m-%dT%H:%M:%S}"]
    output = collect(
        "#flood", "x", server, tmp_path, 400, window=since, full_archive=full_archive, page_size=100
    )
    assert (
        "at most $2.00" in output and "rate limit" in output and "350 posts from X, for about $1.75" in output
    )
    assert stored(tmp_path) == posts["text"].to_list() and len(server.sold) == 350
    assert ["next_token" in asked for asked in server.asked(path)] == [False, True, True, True, True]


@pytest.mark.slow
@pytest.mark.parametrize("days", [0.1, 6.995, 400])
@pytest.mark.parametrize("seed", range(2))
def test_x_goes_on_inside_a_second_and_buys_nothing_twice(days, seed, serve, tmp_path):
    chance = random.Random(seed)
    texts = [f"{chance.choice(['#flood', '#yyc', '#flood #yyc'])} n{n:04}" for n in range(330)]
    server = serve("x", invent(texts, timedelta(days=days), timedelta(milliseconds=chance.choice([9, 130]))))
    for query, cap in [("#flood", 25), ("#flood", 70), ("#flood OR #yyc", 140), ("#flood OR #yyc", 1000)]:
        before = len(server.sold)
        output = collect(query, "x", server, tmp_path, cap, full_archive=days > 7, page_size=20)
        assert len(server.sold) - before <= cap and f"Read {len(server.sold) - before} posts" in output
    assert stored(tmp_path) == sorted(texts)
    assert len(server.sold) == 330


@pytest.mark.slow
def test_x_goes_on_when_a_wait_carries_the_start_out_of_reach(serve, tmp_path, monkeypatch):
    posts = numbered("#flood", 150)
    server = serve("x", posts)
    server.faults["/search/recent"] = [None, Reply(503, "")]
    since = datetime.now(UTC) - timedelta(days=6.9)

    def pass_time(patience, fault, failures):
        server.recent_days = 6.8
        monkeypatch.setattr(X, "reach", lambda source: (since + timedelta(days=0.11), datetime.now(UTC)))

    monkeypatch.setattr(Patience, "wait", pass_time)
    collect("#flood", "x", server, tmp_path, window=["--since", since.isoformat()])
    assert stored(tmp_path) == posts["text"].to_list() and len(server.sold) == 150


def test_x_goes_on_among_posts_whose_ids_hold_no_time(serve, tmp_path):
    posts = numbered("#flood", 90, newest=datetime.now(UTC) - datetime(2009, 5, 1, tzinfo=UTC), step=CROWDED)
    server = serve("x", posts)
    for cap in (35, 200):
        collect("#flood", "x", server, tmp_path, cap, full_archive=True, page_size=20)
    assert stored(tmp_path) == posts["text"].to_list() and len(server.sold) <= 90 + 8


@pytest.mark.slow
@pytest.mark.parametrize("ending", [None, signal.SIGKILL])
def test_a_second_collect_waits_and_buys_only_the_rest(ending, serve, launch, tmp_path):
    posts = numbered("#flood", 350, step=CROWDED)
    server = serve("x", posts)
    # The first waits for as long as these last.
    server.faults["/search/recent"] = [None, STALL] if ending else [None, *[Reply(503, "")] * 10_000]
    both = command(
        "collect", "#flood", "x", server, tmp_path, 400, retries=10_000, backoff=0.001, timeout=300
    )
    first = launch(*both)
    wait_for(lambda: len(server.asked("/search/recent")) >= 2)
    second = launch(*both)
    assert any("Another run is collecting" in line for line in second.stdout)
    server.faults.clear()
    if ending:
        first.send_signal(ending)
    output = second.stdout.read()
    assert ("250 posts from X, for about $1.25" if ending else "0 posts from X, for about $0.00") in output
    assert second.wait(60) == 0 and stored(tmp_path) == posts["text"].to_list() and len(server.sold) == 350


@pytest.mark.slow
@pytest.mark.parametrize(("size", "is_skipped_on_request"), [(2, True), (33, True), (33, False)])
def test_no_large_event_stalls_jetstream(size, is_skipped_on_request, serve, launch, tmp_path):
    server = serve("bluesky")
    server.skips_on_request = is_skipped_on_request
    expected = ["#flood after", "#flood before", *["#flood large"] * (size < 32)]
    process = launch(*command("follow", "#flood", "bluesky", server, tmp_path, cap=len(expected)))
    wait_for(lambda: server.lines)
    server.publish("#flood before")
    record = {"text": "#flood large", "padding": "x" * size * MIB}
    commit = {"operation": "create", "collection": "app.bsky.feed.post", "rkey": "large", "record": record}
    server.soon(server.send, {"did": "did:plc:large", "kind": "commit", "commit": commit})
    if not is_skipped_on_request:
        wait_for(lambda: len(server.asked("/subscribe")) == 3)
    server.publish("#flood after")
    output = process.communicate(timeout=60)[0]
    assert sorted(torhid.read(tmp_path).to_polars()["text"]) == expected
    assert ("Gap" in output and "32 MiB" in output) == (size > 32)


@pytest.mark.slow
def test_bluesky_is_searched_at_the_pds_which_never_sees_the_password(serve, tmp_path):
    posts = numbered("#flood", 250)
    entryway, pds = serve("bluesky"), serve("bluesky", posts)
    entryway.pds = pds.url
    limit = Reply(429, {"error": "RateLimitExceeded"}, {"RateLimit-Reset": int(time.time())})
    pds.faults["searchPosts"] = [None, limit, Reply(400, {"error": "ExpiredToken"})]
    output = collect("#flood", "bluesky", entryway, tmp_path, 230)
    assert "free of charge" in output and "rate limit" in output
    assert stored(tmp_path) == posts["text"].head(230).to_list()
    assert {(path, token) for path, _, token in pds.requests} == {
        ("/xrpc/app.bsky.feed.searchPosts", "access-0")
    }
    assert [path.rsplit(".", 1)[1] for path, _, _ in entryway.requests] == ["createSession", "refreshSession"]


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_a_pds_that_is_not_the_named_servers_gets_nothing(scheme, serve, tmp_path):
    entryway, pds = serve("bluesky"), serve("bluesky")
    # This is the second local server, under a name that torhid does not know to be local.
    entryway.pds = pds.url.replace("http://127.0.0.1", f"{scheme}://127.1")
    result = CliRunner().invoke(main, command("collect", "#flood", "bluesky", entryway, tmp_path))
    assert result.exit_code == 1 and entryway.pds in result.output
    assert len(entryway.requests) == 1 and not pds.requests


def test_a_login_that_names_no_pds_is_used_where_it_was_made(serve, tmp_path):
    server = serve("bluesky", numbered("#flood", 3))
    server.faults["createSession"] = [Reply(200, {"accessJwt": "access-0", "refreshJwt": "refresh-token"})]
    assert "Stored 3 new posts" in collect("#flood", "bluesky", server, tmp_path)


@pytest.mark.parametrize(
    ("named", "pds", "is_meant"),
    [
        ("bsky.social", "https://Invented.us-east.host.bsky.network/", True),
        ("pds.example", "https://pds.example", True),
        ("pds.example", "https://two.pds.example", True),
        ("http://localhost:1", "http://127.0.0.1:2", True),
        ("bsky.social", "https://pds.example", False),
        ("bsky.social", "https://a.bsky.network.example", False),
        ("bsky.social", "https://bsky.social@pds.example", False),
        ("bsky.social", "https://pds.example\\.bsky.network", False),
        ("pds.example", "https://notpds.example", False),
        ("pds.example", "https://invented.host.bsky.network", False),
        ("pds.example", "http://pds.example", False),
        ("pds.example", "http://localhost:2", False),
        ("http://localhost:1", "https://pds.example", False),
    ],
)
def test_which_pds_a_named_server_stands_for(named, pds, is_meant):
    if is_meant:
        assert own_server(origin(named), pds) == origin(pds)
    else:
        with pytest.raises(TorhidError):
            own_server(origin(named), pds)


def test_an_account_on_a_server_of_its_own_still_has_the_usual_stream(monkeypatch):
    monkeypatch.setenv("BLUESKY_SERVER", "pds.example")
    assert open_source("bluesky").stream_server == JETSTREAM
    assert open_source("bluesky", "pds.example").stream_server == "https://pds.example"
    monkeypatch.setenv("BLUESKY_SERVER", "http://localhost:1")
    assert open_source("bluesky").stream_server == "http://localhost:1"


def test_a_stream_that_is_redirected_leaves_its_token_behind(serve):
    server, other = serve("mastodon"), serve("mastodon")
    server.faults["/streaming"] = [Reply(307, "", {"Location": f"ws{other.url[4:]}/api/v1/streaming"})]
    with pytest.raises(TorhidError):
        next(server.open().stream("#flood"))
    assert not any(token for _, _, token in other.requests)
