"""Faults that other tools made in reading, one test for each kind."""

import time
from datetime import UTC, datetime

import pandas as pd
import pytest
from readers import writers
from readers.writers import json_lines, posts_of, table

import torhid
from torhid.spreadsheet import write_csv

LONG = "1612345678901234567"


def column(archive, name):
    return archive.to_pandas()[name].tolist()


def of_texts(read, *texts):
    return read(table({"id": number, "text": text} for number, text in enumerate(texts)))


@pytest.mark.parametrize(
    "content",
    [
        f"id,text,reply_to\n{LONG},a,{LONG}\n,b,\n",
        json_lines([{"id": int(LONG), "text": "a", "reply_to": int(LONG)}, {"id": None, "text": "b"}]),
        writers.xlsx([["id", "text", "reply_to"], [LONG, "a", LONG], [None, "b", None]]),
    ],
    ids=["csv", "json", "xlsx"],
)
def test_an_id_beside_a_blank_stays_exact(content, read):
    archive = read(content, "posts.dat")
    assert column(archive, "id")[0] == column(archive, "reply_to")[0] == LONG
    assert column(archive, "id")[1].startswith("text-")


@pytest.mark.parametrize("kind", ["Int64", object])
def test_a_dataframe_id_beside_a_blank_stays_exact(kind):
    frame = pd.DataFrame({"id": pd.Series([int(LONG), None], dtype=kind), "text": ["a", "b"]})
    assert column(torhid.read(frame), "id")[0] == LONG


@pytest.mark.parametrize(
    "content",
    [
        "id,text\n1.61235E+18,first\n1.61235E+18,second\n",
        "id;text\n1,61235E+18;first\n1,61235E+18;second\n",
        json_lines({"id": float(LONG), "text": text} for text in ("first", "second")),
        writers.xlsx([["id", "text"], [float(LONG), "first"], [float(LONG), "second"]]),
        writers.xlsx([["id", "text"], [float(LONG), "first"], [float(LONG), "second"], ["abc", None]]),
    ],
    ids=["csv", "decimal comma", "json", "xlsx", "xlsx, mixed"],
)
def test_posts_with_ids_that_a_spreadsheet_damaged_are_both_kept(content, read):
    archive = read(content, "posts.dat")
    assert column(archive, "text") == ["first", "second"]
    assert all(each.startswith("text-") for each in column(archive, "id"))
    assert sum("2 ids were damaged" in notice for notice in archive.notices) == 1
    assert archive.to_polars()["created_at"].count() == 0


def test_tags_are_whole_across_combining_marks(read):
    archive = of_texts(read, "#टीकाकरण आज #น้ำท่วม")
    assert len(column(archive, "hashtags")[0]) == 2
    assert archive.count("#टीकाकरण") == archive.count("#น้ำท่วม") == 1
    assert archive.count("#टीक") == archive.count("#น้") == 0


def test_a_full_width_sign_makes_the_same_tag(read):
    assert column(of_texts(read, "避難して！＃地震 #がんばろ～", "#地震"), "hashtags") == [
        ["地震", "がんばろ～"],
        ["地震"],
    ]


def test_turkish_capitals_make_one_tag(read):
    assert column(of_texts(read, "#İZMİR", "#İzmir", "#izmir"), "hashtags") == [["izmir"]] * 3


def test_a_cut_tag_is_dropped_when_the_original_is_not_at_hand(read):
    archive = of_texts(read, "RT @nurse_odile: #Lyon clinic on Saturday #FluSh…")
    assert column(archive, "hashtags") == [["lyon"]]


def test_entities_are_decoded_once_and_links_are_unharmed(read):
    archive = of_texts(
        read, "Food &amp; water, it&#39;s free #Relief", "&amp;lt; https://a.example/?a=1&copy=2"
    )
    assert column(archive, "text") == [
        "Food & water, it's free #Relief",
        "&lt; https://a.example/?a=1&copy=2",
    ]
    assert column(archive, "hashtags")[0] == ["relief"]
    assert archive.count("amp") == 0


