"""Each refusal and fault, and what becomes of the keys."""

import logging
import time
from datetime import UTC, datetime

import pytest
from sources import guard
from sources.servers import CUT, STALL, Reply, invent
from sources.servers.x import invalid, problem

from torhid.errors import TorhidError
from torhid.sources.access import Keys, origin
from torhid.sources.patience import Patience

SEARCH = {"x": "/search/recent", "bluesky": "searchPosts", "mastodon": "/tag/flood"}
POSTS = invent([f"#flood n{n}" for n in range(130)])
X_STOPS = {
    "Try another": invalid("Try another query."),
    "X_BEARER_TOKEN": problem(401, "Unauthorized"),
    "no credit": problem(402, "Payment Required", "credits-depleted"),
    "Buy credit": problem(402, "CreditsDepleted", "credits"),
    "Enrol": problem(403, "Client Forbidden", "client-forbidden", reason="client-not-enrolled"),
    "spending limit.*2027-02-01": problem(403, "SpendCapReached", "credits", reset_date="2027-02-01"),
    "monthly cap": problem(429, "UsageCapExceeded", "usage-capped", period="Monthly", scope="Product"),
}


@pytest.fixture
def pauses(monkeypatch):
    """Note how long each fault asks to wait, without waiting."""
    asked, wait = [], Patience.wait

    def note(self, fault, failures):
        asked.append(fault.seconds or fault.pauses[0] * 2**failures)
        fault.seconds = fault.seconds and 0.001
        wait(self, fault, failures)

    monkeypatch.setattr(Patience, "wait", note)
    return asked


@pytest.mark.parametrize("cause", X_STOPS)
@pytest.mark.parametrize("path", ["/search/recent", "/search/stream"])
def test_x_stops_at_once_with_the_cause(cause, path, serve):
    server = serve("x", POSTS)
    server.faults[path] = [X_STOPS[cause]] * 5
    with pytest.raises(TorhidError, match=cause):
        server.open().search("#flood") if "recent" in path else next(server.open().stream("#flood"))
    assert len(server.asked(path)) == 1 and not server.rules


@pytest.mark.parametrize(
    ("body", "remaining", "pause"),
    [
        (problem(429, "Too Many Requests").body, "0", 600),
        (problem(429, "Too Many Requests", "rate-limit-exceeded").body, "0", 600),
        ({"errors": [{"code": 88, "message": "Rate limit exceeded"}]}, "0", 600),
        (problem(429, "Too Many Requests").body, "299", 1),
        (problem(429, "Too Many Requests").body, None, 60),
    ],
)
def test_x_waits_as_long_as_each_limit_needs(body, remaining, pause, serve, pauses):
    server = serve("x", POSTS)
    headers = {"x-rate-limit-remaining": remaining, "x-rate-limit-reset": int(time.time()) + 600}
    server.faults["/search/recent"] = [None, Reply(429, body, headers if remaining else {})]
    assert len(server.open().search("#flood")) == len(server.sold) == 130
    assert pauses == [pytest.approx(pause, rel=0.1)]


@pytest.mark.parametrize("name", ["bluesky", "mastodon"])
def test_rate_limits_are_never_given_up_on(name, serve, pauses):
    server, reset = serve(name, POSTS), int(time.time()) + 300
    headers = {"RateLimit-Reset": reset, "X-RateLimit-Reset": datetime.fromtimestamp(reset, UTC).isoformat()}
    server.faults[SEARCH[name]] = [Reply(429, {"error": "RateLimitExceeded"}, headers)] * 3
    assert len(server.open(retries=1).search("#flood")) == 130
    assert pauses == [pytest.approx(300, rel=0.2)] * 3


@pytest.mark.slow
def test_a_wait_is_real_visible_and_by_the_clock_of_the_server(serve, capsys):
    server = serve("x", POSTS)
    headers = {"x-rate-limit-reset": 1, "Date": "Thu, 01 Jan 1970 00:00:00 GMT"}
    server.faults["/search/recent"] = [problem(429, "Too Many Requests", headers=headers)]
    began = time.monotonic()
    server.open().search("#flood")
    assert time.monotonic() - began >= 2
    assert "rate limit is reached. Trying again in 2 s." in capsys.readouterr().err


def test_x_keeps_a_page_with_errors_and_goes_past_empty_ones(serve):
    server = serve("x", POSTS)
    gone = {
        "resource_type": "tweet",
        "resource_id": "1",
        "type": "https://api.x.com/2/problems/resource-not-found",
    }
    partial = {"data": [server.posts[-1][0]], "errors": [gone], "meta": {"next_token": "t1"}}
    empty = Reply(200, {"meta": {"result_count": 0, "next_token": "t0"}})
    server.faults["/search/recent"] = [Reply(200, partial), empty, empty]
    assert len(server.open().search("#flood")) == 130


def test_x_errors_in_place_of_a_page_are_not_taken_for_the_end(serve):
    server = serve("x", POSTS)
    server.faults["/search/recent"] = [Reply(200, {"errors": [{"detail": "Internal trouble"}]})]
    source = server.open()
    with pytest.raises(TorhidError, match="Internal trouble"):
        source.search("#flood")
    assert len(source.search("#flood")) == 130


def test_x_reads_both_vocabularies(serve):
    server = serve("x")
    server.faults["/counts/recent"] = [Reply(200, {"meta": {"total_post_count": 7}})]
    assert server.open().count("#flood") == 7


@pytest.mark.slow
@pytest.mark.parametrize("name", SEARCH)
def test_passing_faults_are_retried_with_growing_pauses(name, serve, pauses):
    server = serve(name, POSTS)
    errors = [Reply(500, "<html>"), Reply(502, ""), problem(503, "Service Unavailable"), Reply(504, "")]
    server.faults[SEARCH[name]] = [*errors, None, CUT, STALL, Reply(200, "<html>")]
    assert len(server.open(timeout=1).search("#flood")) == 130
    assert pauses[:7] == [5, 10, 20, 40, 0.25, 0.5, 1]


