"""``archive.json``: which files make up an archive, and how its posts were read."""

import json
import re
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Self

from xxhash import xxh3_64_hexdigest

from torhid.atomic import replacing
from torhid.errors import TorhidError

FORMAT_VERSION = 2
MANIFEST = "archive.json"

_KIND = "torhid archive"
_LISTED = re.compile(r"[0-9a-f]{32}\.(?:parquet|removed)")


def is_archive(folder: Path) -> bool:
    """Say whether a folder is an archive."""
    return (folder / MANIFEST).is_file() and (folder / "parts").is_dir()


@dataclass(frozen=True)
class Manifest:
    """The state of an archive.

    Attributes
    ----------
    parts : list of str
    removed : str, optional
        The file that records removals.
    checksums : dict
        One for each of those files. Format 1 has none, until the archive is next written to.
    caveats : dict
        As in an `Account`.
    readings : list of dict
        Each set of options that files were imported with.
    from_format_1 : bool
        Whether it had posts, or removals, when its format was 1.
    """

    parts: list[str] = field(default_factory=list)
    removed: str | None = None
    checksums: dict[str, str | None] = field(default_factory=dict)
    caveats: dict[str, int] = field(default_factory=dict)
    readings: list[dict[str, Any]] = field(default_factory=list)
    from_format_1: bool = False

    @property
    def files(self) -> list[str]:
        """The names of all listed files."""
        return [*self.parts, *filter(None, [self.removed])]

    @classmethod
    def load(cls, folder: Path) -> Self:
        """Read an archive's manifest, in this format or an earlier one."""
        try:
            stored = json.loads((folder / MANIFEST).read_bytes())
            kind, version = stored.pop("kind"), stored.pop("format")
            if kind == _KIND and version > FORMAT_VERSION:
                raise TorhidError(
                    f"{folder} has archive format {version}, and this torhid reads up to "
                    f"format {FORMAT_VERSION}. Upgrade torhid."
                )
            if version == 1:
                files = cls(stored["parts"], stored["removed"]).files
                manifest = cls(**stored, checksums=dict.fromkeys(files), from_format_1=bool(files))
                is_whole = "caveats" in stored
            else:
                checksum = stored.pop("checksum")
                manifest = cls(**stored)
                is_whole = version == FORMAT_VERSION and checksum == _checksum(stored)
            if kind == _KIND and is_whole and all(map(_LISTED.fullmatch, manifest.files)):
                return manifest
        except (FileNotFoundError, NotADirectoryError):
            raise TorhidError(f"{folder} is not an archive. Make one with torhid import.") from None
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            if isinstance(error, TorhidError):
                raise
        raise TorhidError(f"{folder / MANIFEST} is damaged, or is not torhid's. Restore it from a copy.")

    def save(self, folder: Path) -> None:
        """Replace the archive's manifest in one step."""
        stored = asdict(self)
        sealed = {"kind": _KIND, "format": FORMAT_VERSION, **stored, "checksum": _checksum(stored)}
        with replacing(folder / MANIFEST) as file:
            file.write(json.dumps(sealed, indent=1).encode())


def _checksum(stored: dict[str, Any]) -> str:
    return xxh3_64_hexdigest(json.dumps(stored, sort_keys=True).encode())
