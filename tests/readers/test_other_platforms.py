"""Exports of platforms other than X, Bluesky and Mastodon, and tables that mix platforms."""

import orjson


def comment(identity, text, author):
    fields = {"textDisplay": f"<b>{text}</b>", "textOriginal": text, "authorDisplayName": f"@{author}"}
    return {"id": identity, "snippet": fields | {"publishedAt": "2024-05-17T12:05:00Z"}}


def test_youtubes_threads_give_their_replies_too(read):
    thread = {
        "id": "Ug1",
        "snippet": {"topLevelComment": comment("Ug1", "Smoke #fire", "ines")},
        "replies": {"comments": [comment("Ug1.a", "Stay safe", "theo")]},
    }
    page = {"kind": "youtube#commentThreadListResponse", "items": [thread, comment("Ug2", "Ash", "uma")]}
    posts = read(orjson.dumps(page), "page.json").to_polars()
    assert posts.select("id", "text", "author").rows() == [
        ("Ug1", "Smoke #fire", "ines"),
        ("Ug1.a", "Stay safe", "theo"),
        ("Ug2", "Ash", "uma"),
    ]
    assert posts["created_at"].dt.minute().to_list() == [5] * 3


def test_a_youtube_videos_text_is_its_title_and_description(read):
    fields = {"title": "Town burns", "description": "Seen from above #fire", "channelTitle": "Tarn"}
    page = {"items": [{"id": {"kind": "youtube#video", "videoId": "v1"}, "snippet": fields}]}
    posts = read(orjson.dumps(page), "page.json").read(["id", "text", "author"])
    assert posts.rows() == [("v1", "Town burns\n\nSeen from above #fire", "Tarn")]


def test_crowdtangles_posts_with_only_a_link_are_posts(read):
    rows = ["Smoke #fire,https://a.example/1,Map", ",https://a.example/2,Town burns", ",https://a.example/3,"]
    lines = [f"tarn,2024-05-17 14:05:00 CEST,https://f.example/{n},{row}" for n, row in enumerate(rows)]
    posts = read("\n".join(["User Name,Post Created,URL,Message,Link,Link Text", *lines])).to_polars()
    assert posts["text"].to_list() == ["Smoke #fire", "Town burns", "https://a.example/3"]


def test_crowdtangles_instagram_captions_are_texts(read):
    header = "Account,User Name,Post Created,URL,Title,Description"
    posts = read(f"{header}\nTarn,tarn,2024-05-17 14:05:00 CEST,https://i.example/1,,Smoke#fire").to_pandas()
    assert (posts["hashtags"][0], posts["author"][0], posts["created_at"][0].hour) == (["fire"], "tarn", 12)


def test_a_bluesky_id_names_the_platform_of_its_own_row_only(read):
    posts = read("id,text\nat://did:plc:a/app.bsky.feed.post/1,a &amp; b\n17,c &amp; d\n").to_polars()
    assert posts.select("text", "platform").rows() == [("a &amp; b", "bluesky"), ("c & d", None)]
