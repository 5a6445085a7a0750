"""Removing posts for good, from an archive and from all that its folder holds."""

from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path

import polars as pl

from torhid.archive.erasure import Erasure, identifying
from torhid.archive.folder import Folder
from torhid.archive.names import author_name, names_of_author, post_ids
from torhid.archive.removals import Removals
from torhid.archive.traces import Traces, archives_in
from torhid.errors import TorhidError
from torhid.posts import SCHEMA


def remove(outer: Folder, ids: Iterable[str], authors: Iterable[str], remember_absent: bool | None) -> int:
    """Carry out `Store.remove`."""
    wanted, written = post_ids(ids), {author_name(each): str(each) for each in authors}
    folders = [outer, *map(Folder, archives_in(outer.path))]
    with ExitStack() as locks:
        for folder in folders:
            locks.enter_context(folder.writing())
        before = [part for folder in folders for part in folder.parts]
        erasure = Erasure(wanted, set(written), before)
        outcomes = [folder.rewritten(folder.parts, erasure.apply) for folder in folders]
        removed = sum(map(len, before)) - sum(len(part) for parts in outcomes for part in parts)
        absent_ids, absent_authors = erasure.absent(Removals(*(folder.removals.keys for folder in folders)))
        barred = erasure.authors - set(() if remember_absent else absent_authors)
        bars = erasure.bars | Removals.of_names(absent_ids if remember_absent else [], barred)
        traces = Traces({*erasure.removed_ids, *wanted}, barred)
        if bars or removed:
            for folder, parts in zip(folders, outcomes, strict=True):
                folder.commit(parts, bars, caveats=traces.caveats_without(folder.manifest.caveats))
        for folder in folders:
            # Here a file that cannot be deleted is an error: it holds the posts.
            folder.sweep()
            traces.erase_from(folder.path)
    if remember_absent is None and (absent_ids or absent_authors):
        raise _no_match(outer.path, absent_ids, [written[name] for name in absent_authors], removed)
    return removed


def apply_deletions(folder: Folder, ids: Iterable[str], authors: Iterable[str]) -> None:
    """Carry out `Store.apply_deletions`."""
    wanted, names = pl.Series(list(ids), dtype=pl.String), list(map(author_name, authors))
    with folder.writing():
        gone, departed = [folder.held(wanted, SCHEMA)], set[str]()
        for posts in map(identifying, folder.parts if names else ()):
            named = names_of_author(posts).select(pl.when(pl.all().is_in(names)).then(pl.all()))
            theirs = posts.filter(named.select(pl.any_horizontal(pl.all().is_not_null())).to_series())
            gone.append(folder.held(theirs["id"], SCHEMA))
            departed.update(*(each.drop_nulls() for each in named))
        if (posts := pl.concat(gone)).height:
            bars = Removals.of_posts(posts) | Removals.of_copies(posts) | Removals.of_texts(posts)
            folder.commit(folder.without(posts["id"]), bars | Removals.of_names([], departed))
            folder.sweep()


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
