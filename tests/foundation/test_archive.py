from datetime import UTC, datetime

import numpy as np
import polars as pl
import pytest

from torhid.archive import Archive


@pytest.fixture
def posts():
    days = [3, 1, None, 2, 2, 2, None, 5]
    return pl.DataFrame(
        {
            "id": list("abcdefgh"),
            "text": [*["#rain <img src=x>"] * 7, "sun"],
            "created_at": [day and datetime(2026, 3, day, tzinfo=UTC) for day in days],
        }
    )


def in_parts(posts):
    return Archive([Archive.of(each).parts[0] for each in posts.iter_slices(3)])


def ids(archive):
    return "".join(archive.to_polars()["id"])


def test_search_is_newest_first_whatever_the_order_and_parts(posts):
    found = ids(Archive.of(posts).search("#rain"))
    assert (found[0], sorted(found[1:4]), found[4], sorted(found[5:])) == ("a", list("def"), "b", list("cg"))
    assert ids(in_parts(posts.reverse()).search("#rain")) == found
    assert ids(in_parts(posts).search("#rain", limit=2)) == found[:2]


def test_stream_is_oldest_first(posts):
    streamed = "".join(map(ids, in_parts(posts).stream("rain")))
    assert (streamed[0], streamed[4], len(streamed)) == ("b", "a", 7)


def test_a_window_is_in_utc_and_counts_the_untimed(posts):
    archive = in_parts(posts)
    assert archive.count("#rain", since="2026-03-02", until="2026-03-03") == 3
    assert archive.count("#rain", since="2026-03-03T01:00+02:00") == 1
    windowed = archive.between("2026-03-02").between("2026-01-01", "2026-03-04")
    assert ids(windowed) == "adef"
    assert windowed.count("#rain") == 4
    assert "2 posts with no time" in windowed.notices[0]
    assert windowed.options["since"].startswith("2026-03-02")


def test_rows_come_back_in_the_order_asked(posts):
    taken = in_parts(posts).take(np.array([7, 0, 4]))
    assert ids(taken) == "hae"
    assert taken.to_pandas()["hashtags"].tolist() == [[], ["rain"], ["rain"]]


def test_the_digest_names_the_content_alone(posts):
    digest = Archive.of(posts).digest()
    assert in_parts(posts.reverse()).digest() == digest
    assert Archive.of(posts.with_columns(pl.col("text").str.replace("sun", "fog"))).digest() != digest


def test_markup_in_a_post_is_shown_as_text(posts):
    assert "&lt;img src=x&gt;" in Archive.of(posts)._repr_html_()
