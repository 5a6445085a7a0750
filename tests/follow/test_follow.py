import json
import signal
from datetime import timedelta

import polars as pl
import pytest
from click.testing import CliRunner
from follow.streams import EARLY, FLOOD, MOVING, START, past, posts_of
from sources.servers import Reply
from sources.servers.local import wait_for
from sources.servers.x import problem

import torhid
from torhid.archive import Archive
from torhid.archive.store import Store
from torhid.cli import main
from torhid.errors import TorhidError
from torhid.follow import Follower, FollowSettings, Replay
from torhid.follow.learner import Learner
from torhid.query import parse

THESIS = {"method": "tweetretriever", "keywords": 1}


def follow(posts, folder, **settings):
    replay = Replay(posts, since=START + timedelta(hours=1))
    return Follower("#flood", replay, folder, **THESIS | {"seed_posts": 100} | settings)


def changes(follower, kind):
    return follower.log.query("change == @kind")


@pytest.mark.slow
def test_a_refresh_finds_the_new_hashtag_that_fixed_keywords_miss(tmp_path):
    fresh = follow(MOVING, tmp_path / "fresh").run()
    fixed = follow(MOVING, tmp_path / "fixed", refresh_minutes=None).run()
    assert fresh.posts.count("#flood") == fixed.posts.count("#flood") == 600
    assert fixed.posts.count("#dam -#flood") == 0 and fresh.posts.count("#dam -#flood") > 200
    assert fresh.posts.count("-#flood -#dam -#river") == 0
    added = changes(fresh, "added")
    assert added["keyword"].tolist() == ["#river", "#dam"]
    assert timedelta(hours=2) < added["time"].iloc[1] - START < timedelta(hours=3)


@pytest.mark.slow
def test_a_noisy_keyword_is_dropped_with_the_posts_of_its_trial(tmp_path):
    noisy = {"the #flood #river {flood}": 60, "#river {flood}": 60, "#river {everyday}": 120}
    follower = follow(posts_of(EARLY, noisy), tmp_path, trial_posts=100, refresh_minutes=None).run()
    assert changes(follower, "dropped")["reason"].str.startswith("noisy").tolist() == [True]
    assert follower.posts.count("#flood") == 160 == len(follower.posts)
    rest = torhid.read(tmp_path / "no-match")
    assert rest.count(FLOOD) > 10 and len(rest) + 160 == follower.status.received + 100


@pytest.mark.slow
def test_a_post_that_is_removed_while_it_is_on_trial_is_not_noted_again(tmp_path):
    posts = Archive.of(MOVING.to_polars().with_columns(id="post-" + pl.col("id") + "-"))
    follower, removed = follow(posts, tmp_path, refresh_minutes=None, trial_posts=10_000), []

    def remove_one(_):
        if not removed and len(found := follower.posts.search("#river -#flood")):
            removed.append(found.to_polars()["id"][0])
            Store(tmp_path).remove(removed)

    follower.on_batch = remove_one
    follower.run()
    noted = (tmp_path / "live" / "follow.sqlite").read_bytes()
    assert b"post-" in noted and removed[0].encode() not in noted


@pytest.mark.slow
def test_a_keyword_that_leaves_the_seed_behind_leads_nowhere(tmp_path):
    away = {"the #flood {flood}": 30, "#river #regatta {flood}": 400, "#regatta {flood}": 200}
    follower = follow(posts_of(EARLY, away, away), tmp_path).run()
    assert changes(follower, "dropped")["reason"].iloc[0].startswith("adrift")
    assert follower.posts.count("#regatta") < 60 and "#regatta" not in follower.log["keyword"].tolist()


@pytest.mark.slow
def test_a_common_word_and_repeated_spam_never_become_keywords(tmp_path):
    phase = EARLY | {"#flood #win #prize": 300, "#flood today {flood}": 60, "today {everyday}": 3000}
    follower = follow(posts_of(phase, phase), tmp_path, keywords=3, seed_posts=2500).run()
    assert {"#win", "#prize", "today", "the"}.isdisjoint(follower.log["keyword"])
    assert "#river" in follower.log["keyword"].tolist()


