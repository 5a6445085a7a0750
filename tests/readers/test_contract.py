"""What every format must do."""

import gzip

import orjson
import pytest
from readers import writers
from readers.writers import WRITERS, json_lines, posts_of, table

import torhid
from torhid.posts import SCHEMA
from torhid.readers import frame_of

POSTS = posts_of(
    [
        'Água no centro; "stay home", they say & so do I #Cheia',
        "Three lines,\n#Flood on the second\nand <b> 🌧",
        "null",
        "=1+1 避難して！ #地震",
    ]
)


def expected(writer):
    return [(writer.id(p), p.text, p.time, writer.author(p), writer.platform, False) for p in POSTS]


def found(archive):
    return archive.read(["id", "text", "created_at", "author", "platform", "is_retweet"]).rows()


@pytest.mark.parametrize("name", WRITERS)
def test_a_format_gives_its_posts_by_content_alone(name, read, any_blocks):
    archive = read(WRITERS[name].write(POSTS), "export.dat")
    assert found(archive) == expected(WRITERS[name])
    assert list(archive.to_polars().schema.items())[: len(SCHEMA)] == list(SCHEMA.items())
    assert archive.account.read == archive.account.kept == len(POSTS)
    assert archive.count("#flood") == 1


@pytest.mark.parametrize("name", [name for name in WRITERS if "gzip" not in name])
def test_a_format_reads_gzipped_and_is_stored_once(name, tmp_path):
    content = WRITERS[name].write(POSTS)
    (tmp_path / "a").write_bytes(gzip.compress(content))
    (tmp_path / "b").write_bytes(content)
    archive = torhid.read([tmp_path / "a", tmp_path / "b"])
    assert found(archive) == expected(WRITERS[name])
    assert archive.account.duplicates == len(POSTS)


@pytest.mark.slow
def test_all_formats_merge_into_one_copy_for_each_platform(tmp_path):
    for number, writer in enumerate(WRITERS.values()):
        (tmp_path / f"{number:02}.txt").write_bytes(writer.write(POSTS))
    posts = torhid.read(tmp_path).to_polars()
    assert dict(posts["platform"].value_counts().rows()) == dict.fromkeys(
        ["x", "bluesky", "mastodon", "tiktok", "instagram"], len(POSTS)
    )
    assert posts["id"].is_unique().all()


def test_plain_text_has_a_post_on_each_line(read, any_blocks):
    lines = ['"Rain, again", she said', "text", "[update] roads, bridges closed", "{sigh}", "a;b\tc"]
    archive = read("\r\n\r\n".join(lines), "posts.txt")
    assert archive.to_polars()["text"].to_list() == lines


ORIGINAL, RETWEET = posts_of(["Clinic on Saturday #FluShot #Lyon", "RT @user0: Clinic on Saturday #FluSh…"])
V2 = {"id": RETWEET.id, "text": RETWEET.text, "referenced_tweets": [{"type": "retweeted", "id": ORIGINAL.id}]}
RETWEETS = {
    "v1.1": json_lines([writers.v1(RETWEET) | {"retweeted_status": writers.v1(ORIGINAL)}]),
    "v2": json_lines([{"data": [V2], "includes": {"tweets": [writers.v2(ORIGINAL)]}}]),
    "v2, post vocabulary": json_lines(
        [{"data": [V2], "includes": {"posts": [writers.v2(ORIGINAL, "post")]}}]
    ).replace(b"referenced_tweets", b"referenced_posts"),
    "flattened": json_lines([V2 | {"referenced_tweets": [{"type": "retweeted"} | writers.v2(ORIGINAL)]}]),
    "web": json_lines(
        [
            {
                "rest_id": RETWEET.id,
                "legacy": {
                    "full_text": RETWEET.text,
                    "retweeted_status_result": {"result": writers.web(ORIGINAL)},
                },
            }
        ]
    ),
    "rtweet": table(
        [{"status_id": RETWEET.id, "screen_name": "b", "text": RETWEET.text, "retweet_text": ORIGINAL.text}]
    ),
    "twarc-csv": table(
        [
            {"id": RETWEET.id, "conversation_id": "1", "author.username": "b", "text": ORIGINAL.text}
            | {"referenced_tweets.retweeted.id": ORIGINAL.id, "retweeted_username": "user0"}
        ]
    ),
}


