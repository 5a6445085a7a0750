"""What a format of JSON objects has to supply."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

Record = dict[str, Any]


class Post(NamedTuple):
    """A post as a mapping finds it. `created_at` may be spelled in any way that `times` reads."""

    id: str | int | None
    text: str
    created_at: str | float | None
    author: str | None
    lang: str | None
    platform: str
    is_retweet: bool = False
    tags: list[str] | None = None
    author_id: str | int | None = None


class Format(NamedTuple):
    """A kind of JSON object.

    Attributes
    ----------
    keys : set of str
        An object of this kind has at least one of them.
    claims : callable
        Says whether an object with such a key is of this kind.
    posts : callable
        Gives its posts: none for a notice or an empty page. It may raise on a malformed object.
    """

    keys: set[str]
    claims: Callable[[Record], object]
    posts: Callable[[Record], Iterable[Post]]


def dig(record: Any, *path: str) -> Any:
    """Follow keys down through objects, giving None where one is missing."""
    for key in path:
        if not isinstance(record, dict):
            return None
        record = record.get(key)
    return record


def bare(value: Any) -> Any:
    """Take a time or a number out of the object in which MongoDB exports it, such as ``{"$date": ...}``."""
    while isinstance(value, dict) and len(value) == 1 and next(iter(value)).startswith(("$date", "$number")):
        (value,) = value.values()
    return value


def retweet_text(author: str | None, original: str) -> str:
    """Write a retweet as X does, but whole."""
    return f"RT @{author}: {original}" if author else original
