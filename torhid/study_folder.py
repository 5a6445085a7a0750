"""The study folder, and a folder in it for each run."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from itertools import count
from os import PathLike
from pathlib import Path

from torhid.errors import TorhidError


def study_folder() -> Path | None:
    """Return the nearest folder, from the current one up, that has ``experiments/`` and ``notebooks/``."""
    here = Path.cwd()
    wanted = ("experiments", "notebooks")
    return next((each for each in (here, *here.parents) if all((each / n).is_dir() for n in wanted)), None)


def new_folder(out: str | PathLike[str]) -> Path:
    """Make a folder that no other run has used: `out` if it is empty, or else a dated one inside it."""
    folder = Path(out).expanduser()
    if folder.is_dir() and not any(folder.iterdir()):
        return folder
    return dated_folder(folder) if folder.exists() else _make(folder)


def dated_folder(parent: Path, name: str = "") -> Path:
    """Make a folder in `parent` that is named after the present moment."""
    stem = f"{datetime.now():%Y-%m-%d_%H%M%S}_{name}".rstrip("_")
    number = 1
    while True:
        with suppress(FileExistsError):
            return _make(parent / (stem if number == 1 else f"{stem}_{number}"))
        number += 1


def numbered(name: str) -> Iterator[str]:
    """Yield a name, and then the names to try if it is taken: ``name-2``, ``name-3`` and so on."""
    yield name
    yield from (f"{name}-{number}" for number in count(2))


def _make(folder: Path) -> Path:
    try:
        folder.mkdir(parents=True)
    except (NotADirectoryError, PermissionError) as error:
        raise TorhidError(f"Cannot save to {folder}: {error.strerror}. Choose another `out`.") from None
    return folder
