"""Vectors from words alone, for when no sentence model is used."""

import numpy as np

from torhid.hashing import hash_strings, shuffle_keys
from torhid.meaning.encoder import Vectors
from torhid.tokens import Tokens

_HASHES = 6


def unit(vectors: Vectors) -> Vectors:
    """Scale each row to length 1. A row of zeros stays one."""
    scaled: Vectors = vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)
    return scaled


def word_vectors(tokens: Tokens) -> Vectors:
    """Give each post the sum of a fixed random direction for each of its words, weighted by their rarity."""
    holds = tokens.counts().sign()
    posts = holds.sum(axis=0)
    shared = np.flatnonzero(posts > 1)
    hashes = hash_strings(tokens.vocabulary.gather(shared).str.strip_prefix("#"))
    # In one order whatever the vocabulary's, so that sums round alike.
    order = np.lexsort((posts[shared], hashes))
    shared, hashes = shared[order], hashes[order]
    bits = np.column_stack([shuffle_keys(hashes, number) for number in range(_HASHES)]).view(np.uint8)
    directions = np.unpackbits(bits, axis=1).astype(np.float32) * 2 - 1
    rarity = np.log(len(tokens) / posts[shared]).astype(np.float32)
    return unit(holds[:, shared].sorted_indices() @ (directions * rarity[:, None]))
