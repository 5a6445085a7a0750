"""Bytes, packed or not, as blocks of whole lines of text."""

import bz2
import codecs
import gzip
import lzma
import re
import zlib
from collections.abc import Callable, Iterable, Iterator
from io import BufferedIOBase, BufferedReader
from typing import TYPE_CHECKING

from torhid.errors import TorhidError
from torhid.readers.options import FREE_INFLATION, MAX_INFLATION, MAX_RECORD, Reading, flag

if TYPE_CHECKING:
    from bs4.dammit import UnicodeDammit

BLOCK = 4_000_000

# Not a continuation byte of UTF-8, nor the second half of a UTF-16 pair in either byte order.
_CHARACTER_START = re.compile(rb"[^\x80-\xbf\xdc-\xdf][^\xdc-\xdf]")
_UNPACKERS: dict[bytes, Callable[[BufferedReader], BufferedIOBase]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh91AY": bz2.open,
    b"\xfd7zXZ": lzma.open,
}


def chunks(file: BufferedReader, reading: Reading) -> Iterator[bytes]:
    """Yield a file's bytes, unpacked, `BLOCK` or so at a time."""
    head = file.peek(8)
    unpack = next((each for magic, each in _UNPACKERS.items() if head.startswith(magic)), None)
    if unpack is None:
        yield from iter(lambda: file.read(BLOCK), b"")
        return
    stream, held, size, lines = unpack(file), bytearray(), 0, 1
    try:
        # Unlike `read`, `read1` hands over all that precedes a damaged spot.
        while piece := stream.read1(BLOCK):
            held += piece
            size, lines = size + len(piece), lines + piece.count(b"\n")
            check_inflation(size, file.tell(), reading)
            # Unpacking runs ahead of parsing, so that a file past the limit is refused before the slow work.
            if len(held) > FREE_INFLATION + BLOCK:
                yield bytes(held[:BLOCK])
                del held[:BLOCK]
    except EOFError:
        reading.reject(lines, "the compressed file is cut short here")
        del held[held.rfind(b"\n") + 1 or len(held) :]
    except (gzip.BadGzipFile, zlib.error, lzma.LZMAError) as error:
        raise TorhidError(f"{reading.name} is damaged ({error}). Copy or download it again.") from None
    yield from (bytes(held[start : start + BLOCK]) for start in range(0, len(held), BLOCK))


def check_inflation(unpacked: int, packed: int, reading: Reading) -> None:
    """Refuse a file that unpacks to far more than posts ever do."""
    if unpacked > max(FREE_INFLATION, MAX_INFLATION * packed):
        raise TorhidError(
            f"{reading.name} unpacks to over {MAX_INFLATION} times its size, which is past the limit. "
            "If it does hold posts, unpack it first."
        )


def decode(data: bytes) -> str:
    """Turn bytes into text: as their byte-order mark says, else as UTF-8, Windows-1252 or Latin-1."""
    return _decoded(data, None).unicode_markup or ""


def _decoded(data: bytes, marked: str | None) -> "UnicodeDammit":
    from bs4.dammit import UnicodeDammit

    return UnicodeDammit(
        data, [marked] if marked else [], user_encodings=["utf-8", "windows-1252", "latin-1"]
    )


def _texts(data: Iterable[bytes], reading: Reading) -> Iterator[str]:
    marked = None
    for block in _whole_characters(data):
        decoded = _decoded(block, marked)
        marked = marked or decoded.detector.sniffed_encoding
        if decoded.original_encoding in ("windows-1252", "latin-1") and len(block) > 4:
            reading.account.note(
                f"{reading.name} has lines that are not UTF-8, which were read as Western European. If their "
                f"letters look wrong, name the file's encoding with {flag('encoding')}."
            )
            # One damaged line must not garble the others.
            yield "".join(map(decode, block.splitlines(keepends=True)))
        else:
            yield decoded.unicode_markup or ""


def _whole_characters(data: Iterable[bytes]) -> Iterator[bytes]:
    """Cut bytes only where that splits no character, whether they are UTF-8 or UTF-16."""
    rest = b""
    for chunk in data:
        block = rest + chunk
        places = range((len(block) - 2) & ~1, -1, -2)[:1000]
        end = next((place for place in places if _CHARACTER_START.match(block, place)), len(block))
        if end:
            yield block[:end]
        rest = block[end:]
    if rest:
        yield rest


def text_blocks(data: Iterable[bytes], reading: Reading) -> Iterator[str]:
    """Decode chunks of bytes. A block may end anywhere in a line."""
    encoding = reading.options.encoding
    texts = codecs.iterdecode(data, encoding, "replace") if encoding else _texts(data, reading)
    for number, text in enumerate(texts):
        yield text if number else text.lstrip("\ufeff")


def whole_lines(blocks: Iterable[str], reading: Reading) -> Iterator[str]:
    """Cut text so that each block ends with a line end."""
    rest = ""
    for block in blocks:
        # A final CR may be half of a CRLF.
        end = (block.rfind("\n") if "\n" in block else block.rfind("\r", 0, -1)) + 1
        if end:
            yield rest + block[:end]
            rest = ""
        rest += block[end:]
        check_record(len(rest), reading)
    if rest:
        yield rest + "\n"


def check_record(length: int, reading: Reading) -> None:
    """Refuse a file with a line or record past the limit."""
    if length > MAX_RECORD:
        raise TorhidError(
            f"{reading.name} has a record of over {MAX_RECORD:,} characters, which is past the limit. "
            "Save it with one post or page on each line."
        )


def split_lines(block: str) -> list[str]:
    """Split a block of `whole_lines` at LF, CRLF and CR, and at nothing else."""
    return (block.replace("\r\n", "\n").replace("\r", "\n") if "\r" in block else block).split("\n")[:-1]