@pytest.mark.parametrize("name", RETWEETS)
def test_a_retweet_has_the_whole_text_of_its_original(name, read):
    archive = read(RETWEETS[name], "export.dat")
    assert archive.read(["id", "text", "is_retweet"]).rows() == [
        (RETWEET.id, f"RT @user0: {ORIGINAL.text}", True)
    ]
    assert archive.to_pandas()["hashtags"][0] == ["flushot", "lyon"]


def test_notices_and_empty_pages_are_not_posts(read):
    others = [
        {"delete": {"status": {"id_str": "1"}}},
        {"limit": {"track": 5}},
        {"meta": {"result_count": 0}},
        {"errors": [{"title": "operational-disconnect"}]},
        {"did": "did:plc:a", "time_us": 1, "kind": "identity"},
        {
            "did": "did:plc:a",
            "time_us": 1,
            "commit": {"operation": "delete", "collection": "app.bsky.feed.post"},
        },
        {"something": "else"},
    ]
    records = [*others, writers.v1(POSTS[0])]
    account = read(json_lines(records), "stream.jsonl").account
    assert (account.kept, account.not_posts, account.rejected) == (1, len(others), [])
    assert frame_of(records)["id"].to_list() == [POSTS[0].id]
    assert frame_of(others).schema == SCHEMA


def test_bluesky_keeps_outside_tags_and_typed_entities():
    view = writers.bluesky_view(POSTS[0])
    view["record"] |= {"text": "write &amp; for &", "tags": ["Rain"]}
    assert frame_of([view]).select("text", "tags").row(0) == ("write &amp; for &", ["Rain"])


def test_a_mastodon_boost_has_the_warning_text_and_whole_links_of_its_original():
    link = (
        '<a href="x"><span class="invisible">https://</span><span class="ellipsis">b.example/lo</span>ng</a>'
    )
    original = writers.mastodon(POSTS[0]) | {
        "spoiler_text": "floods",
        "content": f"<p>See {link}</p><p>now</p>",
    }
    boost = writers.mastodon(POSTS[1]) | {"content": "", "reblog": original}
    text = "RT @user0@a.example: floods\n\nSee https://b.example/long\n\nnow"
    assert frame_of([boost]).select("text", "is_retweet").row(0) == (text, True)


@pytest.mark.parametrize(
    "damage",
    [{"text": 5, "extended_tweet": None}, {"user": {"screen_name": ["a"]}}, {"retweeted_status": {"id": 1}}],
)
def test_a_malformed_object_costs_only_itself(damage, read):
    archive = read(json_lines([writers.v1(POSTS[0]) | damage, writers.v1(POSTS[1])]), "stream.jsonl")
    assert (len(archive), [each.line for each in archive.account.rejected]) == (1, [1])


def test_a_table_inside_a_wrapper_keeps_its_nested_columns(read):
    rows = [{"id": 1, "body": "a", "user": {"username": "ann", "age": 3}, "links": ["x"]}]
    posts = read(orjson.dumps({"data": rows}), "posts.json").to_polars()
    assert posts.select("id", "text", "author", "user.age", "links").row(0) == ("1", "a", "ann", 3, '["x"]')


def test_an_authors_number_is_kept_beside_the_name(read):
    tweet = writers.v1(POSTS[0]) | {"user": {"screen_name": "ann", "id_str": "71"}}
    assert read(json_lines([tweet]), "a.jsonl").read(["author", "author_id"]).row(0) == ("ann", "71")
