"""A labelling task: a folder with the scheme, the drawn sample and each annotator's file."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import astuple, fields
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from torhid.archive import Archive
from torhid.archive.archive import to_pandas
from torhid.errors import TorhidError
from torhid.labels import posts
from torhid.labels.log import Decision, Log
from torhid.labels.scheme import UNSURE
from torhid.labels.task_file import TaskFile

if TYPE_CHECKING:
    import pandas as pd

#: The file that holds what annotators agreed on after they disagreed.
SETTLED = "settled"


def annotator_name(typed: str) -> str:
    """Make a name fit for a file, so that ``Ana Silva`` and ``ana silva`` are one person.

    >>> annotator_name(" José  Silva")
    'josé-silva'
    """
    folded = unicodedata.normalize("NFKC", str(typed or "")).casefold()
    kept = "".join(each if unicodedata.category(each)[0] in "LMN" else " " for each in folded)
    name = re.sub(" +", "-", kept.strip())
    if not 0 < len(name) <= 60 or name == SETTLED:
        raise TorhidError(f"Give the annotator's name or initials, in up to 60 letters, not {typed!r}.")
    return name


class Task(TaskFile):
    """A stored task. Make one with `draw_posts`, `draw_terms`, `import_labels` or an audit.

    Parameters
    ----------
    task : str or path
        Its name under ``data/labeled/``, or its folder.

    Attributes
    ----------
    sample : dict
        The hash of each drawn item's text, by post id or by term.
    """

    @cached_property
    def removed(self) -> set[str]:
        """The drawn posts that have since been removed from their archive. Their labels no longer count."""
        return posts.removed_at_source(self)

    @property
    def items(self) -> list[str]:
        """The ids or terms to label: the `sample`, less the `removed`."""
        return [item for item in self.sample if item not in self.removed]

    def __len__(self) -> int:
        return len(self.items)

    @property
    def annotators(self) -> list[str]:
        """Everyone who has a file in the task."""
        names = (unicodedata.normalize("NFC", path.stem) for path in self.folder.glob("[!.]*.jsonl"))
        return sorted(set(names) - {SETTLED})

    def log(self, annotator: str) -> Log:
        """Open an annotator's file, to read or add decisions."""
        return Log(self, annotator_name(annotator))

    def settlements(self) -> Log:
        """Open the file of settled disagreements."""
        return Log(self, SETTLED)

    def withdraw(self, annotator: str) -> Path:
        """Take all of one annotator's answers out of the task, and return where their file is kept."""
        name = annotator_name(annotator)
        if name not in self.annotators:
            raise TorhidError(f"{name} has no answers in {self.name}. {self.progress()}")
        kept = self.folder / "withdrawn" / f"{datetime.now(UTC):%Y%m%dT%H%M%S%f}" / f"{name}.jsonl"
        kept.parent.mkdir(parents=True)
        with self.lock():
            return (self.folder / kept.name).rename(kept)

    def rows(self, archive: Archive) -> dict[str, int]:
        """Find the row of each of the `items`. An archive that lacks one, unless by removal, is refused."""
        found = posts.find(self, archive)
        self.removed = self.sample.keys() - found.keys()
        return found

    def votes(self) -> dict[str, dict[str, Decision]]:
        """Return each item's standing decisions by annotator, without looking at any archive."""
        logs = [Log(self, annotator) for annotator in self.annotators]
        votes: dict[str, dict[str, Decision]] = {item: {} for item in self.sample}
        for log in logs:
            for item, decision in log.decisions.items():
                votes[item][log.annotator] = decision
        return {item: votes[item] for item in self.items}

    def disagreements(self) -> dict[str, dict[str, Decision]]:
        """Return the `votes` of the items that got two labels other than unsure, settled or not."""
        return {item: votes for item, votes in self.votes().items() if len(_labels(votes)) > 1}

    def outcomes(self) -> dict[str, str | None]:
        """Return each answered item's label, ``"unsure"`` if no one was sure, or None if it is disputed."""
        outcomes: dict[str, str | None] = {}
        settlements = self.settlements().decisions
        for item, votes in self.votes().items():
            labels = _labels(votes)
            if len(labels) > 1:
                outcomes[item] = settlements[item].label if item in settlements else None
            elif votes:
                outcomes[item] = labels.pop() if labels else UNSURE
        return outcomes

    def answers(self, archive: Archive | None = None) -> pd.DataFrame:
        """Return each annotator's own standing answers: id, label, note, annotator and at.

        A task of posts needs their `archive`, against whose texts the labels are checked.
        """
        ids = self._ids_in(archive)
        given = [each for name in self.annotators for each in Log(self, name).said.values()]
        rows = [(ids[each.id], *astuple(each)[1:]) for each in given if each.id in ids]
        table = pl.DataFrame(rows, {field.name: pl.String for field in fields(Decision)}, orient="row")
        at = pl.col("at").str.to_datetime("%+", time_zone="UTC")
        return to_pandas(
            table.rename({"by": "annotator"}).with_columns(at, pl.col("label").replace("", None))
        )

    def settled(self, archive: Archive | None = None, skip_disputed: bool = False) -> dict[str, str]:
        """Return the label of each item on which the annotators agree, or have settled.

        Unsure and unlabelled items are left out. Open disagreements are an error unless `skip_disputed`,
        because a test set without its hard cases flatters every method.
        """
        ids = self._ids_in(archive)
        outcomes = self.outcomes()
        disputed = sum(label is None for label in outcomes.values())
        if disputed and not skip_disputed:
            raise TorhidError(
                f"The annotators of {self.name} disagree on {disputed:,} items. Settle them with "
                "torhid.widgets.Settler, as the labelling notebook does."
            )
        return {ids[item]: label for item, label in outcomes.items() if label and label != UNSURE}

    def relevance(self, archive: Archive | None = None) -> dict[str, bool]:
        """Return the `settled` labels, to score a method with: relevant is true and irrelevant false."""
        if not {"relevant", "irrelevant"} <= set(self.scheme.names):
            raise TorhidError(f"The task {self.name} has no labels named relevant and irrelevant.")
        meaning = {"relevant": True, "irrelevant": False}
        return {item: meaning[label] for item, label in self.settled(archive).items() if label in meaning}

    def training_labels(self, archive: Archive) -> dict[str, bool]:
        """Return the `relevance` of posts for a method to learn from, as in ``expand(labels=...)``."""
        if self.is_audit:
            raise TorhidError(
                f"{self.name} is an audit, and its labels must not train the model that they judge. "
                "Label a separate sample for training."
            )
        if self.scheme.unit != "post":
            raise TorhidError(f"{self.name} labels terms, not posts. Pass its terms as accept and reject.")
        return self.relevance(archive)

    def _ids_in(self, archive: Archive | None) -> dict[str, str]:
        """Check the items against an archive, and give the id that each has there."""
        if self.scheme.unit != "post":
            return {item: item for item in self.items}
        if archive is None:
            raise TorhidError(f"Pass the archive of {self.name}, so that its texts can be checked.")
        rows = self.rows(archive)
        return dict(zip(rows, archive.read(["id"], posts.as_rows(rows))["id"], strict=True))

    def open_disputes(self) -> int:
        """Count the disputed items that have not been settled."""
        return list(self.outcomes().values()).count(None)

    def progress(self) -> str:
        """Say how many items each annotator has labelled."""
        done = [
            f"{name} {len(Log(self, name).decisions.keys() - self.removed):,}" for name in self.annotators
        ]
        return f"Labelled by: {', '.join(done) or 'no one yet'}."

    def __repr__(self) -> str:
        removed = f", and {len(self.removed):,} removed from the archive" if self.removed else ""
        what = f"{len(self):,} {self.scheme.unit}s on {self.about}{removed}"
        return f"Task {self.name}: {what}. {self.progress()}"


def _labels(votes: Mapping[str, Decision]) -> set[str]:
    return {decision.label for decision in votes.values()} - {UNSURE}
