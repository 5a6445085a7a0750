"""The added posts and the nearest misses, in a few groups that a person can take in or leave out."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from torhid.archive import Archive
from torhid.copies import Hashes, first_of_each
from torhid.methods.contract import Finding, Request, Scores
from torhid.query import Term
from torhid.tokens import Mask, Rows
from torhid.topic.clusters import LEAST_POSTS, Gist, clusters, gists, wordings_of
from torhid.topic.model import Model

#: Groups of doubtful posts, at most. The sure ones make `_SURE_GROUPS` more.
GROUPS = 10
WIDER = "wider topic"

_SURE = 0.95
_SURE_GROUPS = 2
_LEAST_MISSES = 50
_NAME_WORDS = 3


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


def find_groups(archive: Archive, model: Model, finding: Finding, scores: Scores, free: Mask) -> list[Group]:
    """Group the posts that are `free` of other directions. The most worth asking about come first.

    The groups are drawn as if none had been decided, so a decision leaves the others as they are.
    """
    request = model.request
    if request.groups:
        scores = model.undecided().scores(archive)
    kept = model.keeps(scores)
    rows = np.flatnonzero(free if request.groups else free & (scores > 0))
    wordings = wordings_of(archive, rows)
    # All posts without words have the wording 0, so a decision on one would move every bare link and mention.
    rows, wordings = rows[wordings != 0], wordings[wordings != 0]
    # Misses are shown in step with what was found, the seed's own posts included.
    misses = (3 * len(np.unique(wordings[kept[rows]])) + int((kept & ~free).sum())) // 2
    sets = _sets(archive, rows, wordings, scores[rows], kept[rows], misses, finding, request.random_state)
    return [
        *_undecided(archive, request, list(sets), rows, wordings, kept),
        *_decided(archive, request, rows, wordings),
    ]


def _undecided(
    archive: Archive, request: Request, sets: list[tuple[str, Rows]], rows: Rows, wordings: Hashes, kept: Mask
) -> Iterator[Group]:
    """Name each set as a whole, and make a group of those of its posts that no decision holds."""
    decided = np.zeros(len(rows), bool)
    for decision in request.groups.values():
        decided |= np.isin(wordings, decision.wordings)
    names = set[str]()
    described = gists(archive, [members for _, members in sets], request.random_state)
    for (title, members), gist in zip(sets, described, strict=True):
        name = _free_name(title, gist.shown, names)
        names.add(name)
        places = np.searchsorted(rows, members)
        places = places[~decided[places]]
        if not len(places):
            continue
        if name in request.groups:
            name = _free_name(title, gist.shown, {*names, *request.groups})
            names.add(name)
        own, own_wordings = rows[places], np.unique(wordings[places])
        typical = gist.typical[np.isin(gist.typical, own)]
        yield Group(name, own, own_wordings, bool(kept[own].any()), False, typical, _word(gist))


def _decided(archive: Archive, request: Request, rows: Rows, wordings: Hashes) -> Iterator[Group]:
    members = [rows[np.isin(wordings, each.wordings)] for each in request.groups.values()]
    described = gists(archive, members, request.random_state)
    for (name, decision), own, gist in zip(request.groups.items(), members, described, strict=False):
        yield Group(name, own, decision.wordings, decision.kept, True, gist.typical, _word(gist))


def _sets(
    archive: Archive,
    rows: Rows,
    wordings: Hashes,
    scores: Scores,
    kept: Mask,
    misses: int,
    finding: Finding,
    random_state: int,
) -> Iterator[tuple[str, Rows]]:
    """Yield each group's title, if it has one, and its rows."""

    def split(among: Mask, count: int) -> list[Rows]:
        return clusters(archive, rows[among], wordings[among], finding.meanings, count, random_state)

    # A copy of a kept post may have been left out for its time. A decision would move it too, so it is shown.
    added, sure = (np.isin(wordings, wordings[kept & (scores >= least)]) for least in (0, _SURE))
    missed = ~added & (scores > 0)
    wider = ~added & np.isin(wordings, finding.wider)
    if has_wider := wider.sum() >= LEAST_POSTS:
        yield WIDER, rows[wider]
        missed &= ~wider
    order = np.lexsort((wordings[missed], -scores[missed]))
    ranked = wordings[missed][order]
    nearest = ranked[first_of_each(ranked)][: max(misses, _LEAST_MISSES)]

    doubt = np.minimum(scores, 1 - scores).astype(float) + 0.02
    sides = [side for side in (added & ~sure, np.isin(wordings, nearest)) if side.any()]
    shares = np.sqrt([doubt[side].sum() for side in sides])
    counts = np.round((GROUPS - has_wider) * shares / shares.sum()).clip(1).astype(int)
    doubtful = [own for side, count in zip(sides, counts, strict=True) for own in split(side, count)]
    doubtful.sort(key=lambda own: -doubt[np.searchsorted(rows, own)].sum().round(3))
    # A method that gives only 0 and 1 is sure of all that it adds.
    for own in (*doubtful, *split(sure, _SURE_GROUPS if doubtful else GROUPS)):
        yield "", own


def _word(gist: Gist) -> Term | None:
    return Term.of(gist.words[0]) if gist.words else None


def _free_name(title: str, words: list[str], taken: set[str]) -> str:
    def name(count: int) -> str:
        return ": ".join(filter(None, [title, ", ".join(words[:count])])) or "other posts"

    numbered = (f"{name(_NAME_WORDS)} ({number})" for number in range(2, len(taken) + 3))
    return next(each for each in (name(_NAME_WORDS), name(_NAME_WORDS + 1), *numbered) if each not in taken)
