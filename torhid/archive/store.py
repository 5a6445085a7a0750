"""An archive on disk, which many processes may read and write at once.

``archive.json`` lists the files in ``parts/`` that make up the archive. Those files never change. A writer
takes the lock, writes new files, and then replaces the list in one step, so a crash before that step changes
nothing. Files that are not listed are swept away by the next writer.
"""

import json
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from uuid import uuid4

import numpy as np
import polars as pl
from numpy.typing import NDArray

from torhid.archive import removals
from torhid.archive.archive import Archive
from torhid.archive.index import Index, in_parts
from torhid.archive.part import PART_SIZE
from torhid.archive.stored_part import StoredPart
from torhid.atomic import replacing
from torhid.errors import TorhidError
from torhid.posts import conform
from torhid.readers.account import Account, sentences
from torhid.readers.ids import Deriver

FORMAT = 1
MANIFEST = "archive.json"
#: Small parts are merged once there are this many of like size.
MERGE_AT = 8
#: A smaller part is likely to be merged soon, so its tokens wait until they are asked for.
TOKENISE_FROM = 1_000

_KIND = "torhid archive"
_LOCK = ".lock"
_OUR_FILE = re.compile(r"([0-9a-f]{32})\.(?:parquet|removed|tokens-\d+\.arrow)(\.[0-9a-f]{32}\.tmp)?")


def is_archive(folder: Path) -> bool:
    """Say whether a folder is an archive."""
    return (folder / MANIFEST).is_file() and (folder / "parts").is_dir()


