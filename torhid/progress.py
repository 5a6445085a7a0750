"""Progress bars that suit both a notebook and a terminal, or that a page shows in its own way."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextvars import ContextVar
from dataclasses import dataclass
from operator import length_hint
from typing import Any, Self, TypeVar

T = TypeVar("T")

_WATCH: ContextVar[Watch | None] = ContextVar("watch", default=None)


def bar(items: Iterable[Any] | None, title: str, total: float | None = None, unit: str = "it") -> Any:
    """Return a tqdm bar that appears only once a step has taken a second, and never in a log file.

    Under a `Watch` it is a `Stage`, whose every count is a point at which the work may be interrupted.
    """
    if watch := _WATCH.get():
        return Stage(watch, items if items is not None else (), title, total, unit)
    from tqdm.auto import tqdm

    return tqdm(items, desc=title, total=total, unit=unit, delay=1, leave=False, disable=None)


def track(items: Iterable[T], title: str, total: int | None = None, unit: str = "it") -> Iterable[T]:
    """Iterate over `items` behind a `bar`."""
    tracked: Iterable[T] = bar(items, title, total, unit)
    return tracked


class Watch:
    """Lets one thread see the `stages` that another is in, outermost first, and stop it at its next count."""

    def __init__(self) -> None:
        self.stages: list[Stage] = []
        self.is_stopped = False

    def over(self, work: Callable[[], T]) -> T:
        """Do the work in this thread, with its bars as stages."""
        token = _WATCH.set(self)
        try:
            return work()
        finally:
            _WATCH.reset(token)


@dataclass(eq=False)
class Stage:
    """As much of a tqdm bar as torhid uses."""

    watch: Watch
    items: Iterable[Any]
    title: str
    total: float | None
    unit: str
    n: float = 0

    def update(self, done: float = 1) -> None:
        """Count work that is done."""
        self.n += done
        if self.watch.is_stopped:
            raise KeyboardInterrupt

    def __enter__(self) -> Self:
        self.update(0)
        self.watch.stages.append(self)
        return self

    def __exit__(self, *_: object) -> None:
        self.watch.stages.remove(self)

    def __iter__(self) -> Iterator[Any]:
        self.total = self.total or length_hint(self.items)
        with self:
            for item in self.items:
                yield item
                self.update()

    def __str__(self) -> str:
        if self.unit == "B":
            return f"{self.title}: {self.n / 1e6:,.0f} MB"
        count = f"{'step' if self.unit == 'it' else self.unit} {self.n:,.0f}"
        if self.total:
            return f"{self.title}: {count} of {self.total:,.0f}"
        return f"{self.title}: {count}" if self.n else self.title
