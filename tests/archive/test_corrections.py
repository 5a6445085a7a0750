"""Importing a file again with other options corrects its posts, and brings no removed one back."""

import random

import polars as pl
import pytest

import torhid
from torhid.archive.fates import corrected_ids
from torhid.archive.store import Store
from torhid.reading import import_posts

X_IDS = ["1612345678901234567", "1612345678901234569", "1612345678901234571"]
ROWS = {
    "text": ["секрет #flood", "дождь", "ветер"],
    "translation": ["secret #flood", "rain", "wind"],
    "date": ["01/02/2023 10:30", "03/02/2023 10:31", "04/02/2023 10:32"],
    "fetched": ["2024-01-01 00:05"] * 3,
    "author": ["ann", "bo", "cy"],
    "code": ["p1", "p2", "p3"],
}
USUAL = {"day_first": True, "encoding": "cp1251"}
CORRECTIONS = [
    {"timezone": "America/Sao_Paulo"},
    {"day_first": False},
    {"text_column": "translation"},
    {"id_column": "code"},
    {"time_column": "fetched"},
    {"author_column": "code"},
    {"encoding": "koi8-r"},
    {"platform": "weibo"},
]


def posts(source, **options):
    return torhid.read(source, **options).read(["id", "text", "created_at", "author", "platform"])


@pytest.mark.slow
@pytest.mark.parametrize("ids", [None, X_IDS, ["1", "2", "3"]], ids=["none", "x", "numbers"])
@pytest.mark.parametrize("change", CORRECTIONS, ids=lambda change: next(iter(change)))
def test_the_archive_holds_what_the_last_options_read(ids, change, tmp_path):
    folder, path = tmp_path / "archive", tmp_path / "posts.csv"
    path.write_text(pl.DataFrame(ROWS | ({"id": ids} if ids else {})).write_csv(), encoding="cp1251")
    import_posts(path, folder, **USUAL)
    removed, *first = posts(folder)["id"]
    Store(folder).remove(removed)
    path = path.rename(tmp_path / "renamed.csv")
    for options, corrected in [(USUAL | change, True), (USUAL | change, False), (USUAL, True)]:
        account = import_posts(path, folder, **options)
        assert posts(folder).equals(posts(path, **options)[1:])
        assert (account.kept, account.duplicates, account.removed) == (0, 2, 1)
        assert any("Corrected 2 posts" in each for each in account.notices()) == corrected
        assert corrected_ids([str(folder)], first) == dict(zip(first, posts(folder)["id"], strict=True))


def hourly(hours):
    return pl.DataFrame({"text": "gauge ok", "author": "bot", "date": [f"2023-01-09 {h}:00" for h in hours]})


def hours_in(folder):
    return sorted(posts(folder)["created_at"].dt.hour())


@pytest.mark.slow
def test_posts_that_differ_only_by_hours_stay_apart(tmp_path, monkeypatch):
    monkeypatch.setattr("torhid.archive.index.PART_SIZE", 2)
    import_posts(hourly(range(10, 16)), tmp_path)
    Store(tmp_path).remove(posts(tmp_path)["id"][3])
    import_posts(hourly(range(10, 16)), tmp_path, timezone="America/Sao_Paulo")
    assert hours_in(tmp_path) == [13, 14, 15, 17, 18]
    import_posts(hourly([17, 18]), tmp_path, timezone="America/Sao_Paulo")
    assert hours_in(tmp_path) == [13, 14, 15, 17, 18, 20, 21]


def test_a_file_that_has_been_sorted_and_added_to_is_corrected_too(tmp_path):
    import_posts([hourly([10, 10, 11]), hourly([20])], tmp_path)
    first = posts(tmp_path)["id"][2]
    import_posts(hourly([12, 11, 10, 10]), tmp_path, timezone="Asia/Tokyo")
    assert hours_in(tmp_path) == [1, 1, 2, 3, 20]
    zones = [each[:46] for each in torhid.read(tmp_path).notices if "no zone" in each]
    assert zones == ["4 times have no zone and were taken as Asia/To"]
    Store(tmp_path).remove(first)
    assert hours_in(tmp_path) == [1, 1, 3, 20]


def test_another_files_copy_of_a_post_is_no_correction(tmp_path):
    whole = pl.DataFrame({"id": X_IDS[:1], "text": "rain", "date": "2023-01-09T07:08:10Z", "author": "ann"})
    import_posts(whole, tmp_path)
    import_posts(whole.with_columns(date=pl.lit("2023-01-09 10:08:10")), tmp_path, timezone="Asia/Tokyo")
    assert hours_in(tmp_path) == [7]


def test_a_file_that_the_new_options_skip_keeps_its_posts(tmp_path):
    files, folder = tmp_path / "files", tmp_path / "archive"
    files.mkdir()
    (files / "a.csv").write_text("id,text\n1,rain\n")
    (files / "b.csv").write_text("id,text,translation\n2,sol,sun\n")
    import_posts(files, folder)
    import_posts(files, folder, text_column="translation")
    assert posts(folder)["text"].to_list() == ["rain", "sun"]


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(4))
def test_any_run_of_imports_and_removals_leaves_each_row_once_as_last_read(seed, tmp_path):
    draw, files, expected, removed = random.Random(seed), [], {}, set()
    for name in "abc":
        rows = [
            {
                "text": draw.choice(["ok", "rain", "wind"]),
                "author": draw.choice(["ann", "bo"]),
                "date": f"2023-01-09 {draw.randrange(10, 14)}:{ord(name) - 90:02}",
                "note": f"{name}{number}",
            }
            for number in range(8)
        ]
        # Two files have the same row numbers for ids, and one has none.
        files.append(pl.DataFrame(rows).with_row_index("id") if name != "c" else pl.DataFrame(rows))
    for _ in range(12):
        table, zone = draw.choice(files), draw.choice([None, "Europe/Berlin", "Europe/Athens"])
        import_posts(table, tmp_path, timezone=zone)
        expected |= torhid.read(table, timezone=zone).read(["note", "created_at"]).iter_rows()
        held = torhid.read(tmp_path).read(["note", "created_at", "id"]).rows()
        assert sorted(row[:2] for row in held) == sorted(
            row for row in expected.items() if row[0] not in removed
        )
        if draw.random() < 0.4:
            note, _, identity = draw.choice(held)
            assert Store(tmp_path).remove(identity) == 1
            removed.add(note)
