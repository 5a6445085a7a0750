"""An archive on disk: what is stored once, what is removed for good, and what a reader sees."""

import json
import pickle

import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner

import torhid
from torhid import TorhidError
from torhid.archive import Archive
from torhid.archive.store import Store
from torhid.cli import main
from torhid.reading import import_posts

X_ID = "1612345678901234567"


def posts(numbers, **columns):
    texts = [f"post {number} #tag{number % 3}" for number in numbers]
    return pl.DataFrame({"id": list(map(str, numbers)), "text": texts} | columns)


def pairs(archive):
    return archive.read(["id", "text"]).rows()


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path / "archive", create=True)


@pytest.fixture
def small_parts(monkeypatch):
    monkeypatch.setattr("torhid.archive.index.PART_SIZE", 40)
    monkeypatch.setattr("torhid.archive.stored_part.ROW_GROUP", 7)
    monkeypatch.setattr("torhid.archive.store.TOKENISE_FROM", 1)


def test_stored_posts_answer_as_posts_in_memory_do(store, small_parts):
    frame = posts(range(100), likes=range(100))
    store.add(frame)
    stored, held = torhid.read(store.folder), Archive.of(frame)
    rows = np.array([99, 3, 41, 3, 8, 39])
    assert len(stored.parts) == 3
    assert stored.read(rows=rows).equals(held.read(rows=rows))
    assert stored.read(["likes", "id"], rows[:0]).schema == held.read(["likes", "id"]).schema
    assert stored.tokens(rows).lists().equals(held.tokens(rows).lists())
    assert (stored.digest(), stored.count("#tag1")) == (held.digest(), 33)
    pickled = pickle.dumps(stored.parts[1])
    assert len(pickled) < 500
    assert pickle.loads(pickled).read().equals(stored.parts[1].read())


def test_tokens_are_made_once_and_again_for_a_new_version(store, small_parts, monkeypatch):
    store.add(posts(range(5)))
    with monkeypatch.context() as patch:
        patch.setattr("torhid.tokens.Tokens.of", None)
        assert len(Store(store.folder).open().tokens()) == 5
    monkeypatch.setattr("torhid.archive.stored_part.TOKENS_VERSION", 999)
    assert Store(store.folder).open().count("#tag0") == 2
    assert len(list(store.folder.glob("parts/*.tokens-999.arrow"))) == 1


def test_a_read_only_archive_opens_and_is_searched(store, monkeypatch):
    def refuse(path):
        raise PermissionError(path)

    store.add(posts(range(5)))
    # Permissions alone would not stop root.
    monkeypatch.setattr("torhid.archive.stored_part.replacing", refuse)
    before = sorted(store.folder.rglob("*"))
    assert torhid.read(store.folder).count("#tag0") == 2
    assert sorted(store.folder.rglob("*")) == before


def test_files_with_other_columns_and_types_share_an_archive(store):
    days = pl.date_range(pl.date(2026, 1, 1), pl.date(2026, 1, 1), eager=True)
    for number, values in enumerate(
        [[1], [True], days, days.cast(pl.Datetime("us", "UTC")), days.cast(pl.Datetime), ["many"]]
    ):
        import_posts(posts([number], extra=values, **{f"own{number}": ["a"]}), store.folder)
        assert store.open().read(["extra", "own0"])["extra"].count() == number + 1
    assert len(torhid.read([store.folder, posts([0, 9])])) == 7


@pytest.mark.slow
def test_small_appends_are_merged_without_disturbing_an_open_archive(store):
    store.add(posts([0, 1]))
    opened = store.open()
    for start in range(2, 200, 2):
        store.add(posts([start - 1, start, start + 1]))
    store.remove("0")
    assert pairs(store.open()) == posts(range(1, 200)).rows()
    assert len(list(store.folder.glob("parts/*"))) <= 16
    assert (pairs(opened), opened.count("#tag0")) == (posts([0, 1]).rows(), 1)
    assert store.holds(["0", "7", "x"]).tolist() == [False, True, False]


