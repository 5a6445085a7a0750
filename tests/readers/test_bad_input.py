"""Clear errors, stated limits, and damage that costs only what it touches."""

import gzip
import io
import zipfile

import orjson
import pytest
from readers import writers
from readers.writers import json_lines

import torhid
from torhid import TorhidError
from torhid.readers.options import MAX_TEXT

ROWS = [{"id": number, "text": f"post {number}"} for number in range(4)]


def zipped(name, content):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, content)
    return out.getvalue()


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        (b"", "a.csv", "is empty"),
        (b"\xef\xbb\xbf \n\n", "a.jsonl", "is empty"),
        (gzip.compress(b""), "a.gz", "is empty"),
        (b"id,text\n", "a.csv", "has no posts"),
        (b"[]", "a.json", "has no posts"),
        (b"a,b\n1,2\n", "a.csv", "no text column among 'a', 'b'.*--text-column"),
        (b"a\tb\n1\t2\n", "a.txt", "no text column"),
        (b'{"a": 1}\n', "a.jsonl", "no text column among 'a'"),
        (b'{"text": "stops', "a.jsonl", "no posts. Line 1 was rejected"),
        (b"not json", "a.json", "no JSON objects"),
        (writers.xlsx([["a"], [1]]), "a.xlsx", "no text column"),
        (writers.xlsx([]), "a.xlsx", "no text column"),
        (b"PAR1 and then nothing", "a.parquet", "damaged Parquet"),
        (b"PK\x03\x04 and then nothing", "a.xlsx", "damaged workbook"),
        (b"\x1f\x8b and then nothing", "a.gz", "damaged"),
        (zipped("tweets.js", "[]"), "a.zip", "Unpack it"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(32)) * 9, "a.png", "not in a format"),
        (b"<!DOCTYPE html><html>Sign in</html>", "a.csv", "not in a format"),
        (",".join(["text", *map(str, range(2100))]) + "\n" + "a," * 2100 + "a\n", "a.csv", "2,000 columns"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_a_bad_file_gets_one_clear_sentence(content, name, message, read):
    with pytest.raises(TorhidError, match=message) as error:
        read(content, name)
    assert name in str(error.value)
    assert "\n" not in str(error.value)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"timezone": "Mars/Base"}, "not a time zone"),
        ({"encoding": "klingon"}, "not an encoding"),
        ({"encoding": "hex"}, "not an encoding"),
        ({"day_first": "yes"}, "True or False"),
        ({"since": "last week"}, "as a time"),
        ({"since": "2026-03-02", "until": "2026-03-01"}, "must be before"),
    ],
)
def test_a_bad_option_is_named(options, message, read):
    with pytest.raises(TorhidError, match=message):
        read("text\na\n", **options)


@pytest.mark.parametrize(
    "source", ["missing.csv", "*.nothing", "", "a text and not a path " * 30, [], None, 5]
)
def test_what_names_nothing_is_an_error(source):
    with pytest.raises(TorhidError):
        torhid.read(source)


@pytest.mark.parametrize(
    "content",
    [gzip.compress(b"a\n" * 30_000_000, 4), zipped("xl/worksheets/sheet1.xml", b" " * 40_000_000)],
    ids=["gzip", "xlsx"],
)
def test_a_file_that_inflates_past_the_limit_is_refused(content, read):
    with pytest.raises(TorhidError, match="unpacks to over"):
        read(content, "posts.txt")


@pytest.mark.parametrize("start", ['{"text": "', '[{"text": "', "id,text\n1,", ""])
def test_a_record_past_the_limit_is_refused(start, read, monkeypatch):
    monkeypatch.setattr("torhid.readers.streams.MAX_RECORD", 1_000_000)
    monkeypatch.setattr("torhid.readers.streams.BLOCK", 100_000)
    with pytest.raises(TorhidError, match="a record of over"):
        read(gzip.compress((start + "a" * 3_000_000).encode()), "posts.dat")


