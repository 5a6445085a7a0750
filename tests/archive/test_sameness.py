"""Rows with one id are merged only if they are surely one post."""

import polars as pl
import pytest

import torhid
from torhid.reading import import_posts

X_ID, MADE = "1612345678901234567", "2023-01-09T07:08:10Z"
PARENT, URI = "101583456789012_345678", "at://did:plc:abc/app.bsky.feed.post/3k1"
STATUS = "https://tarn.example/users/ann/statuses/1"
LONG = "The clinic on Mill Lane opens on Saturday"


def row(identity, text, author=None, time=None, **more):
    fields = {"id": identity, "text": text, "author": author, "created_at": time} | more
    return {name: value for name, value in fields.items() if value}


SAME = [
    (row("1", "rain"), row("1", "rain ")),
    (row(X_ID, "Clinic on Sat… https://t.co/a"), row(X_ID, "Clinic on Saturday")),
    (row(X_ID, "Map https://t.co/a"), row(X_ID, "Map https://example.org/map")),
    (row(X_ID, "rain", "ann"), row(X_ID, "rain", "71")),
    (row(X_ID, "rain", "ann", MADE), row(X_ID, "rain", "Ann", "2023-01-09 07:08")),
    (row(X_ID, "rain", "ann", MADE), row(X_ID, "rain", "ann", "2023-01-09 12:38:10")),
    (row(X_ID, "rain 🌧", "ann", MADE), row(X_ID, "rain ??", "ann", "2023-01-09")),
    (row(X_ID, LONG, "ann", MADE), row(X_ID, LONG, "ann_renamed", MADE)),
    (row(X_ID, f"RT @bo: {LONG}", "ann", MADE), row(X_ID, LONG, "ann", MADE)),
    (row(URI, "rain", "ann.example", MADE), row(URI, "rain", "did:plc:abc", MADE)),
    (row(STATUS, "rian", "ann", MADE), row(STATUS, "rain", "ann", MADE)),
]
DIFFERENT = [
    (row("1", "post one"), row("1", "post one too")),
    (row("1", "hi", "ann"), row("1", "hi", "bo")),
    (row(X_ID, "hi", platform="x"), row(X_ID, "hi", platform="tiktok")),
    (row(X_ID, "rain in Lyon"), row(X_ID, "a goal for Porto")),
    (row(X_ID[:15] + "0000", "a b", "ann"), row(X_ID[:15] + "0000", "a b c", "ann")),
    (row(PARENT, "stay safe", "ann"), row(PARENT, "my street is flooded", "ann")),
    (row(PARENT, "stay safe...", "ann"), row(PARENT, "stay safe all", "ann")),
    (row(PARENT, "👏👏"), row(PARENT, "😢")),
    (row(PARENT, "https://example.org/a"), row(PARENT, "https://example.org/b")),
    (row(PARENT, LONG, "ann"), row(PARENT, LONG, "bo")),
    (row(PARENT, "up", "ann", MADE), row(PARENT, "up", "ann", "2023-01-09T08:08:10Z")),
    (row(X_ID, LONG, "ann"), row(X_ID, LONG, "bo")),
    (row(X_ID, "thanks", "ann", MADE), row(X_ID, "thanks", "bo", MADE)),
    (row(X_ID, "👏", "ann", MADE), row(X_ID, "😢", "ann", MADE)),
    (row(URI, "yes", "ann.example"), row(URI, "no", "ann.example")),
]


@pytest.mark.slow
@pytest.mark.parametrize(("pair", "kept"), [(pair, 1) for pair in SAME] + [(pair, 2) for pair in DIFFERENT])
def test_equal_ids_merge_only_the_same_post(pair, kept, tmp_path):
    frames = [pl.DataFrame([each]) for each in pair]
    import_posts(frames * 2, tmp_path)
    stored = torhid.read(tmp_path)
    assert stored.digest() == torhid.read(frames).digest()
    assert stored.read(["id"])["id"].n_unique() == len(stored) == len(torhid.read(frames[::-1])) == kept
    assert stored.read(["id"])["id"][0] == pair[0]["id"]
    assert any("id of a different post" in notice for notice in stored.notices) == (kept == 2)
