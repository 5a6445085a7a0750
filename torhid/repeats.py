"""Families of posts that say one thing many times: copies, templates and pasted blocks of hashtags."""

import numpy as np
import polars as pl
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from torhid.copies import Hashes, copy_keys
from torhid.hashing import MIXER, hash_strings, shuffle_keys
from torhid.tokens import Mask, Rows, Tokens

ORIGINAL, COPY, TEMPLATE, TAG_BLOCK = KINDS = ("original", "copy", "template", "tag block")

_LEAST_POSTS = 5
_FRAME_WORDS = 4
# Of all the uses of a template's words, this share is at the same end of a post. An idiom moves about.
_IN_PLACE = 0.9
_BLOCK_TAGS = 4
_BANDS = 8


def families(tokens: Tokens, authors: pl.Series) -> pl.DataFrame:
    """Give each post its `family`, as the row of that family's first post, and its `kind`, one of `KINDS`.

    A *template* is the words with which several different posts open or close, and that are seldom used
    elsewhere. A *tag block* is several hashtags that different posts share, in any order.

    >>> texts = [f"Latest from the Bugle: {word} news" for word in ("flood", "road", "bus", "rain", "dog")]
    >>> texts += ["River is up", "RT @ann: river is up"]
    >>> families(Tokens.of(pl.Series(texts)), pl.Series([None] * 7)).rows()[3:]
    [(0, 'template'), (0, 'template'), (5, 'original'), (5, 'copy')]
    """
    keys = copy_keys(tokens)
    # Posts without words have one key, but are no copies of each other.
    keys[keys == 0] = np.flatnonzero(keys == 0)
    original = _first_of(keys)
    firsts = np.flatnonzero(original == np.arange(len(keys)))
    distinct, among = tokens.take(firsts), np.searchsorted(firsts, original)
    family, kind = original, np.where(original == np.arange(len(keys)), 0, 1)
    for name, found in (
        (TEMPLATE, _templates(distinct, authors.gather(firsts))),
        (TAG_BLOCK, _blocks(distinct)),
    ):
        inside = (np.bincount(found, minlength=1)[found] >= _LEAST_POSTS)[among]
        family = np.where(inside, firsts[found][among], family)
        kind[inside] = KINDS.index(name)
    # A block of hashtags may begin at the first post of another kind of family.
    family = _first_of(family + len(keys) * (kind == KINDS.index(TAG_BLOCK)))
    return pl.DataFrame({"family": family, "kind": pl.Series(KINDS)[kind]})


def _first_of(keys: Rows) -> Rows:
    """Give each key the position of its first occurrence."""
    _, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
    positions: Rows = first[inverse]
    return positions


def _templates(tokens: Tokens, authors: pl.Series) -> Rows:
    """Give each post the first post of its largest template, or else itself."""
    tokens = tokens.without(["rt"])
    words = hash_strings(tokens.vocabulary.str.replace(r"^\d+$", "0"))[tokens.codes]
    own, named = np.arange(len(tokens)), authors.is_not_null().to_numpy()
    family, size = own.copy(), np.ones(len(tokens), int)
    # A shorter frame will do if one account keeps to it.
    for length, accounts, counted in (
        (_FRAME_WORDS, 0, True),
        (_FRAME_WORDS - 1, authors.hash().to_numpy(), named),
    ):
        rows = np.flatnonzero((tokens.lengths > length + 1) & counted)
        runs = _runs(words, length) + np.repeat(np.zeros(len(tokens), np.uint64) + accounts, tokens.lengths)
        for starts in (tokens.offsets[rows], tokens.offsets[rows + 1] - length):
            first = _first_of(runs[starts])
            posts = np.bincount(first, minlength=1)[first]
            common = posts >= _LEAST_POSTS
            frames = pl.Series(runs[starts[common]])
            uses = pl.Series("run", runs).filter(pl.Series(runs).is_in(frames.implode())).value_counts()
            common[common] = posts[common] >= _IN_PLACE * frames.replace_strict(*uses).to_numpy()
            larger = common & (posts > size[rows])
            family[rows[larger]], size[rows[larger]] = rows[first[larger]], posts[larger]
    return family


def _runs(words: Hashes, length: int) -> Hashes:
    """Hash the run of words that starts at each one."""
    runs = np.zeros(len(words), np.uint64)
    for step in range(length):
        runs = runs * MIXER + np.roll(words, -step)
    return runs


def _blocks(tokens: Tokens) -> Rows:
    """Give each post the first of those that it is linked to by sharing most of their hashtags."""
    tags = tokens.without(tokens.vocabulary.filter(~tokens.is_hashtag))
    rows = np.flatnonzero(tags.counts().sign().sum(axis=1) >= _BLOCK_TAGS)
    family = np.arange(len(tokens))
    if len(rows) >= _LEAST_POSTS:
        tags = tags.take(rows)
        held, hashes = tags.counts().sign(), hash_strings(tags.vocabulary)
        links = csr_array((len(rows), len(rows)))
        for band in range(_BANDS):
            # MinHash finds likely pairs without comparing all.
            least = (
                np.minimum.reduceat(shuffle_keys(hashes, 2 * band + each)[tags.codes], tags.offsets[:-1])
                for each in range(2)
            )
            other = _first_of(next(least) * MIXER + next(least))
            (alike,) = np.nonzero(_share_a_block(held, held[other]))
            links += csr_array((np.ones(len(alike)), (alike, other[alike])), links.shape)
        family[rows] = rows[_first_of(connected_components(links, directed=False)[1])]
    return family


def _share_a_block(one: csr_array, other: csr_array) -> Mask:
    shared = one.multiply(other).sum(axis=1)
    most: Mask = (shared >= _BLOCK_TAGS) & (3 * shared >= one.sum(axis=1) + other.sum(axis=1))
    return most
