"""Work that runs beside the kernel's own thread, which thus stays free to hear Stop."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from queue import SimpleQueue
from typing import Any, TypeVar

from torhid.progress import Watch

T = TypeVar("T")

_TICK = 0.25
#: Seconds for which Stop waits for a page that has been asked for, so that the cost it reports is whole.
_LAST_PAGE = 3


class Job(Watch):
    """One request. `report` is told, a few times a second, what it is doing and what its `source` costs."""

    def __init__(self, report: Callable[[dict[str, Any]], None]) -> None:
        super().__init__()
        self.source: Any = None
        self._report, self._began = report, time.monotonic()

    def run(self, work: Callable[[], T]) -> T:
        """Return what the work gives, or raise KeyboardInterrupt as soon as the job is stopped.

        Compiled code cannot be interrupted, so stopped work is left to end at its next count. It must
        therefore change nothing that is on show.
        """
        outcome: Future[T] = Future()

        def attempt() -> None:
            try:
                outcome.set_result(self.over(work))
            except BaseException as error:
                outcome.set_exception(error)

        threading.Thread(target=attempt, daemon=True).start()
        try:
            while not (self.is_stopped or wait([outcome], _TICK).done):
                self._report(self._activity())
        except KeyboardInterrupt:
            self.is_stopped = True
        if self.is_stopped:
            if self.source is not None:
                self.source.stop()
                wait([outcome], _LAST_PAGE)
            raise KeyboardInterrupt
        return outcome.result()

    def _activity(self) -> dict[str, Any]:
        stages, source = list(self.stages), self.source
        countdown = source.patience.countdown() if source is not None else ""
        # A countdown says more than the stage of waiting does.
        shown = [*stages[:1], countdown] if countdown else [*stages[:1], *stages[1:][-1:]]
        return {
            "stages": list(map(str, shown)),
            "spent": source.spending() if source is not None else "",
            "seconds": int(time.monotonic() - self._began),
        }


class Jobs:
    """Does requests one at a time, in their order. `current` is the one under way."""

    def __init__(self, report: Callable[[dict[str, Any]], None]) -> None:
        self._report = report
        self.current = Job(report)
        self._open: list[Job] = []
        self._queue: SimpleQueue[tuple[Job, Callable[[], None]]] = SimpleQueue()
        threading.Thread(target=self._work, daemon=True).start()

    def add(self, request: Callable[[], None]) -> None:
        """Do this after the others. It must raise nothing."""
        job = Job(self._report)
        self._open.append(job)
        self._queue.put((job, request))

    def stop(self) -> None:
        """Stop the request under way, and those that wait."""
        for job in list(self._open):
            job.is_stopped = True

    def _work(self) -> None:
        while True:
            self.current, request = self._queue.get()
            request()
            self._open.remove(self.current)