def test_the_classifier_learns_from_new_seed_posts_in_bounded_space():
    def posts(template, amount=30):
        return torhid.read(pl.DataFrame({"text": [template.format(n) for n in range(amount)]}))

    learner = Learner(parse("#flood"), FollowSettings(seed_posts=40))
    learner.learn(posts("#flood river a{}"))
    learner.refresh(posts("tea b{}", 80))
    assert not learner.matches(posts("sandbags", 1))[0]
    learner.learn(posts("#flood sandbags c{}", 9))
    assert learner.matches(posts("sandbags", 1))[0]
    learner.learn(posts("#flood d{}", 5_000))
    assert (len(learner.seeded), len(learner.seeded.vocabulary)) == (40, 41)


@pytest.mark.slow
def test_the_choices_of_the_user_hold_and_outlast_a_stop(tmp_path):
    first = follow(MOVING, tmp_path)
    first.add("Thing1")
    first.drop("#dam")
    first.on_batch = lambda changes: first.status.received > 100 and first.stop(wait=False)
    assert first.run().status.time < START + timedelta(hours=2)
    second = follow(MOVING, tmp_path).run()
    assert second.posts.count("#flood") == 600 and "#dam" not in changes(second, "added")["keyword"].tolist()
    name, is_pinned, tally = second.status.keywords[0]
    assert (name, is_pinned) == ("thing1", True)
    assert tally.match + tally.no_match == MOVING.count("thing1", since=START + timedelta(hours=1))


@pytest.mark.slow
@pytest.mark.parametrize("speed", [None, 20_000])
def test_a_replay_gives_each_post_once_and_hides_the_future(speed, monkeypatch):
    monkeypatch.setattr("torhid.follow.replay.CHUNK", 700)
    monkeypatch.setattr("torhid.follow.replay.BATCH_SIZE", 90)
    replay, ids = Replay(MOVING, speed), []
    for batch in replay.stream("#flood"):
        ids += batch.to_polars()["id"].to_list()
        assert replay.count("#flood") == len(replay.search("#flood")) == len(ids)
    assert ids == MOVING.search("#flood").to_polars()["id"].reverse().to_list()


@pytest.mark.slow
def test_mistakes_are_named(tmp_path):
    slow = Follower("#flood", Replay(MOVING, 1), tmp_path).start()
    try:
        for mistake, cause in {
            lambda: follow(MOVING, tmp_path).start(): "Another follower",
            lambda: slow.add("a OR b"): "one hashtag",
            lambda: slow.drop("#FLOOD"): "is the seed",
            lambda: Replay(pl.DataFrame({"text": ["#flood"]})): "no times",
            lambda: Follower("#floods", Replay(MOVING), tmp_path): "No post has #floods.*#flood",
            lambda: Follower(
                "#dam", Replay(MOVING, until=START + timedelta(hours=1)), tmp_path
            ): "replay's end",
            lambda: follow(MOVING, tmp_path, method="torhid"): "auto or tweetretriever",
            lambda: Replay(MOVING, "fast"): "a number above 0",
            lambda: follow(MOVING, tmp_path, refresh=3): "refresh_minutes",
            lambda: Follower("#flood", "x", tmp_path, server="http://127.0.0.1:9"): "--max-posts",
        }.items():
            with pytest.raises(TorhidError, match=cause):
                mistake()
    finally:
        slow.stop()
    with pytest.raises(TorhidError, match="follows #flood"):
        Follower("#dam", Replay(MOVING), tmp_path).start()


@pytest.mark.slow
def test_the_command_replays_the_sample(tmp_path):
    options = [
        "--replay",
        "sample",
        "--until",
        "2018-05-25",
        "--archive",
        str(tmp_path),
        "--exclude",
        "#giveaway",
    ]
    result = CliRunner().invoke(main, ["follow", "#preterm", *options])
    assert result.exit_code == 0 and " added " in result.output and "invented" in result.output
    found = torhid.read(tmp_path)
    assert (
        len(found)
        > found.count("#preterm")
        == torhid.sample().count("#preterm -#giveaway", until="2018-05-25")
    )