@pytest.mark.parametrize("name", SEARCH)
def test_a_lasting_fault_ends_with_what_came_stored(name, serve, tmp_path):
    server = serve(name, POSTS)
    server.faults[SEARCH[name]] = [None, *[Reply(503, "")] * 9]
    source = server.open(retries=2, archive=tmp_path)
    with pytest.raises(TorhidError, match="503, 3 times"):
        source.search("#flood")
    assert len(source.holdings.archive()) >= 40


def test_bluesky_logs_in_once_and_refreshes_its_token(serve):
    server = serve("bluesky", POSTS)
    source = server.open()
    source.search("#flood", 5)
    server.session += 1
    assert len(source.search("#flood")) == 130
    assert (len(server.asked("createSession")), len(server.asked("refreshSession"))) == (1, 1)


def test_mastodon_says_what_it_cannot_search(serve, monkeypatch):
    monkeypatch.delenv("MASTODON_ACCESS_TOKEN")
    server = serve("mastodon", invent(["#flood here", "flood there"]))
    source = server.open()
    assert len(source.search("flood")) == 1 and "only where they are written as hashtags" in source.notices[0]
    with pytest.raises(TorhidError, match="MASTODON_ACCESS_TOKEN"):
        source.search('"flood there"')
    server.faults["/tag/unknown"] = [Reply(404, {"error": "Record not found"})]
    assert len(source.search("#unknown")) == 0
    for feeds, cause in (("disabled", "turned its hashtag timelines off"), ("authenticated", "needs a key")):
        server.hashtag_feeds = feeds
        with pytest.raises(TorhidError, match=cause):
            server.open().search("#flood")


def test_mastodon_leaves_out_posts_for_followers_only(serve):
    server = serve("mastodon", POSTS.head(3))
    server.posts[0][0]["visibility"] = "private"
    assert len(server.open().search("#flood")) == 2


@pytest.mark.parametrize("name", SEARCH)
def test_a_bad_key_stops_at_once(name, serve, monkeypatch):
    server = serve(name, POSTS)
    for variable in server.keys:
        monkeypatch.setenv(variable, "mistaken")
    with pytest.raises(TorhidError, match=list(server.keys)[-1]):
        server.open().search("#flood")
    assert len(server.requests) == 1


@pytest.mark.parametrize("name", SEARCH)
def test_keys_show_nowhere(name, serve, tmp_path, caplog, capsys):
    caplog.set_level(logging.DEBUG)
    server = serve(name, POSTS)
    key = list(server.keys.values())[-1]
    source = server.open(archive=tmp_path)
    source.search("#flood", 10)
    for path in (SEARCH[name], "/stream", "/subscribe", "/streaming"):
        server.faults[path] = [Reply(400, {"message": f"Bad request with {key}"})]
    shown = []
    for attempt in (lambda: source.search("#flood"), lambda: next(source.stream("#flood"))):
        with pytest.raises(TorhidError, match="Bad request with") as caught:
            attempt()
        shown.append(str(caught.getrepr(style="native")))
    shown += [caplog.text, *capsys.readouterr(), repr(source), str(source.describe())]
    shown += [str(path.read_bytes()) for path in tmp_path.rglob("*") if path.is_file()]
    assert not [text for text in shown if key in text]


@pytest.mark.parametrize("name", SEARCH)
def test_a_redirect_is_not_followed(name, serve):
    server, other = serve(name, POSTS), serve(name, POSTS)
    server.faults[""] = [Reply(307, "", {"Location": f"{other.url}/elsewhere"})]
    with pytest.raises(TorhidError, match="has moved"):
        server.open().search("#flood")
    assert not other.requests


def test_a_key_belongs_to_one_server(monkeypatch):
    def has(server, home=None):
        return Keys(server, "MASTODON_SERVER", home).has("MASTODON_ACCESS_TOKEN")

    assert not has("https://one.example") and not has("https://one.example", "https://two.example")
    monkeypatch.setenv("MASTODON_SERVER", "One.Example/")
    assert has("https://one.example") and not has("https://two.example")


def test_a_missing_key_is_asked_for_once_and_cleaned(serve, monkeypatch):
    server, answers = serve("x", POSTS), [' "invented-x-bearer-token"\n']
    monkeypatch.delenv("X_BEARER_TOKEN")
    monkeypatch.setattr("sys.stdin.isatty", lambda: True)
    monkeypatch.setattr("getpass.getpass", lambda prompt: answers.pop())
    with pytest.raises(TorhidError, match="Set the environment variable X_BEARER_TOKEN"):
        server.open(prompt=False).search("#flood")
    assert len(server.open().search("#flood")) == 130


@pytest.mark.parametrize(
    "address", ["http://a.example", "https://ann:pw@a.example", "ftp://a.example", "https://", "a b", "a:b"]
)
def test_unsafe_and_unreadable_addresses_are_refused(address):
    with pytest.raises(TorhidError) as caught:
        origin(address)
    assert "pw" not in str(caught.value)


def test_the_guard_sees_connections_and_stops_those_that_it_does_not_allow(serve, monkeypatch):
    assert guard.is_loopback("127.0.0.1") and not guard.is_loopback("a.example")
    server = serve("x", POSTS)
    with monkeypatch.context() as patch, pytest.raises(AssertionError, match="tried to reach"):
        patch.setattr(guard, "is_loopback", lambda host: False)
        server.open().search("#flood")
    assert guard.refused.pop() == "127.0.0.1" and not server.requests
