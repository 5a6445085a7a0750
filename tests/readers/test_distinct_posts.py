"""Whatever their ids, posts that differ are never merged."""

import random
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from readers import writers

import torhid
from torhid.reading import import_posts

LONG = 1_712_345_678_901_234_567
#: How a row's id may come about, from its number in the file.
IDS = {
    "its own": lambda number: LONG + number,
    "a row number": lambda number: number,
    "its parent's": lambda number: LONG + number // 3,
    "a page's and a post's": lambda _: f"{LONG}_77",
    "a link": lambda _: "https://a.example/p/77",
    "rounded": lambda _: LONG // 10_000 * 10_000,
    "damaged": lambda _: "1.71235E+18",
    "missing": lambda _: "",
}
# Few words and few authors, so that posts are often nearly alike.
TEXTS = st.lists(st.sampled_from(["stay", "safe", "all", "#fire", "👏", "😢", "no"]), min_size=1, max_size=6)
POSTS = st.lists(
    st.tuples(TEXTS.map(" ".join), st.sampled_from(["ines", "theo"])), min_size=2, max_size=12, unique=True
)


@pytest.mark.slow
@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(
    POSTS,
    st.sampled_from(["id", "post_id", "tweet_id", "video_id", "message_id", "uri"]),
    st.sampled_from(sorted(IDS)),
    st.sampled_from([writers.table, writers.json_lines]),
)
def test_distinct_posts_are_never_merged(posts, id_column, ids, write):
    rows = [{id_column: str(IDS[ids](n)), "text": text, "author": by} for n, (text, by) in enumerate(posts)]
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "posts.dat"
        file.write_bytes(write(rows))
        once, twice = torhid.read(file), torhid.read([file, file])
    assert once.read(["text", "author"]).rows() == posts
    assert once.to_polars()["id"].is_unique().all()
    assert twice.digest() == once.digest()


def test_equal_comments_under_different_posts_stay_apart_across_files(tmp_path):
    for parent in (LONG, LONG + 1):
        rows = [{"post_id": str(parent), "comment": text, "author": "ines"} for text in ("Amen", str(parent))]
        (tmp_path / f"{parent}.csv").write_bytes(writers.table(rows))
    assert len(torhid.read(tmp_path)) == len(torhid.read([tmp_path, tmp_path])) == 4


def counts(folder, *files):
    """Give the number of posts in these files of lines, read together and imported twice by turns."""
    paths = [folder / f"{number}.txt" for number in range(len(files))]
    for path, lines in zip(paths, files, strict=True):
        path.write_text("\n".join(lines))
    import_posts(paths * 2, folder / "archive")
    return {len(torhid.read(paths)), len(torhid.read(paths * 2)), len(torhid.read(folder / "archive"))}


@pytest.mark.slow
def test_bare_rows_that_files_share_by_chance_all_stay(tmp_path):
    files = ["Amen", "Amen", "rain"], ["Amen", "Amen", "wind"], ["hail", "Amen", "rain is over"]
    assert counts(tmp_path, *files) == {9}


@pytest.mark.slow
def test_days_full_of_the_same_retweets_all_stay(tmp_path):
    draw = random.Random(0)
    days = [[f"RT @a: news {n}" for n in draw.sample(range(1000), 200)] for _ in range(2)]
    assert counts(tmp_path, *days) == {400}


LINES = [f"post {number}" for number in range(40)]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("first", "second"),
    [
        (LINES, LINES[::-1]),
        (LINES, LINES[::7]),
        (LINES[:21], LINES[19:]),
        (LINES[:3], LINES[::-1]),
        (LINES[:30], LINES[:10:-1]),
    ],
    ids=["sorted", "selected from", "overlapping", "added to and sorted", "overlapping and sorted"],
)
def test_files_of_bare_rows_that_overlap_double_nothing(first, second, tmp_path):
    assert counts(tmp_path, first, second) == {len(LINES)}


@pytest.mark.slow
def test_a_file_that_shared_a_row_by_chance_can_be_added_to(tmp_path):
    assert counts(tmp_path, ["Amen", "rain"], ["wind", "Amen"], ["wind", "Amen", *LINES]) == {44}


@pytest.mark.slow
def test_many_files_keep_their_own_rows(tmp_path, monkeypatch):
    monkeypatch.setattr("torhid.reading._JOINED_FILES", 2)
    assert counts(tmp_path, *(["Amen", line] for line in LINES[:5])) == {10}
