"""Following with the default method, through the command line where a user would."""

import re
import signal
import threading
from datetime import timedelta
from itertools import takewhile
from types import SimpleNamespace

import polars as pl
import pytest
from click.testing import CliRunner
from follow.streams import EARLY, MOVING, START, past, posts_of
from sources.servers.local import invent, wait_for
from sources.servers.x import problem

import torhid
from torhid import datasets
from torhid.archive.store import Store
from torhid.cli import main
from torhid.copies import wording_keys
from torhid.datasets import sample_corpus
from torhid.follow import Follower, Replay, refitter
from torhid.follow.run import Run
from torhid.follow.settings import AutoFollowSettings
from torhid.methods.contract import Request
from torhid.query import parse

SAMPLE = sample_corpus()
pytestmark = pytest.mark.slow


def ids(posts):
    return set(posts.read(["id"])["id"])


def follow(*arguments):
    result = CliRunner().invoke(main, ["follow", *map(str, arguments)])
    assert result.exit_code == 0, result.output
    return result.output


def test_a_replay_keeps_what_expand_keeps_and_is_saved_as_that_topic(tmp_path):
    posts = SAMPLE.archive.between(until="2018-06-01")
    follower = Follower("#preterm", Replay(posts), tmp_path / "stream").run()
    on_topic = set(SAMPLE.archive.read(["id"])["id"].filter(SAMPLE.on_topic("preterm")))
    kept, expanded = ids(follower.posts), set(torhid.expand("#preterm", posts).posts["id"])
    assert len(kept & expanded & on_topic) >= 0.8 * len(expanded & on_topic) > posts.count("#preterm")
    assert len(kept & on_topic) / len(kept) >= len(expanded & on_topic) / len(expanded) - 0.05
    assert kept.isdisjoint(ids(torhid.read(tmp_path / "stream" / "no-match")))
    topic = torhid.rerun(follower.topic().save(tmp_path / "topic"))
    wordings = set(wording_keys(topic.archive.tokens())[topic.kept])
    assert set(topic.posts["id"]) >= kept and wordings == set(wording_keys(follower.posts.tokens()))


def test_a_small_seed_finds_its_large_topic_among_few_everyday_posts(real_data, tmp_path):
    crises, background = datasets.crisislex(), datasets.background().archive
    event = crises.archive.to_polars().filter(crises.on_topic("2012_Guatemala_earthquake"))
    everyday = background.read(rows=background.shuffled()[:5_000])
    everyday.write_parquet(file := tmp_path / "everyday.parquet")
    follower = Follower("#temblorgt", Replay(event), tmp_path / "kept", model=None, background=str(file))
    assert len(follower.run().posts) > len(event) / 2 > 5 * follower.posts.count("#temblorgt")


def test_a_replays_everyday_posts_keep_up_with_its_past(tmp_path):
    Follower("#flood", Replay(MOVING), tmp_path, model=None, seed_posts=50).run()
    times = torhid.read(tmp_path / "live" / "training").to_polars()["created_at"]
    assert times.min() < START + timedelta(hours=1) and times.max() > START + timedelta(hours=2)


def test_a_keyword_is_in_as_many_matches_as_was_asked(tmp_path):
    follower = Follower("#flood", Replay(MOVING), tmp_path, model=None, min_count=150).run()
    added = set(follower.log.query("change == 'added'")["keyword"])
    assert "#dam" in added and not any(keyword.startswith("water") for keyword in added)


def test_a_new_keyword_is_caught_up_on_unless_that_is_turned_off(tmp_path):
    def followed(name, **settings):
        return Follower("#flood", Replay(MOVING), tmp_path / name, model=None, **settings).run().posts

    assert followed("with").count("#dam") == 800 > followed("without", catch_up=0).count("#dam")


def test_posts_that_were_collected_into_the_folder_are_never_moved(tmp_path):
    own = pl.DataFrame({"id": ["mine"], "text": ["the thing1 thing2"], "created_at": [START]})
    Store(tmp_path, create=True).add(own)
    follower = Follower("#flood", Replay(MOVING), tmp_path, model=None).run()
    assert "mine" in ids(follower.posts) and follower.posts.count("#river -#flood")


def test_a_post_that_is_removed_meanwhile_does_not_come_back_at_a_second_look(tmp_path):
    follower, removed = Follower("#flood", Replay(MOVING), tmp_path, model=None), set()

    def remove_some(_):
        if not removed and (found := ids(follower.posts.search("#river -#flood", 5))):
            removed.update(found)
            Store(tmp_path).remove(found)

    follower.on_batch = remove_some
    follower.run()
    held = torhid.read([tmp_path, tmp_path / "no-match", tmp_path / "live" / "training"])
    assert removed and removed.isdisjoint(ids(held))


