"""An archive on disk, which many processes may read and write at once.

``archive.json`` lists the files in ``parts/`` that make up the archive. Those files never change. A writer
takes the lock, writes new files, and then replaces the list in one step, so a crash before that step changes
nothing. Files that are not listed are swept away by the next writer.
"""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any
from uuid import uuid4

import numpy as np
import polars as pl
from numpy.typing import NDArray

from torhid.archive.archive import Archive
from torhid.archive.corrections import Corrections, File, recorded
from torhid.archive.erasure import Erasure, identifying
from torhid.archive.index import Index, in_parts
from torhid.archive.manifest import MANIFEST, Manifest, is_archive
from torhid.archive.names import author_name, names_of_author, post_ids
from torhid.archive.part import PART_SIZE
from torhid.archive.removals import Removals
from torhid.archive.stored_part import READING, StoredPart
from torhid.archive.traces import Traces, archives_in
from torhid.atomic import replacing
from torhid.errors import TorhidError
from torhid.posts import SCHEMA, conform
from torhid.readers import Options
from torhid.readers.account import Account, sentences
from torhid.readers.ids import Deriver

#: Small parts are merged once there are this many of like size.
MERGE_AT = 8
#: A smaller part is likely to be merged soon, so its tokens wait until they are asked for.
TOKENISE_FROM = 1_000

