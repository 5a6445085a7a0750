import csv
import zipfile
from datetime import UTC, date, datetime, timedelta

import polars as pl
import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

import torhid
from torhid import TorhidError
from torhid.export.posts import write_posts
from torhid.posts import SCHEMA
from torhid.spreadsheet import restore, write_csv, write_xlsx

AWKWARD = [
    '=HYPERLINK("http://example.org") #flood',
    "@user #flood",
    " +1 #flood",
    "-5 °C à São Paulo #flood",
    "'=quoted already #flood",
    'first\r\nsecond #Flood\n"third", \\n',
    "written as &amp;amp; #flood <img onerror=x> $\\frac$",
    "\t#flood \x08",
    "sad;=1+1;x #flood\n- and;'=2",
    "<r>1 < 2 & #flood</r>",
]
pieces = st.sampled_from([*"=+-@'\",;\t\r\n ＝\\", "&amp;", "\\n", "null", "NA", "1e5", "\ufeff"])
cells = st.lists(pieces | st.text(st.characters(codec="utf-8"), max_size=4), max_size=5).map("".join)
seeded = settings(
    derandomize=True, max_examples=25, deadline=None, suppress_health_check=list(HealthCheck), database=None
)


def rows_of(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def posts_of(source):
    return torhid.read(source).to_polars().select(*SCHEMA).sort("id")


@pytest.mark.slow
@seeded
@given(st.lists(st.tuples(cells, cells), min_size=1, max_size=6))
def test_any_cells_are_no_formulas_and_come_back(tmp_path, rows):
    table = pl.DataFrame(rows, ["id", "=header"], orient="row")
    write_csv(table, tmp_path / "t.csv")
    assert not any(
        cell.lstrip().startswith(tuple("=+-@＝")) for row in rows_of(tmp_path / "t.csv") for cell in row
    )
    assert_frame_equal(restore(pl.read_csv(tmp_path / "t.csv", infer_schema=False)), table)


@pytest.mark.slow
@settings(seeded, max_examples=150)
@given(st.lists(st.tuples(cells, cells), min_size=1, max_size=6))
@example([("1", "sad;=1+1;x"), ("2", 'a;"=1+1"'), ("3", "list:\n-2+3"), ("4", "a\t@SUM(1); +1;'=1")])
@example([(";=", "")])
def test_no_cell_is_a_formula_under_another_separator(tmp_path, rows):
    table = pl.DataFrame(rows, ["id", "a;=header"], orient="row")
    write_csv(table, tmp_path / "t.csv")
    for separator in ";\t":
        with (tmp_path / "t.csv").open(encoding="utf-8-sig", newline="") as file:
            found = [cell for row in csv.reader(file, delimiter=separator) for cell in row]
        assert not any(cell.lstrip(" ").startswith(tuple("=+-@＝")) for cell in found)
    assert_frame_equal(restore(pl.read_csv(tmp_path / "t.csv", infer_schema=False)), table)


@pytest.mark.slow
@seeded
@given(
    st.lists(
        st.fixed_dictionaries(
            {
                "text": cells.map(lambda text: f"{text} #flood {text}"),
                "created_at": st.none()
                | st.datetimes(datetime(2006, 1, 1), datetime(2099, 1, 1), timezones=st.just(UTC)),
                "author": st.none() | st.sampled_from(["ann", "NA", "-x-", "007", "é@example.org"]),
                "is_retweet": st.none() | st.booleans(),
                "tags": st.none() | st.just(["sähkö", "null"]),
            }
        ),
        min_size=1,
        max_size=5,
    )
)
def test_any_posts_read_back_the_same(tmp_path, topic_of, posts):
    columns = pl.DataFrame(posts, {name: SCHEMA[name] for name in posts[0]}).to_dict()
    topic = topic_of(columns.pop("text"), **columns)
    write_posts(topic.post_batches(), tmp_path)
    for name in ("posts.parquet", "posts.csv"):
        assert_frame_equal(posts_of(tmp_path / name), topic.archive.to_polars().sort("id"))


@pytest.mark.parametrize("name", ["posts.parquet", "posts.csv", "posts.xlsx"])
def test_awkward_posts_read_back_the_same(tmp_path, topic_of, plain_pages, name):
    topic = topic_of(AWKWARD)
    topic.save(tmp_path, xlsx=True)
    assert_frame_equal(posts_of(tmp_path / name), topic.archive.to_polars())


def test_ids_survive_a_spreadsheet_that_rounds_them(tmp_path, topic_of, plain_pages):
    topic = topic_of(AWKWARD[:4])
    header, *rows = rows_of(topic.save(tmp_path) / "posts.csv")
    with (tmp_path / "saved.csv").open("w", encoding="cp1252", newline="") as file:
        csv.writer(file, delimiter=";").writerows([header, *(["1,61235E+18", *row[1:]] for row in rows)])
    assert_frame_equal(posts_of(tmp_path / "saved.csv"), topic.archive.to_polars())


def test_no_table_of_an_export_holds_a_formula(tmp_path, topic_of, plain_pages):
    topic_of([f"{text} #river" for text in AWKWARD]).save(tmp_path, xlsx=True)
    for name in ("posts.csv", "hashtags.csv"):
        assert (tmp_path / name).read_bytes().startswith(b"\xef\xbb\xbf")
        found = [cell for row in rows_of(tmp_path / name) for cell in row]
        assert any(cell.startswith("'") for cell in found)
        assert not any(cell.lstrip().startswith(tuple("=+-@")) for cell in found)
    sheet = zipfile.ZipFile(tmp_path / "posts.xlsx").read("xl/worksheets/sheet1.xml").decode()
    assert "<t>=HYPERLINK(" in sheet
    assert "<t>1612345678901234567</t>" in sheet
    assert "<f>" not in sheet


def test_extra_columns_of_any_type_are_exact_in_parquet_and_written_elsewhere(
    tmp_path, topic_of, plain_pages
):
    extra = {
        "account": [1612345678901234567],
        "share": [float("nan")],
        "change": [-2],
        "day": [date(2026, 3, 1)],
        "wait": [timedelta(hours=1)],
        "links": [["=a", "b c"]],
        "place": [{"city": "Lyon"}],
        "raw": [b"\x00"],
        "mood": pl.Series(["=calm"], dtype=pl.Categorical),
    }
    topic_of(["#flood"], **extra).save(tmp_path, xlsx=True)
    assert_frame_equal(pl.read_parquet(tmp_path / "posts.parquet").select(*extra), pl.DataFrame(extra))
    written = dict(zip(*rows_of(tmp_path / "posts.csv"), strict=True))
    assert [written[name] for name in ("change", "links", "mood")] == ["-2", '["=a","b c"]', "'=calm"]
    assert pl.read_excel(tmp_path / "posts.xlsx")["account"].to_list() == ["1612345678901234567"]


def test_what_a_sheet_would_cut_is_refused(tmp_path):
    with pytest.raises(TorhidError, match="32,767 characters"):
        write_xlsx({"posts": pl.DataFrame({"text": ["x" * 40_000]})}, tmp_path / "t.xlsx")
    with pytest.raises(TorhidError, match="1,048,575 rows"):
        write_xlsx({"posts": pl.select(n=pl.int_range(1_048_576))}, tmp_path / "t.xlsx")
