"""From what a user names (paths, patterns, folders, tables) to the single things to read."""

import glob
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from torhid.archive.archive import Archive
from torhid.archive.manifest import is_archive
from torhid.archive.store import Store
from torhid.errors import TorhidError
from torhid.readers import Account, Options, folders
from torhid.readers.delimited import plain_lines
from torhid.readers.files import BINARY, posts_in
from torhid.readers.options import NoPostsError, Reading
from torhid.readers.streams import chunks, text_blocks

_NOT_LINES = re.compile(r"\.(?:[ctp]sv|tab|js|json|jsonl|ndjson|parquet|pq|xlsx?|ods)\b", re.IGNORECASE)


@dataclass
class Input:
    """A file, an archive or a DataFrame. One that was `found` among others need not hold posts."""

    source: Any
    found: bool = False
    skipped: bool = False
    doubtful: bool = False

    @property
    def name(self) -> str:
        """What messages call it."""
        if isinstance(self.source, Path):
            return str(self.source)
        return "The archive" if isinstance(self.source, Archive) else "The DataFrame"

    def origins(self) -> list[str]:
        """List the files or folders that its posts came from."""
        if isinstance(self.source, Path):
            return [] if self.skipped else [str(self.source.absolute())]
        return self.source.origins if isinstance(self.source, Archive) else []

    def archive(self) -> Archive | None:
        """Open it, if it is an archive."""
        if isinstance(self.source, Path) and self.source.is_dir():
            return Store(self.source).open()
        return self.source if isinstance(self.source, Archive) else None

    def batches(self, options: Options, account: Account) -> Iterator[pl.DataFrame]:
        """Yield its posts, and account for its other rows."""
        if (archive := self.archive()) is not None:
            account.caveats.update(archive.notices)
            yield from (part.read() for part in archive.parts)
            return
        own = Account()
        try:
            yield from posts_in(self.source, Reading(self.name, options, own, self.doubtful))
        except NoPostsError as error:
            if not self.found:
                raise
            self.skipped = True
            account.note(f"Skipped: {error}")
            account.rejected += own.rejected
        else:
            account.include(own)

    def traced(self, options: Options, account: Account) -> Iterator[pl.DataFrame]:
        """Yield its posts with their rows as written, if it can be read twice and options bear on it."""
        if self.source.is_file() if isinstance(self.source, Path) else not isinstance(self.source, Archive):
            yield from posts_in(self.source, Reading(self.name, options, account, self.doubtful, traced=True))

    def lines(self, options: Options) -> Iterator[pl.DataFrame]:
        """Yield its lines as they are, if it is a file that no suffix marks as a table."""
        if isinstance(self.source, Path) and not _NOT_LINES.search(self.source.name):
            reading = Reading(self.name, Options(encoding=options.encoding))
            with self.source.open("rb") as file:
                if file.peek(4).startswith(BINARY):
                    return
                yield from plain_lines(text_blocks(chunks(file, reading), reading), reading)


def inputs(source: Any, account: Account) -> list[Input]:
    """List what `source` names, in a fixed order."""
    listed = list(_expand(source, account))
    if not listed:
        raise TorhidError("There is nothing to read. Name a file, a folder or a DataFrame.")
    return listed


def _expand(source: Any, account: Account) -> Iterator[Input]:
    if isinstance(source, str | os.PathLike):
        yield from _paths(os.fspath(source), account)
    elif isinstance(source, Archive | pl.DataFrame) or hasattr(source, "iloc"):
        yield Input(source.to_frame("text") if getattr(source, "ndim", 2) == 1 else source)
    elif isinstance(source, pl.LazyFrame):
        yield Input(source.collect())
    elif isinstance(source, list | tuple | set | Iterator):
        for each in sorted(source, key=str) if isinstance(source, set) else source:
            yield from _expand(each, account)
    else:
        raise TorhidError(
            f"Cannot read posts from {type(source).__name__}. Give a path, a pattern, a folder, a "
            "DataFrame or a list of those."
        )


def _paths(name: str, account: Account) -> list[Input]:
    path = Path(os.path.expanduser(name))  # noqa: PTH111 (Path.expanduser raises on an unknown ~name)
    if name and os.path.exists(path):  # noqa: PTH110 (Path.exists raises on a name that is too long)
        if not path.is_dir():
            return [Input(path)]
        found = list(_walk(path, account))
    else:
        matches = sorted(map(Path, glob.glob(str(path), recursive=True))) if name else []  # noqa: PTH207
        if not matches:
            raise TorhidError(f"No file or folder matches {name!r}. Check the name and the current folder.")
        found = [each for match in matches for each in (_walk(match, account) if match.is_dir() else [match])]
        archives = {each for each in found if each.is_dir()}
        found = [each for each in dict.fromkeys(found) if archives.isdisjoint(each.parents)]
    if not found:
        raise TorhidError(f"{name} has no files of posts (CSV, JSON, Parquet, xlsx or text).")
    doubtful = folders.doubtful(found)
    return [Input(each, found=len(found) > 1, doubtful=each in doubtful) for each in found]


def _walk(folder: Path, account: Account) -> Iterator[Path]:
    if is_archive(folder):
        yield folder
        return
    for path in sorted(folder.iterdir()):
        if folders.is_ignored(path):
            continue
        if path.is_dir():
            # Results and labels are torhid's own, and a link may lead in a circle.
            ours = any((path / mark).exists() for mark in ("study.json", "task.json"))
            if not ours and not folder.resolve().is_relative_to(path.resolve()):
                yield from _walk(path, account)
        elif folders.may_hold_posts(path):
            yield path
        else:
            account.note(
                f"Skipped {{n}} {{file|files}} of other types in {folder}. Name a file to read it anyway."
            )
