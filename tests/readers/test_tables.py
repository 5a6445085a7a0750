"""Tables as people save them."""

from datetime import UTC, datetime, timedelta

import pandas as pd
import polars as pl
import pytest
from readers import writers
from readers.writers import START, x_id

import torhid
from torhid import TorhidError
from torhid.readers.delimited import read_table

CLEAN = 'id,text,created_at,likes\n1,"Rain, again",2026-03-14 09:30,4\n2,Sun,2026-03-02 10:00,\n'
MOMENT = datetime(2026, 3, 14, 9, 30, tzinfo=UTC)


def column(archive, name):
    return archive.to_polars()[name].to_list()


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\r\r\n"),
        CLEAN.rstrip(),
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace("\n", "\n\n,,,\n  \n"),
        CLEAN.replace("10:00,", "10:00"),
        CLEAN.replace("id,text,created_at", " ID ,Text,Created At"),
        CLEAN + CLEAN,
        "Flood posts, March\n,,,\n# exported by a tool\n\n" + CLEAN,
        'id, text, created_at, likes\n1, "Rain, again", 2026-03-14 09:30, 4\n2, Sun, 2026-03-02 10:00, \n',
        "sep=;\nid;text;created_at;likes\n1;Rain, again;14.03.2026 09:30;4\n2;Sun;02.03.2026 10:00;\n",
        "id|text|created_at|likes\n1.0|Rain, again|3/14/26 9:30 AM|4\n2.0|Sun|3/2/26 10:00 AM|\n",
        "likes\ttime\tdate\ttext\tid\n4\t09:30\t14/03/2026\tRain, again\t'1\n"
        '\t10:00\t02/03/2026\tSun\t="2"\n',
    ],
)
def test_a_saved_table_gives_the_same_posts(saved, read, any_blocks):
    archive = read(saved)
    assert archive.to_polars().equals(read(CLEAN, "clean.csv").to_polars())
    assert archive.account.rejected == []


@pytest.mark.parametrize("columns", ["id text", "text id", "id text author", "id author text"])
def test_a_lone_carriage_return_without_quotes_stays_in_its_post(columns, read, any_blocks):
    texts = ["Rain", "River is up\r#flood\r\rstay home", "Sun, at last\rand dry", "Wind\r2024", "Snow"]
    posts = pd.DataFrame({"id": list("12345"), "text": texts, "author": list("abcde")})
    # As pandas writes it on Python 3.11.
    saved = posts[columns.split()].replace("\r", "¶", regex=True).to_csv(index=False, lineterminator="\n")
    archive = read(saved.replace("¶", "\r"))
    assert column(archive, "text") == [text.replace("\r", "\n") for text in texts]
    assert archive.account.rejected == []


@pytest.mark.parametrize(
    "written",
    [
        *(
            "2026-03-14T09:30:00Z",
            "2026-03-14 11:30:00+02:00",
            "2026-03-14T15:00:00.000+0530",
            "2026/03/14 09:30",
        ),
        *("2026-03-14 09:30:00 UTC", "2026-03-14 10:30:00 CET", "Sat Mar 14 09:30:00 +0000 2026"),
        *("Sat, 14 Mar 2026 09:30:00 GMT", "March 14, 2026 9:30 am", "14 Mar 2026 09:30", "14-Mar-26 09:30"),
        *("Mar 14, 2026 · 9:30 AM UTC", "14-03-2026 09:30", "1773480600", "1773480600000", "46095.395833"),
        *("Sat Mar 14 2026 10:30:00 GMT+0100", "20260314T093000Z", " 2026-03-14T09:30:00.000000000 "),
    ],
)
def test_a_time_reads_in_any_spelling(written, read):
    assert column(read(f'text,date\na,"{written}"\n'), "created_at") == [MOMENT]


@pytest.mark.parametrize(
    "written", ["yesterday", "12", "March 2026", "2026-03-14 09:30 IST", "2026-13-45", "1.77E+12"]
)
def test_an_unreadable_time_is_reported_and_its_post_kept(written, read):
    archive = read(f"text,date\na,2026-03-14T09:30Z\nb,{written}\n")
    assert column(archive, "created_at") == [MOMENT, None]
    assert f"{written!r} on line 3" in " ".join(archive.notices)