class Store:
    """The folder of an archive.

    Parameters
    ----------
    folder : str or Path
    create : bool
        Whether to start an archive if the folder is missing or empty.

    Examples
    --------
    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     store = Store(folder, create=True)
    ...     print(store.add(pl.DataFrame({"id": ["1", "2", "1"], "text": ["Rain", "Sun", "Rain"]})))
    ...     store.remove(ids=["2"]), len(store.open())
    Read 3 rows: 2 kept, 1 duplicate, 0 not a post, 0 rejected.
    (1, 1)
    """

    def __init__(self, folder: str | os.PathLike[str], create: bool = False) -> None:
        self.folder = Path(folder).expanduser().resolve()
        self._files = self.folder / "parts"
        self._index = Index()
        self._parts: list[StoredPart] = []
        self._manifest: dict[str, Any] = {
            "kind": _KIND,
            "format": FORMAT,
            "parts": [],
            "removed": None,
            "caveats": {},
        }
        self._removals = removals.Removals()
        if create and not (self.folder / MANIFEST).exists():
            self._create()
        self._refresh()

    def _create(self) -> None:
        if self.folder.is_file():
            raise TorhidError(f"{self.folder} is a file. An archive needs a new or empty folder.")
        self.folder.mkdir(parents=True, exist_ok=True)
        names = {path.name for path in self.folder.iterdir()}
        if _LOCK not in names and any(not name.startswith(".") for name in names):
            raise TorhidError(f"{self.folder} holds other files. An archive needs a new or empty folder.")
        with self._lock():
            if not (self.folder / MANIFEST).exists():
                self._files.mkdir(exist_ok=True)
                self._commit([])

    def _lock(self) -> Any:
        from filelock import FileLock

        return FileLock(self.folder / _LOCK)

    def _read_manifest(self) -> dict[str, Any]:
        try:
            manifest: dict[str, Any] = json.loads((self.folder / MANIFEST).read_bytes())
            if manifest["kind"] == _KIND and manifest["format"] > FORMAT:
                raise TorhidError(
                    f"{self.folder} has archive format {manifest['format']}, and this torhid reads up to "
                    f"format {FORMAT}. Upgrade torhid."
                )
            names = [*manifest["parts"], *filter(None, [manifest["removed"]])]
            if manifest["kind"] == _KIND and all(map(_OUR_FILE.fullmatch, names)) and "caveats" in manifest:
                return manifest
        except (FileNotFoundError, NotADirectoryError):
            raise TorhidError(f"{self.folder} is not an archive. Make one with torhid import.") from None
        except (json.JSONDecodeError, UnicodeDecodeError, KeyError, TypeError):
            pass
        raise TorhidError(f"{self.folder / MANIFEST} is damaged, or is not torhid's. Restore it from a copy.")

    def _refresh(self) -> None:
        """Catch up with other writers."""
        while (manifest := self._read_manifest()) != self._manifest:
            known = {part.path.name: part for part in self._parts}
            try:
                parts = [known.get(name) or StoredPart(self._files / name) for name in manifest["parts"]]
                if manifest["removed"] != self._manifest["removed"]:
                    self._removals = removals.Removals(
                        manifest["removed"] and self._files / manifest["removed"]
                    )
            except FileNotFoundError:
                # A writer may have merged the files away since the list was read.
                if manifest == self._read_manifest():
                    raise TorhidError(
                        f"Files are missing from {self._files}. Restore them from a copy."
                    ) from None
            else:
                self._parts, self._manifest = parts, manifest

    @contextmanager
    def _writing(self) -> Iterator[None]:
        with self._lock():
            self._refresh()
            try:
                yield
            except OSError as error:
                # A full disk names no file.
                error.filename = error.filename or str(self.folder)
                raise
            finally:
                # Where an open file cannot be deleted, a later writer gets it.
                with suppress(OSError):
                    self._sweep()

    def _commit(self, parts: list[StoredPart], **changes: Any) -> None:
        manifest = self._manifest | {"parts": [part.path.name for part in parts]} | changes
        with replacing(self.folder / MANIFEST) as file:
            file.write(json.dumps(manifest, indent=1).encode())
        self._parts, self._manifest = parts, manifest

    def _sweep(self) -> None:
        # Read from disk, since an interrupt may have come between a commit and our note of it.
        manifest = self._read_manifest()
        listed = {name.partition(".")[0] for name in [*manifest["parts"], manifest["removed"] or ""]}
        for path in self._files.iterdir():
            if (ours := _OUR_FILE.fullmatch(path.name)) and ours[1] not in listed:
                path.unlink(missing_ok=True)
        for path in self.folder.glob(f"{MANIFEST}.*.tmp"):
            path.unlink()

    def __len__(self) -> int:
        self._refresh()
        return sum(map(len, self._parts))

    def open(self) -> Archive:
        """Return the posts as they are now. Later writes do not disturb the result."""
        self._refresh()
        return Archive(self._parts, sentences(self._manifest["caveats"]), [str(self.folder)])

    def holds(self, ids: Iterable[str]) -> NDArray[np.bool_]:
        """Say which of these ids the archive has."""
        self._refresh()
        wanted, held = pl.Series(list(ids), dtype=pl.String), [pl.Series(dtype=pl.String)]
        held += [part.read(["id"], rows)["id"] for part, rows in self._index.find(wanted, self._parts)]
        return wanted.is_in(pl.concat(held).implode()).to_numpy()

    def add(self, posts: pl.DataFrame, replace: bool = False) -> Account:
        """Add the new ones among posts that have the schema's types. They are on disk when this returns.

        With `replace`, these are edited posts: each takes the place of any earlier one with its id.
        """
        posts = Deriver()(conform(posts))
        if replace:
            return self.add_all(
                [posts.unique("id", keep="last", maintain_order=True)], Account(), posts["id"]
            )
        return self.add_all([posts], Account())

    def add_all(
        self, batches: Iterable[pl.DataFrame], account: Account, replaced: pl.Series | None = None
    ) -> Account:
        """Add the new posts of all these batches, or of none if anything fails. `replaced` ids go first."""
        with self._writing(), ThreadPoolExecutor(1) as tokeniser:
            parts = list(self._parts) if replaced is None else self._without(replaced, replaced.clear())[0]
            tokenising: Future[Any] | None = None
            for batch in in_parts(batches):
                allowed = self._removals.allowed(batch)
                account.removed += batch.height - allowed.height
                posts = self._index.admit(allowed, parts, account)
                account.kept += posts.height
                if posts.height:
                    parts.append(StoredPart.write(posts, self._files))
                if posts.height >= TOKENISE_FROM:
                    # One part is tokenised while the next is read, and no more, to bound the memory.
                    if tokenising:
                        tokenising.result()
                    tokenising = tokeniser.submit(parts[-1].derive, posts)
            if tokenising:
                tokenising.result()
            if parts != self._parts:
                caveats = Counter(self._manifest["caveats"]) + account.caveats
                self._commit(self._merged(parts), caveats=dict(caveats))
        return account

    def _merged(self, parts: list[StoredPart]) -> list[StoredPart]:
        """Join the last parts if many are no bigger than those after them, so a post is rewritten rarely."""
        count, rows = 1, sum(map(len, parts[-1:]))
        while count < len(parts) and len(parts[-count - 1]) <= min(MERGE_AT * rows // 2, PART_SIZE - rows):
            rows += len(parts[-count - 1])
            count += 1
        if count < MERGE_AT:
            return parts
        joined = in_parts(part.read() for part in parts[-count:])
        return [*parts[:-count], *(StoredPart.write(posts, self._files) for posts in joined)]

    def remove(
        self, ids: Iterable[str] = (), authors: Iterable[str] = (), remember_absent: bool = True
    ) -> int:
        """Remove posts for good: from the parts, from their caches, and from every later import.

        Parameters
        ----------
        ids : str or list of str
        authors : str or list of str
            Handles, in any case and with or without ``@``, or Bluesky DIDs.
        remember_absent : bool
            Whether to bar the ids and authors that the archive does not have, too. Pass False for a stream's
            deletions, which are mostly of posts that it never had.

        Returns
        -------
        int
            The number of posts removed.
        """
        wanted = pl.Series([str(each).strip() for each in _listed(ids)], dtype=pl.String)
        names = removals.author_names(_listed(authors))
        with self._writing():
            parts, gone = self._without(wanted, names)
            if remember_absent:
                wanted = wanted.filter(
                    ~wanted.is_in(gone["id"].implode()).to_numpy() & ~self._removals.used(wanted)
                )
            else:
                seen = pl.concat(gone.select(removals.names_of_author()).get_columns())
                wanted, names = wanted.clear(), names.filter(names.is_in(seen.implode()))
            keys = np.concatenate([removals.keys_of_posts(gone), removals.keys_of_names(wanted, names)])
            if len(keys):
                record = self._files / f"{uuid4().hex}.removed"
                with replacing(record) as file:
                    file.write(np.union1d(self._removals.keys, keys).astype("<u8").tobytes())
                self._commit(parts, removed=record.name)
                self._removals = removals.Removals(record)
            # Here a file that cannot be deleted is an error: it holds the posts.
            self._sweep()
        return gone.height

    def _without(self, ids: pl.Series, authors: pl.Series) -> tuple[list[StoredPart], pl.DataFrame]:
        """Write anew each part that has such posts. Return all the parts that remain, and those posts."""
        found = dict(self._index.find(ids, self._parts))
        by_author = pl.any_horizontal(name.is_in(authors.implode()) for name in removals.names_of_author())
        parts, gone = [], [pl.DataFrame(schema=dict.fromkeys(["id", "text", "author"], pl.String))]
        for part in self._parts:
            doomed = np.zeros(len(part), bool)
            doomed[found.get(part, [])] = True
            if len(authors):
                doomed |= (
                    part.read(["id", "author"]).select(by_author.fill_null(False)).to_series().to_numpy()
                )
            if not doomed.any():
                parts.append(part)
                continue
            posts = part.read()
            gone.append(posts.filter(doomed).select(gone[0].columns))
            if not doomed.all():
                parts.append(StoredPart.write(posts.filter(~doomed), self._files))
        return parts, pl.concat(gone)


def _listed(names: Iterable[str]) -> Iterable[str]:
    return [names] if isinstance(names, str) else names
