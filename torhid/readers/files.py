"""One file or DataFrame, recognised by its content, as batches of posts."""

import io
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import IO, Any

import polars as pl

from torhid.errors import TorhidError
from torhid.progress import bar
from torhid.readers import delimited, folders, jsonfiles, likeness, sheets
from torhid.readers.account import Account
from torhid.readers.columns import LINE
from torhid.readers.headers import find_header
from torhid.readers.ids import Deriver
from torhid.readers.options import MAX_RECORD, NoPostsError, Reading, flag
from torhid.readers.streams import chunks, decode, text_blocks
from torhid.readers.tables import TableMapper

#: Batches of a file. One with a `LINE` column is a table still to be mapped; any other holds posts.
Parse = Callable[[Reading], Iterator[pl.DataFrame]]

#: The characters from which a text file's format is told.
_HEAD = 500_000
_SERVICE_FIELDS = "Text, id, time and author were taken from the fields that the service has for them."
BINARY = _PARQUET, _ZIP, _XLS = b"PAR1", b"PK\x03\x04", b"\xd0\xcf\x11\xe0"


def posts_in(source: Any, reading: Reading) -> Iterator[pl.DataFrame]:
    """Yield the posts of a path or a DataFrame, and account for its other rows. Ids may still repeat."""
    parse: Parse = (
        partial(_parse_file, source) if isinstance(source, Path) else lambda _: sheets.frame_tables(source)
    )

    def tables_again() -> Iterator[pl.DataFrame]:
        return (each for each in parse(replace(reading, account=Account())) if LINE in each.columns)

    account = reading.account
    map_table, derive = TableMapper(reading, tables_again), Deriver()
    found, timed, rejected, no_text = 0, 0, len(account.rejected), None
    taken: dict[str, None] = {}
    for batch in parse(reading):
        try:
            posts = map_table(batch) if LINE in batch.columns else batch
        except NoPostsError as error:
            # Among a stream's posts, objects with no text are notices. A file with nothing else is an error.
            no_text = no_text or error
            account.not_posts += batch.height
            continue
        if posts.height:
            found, timed = found + posts.height, timed + posts["created_at"].count()
            map_table.guess_text &= posts is not batch
            taken[_SERVICE_FIELDS if posts is batch else str(map_table.columns)] = None
            yield derive(posts, map_table.columns.under if map_table.columns else None)
    if not found:
        first = [f" Line {line} was rejected: {why}." for _, line, why in account.rejected[rejected:][:1]]
        raise no_text or NoPostsError(f"{reading.name} has no posts.{''.join(first)}")
    account.caveats.update(list(taken))
    account.note(
        f"No time was found for {{n}} {{post|posts}}. If a column has times, name it with "
        f"{flag('time_column')}.",
        0 if timed else found,
    )


def _parse_file(path: Path, reading: Reading) -> Iterator[pl.DataFrame]:
    if page := _whole_page(path, reading):
        yield from jsonfiles.batches(page, [page], reading)
        return
    with path.open("rb") as file, bar(None, path.name, path.stat().st_size or None, "B") as progress:
        progress.unit_scale = True
        for batch in _parse(file, reading):
            yield batch
            if file.seekable():
                progress.update(file.tell() - progress.n)


def _whole_page(path: Path, reading: Reading) -> str | None:
    """Put a page of X's posts together with its authors and originals, where they were saved apart."""
    other = folders.other_half(path)
    if other is None or max(path.stat().st_size, other.stat().st_size) > MAX_RECORD // 2:
        return None
    data, includes = (decode(each.read_bytes()) for each in sorted([path, other]))
    if not re.match(r'\s*\{\s*"(users|tweets|media|places|polls)"', includes):
        return None
    if path > other:
        raise NoPostsError(f"{reading.name} holds the authors and originals of the posts in {other.name}.")
    return f'{{"data": {data}, "includes": {includes}}}'


def _parse(file: io.BufferedReader, reading: Reading) -> Iterator[pl.DataFrame]:
    if file.peek(4).startswith(_PARQUET):
        yield from sheets.parquet_tables(file, reading)
        return
    data = chunks(file, reading)
    head = next(data, b"")
    if head.startswith(BINARY):
        yield from _parse_binary(b"".join([head, *data]), reading)
    else:
        yield from _parse_text(text_blocks(chain([head], data), reading), reading)


def _parse_binary(data: bytes, reading: Reading) -> Iterator[pl.DataFrame]:
    file: IO[bytes] = io.BytesIO(data)
    if data.startswith(_PARQUET):
        return sheets.parquet_tables(file, reading)
    if data.startswith(_ZIP):
        sheets.check_zip(file, reading)
    return sheets.workbook_tables(data, reading)


def _parse_text(texts: Iterator[str], reading: Reading) -> Iterator[pl.DataFrame]:
    first: list[str] = []
    while sum(map(len, first)) < _HEAD and (block := next(texts, None)) is not None:
        first.append(block)
    head, blocks = "".join(first), chain(first, texts)
    if not head.strip():
        if not any(block.strip() for block in texts):
            raise NoPostsError(f"{reading.name} is empty.")
        raise TorhidError(f"{reading.name} starts with over {_HEAD:,} blank characters. Take them out.")
    _check_is_text(head[:4096], reading)
    if jsonfiles.is_json(head):
        yield from jsonfiles.batches(head, blocks, reading)
    elif header := find_header(head, reading):
        yield from delimited.tables(blocks, header, reading)
    elif {".json", ".jsonl", ".ndjson", ".js"}.isdisjoint(Path(reading.name.lower()).suffixes):
        if reading.doubtful and not likeness.are_posts(pl.Series(re.findall(r"\S.*", head[:100_000]))):
            raise NoPostsError.aside(reading.name)
        yield from delimited.plain_lines(blocks, reading)
    else:
        raise NoPostsError(
            f"{reading.name} has no JSON objects at its start. Take out any text above them, or name "
            "it .txt if it has a post on each line."
        )


def _check_is_text(start: str, reading: Reading) -> None:
    controls = len(re.findall(r"[\x00-\x08\x0e-\x1a]", start))
    if controls > max(2, len(start) // 25) or start.lstrip().lower().startswith(
        ("%pdf", "<!doctype", "<html", "<?xml", "{\\rtf")
    ):
        raise NoPostsError(
            f"{reading.name} is not in a format that torhid reads. Save it as CSV, xlsx or JSON lines; or, "
            f"if it is UTF-16 with no byte-order mark, say so with {flag('encoding')}."
        )
