"""One order for a column of dates, and zones however they are named."""

from datetime import UTC, datetime

import pytest
from readers import writers
from readers.writers import json_lines, x_id

import torhid
from torhid import TorhidError
from torhid.readers import frame_of
from torhid.rerunning import rerun
from torhid.topic.study import save_study

NOON = datetime(2024, 5, 17, 12, 5, tzinfo=UTC)


def days(read, *written, **options):
    archive = read("text\tdate\n" + "".join(f"a\t{each}\n" for each in written), "a.tsv", **options)
    return archive.to_polars()["created_at"].dt.to_string("%F").to_list()


@pytest.mark.parametrize(
    "shape", ["Fri {} 12:05", "Friday, {}", "vie. {} 12:05", "12:05 {}", "12:05 PM - {}", "'{}'", "{}T12:05"]
)
def test_a_column_has_one_order_whatever_surrounds_its_dates(shape, read):
    written = [shape.format(each) for each in ("03/05/2024", "17/05/2024")]
    assert days(read, *written) == days(read, *written, day_first=True) == ["2024-05-03", "2024-05-17"]


def test_a_date_that_contradicts_the_order_is_not_swapped(read):
    assert days(read, "03/05/2024", "05/17/2024", "05 06 2024", day_first=True) == ["2024-05-03", None, None]


def test_a_year_that_may_come_first_is_asked_about(read):
    with pytest.raises(TorhidError, match=r"'24-05-16'.*--year-first"):
        days(read, "24-05-16", "24-05-17")
    assert days(read, "24-05-16", "24-05-17", year_first=True) == ["2024-05-16", "2024-05-17"]
    assert days(read, "16/05/24", "17/05/24") == ["2024-05-16", "2024-05-17"]
    assert read(f"id,text,date\n{x_id(NOON)},a,24-05-17 12:05\n").read(["created_at"]).item() == NOON


@pytest.mark.parametrize(
    "written",
    [
        '"""2024-05-17T12:05:00.000Z"""',
        "\"Timestamp('2024-05-17 12:05:00+0000', tz='UTC')\"",
        "2024-05-17 15:05:00 Turkey Standard Time",
        "2024-05-17 08:05:00 Eastern Daylight Time",
        "2024-05-17 13:05 Europe/Lisbon",
        "Fri May 17 2024 14:05:00 GMT+0200 (Central European Summer Time)",
        "2024年05月17日 12:05",
    ],
)
def test_a_time_may_be_quoted_or_name_its_zone(written, read):
    assert read(f"text,date\na,{written}\n").read(["created_at"]).item() == NOON


@pytest.mark.parametrize(
    "zone", ["+0200", "200", "+02", "CEST", "W. Europe Standard Time", "Europe/Oslo", "Sommertid"]
)
def test_a_column_of_zones_is_used_or_else_the_ids(zone, read):
    content = f"id,date,time,timezone,username,tweet\n{x_id(NOON)},2024-05-17,14:05:00,{zone},ines,a\n"
    assert read(content).read(["created_at"]).item() == NOON


def test_the_zone_in_a_profile_is_not_that_of_the_time(read):
    for time, zone in [("14:05", "Europe/Oslo"), ("12:05", "Central Time (US & Canada)")]:
        assert read(f"text,date,timezone\na,2024-05-17 {time},{zone}\n").read(["created_at"]).item() == NOON


def test_a_time_of_day_joins_its_date(read):
    assert read("Fecha;Hora;Texto\n17/05/2024;12:05;a\n").read(["created_at"]).item() == NOON


def test_mongodbs_objects_are_opened(read):
    time = {"$date": {"$numberLong": "1715947500000"}}
    flat = {"_id": {"$oid": "f0"}, "id": {"$numberLong": "71"}, "text": "a", "created_at": time}
    for record in (flat, flat | {"entities": {}}):
        assert read(json_lines([record]), "a.jsonl").read(["id", "created_at"]).row(0) == ("71", NOON)


@pytest.mark.parametrize(
    ("record", "minute"),
    [
        ({"createdAt": "2099-01-01T00:00:00Z"}, 5),
        ({"createdAt": "0001-01-01T00:00:00Z"}, 5),
        ({"createdAt": "2024-05-17T12:06:00Z"}, 6),
        ({"created_at": "2024-05-17T12:04:00Z"}, 4),
    ],
)
def test_an_impossible_time_on_bluesky_gives_way_to_that_of_indexing(record, minute):
    view = writers.bluesky_view(writers.posts_of(["a"])[0])
    view |= {"record": {"text": "a"} | record, "indexedAt": "2024-05-17T12:05:00Z"}
    assert frame_of([view])["created_at"].item() == NOON.replace(minute=minute)


def test_an_archive_read_through_two_windows_reruns(read, tmp_path):
    rows = "".join(f"Smoke {day} #fire,2024-05-{day} 12:00\n" for day in range(10, 20))
    narrow = read(f"text,date\n{rows}", since="2024-05-13", until="2024-05-18", timezone="Europe/Oslo")
    again = torhid.read(narrow, since="2024-05-11", until="2024-05-16", timezone="Asia/Tokyo")
    assert len(again) == 3
    save_study(torhid.expand("#fire", again, method="seed"), tmp_path / "study")
    assert rerun(tmp_path / "study").archive.digest() == again.digest()


def test_the_named_zone_settles_an_abbreviation_with_several_meanings(read):
    times = ["2024-07-01 12:30:00 BST", "Mon Jul 01 12:30:00 BST 2024", "2024-07-01 13:30:00 CEST"]
    content = "text,date\n" + "".join(f"post {number},{time}\n" for number, time in enumerate(times))
    assert any("BST" in notice and "--timezone" in notice for notice in read(content).notices)
    found = read(content, timezone="Europe/London").to_polars()["created_at"]
    assert found.dt.to_string("%F %R").to_list() == ["2024-07-01 11:30"] * 3


@pytest.mark.parametrize(
    "written",
    [
        "lundi 1er août 2022 à 09h05",
        "1 août 2022 09:05",
        "1 de agosto de 2022, 9:05",
        "Mo., 1. Aug. 2022 um 9.05 Uhr",
        "1 Ağustos 2022 11:05 +0200",
        "1 августа 2022 г. в 09:05",
    ],
)
def test_a_months_name_may_be_in_another_language(written, read):
    (time,) = read(f"text\tdate\nSmoke here\t{written}\n").to_polars()["created_at"]
    assert f"{time:%F %R}" == "2022-08-01 09:05"
