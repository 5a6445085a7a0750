"""`read`: files, folders and tables in, an `Archive` out."""

from typing import Any

import polars as pl

from torhid.archive import Archive


def read(source: Any) -> Archive:
    """Read a DataFrame that is in the post schema."""
    return Archive.of(source if isinstance(source, pl.DataFrame) else pl.from_pandas(source))
