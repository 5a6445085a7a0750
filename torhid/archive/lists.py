"""Files that list what to remove: one id or author on each line, or a table with a column of them."""

import re
from collections.abc import Sequence
from pathlib import Path

import polars as pl

from torhid.archive.names import AUTHOR_KEYS
from torhid.errors import TorhidError
from torhid.readers import Options
from torhid.readers.columns import LINE
from torhid.readers.delimited import read_table
from torhid.readers.ids import as_text
from torhid.readers.layouts import USUAL, key
from torhid.readers.options import Reading
from torhid.readers.sheets import check_zip, workbook_tables
from torhid.readers.streams import decode
from torhid.spreadsheet import restore

_LINK_KEYS = ["url", "link", "profile", "profileurl", "profilelink"]


def ids_in(path: Path) -> list[str]:
    """Read a list of posts' ids."""
    listed = _listed(path, [*USUAL["id"], *_LINK_KEYS])
    # Whatever its header is called, an id has a digit.
    has_header = len(listed) > 1 and not re.search(r"[\d:]", listed[0]) and all(map(str.isdigit, listed[1:]))
    return listed[has_header:]


def authors_in(path: Path) -> list[str]:
    """Read a list of authors."""
    return _listed(path, [*AUTHOR_KEYS, "account", "did", *_LINK_KEYS, "name"])


def _listed(path: Path, keys: Sequence[str]) -> list[str]:
    """Read the column with the first of these keys, singular or plural, or else every line."""
    keys = [*keys, *(f"{each}s" for each in keys)]
    if path.suffix.lower() in (".xlsx", ".xls", ".ods"):
        tables = _sheets(path)
    else:
        lines = [name for line in decode(path.read_bytes()).splitlines() if (name := line.strip(" \t\"',;"))]
        if not lines or set(keys).isdisjoint(map(key, re.split(r"[,;|\t]", lines[0]))):
            return lines
        tables = [read_table(path)]
    return [name for table in tables for name in _column(restore(table), keys, path)]


def _sheets(path: Path) -> list[pl.DataFrame]:
    reading = Reading(str(path), Options(header=True))
    if path.suffix.lower() != ".xls":
        with path.open("rb") as file:
            check_zip(file, reading)
    return [table.drop(LINE) for table in workbook_tables(path.read_bytes(), reading)]


def _column(table: pl.DataFrame, keys: Sequence[str], path: Path) -> list[str]:
    by_key = {key(column.name): column for column in table}
    column = next((by_key[each] for each in keys if each in by_key), None)
    if column is not None:
        return as_text(column).drop_nulls().to_list()
    if table.width == 1:
        return [*table.columns, *as_text(table.to_series()).drop_nulls()]
    raise TorhidError(f"{path} has no column called id or author. It has {', '.join(table.columns[:20])}.")
