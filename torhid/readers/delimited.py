"""CSV and its relatives, and plain text with a post on each line."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path

import polars as pl
import pyarrow as pa
import pyarrow.csv

from torhid.errors import TorhidError
from torhid.readers import likeness
from torhid.readers.columns import LINE
from torhid.readers.headers import Header, find_header
from torhid.readers.ids import MISSING
from torhid.readers.layouts import OWN, USUAL, key, layout_of
from torhid.readers.options import MAX_TEXT, Options, Reading
from torhid.readers.streams import chunks, text_blocks, whole_lines
from torhid.spreadsheet import SAFE_ID

#: A quoted cell that runs over more lines than this is a quote that was never closed.
MAX_ROW_LINES = 1_000
#: The lines over which a text without quotes is put together again.
MAX_TEXT_LINES = 50

BROKEN_ROW = "it has words in place of an id, as the rest of a broken row would"

_NO_CHARACTER = "\uffff"
_LIKE_AN_ID = re.compile(r"[^\s\d]*\d\S*|\d[\d/.-]+ [\d:]+")


def plain_lines(blocks: Iterable[str], reading: Reading) -> Iterator[pl.DataFrame]:
    """Yield each line as the text of a row."""
    line = 1
    for block in whole_lines(blocks, reading):
        whole = pl.Series(reading.options.text_column or "text", [block])
        if "\r" in block:
            whole = whole.str.replace_all(r"\r\n?", "\n")
        texts = whole.str.split("\n").explode()[:-1]
        yield texts.to_frame().with_row_index(LINE, line).filter(texts != "")
        line += len(texts)


def tables(blocks: Iterable[str], header: Header, reading: Reading) -> Iterator[pl.DataFrame]:
    """Yield the rows below the header, every cell as text and an empty one as null."""
    exact = SAFE_ID in header.names or layout_of(set(map(key, header.names))) is OWN
    line, rows, rest = 1, 0, ""
    for block in chain(whole_lines(blocks, reading), [""]):
        text = rest + block
        if line <= header.line:
            above = list(islice(io.StringIO(text[: 4 * MAX_TEXT], newline=""), header.line - line + 1))
            text, line = text[sum(map(len, above)) :], line + len(above)
        if rows and not text:
            break
        # What is left at the end has to be parsed to its last line, which only the careful way does.
        parsed = _quickly(text, header, line) if block else None
        table, lines, rest = parsed or _carefully(text, header, line, reading, not block)
        line += lines
        if lines > table.height and not exact:
            # Saving a file with other line ends changes those inside its cells too.
            table = table.with_columns(pl.col(pl.String).str.replace_all(r"\r\n?", "\n"))
        if header.text == 1 == len(header.names) - 1 and key(header.names[0]) in USUAL["id"]:
            table = _without_continuations(table, header, reading)
        # A file with no rows still gives one table, for its columns.
        if table.height or not (block or rows):
            yield table
        rows += table.height


def _without_continuations(table: pl.DataFrame, header: Header, reading: Reading) -> pl.DataFrame:
    """Among ids and texts alone, a text's second line passes for a row if it has a comma. Its id tells."""
    cells = table[header.names[0]]
    usual = cells.head(likeness.SAMPLE)
    if header.separator == "\t" or likeness.share(usual, r"^\d+$") < 0.5:
        return table
    is_odd = cells.str.contains(r"^\D+$|\S\s+\S|^[#@]")
    if likeness.share(usual, r"^\d{15,}$") >= 0.5:
        is_odd |= cells.str.len_bytes() <= len("2026")
    # In files joined end to end, the header comes again.
    is_odd = (is_odd & ~cells.is_in([*MISSING, header.names[0]])).fill_null(False)
    for line in table[LINE].filter(is_odd):
        reading.reject(line, BROKEN_ROW)
    return table.filter(~is_odd)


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
    if table.select(pl.any_horizontal(pl.all().str.contains(_rows_in_a_cell(header))).any()).item():
        return None
    breaks = pl.sum_horizontal(pl.all().str.count_matches(r"\r\n?|\n"))
    heights = table.select(breaks + 1).to_series()
    # Blank lines would put the line numbers out.
    if heights.sum() != lines:
        return None
    return table.with_columns((heights.cum_sum() - heights + line).alias(LINE)), lines, rest


