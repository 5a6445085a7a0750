"""A guide's learning, which goes on in a thread of its own while posts are sorted."""

from collections.abc import Callable
from concurrent import futures

import polars as pl

Ranking = pl.DataFrame | None


class Learning:
    """One piece of work at a time, from its `start` until its `result` is taken."""

    def __init__(self) -> None:
        self._work: futures.Future[Ranking] | None = None

    @property
    def is_under_way(self) -> bool:
        return self._work is not None

    @property
    def is_busy(self) -> bool:
        """Whether its result is still to come."""
        return self._work is not None and not self._work.done()

    def start(self, work: Callable[[], Ranking]) -> None:
        thread = futures.ThreadPoolExecutor(1, "torhid learn")
        self._work = thread.submit(work)
        thread.shutdown(wait=False)

    def wait(self, seconds: float) -> None:
        futures.wait([self._work] if self._work else [], seconds)

    def result(self) -> Ranking:
        """Wait for the work, and return its ranking of terms or raise its error."""
        work, self._work = self._work, None
        return work.result() if work else None
