from datetime import UTC, datetime, timedelta

import polars as pl
import pytest
from matplotlib.figure import Figure

import torhid
from torhid.describe.periods import MAX_BINS
from torhid.plots.style import render
from torhid.plots.timeline import plot_timeline, posts_over_time

START = datetime(2026, 3, 1, tzinfo=UTC)


def counts_at(times):
    texts = [f"#flood {number}" if number % 2 == 0 else f"river {number}" for number in range(len(times))]
    posts = pl.DataFrame({"id": texts, "text": texts, "created_at": times})
    return posts_over_time(torhid.expand("#flood", torhid.Archive.of(posts), "seed", accept="river"))


@pytest.mark.parametrize(
    ("gap", "step"),
    [
        (0, "minute"),
        (600, "hour"),
        (30_000, "day"),
        (200_000, "week"),
        (1_000_000, "month"),
        (9_000_000, "year"),
    ],
)
def test_every_post_is_counted_in_steps_without_gaps(gap, step):
    counts = counts_at([START + timedelta(seconds=gap * number) for number in range(300)])
    assert (counts.attrs["step"], counts["seed"].sum(), counts["topic"].sum()) == (step, 150, 300)
    assert list(counts["start"][1:]) == list(counts["end"][:-1])
    assert len(counts) <= MAX_BINS + 1
    assert b"Seed alone (150)" in render(plot_timeline(counts, Figure().add_subplot()).figure)


def test_quiet_steps_count_as_zero():
    assert list(counts_at([START, START + timedelta(minutes=3)])["topic"]) == [1, 0, 0, 1]


def test_posts_with_no_time_or_a_stray_one_are_named_and_not_drawn():
    hours = [START + timedelta(minutes=10 * number) for number in range(400)]
    counts = counts_at([*hours, None, None, datetime(1970, 1, 1, tzinfo=UTC)])
    assert (counts.attrs["step"], counts["topic"].sum()) == ("hour", 400)
    assert counts.attrs["note"] == "Kept posts not shown: 2 with no time and 1 far outside these dates."


def test_posts_without_times_give_a_plain_message():
    ax = plot_timeline(counts_at([None, None]), Figure().add_subplot())
    assert ax.texts[0].get_text() == "These posts have no times."
