"""A labelling task: a folder with the scheme, the drawn sample and each annotator's file."""

from __future__ import annotations

import os
import re
import unicodedata
from collections.abc import Mapping
from dataclasses import asdict, astuple, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import orjson
import polars as pl
from filelock import FileLock

from torhid.archive import Archive
from torhid.archive.archive import to_pandas
from torhid.errors import TorhidError
from torhid.hashing import hash_strings
from torhid.labels.log import FORMAT_VERSION, Decision, Log, check_version
from torhid.labels.scheme import UNSURE, Scheme
from torhid.tokens import Rows

if TYPE_CHECKING:
    import pandas as pd

HOME = Path("data", "labeled")
TASK_FILE = "task.json"
#: The file that holds what annotators agreed on after they disagreed.
SETTLED = "settled"
MAX_ITEMS = 100_000

Place = str | os.PathLike[str]


def hash_texts(texts: pl.Series) -> list[str]:
    """Return what a task stores in place of each text."""
    return [f"{value:016x}" for value in hash_strings(texts).tolist()]


def locate(task: Place) -> Path:
    """Find a task's folder. A bare name is in the nearest ``data/labeled/``, here or above."""
    path = Path(task).expanduser()
    if not path.name:
        raise TorhidError("A task needs a name, such as 'flood-posts'.")
    if path.name == TASK_FILE:
        return path.parent.absolute()
    if len(path.parts) > 1 or (path / TASK_FILE).exists():
        return path.absolute()
    here = Path.cwd()
    return next((above for above in (here, *here.parents) if (above / HOME).is_dir()), here) / HOME / path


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


