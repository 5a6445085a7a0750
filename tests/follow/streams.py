"""Invented streams whose topic moves from one hashtag to another."""

import random
from datetime import UTC, datetime, timedelta

import polars as pl
from sources.servers import invent

from torhid.archive import Archive

START = datetime(2026, 3, 1, tzinfo=UTC)
FLOOD = [f"water{n}" for n in range(60)]
EVERYDAY = [f"thing{n}" for n in range(60)]


def posts_of(*phases):
    """Each phase is an hour, and maps a template to its number of posts."""
    chance, rows = random.Random(0), []
    for hour, phase in enumerate(phases):
        for template, amount in {"the {everyday}": 300, **phase}.items():
            for _ in range(amount):
                words = {"flood": chance.sample(FLOOD, 3), "everyday": chance.sample(EVERYDAY, 5)}
                text = template.format(**{name: " ".join(each) for name, each in words.items()})
                rows.append((str(len(rows)), text, START + timedelta(hours=hour + chance.random())))
    return Archive.of(pl.DataFrame(rows, ["id", "text", "created_at"], orient="row"))


EARLY = {"the #flood #river {flood}": 100, "#river {flood}": 100}
LATE = {"the #flood #dam {flood}": 200, "#dam {flood}": 200}
MOVING = posts_of(EARLY, EARLY, LATE, LATE)


def past():
    return invent(posts_of(EARLY).to_polars().sort("created_at")["text"].to_list())