@pytest.mark.slow
@pytest.mark.parametrize("name", ["x", "bluesky", "mastodon"])
def test_following_live(name, serve, tmp_path):
    server = serve(name, past())
    follower = Follower("#flood", name, tmp_path, server=server.url, max_posts=2400, **THESIS).start()
    try:
        wait_for(lambda: server.listens_for("#river"))
        posted = server.publish(
            "#river water1 water2", "#river thing1 thing2 thing3 thing4 thing5", "#flood now"
        )
        wait_for(lambda: follower.status.received == 3)
        assert (follower.status.matches, follower.status.no_matches) == (102, 1)
        if name != "x":
            for post in posted[:2]:
                server.delete(post)
            wait_for(lambda: (follower.status.matches, follower.status.no_matches) == (101, 0))
        follower.drop("#river")
        follower.add("#dam")
        wait_for(lambda: changes(follower, "dropped").size and server.listens_for("#dam"))
        wait_for(lambda: name == "bluesky" or not server.listens_for("#river"))
    finally:
        follower.stop()
    assert follower.wait().status.has_ended and not getattr(server, "rules", None)


@pytest.mark.slow
def test_bluesky_is_followed_with_no_login(serve, tmp_path, monkeypatch):
    monkeypatch.delenv("BLUESKY_APP_PASSWORD")
    server = serve("bluesky")
    follower = Follower("#flood", "bluesky", tmp_path, server=server.url, **THESIS).start()
    try:
        wait_for(lambda: server.lines)
        server.publish(*(text for text in past()["text"] if "the" in text))
        wait_for(lambda: follower.status.keywords)
    finally:
        follower.stop()
    assert follower.status.keywords[0][0] == "#river" and not server.asked("createSession")


@pytest.mark.slow
def test_a_fault_ends_it_with_the_cause_and_a_wait_can_be_stopped(serve, tmp_path):
    server = serve("x")
    server.faults["/search/stream"] = [problem(402, "Payment Required"), Reply(429, {})]
    with pytest.raises(TorhidError, match="no credit"):
        Follower("#flood", "x", tmp_path, server=server.url, max_posts=500).run()
    follower = Follower("#flood", "x", tmp_path, server=server.url, max_posts=500).start()
    wait_for(follower.source.patience.countdown)
    follower.stop()
    assert ["no credit" in reason for reason in changes(follower, "stopped")["reason"]] == [True, False]
    assert not server.rules


@pytest.mark.slow
def test_after_a_kill_it_goes_on_reports_the_gap_and_clears_its_rules(serve, launch, tmp_path):
    server = serve("x", past())
    server.rules = [theirs := {"id": "1", "value": "#tea"}]
    command = [
        "follow",
        "#flood",
        "--source",
        "x",
        "--server",
        server.url,
        "--archive",
        tmp_path,
        "--max-posts",
        2400,
    ]
    for run, ending in enumerate([signal.SIGKILL, signal.SIGTERM], 1):
        process = launch(*command, "--method", "tweetretriever", "--set", "keywords=1")
        wait_for(lambda: server.listens_for("#river"))
        for step in (1, 0):
            server.publish(f"#flood run{run} step{step}")
            wait_for(lambda: torhid.read(tmp_path).count("#flood") == 100 + 2 * run - step)  # noqa: B023
        process.send_signal(ending)
        output = process.communicate(timeout=60)[0]
        wait_for(lambda: not server.lines)
    assert process.returncode == 0 and "holds 104 matching posts" in output and "at most $12.00" in output
    assert server.rules == [theirs] and len(server.sold) == len(set(server.sold))
    log = [json.loads(line) for line in (tmp_path / "follow-log.jsonl").read_text().splitlines()]
    assert [line["change"] for line in log] == ["started", "added", "gap", "started", "gap", "stopped"]
