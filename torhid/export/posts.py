"""The kept posts on disk, best first, without holding them all in memory."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import polars as pl
import pyarrow.parquet as pq

from torhid.spreadsheet import append_csv
from torhid.topic.topic import best_first

BATCH_SIZE = 250_000


def write_posts(batches: Iterable[pl.DataFrame], folder: Path) -> None:
    """Write ``posts.parquet`` and ``posts.csv`` in the order of `Topic.posts`, from batches in any order."""
    with ExitStack() as stack:
        csv = stack.enter_context((folder / "posts.csv").open("wb"))
        for number, batch in enumerate(_merged(batches, folder)):
            table = batch.to_arrow()
            if number == 0:
                writer = pq.ParquetWriter(folder / "posts.parquet", table.schema, compression="zstd")
                parquet = stack.enter_context(writer)
            parquet.write_table(table)
            append_csv(batch, csv, header=number == 0)


def _merged(batches: Iterable[pl.DataFrame], scratch: Path) -> Iterator[pl.DataFrame]:
    """Sort each batch into a file, then take from each file its share of the next best posts."""
    runs, keys = [], []
    for number, batch in enumerate(map(best_first, batches)):
        runs.append(scratch / f"{number}.arrow")
        batch.write_ipc(runs[-1], record_batch_size=10_000)
        keys.append(batch.select("score", "id", run=pl.lit(number, pl.UInt32)))
    order = best_first(pl.concat(keys))["run"].to_numpy()
    del keys
    taken = np.zeros(len(runs), int)
    for start in range(0, max(len(order), 1), BATCH_SIZE):
        counts = np.bincount(order[start : start + BATCH_SIZE], minlength=len(runs))
        shares = zip(runs, taken.tolist(), counts.tolist(), strict=True)
        # Empty shares stay, so that every batch has the columns of all parts.
        slices = [pl.scan_ipc(run, glob=False).slice(first, count).collect() for run, first, count in shares]
        yield best_first(pl.concat(slices, how="diagonal_relaxed"))
        taken += counts
    for run in runs:
        run.unlink()
