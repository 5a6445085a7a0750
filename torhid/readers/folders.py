"""What the files of a folder are to each other. Names choose what is opened, and the content how."""

import re
from collections.abc import Collection
from pathlib import Path

from torhid.readers.layouts import words

_PACKED = r"\.(gz|bz2|xz|zst)"
_POST_FILE = re.compile(
    rf"\.(csv|tsv|psv|tab|txt|json|jsonl|ndjson|parquet|pq|xlsx|xls|ods)$|{_PACKED}$|^tweets?(-part\d+)?\.js$"
)
_TEXT_FILE = re.compile(rf"\.txt({_PACKED})?$")
_ABOUT_FILE = re.compile(r"(readme|licen[cs]e|changelog|requirements|citation)(\..*)?$")
_NOTE_WORDS = words(
    "notes todo log docs readme licence license codebook keywords hashtags ids labels stopwords"
)
_POST_WORDS = words("posts tweets toots comments messages captions texts")
_ACADEMICTWITTER = re.compile(r"(data|users)(_\w*\.json)")


def is_ignored(path: Path) -> bool:
    """Say whether a file is hidden, or one that describes its folder."""
    name = path.name.lower()
    is_note = name.endswith(".txt") or not (may_hold_posts(path) or path.is_dir())
    return name.startswith((".", "__macosx", "~$")) or bool(is_note and _ABOUT_FILE.match(name))


def may_hold_posts(path: Path) -> bool:
    """Say whether a file is of a type in which posts come."""
    return bool(_POST_FILE.search(path.name.lower()))


def doubtful(paths: Collection[Path]) -> set[Path]:
    """Say which files have to show that they hold posts: those beside tables, and those named like notes."""
    with_tables = {path.parent for path in paths if not _TEXT_FILE.search(path.name.lower())}

    def is_doubtful(path: Path) -> bool:
        if not _NOTE_WORDS.isdisjoint(words(path.name) | {path.parent.name.lower()}):
            return True
        return path.parent in with_tables and _POST_WORDS.isdisjoint(words(path.name))

    return set(filter(is_doubtful, paths)) if len(paths) > 1 else set()


def other_half(path: Path) -> Path | None:
    """Find the other file of a page that academictwitteR saved as ``data_N.json`` and ``users_N.json``."""
    found = _ACADEMICTWITTER.fullmatch(path.name)
    other = found and path.with_name({"data": "users", "users": "data"}[found[1]] + found[2])
    return other if other and other.is_file() else None
