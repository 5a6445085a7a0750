"""Bluesky's posts: post views and Jetstream events."""

from collections.abc import Iterator

from torhid.readers.records import Format, Post, Record, dig

_POSTS = "app.bsky.feed.post"


def _post(uri: str, record: Record, author: str, seen_at: str | int | None) -> Post:
    langs = record.get("langs") or [None]
    # Facets are left alone: they mark hashtags that are in the text already.
    tags = record.get("tags") or None
    return Post(
        uri, record["text"], record.get("createdAt") or seen_at, author, langs[0], "bluesky", False, tags
    )


def _view(view: Record) -> Iterator[Post]:
    author = dig(view, "author", "handle")
    if author in (None, "handle.invalid"):
        author = dig(view, "author", "did")
    yield _post(view["uri"], view["record"], author, view.get("indexedAt"))


def _is_event(event: Record) -> bool:
    return ("did" in event and "time_us" in event) or ("$type" in event and "text" not in event)


def _event(event: Record) -> Iterator[Post]:
    event = event.get("payload", event)
    commit = event.get("commit", event)
    if commit.get("collection") == _POSTS and commit.get("record"):
        uri = f"at://{event['did']}/{_POSTS}/{commit['rkey']}"
        yield _post(uri, commit["record"], event["did"], event.get("time_us") or event.get("time"))


VIEW = Format({"record"}, lambda view: "uri" in view and isinstance(view["record"], dict), _view)
EVENT = Format({"time_us", "$type"}, _is_event, _event)
