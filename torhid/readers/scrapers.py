"""The JSON lines of snscrape and Zeeschuimer."""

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
    yield Post(
        tweet["id"], text, tweet.get("date"), tweet["user"].get("username"), tweet.get("lang"), "x", retweet
    )


def _instagram(item: Record) -> Post:
    """Map a post of Instagram's app or, under the second name of each field, of its web site."""
    edges = dig(item, "edge_media_to_caption", "edges") or [None]
    text = dig(item, "caption", "text") or dig(edges[0], "node", "text") or ""
    author = dig(item, "user", "username") or dig(item, "owner", "username") or dig(item, "owner", "id")
    return Post(
        item["id"], text, item.get("taken_at") or item.get("taken_at_timestamp"), author, None, "instagram"
    )


def _zeeschuimer(item: Record) -> Iterator[Post]:
    site, data = item["source_platform"].removeprefix("www.").removesuffix(".com"), item["data"]
    if site in ("twitter", "x"):
        yield from x.V1.posts(data) if x.V1.claims(data) else x.web_posts(data)
    elif site == "tiktok":
        author = data.get("author")
        name = author.get("uniqueId") if isinstance(author, dict) else author
        yield Post(data["id"], data.get("desc") or "", data.get("createTime"), name, None, site)
    elif site == "instagram":
        yield _instagram(data)
    else:
        raise NotImplementedError(f"torhid does not read Zeeschuimer's items from {site}")


SNSCRAPE = Format({"_type", "rawContent", "renderedContent"}, _is_snscrape, _snscrape)
ZEESCHUIMER = Format({"source_platform"}, lambda item: isinstance(item.get("data"), dict), _zeeschuimer)
