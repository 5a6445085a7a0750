"""A part on disk: a Parquet file that never changes, and a cache of what is derived from it.

Every file whose name starts with a part's stem and a dot is derived from that part, and goes when it goes.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from hashlib import file_digest
from io import BytesIO
from pathlib import Path
from typing import IO, Any
from uuid import uuid4

import numpy as np
import polars as pl
import pyarrow as pa
from numpy.typing import NDArray
from xxhash import xxh3_64, xxh3_64_digest

from torhid.archive.index import base_id
from torhid.archive.part import MemoryPart, Part
from torhid.atomic import replacing
from torhid.errors import TorhidError
from torhid.tokens import TOKENS_VERSION, Rows, Tokens

#: Reading a few posts costs the groups that they are in.
ROW_GROUP = 16_384
#: The store's own columns, which are read only by name: the number of the options that a post was imported
#: with (null in format 1), and the ids that it had before it was corrected.
READING, FORMER_IDS = "\x1freading", "\x1fformer ids"

_SEAL_BYTES = 8


class StoredPart(Part):
    """A part in a file. It pickles as its path, and holds no posts in memory between calls.

    The file is mapped from the start, so the part stays readable after a writer has merged it into another.
    It is checked whole, since Parquet's own checksums leave out the footer and the pages' headers.
    """

    path: Path

    def __init__(self, path: Path, checksum: str | None = None) -> None:
        import pyarrow.parquet as pq

        self.path = path
        self._cache = path.with_suffix(f".tokens-{TOKENS_VERSION}.arrow")
        self._cache_is_checked = False
        self._unsaved: pa.RecordBatch | None = None
        with path.open("rb") as file, pa.memory_map(str(path)) as mapped:
            # Not through the map, which would keep the whole archive in this process's memory.
            self.checksum: str = file_digest(file, xxh3_64).hexdigest()
            self._data = mapped.read_buffer()
        if checksum not in (None, self.checksum):
            raise self._damaged()
        try:
            self._metadata = pq.read_metadata(pa.BufferReader(self._data))
        except (pa.ArrowException, OSError, UnicodeDecodeError):
            raise self._damaged() from None

    def _damaged(self) -> TorhidError:
        return TorhidError(f"{self.path} is damaged. Restore it from a copy, or import into a new archive.")

    @classmethod
    def write(cls, posts: pl.DataFrame, folder: Path) -> "StoredPart":
        """Write posts to a new file in the folder."""
        path = folder / f"{uuid4().hex}.parquet"
        # Through memory, so that a full disk is an OSError like any other.
        data = BytesIO()
        posts.write_parquet(data, compression="lz4", statistics=False, row_group_size=ROW_GROUP)
        with replacing(path) as file:
            file.write(data.getbuffer())
        return cls(path)

    def __reduce__(self) -> tuple[Any, ...]:
        return _reopen, (self.path, self.checksum)

    def __len__(self) -> int:
        return int(self._metadata.num_rows)

    def read(self, columns: Sequence[str] | None = None, rows: Rows | None = None) -> pl.DataFrame:
        frame = self.read_stored(columns, rows)
        if columns is None:
            return frame.drop(READING, FORMER_IDS, strict=False)
        if frame.columns == list(columns):
            return frame
        return frame.select(
            pl.col(name) if name in frame.columns else pl.lit(None).alias(name) for name in columns
        )

    @cached_property
    def columns(self) -> list[str]:
        """The names of all columns in the file."""
        return list(self._metadata.schema.to_arrow_schema().names)

    @cached_property
    def ids_set_apart(self) -> pl.Series:
        """The ids that some of its posts came with and did not get, since those named other posts."""
        ids = pl.col("id")
        return self.read(["id"]).filter(ids.str.contains("~", literal=True)).select(base_id(ids)).to_series()

    def read_stored(self, columns: Sequence[str] | None = None, rows: Rows | None = None) -> pl.DataFrame:
        """Return those of the columns that the file has; by default all, the store's own among them."""
        import pyarrow.parquet as pq

        file = pq.ParquetFile(pa.BufferReader(self._data), metadata=self._metadata)
        groups = np.arange(file.num_row_groups)
        if rows is not None:
            sizes = np.array([self._metadata.row_group(group).num_rows for group in groups])
            homes = np.searchsorted(np.cumsum(sizes), rows, side="right")
            groups = np.unique(homes)
            sizes[groups] = 0
            rows = rows - np.cumsum(sizes)[homes]
        try:
            table = file.read_row_groups(
                groups.tolist(), columns and list(columns), use_threads=len(groups) > 1
            )
            return pl.DataFrame(table if rows is None else table.take(rows))
        except (pa.ArrowInvalid, OSError, pl.exceptions.ComputeError):
            # A part in format 1 has no checksum to tell of this sooner.
            raise self._damaged() from None

    @property
    def tokens(self) -> Tokens:
        derived = self._derived()
        vocabulary, codes, offsets = (derived[name].values for name in ("vocabulary", "codes", "offsets"))
        return Tokens(pl.Series("token", vocabulary, pl.String), codes.to_numpy(), offsets.to_numpy())

    @property
    def hashes(self) -> NDArray[np.uint64]:
        hashes: NDArray[np.uint64] = self._derived()["hashes"].values.to_numpy()
        return hashes

    def _derived(self) -> pa.RecordBatch:
        if self._unsaved is not None:
            return self._unsaved
        with suppress(OSError, pa.ArrowException):
            with pa.memory_map(str(self._cache)) as file:
                content = file.read_buffer()
            body, seal = content[:-_SEAL_BYTES], content[-_SEAL_BYTES:]
            if self._cache_is_checked or seal.to_pybytes() == self._seal(body):
                self._cache_is_checked = True
                return pa.ipc.open_file(body).get_batch(0)
        return self.derive(self.read(["id", "text", "created_at", "author", "tags"]))

    def _seal(self, cache: pa.Buffer) -> bytes:
        """Give the checksum that ends a cache. Another part's cache has another."""
        return xxh3_64_digest(cache, seed=int(self.checksum, 16))

    def derive(self, posts: pl.DataFrame) -> pa.RecordBatch:
        """Make the tokens and hashes of the part's posts, and keep them: on disk if possible."""
        held = MemoryPart(posts)
        arrays = {
            "vocabulary": held.tokens.vocabulary.to_arrow(compat_level=pl.CompatLevel.newest()),
            "codes": held.tokens.codes,
            "offsets": held.tokens.offsets,
            "hashes": held.hashes,
        }
        derived = pa.record_batch({name: _one_list(values) for name, values in arrays.items()})
        sink = pa.BufferOutputStream()
        with pa.ipc.new_file(sink, derived.schema) as writer:
            writer.write(derived)
        body = sink.getvalue()
        try:
            with writing_beside(self.path, self._cache.name.partition(".")[2]) as file:
                file.writelines([body, self._seal(body)])
        except OSError:
            self._unsaved = derived
        return derived


@contextmanager
def writing_beside(part: Path, suffix: str) -> Iterator[IO[bytes]]:
    """Write a part's derived file ``STEM.suffix``, with no lock. It is an OSError if the part has gone."""
    path = part.with_suffix(f".{suffix}")
    with replacing(path) as file:
        yield file
    # If the part's posts were removed meanwhile, their words must not stay behind.
    if not part.exists():
        path.unlink(missing_ok=True)
        raise FileNotFoundError(part)


def former_ids(stored: pl.DataFrame) -> pl.Series:
    """List the ids that stored posts had before they were corrected."""
    return (
        stored[FORMER_IDS].explode().drop_nulls()
        if FORMER_IDS in stored.columns
        else pl.Series(dtype=pl.String)
    )


def _one_list(values: Any) -> pa.Array:
    return pa.LargeListArray.from_arrays([0, len(values)], values)


def _reopen(path: Path, checksum: str) -> StoredPart:
    try:
        return StoredPart(path, checksum)
    except FileNotFoundError:
        raise TorhidError(
            f"Cannot find {path}. The archive has changed since it was opened, or this machine does not "
            "see it at that path. Open it again, from a path that all workers share."
        ) from None
