"""Fitted models and finished grid points, kept by their data, parameters and code."""

from __future__ import annotations

import ast
import inspect
import pickle
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import fields, is_dataclass
from functools import cache, partial
from importlib import metadata
from os import PathLike
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any, TypeVar, cast

import numpy as np
from filelock import FileLock
from scipy.sparse import issparse
from xxhash import xxh3_128

from torhid.archive import Archive

T = TypeVar("T")
FORMAT_VERSION = 1
_PACKAGE = Path(__file__).parents[1]
_LIBRARIES = ("gensim", "numpy", "pandas", "polars", "scikit-learn", "scipy")


class Cache:
    """A folder of results. A stopped run resumes from it, and several processes may share it.

    An entry is used only while the code that made it is unchanged, comments and docstrings aside: the
    module of each torhid function that it calls, what those import, and the numerical libraries.
    Entries are pickles, so never take a cache from someone else. Deleting the folder loses only time.
    """

    def __init__(self, folder: str | PathLike[str]) -> None:
        self.folder = Path(folder)
        self._saved_seconds = 0.0

    def call(self, function: Callable[..., T], *arguments: Any) -> T:
        """Return ``function(*arguments)``, which must depend on its arguments alone."""
        return self.get([], partial(function, *arguments))

    def get(self, key: Any, compute: Callable[[], T]) -> T:
        """Return what `compute` gives, running it only if no process has done so for this key and code.

        Parameters
        ----------
        key : any nest of plain values, arrays, archives, dataclasses, functions and modules
            All the data and parameters that the result depends on. A method that `compute` only names in
            a string, as `expand` does, is not found: put its module here.
        """
        digest = xxh3_128()
        for piece in _pieces([FORMAT_VERSION, _library_versions(), key, compute]):
            digest.update(len(piece).to_bytes(8) + piece)
        path = self.folder / f"{digest.hexdigest()}.pickle"
        self.folder.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_suffix(".lock")):
            try:
                value, seconds = pickle.loads(path.read_bytes())
                self._saved_seconds += seconds
            except (FileNotFoundError, EOFError, pickle.UnpicklingError):
                start = self.clock()
                value = compute()
                draft = path.with_suffix(".draft")
                draft.write_bytes(pickle.dumps((value, self.clock() - start)))
                draft.replace(path)
        return cast("T", value)

    def clock(self) -> float:
        """Return this process's CPU seconds, counting each stored result at what it first took."""
        return time.process_time() + self._saved_seconds


def _pieces(value: Any) -> Iterator[bytes]:
    """Spell a value out as bytes that are the same in every process."""
    value = value.item() if isinstance(value, np.generic) else value
    yield type(value).__name__.encode()
    if value is None or isinstance(value, str | bytes | int | float | PathLike):
        yield repr(value).encode()
    elif isinstance(value, np.ndarray) and not value.dtype.hasobject:
        yield from (f"{value.dtype}{value.shape}".encode(), value.tobytes())
    elif isinstance(value, list | tuple):
        yield str(len(value)).encode()
        yield from (piece for item in value for piece in _pieces(item))
    else:
        yield from _pieces(_contents(value))


def _contents(value: Any) -> Any:
    if isinstance(value, Mapping):
        return list(value.items())
    if isinstance(value, Archive):
        return value.hashes
    if issparse(value):
        rows = value.tocsr()
        return rows.shape, rows.indptr, rows.indices, rows.data
    if isinstance(value, partial):
        return value.func, value.args, value.keywords
    if isinstance(value, FunctionType | ModuleType | type):
        return list(_code_of(value, set()))
    if is_dataclass(value):
        return {each.name: getattr(value, each.name) for each in fields(value) if each.compare}
    raise TypeError(f"A cache key cannot hold a {type(value).__name__}. Give its arrays or plain values.")


def _code_of(thing: Any, seen: set[int]) -> Iterator[str]:
    """Name the code behind a function, class or module. A notebook's function is followed to what it uses."""
    if id(thing) in seen or not isinstance(thing, FunctionType | ModuleType | type):
        return
    seen.add(id(thing))
    module = thing.__name__ if isinstance(thing, ModuleType) else thing.__module__
    yield getattr(thing, "__qualname__", module)
    if module.partition(".")[0] == _PACKAGE.name and getattr(thing, "__closure__", None) is None:
        yield _version(module)
    elif isinstance(thing, FunctionType):
        codes = list(_nested(thing.__code__))
        for code in codes:
            constants = [sorted(c, key=repr) if isinstance(c, frozenset) else c for c in code.co_consts]
            plain = [each for each in constants if not inspect.iscode(each)]
            yield repr([sys.version_info[:2], code.co_code, code.co_names, plain])
        names = [name for code in codes for name in code.co_names]
        enclosed = [cell.cell_contents for cell in thing.__closure__ or ()]
        for used in (*map(thing.__globals__.get, names), *enclosed):
            yield from _code_of(used, seen)


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for inner in filter(inspect.iscode, code.co_consts):
        yield from _nested(inner)


@cache
def _version(module: str) -> str:
    """Hash a module of torhid, and every other that it imports."""
    trees, waiting = {}, [module]
    while waiting:
        name = waiting.pop()
        if name not in trees and (parsed := _parsed(name)):
            trees[name], imported = parsed
            waiting += imported
    return xxh3_128(repr(sorted(trees.items())).encode()).hexdigest()


@cache
def _parsed(module: str) -> tuple[str, list[str]] | None:
    """Return a module's syntax tree without docstrings, and the names that it imports."""
    package, *inner = module.split(".")
    place = _PACKAGE.joinpath(*inner)
    file = place / "__init__.py" if place.is_dir() else place.with_suffix(".py")
    if package != _PACKAGE.name or not file.is_file():
        return None
    tree, imported = ast.parse(file.read_bytes()), []
    for node in ast.walk(tree):
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef) and ast.get_docstring(node):
            del node.body[0]
        elif isinstance(node, ast.Import):
            imported += [each.name for each in node.names]
        elif isinstance(node, ast.ImportFrom):
            imported += [str(node.module), *(f"{node.module}.{each.name}" for each in node.names)]
    return ast.dump(tree), imported


@cache
def _library_versions() -> list[str]:
    return [metadata.version(name) for name in _LIBRARIES]
