"""The JSON lines of snscrape and Zeeschuimer, and the replies of YouTube's API."""

from collections.abc import Iterator
from typing import Any

from torhid.readers import x
from torhid.readers.records import Format, Post, Record, dig, retweet_text


def _content(tweet: Record) -> Any:
    return tweet["rawContent"] if "rawContent" in tweet else tweet["content"]


def _is_snscrape(tweet: Record) -> bool:
    named = "twitter.Tweet" in str(tweet.get("_type")) or "rawContent" in tweet or "renderedContent" in tweet
    return named and isinstance(tweet.get("user"), dict)


def _snscrape(tweet: Record) -> Iterator[Post]:
    original = tweet.get("retweetedTweet")
    text = (
        retweet_text(dig(original, "user", "username"), _content(original)) if original else _content(tweet)
    )
    retweet = bool(original) or text.startswith("RT @")
    user, time, lang = tweet["user"], tweet.get("date"), tweet.get("lang")
    yield Post(tweet["id"], text, time, user.get("username"), lang, "x", retweet, author_id=user.get("id"))


def _instagram(item: Record) -> Post:
    """Map a post of Instagram's app or, under the second name of each field, of its web site."""
    edges = dig(item, "edge_media_to_caption", "edges") or [None]
    text = dig(item, "caption", "text") or dig(edges[0], "node", "text") or ""
    user = item.get("user") or item.get("owner")
    author_id, time = (
        dig(user, "pk") or dig(user, "id"),
        item.get("taken_at") or item.get("taken_at_timestamp"),
    )
    return Post(item["id"], text, time, dig(user, "username"), None, "instagram", author_id=author_id)


def _zeeschuimer(item: Record) -> Iterator[Post]:
    site, data = item["source_platform"].removeprefix("www.").removesuffix(".com"), item["data"]
    if site in ("twitter", "x"):
        yield from x.V1.posts(data) if x.V1.claims(data) else x.web_posts(data)
    elif site == "tiktok":
        author = data.get("author")
        name = author.get("uniqueId") if isinstance(author, dict) else author
        text, time = data.get("desc") or "", data.get("createTime")
        yield Post(data["id"], text, time, name, None, site, author_id=dig(author, "id"))
    elif site == "instagram":
        yield _instagram(data)
    else:
        raise NotImplementedError(f"torhid does not read Zeeschuimer's items from {site}")


def _is_youtube_comment(item: Record) -> bool:
    return any(dig(item, "snippet", name) for name in ("topLevelComment", "textOriginal", "textDisplay"))


def _youtube_comments(item: Record) -> Iterator[Post]:
    """Map a comment, or a thread's first comment and its replies."""
    for comment in [item["snippet"].get("topLevelComment", item), *(dig(item, "replies", "comments") or ())]:
        fields = comment["snippet"]
        text, time = fields.get("textOriginal") or fields["textDisplay"], fields.get("publishedAt")
        author = fields.get("authorDisplayName", "").removeprefix("@") or None
        channel = dig(fields, "authorChannelId", "value")
        yield Post(comment.get("id"), text, time, author, None, "youtube", author_id=channel)


def _youtube_video(item: Record) -> Iterator[Post]:
    fields, identity = item["snippet"], dig(item, "id", "videoId") or item["id"]
    text = "\n\n".join(filter(None, [fields["title"], fields.get("description")]))
    time, author = fields.get("publishedAt"), fields["channelTitle"]
    yield Post(identity, text, time, author, None, "youtube", author_id=fields.get("channelId"))


YOUTUBE_COMMENT = Format({"snippet"}, _is_youtube_comment, _youtube_comments)
YOUTUBE_VIDEO = Format({"snippet"}, lambda item: dig(item, "snippet", "channelTitle"), _youtube_video)
SNSCRAPE = Format({"_type", "rawContent", "renderedContent"}, _is_snscrape, _snscrape)
ZEESCHUIMER = Format({"source_platform"}, lambda item: isinstance(item.get("data"), dict), _zeeschuimer)