def test_times_without_a_zone_take_the_one_given(read):
    archive = read("text,date\na,2026-03-14 05:30\nb,2026-03-14T09:30Z\n", timezone="America/New_York")
    assert column(archive, "created_at") == [MOMENT, MOMENT]
    assert "America/New_York" in " ".join(archive.notices)


@pytest.mark.slow
def test_day_or_month_first_is_asked_for_only_if_nothing_tells(read, any_blocks):
    ambiguous = "text,date\n" + "a,01/02/2026\n" * 30
    with pytest.raises(TorhidError, match=r"'01/02/2026'.*--day-first"):
        read(ambiguous)
    assert column(read(ambiguous, day_first=True), "created_at")[0].month == 2
    assert column(read(ambiguous, day_first=False), "created_at")[0].month == 1
    assert column(read(ambiguous + "b,25/02/2026\n"), "created_at")[0].month == 2
    assert column(read(ambiguous + "b,01/25/2026\n"), "created_at")[0].month == 1
    damaged = f"text,date,id\na,01/03/2023,{float(x_id(START)):.5E}\n"
    assert column(read(damaged), "created_at") == [START]


def test_dates_in_both_orders_are_an_error(read):
    with pytest.raises(TorhidError, match="day or the month first"):
        read("text,date\na,25/02/2026\nb,02/25/2026\n")


def test_two_likely_text_columns_need_a_choice(read):
    content = "text,Body\nshort,a longer one\n"
    with pytest.raises(TorhidError, match=r"'text' and 'Body'.*--text-column"):
        read(content)
    assert read(content, text_column="body").read(["text", "source_text"]).row(0) == ("a longer one", "short")
    assert column(read("text,body\na,\n,b\nc,c\n"), "text") == ["a", "b", "c"]
    assert column(read("text,full_text\ncut…,whole\nshort,\n"), "text") == ["whole", "short"]


def test_named_columns_are_used(read):
    options = {"text_column": "was", "id_column": "nr", "time_column": "wann", "author_column": "wer"}
    archive = read("Umfrage\nnr;was;wann;wer\n7;Regen;2026-03-14T09:30Z;@ann\n", **options)
    assert archive.read(["id", "text", "created_at", "author"]).row(0) == ("7", "Regen", MOMENT, "ann")
    assert torhid.read(archive.origins, **archive.options).digest() == archive.digest()
    with pytest.raises(TorhidError, match=r"no column 'who'\. It has 'id'"):
        read(CLEAN, author_column="who")


def test_other_columns_are_kept_even_if_named_like_ours(read):
    posts = read("tweet_id,id,text,score,tags,zip\n5,a,hi,9,red,007\n").to_polars()
    kept = {
        "id": "5",
        "source_id": "a",
        "source_score": "9",
        "source_tags": "red",
        "zip": "007",
        "tags": None,
    }
    assert posts.select(list(kept)).row(0, named=True) == kept


def test_bad_rows_are_rejected_with_their_lines(read, any_blocks):
    archive = read(
        'id,text,n\n1,"two\nlines",1\n2,too,many,cells\n3,"never closed,3\n4,plain,4\n'
        '5,"said "hi", then left",5\n'
        '6,5" of rain,6\n7,,7\n8,"stops mid'
    )
    assert column(archive, "text") == ["two\nlines", "plain", 'said "hi", then left', '5" of rain']
    assert [each.line for each in archive.account.rejected] == [4, 5, 10]
    assert (archive.account.read, archive.account.not_posts) == (8, 1)


def test_tsv_needs_no_quoting_and_one_column_needs_no_separator(read):
    assert column(read('id\ttext\n1\t"Go" she said\n2\t"open\n3\tend\n', "a.tsv"), "text") == [
        '"Go" she said',
        '"open',
        "end",
    ]
    assert column(read('text\nrain, then sun\n"a ""b"""\n'), "text") == ["rain, then sun", 'a "b"']


