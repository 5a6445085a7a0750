"""Tables for spreadsheets: accents intact, no cell run as a formula, and ids that come back whole."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import IO, Any

import orjson
import polars as pl
import polars.selectors as cs

from torhid.errors import TorhidError

#: A spreadsheet rounds a long `id`, so CSV repeats it here behind a prefix. It also marks our files.
SAFE_ID = "torhid_id"
MAX_SHEET_ROWS = 1_048_575
MAX_CELL_LENGTH = 32_767

_ID_PREFIX = "id:"
# Apostrophes that are already there get one more, so that taking one off is always right.
_FORMULA = r"'*(?:[\t\r\n]|\s*[=+\-@＝＋－＠])"
# A spreadsheet that expects another separator ignores our quotes, and starts a cell or a row at these.
_BREAK = r"[;\t\r\n]"
_INNER_FORMULA = r"""['"[\s--\t\r\n]]*[=+\-@＝＋－＠]"""
# In points.
_LINE_HEIGHT, _TALLEST_ROW = 15, 409
_ISO_TIME = "%Y-%m-%dT%H:%M:%S%.f"


def write_csv(tables: pl.DataFrame | Iterable[pl.DataFrame], path: Path) -> None:
    """Write a table, or batches with the same columns, as UTF-8 CSV. `restore` undoes what is changed."""
    with path.open("wb") as file:
        for number, table in enumerate([tables] if isinstance(tables, pl.DataFrame) else tables):
            append_csv(table, file, header=number == 0)


def append_csv(table: pl.DataFrame, file: IO[bytes], header: bool) -> None:
    """Write one batch of what `write_csv` writes."""
    cells = _flat(table)
    if "id" in table.columns:
        cells = cells.with_columns((_ID_PREFIX + table["id"].cast(pl.String)).alias(SAFE_ID))
    cells = cells.with_columns(_escape(cs.string()))
    cells.columns = pl.select(_escape(pl.lit(pl.Series(cells.columns)))).to_series().to_list()
    cells.write_csv(file, include_bom=header, include_header=header, line_terminator="\r\n")


def restore(table: pl.DataFrame) -> pl.DataFrame:
    """Give back the ids and texts of a table that `write_csv` wrote, even if a spreadsheet saved it since.

    Any other table, which has no `SAFE_ID` column, is returned as it is.

    >>> restore(pl.DataFrame({"id": ["1.6E+18"], "text": ["'@ann hi"], "torhid_id": ["id:16"]})).row(0)
    ('16', '@ann hi')
    """
    if SAFE_ID not in table.columns:
        return table
    cells = table.with_columns(_unescape(cs.string()))
    cells.columns = pl.select(_unescape(pl.lit(pl.Series(cells.columns)))).to_series().to_list()
    safe = pl.col(SAFE_ID).cast(pl.String).str.strip_prefix(_ID_PREFIX)
    return cells.with_columns(id=pl.coalesce(safe, cs.by_name("id", require_all=False))).drop(SAFE_ID)


def _escape(cell: pl.Expr) -> pl.Expr:
    inside = cell.str.replace_all(f"({_BREAK})({_INNER_FORMULA})", "${1}'${2}")
    return inside.str.replace(f"^({_FORMULA})", "'${1}")


def _unescape(cell: pl.Expr) -> pl.Expr:
    inside = cell.str.replace(f"^'({_FORMULA})", "${1}")
    return inside.str.replace_all(f"({_BREAK})'({_INNER_FORMULA})", "${1}${2}")


def _flat(table: pl.DataFrame) -> pl.DataFrame:
    return table.with_columns(_flat_column(column) for column in table)


def _flat_column(column: pl.Series) -> pl.Series:
    kind = column.dtype
    if isinstance(kind, pl.Datetime):
        if kind.time_zone is None:
            return column.dt.to_string(_ISO_TIME)
        return column.dt.convert_time_zone("UTC").dt.replace_time_zone(None).dt.to_string(f"{_ISO_TIME}Z")
    if kind.is_temporal():
        return column.dt.to_string()
    if kind == pl.List(pl.String) and column.name in ("tags", "hashtags"):
        return column.list.join(" ")
    if kind.is_nested() or kind == pl.Object:
        values = (None if each is None else orjson.dumps(each, str).decode() for each in column.to_list())
        return pl.Series(column.name, values, pl.String)
    if kind == pl.Binary:
        return column.bin.encode("hex")
    return column if kind.is_numeric() or kind == pl.Boolean else column.cast(pl.String)


def write_xlsx(
    sheets: Mapping[str, pl.DataFrame],
    path: Path | IO[bytes],
    choices: Mapping[str, Sequence[str]] | None = None,
) -> None:
    """Write a workbook in which every text, ids included, is a text cell.

    Parameters
    ----------
    sheets : mapping of sheet name to table
    choices : mapping of column name to values, optional
        These columns get a drop-down list.
    """
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError

    tables = {name: _sheet_cells(table) for name, table in sheets.items()}
    try:
        with Workbook(path, {"constant_memory": True, "use_zip64": True}) as book:
            # A fixed date, so that the same tables give the same bytes.
            book.set_properties({"created": datetime(2000, 1, 1)})
            for name, table in tables.items():
                _write_sheet(book, name, table, choices or {})
    except FileCreateError as error:
        raise error.args[0] from None


def _write_sheet(book: Any, name: str, table: pl.DataFrame, choices: Mapping[str, Sequence[str]]) -> None:
    text = book.add_format({"num_format": "@", "valign": "top"})
    wrapped = book.add_format({"text_wrap": True, "valign": "top"})
    sheet, widths = book.add_worksheet(name), list(map(_width, table))
    sheet.freeze_panes(1, 0)
    sheet.set_row(0, None, book.add_format({"bold": True}))
    for place, title in enumerate(table.columns):
        # Excel shows a long text as ##### in a cell of the text format.
        sheet.set_column(place, place, widths[place], text if title == "id" or title in choices else wrapped)
        _write_text(sheet, 0, place, title)
        if title in choices:
            listed = {"validate": "list", "source": list(choices[title])}
            sheet.data_validation(1, place, table.height, place, listed)
    by_type = {pl.String(): partial(_write_text, sheet), pl.Boolean(): sheet.write_boolean}
    writers = [by_type.get(kind, sheet.write_number) for kind in table.dtypes]
    for row, (lines, values) in enumerate(zip(_lines(table, widths), table.iter_rows(), strict=True), 1):
        if lines > 1:
            sheet.set_row(row, min(lines * _LINE_HEIGHT, _TALLEST_ROW))
        for place, value in enumerate(values):
            if value is not None:
                writers[place](row, place, value)


def _width(column: pl.Series) -> int:
    longest = column.head(1_000).cast(pl.String).str.len_chars().max()
    return min(max(int(longest or 0), len(column.name), 14) + 2, 80)  # type: ignore[arg-type]


def _lines(table: pl.DataFrame, widths: list[int]) -> pl.Series:
    """Count each row's lines once wrapped, since only Excel fits rows to their text by itself."""
    counts = [
        column.str.split("\n").list.eval(pl.element().str.len_chars() // (width - 1) + 1).list.sum()
        for column, width in zip(table, widths, strict=True)
        if column.dtype == pl.String
    ]
    return pl.select(pl.max_horizontal(pl.repeat(1, table.height), *counts)).to_series()


def _write_text(sheet: Any, row: int, place: int, text: str) -> None:
    if text.startswith("<r>") and text.endswith("</r>"):
        # XlsxWriter would take such a text for its own markup, and write it unescaped.
        sheet.write_rich_string(row, place, text[0], text[1], text[2:])
    else:
        sheet.write_string(row, place, text)


def check_sheet_rows(rows: int) -> None:
    """Refuse more rows than a sheet can hold."""
    if rows > MAX_SHEET_ROWS:
        raise TorhidError(f"An xlsx sheet holds {MAX_SHEET_ROWS:,} rows, not {rows:,}. Use Parquet or CSV.")


def _sheet_cells(table: pl.DataFrame) -> pl.DataFrame:
    check_sheet_rows(table.height)
    # A sheet's numbers have 15 digits, so a column with longer ones goes as text.
    long = [each.name for each in table.select(cs.integer()) if (each.cast(pl.Float64).abs() >= 1e15).any()]
    numbers = cs.float().cast(pl.String).cast(pl.Float64)
    cells = _flat(table).with_columns(
        cs.by_name(long).cast(pl.String), pl.when(numbers.is_finite()).then(numbers)
    )
    for column in cells.select(cs.string()):
        if (column.str.len_chars() > MAX_CELL_LENGTH).any():
            raise TorhidError(
                f"An xlsx cell holds {MAX_CELL_LENGTH:,} characters, and the column {column.name} has a "
                "longer text. Use Parquet or CSV."
            )
    return cells
