"""CSV and its relatives, and plain text with a post on each line."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

import polars as pl
import pyarrow as pa
import pyarrow.csv

from torhid.errors import TorhidError
from torhid.readers.columns import LINE
from torhid.readers.layouts import distinct_names, header_score
from torhid.readers.options import MAX_TEXT, Reading
from torhid.readers.streams import chunks, split_lines, text_blocks, whole_lines

#: How far down a header may stand, below a title and notes.
HEADER_LINES = 30
#: A quoted cell that runs over more lines than this is a quote that was never closed.
MAX_ROW_LINES = 1_000

_SEPARATORS = ",\t;|"
_TABLE_SUFFIXES = {".csv", ".tsv", ".tab", ".psv"}


@dataclass(frozen=True)
class Header:
    """The names of the columns, the line they are on, and how the cells are separated."""

    names: list[str]
    line: int
    separator: str
    spaced: bool = False

    def rows(self, lines: Iterable[str], strict: bool = True) -> Iterator[list[str]]:
        """Parse lines as this table's rows."""
        return csv.reader(lines, delimiter=self.separator, skipinitialspace=self.spaced, strict=strict)


def find_header(head: str, reading: Reading) -> Header | None:
    """Find the header among the first lines, or None if the file is plain text."""
    lines = list(islice(io.StringIO(head[: 4 * MAX_TEXT], newline=""), 2 * HEADER_LINES))
    named_table = not _TABLE_SUFFIXES.isdisjoint(Path(reading.name.lower()).suffixes)
    candidates = []
    for separator in _SEPARATORS:
        rows = [_cells(line, separator) for line in lines]
        for number, cells in enumerate(rows[:HEADER_LINES]):
            score = header_score(cells, reading.options.text_column)
            below = (
                [row for row in _leniently(lines[number + 1 :], separator) if row]
                if score or not number
                else []
            )
            fitting = sum(len(row) == len(cells) for row in below)
            regular = len(cells) > 1 and fitting >= 0.8 * len(below)
            # With no name that we know, a table is still a table: it must get an error, not be read as lines.
            nameless = (
                regular and fitting > 0 and not number and all(re.fullmatch(r"[\w.:]*", c) for c in cells)
            )
            believable = named_table or regular or (len(cells) == 1 and not number) or score > 1
            if (score and believable) or nameless or (named_table and cells and not number):
                spaced = f"{separator} " in lines[number] and len(cells) > 1
                header = Header(distinct_names(cells), number + 1, separator, spaced)
                candidates.append(((score, regular, len(cells), -number), header))
    return max(candidates, key=lambda each: each[0])[1] if candidates else None


def _leniently(lines: Sequence[str], separator: str) -> list[list[str]]:
    try:
        return list(csv.reader(lines, delimiter=separator, skipinitialspace=True))
    except csv.Error:
        return []


def _cells(line: str, separator: str) -> list[str]:
    return next(iter(_leniently([line], separator)), [])


def plain_lines(blocks: Iterable[str], reading: Reading) -> Iterator[pl.DataFrame]:
    """Yield each line as the text of a row."""
    line = 1
    for block in whole_lines(blocks, reading):
        texts = pl.Series(reading.options.text_column or "text", split_lines(block), pl.String)
        yield texts.to_frame().with_row_index(LINE, line).filter(texts != "")
        line += len(texts)


def tables(blocks: Iterable[str], header: Header, reading: Reading) -> Iterator[pl.DataFrame]:
    """Yield the rows below the header, every cell as text and an empty one as null."""
    line, rows, rest = 1, 0, ""
    for block in chain(whole_lines(blocks, reading), [""]):
        text = rest + block
        if line <= header.line:
            above = list(islice(io.StringIO(text[: 4 * MAX_TEXT], newline=""), header.line - line + 1))
            text, line = text[sum(map(len, above)) :], line + len(above)
        table, lines, rest = _quickly(text, header, line) or _carefully(
            text, header, line, reading, not block
        )
        line += lines
        # A file with no rows still gives one table, for its columns.
        if table.height or not (block or rows):
            yield table
        rows += table.height


