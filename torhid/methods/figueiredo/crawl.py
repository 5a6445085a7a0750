"""The search from hashtag to hashtag that Algorithms 1, 3 and 5 of Figueiredo 2018 share."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from torhid.archive import Archive, Source
from torhid.methods.contract import Request
from torhid.methods.seed import hashtag_counts
from torhid.posts import SCHEMA
from torhid.progress import track
from torhid.query import Query, Term, bare_names
from torhid.tokens import Mask

#: Says which posts are relevant.
Judge = Callable[[Archive], Mask]


@dataclass(frozen=True)
class Search:
    """One search: what it asked for and found, the posts that counted, and the hashtags that it queued."""

    query: Query
    posts: Archive
    relevant: Mask
    queued: list[str]


def everything(posts: Archive) -> Mask:
    return np.ones(len(posts), bool)


def crawl(
    request: Request, source: Source, searches: int, posts: int, threshold: int, judge: Judge = everything
) -> Iterator[Search]:
    """Search for the seed and then, once each, for the hashtags in over `threshold` of a search's posts.

    This is Algorithm 1. With a `judge`, whose irrelevant posts do not count, it is Algorithm 3.
    """
    queue = deque([request.seed])
    seen: set[str] = set()
    for _ in track(range(searches), "Searching", unit="search"):
        if not queue:
            return
        query = queue.popleft()
        found = source.search(query, posts)
        relevant = judge(found) & ~found.mask(request.exclude)
        new = [name for name in frequent_hashtags(request, found, relevant, threshold) if name not in seen]
        seen.update(new)
        queue.extend(map(Term.of, new))
        yield Search(query, found, relevant, new)


def frequent_hashtags(request: Request, posts: Archive, among: Mask, threshold: int) -> dict[str, int]:
    """Count the hashtags in more than `threshold` of these posts, commonest first, but for the user's own."""
    own = bare_names(request.seed, request.reject, request.exclude)
    counts = hashtag_counts(posts, np.flatnonzero(among))
    frequent = counts.filter(pl.col("count") > threshold, ~pl.col("hashtags").is_in(own))
    return {f"#{name}": count for name, count in frequent.iter_rows()}


def no_hashtags(relevant: Mask, threshold: int) -> str:
    """Say why a crawl whose posts were judged like this gave no hashtag."""
    return (
        f"No hashtag was found: {relevant.sum():,} of the {len(relevant):,} posts read were classed as "
        f"relevant, and a hashtag must be in more than {threshold} of those (the setting threshold)."
    )


def union(archives: Iterable[Archive]) -> Archive:
    """Put posts together, each once."""
    frames = [pl.DataFrame(schema=SCHEMA), *(posts.read(list(SCHEMA)) for posts in archives)]
    return Archive.of(pl.concat(frames).unique("id", keep="first", maintain_order=True))


def snowball(
    request: Request, source: Source, searches: int, posts: int, threshold: int, limit: int
) -> Archive:
    """Collect training posts by Algorithm 1, stopping once there are `limit` of them."""
    found, ids = [], set[str]()
    for search in crawl(request, source, searches, posts, threshold):
        found.append(search.posts)
        ids.update(search.posts.read(["id"])["id"])
        if len(ids) >= limit:
            break
    return union(found)
