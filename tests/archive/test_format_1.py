"""Archives of torhid 0.1.0 open whole, and importing their files again doubles and restores nothing."""

import json

import polars as pl
import pytest

import torhid
from tests.archive.format_1 import post, with_ids, write
from torhid import TorhidError
from torhid.archive.fates import corrected_ids, removed_ids
from torhid.archive.store import Store
from torhid.reading import import_posts

X_ID, X_ID_2, PARENT = "1612345678901234567", "1612345678901234569", "3522222222222222227"
ZONE_NOTED = "{n} {time has no zone and was|times have no zone and were} taken as Asia/Tokyo."

#: A file's name and content, the posts that 0.1.0 made of it, and any options and caveats.
CASES = {
    "unchanged.csv": (
        "text,author\nhail,ivo\nsleet,uma\n",
        [post(None, "hail", None, "ivo"), post(None, "sleet", None, "uma")],
    ),
    "new-columns.csv": (
        "Texto,Fecha,Usuario\ngranizo,2024-05-13 08:00,ivo\ngranizo,2024-05-14 09:00,uma\n",
        [post(None, "granizo"), post(None, "granizo")],
    ),
    "comments.csv": (
        f"post_id,comment_id,comment\n{PARENT},11,roof gone\n{PARENT},12,need blankets\n{PARENT},13,😮\n",
        [post(PARENT, "roof gone"), post(f"{PARENT}~", "need blankets")],
    ),
    "titles.jsonl": (
        '{"id": "a1", "title": "Hail", "selftext": "[removed]", "author": "[deleted]"}\n'
        '{"id": "a2", "title": "Map", "selftext": "See below", "author": "uma"}\n'
        '{"id": "a3", "title": "A link", "selftext": "", "author": "ivo"}\n',
        [post("a1", "[removed]", None, "[deleted]"), post("a2", "See below", None, "uma")],
    ),
    "garbled.csv": (
        "text,author\n#grÃªle,ivo\n<U+0433><U+0440><U+0430><U+0434> &amp; wind,uma\n",
        [
            post(None, "#grÃªle", None, "ivo"),
            post(None, "<U+0433><U+0440><U+0430><U+0434> & wind", None, "uma"),
        ],
    ),
    "swapped.csv": (
        "text,date\nhail,Thu 02/05/2024 08:00\nsleet,Mon 13/05/2024 09:00\n",
        [post(None, "hail", "2024-02-05 08:00"), post(None, "sleet", "2024-05-13 09:00")],
    ),
    "zone-name.csv": (
        f"id,date,time,timezone,username,tweet\n{X_ID},2023-01-09,16:08:10,Tokyo Standard Time,ivo,hail\n",
        [post(X_ID, "hail", "2023-01-09 16:08:10", "ivo", "x")],
    ),
    "headerless.txt": (
        f"{X_ID}|Mon Jan 09 07:08:10 +0000 2023|Hail here\n{X_ID_2}|Mon Jan 09 07:08:11 +0000 2023|Sleet\n",
        [
            post(None, f"{X_ID}|Mon Jan 09 07:08:10 +0000 2023|Hail here"),
            post(None, f"{X_ID_2}|Mon Jan 09 07:08:11 +0000 2023|Sleet"),
        ],
    ),
    "false-header.txt": (
        "Hail again today\nSleet, wind\nmessage, if safe\nroof gone, sadly\nall well, so far\n",
        [post(None, "roof gone"), post(None, "all well")],
    ),
    "open-quote.tsv": (
        'id\ttext\tauthor\n1\t"Hail\tivo\n2\tSleet\tuma\n3\tso he said"\teli\n4\tDry\tria\n',
        [post("1", "Hail\tivo\n2\tSleet\tuma\n3\tso he said", None, "eli"), post("4", "Dry", None, "ria")],
    ),
    "line-break.tsv": (
        "id\ttext\n1\thail\nand then snow\n2\tdry\n",
        [post("1", "hail"), post("2", "dry")],
    ),
    "mongo.jsonl": (
        json.dumps(
            {"id": {"$numberLong": X_ID}, "text": "hail", "created_at": {"$date": "2023-01-09T07:08:10Z"}}
        ),
        [post(None, "hail")],
    ),
    "zone-corrected.csv": (
        "text,date\nhail,2024-05-02 08:00\nsleet,2024-05-02 17:00\n",
        [post(None, "hail", "2024-05-02 08:00"), post(None, "sleet", "2024-05-02 17:00")],
        {"timezone": "Europe/Lisbon"},
    ),
    "zone-corrected-twice.csv": (
        "id,text,date\n1,hail,2024-05-02 10:00\n2,sleet,2024-05-02 17:00\n",
        [post("1", "hail", "2024-05-02 01:00"), post("2", "sleet", "2024-05-02 08:00")],
        {"timezone": "Europe/Lisbon"},
        [ZONE_NOTED],
    ),
}


def rows(source, **options):
    return set(torhid.read(source, **options).read(["id", "text", "created_at", "author"]).rows())