def test_a_fast_stream_is_sorted_while_the_follower_learns(tmp_path, monkeypatch):
    fit, fits, has_gone_on = refitter.fit, [], threading.Event()

    def held_up(*arguments):
        fits.append(follower.status.received)
        assert len(fits) != 2 or has_gone_on.wait(60)
        return fit(*arguments)

    def watch(changes):
        if len(fits) > 1 and follower.status.received > fits[1] + 100:
            has_gone_on.set()

    monkeypatch.setattr(refitter, "fit", held_up)
    monkeypatch.setattr(Replay, "backlog", 10_000)
    follower = Follower("#flood", Replay(MOVING), tmp_path, model=None)
    follower.on_batch = watch
    follower.run()
    assert has_gone_on.is_set() and follower.posts.count("#river") > 380
    played = MOVING.search("#river OR #dam", since=MOVING.search("#flood").to_polars()["created_at"].min())
    assert ids(played) <= ids(torhid.read([tmp_path, tmp_path / "no-match"]))


def test_an_order_shows_without_waiting_for_the_fit_under_way(tmp_path, monkeypatch):
    fit, orders = refitter.fit, ["#mine"]

    def held_up(*arguments):
        if orders:
            follower.add(orders.pop())
            wait_for(lambda: [name for name, _, _ in follower.status.keywords] == ["#mine"], 20)
        return fit(*arguments)

    monkeypatch.setattr(refitter, "fit", held_up)
    follower = Follower("#flood", Replay(MOVING, until=START + timedelta(minutes=10)), tmp_path, model=None)
    assert {"#mine", "#river"} <= {name for name, _, _ in follower.run().status.keywords}


def test_a_stream_that_fails_during_a_fit_still_gets_that_fits_second_look(tmp_path, monkeypatch):
    fit, play, fits, has_failed = refitter.fit, Replay.__iter__, [], threading.Event()

    def held_up(*arguments):
        fits.append(arguments)
        assert len(fits) == 1 or has_failed.wait(60)
        return fit(*arguments)

    def failing(replay):
        yield from takewhile(lambda batch: len(fits) < 2, play(replay))
        has_failed.set()
        raise torhid.TorhidError("The line broke.")

    def second_look(guide):
        looks.append(has_failed.is_set())
        return look(guide)

    look, looks = refitter.Refitter.second_look, []
    monkeypatch.setattr(refitter, "fit", held_up)
    monkeypatch.setattr(refitter.Refitter, "second_look", second_look)
    monkeypatch.setattr(Replay, "__iter__", failing)
    monkeypatch.setattr(Replay, "backlog", 10_000)
    with pytest.raises(torhid.TorhidError, match="The line broke"):
        Follower("#flood", Replay(MOVING), tmp_path, model=None).run()
    assert looks == [False, True]


def test_the_window_is_bounded_and_never_loses_the_seed(monkeypatch):
    monkeypatch.setattr(refitter, "WINDOW", 100)
    guide = refitter.Refitter(Request(parse("#flood")), AutoFollowSettings(seed_posts=30, model=None), None)
    guide.learn(MOVING.search("#flood"))
    guide.learn(MOVING.search("-#flood"))
    assert (len(guide.seeded), len(guide.second_look())) == (30, 100)


def test_a_saved_topic_is_followed_with_its_decisions(tmp_path):
    phase = EARLY | {
        "the #flood #levee {flood}": 40,
        "#levee boat ramp {flood}": 60,
        "#river #ad {flood}": 30,
    }
    posts = posts_of(phase, phase, phase)
    for name, part in {"past": posts.between(until=START + timedelta(hours=1)), "all": posts}.items():
        part.to_polars().write_parquet(tmp_path / f"{name}.parquet")
    topic = torhid.expand("#flood", tmp_path / "past.parquet", exclude="#ad", accept="thing7", model=None)
    boats = [name for name in topic.groups["group"] if "boat" in topic.group_posts(name)["text"][0]]
    kept = {}
    for name, each in {"plain": topic, "decided": topic.refine(groups=dict.fromkeys(boats, True))}.items():
        replay = ["--replay", tmp_path / "all.parquet", "--since", START + timedelta(hours=1)]
        follow("--study", each.save(tmp_path / name), *replay, "--archive", tmp_path / f"{name}-stream")
        kept[name] = torhid.read(tmp_path / f"{name}-stream")
    assert kept["plain"].count("boat") < 10 and kept["decided"].count("boat") > 100
    assert kept["decided"].count("#river -#flood") > 150 and not kept["decided"].count("#ad")
    assert kept["decided"].count("thing7") == posts.count("thing7")


def test_a_replay_starts_at_the_seed_and_says_how_long_it_takes(tmp_path):
    MOVING.to_polars().write_parquet(file := tmp_path / "posts.parquet")
    replay = ["--replay", file, "--set", "model=none", "--archive", tmp_path / "stream"]
    output = follow("#dam", *replay, "--speed", 1_800)
    assert (
        "120 minutes to replay, which takes about 4 seconds" in output
        and "02:00:" in output.split("started")[0]
    )
    refused = CliRunner().invoke(main, ["follow", "#dams", *map(str, replay[:-1]), str(tmp_path / "none")])
    assert (
        refused.exit_code == 1 and "No post has #dams" in refused.output and not (tmp_path / "none").exists()
    )


