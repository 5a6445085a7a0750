"""Progress bars that suit both a notebook and a terminal."""

from collections.abc import Iterable
from typing import Any, TypeVar

T = TypeVar("T")


def bar(items: Iterable[Any] | None, title: str, total: float | None = None, unit: str = "it") -> Any:
    """Return a tqdm bar that appears only once a step has taken a second, and never in a log file."""
    from tqdm.auto import tqdm

    return tqdm(items, desc=title, total=total, unit=unit, delay=1, leave=False, disable=None)


def track(items: Iterable[T], title: str, total: int | None = None, unit: str = "it") -> Iterable[T]:
    """Iterate over `items` behind a `bar`."""
    tracked: Iterable[T] = bar(items, title, total, unit)
    return tracked
