"""What an archive's folder holds beside its posts, and taking removed posts and authors out of that."""

import json
import re
import sqlite3
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

from torhid.archive.manifest import MANIFEST, is_archive
from torhid.archive.names import author_name
from torhid.atomic import replacing
from torhid.errors import TorhidError

#: Notes of what was fetched and followed, as names with JSON values; and logs, with an object on each line.
_LEDGERS, _LOGS = "live/*.sqlite", "*-log.jsonl"
_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_MENTION = re.compile(r"@([\w.@-]*\w)")


def archives_in(folder: Path) -> list[Path]:
    """List the archives at any depth inside a folder, outer ones first."""
    found = {path.parent for path in folder.rglob(MANIFEST)} - {folder}
    return sorted(filter(is_archive, found))


def foreign_files(folder: Path) -> Iterator[Path]:
    """Yield what has been put into an archive's folder, such as saved results, and is no part of it."""
    archives = [folder, *archives_in(folder)]
    for path in sorted(folder.iterdir()):
        if path in archives:
            yield from foreign_files(path)
        elif not (path.name in (MANIFEST, "parts", "live") or path.name[0] == "." or path.match(_LOGS)):
            yield path


class Traces:
    """The ids of removed posts and the names of removed authors, wherever they were noted."""

    def __init__(self, ids: Collection[str], authors: Collection[str]) -> None:
        # A row's number tells nothing of its post, and may be a keyword.
        self._ids = {each for each in ids if len(each) > 6 or not each.isdigit()}
        self._authors, self._handles = authors, {name.partition("@")[0] for name in authors}

    def caveats_without(self, caveats: Mapping[str, int]) -> dict[str, int]:
        """Take out the cells that caveats quote, since it is not known whose they were, and the names."""
        cleaned = Counter[str]()
        for caveat, count in caveats.items():
            unquoted = re.sub(rf",? such as (?:{_QUOTED})(?: on line \d+)?", "", caveat)
            cleaned[re.sub(r"""(?<=[/\\'"])[\w.@-]+""", self._masked, unquoted)] += count
        return dict(cleaned)

    def _masked(self, name: re.Match[str]) -> str:
        """Hide a quoted name, or that of a file, if an author's name is part of it."""
        marks = [mark.start() for mark in re.finditer(r"[_.-]", name[0])]
        starts, ends = [0, *(mark + 1 for mark in marks)], [*marks, None]
        pieces = {name[0][start:end].lower() for start in starts for end in ends}
        return name[0] if pieces.isdisjoint(self._handles) else "…"

    def erase_from(self, folder: Path) -> None:
        """Clear an archive's ledgers and logs."""
        for path in folder.glob(_LEDGERS):
            try:
                self._erase_from_ledger(path)
            except sqlite3.DatabaseError as error:
                raise TorhidError(
                    f"The posts are removed, but {path} may still name them ({error}). Delete it: no post "
                    "is lost by that, though stored ones may be fetched again."
                ) from None
        for path in folder.glob(_LOGS):
            lines = path.read_bytes().splitlines(keepends=True)
            kept = [line for line in lines if not self._mentions(line.decode(errors="replace"))]
            if kept != lines:
                with replacing(path) as file:
                    file.writelines(kept)

    def _erase_from_ledger(self, path: Path) -> None:
        with closing(sqlite3.connect(path, timeout=60)) as ledger:
            with ledger:
                ledger.execute("BEGIN IMMEDIATE")
                for name, written in ledger.execute("SELECT name, value FROM notes").fetchall():
                    value = json.loads(written)
                    if self._mentions(name) or self._is_trace(value):
                        ledger.execute("DELETE FROM notes WHERE name = ?", [name])
                    elif (pruned := self._pruned(value)) != value:
                        ledger.execute(
                            "UPDATE notes SET value = ? WHERE name = ?", [json.dumps(pruned), name]
                        )
            # Earlier values stay in the file's free pages until then.
            ledger.execute("VACUUM")

    def _mentions(self, text: str) -> bool:
        return any(name in self._authors for name in _MENTION.findall(text.lower()))

    def _is_trace(self, value: Any) -> bool:
        """Say whether a value is a removed id or a mention, or a record with one of those as a field."""
        if isinstance(value, str):
            # A status's address names its author, even if it was never stored.
            is_theirs = value.startswith("http") and author_name(value) in self._authors
            return value in self._ids or is_theirs or self._mentions(value)
        fields = list(value.values()) if isinstance(value, dict) else value if isinstance(value, list) else []
        texts = [each for each in fields if isinstance(each, str)]
        # A list of ids is no record: it loses single ids.
        return len(texts) < len(fields) and any(map(self._is_trace, texts))

    def _pruned(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {name: self._pruned(each) for name, each in value.items()}
        if isinstance(value, list):
            return [self._pruned(each) for each in value if not self._is_trace(each)]
        return value
