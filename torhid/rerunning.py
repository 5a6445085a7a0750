"""Running a saved study again, and saying what has changed since."""

from collections.abc import Iterator
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from torhid import methods
from torhid.archive import Archive
from torhid.archive.cluster import on_cluster
from torhid.errors import TorhidError
from torhid.expansion import Topic, expand, topic_of
from torhid.export.folder import ours
from torhid.export.results import KIND
from torhid.methods.contract import Finding, Method
from torhid.reading import read
from torhid.topic.model import MODEL_FILE, Model, request_record
from torhid.topic.model import load as load_model
from torhid.topic.request import seed_posts
from torhid.topic.study import ARGUMENTS, checksum_of, load, paths_of, study_file, versions
from torhid.topic.whereabouts import full_settings, name_of, places

#: What the studies of torhid 0.1.0 would have recorded among their versions.
_FIRST_AUTO = {"auto": "1", "sentence model": "none"}
_METHOD_CHANGED = "The method auto has changed since this study was saved."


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
            "This study ran on posts that were in no file, such as a DataFrame, a public corpus or a live "
            "search. Give it the same posts (--posts, or posts= in Python)."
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

    If `auto` has changed since, the posts come from the model that was saved with the study. With no such
    model, today's `auto` takes all the study's decisions, and may keep other posts. A notice says which.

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
    read_anew = _is_read_anew(study, archive)
    if archive.digest() != study["input"]["digest"] and not read_anew:
        report(_input_change(study["input"], archive))
    if (labels := study["labels"]) and (gone := labels.keys() - archive.rows_of(labels).keys()):
        report(f"{len(gone):,} of the study's {len(labels):,} labels are left out: their posts are not here.")
        arguments["labels"] = {post: label for post, label in labels.items() if post not in gone}
    settings, outdated = full_settings(study), _is_outdated(study)
    if outdated:
        # The constants were those of the earlier method.
        offered = [each.name for each in arguments["method"].settings.offered()]
        settings = {name: settings[name] for name in offered if name in settings}
    if outdated and (model := _saved_model(study, study_file(path).parent)):
        topic = _restored(study, model, on_cluster(archive, client), settings)
    else:
        topic = expand(posts=archive, client=client, **settings | arguments)
    lasting = tuple(notices)
    if outdated and not topic.is_restored:
        notices.append(_method_change(study, topic, has_same_posts(path, topic)))
        lasting += (_METHOD_CHANGED,)
    elif not notices and not has_same_posts(path, topic):
        report(_result_change(study, topic))
    if read_anew:
        notices.append(
            f"The study's files are unchanged, but torhid now reads some of their posts differently "
            f"({len(archive):,} posts now, {study['input']['posts']:,} then)."
        )
    return replace(topic, notices=(*topic.notices, *notices), _lasting_notices=lasting)


def has_same_posts(path: str | PathLike[str], topic: Topic) -> bool:
    """Say whether a topic keeps just the posts that a saved study kept."""
    study, folder = load(path), study_file(path).parent
    if topic.archive.digest(topic.kept) == study["result"]["digest"]:
        return True
    # A digest covers the texts, and one that is now mended is still the same post.
    if not (_is_read_anew(study, topic.archive) and "posts.parquet" in ours(folder, KIND)):
        return False
    saved = pl.read_parquet(folder / "posts.parquet", columns=["id"], glob=False)["id"]
    return saved.sort().equals(topic.archive.read(["id"], np.flatnonzero(topic.kept))["id"].sort())


def _is_read_anew(study: dict[str, Any], archive: Archive) -> bool:
    """Whether these posts differ from a study's only because today's reader differs from that of 0.1.0."""
    if study["format_version"] > 1 or archive.digest() == study["input"]["digest"]:
        return False
    then = {file["checksum"] for file in study["input"]["files"]}
    same_files = bool(then) and None not in then and then == set(map(checksum_of, paths_of(archive)))
    return same_files and archive.options == study["input"]["options"]


def _is_outdated(study: dict[str, Any]) -> bool:
    if study["method"] != "auto":
        return False
    from torhid.methods.auto.fit import VERSION

    return bool(study["versions"].get("auto") != VERSION)


def _saved_model(study: dict[str, Any], folder: Path) -> Model | None:
    """Open the model beside a study, unless it is of another run or the study has been edited since."""
    if not (folder / MODEL_FILE).exists():
        return None
    model = load_model(folder)
    made_for = request_record(model.request) | {"cutoff": model.cutoff}
    # With too few seed posts, `auto` left the model of `seed`.
    is_own = model.method in ("auto", "seed") and all(study[name] == each for name, each in made_for.items())
    return model if is_own else None


def _restored(study: dict[str, Any], model: Model, archive: Archive, settings: dict[str, Any]) -> Topic:
    from torhid.methods.auto import METHOD
    from torhid.methods.auto.fit import list_terms

    notice = (
        "These posts come from the model that was saved with the study, because the method auto has changed "
        "since. The terms and groups are listed afresh. A new label or decision on a term fits today's auto."
    )
    seeded, options = seed_posts(model.request, archive), METHOD.settings.of(settings)
    topic = topic_of(model, Finding(model.scorer), archive, seeded, METHOD, options, [notice])
    made_by = {name: study["versions"].get(name, first) for name, first in _FIRST_AUTO.items()}
    listed = list_terms(model.request, archive, model.scorer, topic.kept)
    hashtags, keywords = listed.hashtags.head(options.hashtags), listed.keywords.head(options.keywords)
    finding = replace(listed, hashtags=hashtags, keywords=keywords, versions=made_by)
    return replace(topic, finding=finding, is_restored=True)


def _method_change(study: dict[str, Any], topic: Topic, is_same: bool) -> str:
    counts = f"{len(topic):,} now, {study['result']['posts']:,} then"
    outcome = "the same posts" if is_same else f"other posts ({counts})"
    return (
        f"{_METHOD_CHANGED} Its {MODEL_FILE} is not beside it. With all its decisions, today's auto keeps "
        f"{outcome}."
    )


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
    then = study["versions"]
    changed = [
        f"{name} {now} (then {then[name]})"
        for name, now in (versions() | dict(topic.finding.versions)).items()
        if then.get(name, now) != now
    ]
    if study["format_version"] == 1:
        changed.append("how torhid reads files and cuts texts into words")
    if history := study["settings"].get("history"):
        changed.append(f"the earlier runs in {history}")
    cause = (
        f"What differs: {', '.join(changed)}."
        if changed
        else "The versions are the same, so the study was edited or its first run searched a live source."
    )
    counts = f"{len(topic):,} now, {study['result']['posts']:,} then"
    return f"The input is the same, but other posts are kept ({counts}). {cause}"
