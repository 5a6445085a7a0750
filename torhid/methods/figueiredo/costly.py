"""The steps of a fit that take minutes, which the experiments compute once and share."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from operator import call
from typing import Any, TypeVar, cast

T = TypeVar("T")

_RUNNER: ContextVar[Callable[..., Any]] = ContextVar("runner", default=call)


def costly(step: Callable[..., T], *arguments: Any) -> T:
    """Return ``step(*arguments)``, which must depend on its arguments alone."""
    return cast("T", _RUNNER.get()(step, *arguments))


@contextmanager
def run_by(runner: Callable[..., Any]) -> Iterator[None]:
    """Inside the block, leave each costly step to ``runner(step, *arguments)``."""
    token = _RUNNER.set(runner)
    try:
        yield
    finally:
        _RUNNER.reset(token)
