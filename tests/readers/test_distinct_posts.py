"""Whatever their ids, posts that differ are never merged."""

import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from readers import writers

import torhid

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


def test_bare_rows_that_two_files_share_are_counted_and_one_file_keeps_them_all(tmp_path):
    for name, content in {"a.txt": "Amen\nrain\n", "b.txt": "Amen\nwind\n"}.items():
        (tmp_path / name).write_text(content)
    apart = torhid.read(tmp_path)
    assert len(apart) == 3 and any(each.startswith("1 row has no id, author") for each in apart.notices)
    (tmp_path / "a.txt").write_text("Amen\nrain\nAmen\nwind\n")
    assert len(torhid.read(tmp_path)) == 4
