"""Which dataset an audit sampled, and its strata: at the draw, and after posts have been removed."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import orjson
import polars as pl
from xxhash import xxh3_64_hexdigest, xxh3_64_intdigest

from torhid.archive import Archive
from torhid.archive.fates import removed_ids
from torhid.atomic import replacing
from torhid.errors import TorhidError
from torhid.evaluation.audit_strata import NAMES, Strata
from torhid.labels import Task, posts
from torhid.labels.task_file import NAME_ANOTHER
from torhid.tokens import Rows
from torhid.topic import FittedTopic
from torhid.topic.model import request_record
from torhid.topic.study import changed_settings

#: Each post's hash and stratum. A method fitted without the removed posts would not give the same again.
STRATA_FILE = "strata.parquet"
#: How like the draw's own strata those must be that stand in for them.
NEARLY = 0.95
_CHANGES = {
    "archive": "the archive has other posts",
    "seed": "the seed is different",
    "method": "the method is different",
    "training_labels": "the model has learnt from other labels",
    "dataset": "other posts are kept",
    "strata": "the posts' scores are different",
    "random_state": "the audit's random_state is different",
    "directions": "the cut-off, a setting or a decision on terms or groups is different",
}


@dataclass(frozen=True)
class Design:
    """The strata of an audit, and what its ``task.json`` has `stored` of them.

    Attributes
    ----------
    removed : int
        The number of posts that the archive has lost since the draw.
    rebuilt : bool
        Whether any strata are those of a method fitted again, for want of stored ones.
    """

    stored: dict[str, Any]
    strata: Strata
    removed: int = 0
    rebuilt: bool = False

    @classmethod
    def of(cls, topic: FittedTopic, keywords: list[str], random_state: int, earlier: Task | None) -> Design:
        """Design a new audit, or check that a topic is the one that an `earlier` audit sampled."""
        archive = topic.archive
        keywords = keywords if earlier is None else earlier.definition["design"]["keywords"]
        strata = Strata.of(topic.scores, topic.kept, topic.seeded, archive.mask(keywords))
        now = _describe(topic, strata) | {"keywords": keywords, "random_state": random_state}
        if earlier is None:
            return cls(now, strata)
        stored = earlier.definition["design"]
        changed = [part for part in _CHANGES if stored.get(part, now[part]) != now[part]]
        # The first audits recorded no directions, and there were no groups to decide on then.
        if topic.request.groups and "directions" not in stored:
            changed.append("directions")
        # Directions that gave the very same strata make no difference.
        if set(changed) <= {"directions"}:
            return cls(stored, strata)
        shrunk = len(archive) < _size(stored["archive"]) and removed_ids(archive.origins, ()) is not None
        removed = _size(stored["archive"]) - len(archive) if shrunk else 0
        reread = "archive" in changed and (
            posts.is_read_anew(earlier, archive) or posts.was_corrected(archive)
        )
        excused = {"archive", "dataset", "strata"} if removed or reread else set()
        if 0 < stored["training_labels"] - now["training_labels"] <= removed:
            excused.add("training_labels")
        # An audit that stored no strata must bear with the small differences of a later release.
        if "directions" not in stored and not (earlier.folder / STRATA_FILE).exists():
            excused |= {"dataset", "strata"}
        if others := [part for part in changed if part not in excused]:
            raise _refusal(earlier, others)
        codes = _stored_codes(earlier, archive)
        mended = Strata(codes.fill_null(pl.Series(strata.codes)).to_numpy())
        design = cls(stored, mended, removed, rebuilt=codes.has_nulls())
        if design.rebuilt and not (design._has_like_sizes() if reread else design._redraws(earlier, archive)):
            raise _refusal(earlier, changed)
        return design

    def _redraws(self, task: Task, archive: Archive) -> bool:
        """Whether strata that are wholly rebuilt would draw nearly the task's own sample."""
        if (task.folder / STRATA_FILE).exists():
            return False
        sampled = posts.as_rows(task.rows(archive))
        return bool(np.isin(sampled, self.draw(archive, len(sampled))).mean() >= NEARLY)

    def _has_like_sizes(self) -> bool:
        """The check that is left when posts' hashes have changed, and with them the order of the draw."""
        then = [_size(self.stored["strata"].get(name, "0")) for name in NAMES]
        not_grown = len(self.strata.codes) <= sum(then)
        return not_grown and np.allclose(self.strata.sizes, then, rtol=1 - NEARLY, atol=2 + self.removed)

    def keep_strata(self, task: Task, archive: Archive) -> None:
        """Store the strata while they are still those of the draw."""
        if not (self.removed or self.rebuilt or (task.folder / STRATA_FILE).exists()):
            # A finished audit may be in a folder that can only be read.
            with suppress(PermissionError), replacing(task.folder / STRATA_FILE) as file:
                pl.DataFrame({"post": archive.hashes, "stratum": self.strata.codes}).write_parquet(file)

    def draw(self, archive: Archive, size: int, taken: Rows | None = None) -> Rows:
        """Draw the sample. A larger `size` draws the same posts and more."""
        # Each dataset gets a draw of its own. Else a model refitted on one audit's posts would meet them
        # again in the next.
        state = xxh3_64_intdigest(f"{self.stored['dataset']}/{self.stored['random_state']}".encode())
        return self.strata.draw(archive.hashes, size, state, taken)


