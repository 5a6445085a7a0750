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


def _zeeschuimer(item: Record) -> Iterator[Post]:
    site, data = item["source_platform"].removeprefix("www.").removesuffix(".com"), item["data"]
    if site in ("twitter", "x"):
        yield from x.web_posts(data)
    elif site == "tiktok":
        author = data.get("author")
        name = author.get("uniqueId") if isinstance(author, dict) else author
        yield Post(data["id"], data.get("desc") or "", data.get("createTime"), name, None, site)
    elif site == "instagram":
        text = dig(data, "caption", "text") or ""
        yield Post(data["id"], text, data.get("taken_at"), dig(data, "user", "username"), None, site)
    else:
        raise NotImplementedError(f"torhid does not read Zeeschuimer's items from {site}")


SNSCRAPE = Format({"_type", "rawContent", "renderedContent"}, _is_snscrape, _snscrape)
ZEESCHUIMER = Format({"source_platform"}, lambda item: isinstance(item.get("data"), dict), _zeeschuimer)
