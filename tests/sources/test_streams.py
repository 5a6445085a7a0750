import threading
import time
from contextlib import contextmanager

import pytest
from sources.servers import STALL, Reply, invent
from sources.servers.local import wait_for
from sources.servers.x import problem

from torhid.archive.store import Store
from torhid.errors import TorhidError
from torhid.readers import frame_of

STREAM = {"x": "/search/stream", "bluesky": "/subscribe", "mastodon": "/streaming"}


def stored(folder):
    return sorted(Store(folder).open().to_polars()["text"])


@contextmanager
def streaming(server, folder, **options):
    source = server.open(archive=folder, **options)
    thread = threading.Thread(target=lambda: list(source.stream("#flood")))
    thread.start()
    try:
        wait_for(lambda: server.listens_for("#flood"))
        yield source
    finally:
        source.stop()
        thread.join()
    wait_for(lambda: not server.lines)


@pytest.mark.slow
@pytest.mark.parametrize("name", STREAM)
def test_a_cut_line_comes_back_and_its_gap_is_replayed_or_reported(name, serve, tmp_path):
    server = serve(name)
    with streaming(server, tmp_path, timeout=2) as source:
        server.publish("#flood 1")
        wait_for(lambda: stored(tmp_path))
        server.faults[STREAM[name]] = [Reply(503, ""), STALL]
        server.cut_lines()
        wait_for(lambda: not server.lines)
        server.publish("#flood 2")
        wait_for(lambda: server.listens_for("#flood"))
        server.publish("#flood 3")
        wait_for(lambda: "#flood 3" in stored(tmp_path))
    is_replayed = name == "bluesky"
    assert stored(tmp_path) == ["#flood 1", *["#flood 2"] * is_replayed, "#flood 3"]
    assert any("Gap" in notice for notice in source.notices) != is_replayed


@pytest.mark.slow
@pytest.mark.parametrize("name", ["x", "bluesky"])
def test_a_silent_line_is_opened_again(name, serve, tmp_path):
    server = serve(name)
    with streaming(server, tmp_path, timeout=0.5):
        wait_for(lambda: len(server.asked(STREAM[name])) >= 3)
        assert stored(tmp_path) == []


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "hours", "replayed"), [("bluesky", 36, True), ("bluesky", 0, False), ("x", None, False)]
)
def test_the_time_between_two_runs_is_replayed_or_reported(name, hours, replayed, serve, tmp_path):
    server, options = serve(name), {} if hours is None else {"replay_hours": hours}
    with streaming(server, tmp_path, **options):
        server.publish("#flood 1")
        wait_for(lambda: stored(tmp_path))
    server.publish("#flood 2")
    with streaming(server, tmp_path, **options) as source:
        wait_for(lambda: "#flood 2" in stored(tmp_path) if replayed else source.notices)
    assert any("not following" in notice for notice in source.notices) != replayed


@pytest.mark.slow
@pytest.mark.parametrize("name", ["bluesky", "mastodon"])
def test_deletions_and_edits_are_applied_also_to_searched_posts(name, serve, tmp_path):
    server = serve(name, invent(["#flood old"]))
    server.open(archive=tmp_path).collect("#flood")
    with streaming(server, tmp_path):
        gone, changed, _, unseen = server.publish("#flood gone", "#flood tpyo", "#flood stays", "tea")
        wait_for(lambda: len(stored(tmp_path)) == 4)
        for post in (gone, unseen, server.posts[0][0]):
            server.delete(post)
        server.edit(changed, "#flood typo")
        wait_for(lambda: "#flood typo" in stored(tmp_path))
    assert stored(tmp_path) == ["#flood stays", "#flood typo"]


def test_a_closed_bluesky_account_takes_its_posts_along(serve, tmp_path):
    server = serve("bluesky")
    with streaming(server, tmp_path):
        posts = server.publish("#flood gone", "#flood stays")
        wait_for(lambda: len(stored(tmp_path)) == 2)
        for post, status in zip(posts[::-1], ["throttled", "deleted"], strict=True):
            did = post["author"]["did"]
            server.soon(
                server.send,
                {"did": did, "kind": "account", "account": {"active": False, "did": did, "status": status}},
            )
        wait_for(lambda: "#flood gone" not in stored(tmp_path))
    assert stored(tmp_path) == ["#flood stays"]


def test_x_copes_with_repeats_edits_error_lines_and_broken_lines(serve, tmp_path):
    server = serve("x")
    with streaming(server, tmp_path):
        (post,) = server.publish("#flood tpyo")
        wait_for(lambda: stored(tmp_path))
        new = str(int(post["id"]) + 1)
        edit = post | {"id": new, "text": "#flood typo", "edit_history_tweet_ids": [post["id"], new]}
        message = {"data": edit, "matching_rules": [{"id": int(server.rules[0]["id"])}]}
        for line in (
            message,
            "",
            message,
            {"errors": [{"title": "operational-disconnect"}]},
            '{"data": {"id',
        ):
            server.soon(server.send, line)
        wait_for(lambda: len(server.asked("/search/stream")) == 2)
    assert stored(tmp_path) == ["#flood typo"]


def test_x_backs_off_from_a_second_connection_and_restores_lost_rules(serve, tmp_path, capsys):
    server = serve("x")
    crowded = problem(
        429, "ConnectionException", "streaming-connection", connection_issue="TooManyConnections"
    )
    server.faults["/search/stream"] = [crowded, Reply(200, "")]
    with streaming(server, tmp_path):
        server.rules = []
        server.cut_lines()
        wait_for(lambda: len(server.asked("/search/stream")) >= 4 and server.listens_for("#flood"))
    assert "one stream at a time" in capsys.readouterr().err