def _refusal(audit: Task, changed: list[str]) -> TorhidError:
    stored = audit.definition["design"]
    how = "make that topic again, from its study.json if you saved one"
    if set(changed) <= {"dataset", "strata"}:
        how += ", or, if an earlier torhid made it, give the folder of its saved results as model="
    return TorhidError(
        f"The audit {audit.name} sampled another dataset ({stored['seed']} by {stored['method']}, "
        f"{stored['dataset']}): {_CHANGES[changed[0]]}. {NAME_ANOTHER} To go on with this one, {how}."
    )


def _stored_codes(task: Task, archive: Archive) -> pl.Series:
    """Look up the stratum that each post had at the draw, where that is known."""
    file = task.folder / STRATA_FILE
    if not file.exists():
        return pl.repeat(None, len(archive), dtype=pl.Int8, eager=True)
    try:
        table = pl.read_parquet(file, glob=False, columns=["post", "stratum"])
        digests = _digests(table["post"].to_numpy(), Strata(table["stratum"].to_numpy()))
    except pl.exceptions.PolarsError:
        digests = {}
    if digests != task.definition["design"]["strata"]:
        raise TorhidError(f"{file} is damaged. Restore it from a copy or from version control.")
    now = pl.DataFrame({"post": archive.hashes})
    return now.join(table.unique("post"), on="post", how="left", maintain_order="left")["stratum"]


def _size(digest: str) -> int:
    return int(digest.split("-")[0])


def _describe(topic: FittedTopic, strata: Strata) -> dict[str, Any]:
    asked = {
        name: value for name, value in request_record(topic.request).items() if value and name != "labels"
    }
    return {
        "archive": topic.archive.digest(),
        "seed": str(topic.request.seed),
        "method": topic.method,
        "training_labels": len(topic.request.labels),
        "directions": xxh3_64_hexdigest(
            orjson.dumps([asked, changed_settings(topic), topic.cutoff], option=orjson.OPT_SORT_KEYS)
        ),
        "dataset": topic.archive.digest(topic.kept),
        "strata": _digests(topic.archive.hashes, strata),
    }


def _digests(hashes: np.typing.NDArray[np.uint64], strata: Strata) -> dict[str, str]:
    """Name each stratum by its posts, as `Archive.digest` does."""
    filled = [(name, rows) for name, rows in zip(NAMES, strata.rows, strict=True) if len(rows)]
    return {name: f"{len(rows)}-{int(hashes[rows].sum()):016x}" for name, rows in filled}
