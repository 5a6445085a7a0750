"""Which column is which: by name, by cells, and with no header at all."""

from datetime import UTC, datetime

import pandas as pd
import pytest
from click.testing import CliRunner
from readers import writers
from readers.writers import json_lines, x_id

import torhid
from torhid import TorhidError
from torhid.cli.import_ import command as import_command

NOON = datetime(2024, 5, 17, 12, 5, tzinfo=UTC)
FIRST, SECOND = x_id(NOON, 1), x_id(NOON, 2)
FIELDS = ["id", "created_at", "author", "text"]
BOTH = [(FIRST, NOON, "ines", "Smoke over the ridge #fire"), (SECOND, NOON, "theo", "Wind")]


def said(archive):
    return " ".join(archive.notices)


@pytest.mark.parametrize("own", ["comment_id", "Reply ID", "cid", "pk"])
def test_comments_keep_their_own_ids(own, read):
    rows = "".join(f"{FIRST},{n},same person,well said {n}\n" for n in range(3))
    posts = read(f"post_id,{own},author,message\n{rows}").to_polars()
    assert posts["id"].to_list() == ["0", "1", "2"]
    assert posts["post_id"].to_list() == [FIRST] * 3


def test_a_post_among_its_comments_keeps_its_id(read):
    assert read("post_id,comment_id,message\n7,,Shelter open\n7,8,Thanks\n").to_polars()["id"].to_list() == [
        "7",
        "8",
    ]


def test_equal_replies_of_two_people_keep_their_own_ids(read):
    rows = "".join(f"{x_id(NOON, 9)},{own},{author},👏\n" for own, _, author, _ in BOTH)
    assert read(f"tweet_id,reply_tweet_id,user,text\n{rows}").to_polars()["id"].to_list() == [FIRST, SECOND]


def test_comments_without_ids_do_not_take_that_of_their_post(read):
    posts = read(f"video_id,author,text\n{FIRST},ines,first\n{FIRST},ines,second\n").to_polars()
    assert posts["id"].str.starts_with("text-").to_list() == [True, True]


@pytest.mark.parametrize(
    "header",
    ["Kennung;Verfasst;Nutzer;Wortlaut", "nr;Post Created;Owner Username;Text", "a;b;authorMeta.name;d"],
)
def test_columns_with_unknown_names_are_known_by_their_cells(header, read):
    rows = "".join(f"{i};17.05.2024 12:05;{author};{text}\n" for i, _, author, text in BOTH)
    assert read(f"{header}\n{rows}").read(FIELDS).rows() == BOTH


def test_the_time_is_that_of_the_post_and_not_of_its_account_or_collection(read):
    archive = read(
        "Account Created,scrapedAt,Day,Sent,text\n"
        "2010-01-01 10:00,2025-01-01 10:00,2024-05-17,2024-05-17 12:05,a\n"
    )
    assert archive.read(["created_at", "Sent"]).row(0) == (NOON, "2024-05-17 12:05")
    assert "Columns taken: text 'text', id none, time 'Sent', author none." in archive.notices


def test_a_column_called_time_that_holds_none_gives_way(read):
    assert read("time,Gesendet,text\n31,2024-05-17 12:05,a\n").read(["created_at"]).item() == NOON


def test_a_read_says_when_it_found_no_time(read):
    assert "No time was found for 2 posts" in said(read("id,text\n1,a\n2,b\n"))
    assert "No time" not in said(read("id,text,date\n1,a,2024-05-17\n"))


def test_a_table_of_accounts_is_not_one_of_posts(read):
    with pytest.raises(TorhidError, match="no text column"):
        read("id,created_at,description\n1,2024-05-17,Nurse and mother of two #health\n")


def test_a_streams_messages_are_not_posts(read):
    notice = {"at": "2024-05-17T12:05:00Z", "what": "The connection was closed by the server"}
    archive = read(json_lines([writers.v1(writers.posts_of(["a"])[0]), notice]), "stream.jsonl")
    assert (len(archive), archive.account.not_posts) == (1, 1)


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize("name", ["posts.csv", "posts.txt"])
@pytest.mark.parametrize("time", ["2024-05-17 12:05:00", "Fri May 17 12:05:00 +0000 2024", "1715947500"])
def test_a_table_needs_no_header(separator, name, time, read):
    content = "".join(separator.join([i, time, author, text]) + "\n" for i, _, author, text in BOTH)
    assert read(content, name).read(FIELDS).rows() == BOTH


@pytest.mark.parametrize("above", ["sep=,\n", "Fire posts,,,\n\n", "# Source: a survey\n"])
@pytest.mark.parametrize("header", ["", "Kennung,Verfasst,Nutzer,Wortlaut\n"])
def test_a_title_may_stand_above_unknown_names_or_none(above, header, read):
    rows = "".join(f"{i}, 2024-05-17 12:05, {author}, {text}\n" for i, _, author, text in BOTH)
    assert read(above + (header + rows).replace(", ", ",")).read(FIELDS).rows() == BOTH
    assert read(rows).read(FIELDS).rows() == BOTH