def test_a_workbook_may_have_titles_dates_and_other_sheets(read, tmp_path):
    from xlsxwriter import Workbook

    with Workbook(tmp_path / "book.xlsx", {"default_date_format": "d/m/yy"}) as book:
        book.add_worksheet("Notes").write(0, 0, "Read me")
        book.add_worksheet("Empty")
        for number, name in enumerate(["March", "April"]):
            sheet = book.add_worksheet(name)
            sheet.write(2, 1, "Flood posts")
            sheet.write_row(4, 1, ["ID", "Tweet", "Date", "likes"])
            sheet.write_row(6, 1, [number, name, MOMENT.replace(tzinfo=None), 3])
    posts = torhid.read(tmp_path / "book.xlsx").read(["id", "text", "created_at", "likes"])
    assert posts.rows() == [("0", "March", MOMENT, 3), ("1", "April", MOMENT, 3)]


def test_dataframes_of_both_kinds_keep_their_types():
    frame = pd.DataFrame(
        {
            "Text": ["a", None, "c"],
            "date": pd.to_datetime(["2026-03-14 10:30", None, None]).tz_localize("Europe/Paris"),
            "likes": [1.5, 2, None],
            "kind": pd.Categorical(["x", "y", "x"]),
            7: [1, "mixed", {"a": 1}],
        },
        index=pd.Index([1.0, 2.0, 3.0], name="id"),
    )
    columns = ["id", "text", "created_at", "likes", "kind", "7"]
    rows = [("1", "a", MOMENT, 1.5, "x", "1"), ("3", "c", None, None, "x", '{"a":1}')]
    assert torhid.read(frame).read(columns).rows() == rows
    again = pl.DataFrame(rows, schema=columns, orient="row")
    assert torhid.read(again).read(columns).rows() == torhid.read(again.lazy()).read(columns).rows() == rows


def ids_table(ids, name="id", extra=""):
    return f"{name},text{extra and ',platform'}\n" + "".join(f"{each},post {each}{extra}\n" for each in ids)


def test_times_come_from_intact_x_ids(read):
    for name in ("id", "tweet id"):
        assert column(read(ids_table([x_id(START)], name)), "created_at") == [START]
    assert column(read(ids_table([x_id(START)]), platform="weibo"), "created_at") == [None]


MILLISECONDS = [int((START + timedelta(hours=hours)).timestamp() * 1000) for hours in range(40)]


@pytest.mark.parametrize(
    "content",
    [
        ids_table([1, 2, 3]),
        ids_table([1, 2, 3], "tweet_id"),
        ids_table(time << 16 for time in MILLISECONDS),
        ids_table(time // 1000 << 32 for time in MILLISECONDS),
        ids_table((time - 1_494_220_021_721 << 23) + time * 7919 % 4093 for time in MILLISECONDS),
        ids_table([x_id(START)], extra=",Instagram"),
        ids_table([x_id(START)], "toot_id"),
    ],
    ids=[
        "row numbers",
        "row numbers named as tweets",
        "Mastodon",
        "TikTok",
        "Instagram",
        "platform",
        "column name",
    ],
)
def test_times_never_come_from_other_ids(content, read):
    assert set(column(read(content), "created_at")) == {None}


def test_another_encoding_can_be_named(read):
    content = "id,text\n1,Наводнение\n".encode("cp1251")
    assert "--encoding" in " ".join(read(content).notices)
    assert column(read(content, encoding="cp1251"), "text") == ["Наводнение"]


def test_a_numeric_author_column_is_not_read_as_floats(read):
    assert column(read(writers.xlsx([["text", "user_id"], ["a", 12], ["b", None]])), "author") == ["12", None]


def test_a_two_digit_year_and_half_an_emoji_in_a_dataframe():
    frame = pd.DataFrame({"text": ["cut \ud83d"], "date": ["13/01/99"]}, dtype=object)
    assert torhid.read(frame).read(["text", "created_at"]).row(0) == (
        "cut \ufffd",
        datetime(1999, 1, 13, tzinfo=UTC),
    )


def test_read_table_gives_bare_cells_or_names_the_bad_line(tmp_path):
    path = tmp_path / "seeds.csv"
    path.write_text("Seed;Hashtag\nflood;007\n")
    assert read_table(path).rows(named=True) == [{"Seed": "flood", "Hashtag": "007"}]
    for content, message in [("a;b\n1;2\n1;2;3\n", "line 3"), ("", "is empty")]:
        path.write_text(content)
        with pytest.raises(TorhidError, match=message):
            read_table(path)
