"""The background: everyday posts without the seed, which a method tells the topic's posts from."""

import numpy as np

from torhid.archive import Archive, Source
from torhid.posts import Moment
from torhid.query import NOTHING, And, Not, Or, Query, Term
from torhid.stop_words import stop_words
from torhid.tokens import Tokens

_WORDS = 10


def draw_background(posts: Archive, seed: Query, size: int, random_state: int = 0) -> Archive:
    """Draw up to `size` of the posts that lack the seed."""
    return posts.take(posts.shuffled(np.flatnonzero(~posts.mask(seed)), random_state)[:size])


def background_query(seeded: Tokens) -> Query:
    """Ask for the commonest stop words of the seed's posts, since no service gives a random sample.

    >>> import polars as pl
    >>> print(background_query(Tokens.of(pl.Series(["RT the #flood took the bridge"]))))
    the OR took
    """
    words = [word for word in stop_words(seeded) if word != "rt"]
    return Or.of(map(Term.of, words[:_WORDS]))


def search_background(
    source: Source, seed: Query, seeded: Tokens, size: int, until: Moment | None = None
) -> Archive:
    """Search a service for up to `size` everyday posts in the language of the seed's posts."""
    wanted = background_query(seeded)
    if wanted == NOTHING:
        return Archive([])
    return source.search(And.of([wanted, Not(Or.of(seed.terms()))]), size, until=until)
