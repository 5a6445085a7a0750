from datetime import UTC, datetime, timedelta

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import torhid

PIECES = [
    "river",
    "bridge",
    "the",
    "#a",
    "#b",
    "#c",
    "#d",
    "@ann",
    "RT",
    "42",
    "🌊",
    "避難して",
    "мост",
    "https://x.example/1",
]
POST = st.tuples(
    st.lists(st.sampled_from(PIECES), max_size=9),
    st.none() | st.integers(1, 10**5),
    st.sampled_from([None, "ann", "bob"]),
)


@pytest.mark.slow
@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.lists(POST, min_size=1, max_size=8) | st.lists(POST, min_size=50, max_size=70))
def test_every_post_is_counted_once_in_each_table(drawn):
    start = datetime(2026, 3, 1, tzinfo=UTC)
    rows = [
        (
            str(number),
            " ".join([*words, "#seed"]),
            minute and start + timedelta(minutes=minute),
            author,
        )
        for number, (words, minute, author) in enumerate(drawn)
    ]
    kinds = {"id": pl.String, "text": pl.String, "created_at": pl.Datetime("us", "UTC"), "author": pl.String}
    topic = torhid.expand("#seed", pl.DataFrame(rows, kinds, orient="row"), model=None)
    description = topic.describe()
    tables = description.tables
    assert description.subtopics.posts["subtopic"].notna().all()
    assert tables["subtopics"]["posts"].sum() == len(topic) == len(rows)
    assert tables["drivers"].query("kind == 'kind of post'")["posts"].sum() == len(rows)
    assert tables["subtopics-over-time"]["posts"].sum() == tables["over-time"]["topic"].sum()
