"""JSON lines, arrays and documents, in bounded memory."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

import orjson
import polars as pl
import pyarrow as pa
import pyarrow.json

from torhid.errors import TorhidError
from torhid.readers.columns import LINE
from torhid.readers.formats import MalformedError, contents, posts_frame
from torhid.readers.layouts import TEXT_KEYS, key, text_keys
from torhid.readers.options import MAX_COLUMNS, MAX_DEPTH, Reading
from torhid.readers.records import Post, Record, bare
from torhid.readers.repairs import whole_emoji
from torhid.readers.streams import check_record, split_lines, whole_lines
from torhid.readers.tables import as_cell

#: JSON values, each with the line on which it starts.
Values = Iterable[tuple[Any, int]]

_TOO_DEEP = f"it is nested over {MAX_DEPTH} levels deep"
_PREAMBLE = r"\s*(?:window\.YTD\.[\w.]+\s*=\s*)?"
_DOCUMENT = re.compile(_PREAMBLE + r'(?:\[\s*){0,1000}(?:\{\s*["}]|(?<=[\[\s])\]\s*$|\[\[)')
_OBJECT_LINE = re.compile(r'(?:^|\r)\{\s*".*\}[ \t]*\r?$', re.MULTILINE)
_BETWEEN_VALUES = re.compile(r"[\s,;\[\]]*" + _PREAMBLE + r"[\s\[]*")
_JOINT = re.compile(r'\}\s*(?=\{\s*")')
_NEXT_OBJECT = re.compile(r',\s*\{\s*"')
_VALUE_START = re.compile(r"[^, \t\ufeff]")
# Not floats: in such a column, a later long id would lose its last digits.
_ARROW_TYPES = {str: pa.string(), type(None): pa.string(), int: pa.int64(), bool: pa.bool_()}
_LENIENT = json.JSONDecoder(strict=False, parse_constant=lambda _: None)


def is_json(head: str) -> bool:
    """Say whether a file that starts so is JSON, even if its first lines are broken."""
    start = head[:100_000]
    return bool(_DOCUMENT.match(start)) or _has_lines(start)


def _has_lines(head: str) -> bool:
    lines = [line for line in re.split(r"\r\n?|\n", head[:2_000_000], maxsplit=10)[:10] if line.strip()]
    whole = sum(bool(_OBJECT_LINE.match(line)) for line in lines)
    return whole > 0 and 2 * whole >= len(lines) - 1 and not re.match(_PREAMBLE + r"\[", head)


def batches(head: str, blocks: Iterable[str], reading: Reading) -> Iterator[pl.DataFrame]:
    """Yield the posts of known formats, and tables of the other objects, a block at a time."""
    if not _has_lines(head):
        for values in _by_value(blocks, reading):
            yield from _sort_out(values, reading)
        return
    line = 1
    for block in whole_lines(blocks, reading):
        if (table := _regular_table(block)) is not None:
            yield table.with_row_index(LINE, line)
            line += table.height
        else:
            lines = split_lines(block)
            yield from _sort_out(_by_line(lines, line, reading), reading)
            line += len(lines)


def _regular_table(block: str) -> pl.DataFrame | None:
    """Parse lines in compiled code, if each has only the first one's fields, and those are plain values."""
    try:
        first = orjson.loads(block[: block.index("\n")])
        schema = pa.schema({name: _ARROW_TYPES[type(value)] for name, value in first.items()})
        if not any(isinstance(value, str) and key(name) in TEXT_KEYS for name, value in first.items()):
            return None
        data = block.encode()
        table = pyarrow.json.read_json(
            pa.BufferReader(data),
            pyarrow.json.ReadOptions(use_threads=False, block_size=len(data) + 1),
            pyarrow.json.ParseOptions(explicit_schema=schema, unexpected_field_behavior="error"),
        )
        table.validate(full=True)
    except (ValueError, KeyError, AttributeError, pa.ArrowException):
        return None
    return pl.DataFrame(table) if len(table) == data.count(b"\n") else None


