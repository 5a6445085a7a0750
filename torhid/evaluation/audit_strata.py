"""How an audit divides an archive, shares out its labels and draws its sample."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from torhid.hashing import shuffle_keys
from torhid.methods.contract import Scores
from torhid.tokens import Mask, Rows

#: Each stratum, and how densely it is sampled beside the others on its side of the cut-off. These follow the
#: spread that its labels may be expected to have (Neyman allocation). They set an interval's width, and have
#: no bearing on whether it is valid.
DENSITY = {
    "seed posts": 0.6,
    "added posts": 0.8,
    "added, near the cut-off": 1.0,
    "left out, with the seed": 0.5,
    "left out, in a keyword list": 1.0,
    "left out, nearest the cut-off": 1.0,
    "left out, near": 0.5,
    "left out, far": 0.25,
    "left out, the rest": 0.12,
}
NAMES = tuple(DENSITY)
SEED, ADDED, ADDED_NEAR, EXCLUDED, LISTED, NEAREST, NEAR, FAR, REST = range(len(NAMES))
#: The bands of left-out posts end at these ranks, in multiples of the dataset's size.
BAND_ENDS = (0.5, 2, 8)
#: In sharing out labels no stratum counts as more datasets than this, or a vast one would take them all.
LARGEST = 40
KEPT_SHARE = 0.4
#: Every stratum gets this many labels before any gets more.
FEWEST = 8


@dataclass(frozen=True)
class Strata:
    """The stratum of every post, as a position in `NAMES`."""

    codes: NDArray[np.int8]

    @classmethod
    def of(cls, scores: Scores, kept: Mask, seeded: Mask, listed: Mask) -> Strata:
        """Divide posts by what the method did with them. Posts with equal scores stay together."""
        codes = np.full(len(scores), REST, np.int8)
        ranked = ~(kept | seeded | listed)
        ends = [int(end * kept.sum()) for end in BAND_ENDS]
        for code, edge in zip((FAR, NEAR, NEAREST), _at_ranks(scores[ranked], ends)[::-1], strict=False):
            codes[scores > edge] = code
        codes[listed], codes[seeded] = LISTED, EXCLUDED
        added = kept & ~seeded
        codes[added], codes[kept & seeded] = ADDED, SEED
        for edge in _at_ranks(scores[added], [int(added.sum()) * 2 // 3]):
            codes[added & (scores < edge)] = ADDED_NEAR
        return cls(codes)

    @cached_property
    def rows(self) -> list[Rows]:
        return [np.flatnonzero(self.codes == code) for code in range(len(NAMES))]

    @cached_property
    def kept(self) -> Mask:
        return self.codes <= ADDED_NEAR

    @cached_property
    def seeded(self) -> Mask:
        return np.isin(self.codes, (SEED, EXCLUDED))

    @cached_property
    def sizes(self) -> NDArray[np.int64]:
        return np.array([len(rows) for rows in self.rows])

    def allocate(self, size: int) -> NDArray[np.int64]:
        """Share out labels by highest averages, under which a larger sample takes none from any stratum."""
        is_kept = np.arange(len(NAMES)) <= ADDED_NEAR
        claims = np.minimum(self.sizes, LARGEST * max(self.sizes[is_kept].sum(), 1)) * list(DENSITY.values())
        # The seed's posts and the added posts each have a figure of their own, however few they are.
        added = claims[[ADDED, ADDED_NEAR]].sum()
        if added and claims[SEED]:
            claims[SEED] = np.clip(claims[SEED], added / 3, added * 1.5)
        for side, share in ((is_kept, KEPT_SHARE), (~is_kept, 1 - KEPT_SHARE)):
            claims[side] *= share / (claims[side].sum() or 1)
        most = np.minimum(self.sizes, size)
        codes = np.repeat(np.arange(len(NAMES)), most)
        turn = np.concatenate([np.arange(count) for count in most])
        order = np.lexsort((-claims[codes] / (turn + 0.5), np.minimum(turn, FEWEST)))
        return np.bincount(codes[order[:size]], minlength=len(NAMES))

    def draw(
        self, hashes: NDArray[np.uint64], size: int, random_state: int, taken: Rows | None = None
    ) -> Rows:
        """Draw a simple random sample from each stratum, beginning with the rows already `taken`.

        A larger `size` draws the same posts and more.
        """
        keys = shuffle_keys(hashes, random_state)
        if taken is not None:
            keys[taken] = 0
        drawn = [
            rows[np.argpartition(keys[rows], count - 1)[:count]]
            for rows, count in zip(self.rows, self.allocate(size), strict=True)
            if count
        ]
        rows = np.concatenate(drawn)
        # Stored in this order, a post's place says nothing of its stratum.
        return rows[np.argsort(hashes[rows])]


def _at_ranks(scores: Scores, ranks: list[int]) -> Scores:
    """Return the scores at these places from the top, or the lowest score for a place past the end."""
    if not len(scores):
        return scores
    places = np.maximum(len(scores) - 1 - np.array(ranks), 0)
    found: Scores = np.partition(scores, places)[places]
    return found