def test_a_post_over_three_lines_is_one_post_also_after_export(read, tmp_path):
    archive = read('id,text\r\n1,"Water\r\n#Flood\r\nrising"\r\n')
    write_csv(archive.to_polars(), tmp_path / "out.csv")
    for each in (archive, torhid.read(tmp_path / "out.csv")):
        assert (column(each, "text"), column(each, "hashtags")) == (["Water\n#Flood\nrising"], [["flood"]])


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16-le", "utf-16-be", "cp1252"])
@pytest.mark.parametrize("name", ["CSV", "JSON lines"])
def test_an_encoding_gives_the_same_posts(encoding, name, read, any_blocks):
    texts = ["São João – “chuva” €5 #Inundação", "Café"] + ["😊 " * 30] * (encoding != "cp1252")
    clean = writers.WRITERS[name].write(posts_of(texts))
    saved = ("\ufeff" * ("16" in encoding) + clean.decode()).encode(encoding)
    assert read(saved, "saved.dat").to_polars().equals(read(clean, "clean.dat").to_polars())


def test_a_line_that_stops_short_costs_only_itself(read, any_blocks):
    rows = [{"id": number, "text": f"café {number}"} for number in range(5)]
    rows[1]["surprise"] = {"deep": [1]}
    archive = read(json_lines(rows)[:-6], "posts.jsonl")
    account = archive.account
    assert column(archive, "text") == [f"café {number}" for number in range(4)]
    assert any("posts.jsonl, line 5" in notice for notice in archive.notices)
    assert (account.read, account.kept, len(account.rejected)) == (5, 4, 1)


def test_a_seed_matches_whole_tokens_only(read):
    archive = of_texts(read, "#Gundam Influencer")
    assert archive.count("#gun") == archive.count("flu") == 0


@pytest.mark.parametrize("zone", ["Asia/Tokyo", "America/Los_Angeles"])
def test_a_window_is_in_utc_on_any_machine(zone, read, monkeypatch):
    content = "text,created_at\nout,2026-03-01T00:30+02:00\nin,2026-03-01 00:30\nuntimed,\n"
    with monkeypatch.context() as patch:
        patch.setenv("TZ", zone)
        time.tzset()
        archive = read(content, since="2026-03-01")
    time.tzset()
    assert archive.read(["text", "created_at"]).rows() == [("in", datetime(2026, 3, 1, 0, 30, tzinfo=UTC))]
    said = " ".join(archive.notices)
    assert "taken as UTC" in said
    assert "left out 1 post" in said


@pytest.mark.parametrize("name", ["CSV", "xlsx", "JSON lines"])
def test_null_and_na_are_text(name, read):
    texts = ["null", "NA", "nan", "#null #NA #nan"]
    for some in (texts, texts[:3]):
        archive = read(writers.WRITERS[name].write(posts_of(some)), "posts.dat")
        assert column(archive, "text") == some
    assert archive.count("nan") == 1


def test_mastodons_tag_list_adds_no_second_tag_and_a_keycap_is_none(read):
    status = writers.mastodon(posts_of(["#Sähkö on poikki #️⃣"])[0]) | {"tags": [{"name": "sahko"}]}
    assert column(read(json_lines([status]), "toots.json"), "hashtags") == [["sähkö"]]


def test_formulas_markup_and_control_characters_are_read_as_text(read):
    texts = [
        '=HYPERLINK("http://a.example")',
        "@user hi",
        "<img onerror=alert(1)>",
        r"$\frac$",
        "a\x08b\x00c",
    ]
    archive = of_texts(read, *texts)
    assert column(archive, "text") == texts
    assert "<img" not in archive._repr_html_()


def test_a_damaged_byte_garbles_no_other_line(tmp_path):
    path = tmp_path / "posts.csv"
    path.write_bytes("text\nSão #Inundação\n".encode() + b"caf\xe9\n" + "#地震 now\n".encode())
    assert torhid.read(path).to_polars()["text"].to_list() == ["São #Inundação", "café", "#地震 now"]
