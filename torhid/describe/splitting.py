"""Finding a topic's subtopics."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import polars as pl
from threadpoolctl import threadpool_limits

from torhid.archive.vectors import vectors_of
from torhid.copies import first_copies
from torhid.describe.communities import MOST, Sorter, communities, word_features
from torhid.describe.naming import named
from torhid.describe.selection import Selection
from torhid.describe.subtopics import Subtopics, T
from torhid.errors import check_whole
from torhid.meaning import Encoder, Vectors, unit, word_vectors
from torhid.tokens import Rows
from torhid.topic.clusters import wordings_of
from torhid.topic.tally import EXAMPLES

#: How many different posts the sentence model reads, and the most that may be asked for.
READ, MOST_READ = 15_000, 100_000
_LEAST_POSTS = 30
# Typical posts are taken at these ranks of nearness to the centre. The very nearest alone would flatter it.
_TYPICAL_RANKS = np.linspace(0.01, 0.3, EXAMPLES)


def find_subtopics(topic: T, count: int | None, encoder: Encoder | None, read: int = READ) -> Subtopics[T]:
    """Split a topic's posts. See `Topic.subtopics`."""
    if count is not None:
        check_whole("The number of subtopics", count, 1, MOST)
    check_whole("read", read, _LEAST_POSTS, MOST_READ)
    whole, archive = Selection.of(topic), topic.archive
    drawn = archive.shuffled(whole.rows, whole.random_state, 5 * read)
    rows = drawn[first_copies(archive.tokens(drawn))[:read]]
    tokens = archive.tokens(rows)
    encoder = encoder if encoder and encoder.has_language_of(tokens) else None
    features, numbers = word_features(tokens), np.zeros(len(archive), np.int16)
    # Sums are split among threads, so their last digits would depend on how many there are.
    with threadpool_limits(1, "blas"):
        vectors = (
            word_vectors(tokens) if encoder is None or not len(rows) else vectors_of(archive, rows, encoder)
        )
        if len(rows) < _LEAST_POSTS or count == 1:
            labels, numbers[whole.rows] = np.zeros(len(rows), int), 1
            few = f"Subtopics need {_LEAST_POSTS} different posts, and the topic has {len(rows):,}."
            note = "The topic is left whole. " + few * (len(rows) < _LEAST_POSTS)
        else:
            labels = communities(features, vectors, count and min(count, len(rows) // 2), whole.random_state)
            numbers[whole.rows] = _numbered(whole, rows, labels, Sorter.fit(features, labels))
            note = _method(len(rows), len(whole), encoder is not None, count, int(labels.max()) + 1)
    typical = [
        _typical(rows[own], vectors[own]) for own in numbers[rows] == np.arange(1, numbers.max() + 1)[:, None]
    ]
    facts = named(whole, numbers).with_columns(typical=pl.Series(typical, dtype=pl.List(pl.Int64)))
    if count is None and len(facts) > 1 and not facts["telling"].list.len().sum():
        note = "The topic is left whole. No term sets any part of it apart."
        return replace(find_subtopics(topic, 1, encoder, read), note=note)
    return Subtopics(topic, numbers, facts, note)


def _typical(rows: Rows, vectors: Vectors) -> list[int]:
    nearness = (vectors @ unit(vectors.sum(axis=0))).round(5)
    ranks = np.unique(np.maximum((_TYPICAL_RANKS * len(rows)).astype(int), np.arange(EXAMPLES)))
    return [int(row) for row in rows[np.argsort(-nearness, kind="stable")][ranks[ranks < len(rows)]]]


def _method(read: int, posts: int, has_meaning: bool, asked: int | None, found: int) -> str:
    means = "meaning and words" if has_meaning else "words alone"
    return (
        f"The subtopics were found from the {means} of {read:,} different posts."
        + f" The other {posts - read:,}, copies included, were sorted by their words." * (posts > read)
        + f" These posts give no more than {found}." * (found < (asked or 0))
    )


def _numbered(whole: Selection, read: Rows, labels: Rows, sorter: Sorter) -> Rows:
    """Give every post its subtopic's number. Posts of one wording agree, so that a decision can hold them."""
    archive, rows = whole.archive, whole.rows
    wordings = wordings_of(archive, rows)
    # Each wording goes with its post that was read, or else with its first in an order that the posts decide.
    order = np.lexsort((archive.hashes[rows], ~np.isin(rows, read)))
    keys, first = np.unique(wordings[order], return_index=True)
    leaders = np.sort(order[first])
    guessed = np.zeros(len(rows), int)
    guessed[leaders] = np.concatenate(
        list(archive.map(sorter, archive.split_rows(rows[leaders]), title="Sorting posts"))
    )
    guessed[np.searchsorted(rows, read)] = labels
    _, label, sizes = np.unique(
        guessed[order[first]][np.searchsorted(keys, wordings)], return_inverse=True, return_counts=True
    )
    numbers: Rows = np.argsort(np.argsort(-sizes, kind="stable"))[label] + 1
    return numbers