def _by_line(lines: list[str], first: int, reading: Reading) -> Values:
    # One at a time: a whole block of live objects would keep the garbage collector busy.
    for number, line in enumerate(lines, first):
        try:
            yield orjson.loads(line), number
        except orjson.JSONDecodeError:
            yield from _irregular_line(line, number, reading)


def _irregular_line(line: str, number: int, reading: Reading) -> Values:
    # Files joined end to end put two values on a line, with a byte-order mark between them.
    at = 0
    while start := _VALUE_START.search(line, at):
        try:
            value, at = _lenient(line, start.start())
        except (ValueError, RecursionError) as error:
            reading.reject(number, _reason(error))
            if joint := _JOINT.search(line, start.start()):
                at = joint.end()
                continue
            if at:
                _check_no_more(line, start.start(), len(line), number, error, reading)
            return
        yield value, number


def _check_no_more(text: str, start: int, end: int, line: int, error: Exception, reading: Reading) -> None:
    """Refuse a file in which a broken value hides where the next ones, before `end`, begin."""
    at = getattr(error, "pos", start)
    if (
        isinstance(error, ValueError)
        and _NEXT_OBJECT.search(text, max(start, at - 5), end)
        and "Unterminated" not in str(error)
    ):
        line += text.count("\n", start, at)
        raise TorhidError(
            f"{reading.name} is broken at {text[max(start, at - 30) : at + 10]!r} on line {line}: "
            f"{_reason(error)}. The posts after that place cannot be told apart, so mend it first."
        )


def _lenient(text: str, start: int) -> tuple[Any, int]:
    """Parse one value, allowing NaN, raw tabs and the half emoji at which a cut text may end."""
    value, end = _LENIENT.raw_decode(text, start)
    if text.find("\\ud", start, end) >= 0 or text.find("\\uD", start, end) >= 0:
        value = json.loads(whole_emoji(json.dumps(value, ensure_ascii=False)))
    return value, end


def _reason(error: Exception) -> str:
    if isinstance(error, RecursionError):
        return _TOO_DEEP
    fault = getattr(error, "msg", "a number is too long").removesuffix(" starting at")
    return f"it is not valid JSON ({fault.lower()})"


def _by_value(blocks: Iterable[str], reading: Reading) -> Iterator[Values]:
    text, line, indent, wanted = "", 1, None, 0
    for block in chain(blocks, [""]):
        text += block
        # Trying an unfinished value again after each block would take quadratic time.
        if block and len(text) < wanted:
            check_record(len(text), reading)
            continue
        found: list[tuple[Any, int]] = []
        at = 0
        while (start := _BETWEEN_VALUES.match(text, at).end()) < len(text):  # type: ignore[union-attr]
            line, at = line + text.count("\n", at, start), start
            if indent is None:
                indent = text[text.rfind("\n", 0, start) + 1 : start].replace("[", " ")[-100:]
            try:
                value, end = _lenient(text, start)
                found.append((value, line))
            except (ValueError, RecursionError) as error:
                # The next value is the next line that opens an object as far in as the first one did.
                end = text.find(f"\n{indent}{{", start)
                if end < 0 and block:
                    break
                # Where the next value was found, only the broken one's own line can hide others.
                fault = getattr(error, "pos", start)
                unread = len(text) if end < 0 else max(text.find("\n", fault), fault)
                _check_no_more(text, start, unread, line, error, reading)
                reading.reject(line, _reason(error))
                end = end if end >= 0 else len(text)
            line, at = line + text.count("\n", start, end), end
        text = text[at:]
        wanted = 2 * len(text)
        check_record(len(text), reading)
        yield found


