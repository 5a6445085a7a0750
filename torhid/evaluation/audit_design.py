"""Which dataset an audit sampled, and its strata: at the draw, and after posts have been removed."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import asdict, dataclass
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
from torhid.topic.model import describe

#: Each post's hash and stratum. A method fitted without the removed posts would not give the same again.
STRATA_FILE = "strata.parquet"
#: Without that file, new strata stand in only if they would draw this share of the same sample.
SAME_DRAW = 0.95
_CHANGES = {
    "archive": "the archive has other posts",
    "seed": "the seed is different",
    "method": "the method is different",
    "training_labels": "the model has learnt from other labels",
    "dataset": "other posts are kept",
    "strata": "the posts' scores are different",
    "random_state": "the audit's random_state is different",
    "directions": "the cut-off, a setting or a decision on terms is different",
}
_CHANGED_BY_REMOVAL = {"archive", "dataset", "strata"}


@dataclass(frozen=True)
class Design:
    """The strata of an audit, and what its ``task.json`` has `stored` of them.

    Attributes
    ----------
    removed : int
        The number of posts that the archive has lost since the draw.
    rebuilt : bool
        Whether the strata are those of a method fitted again, for want of stored ones.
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
        # Directions that gave the very same strata make no difference.
        if set(changed) <= {"directions"}:
            return cls(stored, strata)
        shrunk = len(archive) < _size(stored["archive"]) and removed_ids(archive.origins, ()) is not None
        removed = _size(stored["archive"]) - len(archive) if shrunk else 0
        excused = {"archive"} if removed or posts.is_read_anew(earlier, archive) else set()
        if 0 < stored["training_labels"] - now["training_labels"] <= removed:
            excused.add("training_labels")
        has_strata = (earlier.folder / STRATA_FILE).exists()
        # An audit that stored no strata must bear with the small differences of a later release.
        if removed or not (has_strata or "directions" in stored):
            excused |= {"dataset", "strata"}
        if others := [part for part in changed if part not in excused]:
            changed = others
        elif has_strata and (remaining := _remaining_strata(earlier, archive)):
            return cls(stored, remaining, removed)
        elif not has_strata and (design := cls(stored, strata, removed, rebuilt=True))._fits(
            earlier, archive
        ):
            return design
        raise _refusal(earlier, changed)

    def _fits(self, task: Task, archive: Archive) -> bool:
        """Whether these strata are as good as those from which the task's sample was drawn."""
        if posts.is_read_anew(task, archive) and archive.digest() != self.stored["archive"]:
            # The posts' hashes have changed, and with them the order of the draw.
            then = [_size(self.stored["strata"].get(name, "0")) for name in NAMES]
            return np.allclose(self.strata.sizes, then, rtol=1 - SAME_DRAW, atol=2)
        sampled = posts.as_rows(task.rows(archive))
        return bool(np.isin(sampled, self.draw(archive, len(sampled))).mean() >= SAME_DRAW)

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


def _remaining_strata(task: Task, archive: Archive) -> Strata | None:
    """Look up the stratum of each post. None if the archive has one that it did not have at the draw."""
    file = task.folder / STRATA_FILE
    try:
        table = pl.read_parquet(file, glob=False, columns=["post", "stratum"])
        digests = _digests(table["post"].to_numpy(), Strata(table["stratum"].to_numpy()))
    except pl.exceptions.PolarsError:
        digests = {}
    if digests != task.definition["design"]["strata"]:
        raise TorhidError(f"{file} is damaged. Restore it from a copy or from version control.")
    now = pl.DataFrame({"post": archive.hashes})
    codes = now.join(table.unique("post"), on="post", how="left", maintain_order="left")["stratum"]
    return None if codes.has_nulls() else Strata(codes.to_numpy())


def _size(digest: str) -> int:
    return int(digest.split("-")[0])


def _describe(topic: FittedTopic, strata: Strata) -> dict[str, Any]:
    usual = asdict(type(topic.settings)())
    settings = {name: value for name, value in asdict(topic.settings).items() if value != usual[name]}
    asked = {name: value for name, value in describe(topic.request).items() if value and name != "labels"}
    return {
        "archive": topic.archive.digest(),
        "seed": str(topic.request.seed),
        "method": topic.method,
        "training_labels": len(topic.request.labels),
        "directions": xxh3_64_hexdigest(
            orjson.dumps([asked, settings, topic.cutoff], option=orjson.OPT_SORT_KEYS)
        ),
        "dataset": topic.archive.digest(topic.kept),
        "strata": _digests(topic.archive.hashes, strata),
    }


def _digests(hashes: np.typing.NDArray[np.uint64], strata: Strata) -> dict[str, str]:
    """Name each stratum by its posts, as `Archive.digest` does."""
    filled = [(name, rows) for name, rows in zip(NAMES, strata.rows, strict=True) if len(rows)]
    return {name: f"{len(rows)}-{int(hashes[rows].sum()):016x}" for name, rows in filled}
