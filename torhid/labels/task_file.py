"""``task.json``: what a task asks, and the sample that it asks about."""

import os
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any, Self

import numpy as np
import orjson
import polars as pl
from filelock import FileLock

from torhid.atomic import replacing
from torhid.errors import TorhidError
from torhid.hashing import hash_strings
from torhid.labels.scheme import Scheme

FORMAT_VERSION = 1
#: Raised when the same file would give other ids or texts. A task without one was drawn with reader 1.
READER = 2
HOME = Path("data", "labeled")
TASK_FILE = "task.json"
MAX_ITEMS = 100_000
NAME_ANOTHER = "To start a new task, give it a new name (task_name in the notebooks)."

Place = str | os.PathLike[str]


def hash_texts(texts: pl.Series) -> list[str]:
    """Return what a task stores in place of each text."""
    return [f"{value:016x}" for value in hash_strings(texts).tolist()]


def home() -> Path:
    """Return the nearest ``data/labeled/``, here or above."""
    here = Path.cwd()
    return next((above for above in (here, *here.parents) if (above / HOME).is_dir()), here) / HOME


def locate(task: Place) -> Path:
    """Find a task's folder. A bare name is in `home`."""
    path = Path(task).expanduser()
    if not path.name:
        raise TorhidError("A task needs a name, such as 'flood-posts'.")
    if path.name == TASK_FILE:
        return path.parent.absolute()
    if len(path.parts) > 1 or (path / TASK_FILE).exists():
        return path.absolute()
    return home() / path


def exists(task: Place) -> bool:
    """Say whether a task or an audit has been started under this name."""
    return (locate(task) / TASK_FILE).exists()


class TaskFile:
    """The part of a `Task` that is fixed before anyone answers."""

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
    ) -> Self:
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
                    {
                        "format_version": FORMAT_VERSION,
                        "reader": READER,
                        **asked,
                        "scheme": asdict(scheme),
                        "sample": {},
                    },
                )
        opened = cls(folder)
        changed = opened.scheme.differences(scheme)
        changed += [part for part, value in asked.items() if opened.definition[part] != value]
        if changed:
            words = {"about": "topic", "audit": "purpose", "design": "way of sampling"}
            raise TorhidError(
                f"The task {opened.name} was started with different settings "
                f"({', '.join(words.get(part, part) for part in changed)}), and its labels would not mean "
                f"the same. {NAME_ANOTHER} To go on with this one, go back to those in {folder / TASK_FILE}."
            )
        opened.scheme = scheme
        return opened

    def add(self, ids: pl.Series, texts: pl.Series) -> None:
        """Add items to the sample. Nothing is ever taken out of it."""
        drawn = dict(zip(ids, hash_texts(texts), strict=True))
        with self.lock():
            self.reload()
            if taken := [item for item, each in drawn.items() if self.sample.get(item, each) != each]:
                raise TorhidError(
                    f"The task {self.name} has another post with the id {taken[0]}. {NAME_ANOTHER}"
                )
            if new := {item: each for item, each in drawn.items() if item not in self.sample}:
                check_size(len(self.sample) + len(new))
                _write(self.folder, self.definition | {"sample": self.sample | new})
                self.reload()

    def lock(self) -> FileLock:
        """Keep other writers out of the folder."""
        return _lock(self.folder)


def check_size(size: int) -> None:
    """Refuse a sample size that is no number of items, or more than people could label."""
    if isinstance(size, bool) or not isinstance(size, int | np.integer) or not 0 < size <= MAX_ITEMS:
        raise TorhidError(f"A sample has from 1 to {MAX_ITEMS:,} items, not {size!r}.")


def check_version(header: Mapping[str, Any], path: Path) -> None:
    """Refuse a file that a later release wrote."""
    if header["format_version"] > FORMAT_VERSION:
        raise TorhidError(
            f"{path} was saved by a newer torhid (format {header['format_version']}). "
            "Upgrade torhid to open it."
        )


def _lock(folder: Path) -> FileLock:
    return FileLock(folder / ".lock", timeout=30)


def _write(folder: Path, definition: Mapping[str, Any]) -> None:
    with replacing(folder / TASK_FILE) as file:
        file.write(orjson.dumps(definition, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE))
