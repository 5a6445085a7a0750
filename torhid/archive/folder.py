"""An archive's folder, which many processes may read and write at once.

``archive.json`` lists the files in ``parts/`` that make up the archive. Those files never change. A writer
takes the lock, writes new files, and then replaces the list in one step, so a crash before that step changes
nothing. Files that are not listed are swept away by the next writer.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any
from uuid import uuid4

import polars as pl

from torhid.archive.index import Index
from torhid.archive.manifest import MANIFEST, Manifest, is_archive
from torhid.archive.removals import Removals
from torhid.archive.stored_part import StoredPart, writing_beside
from torhid.atomic import replacing
from torhid.errors import TorhidError

_LOCK = ".lock"
_STEM = re.compile(r"([0-9a-f]{32})\.")


class Folder:
    """The `manifest`, `parts` and `removals` of an archive, as they were at the last `refresh`."""

    def __init__(self, path: Path) -> None:
        self.path, self.files = path, path / "parts"
        self.manifest, self.removals, self.index = Manifest(), Removals(), Index()
        self.parts: list[StoredPart] = []

    def create(self) -> None:
        """Start an archive, unless another process just has."""
        if self.path.is_file():
            raise TorhidError(f"{self.path} is a file. An archive needs a new or empty folder.")
        self.path.mkdir(parents=True, exist_ok=True)
        names = {path.name for path in self.path.iterdir()}
        if _LOCK not in names and any(not name.startswith(".") for name in names):
            raise TorhidError(f"{self.path} holds other files. An archive needs a new or empty folder.")
        with self._lock():
            if not (self.path / MANIFEST).exists():
                self.files.mkdir(exist_ok=True)
                # What was removed from an archive stays out of one that is started inside it.
                outer = next(filter(is_archive, self.path.parents), None)
                self.commit([], Removals.of_archive(outer) if outer else None)

    def _lock(self) -> Any:
        from filelock import FileLock

        return FileLock(self.path / _LOCK)

    def refresh(self) -> None:
        """Catch up with other writers."""
        while (manifest := Manifest.load(self.path)) != self.manifest:
            known = {part.path.name: part for part in self.parts}
            try:
                parts = [
                    known.get(name) or StoredPart(self.files / name, manifest.checksums[name])
                    for name in manifest.parts
                ]
                if manifest.removed != self.manifest.removed:
                    self.removals = Removals.listed_in(manifest, self.path)
            except FileNotFoundError as error:
                # A writer may have merged the files away since the list was read.
                if manifest == Manifest.load(self.path):
                    raise TorhidError(f"{error.filename} is missing. Restore it from a copy.") from None
            else:
                for name, checksum in _checksums(parts, manifest.removed, self.removals).items():
                    if manifest.checksums[name] is None:
                        _check_as_first_seen(self.files / name, checksum)
                self.parts, self.manifest = parts, manifest

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Take this process's turn to write."""
        with self._lock():
            self.refresh()
            try:
                yield
            except OSError as error:
                # A full disk names no file.
                error.filename = error.filename or str(self.path)
                raise
            finally:
                # Where an open file cannot be deleted, a later writer gets it.
                with suppress(OSError):
                    self.sweep()

    def commit(self, parts: list[StoredPart], bars: Removals | None = None, **changes: Any) -> None:
        """Make these parts the archive, add `bars` to its record of removals, and change its manifest."""
        removals, record = self.removals, self.manifest.removed
        if bars:
            removals, record = removals | bars, f"{uuid4().hex}.removed"
            with replacing(self.files / record) as file:
                file.write(removals.to_bytes())
        names, checksums = [part.path.name for part in parts], _checksums(parts, record, removals)
        manifest = replace(self.manifest, parts=names, removed=record, checksums=checksums, **changes)
        manifest.save(self.path)
        self.parts, self.manifest, self.removals = parts, manifest, removals

    def sweep(self) -> None:
        """Delete the files that are not listed, and those made from them."""
        # Read from disk, since an interrupt may have come between a commit and our note of it.
        listed = {name.partition(".")[0] for name in Manifest.load(self.path).files}
        for path in self.files.iterdir():
            if (stem := _STEM.match(path.name)) and stem[1] not in listed:
                path.unlink(missing_ok=True)
        for path in self.path.glob(f"{MANIFEST}.*.tmp"):
            path.unlink()

    def held(self, ids: pl.Series, schema: Mapping[str, pl.DataType]) -> pl.DataFrame:
        """Read these columns of the posts that have these ids."""
        found = [part.read(list(schema), rows) for part, rows in self.index.find(ids, self.parts)]
        return pl.concat([pl.DataFrame(schema=schema), *found], how="vertical_relaxed")

    def without(self, ids: pl.Series) -> list[StoredPart]:
        """Write anew each part that has some of these ids, and return all the parts that remain."""
        changed = [part for part, _ in self.index.find(ids, self.parts)] if len(ids) else []
        return self.rewritten(changed, lambda posts: posts.filter(~pl.col("id").is_in(ids.implode())))

    def rewritten(
        self, chosen: Iterable[StoredPart], change: Callable[[pl.DataFrame], pl.DataFrame]
    ) -> list[StoredPart]:
        """Write anew those of the chosen parts that this changes, and return all the parts that remain."""
        parts = {part: [part] for part in self.parts}
        for part in chosen:
            posts = part.read_stored()
            if not (changed := change(posts)).equals(posts):
                parts[part] = [StoredPart.write(changed, self.files)] if changed.height else []
        return [part for remaining in parts.values() for part in remaining]


def _checksums(parts: list[StoredPart], record: str | None, removals: Removals) -> dict[str, Any]:
    return {part.path.name: part.checksum for part in parts} | ({record: removals.checksum} if record else {})


def _check_as_first_seen(path: Path, checksum: str) -> None:
    """Keep the checksum of a file in format 1 beside it, since reading must leave the manifest as it is."""
    noted = path.with_suffix(".checksum")
    # The archive may be one that can only be read.
    with suppress(OSError):
        if not noted.exists():
            with writing_beside(path, "checksum") as file:
                file.write(checksum.encode())
        elif noted.read_bytes() != checksum.encode():
            raise TorhidError(
                f"{path} is damaged. Restore it from a copy, and delete {noted.name} beside it."
            )
