"""Where a table's header is, or that it has none, and how the cells of a text file are separated."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from statistics import mode
from typing import NamedTuple

from torhid.readers.layouts import DATUM, distinct_names, header_score, key, text_keys
from torhid.readers.options import MAX_TEXT, Options, Reading

#: How far down a header may stand, below a title and notes.
HEADER_LINES = 30

Row = Sequence[str]

_SEPARATORS = ",\t;|"
_TABLE_SUFFIXES = {".csv", ".tsv", ".tab", ".psv"}
_QUOTED_WITH_SPACES = re.compile(r'"[^"]*"(?: "[^"]*")+\s*')
_NUMBER_OR_DAY = re.compile(r"\d+(?:\.0)?|\d{1,4}[-/.]\d\d?[-/.]\d{1,4}")
_LIKE_A_POST = re.compile(r"\s[#@]\w|[#@]\w+\s|https?://")


class Start(NamedTuple):
    """The number of lines above a table's rows, and whether the last of them is a header."""

    line: int
    named: bool


@dataclass(frozen=True)
class Header:
    """The names of the columns, the last line above the rows, and how the cells are separated.

    Attributes
    ----------
    named : bool
        Whether the names are in the file.
    text : int, optional
        The place of the posts' text, as far as the first rows tell.
    usual_width : int
        The cells of most rows, which may all end in a separator.
    open_ended : bool
        Whether some rows leave the last column empty.
    """

    names: list[str]
    line: int
    separator: str
    spaced: bool = False
    named: bool = True
    text: int | None = None
    usual_width: int = 0
    open_ended: bool = False

    def rows(self, lines: Iterable[str]) -> Iterator[list[str]]:
        """Parse lines as this table's rows."""
        return csv.reader(lines, delimiter=self.separator, skipinitialspace=self.spaced, strict=True)


def find_header(head: str, reading: Reading) -> Header | None:
    """Find the header among the first lines, make one up for a table without, or give None for plain text."""
    lines = list(islice(io.StringIO(head[: 4 * MAX_TEXT], newline=""), 2 * HEADER_LINES))
    options, suffixes = reading.options, Path(reading.name.lower()).suffixes
    is_table = options.header is not None or not _TABLE_SUFFIXES.isdisjoint(suffixes)
    separators = [each for each in _SEPARATORS if each == "," or any(each in line for line in lines)]
    separators += " " * any(map(_QUOTED_WITH_SPACES.fullmatch, lines[:1]))
    tables = {separator: [_cells(line, separator) for line in lines] for separator in separators}
    if options.header in (None, True):
        named = [each for mark in tables for each in _named(lines, tables[mark], mark, is_table, options)]
        (score, *_), header = max(named, key=lambda each: each[0], default=((0,), None))
        if not score and options.header is None:
            starts = {mark: start for mark in tables if (start := start_of(tables[mark], is_table))}
            header = _by_cells(lines, tables, starts, options) or header
    else:
        header = _by_cells(lines, tables, dict.fromkeys(tables, Start(0, False)), options)
    return header and _fitted(header, lines[header.line :], options)


def _named(
    lines: list[str], rows: Sequence[Row], separator: str, is_table: bool, options: Options
) -> Iterator[tuple[tuple[int, ...], Header]]:
    """Yield each line that may be a header, behind its rank."""
    for number, cells in enumerate(rows[:HEADER_LINES]):
        score = score_at(rows, number, options)
        if number and not score:
            continue
        below = _parsed(lines[number + 1 :], separator)
        fitting = sum(len(row) == len(cells) for row in below)
        regular = len(cells) > 1 and fitting >= 0.8 * len(below)
        spaced = f"{separator} " in lines[number] and len(cells) > 1
        # A sentence may start with a word such as "Tweet," too.
        is_sentence = any(len(cell.split()) > 2 for cell in cells) and spaced
        believable = (
            is_table or (regular and not is_sentence) or (len(cells) == 1 and not number) or score > 1
        )
        # With no name that we know, a table is still a table, and must not be read as lines.
        nameless = (
            regular and fitting > 0 and not spaced and all(re.fullmatch(r"[\w.:]*", cell) for cell in cells)
        )
        if (score and believable) or (not number and (nameless or (is_table and cells))):
            header = Header(distinct_names(cells), number + 1, separator, spaced)
            yield (score, regular, len(cells), -number), header


