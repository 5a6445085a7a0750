"""A task's posts. The task holds no text, so it finds them in an archive and notes where that is."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import orjson
import polars as pl

from torhid.archive import Archive
from torhid.archive.fates import corrected_ids, removed_ids
from torhid.archive.manifest import is_archive
from torhid.archive.store import Store
from torhid.archive.stored_part import FORMER_IDS, StoredPart
from torhid.atomic import replacing
from torhid.errors import TorhidError
from torhid.labels.task_file import FORMAT_VERSION, NAME_ANOTHER, READER, TASK_FILE, TaskFile, hash_texts
from torhid.reading import read
from torhid.tokens import Rows
from torhid.topic.whereabouts import as_seen_from, places

POSTS_FILE = "posts.json"


def as_rows(found: Mapping[str, int]) -> Rows:
    """Turn what `find` returns into what an archive takes."""
    return np.fromiter(found.values(), np.int64, len(found))


def find(task: TaskFile, archive: Archive) -> dict[str, int]:
    """Find the row of each drawn post that has not been removed. Refuse an archive that lacks one."""
    by_id = archive.rows_of(task.sample)
    removed = removed_ids(archive.origins, task.sample.keys() - by_id.keys()) or set()
    hashes = hash_texts(archive.read(["text"], as_rows(by_id))["text"])
    found = {
        item: row for (item, row), now in zip(by_id.items(), hashes, strict=True) if task.sample[item] == now
    }
    lost = [item for item in task.sample if item not in found and item not in removed]
    if lost:
        corrected = corrected_ids(archive.origins, lost)
        rows = archive.rows_of(corrected.values())
        found |= {item: rows[present] for item, present in corrected.items() if present in rows}
    if lost := [item for item in lost if item not in found]:
        found |= _by_text(task, lost, archive, as_rows(found))
    if 2 * len(found) >= len(task.sample) and is_read_anew(task, archive):
        # The rest have been mended, or were never posts.
        found |= {item: by_id[item] for item in lost if item in by_id and item not in found}
        # Under a time window, one that is not found may only lie outside it.
        lost = (
            [item for item in lost if item not in found]
            if {"since", "until"} & archive.options.keys()
            else []
        )
    if missing := [item for item in lost if item not in found and item not in by_id]:
        raise TorhidError(
            f"{len(missing):,} of the {len(task.sample):,} posts of the task {task.name} are not in these "
            f"posts (the first is {missing[0]}). {NAME_ANOTHER} To go on with this one, read the posts that "
            "it was drawn from."
        )
    if changed := [item for item in lost if item not in found]:
        raise TorhidError(
            f"The text of {len(changed):,} posts of {task.name} has changed since they were drawn (the first "
            f"is {changed[0]}), so its labels are refused. {NAME_ANOTHER} To go on with this one, read the "
            "posts as they were then."
        )
    return {item: found[item] for item in task.sample if item in found}


def is_read_anew(task: TaskFile, archive: Archive) -> bool:
    """Whether an earlier reader drew the task, and these posts are all of files that are unchanged since."""
    drawn, files = (task.folder / TASK_FILE).stat().st_mtime, list(map(Path, archive.origins))
    unchanged = all(
        file.exists() and not is_archive(file) and file.stat().st_mtime <= drawn for file in files
    )
    return bool(_is_earlier(task) and files and unchanged)


def was_corrected(archive: Archive) -> bool:
    """Whether a later import has replaced some of these posts by better readings of them."""
    folders = filter(is_archive, map(Path, archive.origins))
    parts = (part for folder in folders for part in Store(folder).open().parts)
    return any(isinstance(part, StoredPart) and FORMER_IDS in part.columns for part in parts)


def _is_earlier(task: TaskFile) -> bool:
    return int(task.definition.get("reader", 1)) < READER


def _by_text(task: TaskFile, lost: list[str], archive: Archive, taken: Rows) -> dict[str, int]:
    """A file read with other options, or by another reader, may give a post another id. Its text tells."""
    wanted: dict[str, list[str]] = {}
    for item in lost:
        wanted.setdefault(task.sample[item], []).append(item)
    found, start, used = {}, 0, set(taken.tolist())
    for part in archive.parts:
        texts = part.read(["text"])["text"].fill_null("")
        for spelt in (texts, *(_as_first_read(texts) if _is_earlier(task) else ())):
            for row, text_hash in enumerate(hash_texts(spelt), start):
                if wanted.get(text_hash) and row not in used:
                    found[wanted[text_hash].pop(0)] = row
                    used.add(row)
        start += len(part)
    return found


def _as_first_read(texts: pl.Series) -> Iterator[pl.Series]:
    """Spell texts as reader 1 may have: with no title, encoded twice, as Latin-1 or with R's escapes."""
    import ftfy.bad_codecs  # noqa: F401

    yield texts.str.replace(r"^.*\n\n", "")
    for encoding in ("utf-8", "sloppy-windows-1252"):
        yield pl.Series(
            [text.encode(encoding, "replace").decode("latin-1") for text in texts], dtype=pl.String
        )
    yield pl.Series([re.sub(r"[^\0-\xff]", _r_escape, text) for text in texts], dtype=pl.String)


def _r_escape(found: re.Match[str]) -> str:
    number = ord(found[0])
    return f"<U+{number:0{4 if number <= 0xFFFF else 8}X}>"


def remember(task: TaskFile, archive: Archive) -> None:
    """Note where a task's posts are, as a study does, so that it can be labelled without a notebook."""
    files = [{"path": origin, "checksum": None} for origin in archive.origins if Path(origin).is_absolute()]
    invented = not files and archive.invented
    source = {"digest": archive.digest(), "files": files, "options": archive.options, "invented": invented}
    note = as_seen_from(task.folder, {"format_version": FORMAT_VERSION, "input": source, "settings": {}})
    # A task that can only be read is still of use.
    with suppress(OSError), replacing(task.folder / POSTS_FILE) as file:
        file.write(orjson.dumps(note, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE))


def _source(task: TaskFile) -> tuple[list[str], dict[str, Any]]:
    """Return the files that `remember` noted, if all are there, and the rest of the note."""
    try:
        note = orjson.loads((task.folder / POSTS_FILE).read_bytes())
        paths = [next(filter(Path.exists, possible)) for possible in places(note, task.folder)]
    except (OSError, ValueError, KeyError, TypeError, StopIteration):
        return [], {}
    return list(map(str, paths)), note["input"]


def removed_at_source(task: TaskFile) -> set[str]:
    """Say which drawn posts have been removed from the archive that the task last used."""
    return (task.scheme.unit == "post" and removed_ids(_source(task)[0], task.sample)) or set()


def read_source(task: TaskFile) -> Archive:
    """Read the posts that the task last used."""
    paths, source = _source(task)
    if source.get("invented"):
        from torhid.datasets import sample

        return read(sample(), **source["options"])
    if not paths:
        raise TorhidError(f"The posts of {task.name} were not found.")
    return read(paths, **source["options"])
