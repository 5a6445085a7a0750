"""Measurements of live collection, with the benchmark's real posts as the source.

Run ``python benchmarks/live.py [crawl] [follow] [two-files] [unread] [rate] [pace]``; with no name, all.
It ends with an error if a target is missed.
"""

import argparse
import multiprocessing
import os
import tempfile
import threading
import time
from collections import defaultdict
from datetime import timedelta
from unittest import mock
from urllib.parse import parse_qs

import numpy as np
import orjson
import polars as pl
import psutil

import torhid
from torhid import datasets
from torhid.archive import Archive
from torhid.evaluation.scoring import post_scores
from torhid.follow import Follower, Replay
from torhid.follow.settings import AutoFollowSettings
from torhid.follow.writers import Writers
from torhid.progress import track
from torhid.query import Term, parse
from torhid.sources.feed import QUEUE_SIZE
from torhid.wording import function_words

BUDGET = 2_000
SUBJECT_POOLS = ("issues", "candidates", "causes", "finance", "commodities")
#: The follower's constants were chosen on these events, which are therefore left out.
TUNED_ON = ("Alberta", "West_Texas", "Colorado", "Pablo", "Glasgow", "Costa_Rica", "Guatemala")
TWO_FILES = ("2013_Alberta_Floods", "2013_Singapore_haze")
HEALTH_SEEDS = ("preterm", "marijuana", "obesity", "autism", "diabetes")
EVERYDAY_POSTS, PACED_SECONDS = 30_000, 200
LEAST_SHARE, MOST_PRECISION_LOST, RATE = 0.8, 0.05, 1_000


def table(rows):
    """Print rows, each a dict, as Markdown."""

    def cell(value):
        return value if isinstance(value, str) else f"{value:,.2f}" if value < 10 else f"{value:,.0f}"

    lines = [list(rows[0]), ["---"] * len(rows[0]), *(map(cell, row.values()) for row in rows)]
    print("\n".join(f"| {' | '.join(line)} |" for line in lines), end="\n\n", flush=True)


def mean(rows):
    return {name: np.nanmean([row[name] for row in rows]) for name in rows[0]}


def among(archive, ids):
    return archive.read(["id"])["id"].is_in(list(ids)).to_numpy()


class Metered:
    """An archive that can only be searched, for `budget` posts. A post counts each time it is sent."""

    def __init__(self, archive, budget):
        self._archive, self.remaining = archive, budget

    def search(self, query, limit=None, since=None, until=None):
        posts = self._archive.search(query, min(limit or self.remaining, self.remaining), since, until)
        self.remaining -= len(posts)
        return posts

    def count(self, query, since=None, until=None):
        return None

    def stream(self, query):
        raise NotImplementedError


def snowball(seed, archive):
    """Spend the whole budget as people do by hand: on the seed's posts, then on its commonest hashtags'.

    It has the advantage of never being sent a post twice.
    """
    seen, asked, terms, page = np.zeros(len(archive), bool), set(), [parse(seed)], BUDGET * 2 // 5
    newest = archive.read(["created_at"])["created_at"].arg_sort(descending=True).to_numpy()
    while seen.sum() < BUDGET:
        for term in terms:
            seen[newest[(archive.mask(term) & ~seen)[newest]][: min(page, BUDGET - seen.sum())]] = True
        asked.update(terms)
        tokens, page = archive.tokens(np.flatnonzero(seen)), BUDGET // 10
        counts = tokens.occurrences().filter(~pl.col("term").is_in(function_words(tokens).implode()))
        # Where the hashtags run out, words go on.
        is_tag = pl.col("term").str.starts_with("#") & (pl.col("count") >= 3)
        ranked = map(Term.of, counts.sort(is_tag, "count", "term", descending=True)["term"])
        terms = [term for term in ranked if term not in asked][:6]
    return archive.take(np.flatnonzero(seen))


def crawl(options):
    rows, lead = [], np.zeros(2)
    for name in (*SUBJECT_POOLS, "timed-pool"):
        pool, results = datasets.load(name), defaultdict(list)
        archive = pool.archive
        if name in SUBJECT_POOLS:
            # A service pages by time. These pools are shuffled, so the times tell nothing.
            times = pl.from_epoch(pl.int_range(pl.len()) * 60 + 1_700_000_000).dt.replace_time_zone("UTC")
            archive = Archive.of(archive.to_polars().with_columns(created_at=times))
        for task in track(pool.tasks[:: options.every], name):
            source, found = Metered(archive, BUDGET), snowball(task.seed, archive)
            datasets_of = {
                "`auto`": torhid.expand(task.seed, source, budget=BUDGET).posts["id"],
                "snowball": found.read(["id"])["id"],
                "snowball, sorted by `auto`": torhid.expand(task.seed, found).posts["id"],
            }
            for method, ids in datasets_of.items():
                on_topic = pool.on_topic(task.event)[among(archive, ids)]
                read = BUDGET - source.remaining * (method == "`auto`")
                results[method].append(
                    {"read": read, "on topic": on_topic.sum(), "precision": on_topic.mean()}
                )
        ours, *rivals = means = [mean(each) for each in results.values()]
        cells = (f"{each['on topic']:,.0f} ({each['precision']:.2f})" for each in means)
        rows.append({"Pool": name, "Read by `auto`": ours["read"], **dict(zip(results, cells, strict=True))})
        lead += [ours[name] - rivals[-1][name] for name in ("on topic", "precision")]
    table(rows)
    return (lead > 0).all()


