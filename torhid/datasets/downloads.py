"""Where the corpora's files are kept, and how they get there."""

import csv
import os
import sys
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from torhid.atomic import replacing
from torhid.errors import TorhidError

MANIFEST = Path(__file__).with_name("manifest.csv")
_CHECKOUT_DATA = Path(__file__).parents[2] / "data" / "raw"


class Entry(NamedTuple):
    """A row of the manifest. `file` is a path within the data folder."""

    file: str
    url: str
    sha256: str
    licence: str
    credit: str


def entries(corpus: str) -> list[Entry]:
    """List a corpus's files."""
    with MANIFEST.open(encoding="utf-8", newline="") as rows:
        return [Entry(**row) for row in csv.DictReader(rows) if row["file"].startswith(f"{corpus}/")]


def data_folder() -> Path:
    """Return the folder that ``TORHID_DATA`` names, else a checkout's ``data/raw``, else the user's cache."""
    from platformdirs import user_cache_path

    if named := os.environ.get("TORHID_DATA"):
        return Path(named).expanduser()
    return _CHECKOUT_DATA if _CHECKOUT_DATA.is_dir() else user_cache_path("torhid") / "data"


def fetch(entry: Entry) -> Path:
    """Return a file whose checksum is right, downloading it if it is not there yet."""
    path = data_folder() / entry.file
    if not path.exists():
        download(entry.url, entry.sha256, path)
    elif sha256(path.read_bytes()).hexdigest() != entry.sha256:
        raise TorhidError(f"{path} differs from the published file. Move it away to download a new copy.")
    return path


def lines_of(entry: Entry) -> list[str]:
    """Return the lines of a file in UTF-8."""
    return fetch(entry).read_text(encoding="utf-8").removesuffix("\n").split("\n")


def download(url: str, checksum: str | None, path: Path, wanted: Path | None = None) -> None:
    """Download a file whole or not at all. `wanted` is the file to tell the user of, if not this one."""
    import requests

    print(f"Downloading {url}", file=sys.stderr)
    try:
        reply = requests.get(url, timeout=30)
        reply.raise_for_status()
        if checksum not in (None, sha256(reply.content).hexdigest()):
            raise ValueError(url)
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as file:
            file.write(reply.content)
    except (OSError, ValueError) as error:
        cause = type(error).__name__ if isinstance(error, OSError) else "the checksum is wrong"
        raise TorhidError(
            f"Cannot download {url} ({cause}). Check the network and try again, put the file at "
            f"{wanted or path} yourself, or set TORHID_DATA to a folder that has it."
        ) from error


def announce(name: str, credit: str, terms: str) -> None:
    """Print whose work was loaded, and on what terms."""
    print(f"{name}. Credit: {credit}. Terms: {terms}.", file=sys.stderr)


def attribution(*corpora: str) -> tuple[str, str]:
    """Return these corpora's credit and terms."""
    listed = [entry for corpus in corpora for entry in entries(corpus)]
    credit = ". ".join(dict.fromkeys(entry.credit for entry in listed))
    return credit, "; ".join(dict.fromkeys(entry.licence for entry in listed))
