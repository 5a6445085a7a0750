"""The everyday posts that a follower tells its topic from: those of a file, a service or a replay's past."""

from typing import Any

import numpy as np

from torhid.archive import Archive
from torhid.follow.replay import Replay
from torhid.follow.settings import FEWEST_POSTS
from torhid.follow.writers import Writers
from torhid.methods.background import draw_background, search_background
from torhid.query import Query
from torhid.sources.feed import Batch
from torhid.sources.service import Service
from torhid.tokens import Tokens

#: A replay's everyday posts are drawn again once its past has grown by this factor.
REDRAW_AT = 1.25


def can_search(source: Service[Any] | Replay, posts: int) -> bool:
    """Say whether a search for this many posts is possible, and worth making."""
    return posts >= FEWEST_POSTS / 2 and source.can_search


class Background:
    """Up to `size` posts without the `seed`, which a stream of all posts brings by itself."""

    def __init__(self, seed: Query, size: int, writers: Writers) -> None:
        self._seed, self._size, self._writers = seed, size, writers

    @property
    def drawn_from(self) -> int | None:
        """The number of posts that they stand for, where that is known."""
        return None

    def posts(self) -> Archive:
        return self._unjudged(self._writers.training.open())

    def take(self, batch: Batch) -> None:
        if batch.others and (room := self._size - len(self._writers.training)) > 0:
            self._writers.training.add(batch.others.to_polars().head(room))

    def seek(self, seeded: Tokens) -> None:
        """Get more of them, if they are needed to learn from these posts of the seed."""

    def _unjudged(self, held: Archive) -> Archive:
        rows = np.flatnonzero(~held.mask(self._seed) & self._writers.is_new(held))
        return held.take(rows[-self._size :])


class GivenBackground(Background):
    """Posts of the user's own file."""

    def __init__(self, seed: Query, size: int, writers: Writers, given: Archive) -> None:
        super().__init__(seed, size, writers)
        self._given = given

    def posts(self) -> Archive:
        return self._given


class SearchedBackground(Background):
    """Posts that are searched for and, while they are too few, again as the seed's posts double."""

    def __init__(
        self, seed: Query, size: int, writers: Writers, source: Service[Any] | Replay, most: int
    ) -> None:
        super().__init__(seed, size, writers)
        self._source, self._wanted, self._sought_with = source, most, 0

    def seek(self, seeded: Tokens) -> None:
        wanted, until = self._wanted, None
        if len(seeded) < 2 * self._sought_with or not can_search(self._source, wanted // 2):
            return
        # Those of an earlier run serve again, even if some have been deleted.
        if len(held := self.posts()) >= 0.9 * wanted:
            return
        if self._source.charges and len(held):
            # Newer posts may have been paid for in the stream.
            wanted, until = wanted - len(held), held.read(["created_at"]).min().item()
        found = search_background(self._source, self._seed, seeded, wanted, until)
        self._writers.training.add(found.to_polars())
        self._sought_with = len(seeded)


class DrawnBackground(Background):
    """Posts drawn at random from all of a replay's past.

    In a file, unlike on a service, the posts with the seed's stop words may be the topic's own.
    """

    def __init__(self, seed: Query, size: int, writers: Writers, replay: Replay) -> None:
        super().__init__(seed, size, writers)
        self._replay, self._drawn, self._drawn_at = replay, Archive([]), 0

    @property
    def drawn_from(self) -> int:
        return max(self._replay.past - len(self._writers.match) - len(self._writers.no_match), 1)

    def posts(self) -> Archive:
        return self._unjudged(self._drawn)

    def seek(self, seeded: Tokens) -> None:
        replay = self._replay
        if replay.past >= REDRAW_AT * self._drawn_at:
            self._drawn = draw_background(replay.archive.between(until=replay.clock), self._seed, self._size)
            self._drawn_at = replay.past
            self._writers.training.add(self._drawn.to_polars())
