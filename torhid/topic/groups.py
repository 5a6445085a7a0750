"""The added posts and the nearest misses, in a few groups that a person can take in or leave out."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import csr_array
from threadpoolctl import threadpool_limits

from torhid.archive import Archive, Part
from torhid.copies import Hashes, first_copies, wording_keys
from torhid.meaning import Vectors, unit, word_vectors
from torhid.methods.contract import Finding, Request, Scores
from torhid.query import Term
from torhid.text import is_fragment
from torhid.tokens import Mask, Rows, Tokens
from torhid.wording import function_words, written_forms

#: How many groups are open to decision at a time, at most.
GROUPS = 10
WIDER = "wider topic"

_CLUSTERED = 1_500
_NAMED_FROM = 300
_LEAST_POSTS = 5
_LEAST_MISSES = 50
_NAME_WORDS = 3
_EXAMPLES = 3
_ROUNDS = 15
MISSES = 0.7
SCORE_W = 1.0
WORD_W = 0.5


@dataclass(frozen=True, eq=False)
class Group:
    """The `rows` of some posts, which are all `kept` or all left out. Copies are in one group.

    `typical` are a few of those rows, and `word` is the first of its name.
    """

    name: str
    rows: Rows
    wordings: Hashes
    kept: bool
    decided: bool
    typical: Rows
    word: Term | None


def wordings_of(archive: Archive, rows: Rows) -> Hashes:
    """Return the wording of each of these sorted rows."""
    return np.concatenate(list(archive.map(_wordings, archive.split_rows(rows))))


def _wordings(part: Part, rows: Rows) -> Hashes:
    return wording_keys(part.tokens.take(rows))


def find_groups(
    archive: Archive, request: Request, finding: Finding, scores: Scores, kept: Mask, free: Mask
) -> list[Group]:
    """Group the posts that are `free` of directions, the most worth asking about first, the decided last."""
    decided = np.concatenate([np.empty(0, np.uint64), *(each.wordings for each in request.groups.values())])
    rows = np.flatnonzero(free if len(decided) else free & (scores > 0))
    wordings = wordings_of(archive, rows)
    added = kept[rows] & ~np.isin(wordings, decided)
    # A copy of a kept post may have been left out, for its time. It goes with its original.
    missed = ~np.isin(wordings, np.concatenate([decided, wordings[added]])) & (scores[rows] > 0)
    wider = missed & np.isin(wordings, finding.wider)
    count = max(
        _LEAST_MISSES, round(MISSES * len(np.unique(wordings[added])) + MISSES / 3 * (kept & ~free).sum())
    )
    missed = np.isin(wordings, _best_wordings(wordings, scores[rows], missed & ~wider, count))
    wider &= wider.sum() >= _LEAST_POSTS

    sets = [(rows[wider], WIDER)] if wider.any() else []
    doubt = np.minimum(scores[rows], 1 - scores[rows]) + 0.01
    sides = [side for side in (added, missed) if side.any()]
    shares = np.array([doubt[side].sum() ** 0.5 for side in sides])
    counts = np.maximum(np.round((GROUPS - len(sets)) * shares / shares.sum()), 1).astype(int)
    with threadpool_limits(1, "blas"):
        found = [
            members
            for side, count in zip(sides, counts, strict=True)
            for members in _clusters(archive, rows[side], wordings[side], scores, finding, count, request)
        ]
    worth = [-doubt[np.searchsorted(rows, members)].sum().round(3) for members in found]
    sets += [(found[number], "") for number in np.argsort(worth, kind="stable")]
    sets += [(rows[np.isin(wordings, each.wordings)], name) for name, each in request.groups.items()]
    verdicts = [each.kept for each in request.groups.values()]
    open_count = len(sets) - len(verdicts)
    names, groups = set(request.groups), []
    for number, ((members, title), (words, typical)) in enumerate(
        zip(sets, _described(archive, [members for members, _ in sets], request), strict=True)
    ):
        is_open = number < open_count
        name = _free_name(title, [shown for _, shown in words], names) if is_open else title
        names.add(name)
        own = (
            np.unique(wordings[np.searchsorted(rows, members)]) if is_open else request.groups[name].wordings
        )
        is_kept = bool(kept[members].any()) if is_open else verdicts[number - open_count]
        word = Term.of(words[0][0]) if words else None
        groups.append(Group(name, members, own, is_kept, not is_open, typical, word))
    return groups


def _best_wordings(wordings: Hashes, scores: Scores, among: Mask, count: int) -> Hashes:
    ranked = wordings[among][np.lexsort((wordings[among], -scores[among]))]
    return ranked[np.sort(np.unique(ranked, return_index=True)[1])][:count]


def _clusters(
    archive: Archive,
    rows: Rows,
    wordings: Hashes,
    scores: Scores,
    finding: Finding,
    count: int,
    request: Request,
) -> Iterator[Rows]:
    """Split posts by their meaning, words and score. Those that were not clustered join by their words."""
    order = np.lexsort((archive.hashes[rows], -scores[rows]))
    keys, first = np.unique(wordings[order], return_index=True)
    distinct = rows[order][first]
    count = min(count, len(distinct) // _LEAST_POSTS)
    if count <= 1:
        yield rows
        return
    meanings = finding.meanings
    chosen = np.arange(len(keys))
    if meanings is not None:
        read = np.sort(meanings.rows)
        read_keys = wordings_of(archive, read)
        known = np.flatnonzero(np.isin(keys, read_keys))
        chosen, meanings = (known, meanings) if len(known) >= count * _LEAST_POSTS else (chosen, None)
    # Wordings are hashes, so the first few are a random sample.
    chosen = chosen[:_CLUSTERED]
    tokens = _subject_words(archive.tokens(distinct[chosen]))
    views = [word_vectors(tokens) * WORD_W]
    if meanings is not None:
        by_key = np.lexsort((archive.hashes[read], read_keys))
        places = by_key[np.searchsorted(read_keys[by_key], keys[chosen])]
        views.append(meanings.vectors[np.argsort(meanings.rows)[places]])
    views.append((scores[distinct[chosen], None] * SCORE_W).astype(np.float32))
    labels = np.full(len(keys), -1)
    labels[chosen] = _k_means(np.hstack(views), count, request.random_state)
    if len(rest := np.flatnonzero(labels < 0)):
        rest = rest[np.argsort(distinct[rest])]
        centres = _word_centres(tokens, labels[chosen])
        nearest = archive.map(partial(_nearest, *centres), archive.split_rows(distinct[rest]))
        labels[rest] = np.concatenate(list(nearest))
    label_of = labels[np.searchsorted(keys, wordings)]
    for label in np.unique(label_of):
        yield rows[label_of == label]


def _subject_words(tokens: Tokens) -> Tokens:
    vocabulary = tokens.vocabulary
    unfit = vocabulary.filter(vocabulary.str.starts_with("@") | ~vocabulary.str.contains(r"\p{L}.|.\p{L}"))
    return tokens.without(pl.concat([unfit, function_words(tokens)]))


def _k_means(points: Vectors, count: int, random_state: int) -> Rows:
    from warnings import catch_warnings

    from scipy.cluster.vq import kmeans2

    with catch_warnings(action="ignore"):
        labels: Rows = kmeans2(points, count, _ROUNDS, minit="++", rng=random_state)[1]
    return np.unique(labels, return_inverse=True)[1]


def _word_centres(tokens: Tokens, labels: Rows) -> tuple[pl.Series, NDArray[np.float64]]:
    """Return the words, and how much each points to each cluster."""
    holds = tokens.counts().sign()
    member = csr_array((np.ones(len(labels)), (labels, np.arange(len(labels)))))
    rarity = np.log((len(tokens) + 1) / np.maximum(holds.sum(axis=0), 1))
    centres = unit((member @ holds).toarray() * rarity) * rarity
    # Whole numbers sum alike in any order.
    return tokens.vocabulary, np.round(centres.T * 1e4)


def _nearest(words: pl.Series, centres: NDArray[np.float64], part: Part, rows: Rows) -> Rows:
    tokens = part.tokens.take(rows)
    places = tokens.vocabulary.replace_strict(words, range(len(words)), default=-1, return_dtype=pl.Int64)
    weights = np.vstack([centres, np.zeros(centres.shape[1])])[places.to_numpy()]
    nearest: Rows = (tokens.counts().sign() @ weights).argmax(axis=1)
    return nearest


def _described(
    archive: Archive, sets: Sequence[Rows], request: Request
) -> Iterator[tuple[list[tuple[str, str]], Rows]]:
    """Yield each set's most telling words, as folded and as shown, and its most typical posts."""
    if not sets:
        return
    drawn = [archive.shuffled(rows, request.random_state, _NAMED_FROM) for rows in sets]
    everyday = archive.shuffled(None, request.random_state, _NAMED_FROM * GROUPS)
    rows = np.concatenate([*drawn, everyday])
    every = archive.tokens(rows)
    tokens = _subject_words(every.without(every.vocabulary.filter(is_fragment(every.vocabulary))))
    names = tokens.vocabulary.str.strip_prefix("#")
    words = names.unique().sort()
    merged = csr_array(
        (np.ones(len(names)), (np.arange(len(names)), words.search_sorted(names))), (len(names), len(words))
    )
    holds = (tokens.counts() @ merged).sign()
    usual = (holds.sum(axis=0) + 1) / len(rows)
    forms = written_forms(archive.read(["text"], np.concatenate(drawn))["text"])
    shown = dict(zip(forms["token"], forms["shown"], strict=True))
    for start, own in zip(np.cumsum([0, *map(len, drawn)]), drawn, strict=False):
        distinct = first_copies(every.take(start + np.arange(len(own))))
        held = holds[start + distinct]
        share = held.sum(axis=0) / max(len(distinct), 1)
        merit = np.round(share * np.log((share + 1e-9) / usual).clip(0), 9)
        best = [int(each) for each in np.argsort(-merit, kind="stable")[: 3 * _NAME_WORDS] if merit[each] > 0]
        # A typical post has the group's words, and not many others.
        typical = np.round(held @ merit / np.sqrt(held.sum(axis=1) + _LEAST_POSTS), 6)
        ranked = own[distinct][np.argsort(-typical, kind="stable")]
        spread = (
            ranked[np.unique(np.linspace(0, len(ranked) // 2, _EXAMPLES).astype(int))] if len(own) else own
        )
        yield [(words[each], shown.get(words[each], words[each])) for each in best], spread


def _free_name(title: str, words: list[str], taken: set[str]) -> str:
    def name(count: int) -> str:
        return ": ".join(filter(None, [title, ", ".join(words[:count])])) or "other posts"

    numbered = (f"{name(_NAME_WORDS)} ({number})" for number in range(2, len(taken) + 3))
    return next(each for each in (name(_NAME_WORDS), name(_NAME_WORDS + 1), *numbered) if each not in taken)
