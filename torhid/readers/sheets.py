"""Tables whose cells have types: DataFrames, Parquet files and workbooks."""

import logging
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from typing import IO, Any, NamedTuple

import polars as pl
import pyarrow as pa

from torhid.errors import TorhidError
from torhid.readers.columns import LINE
from torhid.readers.headers import HEADER_LINES, Start, score_at, start_of
from torhid.readers.jsonfiles import cells
from torhid.readers.layouts import TEXT_GROUPS, USUAL, distinct_names, key
from torhid.readers.options import NoPostsError, Options, Reading
from torhid.readers.repairs import whole_emoji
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
    """Yield the sheets of an xlsx, xls or ods workbook that hold posts; failing that, the first."""
    import fastexcel

    # It would warn of every empty column.
    logging.getLogger("fastexcel.types.dtype").setLevel(logging.ERROR)
    declared = reading.options.column_names
    try:
        book = fastexcel.read_excel(data)
        for name, header in _sheets_of_posts(book, reading).items():
            sheet = _cells(book, name, header.row)
            given = [None if header.row is None or n.startswith("__UNNAMED__") else n for n in sheet.columns]
            sheet.columns = distinct_names([*declared, *given[len(declared) :]][: sheet.width])
            first = 1 if header.row is None else header.row + 2
            whole = [
                c.name for c in sheet if c.dtype.is_float() and ((c == c.floor()) & (c.abs() < 1e15)).all()
            ]
            yield sheet.with_columns(pl.col(whole).cast(pl.Int64)).with_row_index(LINE, first)
    except fastexcel.FastExcelError:
        raise NoPostsError(
            f"{reading.name} is not a workbook that can be read. Save it as xlsx or CSV."
        ) from None


def _cells(book: Any, sheet: str, header_row: int | None) -> pl.DataFrame:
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


class _SheetHeader(NamedTuple):
    """A sheet's likeliest header: its score, its row (None if the sheet has none) and its keys."""

    score: int
    row: int | None
    keys: frozenset[str]


def _sheets_of_posts(book: Any, reading: Reading) -> dict[str, _SheetHeader]:
    """Choose the sheet with the best header, and those that are not just a codebook or notes beside it."""
    headers = {name: header for name in book.sheet_names if (header := _header(book, name, reading.options))}
    if not headers:
        return {book.sheet_names[0]: _SheetHeader(0, 0, frozenset())}
    best = max(headers.values(), key=lambda each: (each.score, each.row is None))

    def holds_posts(header: _SheetHeader) -> bool:
        named_text = not header.keys.isdisjoint(chain(*TEXT_GROUPS)) and (header.score > 1 or header.row == 0)
        return header.keys == best.keys or header.score > 2 or (named_text and header.score > 0)

    chosen = {name: header for name, header in headers.items() if holds_posts(header)}
    if skipped := ", ".join(repr(name) for name in headers if name not in chosen):
        reading.account.note(f"Skipped sheets of {reading.name} that do not look like posts: {skipped}.")
    return chosen


def _header(book: Any, sheet: str, options: Options) -> _SheetHeader | None:
    top = book.load_sheet(sheet, header_row=None, skip_rows=0, n_rows=HEADER_LINES, dtypes="string")
    rows = top.to_polars().fill_null("").rows()
    if not any(map(any, rows)):
        return None
    scores = [score_at(rows, number, options) for number in range(len(rows))]
    if options.header not in (None, True):
        start = Start(0, False)
    elif any(scores):
        start = Start(scores.index(max(scores)) + 1, True)
    else:
        start = (not options.header and start_of(rows)) or Start(list(map(any, rows)).index(True) + 1, True)
    if not start.named:
        return _SheetHeader(0, None, frozenset(map(str, range(top.width))))
    return _SheetHeader(scores[start.line - 1], start.line - 1, frozenset(map(key, rows[start.line - 1])))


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
