"""JSON objects that are no posts, but hold some: replies, exports and whole tables."""

from typing import Any

from torhid.readers.layouts import TEXT_KEYS, USUAL, key
from torhid.readers.records import Record

#: Keys under which pages and exports keep their posts.
WRAPPERS = (
    *("tweet", "post", "statuses", "posts", "feed", "tweets"),
    *("data", "results", "items", "records", "rows", "_source"),
)

_FIELDS = frozenset(USUAL["id"] + USUAL["time"] + USUAL["author"])
_DEEPEST_LIST = 5
_TRIED = 20


def wrapped(record: Record, texts: frozenset[str] = TEXT_KEYS) -> Any:
    """Return what holds an object's posts, or None if it is a row itself. `texts` are the keys of a text."""
    usual = next((record[name] for name in WRAPPERS if isinstance(record.get(name), dict | list)), None)
    own = {key(name) for name, value in record.items() if key(name) in texts and _is_text(value)}
    # A service's reply may have a message of its own, such as "success".
    only_message = own == {"message"}
    if own and not only_message and usual is None:
        return _as_rows(record, texts)
    if rows := _as_rows(record, texts) or _own_export(record):
        return rows
    identified = not _FIELDS.isdisjoint(map(key, record))
    if usual is not None and (
        not own or ((only_message or not identified) and _holds_posts(usual, texts, False))
    ):
        return usual
    if own and (identified or not only_message):
        return None
    if len(record) > 1 and all(_is_post(value, texts, sure=False) for value in record.values()):
        return list(record.values())
    inner = [value for value in record.values() if _holds_posts(value, texts, sure=identified)]
    return inner if inner and not _has_nested_text(record, texts) else None


def _own_export(record: Record) -> Record | None:
    """Make a row of a post in the export that Instagram or Facebook gives an account's owner."""
    parts = record.get("media") or record.get("data")
    first = parts[0] if isinstance(parts, list) and parts and isinstance(parts[0], dict) else {}
    if "creation_timestamp" in first:
        caption, time = record.get("title") or first.get("title"), first["creation_timestamp"]
        return {
            "caption": caption,
            "timestamp": record.get("creation_timestamp", time),
            "platform": "instagram",
        }
    if isinstance(first.get("post"), str) and "timestamp" in record:
        return {"post": first["post"], "timestamp": record["timestamp"], "platform": "facebook"}
    return None


def _is_text(value: Any) -> bool:
    """Say whether a value is a text, even a missing one or one in pieces, and not a list of posts."""
    if isinstance(value, list):
        return not any(
            isinstance(each, dict) and not _FIELDS.isdisjoint(map(key, each)) for each in value[:1]
        )
    return not isinstance(value, dict)


def _has_nested_text(record: Record, texts: frozenset[str]) -> bool:
    nested = ((name, value) for name, value in record.items() if isinstance(value, dict))
    return any(key(name + inner) in texts for name, value in nested for inner in value)


def _is_post(value: Any, texts: frozenset[str], sure: bool) -> bool:
    """To be `sure`, ask for an id, time or author too: a hashtag's or a link's object also has a text."""
    if not isinstance(value, dict):
        return False
    # Reddit and Elasticsearch wrap each post once more.
    inner = value.get("data") or value.get("_source")
    keys = set(map(key, inner if isinstance(inner, dict) else value))
    return not keys.isdisjoint(texts) and not (sure and keys.isdisjoint(_FIELDS))


def _holds_posts(value: Any, texts: frozenset[str], sure: bool = True, depth: int = 0) -> bool:
    if depth > _DEEPEST_LIST or not isinstance(value, dict | list):
        return False
    if isinstance(value, list) and any(_is_post(each, texts, sure) for each in value[:_TRIED]):
        return True
    inside = value.values() if isinstance(value, dict) else value[:_TRIED]
    return any(_holds_posts(each, texts, sure, depth + 1) for each in inside)


def _as_rows(record: Record, texts: frozenset[str]) -> list[Record] | None:
    """Turn a table that pandas or R wrote by its columns into rows."""
    names, rows = record.get("columns"), record.get("data")
    if isinstance(names, list) and isinstance(rows, list) and all(isinstance(row, list) for row in rows):
        return [dict(zip(map(str, names), row, strict=False)) for row in rows]
    if not {dict, list}.issuperset(map(type, record.values())):
        return None
    columns = {n: dict(enumerate(cells)) if isinstance(cells, list) else cells for n, cells in record.items()}
    text = next((column for name, column in columns.items() if key(name) in texts), None)
    if not text or not all(isinstance(cell, str | None) for cell in text.values()):
        return None
    if any(column.keys() != text.keys() for column in columns.values()) or not texts.isdisjoint(
        map(key, map(str, text))
    ):
        return None
    return [{name: column[row] for name, column in columns.items()} for row in text]
