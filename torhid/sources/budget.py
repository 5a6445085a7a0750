"""The cap on a source's posts, which a stream and a search may draw on at once."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from numbers import Integral

from torhid.errors import TorhidError

ENDLESS = 2**62


@dataclass
class Reservation:
    """The `posts` that a request may cost. Set `cost` to what it did cost."""

    posts: int
    cost: int = 0


class Budget:
    """Counts posts against a cap. Any thread may use it.

    Examples
    --------
    >>> budget = Budget(100)
    >>> with budget.reserve(80) as page:
    ...     page.cost = 30
    ...     budget.take(50)
    20
    >>> budget.spent, budget.remaining
    (50, 50)
    """

    def __init__(self, cap: int | None) -> None:
        if cap is not None and not (isinstance(cap, Integral) and cap > 0):
            raise TorhidError(f"The cap on posts must be a whole number above 0, not {cap!r}.")
        self._cap = ENDLESS if cap is None else int(cap)
        self._spent = self._reserved = 0
        self._lock = threading.RLock()

    @property
    def spent(self) -> int:
        return self._spent

    @property
    def unspent(self) -> int:
        """What would be left if no request under way cost anything."""
        return self._cap - self._spent

    @property
    def remaining(self) -> int:
        """What is neither spent nor reserved."""
        with self._lock:
            return max(self.unspent - self._reserved, 0)

    def take(self, posts: int) -> int:
        """Spend as many of these posts as remain, and say how many."""
        with self._lock:
            granted = min(posts, self.remaining)
            self._spent += granted
            return granted

    def charge(self, posts: int) -> bool:
        """Count posts that came unasked, and say whether every reservation can still be paid."""
        with self._lock:
            self._spent += posts
            return self._reserved <= self.unspent

    @contextmanager
    def reserve(self, posts: int) -> Iterator[Reservation]:
        """Set aside as many of these posts as remain, until their cost is known."""
        with self._lock:
            reservation = Reservation(min(posts, self.remaining))
            self._reserved += reservation.posts
        try:
            yield reservation
        finally:
            with self._lock:
                self._reserved -= reservation.posts
                self._spent += reservation.cost
