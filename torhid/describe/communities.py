"""Splitting posts into communities of the graph that links each to its nearest, by meaning and by words."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING
from warnings import catch_warnings

import numpy as np
from scipy.sparse import csr_array, diags_array

from torhid.hashing import MIXER, hash_strings
from torhid.meaning import Vectors, unit
from torhid.progress import track
from torhid.tokens import Rows, Tokens

if TYPE_CHECKING:
    from torhid.archive import Part

#: The most communities that are chosen unasked, and the most that may be asked for.
READABLE, MOST = 30, 100

_FEATURES = 2**19
# A post's nearest are this many times the root of all posts. Words count if one post in so many has them.
_NEIGHBOURS = 0.6
_POSTS_A_WORD = 1_000
_FIRST_PIECES = 100
_DIRECTIONS = 64
_BLOCK = 500
_ROUNDS = 10
_LEAST_POSTS, _LEAST_SHARE = 5, 0.005


def word_features(tokens: Tokens) -> csr_array:
    """Mark each post's words and pairs of words, under numbers that are the same in any set of posts."""
    tokens = tokens.without(tokens.vocabulary.filter(tokens.vocabulary.str.starts_with("@")))
    words = hash_strings(tokens.vocabulary.str.strip_prefix("#").str.replace(r"^\d+$", "0"))[tokens.codes]
    pairs = words * MIXER + np.roll(words, -1)
    # A post's last word pairs with nothing, and stands for itself again.
    last = tokens.offsets[1:][tokens.lengths > 0] - 1
    pairs[last] = words[last]
    columns = (np.column_stack([words, pairs]).ravel() % _FEATURES).astype(np.int32)
    starts = (2 * tokens.offsets).astype(np.int32)
    features = csr_array((np.ones(len(columns), np.float32), columns, starts), (len(tokens), _FEATURES))
    features.sum_duplicates()
    return features.sign()


def _weighted(features: csr_array, least_posts: float) -> tuple[Rows, Vectors, csr_array]:
    """Return the features that enough posts have, their rarity, and the posts by them, at length 1."""
    posts = features.sum(axis=0)
    used = np.flatnonzero(posts >= least_posts)
    rarity = np.log(features.shape[0] / posts[used]).astype(np.float32)
    weighted = features[:, used] @ diags_array(rarity)
    lengths = np.sqrt(weighted.multiply(weighted).sum(axis=1))
    return used, rarity, csr_array(diags_array(1 / np.maximum(lengths, 1e-9)) @ weighted)


def communities(features: csr_array, vectors: Vectors, count: int | None, random_state: int) -> Rows:
    """Give each post a community: one of `count`, or of as many as give the highest modularity.

    Small pieces from k-means are merged two at a time, and single posts
    then move to where most of their links lead.
    """
    size = len(vectors)
    vectors = unit(vectors - vectors.mean(axis=0))
    links = _nearest_links(vectors, _weighted(features, max(2, size / _POSTS_A_WORD))[2])
    random = np.random.default_rng(random_state)
    pieces = min(max(_FIRST_PIECES, 3 * (count or 0)), max(size // _LEAST_POSTS, count or 0))
    labels = _merged(links, _settled(links, _k_means(links, vectors, pieces, random), random), count)
    return _settled(links, labels, random)


def _nearest_links(vectors: Vectors, words: csr_array) -> csr_array:
    size = len(vectors)
    each = max(3, int(_NEIGHBOURS * np.sqrt(size)))
    nearest, by_word = np.empty((size, each), np.int32), words.T.tocsr()
    for start in track(range(0, size, _BLOCK), "Linking posts", unit="batch"):
        block = slice(start, start + _BLOCK)
        distance = -(vectors[block] @ vectors.T) - (words[block] @ by_word).toarray()
        np.fill_diagonal(distance[:, start:], np.inf)
        nearest[block] = np.argpartition(distance, each, axis=1)[:, :each]
    links = csr_array(
        (np.ones(nearest.size, np.float32), nearest.ravel(), np.arange(size + 1) * each), (size, size)
    )
    links += links.T
    # A bland post is near to very many, and must not join their communities into one.
    scale = diags_array(1 / np.sqrt(links.sum(axis=1)))
    return csr_array(scale @ links @ scale)


def _k_means(links: csr_array, vectors: Vectors, count: int, random: np.random.Generator) -> Rows:
    from scipy.cluster.vq import kmeans2

    directions = np.linalg.eigh(vectors.T @ vectors)[1][:, -_DIRECTIONS:]
    points = unit(links @ (links @ (vectors @ directions)))
    # It warns of a piece that ends up empty, which only means one piece fewer.
    with catch_warnings(action="ignore"):
        labels: Rows = kmeans2(points, count, _ROUNDS, minit="points", rng=random)[1]
    return np.unique(labels, return_inverse=True)[1]


def _members(labels: Rows) -> csr_array:
    return csr_array((np.ones(len(labels), np.float32), (np.arange(len(labels)), labels)))


def _settled(links: csr_array, labels: Rows, random: np.random.Generator) -> Rows:
    """Move posts to the community that they have most links to, beyond chance. None is left empty."""
    degrees = links.sum(axis=1)
    for _ in range(_ROUNDS):
        members = _members(labels)
        gain = (links @ members).toarray() - np.outer(degrees, degrees @ members) / degrees.sum()
        # If all moved at once, neighbours could swap places for ever.
        moved = np.where(random.random(len(labels)) < 0.7, gain.argmax(axis=1), labels)
        while len(emptied := np.setdiff1d(labels, moved)):
            moved = np.where(np.isin(labels, emptied), labels, moved)
        labels = moved
    return labels


def _merged(links: csr_array, labels: Rows, count: int | None) -> Rows:
    members = _members(labels)
    between = (members.T @ links @ members).toarray().astype(float) / links.sum()
    least = max(_LEAST_POSTS, _LEAST_SHARE * len(labels))
    while len(between) > (count or 1):
        gain = between - np.outer(between.sum(axis=0), between.sum(axis=0))
        np.fill_diagonal(gain, -np.inf)
        small = np.bincount(labels) < least
        if gain.max() <= 0 and small.any():
            gain[~small] = -np.inf
        elif gain.max() <= 0 and count is None and len(between) <= READABLE:
            break
        one, other = np.unravel_index(gain.argmax(), gain.shape)
        joined = np.unique(
            np.where(np.arange(len(between)) == other, one, np.arange(len(between))), return_inverse=True
        )[1]
        labels, between = joined[labels], _members(joined).T @ between @ _members(joined)
    return labels


@dataclass(frozen=True, eq=False)
class Sorter:
    """Puts further posts into the communities by their words, since reading all for meaning is too slow."""

    used: Rows
    rarity: Vectors
    weights: Vectors
    offsets: Vectors

    @classmethod
    def fit(cls, features: csr_array, labels: Rows) -> Sorter:
        from sklearn.linear_model import Ridge

        used, rarity, weighted = _weighted(features, 1)
        ridge = Ridge(solver="sparse_cg", tol=1e-2).fit(weighted, _members(labels).toarray())
        return cls(used, rarity, ridge.coef_.reshape(-1, len(used)).T, np.atleast_1d(ridge.intercept_))

    def __call__(self, part: Part, rows: Rows) -> Rows:
        features = word_features(part.tokens.take(rows))[:, self.used]
        lengths = np.sqrt(features @ self.rarity**2).clip(1e-9)
        nearest: Rows = (
            features @ (self.weights * self.rarity[:, None]) / lengths[:, None] + self.offsets
        ).argmax(axis=1)
        return nearest
