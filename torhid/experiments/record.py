"""``run.json``: the parameters that a folder of results was made with."""

import json
from datetime import date
from os import PathLike
from pathlib import Path
from typing import Any

from torhid.atomic import replacing

RECORD = "run.json"


def read_record(folder: Path) -> dict[str, Any]:
    """Return a folder's record, which is empty if it has none."""
    try:
        return dict(json.loads((folder / RECORD).read_bytes()))
    except (FileNotFoundError, ValueError, TypeError):
        return {}


def write_record(folder: Path, **record: Any) -> None:
    """Write a folder's record."""
    text = json.dumps(record, indent=1, ensure_ascii=False, skipkeys=True, default=_described)
    with replacing(folder / RECORD) as file:
        file.write(f"{text}\n".encode())


def _described(value: object) -> str:
    # Anything else may be a table of posts, which must not be published with the results.
    return str(value) if isinstance(value, PathLike | date | range) else f"<{type(value).__name__}>"
