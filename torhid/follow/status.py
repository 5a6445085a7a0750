"""A follower's figures at one moment, in bounded space."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import ClassVar, NamedTuple

import numpy as np

from torhid.follow.keywords import Change, Tally
from torhid.sources.feed import Batch
from torhid.tokens import Mask

#: The rate is measured over spans of at least this many seconds, and this many of them are kept.
RATE_SECONDS, RATES = 5, 60


class RecentPost(NamedTuple):
    id: str
    author: str | None
    text: str | None
    matched: bool


@dataclass(frozen=True)
class Status:
    """Times and rates are by the stream's clock, which in a replay is the archive's.

    Attributes
    ----------
    matches, no_matches : int
        The posts in the two archives.
    received, seed_posts : int
        The new posts of this run, and those of them with the seed.
    keywords : tuple
        Each keyword, whether the user pinned it, and its `Tally`.
    rates : tuple of float
        Posts a minute, oldest first.
    """

    KEPT: ClassVar[int] = 8

    state: str = "not started"
    error: str = ""
    time: datetime | None = None
    matches: int = 0
    no_matches: int = 0
    received: int = 0
    seed_posts: int = 0
    backlog: int = 0
    keywords: tuple[tuple[str, bool, Tally], ...] = ()
    rates: tuple[float, ...] = ()
    recent: tuple[RecentPost, ...] = ()
    changes: tuple[Change, ...] = ()
    _measured: tuple[datetime, int] | None = field(default=None, repr=False)

    @property
    def has_ended(self) -> bool:
        return self.state == "stopped"

    def after(self, batch: Batch, matched: Mask, seeded: Mask) -> Status:
        """Count a batch in."""
        received, rates = self.received + len(matched), self.rates
        since, before = measured = self._measured or (batch.time, received)
        if (seconds := (batch.time - since).total_seconds()) >= RATE_SECONDS:
            rates, measured = (*rates, (received - before) * 60 / seconds)[-RATES:], (batch.time, received)
        last = np.arange(len(matched))[-self.KEPT :]
        posts = batch.posts.read(["id", "author", "text"], last).rows()
        recent = (
            *self.recent,
            *(RecentPost._make((*post, bool(m))) for post, m in zip(posts, matched[last], strict=True)),
        )
        gone = {*batch.deleted}
        return replace(
            self,
            time=batch.time,
            received=received,
            seed_posts=self.seed_posts + int(seeded.sum()),
            rates=rates,
            recent=tuple(post for post in recent if post.id not in gone)[-self.KEPT :],
            _measured=measured,
        )