class Task:
    """A stored task. Make one with `draw_posts`, `draw_terms` or an audit.

    Parameters
    ----------
    task : str or path
        Its name under ``data/labeled/``, or its folder.

    Attributes
    ----------
    sample : dict
        The hash of each drawn item's text, by post id or by term.
    """

    def __init__(self, task: Place) -> None:
        self.folder = locate(task)
        self.name = self.folder.name
        self.reload()
        self.scheme = Scheme.restore(self.definition["scheme"])

    def reload(self) -> None:
        """Read ``task.json`` again, whose sample another process may have added to."""
        path = self.folder / TASK_FILE
        try:
            self.definition: dict[str, Any] = orjson.loads(path.read_text("utf-8-sig"))
            check_version(self.definition, path)
            self.sample: dict[str, str] = self.definition["sample"]
            self.about: str = self.definition["about"]
            self.is_audit: bool = self.definition["audit"]
            Scheme.restore(self.definition["scheme"])
        except (FileNotFoundError, NotADirectoryError):
            others = ", ".join(sorted(each.parent.name for each in self.folder.parent.glob(f"*/{TASK_FILE}")))
            advice = f"The tasks beside it: {others}." if others else "Draw one in the labelling notebook."
            raise TorhidError(f"There is no labelling task at {self.folder}. {advice}") from None
        except (orjson.JSONDecodeError, UnicodeDecodeError, KeyError, TypeError):
            raise TorhidError(f"{path} is damaged. Restore it from a copy or from version control.") from None

    @classmethod
    def start(
        cls, task: Place, scheme: Scheme, about: str, design: Mapping[str, Any], audit: bool = False
    ) -> Task:
        """Open the task, making it if it is new. `design` says how it is sampled, and may not change."""
        folder = locate(task)
        if not isinstance(about, str) or not about.strip():
            raise TorhidError(f'Say what the task is about in one text, such as "#flood", not {about!r}.')
        asked = {"about": about, "audit": audit, "design": orjson.loads(orjson.dumps(design))}
        folder.mkdir(parents=True, exist_ok=True)
        with _lock(folder):
            if not (folder / TASK_FILE).exists():
                _write(
                    folder,
                    {"format_version": FORMAT_VERSION, **asked, "scheme": asdict(scheme), "sample": {}},
                )
        opened = cls(folder)
        changed = opened.scheme.differences(scheme)
        changed += [part for part, value in asked.items() if opened.definition[part] != value]
        if changed:
            words = {"about": "topic", "audit": "purpose", "design": "way of sampling"}
            raise TorhidError(
                f"The task {opened.name} was started with different settings "
                f"({', '.join(words.get(part, part) for part in changed)}), and its labels would not mean "
                f"the same. Go back to those in {folder / TASK_FILE}, or give the new task a new name."
            )
        opened.scheme = scheme
        return opened

    def add(self, ids: pl.Series, texts: pl.Series) -> None:
        """Add items to the sample. Nothing is ever taken out of it."""
        drawn = dict(zip(ids, hash_texts(texts), strict=True))
        with self.lock():
            self.reload()
            if new := {item: each for item, each in drawn.items() if item not in self.sample}:
                check_size(len(self.sample) + len(new))
                _write(self.folder, self.definition | {"sample": self.sample | new})
                self.reload()

    def lock(self) -> FileLock:
        """Keep other writers out of the folder."""
        return _lock(self.folder)

    def __len__(self) -> int:
        return len(self.sample)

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

    def rows(self, archive: Archive) -> Rows:
        """Find the sample's posts in an archive. Refuse it if one is missing or has another text."""
        found = archive.rows_of(self.sample)
        if missing := [item for item in self.sample if item not in found]:
            raise TorhidError(
                f"{len(missing):,} of the {len(self):,} posts of the task {self.name} are not in these posts "
                f"(the first is {missing[0]}). Read the archive that the sample was drawn from."
            )
        rows = np.array([found[item] for item in self.sample], np.int64)
        hashes = hash_texts(archive.read(["text"], rows)["text"])
        if changed := [
            item for item, now in zip(self.sample, hashes, strict=True) if self.sample[item] != now
        ]:
            raise TorhidError(
                f"The text of {len(changed):,} posts of {self.name} has changed since they were drawn "
                f"(the first is {changed[0]}), so its labels are refused. Read the archive as it was then."
            )
        return rows

    def votes(self) -> dict[str, dict[str, Decision]]:
        """Return each item's standing decisions by annotator, without looking at any archive."""
        logs = [Log(self, annotator) for annotator in self.annotators]
        votes: dict[str, dict[str, Decision]] = {item: {} for item in self.sample}
        for log in logs:
            for item, decision in log.decisions.items():
                votes[item][log.annotator] = decision
        return votes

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
        self._check(archive)
        rows = [astuple(decision) for votes in self.votes().values() for decision in votes.values()]
        table = pl.DataFrame(rows, {field.name: pl.String for field in fields(Decision)}, orient="row")
        at = pl.col("at").str.to_datetime("%+", time_zone="UTC")
        return to_pandas(table.rename({"by": "annotator"}).with_columns(at))

    def settled(self, archive: Archive | None = None, skip_disputed: bool = False) -> dict[str, str]:
        """Return the label of each item on which the annotators agree, or have settled.

        Unsure and unlabelled items are left out. Open disagreements are an error unless `skip_disputed`,
        because a test set without its hard cases flatters every method.
        """
        self._check(archive)
        outcomes = self.outcomes()
        disputed = sum(label is None for label in outcomes.values())
        if disputed and not skip_disputed:
            raise TorhidError(
                f"The annotators of {self.name} disagree on {disputed:,} items. Settle them with "
                "torhid.widgets.Settler, as the labelling notebook does."
            )
        return {item: label for item, label in outcomes.items() if label is not None and label != UNSURE}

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

    def _check(self, archive: Archive | None) -> None:
        if self.scheme.unit == "post":
            if archive is None:
                raise TorhidError(f"Pass the archive of {self.name}, so that its texts can be checked.")
            self.rows(archive)

    def __repr__(self) -> str:
        done = [f"{name} {len(Log(self, name).decisions):,}" for name in self.annotators]
        return (
            f"Task {self.name}: {len(self):,} {self.scheme.unit}s on {self.about}. "
            f"Labelled by: {', '.join(done) or 'no one yet'}."
        )


def check_size(size: int) -> None:
    """Refuse a sample size that is no number of items, or more than people could label."""
    if isinstance(size, bool) or not isinstance(size, int | np.integer) or not 0 < size <= MAX_ITEMS:
        raise TorhidError(f"A sample has from 1 to {MAX_ITEMS:,} items, not {size!r}.")


def _labels(votes: Mapping[str, Decision]) -> set[str]:
    return {decision.label for decision in votes.values()} - {UNSURE}


def _lock(folder: Path) -> FileLock:
    return FileLock(folder / ".lock", timeout=30)


def _write(folder: Path, definition: Mapping[str, Any]) -> None:
    draft = folder / f".{TASK_FILE}"
    with draft.open("wb") as file:
        file.write(orjson.dumps(definition, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE))
        file.flush()
        os.fsync(file.fileno())
    draft.replace(folder / TASK_FILE)
