"""`read`: files, folders and tables in, an `Archive` out."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict
from itertools import chain
from pathlib import Path
from typing import Any

import polars as pl

from torhid.archive import Archive, MemoryPart, Part
from torhid.archive.index import Index, in_parts
from torhid.archive.inputs import Input, inputs
from torhid.archive.lookalikes import is_unmarked, lookalikes_apart
from torhid.archive.store import Store
from torhid.errors import TorhidError
from torhid.posts import Moment, to_utc
from torhid.readers import Account, Options

#: The ids of this many files are joined, so that thousands of files are not each searched for every other.
_JOINED_FILES = 64


class ReadArchive(Archive):
    """An `Archive` that knows how it was read.

    Attributes
    ----------
    account : Account
        What became of each row, before any time window.
    options : dict
        What to pass to `read`, with `origins`, to get these posts again.
    """

    def __init__(self, archive: Archive, account: Account, options: dict[str, Any]) -> None:
        super().__init__(archive.parts, archive.notices, archive.origins, archive.mapper)
        self.account, self.options = account, options


def read(
    source: Any,
    *,
    since: Moment | None = None,
    until: Moment | None = None,
    text_column: str | None = None,
    id_column: str | None = None,
    time_column: str | None = None,
    author_column: str | None = None,
    day_first: bool | None = None,
    timezone: str | None = None,
    platform: str | None = None,
    encoding: str | None = None,
    header: bool | str | Sequence[str] | None = None,
    year_first: bool | None = None,
) -> ReadArchive:
    """Read posts, each once. Formats are recognised by their content, so options are rarely needed.

    Parameters
    ----------
    source : path, pattern, folder, DataFrame, Archive, or a list of those
        An archive's folder is opened in place. Everything else is read into memory.
    since, until : str, date or datetime, optional
        Keep the posts from `since` up to, but not at, `until`. A time without a zone is UTC.
    text_column, id_column, time_column, author_column : str, optional
        A table's columns, where their names do not tell.
    day_first : bool, optional
        Whether 01/02/2026 is in February, where nothing in the file tells.
    timezone : str, optional
        The zone of a table's times that have none, such as ``"Europe/Lisbon"``. The default is UTC.
    platform : str, optional
        Where a table's posts are from. With ``"x"``, missing times come from the ids; with any other, never.
    encoding : str, optional
        For a file that is not in UTF-8, marked UTF-16 or Windows-1252.
    header : bool, or the columns' names, optional
        Whether a table has a header, where its first row does not tell. Names, such as
        ``["id", "date", "text"]``, are for a table that has none.
    year_first : bool, optional
        Whether 23-01-09 is in 2023, where nothing in the file tells.

    Returns
    -------
    Archive
        Its `account` says what became of every row, and its `notices` what was assumed.

    Examples
    --------
    >>> import pandas as pd
    >>> archive = read(pd.DataFrame({"id": [1, 2, 2], "tweet": ["Wet &amp; cold", "#Flood", "#Flood"]}))
    >>> archive.to_pandas()["text"].tolist()
    ['Wet & cold', '#Flood']
    >>> print(archive.account)
    Read 3 rows: 2 kept, 1 duplicate, 0 not a post, 0 rejected.
    """
    options = Options(
        text_column,
        id_column,
        time_column,
        author_column,
        day_first,
        timezone,
        platform,
        encoding,
        header,
        year_first,
    )
    window = {
        name: to_utc(time) for name, time in {"since": since, "until": until}.items() if time is not None
    }
    if len(window) == 2 and window["since"] >= window["until"]:
        raise TorhidError(f"since ({since}) must be before until ({until}), which is itself left out.")
    account = Account()
    listed = inputs(source, account)
    merged = _merge(listed, options, account)
    # An archive that was read before keeps its options, so that a second window narrows the first.
    read_before = len(listed) == 1 and isinstance(listed[0].source, Archive)
    given = {name: value for name, value in asdict(options).items() if value is not None}
    windowed = ReadArchive(merged, account, dict(merged.options) if read_before else given).between(
        since, until
    )
    return ReadArchive(windowed, account, windowed.options)


def _merge(listed: Sequence[Input], options: Options, account: Account) -> Archive:
    # A leading archive keeps its parts, which may be on disk and have their tokens.
    base = listed[0].archive()
    parts: list[Part] = []
    if base is not None:
        account.kept += len(base)
        if len(listed) == 1:
            return base
        account.caveats.update(base.notices)
        parts += [part for part in base.parts if len(part)]
    index = Index()
    for batch in in_parts(_batches(listed[base is not None :], parts.copy(), options, account)):
        posts = index.admit(batch, parts, account)
        account.kept += posts.height
        if posts.height:
            parts.append(MemoryPart(posts))
    _check_some_posts(listed, account)
    summary = [str(account)] if account.read > account.kept else []
    origins = dict.fromkeys(chain.from_iterable(each.origins() for each in listed))
    return Archive(parts, [*summary, *account.notices()], list(origins))


def _batches(
    listed: Sequence[Input], earlier: list[Part], options: Options, account: Account
) -> Iterator[pl.DataFrame]:
    """Yield the inputs' posts, each apart from those of the inputs before that it only looks like."""
    index, recent = Index(), list[Part]()
    for each in listed:
        for batch in in_parts(each.batches(options, account)):
            posts = lookalikes_apart(batch, index, [*earlier, *recent], account)
            if is_unmarked(posts).any():
                recent.append(MemoryPart(posts.select("id")))
            if len(recent) == _JOINED_FILES:
                earlier, recent = [*earlier, MemoryPart(Archive(recent).read())], []
            yield posts


def _check_some_posts(listed: Sequence[Input], account: Account) -> None:
    if all(each.found for each in listed) and not account.kept + account.duplicates + account.removed:
        raise TorhidError(" ".join([f"None of the {len(listed):,} files has posts.", *account.notices()[:1]]))


def import_posts(
    source: Any,
    folder: str | os.PathLike[str],
    report: Callable[[str, Account], None] | None = None,
    **options: Any,
) -> Account:
    """Add posts to an archive on disk, in bounded memory, starting it if need be.

    Each file is added whole or not at all, and a post is stored once however often it is imported.
    Importing a file again with other options corrects its posts.

    Parameters
    ----------
    source : anything that `read` takes
    folder : str or Path
        The archive. Open it with `read`.
    report : callable, optional
        Called with each file's name and account once it is stored.
    **options
        Those of `read`, but for the time window.
    """
    total, chosen = Account(), Options(**options)
    listed = inputs(source, total)
    store = Store(folder, create=True)
    for each in listed:
        if isinstance(each.source, Path) and each.source.resolve() == store.folder:
            continue
        account = store.add_file(each, chosen)
        total.include(account)
        if report:
            report(each.name, account)
    _check_some_posts(listed, total)
    return total
