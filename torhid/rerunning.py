"""Running a saved study again, and saying what has changed since."""

from collections.abc import Iterator
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from torhid import methods
from torhid.archive import Archive
from torhid.errors import TorhidError
from torhid.expansion import Topic, expand
from torhid.methods.contract import Method
from torhid.reading import read
from torhid.topic.study import ARGUMENTS, checksum_of, load, paths_of, study_file, versions
from torhid.topic.whereabouts import full_settings, name_of, places


def inputs(path: str | PathLike[str]) -> list[str]:
    """Find the files that a study read: where they were relative to it, or else where they were."""
    study, found = load(path), []
    for file, possible in zip(study["input"]["files"], places(study, study_file(path).parent), strict=True):
        existing = list(dict.fromkeys(place.resolve() for place in possible if place.exists()))
        if not existing:
            raise TorhidError(f"The study's input {file['path']} is missing. Say where it is now (--posts).")
        if len(existing) > 1:
            existing.sort(key=lambda place: checksum_of(place) != file["checksum"])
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
    path: str | PathLike[str],
    posts: Any = None,
    *,
    method: Method[Any] | None = None,
    allow_changes: bool = False,
    client: Any = None,
) -> Topic:
    """Run a saved study again. It gives the same posts, or an error that says what changed.

    Parameters
    ----------
    path : path
        A ``study.json``, or the folder that holds it.
    posts : Archive, or anything that `torhid.read` takes, optional
        The study's posts, if they have moved or were in no file.
    method : Method, optional
        The study's method, if that was your own.
    allow_changes : bool
        Go on when the input or the result differs. The topic's notices then say so.
    client : distributed.Client, optional
        A Dask cluster to count and score on.
    """
    study = load(path)
    arguments = {name: study[name] for name in ARGUMENTS}
    arguments["method"] = methods.recorded(study["method"], method)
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
    topic = expand(posts=archive, client=client, **full_settings(study) | arguments)
    if not notices and archive.digest(topic.kept) != study["result"]["digest"]:
        report(_result_change(study, topic))
    return replace(topic, notices=(*topic.notices, *notices))


def _input_change(recorded: dict[str, Any], archive: Archive) -> str:
    causes = list(_changed_files(recorded["files"], paths_of(archive)))
    named = "; ".join(causes[:5]) + (f"; and {len(causes) - 5:,} more" if len(causes) > 5 else "")
    counts = f"{len(archive):,} posts now, {recorded['posts']:,} then"
    return f"The input is not the study's ({counts}): {named or 'the posts themselves differ'}."


def _changed_files(recorded: list[dict[str, Any]], paths: list[Path]) -> Iterator[str]:
    checksums = {path: checksum_of(path) for path in paths}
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
        for name, now in versions().items()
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