def test_a_replay_at_full_speed_tells_the_time_left_by_its_pace_so_far(monkeypatch):
    now = SimpleNamespace(monotonic=lambda: 100.0)
    monkeypatch.setattr("torhid.follow.replay.time", now)
    replay = Replay(MOVING).feed(parse("the"))
    assert "once it is under way" in replay.estimate()
    next(batch for batch in replay if replay.left <= len(MOVING) / 2)
    now.monotonic = lambda: 700.0
    assert re.search("takes about (9|10) minutes", replay.estimate())


@pytest.mark.parametrize("name", ["x", "bluesky", "mastodon"])
def test_the_command_follows_a_service_and_goes_on_after_a_stop(name, serve, launch, tmp_path):
    server = serve(name, past())
    command = ["follow", "#flood", "--source", name, "--server", server.url, "--archive", tmp_path]
    for run in (1, 2):
        process = launch(*command, "--max-posts", 2_400, "--set", "model=none")
        wait_for(lambda: server.listens_for("#river"))
        server.publish(
            f"#river water1 water2 water3 run{run}", f"#river thing1 thing2 thing3 thing4 run{run}"
        )
        wait_for(lambda: torhid.read([tmp_path, tmp_path / "no-match"]).count(f"run{run}") == 2)  # noqa: B023
        process.send_signal(signal.SIGTERM)
        assert "matching posts" in process.communicate(timeout=60)[0] and process.returncode == 0
        wait_for(lambda: not server.lines)
    assert torhid.read(tmp_path).count("water1 (run1 OR run2)") == 2
    assert name != "x" or (len(server.sold) == len(set(server.sold)) and not server.rules)


def test_on_x_the_price_comes_first_a_rate_limit_is_waited_out_and_the_cap_ends_it(serve, launch, tmp_path):
    server = serve("x", past())
    limit = {"x-rate-limit-reset": 1, "Date": "Thu, 01 Jan 1970 00:00:00 GMT"}
    server.faults["/search/recent"] = [problem(429, "Too Many Requests", headers=limit)]
    process = launch(
        "follow", "#flood", "--source", "x", "--server", server.url, "--archive", tmp_path, "--max-posts", 240
    )
    wait_for(lambda: server.listens_for("#flood"))
    assert len(server.sold) == 240 / 4
    server.publish(*(f"#flood n{n}" for n in range(180)))
    output = process.communicate(timeout=120)[0]
    said = ["at most $1.20", "rate limit is reached", "cap of 240 posts is reached", "for about $1.20"]
    assert process.returncode == 0 and sorted(said, key=output.index) == said
    assert torhid.read(tmp_path).count("#flood") == 200 and not server.rules


def test_a_higher_cap_buys_more_everyday_posts_but_none_of_the_time_streamed(serve, launch, tmp_path):
    server = serve("x", past())
    command = ["follow", "#flood", "--source", "x", "--server", server.url, "--archive", tmp_path]
    everyday = []
    for cap in (600, 1_200):
        process = launch(*command, "--max-posts", cap, "--set", "model=none")
        wait_for(lambda: server.listens_for("#river"))
        process.send_signal(signal.SIGTERM)
        process.communicate(timeout=60)
        wait_for(lambda: not server.lines)
        everyday.append(torhid.read(tmp_path / "live" / "training").count("-#flood"))
        # As if these had come down the stream a minute ago.
        streamed = server.add(invent([f"the #river {cap} {n}" for n in range(5)], timedelta(minutes=1)))
        server.sold += [post["id"] for post in streamed]
    assert everyday == [100, 200] and len(server.sold) == len(set(server.sold))


def test_a_failure_before_the_stream_opens_leaves_no_rule_on_x(serve, tmp_path, monkeypatch):
    def failing(*_):
        raise torhid.TorhidError("The disk is full.")

    monkeypatch.setattr(Run, "_catch_up", failing)
    server = serve("x", past())
    with pytest.raises(torhid.TorhidError, match="disk is full"):
        Follower("#flood", "x", tmp_path, server=server.url, max_posts=2_400, model=None).run()
    assert not server.rules


def test_a_model_that_cannot_be_had_costs_nothing(serve, tmp_path):
    server = serve("x", past())
    options = ["--source", "x", "--server", server.url, "--max-posts", "500", "--set", f"model={tmp_path}"]
    result = CliRunner().invoke(main, ["follow", "#flood", *options, "--archive", str(tmp_path / "stream")])
    assert result.exit_code == 1 and "model" in result.output and not server.requests