def _sort_out(batch: Values, reading: Reading) -> Iterator[pl.DataFrame]:
    """Split values into the posts of known formats, and a table of the other objects."""
    values = iter(batch)
    taken = list(islice(values, 1))
    if taken and isinstance(taken[0][0], dict) and {dict, list}.isdisjoint(map(type, taken[0][0].values())):
        taken += values
        if (table := _flat_table(*zip(*taken, strict=True))) is not None:
            yield table
            return
    posts: list[Post] = []
    rows: list[Record] = []
    row_lines: list[int] = []
    texts = TEXT_KEYS | text_keys(reading.options.text_column)
    for value, line in chain(taken, values):
        try:
            items = [_flattened(each) if isinstance(each, dict) else each for each in contents(value, texts)]
        except RecursionError:
            items = [MalformedError(_TOO_DEEP)]
        for each in items:
            if isinstance(each, Post):
                posts.append(each)
            elif isinstance(each, dict):
                rows.append(each)
                row_lines.append(line)
            elif each is None:
                reading.account.not_posts += 1
            else:
                reading.reject(line, str(each))
    if posts:
        yield posts_frame(posts)
    if rows:
        yield _table(row_lines, [cells(name, [row.get(name) for row in rows]) for name in _names(rows)])


def _names(records: Sequence[Record]) -> list[str]:
    return list(dict.fromkeys(chain.from_iterable(dict.fromkeys(map(tuple, records)))))[: MAX_COLUMNS + 1]


def _flat_table(records: Sequence[Record], lines: Sequence[int]) -> pl.DataFrame | None:
    """Take objects that hold nothing but plain values as rows, without looking at each."""
    if set(map(type, records)) != {dict}:
        return None
    names = _names(records)
    if "time_us" in names or "$type" in names:
        return None
    columns = []
    for name in names:
        column = [record.get(name) for record in records]
        if not {dict, list}.isdisjoint(map(type, column)):
            return None
        columns.append(cells(name, column))
    return _table(lines, columns)


def _table(lines: Sequence[int], columns: list[pl.Series]) -> pl.DataFrame:
    return pl.DataFrame([*columns, pl.Series(LINE, lines, pl.UInt32)])


def _flattened(record: Record, prefix: str = "", depth: int = 1) -> Record:
    """Name nested values as ``user.name``, and write lists as JSON."""
    row = {}
    for name, value in record.items():
        if not isinstance(value, dict | list) or not isinstance(value := bare(value), dict | list):
            row[prefix + name] = value
        elif isinstance(value, dict) and depth < MAX_DEPTH:
            row.update(_flattened(value, f"{prefix}{name}.", depth + 1))
        else:
            _check_depth(value, depth + 1)
            row[prefix + name] = _joined(value) if key(prefix + name) in TEXT_KEYS else as_cell(value)
    return row


def _joined(pieces: Iterable[Any]) -> str | None:
    """Join a text that Telegram has cut at its links and hashtags."""
    texts: list[Any] = [each.get("text") if isinstance(each, dict) else each for each in pieces]
    return "".join(texts) if all(isinstance(each, str) for each in texts) else as_cell(pieces)


def _check_depth(value: Record | list[Any], depth: int) -> None:
    if depth > MAX_DEPTH:
        raise RecursionError
    for each in value.values() if isinstance(value, dict) else value:
        if isinstance(each, dict | list):
            _check_depth(each, depth + 1)


def cells(name: str, column: list[Any]) -> pl.Series:
    """Make a column of Python values. Where their types differ it is text, so that no id becomes a float."""
    kinds = set(map(type, column)) - {type(None)}
    if kinds <= {str}:
        return pl.Series(name, column, pl.String if kinds else pl.Null)
    numbers = [each for each in column if each is not None] if kinds <= {int, float} else []
    if numbers and min(numbers) > -1e15 and max(numbers) < 1e15:
        return pl.Series(name, column, pl.Int64 if kinds == {int} else pl.Float64, strict=False)
    if kinds in ({bool}, {float}):
        return pl.Series(name, column)
    return pl.Series(name, [as_cell(each) for each in column], pl.String)
