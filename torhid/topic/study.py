"""``study.json``: what was run, on what and with which versions, and running it again."""

import json
import platform
from collections.abc import Iterator
from dataclasses import asdict, replace
from functools import cache
from hashlib import file_digest
from importlib.metadata import version
from os import PathLike
from pathlib import Path
from typing import Any

from xxhash import xxh3_128

from torhid.archive import Archive
from torhid.atomic import replacing
from torhid.errors import TorhidError
from torhid.reading import read
from torhid.topic.expansion import expand
from torhid.topic.model import describe
from torhid.topic.topic import Topic
from torhid.topic.whereabouts import as_seen_from, full_settings, name_of, places, without_paths

STUDY_FILE = "study.json"
FORMAT = "torhid study"
FORMAT_VERSION = 1

_LIBRARIES = ("torhid", "numpy", "scipy", "polars", "scikit-learn", "gensim", "pystemmer", "stopwordsiso")
_ARGUMENTS = ("seed", "method", "exclude", "accept", "reject", "labels", "cutoff", "random_state")


def record(topic: Topic, folder: Path | None = None) -> dict[str, Any]:
    """Describe a run in JSON values. Inputs are given by name, and relative to `folder` if it is near."""
    archive = topic.archive
    study = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "method": topic.method,
        "settings": asdict(topic.settings),
        "cutoff": topic.cutoff,
        **describe(topic.request),
        "input": {
            "posts": len(archive),
            "digest": archive.digest(),
            "invented": archive.invented,
            "files": [{"path": str(path), "checksum": _checksum(path)} for path in _paths(archive)],
            "options": archive.options,
            "source": topic.source,
        },
        "result": {
            "posts": len(topic),
            "with_seed": int((topic.kept & topic.seeded).sum()),
            "digest": archive.digest(topic.kept),
        },
        "notices": list(topic.notices),
        "versions": dict(_versions()),
    }
    return without_paths(study) if folder is None else as_seen_from(folder, study)


@cache
def _versions() -> dict[str, str]:
    return {"python": platform.python_version(), **{name: version(name) for name in _LIBRARIES}}


def _paths(archive: Archive) -> list[Path]:
    # Other origins are names, such as that of a corpus.
    return [path.resolve() for path in map(Path, archive.origins) if path.is_absolute()]


def _checksum(path: Path) -> str | None:
    if not path.is_file():
        return None
    with path.open("rb") as file:
        return "xxh128:" + file_digest(file, xxh3_128).hexdigest()


def write(study: dict[str, Any], file: Path) -> None:
    """Write a study so that a reader finds all of the old file or all of the new."""
    with replacing(file) as draft:
        draft.write(f"{json.dumps(study, indent=2, ensure_ascii=False)}\n".encode(errors="backslashreplace"))


def save_study(topic: Topic, folder: str | PathLike[str]) -> Path:
    """Write a topic's ``study.json`` alone, and return its path. It replaces only another such lone study."""
    file = Path(folder).expanduser() / STUDY_FILE
    if file.exists() and "files" in load(file):
        raise TorhidError(f"{file} belongs to the results beside it. Choose another folder.")
    file.parent.mkdir(parents=True, exist_ok=True)
    write(record(topic, file.parent), file)
    return file


def load(path: str | PathLike[str]) -> dict[str, Any]:
    """Read a study file, or the one in a folder of results."""
    file = _study_file(path)
    try:
        study: dict[str, Any] = json.loads(file.read_bytes())
        ours, newer = study["format"] == FORMAT, study["format_version"] > FORMAT_VERSION
    except (FileNotFoundError, NotADirectoryError):
        raise TorhidError(f"There is no study at {file}. Give a {STUDY_FILE} or its folder.") from None
    except (ValueError, KeyError, TypeError, RecursionError, IsADirectoryError):
        ours = newer = False
    if ours and newer:
        raise TorhidError(
            f"{file} is from a newer torhid (format {study['format_version']}). Upgrade torhid."
        )
    if not (ours and _is_whole(study)):
        raise TorhidError(f"{file} is damaged, or is not a study that torhid saved.")
    return study


def _is_whole(study: dict[str, Any]) -> bool:
    sections = {
        "input": {"posts", "digest", "invented", "files", "options"},
        "result": {"posts", "digest"},
        "settings": set(),
        "versions": set(),
    }
    return study.keys() >= set(_ARGUMENTS) and all(
        isinstance(study.get(name), dict) and study[name].keys() >= keys for name, keys in sections.items()
    )


