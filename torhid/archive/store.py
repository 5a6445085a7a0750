"""An archive on disk: opening it, adding posts to it and removing them."""

import os
from collections import Counter
from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from torhid.archive import removing
from torhid.archive.archive import Archive
from torhid.archive.corrections import Corrections, File, recorded
from torhid.archive.folder import Folder
from torhid.archive.index import in_parts
from torhid.archive.lookalikes import lookalikes_apart
from torhid.archive.manifest import MANIFEST
from torhid.archive.part import PART_SIZE
from torhid.archive.stored_part import READING, StoredPart
from torhid.posts import conform
from torhid.readers import Options
from torhid.readers.account import Account, sentences
from torhid.readers.ids import Deriver

#: Small parts are merged once there are this many of like size.
MERGE_AT = 8
#: A smaller part is likely to be merged soon, so its tokens wait until they are asked for.
TOKENISE_FROM = 1_000

#: The reading of posts that came from no file.
_NOT_READ = -1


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
        self._disk = Folder(self.folder)
        if create and not (self.folder / MANIFEST).exists():
            self._disk.create()
        self._disk.refresh()

    def __len__(self) -> int:
        self._disk.refresh()
        return sum(map(len, self._disk.parts))

    def open(self) -> Archive:
        """Return the posts as they are now. Later writes do not disturb the result."""
        self._disk.refresh()
        return Archive(self._disk.parts, sentences(self._disk.manifest.caveats), [str(self.folder)])

    def holds(self, ids: Iterable[str]) -> NDArray[np.bool_]:
        """Say which of these ids the archive has."""
        if (wanted := pl.Series(list(ids), dtype=pl.String)).is_empty():
            return np.zeros(0, bool)
        self._disk.refresh()
        return self._disk.index.holds(wanted, self._disk.parts)

    def allowed(self, posts: pl.DataFrame) -> pl.DataFrame:
        """Drop the posts that were removed, and all those of removed authors."""
        self._disk.refresh()
        return self._disk.removals.allowed(posts, Account())

    def add(self, posts: pl.DataFrame, replace: bool = False) -> Account:
        """Add the new ones among posts that have the schema's types. They are on disk when this returns.

        With `replace`, these are edited posts: each takes the place of any earlier one with its id.
        """
        posts = Deriver()(conform(posts))
        if not replace:
            return self.add_all([posts], Account())
        return self.add_all([posts.unique("id", keep="last", maintain_order=True)], Account(), posts["id"])

    def add_all(
        self, batches: Iterable[pl.DataFrame], account: Account, replaced: pl.Series | None = None
    ) -> Account:
        """Add the new posts of all these batches, or of none if anything fails. `replaced` ids go first."""
        with self._disk.writing():
            parts = self._disk.parts if replaced is None else self._disk.without(replaced)
            allowed = (self._disk.removals.allowed(batch, account) for batch in in_parts(batches))
            parts = self._extended(parts, allowed, _NOT_READ, account)
            if parts != self._disk.parts:
                self._disk.commit(parts, caveats=dict(Counter(self._disk.manifest.caveats) + account.caveats))
        return account

    def add_file(self, file: File, options: Options) -> Account:
        """Add a file's posts as `add_all` does, in place of those that it gave when it was read otherwise."""
        account, disk = Account(), self._disk
        with disk.writing():
            readings, reading = disk.manifest.readings, recorded(options)
            readings = readings if reading in readings else [*readings, reading]
            corrections = Corrections(file, options, disk)
            parts = disk.without(corrections.stale)
            allowed = corrections.applied(account)
            apart = (lookalikes_apart(batch, disk.index, parts, account) for batch in allowed)
            extended = self._extended(parts, apart, readings.index(reading), account)
            if extended != disk.parts:
                caveats = Counter(disk.manifest.caveats) - corrections.stale_caveats + account.caveats
                disk.commit(extended, caveats=dict(caveats), readings=readings)
        corrections.report(account)
        return account

    def _extended(
        self, parts: list[StoredPart], batches: Iterable[pl.DataFrame], reading: int, account: Account
    ) -> list[StoredPart]:
        """Write the posts that these parts do not have, and return all the parts."""
        extended = list(parts)
        with ThreadPoolExecutor(1) as tokeniser:
            tokenising: Future[Any] | None = None
            for batch in batches:
                posts = self._disk.index.admit(batch, extended, account)
                account.kept += posts.height
                if posts.height:
                    marked = posts.with_columns(pl.lit(reading, pl.Int32).alias(READING))
                    extended.append(StoredPart.write(marked, self._disk.files))
                if posts.height >= TOKENISE_FROM:
                    # One part is tokenised while the next is read, and no more, to bound the memory.
                    if tokenising:
                        tokenising.result()
                    tokenising = tokeniser.submit(extended[-1].derive, posts)
            if tokenising:
                tokenising.result()
        return parts if extended == parts else self._merged(extended)

    def _merged(self, parts: list[StoredPart]) -> list[StoredPart]:
        """Join the last parts if many are no bigger than those after them, so a post is rewritten rarely."""
        count, rows = 1, sum(map(len, parts[-1:]))
        while count < len(parts) and len(parts[-count - 1]) <= min(MERGE_AT * rows // 2, PART_SIZE - rows):
            rows += len(parts[-count - 1])
            count += 1
        if count < MERGE_AT:
            return parts
        joined = in_parts(part.read_stored() for part in parts[-count:])
        return [*parts[:-count], *(StoredPart.write(posts, self._disk.files) for posts in joined)]

    def remove(
        self, ids: Iterable[str] = (), authors: Iterable[str] = (), remember_absent: bool | None = None
    ) -> int:
        """Remove posts for good: from everything in the archive's folder, and from every later import.

        Their copies and retweets go too, as do the posts of archives inside this one.

        Parameters
        ----------
        ids : str or list of str
        authors : str or list of str
            Handles, in any case and with or without ``@``, accounts' numbers, DIDs or links to profiles.
        remember_absent : bool, optional
            True bars the ids and authors that match nothing, and False ignores them. By default they are an
            error, which is raised once the others are removed.

        Returns
        -------
        int
            The number of posts removed.
        """
        return removing.remove(self._disk, _listed(ids), _listed(authors), remember_absent)

    def apply_deletions(self, ids: Iterable[str], authors: Iterable[str]) -> None:
        """Remove for good the posts and accounts that a stream says are gone, if this archive has them.

        It mostly does not, and a stream cannot wait for the search of every text that `remove` makes.
        """
        removing.apply_deletions(self._disk, ids, authors)


def _listed(names: Iterable[str]) -> Iterable[str]:
    return [names] if isinstance(names, str | int) else names
