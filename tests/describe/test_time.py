from datetime import timedelta

import pandas as pd
import polars as pl
import pytest

import torhid
from torhid import TorhidError


def day(number):
    return pd.Timestamp("2026-03-01", tz="UTC") + timedelta(days=number)


def test_the_share_is_of_the_archive_in_the_same_step(posts):
    early = posts.filter(pl.col("created_at") < day(10))
    others = early.with_columns(id="other-" + pl.col("id"), text=pl.lit("nothing today"))
    counts = torhid.expand("#rivertown", pl.concat([posts, others]), "seed").over_time("day")
    assert counts["share"].tolist() == [0.5] * 10 + [1] * 10
    assert counts["topic"].sum() == len(posts) and counts["archive"].sum() == len(posts) + len(early)


def test_chosen_terms_are_counted_in_each_step(topic, posts):
    counts = topic.terms_over_time(["sandbags", '"insurance claims"', "absent"], "week")
    totals = counts.groupby("series", sort=False)["posts"].sum().to_dict()
    expected = {
        term: posts["text"].str.contains(term).sum() for term in ("sandbags", "insurance claims", "absent")
    }
    assert totals == expected
    first = counts.iloc[0]
    assert first["share"] == first["posts"] / posts.filter(pl.col("created_at") < first["end"]).height
    with pytest.raises(TorhidError, match="one of minute"):
        topic.terms_over_time("sandbags", "fortnight")


def test_the_terms_that_changed_are_found_with_their_day(topic):
    found = topic.trends().set_index("term")
    assert found["change"].to_dict() == {"sandbags": "fell", "insurance claims": "rose"}
    assert found.at["insurance claims", "took_off"].floor("D") == day(14)
    assert found.at["sandbags", "faded"].floor("D") == day(5) and pd.isna(found.at["sandbags", "took_off"])
    assert found["share_then"].between(0.4, 0.6).all() and (found["share_otherwise"] == 0).all()


def test_a_spell_in_the_middle_rose_and_fell_and_dates_alone_will_do(posts):
    during = pl.col("created_at").is_between(day(9), day(11), "left") & (pl.int_range(pl.len()) % 2 == 0)
    posts = posts.with_columns(
        text=pl.when(during).then("mayor " + pl.col("text")).otherwise("text"),
        created_at=pl.col("created_at").dt.truncate("1d"),
    )
    found = torhid.expand("#rivertown", posts, "seed").trends().set_index("term").loc["mayor"]
    assert found[["change", "took_off", "faded"]].tolist() == ["rose and fell", day(9), day(10)]


@pytest.mark.slow
def test_a_change_is_seldom_found_when_times_are_dealt_at_random(posts):
    mixed = (posts.with_columns(pl.col("created_at").shuffle(seed)) for seed in range(30))
    notes = [torhid.expand("#rivertown", each, "seed").trends().attrs["note"] for each in mixed]
    assert sum("No term changed beyond chance" in note for note in notes) >= 27
