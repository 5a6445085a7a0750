"""X's posts: API v1.1, API v2 and the web site's GraphQL objects."""

import re
from collections.abc import Iterator
from typing import Any

from torhid.readers.records import Format, Post, Record, dig, retweet_text

_RETWEETED = re.compile(r"RT @(\w+):")
_V1_NOTICES = {"delete", "limit", "scrub_geo", "status_withheld", "user_withheld", "disconnect", "warning"}
_V1_KEYS = {"id_str", "entities", "extended_tweet", "retweeted_status"}
_V2_KEYS = {
    *("edit_history_tweet_ids", "referenced_tweets", "note_tweet", "public_metrics", "__twarc"),
    *("edit_history_post_ids", "referenced_posts", "note_post"),
}
_V2_PLAIN_FIELDS = {"id", "text", "author_id", "created_at", "lang", "conversation_id"}


def _whole_retweet(cut: str, author: str | None, original: str | None) -> str:
    named = _RETWEETED.match(cut)
    return retweet_text(named[1] if named else author, original) if original else cut


def _v1_text(tweet: Record) -> str:
    text: str = dig(tweet, "extended_tweet", "full_text") or tweet.get("full_text") or tweet["text"]
    return text


def _is_v1(tweet: Record) -> bool:
    if "text" not in tweet and "full_text" not in tweet:
        return False
    if "id_str" in tweet and isinstance(tweet.get("user"), dict):
        return True
    return any(isinstance(tweet.get(key), dict) for key in ("entities", "extended_tweet", "retweeted_status"))


def _v1(tweet: Record) -> Iterator[Post]:
    text, original = _v1_text(tweet), tweet.get("retweeted_status")
    if original:
        text = _whole_retweet(text, dig(original, "user", "screen_name"), _v1_text(original))
    user = tweet.get("user")
    author, author_id = (
        (user.get("screen_name"), user.get("id_str")) if isinstance(user, dict) else (None, None)
    )
    identity = tweet.get("id_str") or tweet.get("id")
    retweet = bool(original) or text.startswith("RT @")
    yield Post(
        identity, text, tweet.get("created_at"), author, tweet.get("lang"), "x", retweet, None, author_id
    )


def _v2_text(tweet: Record) -> Any:
    return (tweet.get("note_tweet") or tweet.get("note_post") or tweet).get("text") or tweet.get("text")


def _v2_author(tweet: Record, users: dict[str, str]) -> Any:
    return users.get(tweet.get("author_id", "")) or dig(tweet, "author", "username") or tweet.get("username")


def _v2_post(tweet: Record, users: dict[str, str], tweets: dict[str, Record]) -> Post:
    text = _v2_text(tweet)
    retweet = text.startswith("RT @")
    for reference in tweet.get("referenced_tweets") or tweet.get("referenced_posts") or ():
        if reference["type"] in ("retweeted", "reposted"):
            # twarc's flattening puts the original inside the reference.
            original = tweets.get(reference["id"], reference)
            text, retweet = _whole_retweet(text, _v2_author(original, users), _v2_text(original)), True
    author_id = tweet.get("author_id")
    author = _v2_author(tweet, users) or author_id
    return Post(
        tweet["id"], text, tweet.get("created_at"), author, tweet.get("lang"), "x", retweet, None, author_id
    )


def _v2_data(page: Record) -> list[Any]:
    data = page.get("data") or []
    return data if isinstance(data, list) else [data]


def _is_v2_page(page: Record) -> bool:
    if "data" not in page:
        return "text" not in page and (isinstance(page.get("errors"), list) or _counts_results(page))
    if "includes" in page or "matching_rules" in page or "__twarc" in page or _counts_results(page):
        return True
    # With no envelope to go by, a table wrapped in "data" must keep its own columns.
    return any(
        isinstance(each, dict) and "id" in each and (_is_v2_tweet(each) or each.keys() <= _V2_PLAIN_FIELDS)
        for each in _v2_data(page)[:1]
    )


def _counts_results(page: Record) -> bool:
    return dig(page, "meta", "result_count") is not None


def _v2_page(page: Record) -> Iterator[Post]:
    includes = page.get("includes") or {}
    users = {user["id"]: user.get("username") for user in includes.get("users", ())}
    tweets = {tweet["id"]: tweet for tweet in includes.get("tweets") or includes.get("posts") or ()}
    return (_v2_post(tweet, users, tweets) for tweet in _v2_data(page) if "text" in tweet)


def _is_v2_tweet(tweet: Record) -> bool:
    marked = any(isinstance(tweet.get(key), dict | list) for key in _V2_KEYS)
    joined = "author_id" in tweet and any(isinstance(tweet.get(key), dict) for key in ("author", "entities"))
    return "text" in tweet and "id" in tweet and (marked or joined)


def _web_tweets(node: Any) -> Iterator[Record]:
    """Find the tweets in a reply, but not those that they quote or retweet."""
    if isinstance(node, dict) and "rest_id" in node and dig(node, "legacy", "full_text") is not None:
        yield node
    elif isinstance(node, dict | list):
        for child in node.values() if isinstance(node, dict) else node:
            yield from _web_tweets(child)


def _web_author(tweet: Record) -> Any:
    user = dig(tweet, "core", "user_results", "result")
    return dig(user, "core", "screen_name") or dig(user, "legacy", "screen_name")


def _web_text(tweet: Record) -> str:
    text: str = (
        dig(tweet, "note_tweet", "note_tweet_results", "result", "text") or tweet["legacy"]["full_text"]
    )
    return text


def web_posts(reply: Record) -> Iterator[Post]:
    """Map a GraphQL tweet, or any reply that holds some."""
    for tweet in _web_tweets(reply):
        legacy, text = tweet["legacy"], _web_text(tweet)
        original = next(_web_tweets(legacy.get("retweeted_status_result")), None)
        if original:
            text = _whole_retweet(text, _web_author(original), _web_text(original))
        retweet = bool(original) or text.startswith("RT @")
        time, lang = legacy.get("created_at"), legacy.get("lang")
        yield Post(
            tweet["rest_id"],
            text,
            time,
            _web_author(tweet),
            lang,
            "x",
            retweet,
            None,
            legacy.get("user_id_str"),
        )


V1 = Format(_V1_KEYS, _is_v1, _v1)
V1_NOTICE = Format(_V1_NOTICES, lambda notice: notice.keys() <= _V1_NOTICES | {"timestamp_ms"}, lambda _: ())
V2_PAGE = Format({"data", "meta", "errors"}, _is_v2_page, _v2_page)
V2_TWEET = Format(_V2_KEYS | {"author_id"}, _is_v2_tweet, lambda tweet: [_v2_post(tweet, {}, {})])
WEB = Format({"rest_id", "data", "result", "__typename"}, lambda reply: any(_web_tweets(reply)), web_posts)