def _rows_in_a_cell(header: Header) -> str:
    """Give the pattern of a cell in which a post's opening quote seems to have swallowed the next rows."""
    if header.separator == "\t":
        return r"[\r\n].*\t"
    mark = re.escape(header.separator)
    return rf"[\r\n]\d{{6,}}{mark}|{mark}.*(?:[\r\n]+\d+{mark}.*){{2}}"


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
    if width > 1 and lines[at].endswith("\r") and (whole := _with_returns(lines, at, header)):
        return whole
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
    if height > 1 and any(re.search(_rows_in_a_cell(header), cell) for cell in cells):
        spanned = [each for each in lines[at : at + height] if each.strip()]
        if all(each.count(header.separator) >= width - 1 for each in spanned):
            return _joined_surplus(line.split(header.separator), header), 1
    if len(cells) == height == 1 and re.match(rf'"\d+{re.escape(header.separator)}', line):
        return _with_stray_quotes(line, header), 1
    if len(cells) < width:
        cells, height = _with_continuation(cells, lines, at, height, header)
    lacks_text = len(cells) <= (header.text or 0) and any(cell.strip() for cell in cells)
    if lacks_text or (len(cells) == 1 and width > 2):
        return f"it has {len(cells)} cell{'s' * (len(cells) > 1)}, and the header has {width}", height
    return _joined_surplus(cells, header), height


def _with_returns(lines: list[str], at: int, header: Header) -> tuple[list[str], int] | None:
    """Read up to the next line feed as one row, if that fits: pandas puts no quotes around a lone CR."""
    pieces = lines[at : at + MAX_TEXT_LINES]
    height = next((number for number, each in enumerate(pieces, 1) if each.endswith("\n")), 0)
    hidden = "".join(pieces[:height]).rstrip("\r\n").replace("\r", _NO_CHARACTER)
    with suppress(csv.Error):
        if _NO_CHARACTER in hidden and len(cells := next(header.rows([hidden]))) == len(header.names):
            return [cell.replace(_NO_CHARACTER, "\r") for cell in cells], height
    return None


def _joined_surplus(cells: list[str], header: Header) -> list[str] | str:
    """Fit a row to the header, unless a separator in its text may have shifted the cells behind it."""
    width, text = len(header.names), header.text
    if len(cells) <= width:
        return cells
    filled = any(cell.strip() for cell in cells[width:])
    if filled and text == width - 1 and not header.named:
        return [*cells[:text], header.separator.join(cells[text:])]
    may_be_shifted = (
        len(cells) > header.usual_width
        and text is not None
        and text < width - 1
        and (header.open_ended or cells[text + 1].startswith(" "))
    )
    return (
        f"it has {len(cells)} cells, and the header has {width}"
        if filled or may_be_shifted
        else cells[:width]
    )


def _with_continuation(
    cells: list[str], lines: list[str], at: int, height: int, header: Header
) -> tuple[list[str], int]:
    """Join a row that stops in its text to the next lines, if they complete it and start no row."""
    if len(cells) - 1 != header.text or not _LIKE_AN_ID.fullmatch(cells[0]):
        return cells, height
    joined = list(cells)
    for extra, line in enumerate(lines[at + height : at + height + MAX_TEXT_LINES], 1):
        first, *others = line.rstrip("\r\n").split(header.separator)
        if others and _LIKE_AN_ID.fullmatch(first):
            break
        joined[-1:] = [f"{joined[-1]}\n{first}", *others]
        if len(joined) == len(header.names):
            return joined, height + extra
        if others:
            break
    return cells, height


def _with_stray_quotes(line: str, header: Header) -> list[str] | str:
    """Read a line whose writer did not double the quotes in its texts."""
    mark = re.escape(header.separator)

    def split(inside: str) -> list[str]:
        cells = re.findall(rf'(?:^|{mark}) *(?:"({inside})" *(?={mark}|$)|([^{mark}]*))', line)
        return [quoted.replace('\\"', '"').replace('""', '"') or bare for quoted, bare in cells]

    paired = header.separator in "\t|" or line.count('"') % 2 == 0
    if paired and len(line) <= MAX_TEXT and line.count('"') < 500:
        plain = _joined_surplus(line.split(header.separator), header)
        # A spreadsheet may have put a whole row in quotes, and added empty cells of its own.
        unwrapped = line.rstrip("\t,;").removeprefix('"').removesuffix('"').replace('""', '"')
        readings = [split(".*?"), split(".*"), plain, [line]]
        if re.match(rf'"\d+{mark}', line):
            readings.insert(0, _joined_surplus(unwrapped.split(header.separator), header))
        for cells in readings:
            if isinstance(cells, list) and len(cells) == len(header.names):
                return cells
    return "a quoted cell is not closed"


def read_table(path: Path) -> pl.DataFrame:
    """Return the cells of a CSV file as text, with no mapping onto posts. A bad row is an error."""
    reading = Reading(str(path), Options(header=True))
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
