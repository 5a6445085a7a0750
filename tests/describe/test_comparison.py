import math

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import torhid
from torhid import TorhidError
from torhid.describe.terms import log_odds


def sure(comparison):
    table = comparison.table[comparison.table["significant"]]
    return {side: set(rows["term"]) for side, rows in table.groupby("side")}


def test_periods_differ_by_what_changed_and_nothing_else(topic):
    periods = topic.between(until="2026-03-11"), topic.between(since="2026-03-11")
    comparison = torhid.compare(*periods, names=["early", "late"])
    assert sure(comparison) == {"early": {"sandbags"}, "late": {"insurance claims"}}
    assert comparison.overlap["shared"].tolist() == [0, 0]
    row = comparison.table.set_index("term").loc["sandbags"]
    assert 0 < row["low"] < row["log_odds"] < row["high"] and row["posts_b"] == 0
    assert len(row["examples"]) == 2 and all("sandbags" in each for each in row["examples"])


def test_shared_posts_are_counted_and_set_aside(posts):
    archive = torhid.read(posts)
    a = torhid.expand("#rivertownpets", archive, "seed", accept="sandbags")
    b = torhid.expand("bridge", archive, "seed")
    comparison = torhid.compare(a, b)
    both = int((a.kept & b.kept).sum())
    assert both > 0 and comparison.overlap[["posts", "shared"]].to_numpy().tolist() == [
        [len(a), both],
        [len(b), both],
    ]
    assert f"The {both} posts that are in both are set aside" in comparison.table.attrs["note"]
    assert comparison.table.set_index("term").at["sandbags", "posts_b"] == 0
    assert {"bridge", "#rivertownpets"}.isdisjoint(comparison.table["term"])


def test_a_subtopic_is_compared_with_the_rest_of_its_topic(topic, subtopics):
    comparison = torhid.compare(topic, subtopics[3])
    assert set(subtopics.table["words"][2][:3]) <= sure(comparison)[subtopics[3].name]
    assert "count for it alone" in comparison.table.attrs["note"]


def test_a_topic_does_not_differ_from_itself(topic):
    comparison = torhid.compare(topic, topic)
    assert comparison.table.empty and comparison.overlap["share"].tolist() == [1, 1]
    assert "No term differs" in repr(comparison)


def test_two_files_that_number_their_rows_alike_share_no_post(posts):
    halves = (
        half.with_columns(id=pl.int_range(pl.len()).cast(str)) for half in (posts[:300], posts[300:600])
    )
    comparison = torhid.compare(*(torhid.expand("#rivertown", half, "seed") for half in halves))
    assert comparison.overlap["shared"].tolist() == [0, 0] and sure(comparison) == {}
    assert comparison.overlap["side"].tolist() == ["#rivertown (a)", "#rivertown (b)"]


def test_what_cannot_be_compared_is_named(topic):
    with pytest.raises(TorhidError, match="#rivertown before 2020-01-01 has no posts"):
        torhid.compare(topic.between(until="2020-01-01"), topic)
    with pytest.raises(TorhidError, match="Cannot compare a DataFrame"):
        torhid.compare(topic.posts, topic)


def test_with_many_posts_the_estimate_is_the_plain_log_odds_ratio():
    [ratio], [error] = log_odds(np.array([30_000.0]), 100_000, np.array([10_000.0]), 100_000)
    assert ratio == pytest.approx(math.log(30 / 70 / (10 / 90)), rel=0.01)
    assert error == pytest.approx(math.sqrt(sum(1 / (each * 1_000) for each in (30, 70, 10, 90))), rel=0.01)


@given(*[st.integers(0, 500)] * 4)
def test_swapping_the_sides_turns_the_sign(has, lacks, other_has, other_lacks):
    one, other = (
        (np.array([float(has)]), has + lacks),
        (np.array([float(other_has)]), other_has + other_lacks),
    )
    (ratio, error), (back, same) = log_odds(*one, *other), log_odds(*other, *one)
    assert np.isfinite(ratio) and ratio == pytest.approx(-back) and error == pytest.approx(same)
