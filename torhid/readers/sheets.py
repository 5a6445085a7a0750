"""Tables whose cells have types: DataFrames, Parquet files and workbooks."""

import logging
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from typing import IO, Any

import polars as pl
import pyarrow as pa

from torhid.errors import TorhidError
from torhid.readers.columns import LINE
from torhid.readers.delimited import HEADER_LINES
from torhid.readers.jsonfiles import cells, whole_emoji
from torhid.readers.layouts import USUAL, distinct_names, header_score, key
from torhid.readers.options import NoPostsError, Reading
from torhid.readers.streams import check_inflation

ROWS = 100_000


def frame_tables(frame: Any) -> Iterator[pl.DataFrame]:
    """Yield a pandas or polars DataFrame in batches."""
    table = frame if isinstance(frame, pl.DataFrame) else _from_pandas(frame)
    yield from (
        table.with_row_index(LINE, 1).iter_slices(ROWS) if table.height else [table.with_row_index(LINE)]
    )


def _from_pandas(frame: Any) -> pl.DataFrame:
    index = key(str(frame.index.name))
    if (index in USUAL["id"] or index in USUAL["time"]) and frame.index.name not in frame.columns:
        frame = frame.reset_index()
    columns = []
    for name, (_, column) in zip(distinct_names(frame.columns), frame.items(), strict=True):
        try:
            # Arrow would give mixed objects one type: floats for ids, or one zone for all times.
            if column.dtype == object and not any(isinstance(each, list) for each in column.dropna().head(1)):
                raise pa.ArrowInvalid
            columns.append(pl.Series(name, pa.array(column, from_pandas=True)))
        except (pa.ArrowException, OverflowError):
            values = column.astype(object).where(column.notna(), None).tolist()
            columns.append(cells(name, [whole_emoji(v) if isinstance(v, str) else v for v in values]))
    return pl.DataFrame(columns)


def parquet_tables(file: IO[bytes], reading: Reading) -> Iterator[pl.DataFrame]:
    """Yield a Parquet file in batches."""
    import pyarrow.parquet as pq

    try:
        parquet = pq.ParquetFile(file, pre_buffer=False)
        line = 1
        for batch in parquet.iter_batches(ROWS):
            yield pl.DataFrame(batch.rename_columns(distinct_names(batch.schema.names))).with_row_index(
                LINE, line
            )
            line += len(batch)
    except (pa.ArrowException, OSError) as error:
        raise TorhidError(
            f"{reading.name} is a damaged Parquet file ({str(error).splitlines()[0]})."
        ) from None


def workbook_tables(data: bytes, reading: Reading) -> Iterator[pl.DataFrame]:
    """Yield every sheet of an xlsx, xls or ods workbook that has a text column; failing that, the first."""
    import fastexcel

    # It would warn of every empty column.
    logging.getLogger("fastexcel.types.dtype").setLevel(logging.ERROR)
    try:
        book = fastexcel.read_excel(data)
        headers = {name: _header_row(book, name, reading) for name in book.sheet_names}
        chosen = {name: row for name, (score, row) in headers.items() if score} or {book.sheet_names[0]: 0}
        for name, row in chosen.items():
            sheet = _cells(book, name, row)
            sheet.columns = distinct_names(None if n.startswith("__UNNAMED__") else n for n in sheet.columns)
            whole = [
                c.name for c in sheet if c.dtype.is_float() and ((c == c.floor()) & (c.abs() < 1e15)).all()
            ]
            yield sheet.with_columns(pl.col(whole).cast(pl.Int64)).with_row_index(LINE, row + 2)
    except fastexcel.FastExcelError:
        raise NoPostsError(
            f"{reading.name} is not a workbook that can be read. Save it as xlsx or CSV."
        ) from None


def _cells(book: Any, sheet: str, header_row: int) -> pl.DataFrame:
    import fastexcel

    def load(**how: str) -> pl.DataFrame:
        table: pl.DataFrame = book.load_sheet(
            sheet, header_row=header_row, schema_sample_rows=None, **how
        ).to_polars()
        return table

    with suppress(fastexcel.UnsupportedColumnTypeCombinationError):
        return load(dtype_coercion="strict")
    # Among text cells, a long number is written out in full, and would pass for an intact id.
    table, numeric = load(), load(dtypes="boolean")
    return table.with_columns(
        pl.when(numeric[each.name].is_not_null() & each.str.contains(r"^\d{16,}$"))
        .then(each.cast(pl.Float64, strict=False).cast(pl.String))
        .otherwise(each)
        .alias(each.name)
        for each in table.select(pl.col(pl.String))
    )


def _header_row(book: Any, sheet: str, reading: Reading) -> tuple[int, int]:
    top = book.load_sheet(
        sheet, header_row=None, skip_rows=0, n_rows=HEADER_LINES, dtypes="string"
    ).to_polars()
    scores = [header_score(row, reading.options.text_column) for row in top.iter_rows()] or [0]
    return max(scores), scores.index(max(scores))


def check_zip(file: IO[bytes], reading: Reading) -> None:
    """Refuse a zip file that is no workbook, or that unpacks past the limit."""
    try:
        members = zipfile.ZipFile(file).infolist()
    except zipfile.BadZipFile:
        raise TorhidError(
            f"{reading.name} is a damaged workbook or zip file. Copy or save it again."
        ) from None
    if not any(each.filename.startswith("xl/") or each.filename == "content.xml" for each in members):
        raise NoPostsError(f"{reading.name} is a zip file. Unpack it, and name the files of posts in it.")
    check_inflation(sum(m.file_size for m in members), sum(m.compress_size for m in members), reading)
