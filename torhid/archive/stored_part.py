"""A part on disk: a Parquet file that never changes, and a cache of what is derived from it."""

from collections.abc import Sequence
from contextlib import suppress
from io import BytesIO
from pathlib import Path
from typing import Any
from uuid import uuid4

import numpy as np
import polars as pl
import pyarrow as pa
from numpy.typing import NDArray

from torhid.archive.part import MemoryPart, Part
from torhid.atomic import replacing
from torhid.errors import TorhidError
from torhid.tokens import TOKENS_VERSION, Rows, Tokens

#: Reading a few posts costs the groups that they are in.
ROW_GROUP = 16_384


class StoredPart(Part):
    """A part in a file. It pickles as its path, and holds nothing in memory between calls.

    The file is mapped from the start, so the part stays readable after a writer has merged it into another.
    """

    def __init__(self, path: Path) -> None:
        import pyarrow.parquet as pq

        self.path = path
        self._cache = path.with_suffix(f".tokens-{TOKENS_VERSION}.arrow")
        self._unsaved: pa.RecordBatch | None = None
        with pa.memory_map(str(path)) as file:
            self._data = file.read_buffer()
        try:
            self._metadata = pq.read_metadata(pa.BufferReader(self._data))
        except (pa.ArrowException, OSError):
            raise TorhidError(
                f"{path} is damaged. Restore it from a copy, or import into a new archive."
            ) from None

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
        return _reopen, (self.path,)

    def __len__(self) -> int:
        return int(self._metadata.num_rows)

    def read(self, columns: Sequence[str] | None = None, rows: Rows | None = None) -> pl.DataFrame:
        import pyarrow.parquet as pq

        file = pq.ParquetFile(pa.BufferReader(self._data), metadata=self._metadata)
        groups = np.arange(file.num_row_groups)
        if rows is not None:
            sizes = np.array([self._metadata.row_group(group).num_rows for group in groups])
            homes = np.searchsorted(np.cumsum(sizes), rows, side="right")
            groups = np.unique(homes)
            sizes[groups] = 0
            rows = rows - np.cumsum(sizes)[homes]
        table = file.read_row_groups(groups.tolist(), columns and list(columns), use_threads=len(groups) > 1)
        frame = pl.DataFrame(table if rows is None else table.take(rows))
        if columns is None:
            return frame
        return frame.select(
            pl.col(name) if name in frame.columns else pl.lit(None).alias(name) for name in columns
        )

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
        try:
            with pa.memory_map(str(self._cache)) as file:
                return pa.ipc.open_file(file.read_buffer()).get_batch(0)
        except (OSError, pa.ArrowException):
            return self.derive(self.read(["id", "text", "created_at", "author", "tags"]))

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
        try:
            with replacing(self._cache) as file, pa.ipc.new_file(file, derived.schema) as writer:
                writer.write(derived)
            # If the part's posts were removed meanwhile, their words must not stay behind.
            self.path.stat()
        except OSError:
            self._unsaved = derived
            with suppress(OSError):
                self._cache.unlink()
        return derived


def _one_list(values: Any) -> pa.Array:
    return pa.LargeListArray.from_arrays([0, len(values)], values)


def _reopen(path: Path) -> StoredPart:
    try:
        return StoredPart(path)
    except FileNotFoundError:
        raise TorhidError(
            f"Cannot find {path}. The archive has changed since it was opened, or this machine does not "
            "see it at that path. Open it again, from a path that all workers share."
        ) from None