def score_at(rows: Sequence[Row], number: int, options: Options) -> int:
    """Rate a row as the header. One known name is too little in the midst of rows as full as it."""
    score = header_score(rows[number], options.text_column)
    if score == 1 and number and 1 < sum(map(bool, rows[number])) <= sum(map(bool, rows[number - 1])):
        return 0
    return score


def start_of(rows: Sequence[Row], is_table: bool = True) -> Start | None:
    """Find by their ids and times where the rows of posts begin, below a header of unknown names or none."""
    filled = [number for number, row in enumerate(rows) if any(row)]
    # In what may be plain text, no line may be passed over as a title.
    for place, number in enumerate(filled[: min(HEADER_LINES, len(filled) // 2 + 1) if is_table else 2]):
        if _is_data([rows[each] for each in filled[place:]], is_table):
            above = rows[filled[place - 1]] if place else []
            is_header = 2 * sum(map(bool, above)) > len(rows[number]) and len(above) >= len(rows[number]) - 1
            if is_header and not any(map(DATUM.fullmatch, above)):
                return Start(filled[place - 1] + 1, True) if is_table or len(filled) > 2 else None
            is_title = not any(re.search(r"\d{9}", "".join(row)) for row in rows[:number])
            return Start(number if is_table and is_title else 0, False)
    if is_table and filled and any(map(_LIKE_A_POST.search, rows[filled[0]])):
        return Start(0, False)
    return None


def _is_data(rows: Sequence[Row], is_table: bool) -> bool:
    """Say whether the first row has a number or a time where the others have one too."""
    first, *others = rows
    # pandas numbers the columns that have no names.
    numbering = [cell for cell in first if cell] == [str(n) for n in range(sum(map(bool, first)))]
    if numbering or len(first) < 2:
        return False
    for kind in [DATUM, _NUMBER_OR_DAY] if is_table or len(others) > 1 else [DATUM]:
        for place in (place for place, cell in enumerate(first) if kind.fullmatch(cell)):
            alike = sum(len(row) > max(place, 1) and bool(kind.fullmatch(row[place])) for row in others)
            if alike >= (0.3 if is_table else 0.8) * len(others):
                return True
    return False


def _by_cells(
    lines: list[str], tables: dict[str, list[list[str]]], starts: dict[str, Start], options: Options
) -> Header | None:
    """Choose the separator that sets most ids and times apart and gives the most even rows."""
    ranked = []
    for separator, (line, named) in starts.items():
        rows = tables[separator][line:]
        # Lines are parsed together for texts with line breaks, but one stray quote would swallow them.
        together = _parsed(lines[line:], separator)
        widths = sorted(len(row) for row in (together if 4 * len(together) > len(rows) else rows) if row)
        width = len(options.column_names) or widths[len(widths) // 5]
        names = tables[separator][line - 1] if named else options.column_names or [""] * width
        first = lines[line - named]
        spaced = 2 * first.count(f"{separator} ") > first.count(separator) > 1
        data = max(sum(bool(DATUM.fullmatch(cell)) for cell in row) for row in rows)
        header = Header(distinct_names(names), line, separator, spaced, named)
        ranked.append(((data, width > 1 and widths.count(width), width), header))
    return max(ranked, key=lambda each: each[0])[1] if ranked else None


def _fitted(header: Header, lines: list[str], options: Options) -> Header:
    """Add what the rows below a header show."""
    rows, names = _parsed(lines, header.separator), header.names
    if not rows:
        return header
    usual = mode(map(len, rows))
    # R writes each row's name under no heading.
    is_r = header.separator == "\t" or lines[0].startswith('"')
    if (
        header.named
        and is_r
        and usual == len(names) + 1 == min(map(len, rows))
        and any(row[-1] for row in rows)
    ):
        names = distinct_names([None, *names])
    texts = text_keys(options.text_column)
    text = next((place for place, name in enumerate(names) if key(name) in texts), None)
    if text is None and not header.named:
        letters = [
            sum(sum(map(str.isalpha, "".join(row[n : n + 1]))) for row in rows) for n in range(len(names))
        ]
        text = letters.index(max(letters))
    open_ended = any(len(row) == usual >= len(names) and not row[len(names) - 1] for row in rows)
    return replace(header, names=names, text=text, usual_width=max(usual, len(names)), open_ended=open_ended)


def _parsed(lines: Sequence[str], separator: str) -> list[list[str]]:
    try:
        return [row for row in csv.reader(lines, delimiter=separator, skipinitialspace=True) if row]
    except csv.Error:
        return []


def _cells(line: str, separator: str) -> list[str]:
    return next(iter(_parsed([line], separator)), [])