def kept_by_follower(seed, stream):
    """Say which posts a follower keeps in the end and which it kept as they came, and how many it read."""
    at_first, write = [], Writers.write

    def noted(writers, batch, matched):
        at_first.extend(batch.posts.read(["id"])["id"].filter(matched))
        write(writers, batch, matched)

    with tempfile.TemporaryDirectory() as folder, mock.patch.object(Writers, "write", noted):
        follower = Follower(seed, Replay(stream), folder).run()
        return (
            among(stream, follower.posts.read(["id"])["id"]),
            among(stream, at_first),
            follower.status.received,
        )


def crisis_streams(tasks):
    """Yield the pool's posts of each seed's days, with everyday posts dealt among them, and the truth."""
    pool, background = datasets.timed_pool(), datasets.background().archive
    everyday = background.read(rows=background.shuffled()[:EVERYDAY_POSTS])
    for task in tasks:
        first, last = pool.archive.search(task.seed).to_polars()["created_at"].sort()[[0, -1]]
        posts = pool.archive.to_polars().with_columns(on_topic=pool.on_topic(task.event))
        posts = posts.filter(pl.col("created_at").is_between(first - timedelta(days=1), last))
        dealt = everyday.with_columns(
            posts["created_at"].sample(len(everyday), with_replacement=True, seed=0)
        )
        both = pl.concat([posts, dealt], how="diagonal_relaxed")
        yield task.seed, Archive.of(both.drop("on_topic")), both["on_topic"].fill_null(False).to_numpy()


def compared(seed, stream, on_topic=None):
    """Measure a follower from the seed's first post on. With no labels, what `expand` keeps is the truth."""
    start = stream.search(seed).to_polars()["created_at"].min()
    span = (stream.read(["created_at"])["created_at"] >= start).to_numpy()
    expanded = torhid.expand(seed, stream).kept & span
    on_topic = expanded if on_topic is None else on_topic
    kept, at_first, read = kept_by_follower(seed, stream)
    wanted = expanded & on_topic
    return {
        "Seed's posts": stream.count(seed),
        "On topic in `expand`": wanted.sum(),
        "Share followed": kept[wanted].mean(),
        "Precision": on_topic[kept].mean(),
        "That of `expand`": on_topic[expanded].mean(),
        "Precision on arrival": on_topic[at_first].mean(),
        "Read for each kept": read / kept.sum(),
    }


def follow(options):
    tasks = [task for task in datasets.timed_pool().tasks if not any(name in task.event for name in TUNED_ON)]
    crises = {each[0]: compared(*each) for each in track(crisis_streams(tasks[:: options.every]), "Crises")}
    news = datasets.health_news().archive
    themes = {seed: compared(seed, news) for seed in track(HEALTH_SEEDS, "Themes")}
    judged = {"Mean of the crises": mean(list(crises.values())), **themes}
    table([{"Seed": seed, **row} for seed, row in (crises | judged).items()])
    return all(map(is_met, judged.values()))


def is_met(row):
    lost = row["That of `expand`"] - row["Precision"]
    return row["Share followed"] >= LEAST_SHARE and lost <= MOST_PRECISION_LOST


def two_files(options):
    """Replay one event's file with another's, as a user might try first. Most posts there are on a topic."""
    pool = datasets.crisislex()
    both = pool.take(np.flatnonzero(pool.labels["collection"].is_in(TWO_FILES)))
    row = compared("#yycflood", both.archive, both.on_topic(TWO_FILES[0]))
    table([{"Seed": "#yycflood", **row}])
    return is_met(row)


def unread(options):
    """Fit on half a pool, and compare the posts of that half with the others, which only words can judge."""
    rows = []
    for name in (*SUBJECT_POOLS, "timed-pool"):
        pool, results = datasets.load(name), []
        halves = [pool.take(half) for half in np.array_split(pool.archive.shuffled(), 2)]
        for task in track(pool.tasks[:: options.every], name):
            # Each half is judged by its own model and by the other's.
            models = [torhid.expand(task.seed, half.archive).model for half in halves]
            for half, (own, other) in zip(halves, (models, models[::-1]), strict=True):
                on_topic, seeded = half.on_topic(task.event), half.archive.mask(task.seed)
                read, not_read = (
                    post_scores(model.keeps(model.scores(half.archive)), on_topic, seeded)
                    for model in (own, other)
                )
                results.append(
                    {
                        f"{measure}, {kind}": scores[measure]
                        for measure in ("precision", "recall", "f1")
                        for kind, scores in (("fitted", read), ("new", not_read))
                    }
                )
        rows.append({"Pool": name, **mean(results)})
    table(rows)
    return True


