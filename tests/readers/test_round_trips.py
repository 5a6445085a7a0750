"""Whatever the texts, writing them and reading them back changes nothing."""

import csv
import tempfile
from datetime import UTC, datetime
from pathlib import Path
from unittest.mock import patch

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from readers import writers

import torhid
from torhid.posts import SCHEMA
from torhid.spreadsheet import write_csv, write_xlsx

seeded = settings(max_examples=40, derandomize=True, deadline=None, database=None, report_multiple_bugs=False)
AWKWARD = st.sampled_from(
    [*"\"',;\t\n|=@+-\\{}[]# ", "\r\n", "&amp;", "\\n", "NA", "text", "é", "😊", "\u2028", "\x85"]
)
TEXTS = st.lists(AWKWARD | st.characters(codec="utf-8", exclude_categories=["Cc", "Cn"]), max_size=10).map(
    "".join
)
WORDS = TEXTS.filter(lambda text: text.strip() and "\r" not in text and "&" not in text)
POSTS = st.lists(
    st.fixed_dictionaries(
        {
            "id": st.integers(0, 2**63).map(str)
            | st.sampled_from(["-1", "007", "NA", "1.0", "at://did:plc:a/b/c"]),
            "text": TEXTS,
            "created_at": st.none()
            | st.datetimes(datetime(2006, 1, 1), datetime(2030, 1, 1), timezones=st.just(UTC)),
            "author": st.sampled_from([None, "ann", "@bo", "NA", "123"]),
            "lang": st.sampled_from([None, "en"]),
            "platform": st.sampled_from([None, "x", "bluesky"]),
            "is_retweet": st.none() | st.booleans(),
            "tags": st.sampled_from([None, ["a"], ["Rain", "été"]]),
        }
    ),
    min_size=1,
    max_size=6,
    unique_by=lambda post: post["id"],
)


def read_back(write, block=4_000_000):
    with tempfile.TemporaryDirectory() as folder, patch("torhid.readers.streams.BLOCK", block):
        write(Path(folder) / "posts.csv")
        return torhid.read(Path(folder) / "posts.csv")


@pytest.mark.slow
@seeded
@given(
    POSTS,
    st.sampled_from(
        [write_csv, pl.DataFrame.write_parquet, lambda posts, path: write_xlsx({"posts": posts}, path)]
    ),
)
def test_our_exports_read_back_as_the_same_posts(rows, write):
    posts = pl.DataFrame(rows, schema=SCHEMA)
    assert read_back(lambda path: write(posts, path)).to_polars().rows() == posts.rows()


@pytest.mark.slow
@seeded
@given(
    st.lists(WORDS, min_size=1, max_size=8),
    st.sampled_from(",;\t|"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    st.integers(8, 200),
)
def test_any_csv_gives_its_texts_wherever_blocks_end(texts, separator, quoting, encoding, block):
    rows = [{"id": number, "text": text, "note": text} for number, text in enumerate(texts)]
    content = writers.table(rows, delimiter=separator, quoting=quoting).decode().encode(encoding)
    archive = read_back(lambda path: path.write_bytes(content), block)
    assert archive.read(["text", "note"]).rows() == [(text, text) for text in texts]


@pytest.mark.slow
@seeded
@given(
    st.lists(WORDS, min_size=1, max_size=8),
    st.sampled_from(["JSON lines", "JSON array", "X v1.1 array"]),
    st.integers(8, 200),
)
def test_any_json_gives_its_texts_wherever_blocks_end(texts, name, block):
    content = writers.WRITERS[name].write(writers.posts_of(texts))
    assert read_back(lambda path: path.write_bytes(content), block).to_polars()["text"].to_list() == texts


@pytest.mark.slow
@seeded
@given(st.lists(st.sampled_from(["a", "b", "c"]), min_size=1, max_size=12), st.randoms(), st.integers(8, 40))
def test_derived_ids_survive_sorting(texts, chance, block):
    def ids(order):
        archive = read_back(lambda path: path.write_text("text\n" + "\n".join(order)), block)
        return sorted(archive.read(["id", "text"]).rows())

    assert len(ids(texts)) == len(texts)
    assert ids(texts) == ids(chance.sample(texts, len(texts)))


@pytest.mark.slow
@settings(seeded, max_examples=150)
@given(st.sampled_from(sorted(writers.WRITERS)), st.data())
def test_a_damaged_file_gives_posts_or_a_clear_error(name, data):
    content = writers.WRITERS[name].write(writers.posts_of(["one #a", "two\nlines", "three"]))
    start = data.draw(st.integers(0, len(content)))
    damaged = (
        content[:start] + data.draw(st.binary(max_size=3)) + content[start + data.draw(st.integers(0, 40)) :]
    )
    try:
        archive = read_back(lambda path: path.write_bytes(damaged))
    except torhid.TorhidError as error:
        assert "posts.csv" in str(error)
    else:
        assert archive.to_polars()["id"].n_unique() == len(archive) == archive.account.kept
