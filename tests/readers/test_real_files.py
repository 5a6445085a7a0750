"""Other tools' real exports, and the real corpora."""

import pytest

import torhid
from torhid.posts import SCHEMA

#: Kept, duplicate, not a post, rejected.
EXPORTS = {
    "bluesky/bluesky-firehose-posts.json": (9, 0, 0, 0),
    "bluesky/bluesky-posts.json": (119, 4, 0, 0),
    "mastodon/*.json": (40, 0, 0, 0),
    "minet-csv/bluesky-posts-export.csv": (134, 23, 0, 0),
    "minet-csv/tweet-export.csv": (4, 0, 0, 0),
    "tags-sheet": (10, 0, 0, 0),
    "twarc-csv": (100, 0, 0, 0),
    "twitter-v1/normalization-*": (1, 2, 0, 0),
    "twitter-v1/sample_stream.jsonl": (109, 0, 11, 0),
    "twitter-v2/brexit.jsonl": (100, 0, 0, 0),
    "twitter-v2/*flat.jsonl": (100, 100, 0, 0),
    "twitter-v2/payload-v2-tweet-retweet.json": (6, 0, 0, 0),
    "twitter-v2/payload-v2.json": (10, 0, 0, 0),
    "twitter-v2/quoted_edit.jsonl": (1, 0, 0, 0),
    "twitter-v2/streaming_output_with_error.jsonl": (7, 0, 0, 1),
    "x-graphql": (20, 0, 0, 0),
}
CORPORA = {
    "background/train_text.txt": (45_000, 0, 0, 0),
    "background/val_text.txt": (5_000, 0, 0, 0),
    "background/test_text.txt": (50_000, 0, 0, 0),
    "crisislex": (52_506, 2, 0, 0),
    "gop-debate": (13_871, 0, 0, 0),
    "health-news": (63_326, 0, 0, 0),
    "nfl": (16_646, 0, 0, 0),
    "sxsw": (9_092, 0, 1, 0),
}


def counts(path):
    account = torhid.read(path).account
    return account.kept, account.duplicates, account.not_posts, len(account.rejected)


@pytest.mark.parametrize("name", EXPORTS)
def test_an_export_reads_with_the_right_counts(name, real_formats):
    assert counts(real_formats / name) == EXPORTS[name]


@pytest.mark.parametrize("name", CORPORA)
def test_a_corpus_reads_with_the_right_counts(name, real_data):
    assert counts(real_data / name) == CORPORA[name]


@pytest.mark.parametrize(
    "names",
    [
        ("twitter-v2/brexit.jsonl", "twarc-csv/brexit.csv"),
        ("twitter-v2/flat.jsonl", "twitter-v2/noflat.jsonl"),
    ],
)
def test_two_forms_of_one_collection_are_the_same_posts(names, real_formats):
    first, second = (torhid.read(real_formats / name).read(list(SCHEMA)) for name in names)
    assert first.equals(second)


def test_the_debate_is_in_august_by_its_damaged_ids(real_data):
    times = torhid.read(real_data / "gop-debate").to_polars()["created_at"]
    assert set(times.dt.to_string("%F")) == {"2015-08-06", "2015-08-07"}