def test_an_edit_replaces_its_post(store):
    store.add(posts([1]))
    store.add(pl.DataFrame({"id": ["1"], "text": ["edited"]}), replace=True)
    assert pairs(store.open()) == [("1", "edited")]
    store.add_all([], torhid.readers.Account(), replaced=pl.Series(["1"]))
    assert (len(store), store.add(posts([1])).kept) == (0, 1)


def test_removed_posts_leave_no_trace_and_do_not_come_back(store, small_parts):
    uri = "at://did:plc:qjxz/app.bsky.feed.post/1"
    frame = pl.DataFrame(
        {
            "id": [X_ID, "2", uri, "4"],
            "text": ["zqxjk", "wvkqz", "jzqvx", "stays"],
            "author": ["a", "Kqzjw", "c", "d"],
        }
    )
    store.add(frame)
    assert store.remove(X_ID, ["@kqzjw", "did:plc:qjxz"]) == 3
    assert store.open().count("stays") == 1
    on_disk = b"".join(path.read_bytes() for path in store.folder.rglob("*") if path.is_file()).lower()
    assert [
        word
        for word in (X_ID, "zqxjk", "wvkqz", "jzqvx", "kqzjw", "qjxz", "stays")
        if word.encode() in on_disk
    ] == ["stays"]
    again = Store(store.folder)
    for each in (frame, frame.drop("author")):
        assert again.add(each).removed == 3
    assert again.add(posts([9], author=["KQZJW"])).removed == 1
    assert pairs(again.open()) == [("4", "stays")]


def test_removing_a_row_number_spares_other_files_posts(store):
    first, second, third = (pl.DataFrame({"id": ["1"], "text": [text]}) for text in "abc")
    for frame in (first, second):
        store.add(frame)
    assert (store.remove("1"), store.remove("1")) == (1, 0)
    for frame in (first, second, third):
        store.add(frame)
    assert store.open().read(["text"])["text"].to_list() == ["b", "c"]


def test_a_streams_deletions_of_absent_posts_write_nothing(store):
    store.apply_deletions(["1"], ["ann"])
    assert store.remove(["1"], ["ann"], remember_absent=False) == 0
    assert list(store.folder.glob("parts/*")) == []
    store.remove(["2"], remember_absent=True)
    store.add(posts([1, 2], author=["ann", "ann"]))
    assert pairs(store.open()) == posts([1]).rows()


def test_a_newer_format_damage_and_foreign_folders_are_refused(store, tmp_path):
    store.add(posts([1]))
    manifest = store.folder / "archive.json"
    good = manifest.read_text()
    for content, message in [
        (json.dumps(json.loads(good) | {"format": 3}), "Upgrade torhid"),
        (good[:20], "damaged"),
    ]:
        manifest.write_text(content)
        with pytest.raises(TorhidError, match=message):
            torhid.read(store.folder)
    manifest.write_text(good)
    next(store.folder.glob("parts/*.parquet")).unlink()
    with pytest.raises(TorhidError, match="missing"):
        torhid.read(store.folder)
    with pytest.raises(TorhidError, match="other files"):
        Store(tmp_path, create=True)
    assert list(tmp_path.iterdir()) == [store.folder]


def test_the_commands_import_account_and_remove(tmp_path, monkeypatch):
    def run(line, code=0):
        result = CliRunner().invoke(main, line.split(), catch_exceptions=False)
        assert result.exit_code == code
        return result.output

    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.csv").write_text("id,text,author\n1,rain,ann\n2,sun,bo\n2,sun,bo\n3,,cy\n4,a,b,c\n")
    (tmp_path / "ids.txt").write_text("1\r\n77\r\n", encoding="utf-16")
    said = run("import a.csv --archive kept --rejected bad.csv")
    assert "Read 5 rows: 2 kept, 1 duplicate, 1 not a post, 1 rejected." in said
    assert "a.csv,6," in (tmp_path / "bad.csv").read_text()
    assert "needs a new file" in run("import a.csv --archive kept --rejected a.csv", 1)
    assert "No file or folder" in run("import b.csv --archive other", 1)
    assert "not an archive" in run("remove --archive other --id 1", 1)
    assert "the id 77. The rest matched: 2" in run("remove --archive kept --ids-from ids.txt --author bo", 1)
    assert "3 removed earlier" in run("import a.csv --archive kept")
    assert len(torhid.read("kept")) == 0