@pytest.mark.slow
@pytest.mark.parametrize("name", CASES)
def test_importing_a_file_again_doubles_nothing_and_restores_nothing(name, tmp_path):
    content, posts, options, caveats = [*CASES[name], {}, {}][:4]
    path, whole = tmp_path / name, tmp_path / "whole"
    path.write_text(content, encoding="utf-8")
    write(whole, posts, caveats=caveats)
    old_ids = [row["id"] for row in with_ids(posts)]
    assert rows(whole) == {tuple(row.values())[:4] for row in with_ids(posts)}
    import_posts(path, whole, **options)
    assert rows(whole) == rows(path, **options)
    present = corrected_ids([str(whole)], old_ids)
    for place, old_id in enumerate(old_ids):
        folder = tmp_path / str(place)
        write(folder, posts, place, caveats)
        for _ in range(2):
            assert import_posts(path, folder, **options).removed == 1
            assert rows(folder) == {row for row in rows(whole) if row[0] != present.get(old_id, old_id)}
        assert removed_ids([str(folder)], old_ids) == {old_id}


def test_a_column_that_was_chosen_wrongly_is_corrected(tmp_path):
    rows_then = [post(None, "Hail") | {"body": "stones like eggs"}, post(None, "Dry") | {"body": "at last"}]
    write(tmp_path, rows_then, removed=0)
    table = pl.DataFrame({"message": ["Hail", "Dry"], "body": ["stones like eggs", "at last"]})
    assert import_posts(table, tmp_path, text_column="body").removed == 1
    assert [row[1] for row in rows(tmp_path)] == ["at last"]


def test_a_new_files_posts_are_not_taken_for_old_ones(tmp_path):
    old = [post(None, "thanks"), post(None, "hail", "2024-05-02 08:00", "ivo"), post("1", "Hello")]
    write(tmp_path, old)
    texts = ["a", "thanks", "b", "c", "hail", "d"]
    import_posts(pl.DataFrame({"text": texts, "Usuario": "ivo", "date": "2024-05-02 09:00"}), tmp_path)
    import_posts(pl.DataFrame({"id": [1, 2, 3], "text": ["Hello, all", "e", "f"]}), tmp_path)
    assert len(rows(tmp_path)) == 12


def test_the_first_write_adds_checksums(tmp_path):
    write(tmp_path, [post("1", "hail"), post("2", "sleet")], removed=0)
    before = (tmp_path / "archive.json").read_bytes()
    assert (torhid.read(tmp_path).count("sleet"), (tmp_path / "archive.json").read_bytes()) == (1, before)
    Store(tmp_path).add(pl.DataFrame({"id": ["3"], "text": ["dry"]}))
    part = tmp_path / "parts" / f"{'a' * 32}.parquet"
    part.write_bytes(part.read_bytes().replace(b"sleet", b"sweet"))
    with pytest.raises(TorhidError, match=f"{part.name} is damaged"):
        torhid.read(tmp_path)


@pytest.mark.parametrize("suffix", ["parquet", "removed"])
def test_damage_after_the_first_reading_shows_before_any_write(suffix, tmp_path):
    write(tmp_path, [post("1", "hail"), post("2", "sleet")], removed=0)
    torhid.read(tmp_path)
    (file,) = tmp_path.glob(f"parts/*.{suffix}")
    content = file.read_bytes()
    file.write_bytes(content.replace(b"sleet", b"sweet") if suffix == "parquet" else content[8:])
    with pytest.raises(TorhidError, match=f"{file.name} is damaged"):
        torhid.read(tmp_path)


@pytest.mark.parametrize("length", [0, 11])
def test_a_cut_record_of_removals_is_refused(length, tmp_path):
    write(tmp_path, [post("1", "hail"), post("2", "sleet")], removed=0)
    (record,) = tmp_path.glob("parts/*.removed")
    record.write_bytes(record.read_bytes()[:length])
    with pytest.raises(TorhidError, match=f"{record.name} is damaged"):
        torhid.read(tmp_path)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("lines", "encodings"),
    [
        ([b"Gru\xdf\x85 Ivo", b"sch\xf6n", b"\xfcber"], ["utf-8", "cp1252", "cp1252"]),
        (
            ["градё".encode()[:-1], "Hagel ü ö 🌨".encode()[:-2], "снег идёт".encode()],
            ["cp1252", "cp1252", "utf-8"],
        ),
        (["снегё".encode()[:-1], "град идёт".encode()], ["latin-1", "utf-8"]),
    ],
)
def test_a_line_that_was_decoded_otherwise_is_neither_doubled_nor_restored(lines, encodings, tmp_path):
    path = tmp_path / "posts.csv"
    path.write_bytes(b"\n".join([b"text", *lines, b""]))
    posts = [post(None, line.decode(each)) for line, each in zip(lines, encodings, strict=True)]
    caveats = ["posts.csv has lines that are not UTF-8, which were read as Western European."]
    write(tmp_path / "whole", posts, caveats=caveats)
    write(tmp_path / "less", posts, 0, caveats)
    import_posts(path, tmp_path / "whole")
    assert rows(tmp_path / "whole") == rows(path)
    assert import_posts(path, tmp_path / "less").removed == 1


@pytest.mark.slow
def test_a_last_line_whose_end_was_decoded_apart_is_not_doubled(tmp_path):
    path = tmp_path / "posts.csv"
    path.write_bytes("text\nsleet\ngrêle ici 🌨".encode()[:-2])
    write(tmp_path / "archive", [post(None, "sleet"), post(None, "grêle ici ðŸ")])
    import_posts(path, tmp_path / "archive")
    assert {row[1] for row in rows(tmp_path / "archive")} == {"sleet", "grêle ici \ufffd"}