def _quickly(text: str, header: Header, line: int) -> tuple[pl.DataFrame, int, str] | None:
    """Parse well-formed rows in compiled code. Return the table, its lines and the unfinished rest."""
    mark = re.escape(header.separator) if header.separator != "\t" else r"\t"
    cell = rf'(?:"(?:[^"]|"")*"|[^"{mark}\r\n{" " * header.spaced}][^{mark}\r\n]*)?'
    found = pl.Series([text]).str.extract_all(rf"^(?:{cell}(?:{mark}{cell})*[\r\n])+")[0]
    data = found.cast(pl.Binary)[0] if len(found) else b""
    rest = text[found.str.len_chars()[0] :] if data else text
    if not data or len(rest) > MAX_TEXT:
        return None
    try:
        parsed = pyarrow.csv.read_csv(
            pa.BufferReader(data),
            pyarrow.csv.ReadOptions(column_names=header.names, use_threads=False, block_size=len(data) + 1),
            pyarrow.csv.ParseOptions(delimiter=header.separator, newlines_in_values=True),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(header.names, pa.string()),
                null_values=[""],
                strings_can_be_null=True,
            ),
        )
    except pa.ArrowInvalid:
        return None
    table = pl.DataFrame(parsed)
    lines = data.count(b"\n") + (data.count(b"\r") - data.count(b"\r\n") if b"\r" in data else 0)
    if lines == table.height:
        return table.with_row_index(LINE, line), lines, rest
    breaks = pl.sum_horizontal(pl.all().str.count_matches(r"\r\n?|\n"))
    heights = table.select(breaks + 1).to_series()
    # Blank lines would put the line numbers out.
    if heights.sum() != lines:
        return None
    return table.with_columns((heights.cum_sum() - heights + line).alias(LINE)), lines, rest


def _carefully(
    text: str, header: Header, line: int, reading: Reading, last: bool
) -> tuple[pl.DataFrame, int, str]:
    """Parse row by row, so that a bad line costs only itself."""
    lines = io.StringIO(text, newline="").readlines()
    rows: list[list[str]] = []
    starts: list[int] = []
    at = 0
    # A row near the end may go on in the next block.
    while at < len(lines) - (0 if last else MAX_ROW_LINES):
        cells, height = _next_row(lines, at, header)
        if isinstance(cells, str):
            reading.reject(line + at, cells)
        elif cells:
            if len(cells) < len(header.names):
                reading.account.note(
                    f"{reading.name} has {{n}} {{row|rows}} shorter than its header.", any(cells)
                )
                cells += [""] * (len(header.names) - len(cells))
            rows.append(cells)
            starts.append(line + at)
        at += height
    columns = zip(*rows, strict=True) if rows else [()] * len(header.names)
    table = pl.DataFrame(
        [pl.Series(name, each, pl.String) for name, each in zip(header.names, columns, strict=True)]
    )
    numbered = table.with_columns(pl.all().replace("", None), pl.Series(LINE, starts, pl.UInt32))
    return numbered, at, "".join(lines[at:])


def _next_row(lines: list[str], at: int, header: Header) -> tuple[list[str] | str, int]:
    """Return the cells of the row that starts at a line, or why it is rejected; and its number of lines."""
    line, width = lines[at].rstrip("\r\n"), len(header.names)
    if not line.strip():
        return [], 1
    if len(line) > MAX_TEXT and max(map(len, line.split(header.separator))) > MAX_TEXT:
        return f"a cell has over {MAX_TEXT:,} characters", 1
    height = 0

    def following() -> Iterator[str]:
        nonlocal height
        for height in range(1, min(MAX_ROW_LINES, len(lines) - at) + 1):
            yield lines[at + height - 1]

    try:
        cells = next(header.rows(following()))
    except csv.Error:
        return _with_stray_quotes(line, header), 1
    if width == 1:
        return [header.separator.join(cells) if height > 1 or len(cells) == 1 else line], height
    if any(cell.strip() for cell in cells[width:]):
        return f"it has {len(cells)} cells, and the header has {width}", height
    if len(cells) == 1 and width > 2:
        return f"it has 1 cell, and the header has {width}", height
    return cells[:width], height


def _with_stray_quotes(line: str, header: Header) -> list[str] | str:
    """Read a line whose writer did not double the quotes in its texts."""
    mark = re.escape(header.separator)

    def split(inside: str) -> list[str]:
        cells = re.findall(rf'(?:^|{mark}) *(?:"({inside})" *(?={mark}|$)|([^{mark}]*))', line)
        return [quoted.replace('\\"', '"').replace('""', '"') or bare for quoted, bare in cells]

    paired = header.separator == "\t" or line.count('"') % 2 == 0
    if paired and len(line) <= MAX_TEXT and line.count('"') < 500:
        readings = [split(".*?"), split(".*"), line.split(header.separator), [line]]
        for cells in readings:
            if len(cells) == len(header.names):
                return cells
    return "a quoted cell is not closed"


def read_table(path: Path) -> pl.DataFrame:
    """Return the cells of a CSV file as text, with no mapping onto posts. A bad row is an error."""
    reading = Reading(str(path))
    with path.open("rb") as file:
        blocks = list(text_blocks(chunks(file, reading), reading))
    header = find_header("".join(blocks), reading)
    if header is None:
        raise TorhidError(f"{path} is empty or has no header row.")
    table = pl.concat(each.drop(LINE) for each in tables(blocks, header, reading))
    if reading.account.rejected:
        _, line, reason = reading.account.rejected[0]
        raise TorhidError(f"Cannot read line {line} of {path}: {reason}.")
    return table
