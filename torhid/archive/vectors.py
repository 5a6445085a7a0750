"""The sentence vectors of an archive's posts. Those of a part on disk are kept beside it."""

import zipfile
from contextlib import suppress
from functools import partial
from pathlib import Path
from uuid import uuid4

import numpy as np
import polars as pl
from numpy.typing import NDArray

from torhid.archive.archive import Archive
from torhid.archive.part import Part
from torhid.archive.stored_part import writing_beside
from torhid.hashing import hash_strings
from torhid.meaning import Encoder, Vectors, prose
from torhid.meaning.encoder import VECTORS_VERSION
from torhid.tokens import Rows

_MOST_FILES = 12

_Stored = tuple[NDArray[np.uint64], NDArray[np.float16]]


def vectors_of(archive: Archive, rows: Rows, encoder: Encoder, texts: pl.Series | None = None) -> Vectors:
    """Return the vectors of these rows, in the order given. `texts` stand in for the posts' own."""
    texts = prose(archive.read(["text"], rows)["text"] if texts is None else texts)
    order = np.argsort(rows, kind="stable")
    ends = np.cumsum([len(own) for own in archive.split_rows(rows[order])])
    shares = [texts.gather(own) for own in np.split(order, ends[:-1])]
    made = archive.map(partial(_of_part, encoder), shares, title="Reading posts")
    return np.concatenate(list(made))[np.argsort(order)].astype(np.float32)


def _of_part(encoder: Encoder, part: Part, texts: pl.Series) -> NDArray[np.float16]:
    if part.path is None or texts.is_empty():
        return encoder.encode(texts)
    name = f"vectors-{VECTORS_VERSION}-{encoder.fingerprint}"
    files = list(part.path.parent.glob(f"{part.path.stem}.{name}-*.npz"))
    held = [each for each in map(_read, files) if each is not None]
    wanted = hash_strings(texts)
    missing = ~np.isin(wanted, np.concatenate([wanted[:0], *(keys for keys, _ in held)]))
    new = wanted[missing], encoder.encode(texts.filter(missing))
    keys, vectors = map(np.concatenate, zip(*held, new, strict=True))
    keys, first = np.unique(keys, return_index=True)
    if missing.any():
        # Each run adds a file of its own, so that readers need no lock. Now and then they are joined.
        joined = files if len(files) >= _MOST_FILES else []
        _write((keys, vectors[first]) if joined else new, part.path, f"{name}-{uuid4().hex}.npz", joined)
    found: NDArray[np.float16] = vectors[first[np.searchsorted(keys, wanted)]]
    return found


def _read(path: Path) -> _Stored | None:
    """Read a file of vectors. Its checksums tell of damage, and what was lost is then made again."""
    try:
        with np.load(path, allow_pickle=False) as stored:
            return stored["keys"], stored["vectors"]
    except (OSError, ValueError, KeyError, EOFError, RuntimeError, zipfile.BadZipFile):
        with suppress(OSError):
            path.unlink()
        return None


def _write(stored: _Stored, part: Path, name: str, replaced: list[Path]) -> None:
    # A read-only archive works too, but its vectors are made in every process.
    with suppress(OSError):
        with writing_beside(part, name) as file:
            np.savez(file, keys=stored[0], vectors=stored[1])
        for old in replaced:
            old.unlink(missing_ok=True)
