"""Three measurements of live collection, with the benchmark's real posts replayed as the source.

Run ``python benchmarks/live.py [crawl] [refresh] [rate]``; with no name, all three. It ends with an error
if a target is missed.
"""

import argparse
import multiprocessing
import os
import tempfile
import threading
import time
from datetime import timedelta

import numpy as np
import orjson
import polars as pl
import psutil

import torhid
from torhid import datasets
from torhid.archive import Archive
from torhid.follow import Follower, Replay
from torhid.progress import track

BUDGETS = (2_000, 5_000, 10_000)
#: A follower is started once this many posts have the seed, and tasks with under twice as many are left out.
HEAD_START = 50
EVERYDAY_POSTS = 30_000
RATE = 5_000


def table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    print("\n".join(f"| {' | '.join(map(str, line))} |" for line in lines), end="\n\n", flush=True)


def found(pool, task, ids):
    """Return how many of these posts are on topic, and their share."""
    on_topic = pool.on_topic(task.event)[list(pool.archive.rows_of(ids).values())]
    return int(on_topic.sum()), on_topic.sum() / len(ids)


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


def crawl(pool, tasks, options):
    rows, is_met = [], True
    for budget in BUDGETS:
        means = {}
        for method in ("auto", "f-torhid"):
            results = []
            for task in track(tasks, f"{method}, {budget:,} posts"):
                source = Metered(pool.archive, budget)
                settings = {"budget": budget} if method == "auto" else {}
                topic = torhid.expand(task.seed, source, method, **settings)
                results.append((budget - source.remaining, *found(pool, task, topic.posts["id"])))
            means[method] = read, on_topic, precision = np.mean(results, axis=0)
            rows.append(
                [f"{budget:,}", f"`{method}`", f"{read:,.0f}", f"{on_topic:,.0f}", f"{precision:.3f}", ""]
            )
        ratio = means["auto"][1] / means["f-torhid"][1]
        rows[-2][-1] = f"{ratio:.2f}"
        is_met &= ratio >= 2 and means["auto"][2] >= means["f-torhid"][2]
    table(["Budget", "Method", "Posts read", "On-topic posts kept", "Precision", "Times `f-torhid`"], rows)
    return is_met


def event_stream(pool, everyday, task):
    """Return the pool's posts of the seed's days, with everyday posts dealt among them, and when to start."""
    times = pool.archive.search(task.seed).to_polars()["created_at"].sort()
    posts = pool.archive.between(times[0] - timedelta(days=1), times[-1] + timedelta(days=1)).to_polars()
    dealt = everyday.with_columns(posts["created_at"].sample(len(everyday), with_replacement=True, seed=0))
    return Archive.of(pl.concat([posts, dealt], how="diagonal_relaxed")), times[HEAD_START]


def refresh(pool, tasks, options):
    background = datasets.background().archive
    everyday = background.read(rows=background.shuffled()[:EVERYDAY_POSTS]).with_columns(
        id="everyday-" + pl.col("id")
    )
    rows, results = [], []
    # A search for everyday words would find the event, which fills this stream far more than a real one.
    others = background.take(background.shuffled()[-5_000:])
    for task in track(
        [task for task in tasks if pool.archive.count(task.seed) >= 2 * HEAD_START], "Following"
    ):
        stream, start = event_stream(pool, everyday, task)
        results.append([found(pool, task, stream.search(task.seed).to_polars()["id"])])
        for minutes in (None, 20):
            with tempfile.TemporaryDirectory() as folder:
                others.to_polars().write_parquet(path := f"{folder}/everyday.parquet")
                settings = {"refresh_minutes": minutes, "background": path}
                follower = Follower(
                    task.seed, Replay(stream, since=start), f"{folder}/posts", **settings
                ).run()
                results[-1].append(found(pool, task, follower.posts.read(["id"])["id"]))
        rows.append([f"`{task.seed}`", *(f"{posts:,} ({share:.2f})" for posts, share in results[-1])])
    means = np.mean(results, axis=0)
    rows.append(["Mean", *(f"{posts:,.0f} ({share:.2f})" for posts, share in means)])
    table(["On-topic posts (precision)", "Seed alone", "Fixed keywords", "Refreshed"], rows)
    return means[2][0] > means[1][0]


def firehose(texts, total, ports):
    """Serve a Jetstream on the loopback interface, as fast as its reader takes it."""
    from websockets.sync.server import serve

    def send(connection):
        for number in range(total):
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
            event = {"did": f"did:plc:{number % 9973}", "time_us": time.time_ns() // 1000, "kind": "commit"}
            connection.send(orjson.dumps(event | {"commit": commit}), text=True)
        threading.Event().wait()

    with serve(send, "127.0.0.1", 0, compression=None) as server:
        ports.put(server.socket.getsockname()[1])
        server.serve_forever()


def follow_firehose(port, total, marks):
    # With no login, it learns from the stream and does not search.
    os.environ.pop("BLUESKY_APP_PASSWORD", None)
    with tempfile.TemporaryDirectory() as folder:
        follower = Follower("#flood", "bluesky", folder, server=f"ws://127.0.0.1:{port}", refresh_minutes=0.1)
        # Every post has one of these, so each is classified and written: the hardest case.
        follower.add("#river")
        quarters = [total * share // 4 * 49 // 50 for share in (1, 2, 3, 4)]

        def mark(changes):
            while quarters and follower.status.received >= quarters[0]:
                memory = psutil.Process().memory_info().rss / 1e6
                marks.put(
                    (follower.status.received, time.monotonic() - began, time.process_time() - used, memory)
                )
                quarters.pop(0)
            if not quarters:
                follower.stop(wait=False)

        follower.on_batch = mark
        began, used = time.monotonic(), time.process_time()
        follower.run()


def rate(pool, tasks, options):
    on_topic, texts = pool.on_topic("2013_Alberta_Floods"), pool.archive.read(["text"])["text"]
    texts = [f"{text} {'#flood' if is_on else '#river'}" for text, is_on in zip(texts, on_topic, strict=True)]
    context = multiprocessing.get_context("spawn")
    ports, marks = context.Queue(), context.Queue()
    context.Process(target=firehose, args=(texts, options.posts, ports), daemon=True).start()
    reader = context.Process(target=follow_firehose, args=(ports.get(timeout=120), options.posts, marks))
    reader.start()
    seen = [marks.get(timeout=1_200) for _ in range(4)]
    reader.join()
    rows = [
        [f"{n:,}", f"{n / wall:,.0f}", f"{n / cpu:,.0f}", f"{memory:,.0f}"] for n, wall, cpu, memory in seen
    ]
    table(["Posts so far", "Posts a second", "Posts a CPU second", "Memory, MB"], rows)
    return seen[-1][0] / seen[-1][1] >= RATE and seen[-1][3] <= 1.2 * seen[1][3]


def main():
    measurements = {"crawl": crawl, "refresh": refresh, "rate": rate}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(measurements))
    parser.add_argument("--every", type=int, default=1, help="use every n-th task only")
    parser.add_argument("--posts", type=int, default=2_000_000, help="posts streamed for the rate")
    options = parser.parse_args()
    pool = datasets.timed_pool()
    tasks = pool.tasks[:: options.every]
    missed = [name for name in options.names or measurements if not measurements[name](pool, tasks, options)]
    if missed:
        raise SystemExit(f"Missed the target of: {', '.join(missed)}.")


if __name__ == "__main__":
    main()
