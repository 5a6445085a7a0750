"""Explorations on disk. Each is a folder with a ``study.json``, and notes on what that has no place for."""

import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from torhid.archive import Archive
from torhid.atomic import replacing
from torhid.describe.subtopics import OUTSIDE
from torhid.errors import TorhidError
from torhid.expansion import Topic
from torhid.labels.posts import as_rows
from torhid.labels.task_file import hash_texts
from torhid.study_folder import numbered
from torhid.topic.model import request_record
from torhid.topic.study import STUDY_FILE, load, record, save_study, study_file
from torhid.widgets.explorer.choices import window_of
from torhid.widgets.explorer.plan import DIRECTIONS, Members, Plan

#: What a study lacks: the labels outside its time window, a hash of each labelled text, and subtopics' names.
NOTES_FILE = "exploration.json"
FORMAT_VERSION = 1


class _Notes(NamedTuple):
    labels: dict[str, tuple[str, bool]]
    subtopics: int | None
    names: dict[str, Members]


class StudyFolder:
    """Where one exploration is saved, in `home`. It has no `file` until then."""

    def __init__(self, home: Path) -> None:
        self.home = home
        self.file: Path | None = None
        self._written: list[bytes] = []

    def take_over(self, study: Path) -> None:
        """Save to this study from now on, if it is an exploration's."""
        file = study_file(study).resolve()
        if _is_lone_study(file) and file.parent.parent == self.home.resolve():
            self.file, self._written = self.home / file.parent.name / file.name, _contents(file)

    def save(self, topic: Topic, plan: Plan, whole: Archive) -> None:
        """Write the study. If another tab or a command has written there since, both keep their work."""
        file, hashes = self.file, hashes_of(whole, plan.labels)
        notes = _Notes(
            {post: (hashes[post], label) for post, label in plan.labels.items()}, plan.subtopics, plan.names
        )
        if not (file and _is_lone_study(file) and _contents(file) == self._written):
            file = self._place_for(topic, notes)
        with replacing(file.with_name(NOTES_FILE)) as draft:
            draft.write(json.dumps({"format_version": FORMAT_VERSION, **notes._asdict()}).encode())
        save_study(topic, file.parent)
        self.file, self._written = file, _contents(file)

    def _place_for(self, topic: Topic, notes: _Notes) -> Path:
        """Make a folder for a study, unless there is one that holds the very same."""
        self.home.mkdir(parents=True, exist_ok=True)
        study = None
        for name in numbered(folder_name(request_record(topic.request)["seed"])):
            file = self.home / name / STUDY_FILE
            try:
                file.parent.mkdir()
            except FileExistsError:
                study = study or record(topic, file.parent)
                if not _holds(file, study, notes):
                    continue
            break
        return file


def _contents(study: Path) -> list[bytes]:
    return [file.read_bytes() for file in (study, study.with_name(NOTES_FILE)) if file.exists()]


def _holds(file: Path, study: Mapping[str, Any], notes: _Notes) -> bool:
    try:
        return _is_lone_study(file) and load(file) == study and _notes_beside(file) == notes
    except TorhidError:
        return False


def _is_lone_study(file: Path) -> bool:
    """Whether a study can be rewritten: beside saved results, it must go on describing them."""
    return file.is_file() and not (file.parent / "posts.parquet").exists()


def folder_name(seed: list[str]) -> str:
    """Name a folder after a seed.

    >>> folder_name(["#yycflood", '"bow river"'])
    'yycflood-bow-river'
    """
    return re.sub(r"\W+", "-", " ".join(seed)).strip("-")[:40] or "topic"


def hashes_of(archive: Archive, posts: Iterable[str]) -> dict[str, str]:
    """Hash the text of each of these posts that the archive has."""
    rows = archive.rows_of(wanted) if (wanted := list(posts)) else {}
    texts = hash_texts(archive.read(["text"], as_rows(rows))["text"]) if rows else []
    return dict(zip(rows, texts, strict=True))


def _notes_beside(study: Path) -> _Notes:
    file = study_file(study).with_name(NOTES_FILE)
    if not file.exists():
        return _Notes({}, None, {})
    try:
        stored = json.loads(file.read_bytes())
        if stored["format_version"] <= FORMAT_VERSION:
            labels = {post: (text, bool(label)) for post, (text, label) in stored["labels"].items()}
            names = {name: Members(*each) for name, each in stored["names"].items()}
            return _Notes(labels, stored["subtopics"], names)
    except (ValueError, KeyError, TypeError, AttributeError):
        raise TorhidError(f"{file} is damaged. Restore it, or delete it to use {STUDY_FILE} alone.") from None
    raise TorhidError(f"{file} was saved by a newer torhid. Upgrade torhid to open it.")


def saved_plan(study: Path, topic: Topic, whole: Archive) -> Plan:
    """Return all that a study which gave `topic` holds, less the labels of ids that now have another text."""
    stored, subtopics, names = _notes_beside(study)
    now, shown = hashes_of(whole, stored), hashes_of(topic.archive, stored)
    outside = {post: label for post, (_, label) in stored.items() if post not in shown}
    known = outside | dict(topic.request.labels)
    labels = {
        post: known[post]
        for post in [*stored, *known]
        if post in known and (post not in stored or stored[post][0] == now.get(post))
    }
    return replace(Plan.of(topic), labels=labels, subtopics=subtopics, names=names)


def saved_studies(home: Path) -> list[dict[str, str]]:
    """Describe every exploration in a folder, the latest first."""
    times = {file: file.stat().st_mtime for file in home.glob(f"*/{STUDY_FILE}")}
    return [
        _summary(file, file.absolute(), times[file]) for file in sorted(times, key=lambda file: -times[file])
    ]


@lru_cache(maxsize=10_000)
def _summary(path: Path, file: Path, saved: float) -> dict[str, str]:
    row = {
        "name": file.parent.name,
        "path": str(path),
        "date": f"{datetime.fromtimestamp(saved):%Y-%m-%d %H:%M}",
    }
    try:
        study = load(file)
        notes = _notes_beside(file)
        source, labels = study["input"], notes.labels or study["labels"]
        files = [Path(each["path"]).name for each in source["files"]]
        counts = {
            "group": len(study["groups"]),
            "term": sum(len(study[each]) for each in DIRECTIONS),
            "label": len(labels),
            "name": len(notes.names),
        }
        decisions = [f"{n:,} {noun}{'s' * (n > 1)}" for noun, n in counts.items() if n]
        decisions += [f"cut-off {study['cutoff']}"] * (study["cutoff"] != Plan.cutoff)
        decisions += [
            f"only {name.removeprefix(OUTSIDE)}" for name in study["groups"] if name.startswith(OUTSIDE)
        ]
        named = [*files[:2], *[f"{len(files) - 2:,} more"] * (len(files) > 2)]
        return row | {
            "seed": ", ".join(study["seed"]),
            "posts": ", ".join(
                [
                    *(named or ["invented" if source["invented"] else "in no file"]),
                    *window_of(source["options"]),
                ]
            ),
            "method": study["method"],
            "decisions": ", ".join(decisions) or "none",
            "kept": f"{study['result']['posts']:,} of {source['posts']:,}",
        }
    except (TorhidError, OSError, KeyError, TypeError):
        # Opening it says what is wrong.
        return row | {"seed": row["name"], "posts": "cannot be read"}
