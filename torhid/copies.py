"""Telling which posts repeat one another."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from torhid.hashing import hash_strings
from torhid.tokens import Rows, Tokens

Hashes = NDArray[np.uint64]

_OPENING_WORDS = 8


class Wordings(NamedTuple):
    """Keys that a post shares with its exact copies, copies with one word changed, and cut retweets."""

    whole: Hashes
    but_rarest: Hashes
    opening: Hashes


def _sums(values: Hashes, offsets: NDArray[np.int64]) -> Hashes:
    return np.diff(np.concatenate([np.zeros(1, np.uint64), np.cumsum(values)])[offsets])


def copy_keys(tokens: Tokens) -> Hashes:
    """Give each post a key that it shares with its copies: the posts that open with the same words.

    Only the opening counts, since retweets are often cut short and spam varies its ending.

    >>> import polars as pl
    >>> texts = ["River is up https://example.org/a", "RT @ann: river is UP!", "River is down"]
    >>> original, retweet, other = copy_keys(Tokens.of(pl.Series(texts))).tolist()
    >>> original == retweet != other
    True
    """
    return wordings(tokens).opening


def first_of_each(keys: Hashes) -> Rows:
    """Return the position at which each key first occurs, in order.

    >>> first_of_each(np.array([7, 3, 7, 5], np.uint64)).tolist()
    [0, 1, 3]
    """
    return np.sort(np.unique(keys, return_index=True)[1])


def first_copies(tokens: Tokens) -> Rows:
    """Return the rows of the posts that are no copy of an earlier one."""
    return first_of_each(copy_keys(tokens))


def wording_keys(tokens: Tokens) -> Hashes:
    """Give each post a key that it shares with the posts of just the same words: its `Wordings.whole`."""
    codes, offsets = _words(tokens)
    return _sums(hash_strings(tokens.vocabulary)[codes], offsets)


def _words(tokens: Tokens) -> tuple[NDArray[np.int32], NDArray[np.int64]]:
    vocabulary = tokens.vocabulary
    is_word = (vocabulary.str.contains(r"^[^@]*\p{L}") & (vocabulary != "rt")).to_numpy()[tokens.codes]
    return tokens.codes[is_word], np.concatenate([[0], np.cumsum(is_word)])[tokens.offsets]


def wordings(tokens: Tokens) -> Wordings:
    """Hash each post's words, then all but its rarest word, then its opening words.

    Mentions, numbers, emoji and the retweet mark are left out: copies differ in them.
    """
    vocabulary = tokens.vocabulary
    codes, offsets = _words(tokens)
    lengths, token_hashes = np.diff(offsets), hash_strings(vocabulary)
    hashes = token_hashes[codes]
    whole = _sums(hashes, offsets)
    long = lengths >= _OPENING_WORDS
    by_rarity = np.lexsort((token_hashes, np.bincount(codes, minlength=len(vocabulary))))
    ranks = np.append(np.argsort(by_rarity)[codes], len(vocabulary))
    rarest = by_rarity[np.minimum.reduceat(ranks, offsets[:-1])[long]]
    but_rarest, opening = whole.copy(), whole.copy()
    but_rarest[long] -= token_hashes[rarest]
    opening[long] = hashes[offsets[:-1][long, None] + np.arange(_OPENING_WORDS)].sum(axis=1)
    return Wordings(whole, but_rarest, opening)
