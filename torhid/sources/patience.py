"""Faults that may pass, and how long they are waited for."""

from __future__ import annotations

import math
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count
from typing import TypeVar

from torhid.errors import TorhidError
from torhid.progress import bar

T = TypeVar("T")

# The first and the longest pause, in seconds, as X asks of its clients.
NETWORK, SERVER, CROWDED = (0.25, 16), (5, 320), (60, 960)


class Retry(Exception):
    """A fault that may pass: after `seconds` if the service says when, or else after growing pauses."""

    def __init__(self, cause: str, pauses: tuple[float, float] = NETWORK, seconds: float | None = None):
        super().__init__(cause)
        self.pauses, self.seconds = pauses, seconds


class Outage(TorhidError):
    """A fault outlasted every try."""

    def __init__(self, cause: str) -> None:
        super().__init__(f"{cause}. Run this again later to go on.")
        self.cause = cause


class Stopped(Exception):
    """The user asked to stop during a wait."""


class Patience:
    """One job's waits, which are in plain sight and can be ended from another thread.

    A stream has a `branch` of its source's patience, so that stopping it or lengthening its retries touches
    no other job.

    Attributes
    ----------
    quiet : bool
        Whether it and its branches print nothing, because a monitor shows `countdown` itself.
    """

    def __init__(self, retries: int, scale: float, trunk: Patience | None = None) -> None:
        self.retries, self._scale = retries, scale
        self.quiet = False
        self._trunk = trunk or self
        self._stop = threading.Event()
        self._waits: dict[int, tuple[float, str]] = {}

    def branch(self) -> Patience:
        """Make the patience of a job that stops when this one does."""
        return Patience(self.retries, self._scale, self)

    def stop(self) -> None:
        """End every wait, now and later, with `Stopped`."""
        self._stop.set()

    @property
    def is_stopped(self) -> bool:
        return self._stop.is_set() or self._trunk._stop.is_set()

    def persist(self, attempt: Callable[[], T]) -> T:
        """Repeat `attempt` until it works. Rate limits are waited out; lasting faults end in an error."""
        failures = count()
        while True:
            try:
                return attempt()
            except Retry as fault:
                self.wait(fault, next(failures) if fault.seconds is None else 0)

    def wait(self, fault: Retry, failures: int) -> None:
        """Pause after a fault that follows `failures` others."""
        if fault.seconds is None and failures >= self.retries:
            raise Outage(f"{fault}, {failures + 1} times in a row") from None
        first, longest = fault.pauses
        seconds = fault.seconds or min(first * 2 ** min(failures, 20), longest) * self._scale
        with (
            self.waiting(str(fault), seconds) as until,
            bar(None, "Waiting", math.ceil(seconds), "s") as shown,
        ):
            while (left := until - time.monotonic()) > 0:
                self.pause(left)
                if not self._trunk.quiet:
                    shown.update(int(seconds - left) - shown.n)

    @contextmanager
    def waiting(self, cause: str, seconds: float = math.inf) -> Iterator[float]:
        """Tell the user why nothing is happening, and yield when that ends."""
        if not self._trunk.quiet:
            print(_countdown(cause, seconds), file=sys.stderr, flush=True)
        until, waits = time.monotonic() + seconds, self._trunk._waits
        waits[threading.get_ident()] = until, cause
        try:
            yield until
        finally:
            del waits[threading.get_ident()]

    def pause(self, seconds: float = math.inf) -> None:
        """Sleep for a moment of at most this long, or raise `Stopped`."""
        self._stop.wait(min(seconds, 0.1))
        if self.is_stopped:
            raise Stopped

    def countdown(self) -> str:
        """Say what the longest wait is for and how much of it is left, or nothing."""
        until, cause = max(self._trunk._waits.copy().values(), default=(0.0, ""))
        left = until - time.monotonic()
        return _countdown(cause, left) if left > 0 else ""


def _countdown(cause: str, seconds: float) -> str:
    if math.isinf(seconds):
        return f"{cause}. Waiting for it to end."
    return f"{cause}. Trying again in {math.ceil(seconds)} s."