@pytest.mark.parametrize("name", ["CSV", "JSON lines", "X v1.1 lines", "Parquet"])
def test_a_text_past_the_limit_is_rejected_with_its_line(name, read):
    archive = read(
        writers.WRITERS[name].write(writers.posts_of(["a", "b" * (MAX_TEXT + 1), "c"])), "posts.dat"
    )
    ((_, line, reason),) = archive.account.rejected
    assert (len(archive), line) == (2, 3 if name == "CSV" else 2)
    assert "131,072" in reason


@pytest.mark.parametrize("depth", [150, 500, 100_000])
@pytest.mark.parametrize("marks", [("[", "]"), ('{"a":', "}")])
def test_deep_nesting_costs_only_its_line(depth, marks, read):
    deep = f'{{"text": "deep", "x": {marks[0] * depth}1{marks[1] * depth}}}\n'
    archive = read(json_lines(ROWS) + deep.encode(), "posts.jsonl")
    assert (len(archive), [each[1:] for each in archive.account.rejected]) == (
        4,
        [(5, "it is nested over 100 levels deep")],
    )


def test_a_broken_first_line_costs_only_itself(read):
    for content in (json_lines(ROWS)[5:], b'{"id": 0, "te\n' + json_lines(ROWS[1:])):
        archive = read(content, "posts.dat")
        assert (len(archive), [each.line for each in archive.account.rejected]) == (3, [1])


def test_a_broken_element_of_an_array_costs_only_itself(read, any_blocks):
    content = orjson.dumps(ROWS, option=orjson.OPT_INDENT_2).replace(b'"post 1"', b"oops")
    archive = read(content, "posts.json")
    assert (len(archive), [each.line for each in archive.account.rejected]) == (3, [6])


def test_an_array_that_is_cut_short_keeps_its_whole_elements(read):
    archive = read(orjson.dumps(ROWS)[:-9], "posts.json")
    assert (len(archive), len(archive.account.rejected)) == (3, 1)


def test_a_gzip_that_is_cut_short_keeps_its_whole_lines(read):
    packed = gzip.compress(writers.WRITERS["JSON lines"].write(writers.many_posts(500)))
    archive = read(packed[: len(packed) // 2], "posts.jsonl.gz")
    assert 200 < len(archive) < 300
    assert {each.line for each in archive.account.rejected} == {len(archive) + 1}
    assert archive.account.read == len(archive) + 1


def test_json_as_python_and_old_streams_wrote_it_is_read(read):
    content = '{"text": "cut \\ud83d", "n": NaN}\n{"text": "a\u2028b"}{"text": "whole \\ud83d\\ude0a"}\n\n'
    assert read(content, "posts.jsonl").to_polars()["text"].to_list() == [
        "cut \ufffd",
        "a\u2028b",
        "whole 😊",
    ]


def test_a_folder_skips_what_is_not_posts_and_says_so(tmp_path):
    files = {"a.csv": "text\na\n", "sub/b.txt": "b\n", "codes.csv": "x,y\n1,2\n", "README.txt": "Hi\n"}
    files |= {".hidden.txt": "no\n", "plot.png": "", "out/study.json": "{}", "out/posts.csv": "text\nno\n"}
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(content)
    (tmp_path / "sub" / "loop").symlink_to(tmp_path)
    archive = torhid.read(tmp_path)
    assert archive.to_polars()["text"].to_list() == ["a", "b"]
    assert archive.origins == [str(tmp_path / "a.csv"), str(tmp_path / "sub/b.txt")]
    assert "codes.csv has no text column" in " ".join(archive.notices)
    assert len(torhid.read(str(tmp_path / "*.csv"))) == 1
    (tmp_path / "a.csv").write_text("")
    with pytest.raises(TorhidError, match="None of the 2 files"):
        torhid.read(str(tmp_path / "*.csv"))


@pytest.mark.parametrize("line", ["later,rain came", "2 dead, 3 hurt", "#fire,help", "2020,a bad year"])
def test_a_texts_second_line_is_no_post(line, read):
    archive = read(f"id,text\n1712345678901234567,Smoke\n{line}\n1712345678901234568,Ash\n")
    assert archive.to_polars()["text"].to_list() == ["Smoke", "Ash"]
    assert [each.line for each in archive.account.rejected] == [3]
