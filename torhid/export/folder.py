"""Replacing one set of results by another, in a folder that may hold the user's own files too.

The ``study.json`` of a set lists its files with their checksums. A file that is not listed, or that has
changed since, is the user's.
"""

import hashlib
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from torhid.errors import TorhidError
from torhid.topic.study import STUDY_FILE, load, write

_LOCK, _UNFINISHED = ".torhid-lock", ".torhid-unfinished"


def check(folder: Path, names: Iterable[str], kind: str, inputs: Iterable[str] = ()) -> None:
    """Refuse a folder in which writing these files would replace an input or a file that is not ours."""
    nearest = next(each for each in (folder, *folder.absolute().parents) if each.exists())
    if not nearest.is_dir():
        raise TorhidError(f"{nearest} is a file, so results cannot go into {folder}. Choose another folder.")
    if not os.access(nearest, os.W_OK):
        raise TorhidError(f"You may not write in {nearest}. Choose another folder.")
    replaceable = ours(folder, kind)
    read = {Path(each).resolve() for each in inputs}
    for name in sorted({*names, *replaceable}):
        path = folder / name
        if not (path.exists() or path.is_symlink()):
            continue
        if path.resolve() in read or (folder.resolve() in read and name in replaceable):
            raise TorhidError(f"{path} is an input and would be replaced. Choose another folder.")
        if name not in replaceable:
            raise TorhidError(
                f"{path} would be replaced, but it is not from earlier {kind} or has been edited since. "
                "Move it, or choose another folder."
            )


@contextmanager
def new_set(
    folder: Path, names: Iterable[str], kind: str, study: dict[str, Any], inputs: Iterable[str] = ()
) -> Iterator[Path]:
    """Yield an empty folder to write these files in. Once all are written, they replace the earlier set."""
    check(folder, names, kind, inputs)
    folder.mkdir(parents=True, exist_ok=True)
    unfinished = folder / _UNFINISHED
    with _locked(folder):
        shutil.rmtree(unfinished, ignore_errors=True)
        unfinished.mkdir()
        try:
            yield unfinished
            files = {name: _checksum(unfinished / name) for name in names if name != STUDY_FILE}
            write({**study, "kind": kind, "files": files}, unfinished / STUDY_FILE)
            # Writing took a while, in which the user may have saved a file here.
            check(folder, names, kind, inputs)
            # Wherever this is cut short, the files present are of one set, and its study lists them.
            for name in sorted(ours(folder, kind), key=lambda name: name == STUDY_FILE):
                (folder / name).unlink()
            for name in (STUDY_FILE, *files):
                (unfinished / name).replace(folder / name)
        finally:
            shutil.rmtree(unfinished, ignore_errors=True)


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    try:
        lock = FileLock(folder / _LOCK).acquire(timeout=0)
    except Timeout:
        raise TorhidError(
            f"Another run is writing to {folder}. Wait for it, or choose another folder."
        ) from None
    try:
        with lock:
            yield
    finally:
        with suppress(OSError):
            (folder / _LOCK).unlink()


def ours(folder: Path, kind: str) -> set[str]:
    """Name the files of an earlier set that are as they were written."""
    try:
        study = load(folder / STUDY_FILE)
    except TorhidError:
        return set()
    if study.get("kind") != kind:
        return set()
    checksums = study.get("files", {})
    present = [path for path in folder.glob("*") if path.name in checksums and path.is_file()]
    return {STUDY_FILE, *(path.name for path in present if _checksum(path) == checksums[path.name])}


def _checksum(path: Path) -> str:
    # A save checks the old files several times, and they can be gigabytes.
    status = path.stat()
    return _read_checksum(path, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


@lru_cache
def _read_checksum(path: Path, *_stamp: int) -> str:
    with path.open("rb") as file:
        return "sha256:" + hashlib.file_digest(file, "sha256").hexdigest()