def test_a_workbook_and_a_dataframe_need_no_header(read):
    rows = [[i, time.replace(tzinfo=None), author, text] for i, time, author, text in BOTH]
    assert read(writers.xlsx(rows), "posts.xlsx").read(FIELDS).rows() == BOTH
    assert torhid.read(pd.DataFrame(rows)).read(FIELDS).rows() == BOTH


def test_the_last_column_of_a_headerless_file_may_hold_anything(read, any_blocks):
    texts = ["Flu | what to know", '"Wash hands" says nurse', '"Never closed', "plain words", 'a 5" cut'] * 3
    lines = [f"{x_id(NOON, n)}|Fri May 17 12:05:00 +0000 2024|{text}\r\n" for n, text in enumerate(texts)]
    assert read("".join(lines), "news.txt").to_polars()["text"].to_list() == texts


def test_a_header_can_be_declared(read, tmp_path):
    content = "ines,Smoke\ntheo,Wind\n"
    archive = read(content, header=["author", "text"])
    assert archive.read(["author", "text"]).rows() == [("ines", "Smoke"), ("theo", "Wind")]
    assert torhid.read(archive.origins, **archive.options).digest() == archive.digest()
    assert len(read(content, header=False, text_column="2")) == 2
    assert len(read("1,2024\n2,Wind\n", "other.csv", header=True, text_column="2024")) == 1
    arguments = [str(tmp_path / "posts.csv"), "--archive", str(tmp_path / "a"), "--header", "author,text"]
    assert "holds 2 posts" in CliRunner().invoke(import_command, arguments).output


@pytest.mark.parametrize("place", [0, 2])
def test_a_line_that_starts_like_a_header_is_still_a_post(place, read):
    lines = ["Hot, dry", "Smoke, ash #fire", "Wind, rising", "Out, now"]
    lines.insert(place, "message, then call us")
    assert read("\n".join(lines), "posts.txt").to_polars()["text"].to_list() == lines


@pytest.mark.parametrize("separator", "\t ")
def test_rs_row_names_shift_nothing(separator, read):
    content = '"id"_"text"_"author"\n"1"_71_"Smoke #fire"_"ines"\n"2"_72_"Wind"_"theo"\n'.replace(
        "_", separator
    )
    rows = read(content, "table.txt").read(["id", "text", "author"]).rows()
    assert rows == [("71", "Smoke #fire", "ines"), ("72", "Wind", "theo")]


def test_reddits_titles_are_part_of_the_text(read):
    records = [
        {"id": "a", "author": "ines", "title": "Fire map", "selftext": ""},
        {"id": "b", "author": "[deleted]", "title": "Any masks?", "selftext": "[removed]"},
        {"id": "c", "author": "theo", "title": "Shelter", "selftext": "Open all night"},
        {"id": "d", "author": "theo", "body": "Thanks"},
        {"id": "e", "author": "theo", "body": "[deleted]"},
    ]
    assert read(json_lines(records), "dump.jsonl").read(["text", "author"]).rows() == [
        ("Fire map", "ines"),
        ("Any masks?", None),
        ("Shelter\n\nOpen all night", "theo"),
        ("Thanks", "theo"),
    ]


def test_the_title_of_a_commented_page_is_not(read):
    content = "title,body\n" + "".join(f"Fire map,comment {n}\n" for n in range(3))
    assert read(content).to_polars()["text"][0] == "comment 0"


def test_nodexl_gives_each_tweet_once(read):
    header = [
        "Vertex 1",
        "Vertex 2",
        "ID",
        "Relationship Date (UTC)",
        "Tweet",
        "Tweet Date (UTC)",
        "Imported ID",
    ]
    edges = [
        [author, other, number, "2020-01-01 00:00", text, "2024-05-17 12:05", i]
        for i, _, author, text in BOTH
        for number, other in enumerate(["one", "two"])
    ]
    archive = read(
        writers.xlsx([["", "", "Other Columns"], header, *edges]), "graph.xlsx", timezone="Asia/Tokyo"
    )
    assert archive.read(FIELDS).rows() == BOTH


@pytest.mark.parametrize(
    "cell",
    [
        "#Fire #ash",
        "['Fire', 'ash']",
        'c(""Fire"", ""ash"")',
        "Fire|ash",
        "[{'text': 'Fire', 'indices': [0, 5]}, {'text': 'ash', 'indices': [6, 9]}]",
    ],
)
def test_a_column_of_hashtags_counts_once(cell, read):
    archive = read(f'text,Hashtags\nSmoke #fire,"{cell}"\nWind,[]\nRain,NA\n')
    assert archive.tokens().lists().to_list() == [["smoke", "#fire", "#ash"], ["wind"], ["rain"]]
