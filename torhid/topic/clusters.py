"""Splitting posts into clusters by their meaning and words, and finding what each is about."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple
from warnings import catch_warnings

import numpy as np
import polars as pl
from scipy.sparse import csr_array
from threadpoolctl import threadpool_limits

from torhid.archive import Archive, Part
from torhid.copies import Hashes, first_copies, wording_keys
from torhid.meaning import Vectors, unit, word_vectors
from torhid.methods.contract import Meanings
from torhid.text import is_fragment
from torhid.tokens import Floats, Rows, Tokens
from torhid.wording import function_words, written_forms

LEAST_POSTS = 5
_CLUSTERED = 1_500
_DESCRIBED_FROM = 300
_COMPARED_WITH = 3_000
_WORDS = 6
_EXAMPLES = 3
_ROUNDS = 15
_WORDS_BESIDE_MEANING = 0.5


class Gist(NamedTuple):
    """A cluster's most telling `words`, the same as they are `shown`, and the rows of `typical` posts."""

    words: list[str]
    shown: list[str]
    typical: Rows


def wordings_of(archive: Archive, rows: Rows) -> Hashes:
    """Return the wording of each of these sorted rows."""
    return np.concatenate(list(archive.map(Part.wordings, archive.split_rows(rows))))


def clusters(
    archive: Archive, rows: Rows, wordings: Hashes, meanings: Meanings | None, count: int, random_state: int
) -> list[Rows]:
    """Split these sorted rows by k-means on a sample. The others join by their words, and copies agree."""
    order = np.argsort(archive.hashes[rows])
    keys, first = np.unique(wordings[order], return_index=True)
    distinct = rows[order][first]
    count = min(count, len(distinct) // (2 * LEAST_POSTS))
    if count <= 1:
        return [rows] if len(rows) else []
    # Wordings are hashes, so the first few are a random sample.
    chosen, meant = np.arange(len(keys))[:_CLUSTERED], []
    if meanings is not None:
        read, vectors = _by_wording(archive, meanings)
        if len(known := np.flatnonzero(np.isin(keys, read))[:_CLUSTERED]) >= count * LEAST_POSTS:
            chosen, meant = known, [vectors[np.searchsorted(read, keys[known])]]
    tokens = _subject_words(archive.tokens(distinct[chosen]))
    labels = np.full(len(keys), -1)
    labels[chosen] = _k_means(
        np.hstack([word_vectors(tokens) * _WORDS_BESIDE_MEANING, *meant]), count, random_state
    )
    if len(rest := np.flatnonzero(labels < 0)):
        rest = rest[np.argsort(distinct[rest])]
        nearest = partial(_nearest, *_word_centres(tokens, labels[chosen]))
        labels[rest] = np.concatenate(list(archive.map(nearest, archive.split_rows(distinct[rest]))))
    label_of = labels[np.searchsorted(keys, wordings)]
    return [rows[label_of == label] for label in np.unique(label_of)]


def _by_wording(archive: Archive, meanings: Meanings) -> tuple[Hashes, Vectors]:
    keys, first = np.unique(wording_keys(archive.tokens(meanings.rows)), return_index=True)
    return keys, meanings.vectors[first]


def _subject_words(tokens: Tokens) -> Tokens:
    vocabulary = tokens.vocabulary
    unfit = vocabulary.filter(vocabulary.str.starts_with("@") | ~vocabulary.str.contains(r"\p{L}.|.\p{L}"))
    return tokens.without(pl.concat([unfit, function_words(tokens)]))


def _k_means(points: Vectors, count: int, random_state: int) -> Rows:
    from scipy.cluster.vq import kmeans2

    # It warns of a cluster that ends up empty, which only means one group fewer.
    with catch_warnings(action="ignore"), threadpool_limits(1, "blas"):
        labels: Rows = kmeans2(points, count, _ROUNDS, minit="++", rng=random_state)[1]
    return np.unique(labels, return_inverse=True)[1]


def _word_centres(tokens: Tokens, labels: Rows) -> tuple[pl.Series, Floats]:
    """Return the words, and how much each points to each cluster."""
    holds = tokens.counts().sign()
    member = csr_array((np.ones(len(labels)), (labels, np.arange(len(labels)))))
    rarity = np.log((len(tokens) + 1) / np.maximum(holds.sum(axis=0), 1))
    centres = unit((member @ holds).toarray() * rarity) * rarity
    # Whole numbers sum alike in any order.
    return tokens.vocabulary, np.round(centres.T * 1e4)


def _nearest(words: pl.Series, centres: Floats, part: Part, rows: Rows) -> Rows:
    tokens = part.tokens.take(rows)
    places = tokens.vocabulary.replace_strict(words, range(len(words)), default=-1, return_dtype=pl.Int64)
    weights = np.vstack([centres, np.zeros(centres.shape[1])])[places.to_numpy()]
    nearest: Rows = (tokens.counts().sign() @ weights).argmax(axis=1)
    return nearest


def gists(archive: Archive, sets: Sequence[Rows], random_state: int) -> Iterator[Gist]:
    """Say what sets each set of rows apart from the other sets and from the archive."""
    drawn = [archive.shuffled(rows, random_state, _DESCRIBED_FROM) for rows in sets]
    rows = np.concatenate([*drawn, archive.shuffled(None, random_state, _COMPARED_WITH)])
    every = archive.tokens(rows)
    whole_words = every.without(every.vocabulary.filter(is_fragment(every.vocabulary)))
    words, holds = _word_holders(_subject_words(whole_words))
    usual = (holds.sum(axis=0) + 1) / len(rows)
    forms = written_forms(archive.read(["text"], rows[: sum(map(len, drawn))])["text"])
    shown = dict(forms.select("token", "shown").iter_rows())
    for start, own in zip(np.cumsum([0, *map(len, drawn)]), drawn, strict=False):
        distinct = first_copies(every.take(start + np.arange(len(own))))
        held = holds[start + distinct]
        share = held.sum(axis=0) / max(len(distinct), 1)
        merit = np.round(share * np.log((share + 1e-9) / usual).clip(0), 9)
        best = [words[int(each)] for each in np.argsort(-merit, kind="stable")[:_WORDS] if merit[each] > 0]
        # Examples come from all over the better half, since the very best would flatter the set.
        fit = np.round(held @ merit / np.sqrt(held.sum(axis=1) + LEAST_POSTS), 6)
        ranked = own[distinct][np.argsort(-fit, kind="stable")]
        places = np.unique(np.linspace(0, len(ranked) // 2, _EXAMPLES).astype(int))
        yield Gist(best, [shown.get(word, word) for word in best], ranked[places[: len(ranked)]])


def _word_holders(tokens: Tokens) -> tuple[pl.Series, csr_array]:
    """Return the sorted words, and which posts have each as a word or as a hashtag."""
    names = tokens.vocabulary.str.strip_prefix("#")
    words = names.unique().sort()
    places = np.arange(len(names)), words.search_sorted(names).to_numpy()
    word_of = csr_array((np.ones(len(names)), places), (len(names), len(words)))
    return words, (tokens.counts() @ word_of).sign()
