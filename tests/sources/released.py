"""The runs whose archives, as torhid 0.1.0 left them, are in released.zip.

Each ran against the local server with these posts, and the test makes the same run again with a higher cap.
"""

import random
from datetime import UTC, datetime, timedelta

import polars as pl

#: So that these posts stay within reach of recent search.
RECENT_DAYS = 7_000


def posts():
    chance = random.Random(0)
    texts = ["the #flood #river", "the #flood water", "flood water", "the tea", "the cake", "the tea"]
    times = [datetime(2026, 12, 1, tzinfo=UTC) - timedelta(milliseconds=130 * n) for n in range(600)]
    return pl.DataFrame(
        {"text": [f"{chance.choice(texts)} n{n:03}" for n in range(600)], "created_at": times}
    )


#: The folder, and the command. X refused the second page of "refused", and "following" was killed.
RUNS = {
    "capped": ["collect", "#flood", "--source", "x"],
    "refused": ["collect", "#flood OR tea", "--source", "x", "--source-setting", "full_archive=true"],
    "following": ["follow", "#flood", "--source", "x"],
    "bluesky": ["collect", "#flood", "--source", "bluesky"],
    "mastodon": ["collect", '"flood water"', "--source", "mastodon"],
}


def command(name, server, folder, cap):
    settings = [f"recent_days={RECENT_DAYS}", "page_size=50"] if "x" in RUNS[name] else []
    server.recent_days = RECENT_DAYS
    where = ["--server", server.url, "--archive", str(folder), "--max-posts", str(cap)]
    return [*RUNS[name], *where, *(f"--source-setting={setting}" for setting in settings)]