def firehose(texts, total, is_paced, ports):
    """Serve a Jetstream on the loopback interface, in real time or as fast as its reader takes it."""
    from websockets.sync.server import serve

    openings = []

    def send(connection):
        openings.append(time.time_ns() // 1000)
        began = openings[0]
        # Posts are a millisecond apart, and a reader that was cut off goes on from its cursor.
        cursor = int(parse_qs(connection.request.path).get("cursor", [0])[0])
        for number in range(max(cursor - began, 0) // 1000, total):
            if is_paced and number % 50 == 0:
                time.sleep(max(began / 1e6 + number / RATE - time.time(), 0))
            record = {
                "text": f"{texts[number % len(texts)]} w{number}",
                "createdAt": "2026-03-01T00:00:00.000Z",
            }
            commit = {
                "operation": "create",
                "collection": "app.bsky.feed.post",
                "rkey": str(number),
                "record": record,
            }
            if number % 50 == 49:
                commit |= {"operation": "delete", "rkey": f"unseen{number}"}
            event = {"did": f"did:plc:{number % 9973}", "time_us": began + 1000 * number, "kind": "commit"}
            connection.send(orjson.dumps(event | {"commit": commit}), text=True)
        threading.Event().wait()

    with serve(send, "127.0.0.1", 0, compression=None, ping_interval=None) as server:
        ports.put(server.socket.getsockname()[1])
        server.serve_forever()


def follow_firehose(port, total, marks):
    # With no login, it learns from the stream and does not search.
    os.environ.pop("BLUESKY_APP_PASSWORD", None)
    with tempfile.TemporaryDirectory() as folder:
        follower = Follower("#flood", "bluesky", folder, server=f"ws://127.0.0.1:{port}")
        # Every post has one of these, so each is classified and written: the hardest case.
        follower.add("#river")
        quarters = [total * share // 4 * 49 // 50 for share in (1, 2, 3, 4)]

        def mark(changes):
            waiting.append(follower.status.backlog)
            while quarters and follower.status.received >= quarters[0]:
                memory, cpu = psutil.Process().memory_info().rss / 1e6, time.process_time() - began
                marks.put((follower.status.received, cpu, max(waiting), memory))
                quarters.pop(0)
            if not quarters:
                follower.stop(wait=False)

        follower.on_batch, began, waiting = mark, time.process_time(), []
        follower.run()


def streamed(total, is_paced):
    """Follow a stream of which every post must be judged, and give the figures after each quarter."""
    pool = datasets.timed_pool()
    on_topic, texts = pool.on_topic("2013_Alberta_Floods"), pool.archive.read(["text"])["text"]
    texts = [f"{text} {'#flood' if is_on else '#river'}" for text, is_on in zip(texts, on_topic, strict=True)]
    context = multiprocessing.get_context("spawn")
    ports, marks = context.Queue(), context.Queue()
    context.Process(target=firehose, args=(texts, total, is_paced, ports), daemon=True).start()
    reader = context.Process(target=follow_firehose, args=(ports.get(timeout=120), total, marks))
    reader.start()
    seen = [marks.get(timeout=1_200) for _ in range(4)]
    reader.join()
    names = ("Posts so far", "Posts a CPU second", "Most waiting", "Memory, MB")
    rows = [dict(zip(names, (posts, posts / cpu, *rest), strict=True)) for posts, cpu, *rest in seen]
    table(rows)
    return rows


def rate(options):
    _, half, _, whole = streamed(options.posts, is_paced=False)
    return whole["Posts a CPU second"] >= RATE and whole["Memory, MB"] <= 1.2 * half["Memory, MB"]


def pace(options):
    """Stream in real time for the first minutes, in which the follower learns most often."""
    return streamed(PACED_SECONDS * RATE, is_paced=True)[-1]["Most waiting"] < QUEUE_SIZE


def main():
    measurements = {
        each.__name__.replace("_", "-"): each for each in (crawl, follow, two_files, unread, rate, pace)
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(measurements))
    parser.add_argument("--every", type=int, default=1, help="use every n-th task only")
    parser.add_argument("--posts", type=int, default=1_000_000, help="posts streamed for the rate")
    parser.add_argument("--searched", action="store_true", help="get everyday posts as from a service")
    options = parser.parse_args()
    AutoFollowSettings.draws = not options.searched
    if missed := [name for name in options.names or measurements if not measurements[name](options)]:
        raise SystemExit(f"Missed the target of: {', '.join(missed)}.")


if __name__ == "__main__":
    main()
