"""The rows of a sheet that comes back, however a spreadsheet program has saved it."""

import csv
from collections.abc import Iterator, Sequence
from io import BytesIO, StringIO
from pathlib import Path

import polars as pl

from torhid import spreadsheet
from torhid.errors import TorhidError
from torhid.readers.options import Reading
from torhid.readers.streams import decode

NEEDED = ("text", "label", "id", "form")
# Numbers puts a table's name above its header, and people add a line or two of their own.
_HEADER_WITHIN = 20

Grid = Sequence[Sequence[str | None]]


def sheet_rows(file: Path) -> list[tuple[int, dict[str, str]]]:
    """Return each row under a header that has the `NEEDED` columns, with its number in the spreadsheet."""
    if file.suffix.lower() == ".numbers":
        raise TorhidError(
            f"{file.name} is in Numbers' own format. In Numbers, choose File, Export To, Excel."
        )
    if not file.is_file() or not file.stat().st_size:
        raise TorhidError(f"There is no sheet at {file}, or it is empty.")
    grids = _texts(file) if file.suffix.lower() in (".csv", ".tsv", ".txt") else _tabs(file)
    tables = [rows for rows in map(_under_header, grids) if rows is not None]
    if not tables:
        raise TorhidError(f"{file.name} needs the columns that it was written with: {', '.join(NEEDED)}.")
    return [row for rows in tables for row in rows]


def _texts(file: Path) -> Iterator[Grid]:
    text = decode(file.read_bytes())
    separator = max(",;\t", key=lambda each: max(_is_header(line.split(each)) for line in _top(text)))
    try:
        yield list(csv.reader(StringIO(text, newline=""), delimiter=separator))
    except csv.Error as error:
        raise TorhidError(f"{file.name} cannot be read ({error}). Save it as an Excel workbook.") from None


def _top(text: str) -> list[str]:
    return text.replace('"', "").splitlines()[:_HEADER_WITHIN] or [""]


def _tabs(file: Path) -> Iterator[Grid]:
    import fastexcel

    from torhid.readers.sheets import check_zip

    content = file.read_bytes()
    if content.startswith(b"PK"):
        check_zip(BytesIO(content), Reading(file.name))
    try:
        book = fastexcel.read_excel(content)
        for name in book.sheet_names:
            yield book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string").to_polars().rows()
    except fastexcel.FastExcelError:
        raise TorhidError(
            f"{file.name} is not a workbook that can be read. Save it as xlsx or CSV."
        ) from None


def _titles(row: Sequence[str | None]) -> list[str]:
    return [(cell or "").strip().lower() for cell in row]


def _is_header(row: Sequence[str | None]) -> bool:
    return set(NEEDED) <= set(_titles(row))


def _under_header(grid: Grid) -> list[tuple[int, dict[str, str]]] | None:
    top = next((number for number, row in enumerate(grid[:_HEADER_WITHIN], 1) if _is_header(row)), None)
    if top is None:
        return None
    titles = _titles(grid[top - 1])
    ours = [title for title in (*NEEDED, "note", spreadsheet.SAFE_ID) if title in titles]
    if twice := [title for title in ours if titles.count(title) > 1]:
        raise TorhidError(f"The sheet has two columns named {twice[0]}. Give the one to ignore another name.")
    rows = [dict(zip(titles, row, strict=False)) for row in grid[top:]]
    cells = pl.DataFrame(
        {title: [row.get(title) for row in rows] for title in ours}, dict.fromkeys(ours, pl.String)
    )
    return list(enumerate(spreadsheet.restore(cells).fill_null("").to_dicts(), top + 1))
