"""``study.json``: what was run, on what and with which versions."""

import json
import platform
from dataclasses import asdict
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
from torhid.topic.model import MODEL_FILE, request_record
from torhid.topic.topic import FittedTopic
from torhid.topic.whereabouts import as_seen_from, named_settings, without_paths

STUDY_FILE = "study.json"
FORMAT = "torhid study"
FORMAT_VERSION = 2

_LIBRARIES = (
    "torhid",
    "numpy",
    "scipy",
    "polars",
    "scikit-learn",
    "gensim",
    "onnxruntime",
    "tokenizers",
    "pystemmer",
    "stopwordsiso",
)
ARGUMENTS = ("seed", "method", "exclude", "accept", "reject", "labels", "groups", "cutoff", "random_state")


def record(topic: FittedTopic, folder: Path | None = None) -> dict[str, Any]:
    """Describe a run in JSON values. Inputs are given by name, and relative to `folder` if it is near."""
    archive = topic.archive
    study = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "method": topic.method,
        "settings": asdict(topic.settings),
        "cutoff": topic.cutoff,
        **request_record(topic.request),
        "input": {
            "posts": len(archive),
            "digest": archive.digest(),
            "invented": archive.invented,
            "files": [{"path": str(path), "checksum": checksum_of(path)} for path in paths_of(archive)],
            "options": archive.options,
            "source": topic.source,
        },
        "result": {
            "posts": len(topic),
            "with_seed": int((topic.kept & topic.seeded).sum()),
            "plain_search": topic.search_posts,
            "digest": archive.digest(topic.kept),
        },
        "notices": list(topic.notices),
        "versions": versions() | dict(topic.finding.versions),
    }
    return without_paths(study) if folder is None else as_seen_from(folder, study)


def changed_settings(topic: FittedTopic) -> dict[str, Any]:
    """Return the settings and constants that are not the method's defaults, with folders by name only."""
    usual = asdict(type(topic.settings)())
    return named_settings(
        {name: each for name, each in asdict(topic.settings).items() if each != usual[name]}
    )


@cache
def versions() -> dict[str, str]:
    """Name the releases that a result depends on."""
    return {"python": platform.python_version(), **{name: version(name) for name in _LIBRARIES}}


def paths_of(archive: Archive) -> list[Path]:
    """List the files and folders that an archive was read from. Other origins are names, as of a corpus."""
    return [path.resolve() for path in map(Path, archive.origins) if path.is_absolute()]


def checksum_of(path: Path) -> str | None:
    """Hash a file. A folder has no checksum."""
    if not path.is_file():
        return None
    with path.open("rb") as file:
        return "xxh128:" + file_digest(file, xxh3_128).hexdigest()


def write(study: dict[str, Any], file: Path) -> None:
    """Write a study so that a reader finds all of the old file or all of the new."""
    with replacing(file) as draft:
        draft.write(f"{json.dumps(study, indent=2, ensure_ascii=False)}\n".encode(errors="backslashreplace"))


def save_study(topic: FittedTopic, folder: str | PathLike[str]) -> Path:
    """Write a topic's ``study.json`` alone, and return its path. It replaces only another such lone study.

    A model that no fit can give again is written beside it.
    """
    file = Path(folder).expanduser() / STUDY_FILE
    if file.exists() and "files" in load(file):
        raise TorhidError(f"{file} belongs to the results beside it. Choose another folder.")
    file.parent.mkdir(parents=True, exist_ok=True)
    if topic.is_restored:
        topic.model.write(file.with_name(MODEL_FILE))
    write(record(topic, file.parent), file)
    return file


def load(path: str | PathLike[str]) -> dict[str, Any]:
    """Read a study file, or the one in a folder of results."""
    file = study_file(path)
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
    if ours and study["format_version"] == 1:
        study.setdefault("groups", {})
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
    return study.keys() >= set(ARGUMENTS) and all(
        isinstance(study.get(name), dict) and study[name].keys() >= keys for name, keys in sections.items()
    )


def study_file(path: str | PathLike[str]) -> Path:
    """Return the study file that a path names, which may be its folder."""
    given = Path(path).expanduser()
    return given / STUDY_FILE if given.is_dir() else given
