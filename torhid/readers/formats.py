"""The formats of JSON objects, and how an object finds its own."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import polars as pl

from torhid.posts import SCHEMA
from torhid.readers import bluesky, ids, mastodon, scrapers, x
from torhid.readers.entities import unescape
from torhid.readers.layouts import TEXT_KEYS, UNESCAPED_PLATFORMS
from torhid.readers.options import MAX_DEPTH, MAX_TEXT
from torhid.readers.records import Format, Post, Record, bare
from torhid.readers.tags import with_tags
from torhid.readers.times import read_times
from torhid.readers.wrappers import wrapped

#: The first that claims an object maps it.
FORMATS = [
    scrapers.ZEESCHUIMER,
    scrapers.SNSCRAPE,
    x.V2_TWEET,
    x.V1,
    x.V1_NOTICE,
    x.V2_PAGE,
    bluesky.VIEW,
    bluesky.EVENT,
    mastodon.STATUS,
    x.WEB,
    scrapers.YOUTUBE_COMMENT,
    scrapers.YOUTUBE_VIDEO,
]


class MalformedError(ValueError):
    """An object of a known format that cannot be mapped. The message is the reason."""


#: A mapped post; an object of no known format; the reason for a rejection; or None for what is not a post.
Found = Post | Record | MalformedError | None


def contents(value: Any, texts: frozenset[str] = TEXT_KEYS, depth: int = 0) -> Iterator[Found]:
    """Yield one item for each row that a JSON value holds. `texts` are the keys that a text may have."""
    if depth > MAX_DEPTH:
        raise RecursionError
    if isinstance(value, list) and value:
        for each in value:
            yield from contents(each, texts, depth + 1)
    elif not isinstance(value, dict):
        yield None if value in ([], None) else MalformedError("it is not a JSON object")
    elif mapping := _format_of(value):
        try:
            posts = [_checked(post) for post in mapping.posts(value)]
            yield from posts if posts else (None,)
        except NotImplementedError as error:
            yield MalformedError(str(error))
        except KeyError as error:
            yield MalformedError(f"it has no {error}")
        except (TypeError, AttributeError, ValueError):
            yield MalformedError("one of its fields has the wrong type")
    elif (inner := wrapped(value, texts)) is not None:
        yield from contents(inner, texts, depth + 1)
    else:
        yield value


def _format_of(record: Record) -> Format | None:
    for each in FORMATS:
        # A dict's keys are compared with the smaller set, where a set would go through all of a tweet's keys.
        if not record.keys().isdisjoint(each.keys) and each.claims(record):
            return each
    return None


def _checked(post: Post) -> Post | MalformedError:
    # Joining raises TypeError unless all of these are strings.
    "".join([post.text, post.author or "", post.lang or ""] + (post.tags or []))
    if len(post.text) > MAX_TEXT:
        return MalformedError(f"its text has over {MAX_TEXT:,} characters")
    return post


def posts_frame(posts: Sequence[Post]) -> pl.DataFrame:
    """Put mapped posts in the post schema. A damaged id is null. Authors' numbers follow as `author_id`."""
    given = dict(zip(Post._fields, zip(*posts, strict=True), strict=True)) if posts else {}
    for name in ("id", "created_at", "author_id"):
        values = given.setdefault(name, ())
        if not {str, type(None)}.issuperset(map(type, values)):
            given[name] = tuple(None if each is None else str(bare(each)) for each in values)
    frame = pl.DataFrame(
        [
            pl.Series(name, given.get(name, ()), pl.String if name == "created_at" else kind)
            for name, kind in SCHEMA.items()
        ]
    )
    if any(given["author_id"]):
        frame = frame.with_columns(author_id=pl.Series(given["author_id"], dtype=pl.String))
    identity, platform = pl.col("id"), pl.col("platform")
    return with_tags(frame).with_columns(
        id=pl.when(~identity.str.contains(ids.DAMAGED), identity != "").then(identity),
        text=pl.when(platform.is_in(UNESCAPED_PLATFORMS)).then("text").otherwise(unescape(frame["text"])),
        created_at=pl.coalesce(
            read_times(frame["created_at"])[0], pl.when(platform == "x").then(ids.x_time(identity))
        ),
    )


def frame_of(records: Iterable[Record]) -> pl.DataFrame:
    """Map a service's pages, stream lines, events or posts onto the post schema. Anything else gives no row.

    >>> page = {"data": [{"id": "20", "text": "Tea &amp; toast"}], "meta": {"result_count": 1}}
    >>> frame_of([page]).select("id", "text", "platform").row(0)
    ('20', 'Tea & toast', 'x')
    """
    posts = posts_frame([each for each in contents(list(records)) if isinstance(each, Post)])
    return ids.Deriver()(posts)