def _study_file(path: str | PathLike[str]) -> Path:
    given = Path(path).expanduser()
    return given / STUDY_FILE if given.is_dir() else given


def inputs(path: str | PathLike[str]) -> list[str]:
    """Find the files that a study read: where they were relative to it, or else where they were."""
    study, found = load(path), []
    for file, possible in zip(study["input"]["files"], places(study, _study_file(path).parent), strict=True):
        existing = list(dict.fromkeys(place.resolve() for place in possible if place.exists()))
        if not existing:
            raise TorhidError(f"The study's input {file['path']} is missing. Say where it is now (--posts).")
        if len(existing) > 1:
            existing.sort(key=lambda place: _checksum(place) != file["checksum"])
        found.append(str(existing[0]))
    return found


def _read_input(path: str | PathLike[str], posts: Any = None) -> Archive:
    """Read a study's posts, or `posts` in their place, with its reader's options and its time window."""
    recorded = load(path)["input"]
    if posts is None and recorded["files"]:
        posts = inputs(path)
    elif posts is None and recorded["invented"] and not recorded.get("source"):
        from torhid.datasets import sample

        posts = sample()
    elif posts is None:
        raise TorhidError(
            "This study ran on posts that were in no file, such as a DataFrame or a live search. "
            "Give it the same posts (--posts)."
        )
    return read(posts, **recorded["options"])


def rerun(
    path: str | PathLike[str], posts: Any = None, *, allow_changes: bool = False, client: Any = None
) -> Topic:
    """Run a saved study again. It gives the same posts, or an error that says what changed.

    Parameters
    ----------
    path : path
        A ``study.json``, or the folder that holds it.
    posts : Archive, or anything that `torhid.read` takes, optional
        The study's posts, if they have moved or were in no file.
    allow_changes : bool
        Go on when the input or the result differs. The topic's notices then say so.
    client : distributed.Client, optional
        A Dask cluster to count and score on.
    """
    study = load(path)
    notices = []

    def report(change: str) -> None:
        if not allow_changes:
            raise TorhidError(f"{change} To run it all the same, allow changes (--allow-changes).")
        notices.append(change)

    if study.get("redacted"):
        report("This copy of the study hides accounts or posts that the run depended on; use the original.")
    archive = _read_input(path, posts)
    if archive.digest() != study["input"]["digest"]:
        report(_input_change(study["input"], archive))
    topic = expand(
        posts=archive, client=client, **full_settings(study) | {name: study[name] for name in _ARGUMENTS}
    )
    if not notices and archive.digest(topic.kept) != study["result"]["digest"]:
        report(_result_change(study, topic))
    return replace(topic, notices=(*topic.notices, *notices))


def _input_change(recorded: dict[str, Any], archive: Archive) -> str:
    causes = list(_changed_files(recorded["files"], _paths(archive)))
    named = "; ".join(causes[:5]) + (f"; and {len(causes) - 5:,} more" if len(causes) > 5 else "")
    counts = f"{len(archive):,} posts now, {recorded['posts']:,} then"
    return f"The input is not the study's ({counts}): {named or 'the posts themselves differ'}."


def _changed_files(recorded: list[dict[str, Any]], paths: list[Path]) -> Iterator[str]:
    checksums = {path: _checksum(path) for path in paths}
    names = {name_of(file["path"]) for file in recorded}
    known = {file["checksum"] for file in recorded}
    for path, checksum in checksums.items():
        if checksum and checksum not in known:
            yield f"{path} has changed" if path.name in names else f"{path} was not part of it"
    for file in recorded:
        name = name_of(file["path"])
        if name not in {path.name for path in paths} and file["checksum"] not in checksums.values():
            yield f"{name} is missing"
    # An archive folder has no checksum. It is the cause when no file is.
    if (folders := [str(path) for path in paths if path.is_dir()]) and known >= set(checksums.values()):
        yield f"the posts in {' or '.join(folders)} have changed"


def _result_change(study: dict[str, Any], topic: Topic) -> str:
    changed = [
        f"{name} {now} (then {study['versions'].get(name)})"
        for name, now in _versions().items()
        if study["versions"].get(name) != now
    ]
    if history := study["settings"].get("history"):
        changed.append(f"the earlier runs in {history}")
    cause = (
        f"What differs: {', '.join(changed)}."
        if changed
        else "The versions are the same, so the study was edited or its first run searched a live source."
    )
    counts = f"{len(topic):,} now, {study['result']['posts']:,} then"
    return f"The input is the same, but other posts are kept ({counts}). {cause}"