@pytest.mark.slow
def test_a_stream_that_closes_at_once_is_not_hammered(serve):
    server = serve("x")
    server.faults["/search/stream"] = [Reply(200, "")] * 3 + [problem(402, "Payment Required")]
    began = time.monotonic()
    with pytest.raises(TorhidError, match="no credit"):
        next(server.open(backoff=0.5).stream("#flood"))
    assert time.monotonic() - began >= 0.125 + 0.25 + 0.5


@pytest.mark.parametrize("shared", ["#other", "#flood"])
def test_rules_of_others_are_never_touched(shared, serve, tmp_path):
    server = serve("x")
    theirs = [{"id": "1", "value": "#tea"}, {"id": "2", "value": shared, "tag": "torhid-of-a-colleague"}]
    server.rules, server.page_limit = list(theirs), 1
    with streaming(server, tmp_path) as source:
        server.publish("#tea time", "#flood here")
        wait_for(lambda: stored(tmp_path))
    assert server.rules == theirs and stored(tmp_path) == ["#flood here"]
    assert source.read == 2 and "Other rules" in source.notices[0]


def test_a_refused_rule_is_an_error(serve):
    server = serve("x")
    error = {"title": "RuleCapExceeded", "value": "#flood", "type": "https://api.x.com/2/problems/rule-cap"}
    server.faults["/rules"] = [None, Reply(200, {"errors": [error]})]
    with pytest.raises(TorhidError, match="RuleCapExceeded"):
        next(server.open().stream("#flood"))


@pytest.mark.parametrize("name", STREAM)
def test_a_stream_ends_at_the_cap(name, serve, tmp_path):
    server = serve(name)
    with streaming(server, tmp_path, max_posts=12) as source:
        server.publish(*(f"#flood {n}" for n in range(40)))
        wait_for(lambda: source.notices)
    assert len(stored(tmp_path)) == source.read == 12 and "cap of 12" in source.notices[0]


def test_mastodon_streams_from_the_host_that_the_server_names(serve, tmp_path):
    server, streamer = serve("mastodon"), serve("mastodon")
    server.streaming_url = streamer.url.replace("http", "ws")
    streamer.open = server.open
    with streaming(streamer, tmp_path):
        assert not server.lines


@pytest.mark.parametrize("name", STREAM)
def test_a_failed_write_is_raised(name, serve, tmp_path, monkeypatch):
    def fail(*arguments):
        raise OSError("No space left on device")

    server = serve(name)
    monkeypatch.setattr(Store, "add", fail)
    threading.Thread(
        target=lambda: (wait_for(lambda: server.listens_for("#flood")), server.publish("#flood"))
    ).start()
    with pytest.raises(OSError, match="No space"):
        list(server.open(archive=tmp_path).stream("#flood"))
    wait_for(lambda: not server.lines)


def test_no_odd_record_stops_the_bluesky_stream(serve, tmp_path):
    server = serve("bluesky")
    odd = [
        None,
        {},
        {"text": 5},
        {"text": "\ud800"},
        {"text": "a", "createdAt": 7, "langs": "en", "tags": [1]},
    ]
    odd += [
        {"text": "a", "facets": [{"index": {"byteStart": 9}, "features": [{"tag": None}]}, 3], "embed": []}
    ]
    with streaming(server, tmp_path):
        for number, record in enumerate(odd):
            commit = {
                "operation": "create",
                "collection": "app.bsky.feed.post",
                "rkey": str(number),
                "record": record,
            }
            server.soon(server.send, {"did": "did:plc:odd", "kind": "commit", "commit": commit})
        server.publish("#flood")
        wait_for(lambda: stored(tmp_path), 20)


def test_an_open_stream_outlasts_any_outage(serve, tmp_path):
    server = serve("x")
    with streaming(server, tmp_path, retries=1):
        server.faults["/rules"], server.faults["/search/stream"] = ([Reply(503, "")] * 3 for _ in range(2))
        server.cut_lines()
        wait_for(lambda: len(server.asked("/search/stream")) == 5 and server.lines)
    assert not server.rules


def test_a_collected_x_post_is_removed_by_its_authors_number(serve, tmp_path):
    server = serve("x", invent(["#flood gone", "#flood stays"]))
    users = [{"id": post["author_id"], "username": post["text"].split()[1]} for post, *_ in server.posts]
    page = {"data": [post for post, *_ in server.posts], "includes": {"users": users}, "meta": {}}
    server.open(archive=tmp_path).holdings.keep(frame_of([page]), {})
    assert sorted(Store(tmp_path).open().to_polars()["author"]) == ["gone", "stays"]
    assert Store(tmp_path).remove(authors=[user["id"] for user in users if user["username"] == "gone"]) == 1
    assert stored(tmp_path) == ["#flood stays"]


@pytest.mark.slow
def test_a_barred_status_is_not_noted_again(serve, tmp_path):
    server = serve("mastodon", invent(["#flood barred", "#flood stays"]))
    barred = next(post["uri"] for post, *_ in server.posts if "barred" in post["content"])
    Store(tmp_path, create=True).remove(ids=[barred], remember_absent=True)
    assert server.open(archive=tmp_path).collect("#flood") == 1
    with streaming(server, tmp_path):
        (streamed,) = server.publish("#flood gone")
        wait_for(lambda: len(stored(tmp_path)) == 2)
        Store(tmp_path).remove(ids=[streamed["uri"]])
        server.edit(streamed, "#flood back")
        server.publish("#flood last")
        wait_for(lambda: "#flood last" in stored(tmp_path))
    noted = b"".join(path.read_bytes() for path in tmp_path.glob("live/*.sqlite")).decode("latin-1")
    assert "/statuses/" in noted and barred not in noted and streamed["uri"] not in noted