_LOCK = ".lock"
_STEM = re.compile(r"([0-9a-f]{32})\.")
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
        self._files = self.folder / "parts"
        self._index = Index()
        self._parts: list[StoredPart] = []
        self._manifest = Manifest()
        self._removals = Removals()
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
                # What was removed from an archive stays out of one that is started inside it.
                outer = next(filter(is_archive, self.folder.parents), None)
                self._commit([], Removals.of_archive(outer) if outer else None)

    def _lock(self) -> Any:
        from filelock import FileLock

        return FileLock(self.folder / _LOCK)

    def _refresh(self) -> None:
        """Catch up with other writers."""
        while (manifest := Manifest.load(self.folder)) != self._manifest:
            known = {part.path.name: part for part in self._parts}
            try:
                parts = [
                    known.get(name) or StoredPart(self._files / name, manifest.checksums[name])
                    for name in manifest.parts
                ]
                if manifest.removed != self._manifest.removed:
                    self._removals = Removals.listed_in(manifest, self.folder)
            except FileNotFoundError as error:
                # A writer may have merged the files away since the list was read.
                if manifest == Manifest.load(self.folder):
                    raise TorhidError(f"{error.filename} is missing. Restore it from a copy.") from None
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

    def _commit(self, parts: list[StoredPart], bars: Removals | None = None, **changes: Any) -> None:
        """Make these parts the archive, and add `bars` to its record of removals."""
        removals, record = self._removals, self._manifest.removed
        if bars:
            removals, record = removals | bars, f"{uuid4().hex}.removed"
            with replacing(self._files / record) as file:
                file.write(removals.to_bytes())
        names = [part.path.name for part in parts]
        checksums: dict[str, str | None] = {part.path.name: part.checksum for part in parts}
        checksums |= {record: removals.checksum} if record else {}
        manifest = replace(self._manifest, parts=names, removed=record, checksums=checksums, **changes)
        manifest.save(self.folder)
        self._parts, self._manifest, self._removals = parts, manifest, removals

    def _sweep(self) -> None:
        # Read from disk, since an interrupt may have come between a commit and our note of it.
        listed = {name.partition(".")[0] for name in Manifest.load(self.folder).files}
        for path in self._files.iterdir():
            if (stem := _STEM.match(path.name)) and stem[1] not in listed:
                path.unlink(missing_ok=True)
        for path in self.folder.glob(f"{MANIFEST}.*.tmp"):
            path.unlink()

    def __len__(self) -> int:
        self._refresh()
        return sum(map(len, self._parts))

    def open(self) -> Archive:
        """Return the posts as they are now. Later writes do not disturb the result."""
        self._refresh()
        return Archive(self._parts, sentences(self._manifest.caveats), [str(self.folder)])

    def holds(self, ids: Iterable[str]) -> NDArray[np.bool_]:
        """Say which of these ids the archive has."""
        self._refresh()
        wanted = pl.Series(list(ids), dtype=pl.String)
        return wanted.is_in(self._held(wanted, {"id": pl.String()})["id"].implode()).to_numpy()

    def allowed(self, posts: pl.DataFrame) -> pl.DataFrame:
        """Drop the posts that were removed, and all those of removed authors."""
        self._refresh()
        return self._removals.allowed(posts, Account())

    def _held(self, ids: pl.Series, schema: Mapping[str, pl.DataType]) -> pl.DataFrame:
        """Read these columns of the posts that have these ids."""
        found = [part.read(list(schema), rows) for part, rows in self._index.find(ids, self._parts)]
        return pl.concat([pl.DataFrame(schema=schema), *found], how="vertical_relaxed")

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
        with self._writing():
            parts = self._parts if replaced is None else self._without(replaced)
            allowed = (self._removals.allowed(batch, account) for batch in in_parts(batches))
            parts = self._extended(parts, allowed, _NOT_READ, account)
            if parts != self._parts:
                self._commit(parts, caveats=dict(Counter(self._manifest.caveats) + account.caveats))
        return account

    def add_file(self, file: File, options: Options) -> Account:
        """Add a file's posts as `add_all` does, in place of those that it gave when it was read otherwise."""
        account = Account()
        with self._writing():
            readings, reading = self._manifest.readings, recorded(options)
            readings = readings if reading in readings else [*readings, reading]
            columns = {name for part in self._parts for name in part.columns}
            corrections = Corrections(file, options, self._manifest, self._held, self._removals, columns)
            allowed = corrections.applied(in_parts(file.batches(options, account)), account)
            parts = self._extended(
                self._without(corrections.stale), allowed, readings.index(reading), account
            )
            if parts != self._parts:
                caveats = Counter(self._manifest.caveats) - corrections.stale_caveats + account.caveats
                self._commit(parts, caveats=dict(caveats), readings=readings)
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
                posts = self._index.admit(batch, extended, account)
                account.kept += posts.height
                if posts.height:
                    marked = posts.with_columns(pl.lit(reading, pl.Int32).alias(READING))
                    extended.append(StoredPart.write(marked, self._files))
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
        return [*parts[:-count], *(StoredPart.write(posts, self._files) for posts in joined)]

    def _without(self, ids: pl.Series) -> list[StoredPart]:
        """Write anew each part that has some of these ids, and return all the parts that remain."""
        changed = [part for part, _ in self._index.find(ids, self._parts)] if len(ids) else []
        return self._rewritten(changed, lambda posts: posts.filter(~pl.col("id").is_in(ids.implode())))

    def _rewritten(
        self, chosen: Iterable[StoredPart], change: Callable[[pl.DataFrame], pl.DataFrame]
    ) -> list[StoredPart]:
        """Write anew those of the chosen parts that this changes, and return all the parts that remain."""
        parts = {part: [part] for part in self._parts}
        for part in chosen:
            posts = part.read_stored()
            if not (changed := change(posts)).equals(posts):
                parts[part] = [StoredPart.write(changed, self._files)] if changed.height else []
        return [part for remaining in parts.values() for part in remaining]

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
        wanted = post_ids(_listed(ids))
        written = {author_name(each): str(each) for each in _listed(authors)}
        stores = [self, *map(Store, archives_in(self.folder))]
        with ExitStack() as locks:
            for store in stores:
                locks.enter_context(store._writing())
            erasure = Erasure(wanted, set(written), [part for store in stores for part in store._parts])
            outcomes = [store._rewritten(store._parts, erasure.apply) for store in stores]
            removed = sum(len(part) for store in stores for part in store._parts)
            removed -= sum(len(part) for parts in outcomes for part in parts)
            absent_ids, absent_authors = erasure.absent(Removals(*(store._removals.keys for store in stores)))
            barred = erasure.authors - set(() if remember_absent else absent_authors)
            bars = erasure.bars | Removals.of_names(absent_ids if remember_absent else [], barred)
            traces = Traces({*erasure.removed_ids, *wanted}, barred)
            for store, parts in zip(stores, outcomes, strict=True) if bars or removed else ():
                store._commit(parts, bars, caveats=traces.caveats_without(store._manifest.caveats))
            for store in stores:
                # Here a file that cannot be deleted is an error: it holds the posts.
                store._sweep()
                traces.erase_from(store.folder)
        if remember_absent is None and (absent_ids or absent_authors):
            raise _no_match(self.folder, absent_ids, [written[name] for name in absent_authors], removed)
        return removed

    def apply_deletions(self, ids: Iterable[str], authors: Iterable[str]) -> None:
        """Remove for good the posts and accounts that a stream says are gone, if this archive has them.

        It mostly does not, and a stream cannot wait for the search of every text that `remove` makes.
        """
        wanted, names = pl.Series(list(ids), dtype=pl.String), list(map(author_name, authors))
        with self._writing():
            gone, departed = [self._held(wanted, SCHEMA)], set[str]()
            for posts in map(identifying, self._parts if names else ()):
                named = names_of_author(posts).select(pl.when(pl.all().is_in(names)).then(pl.all()))
                theirs = posts.filter(named.select(pl.any_horizontal(pl.all().is_not_null())).to_series())
                gone.append(self._held(theirs["id"], SCHEMA))
                departed.update(*(each.drop_nulls() for each in named))
            if (posts := pl.concat(gone)).height:
                bars = Removals.of_posts(posts) | Removals.of_copies(posts) | Removals.of_texts(posts)
                self._commit(self._without(posts["id"]), bars | Removals.of_names([], departed))
                self._sweep()


def _listed(names: Iterable[str]) -> Iterable[str]:
    return [names] if isinstance(names, str | int) else names


def _no_match(folder: Path, ids: list[str], authors: list[str], removed: int) -> TorhidError:
    lists = [
        f"the {kind}{'s' * (len(names) > 1)} {', '.join(names[:5])}"
        + (f" and {len(names) - 5:,} more" if len(names) > 5 else "")
        for kind, names in (("id", ids), ("author", authors))
        if names
    ]
    done = (
        f"The rest matched: {removed:,} post{'s' * (removed != 1)} removed."
        if removed
        else "Nothing was removed."
    )
    return TorhidError(
        f"No post in {folder} matches {' or '.join(lists)}. {done} Check the spelling; or, to keep them "
        "out of later imports all the same, add --remember-absent (remember_absent=True in Python)."
    )
