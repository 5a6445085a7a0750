"""Fitted models and finished grid points, kept by their data, parameters and code."""

import inspect
import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import cache
from importlib import metadata
from os import PathLike
from pathlib import Path
from typing import Any, TypeVar, cast

import joblib
from filelock import FileLock

from torhid.methods.figueiredo.costly import run_by

T = TypeVar("T")
_LIBRARIES = ("torhid", "gensim", "numpy", "pandas", "polars", "scikit-learn", "scipy")


class Cache:
    """A folder of results. A stopped run resumes from it, and several processes may share it.

    An entry serves until a module in its function's folder changes, or the version of torhid or of a
    numerical library. Entries are pickles, so never take a cache from someone else. Deleting the folder
    loses only time.
    """

    def __init__(self, folder: str | PathLike[str]) -> None:
        self.folder = Path(folder)
        memory = joblib.Memory(self.folder, verbose=0)
        self._stored = memory.cache(_timed, ignore=["function", "arguments"])
        self._saved_seconds = 0.0

    def call(self, function: Callable[..., T], *arguments: Any) -> T:
        """Return ``function(*arguments)``, which must depend on its arguments alone."""
        start = time.process_time()
        key = joblib.hash([_version(function), arguments])
        # Experiments that run side by side need the same fits, so one waits for the other's.
        with FileLock(self.folder / f"{key}.lock"):
            value, seconds = self._stored(key, function, arguments)
        self._saved_seconds += seconds - (time.process_time() - start)
        return cast("T", value)

    def fits(self) -> AbstractContextManager[None]:
        """Keep the topic models and SVMs that ``torhid`` and ``f-torhid`` fit inside a ``with`` block."""
        return run_by(self.call)

    def clock(self) -> float:
        """Return this process's CPU seconds, counting each stored result at what it first took."""
        return time.process_time() + self._saved_seconds


def _timed(key: str, function: Callable[..., T], arguments: tuple[Any, ...]) -> tuple[T, float]:
    start = time.process_time()
    return function(*arguments), time.process_time() - start


@cache
def _version(function: Callable[..., Any]) -> list[str | bytes]:
    file = Path(inspect.getfile(function))
    # A notebook's function has no file.
    modules = sorted(file.parent.glob("*.py")) if file.is_file() else []
    return [inspect.getsource(function), *map(Path.read_bytes, modules), *map(metadata.version, _LIBRARIES)]
