"""Bluesky's posts: post views and Jetstream events."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime

from torhid.readers.records import Format, Post, Record, dig

POSTS = "app.bsky.feed.post"
_DAY = 86_400
_YEAR = 365 * _DAY


def _post(uri: str, record: Record, author: str, seen_at: str | int | None) -> Post:
    langs = record.get("langs") or [None]
    # Facets are left alone: they mark hashtags that are in the text already.
    tags = record.get("tags") or None
    # The atproto library writes its keys in snake case.
    written_at = record.get("createdAt") or record.get("created_at")
    return Post(uri, record["text"], _time(written_at, seen_at), author, langs[0], "bluesky", False, tags)


def _time(written_at: str | None, seen_at: str | int | None) -> str | int | None:
    """Believe the time that the author's app gives, unless it is impossible. Clocks may be a little fast."""
    if not written_at or not seen_at:
        return written_at or seen_at
    if isinstance(seen_at, str) and str(written_at)[:10] == seen_at[:10]:
        return written_at
    with suppress(ValueError, TypeError, OverflowError, OSError):
        seen = seen_at / 1e6 if isinstance(seen_at, int) else datetime.fromisoformat(seen_at).timestamp()
        if not _YEAR < datetime.fromisoformat(written_at).timestamp() < seen + _DAY:
            return seen_at
    return written_at


def _view(view: Record) -> Iterator[Post]:
    author = dig(view, "author", "handle")
    if author in (None, "handle.invalid"):
        author = dig(view, "author", "did")
    yield _post(view["uri"], view["record"], author, view.get("indexedAt") or view.get("indexed_at"))


def _is_event(event: Record) -> bool:
    return ("did" in event and "time_us" in event) or ("$type" in event and "text" not in event)


def _event(event: Record) -> Iterator[Post]:
    event = event.get("payload", event)
    commit = event.get("commit", event)
    if commit.get("collection") == POSTS and commit.get("record"):
        uri = f"at://{event['did']}/{POSTS}/{commit['rkey']}"
        yield _post(uri, commit["record"], event["did"], event.get("time_us") or event.get("time"))


VIEW = Format({"record"}, lambda view: "uri" in view and isinstance(view["record"], dict), _view)
EVENT = Format({"time_us", "$type"}, _is_event, _event)
