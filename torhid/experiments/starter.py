"""Copying the notebooks and experiment files into a study folder, and bringing them up to date."""

import json
from datetime import datetime
from enum import Enum, auto
from hashlib import sha256
from pathlib import Path

from torhid.atomic import replacing
from torhid.errors import TorhidError

#: In a study folder: a line for each file that was copied there, with a fingerprint of its content.
RECORD = ".torhid-init"
EARLIER = "earlier"
_HEADER = "# torhid init, format 1: what was copied here, so that an update can tell your edits."
# Release 0.1.0 kept no record, so the package has its lines.
_FIRST_RECORD = Path(__file__).with_name("starter-0.1.0.txt")
_PACKAGE = Path(__file__).parents[1]
# A wheel carries the files inside the package. In a checkout they are beside it.
_STARTER = _PACKAGE / "starter" if (_PACKAGE / "starter").is_dir() else _PACKAGE.parent
_IGNORED = """\
.ipynb_checkpoints/
/data/raw/
/data/labeled/**/.lock
/experiments/.cache/
/experiments/quick/
out/
explorations/
"""


class Fate(Enum):
    """What became of one file."""

    WRITTEN = auto()
    REFRESHED = auto()
    #: Refreshed, and the old notebook kept in `EARLIER` for the sake of its outputs.
    SET_ASIDE = auto()
    CURRENT = auto()
    #: Left alone because the user edited it, though there is a newer version.
    OUTDATED = auto()


def start_study(folder: Path) -> dict[str, Fate]:
    """Write the files that are missing, and replace those of another release that the user has not edited."""
    record = _read_record(folder / RECORD)
    if not record and (folder / "notebooks").exists():
        record = _read_record(_FIRST_RECORD)
    for name in ("notebooks", "experiments", "data/raw", "data/labeled"):
        (folder / name).mkdir(parents=True, exist_ok=True)
    fates = {}
    for name, content in _starter_files().items():
        fates[name] = _update(folder / name, name, content, record)
        if fates[name] is not Fate.OUTDATED:
            record.add(_record_line(name, content))
    with replacing(folder / RECORD) as file:
        file.write("".join(f"{line}\n" for line in [_HEADER, *sorted(record)]).encode())
    return fates


def _starter_files() -> dict[str, bytes]:
    found = sorted([*_STARTER.glob("notebooks/*.ipynb"), *_STARTER.glob("experiments/[!.]*.*")])
    files = {source.relative_to(_STARTER).as_posix(): source.read_bytes() for source in found}
    return files | {".gitignore": _IGNORED.encode()}


def _read_record(path: Path) -> set[str]:
    header, *lines = (path.exists() and path.read_text("utf-8", "replace").splitlines()) or [_HEADER]
    if header != _HEADER:
        raise TorhidError(f"{path} is damaged, or from a newer torhid. Upgrade torhid, or delete that file.")
    return set(lines)


def _update(path: Path, name: str, content: bytes, record: set[str]) -> Fate:
    fate = Fate.WRITTEN
    if path.exists():
        old = path.read_bytes()
        theirs, ours = _record_line(name, old), _record_line(name, content)
        if theirs == ours:
            return Fate.CURRENT
        if theirs not in record:
            return Fate.CURRENT if ours in record else Fate.OUTDATED
        fate = Fate.REFRESHED
        if path.suffix == ".ipynb" and any(cell.get("outputs") for cell in json.loads(old)["cells"]):
            saved = datetime.fromtimestamp(path.stat().st_mtime)
            (path.parent / EARLIER).mkdir(exist_ok=True)
            path.rename(path.parent / EARLIER / f"{path.stem}_{saved:%Y-%m-%d_%H%M%S}.ipynb")
            fate = Fate.SET_ASIDE
    with replacing(path) as file:
        file.write(content)
    return fate


def _record_line(name: str, content: bytes) -> str:
    """Fingerprint what a person can have typed in a file. Running a notebook changes none of it."""
    try:
        cells = json.loads(content)["cells"]
        typed: object = [
            (cell["cell_type"], cell["metadata"].get("tags", []), "".join(cell["source"]))
            for cell in cells
            if cell["source"]
        ]
    except (ValueError, LookupError, TypeError):
        typed = content.decode("latin-1").replace("\r\n", "\n")
    return f"{name} {sha256(json.dumps(typed).encode()).hexdigest()[:16]}"
