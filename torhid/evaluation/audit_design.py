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
        Whether the strata are those of a method fitted again without them.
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
        removed = int(stored["archive"].split("-")[0]) - len(archive)
        if removed > 0 and posts.removed_from(archive.origins, ()) is not None:
            lost_labels = 0 < stored["training_labels"] - now["training_labels"] <= removed
            excused = _CHANGED_BY_REMOVAL | ({"training_labels"} if lost_labels else set())
            if others := [part for part in changed if part not in excused]:
                changed = others
            elif design := cls._after_removal(earlier, archive, strata, removed):
                return design
        raise TorhidError(
            f"The audit {earlier.name} sampled another dataset ({stored['seed']} by {stored['method']}, "
            f"{stored['dataset']}): {_CHANGES[changed[0]]}. {NAME_ANOTHER} To go on with this one, make that "
            "topic again, from its study.json if you saved one."
        )

    @classmethod
    def _after_removal(cls, task: Task, archive: Archive, refitted: Strata, removed: int) -> Design | None:
        stored, file = task.definition["design"], task.folder / STRATA_FILE
        if not file.exists():
            design, sampled = cls(stored, refitted, removed, rebuilt=True), posts.as_rows(task.rows(archive))
            return (
                design if np.isin(sampled, design.draw(archive, len(sampled))).mean() >= SAME_DRAW else None
            )
        try:
            table = pl.read_parquet(file, glob=False, columns=["post", "stratum"])
        except pl.exceptions.PolarsError:
            table = pl.DataFrame(schema={"post": pl.UInt64, "stratum": pl.Int8})
        if _digests(table["post"].to_numpy(), Strata(table["stratum"].to_numpy())) != stored["strata"]:
            raise TorhidError(f"{file} is damaged. Restore it from a copy or from version control.")
        now = pl.DataFrame({"post": archive.hashes})
        codes = now.join(table.unique("post"), on="post", how="left", maintain_order="left")["stratum"]
        return None if codes.has_nulls() else cls(stored, Strata(codes.to_numpy()), removed)

    def keep_strata(self, task: Task, archive: Archive) -> None:
        """Store the strata while they are still those of the draw."""
        if not self.removed and not (task.folder / STRATA_FILE).exists():
            # A finished audit may be in a folder that can only be read.
            with suppress(PermissionError), replacing(task.folder / STRATA_FILE) as file:
                pl.DataFrame({"post": archive.hashes, "stratum": self.strata.codes}).write_parquet(file)

    def draw(self, archive: Archive, size: int) -> Rows:
        """Draw the sample. A larger `size` draws the same posts and more."""
        # Each dataset gets a draw of its own. Else a model refitted on one audit's posts would meet them
        # again in the next.
        state = xxh3_64_intdigest(f"{self.stored['dataset']}/{self.stored['random_state']}".encode())
        return self.strata.draw(archive.hashes, size, state)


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
