"""What has become of posts that an archive once had under some ids, for those who have kept the ids."""

from collections.abc import Iterable
from pathlib import Path

import polars as pl

from torhid.archive.manifest import is_archive
from torhid.archive.removals import Removals
from torhid.archive.store import Store
from torhid.archive.stored_part import FORMER_IDS, StoredPart


def removed_ids(origins: Iterable[str], ids: Iterable[str]) -> set[str] | None:
    """Say which ids were removed from the archives among `origins`. None if nothing ever was."""
    removals = Removals(*(Removals.of_archive(folder).keys for folder in _archives(origins)))
    asked = pl.Series(list(ids), dtype=pl.String)
    return set(asked.filter(removals.had_id(asked))) if removals else None


def corrected_ids(origins: Iterable[str], ids: Iterable[str]) -> dict[str, str]:
    """Give the present id for each of these whose post a later import corrected. It may be the same id."""
    asked, present = pl.Series(list(ids), dtype=pl.String).implode(), dict[str, str]()
    for folder in _archives(origins):
        for part in Store(folder).open().parts:
            if isinstance(part, StoredPart) and FORMER_IDS in part.columns:
                renamed = part.read([FORMER_IDS, "id"]).explode(FORMER_IDS)
                present.update(renamed.filter(pl.col(FORMER_IDS).is_in(asked)).iter_rows())
    return present


def _archives(origins: Iterable[str]) -> Iterable[Path]:
    return filter(is_archive, map(Path, origins))
