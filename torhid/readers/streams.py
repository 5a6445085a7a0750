"""Bytes, packed or not, as blocks of whole lines of text."""

import bz2
import codecs
import gzip
import lzma
import re
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextvars import ContextVar
from functools import partial
from io import BufferedIOBase, BufferedReader
from itertools import chain
from typing import Any

from torhid.errors import TorhidError
from torhid.readers.options import FREE_INFLATION, MAX_INFLATION, MAX_RECORD, Reading, flag

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

BLOCK = 4_000_000

_UNPACKERS: dict[bytes, Callable[[BufferedReader], BufferedIOBase]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh[1-9]1AY": bz2.open,
    rb"\xfd7zXZ": lzma.open,
    # Reddit's dumps are packed with the longest window.
    rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18": partial(
        zstd.open, options={zstd.DecompressionParameter.window_log_max: 31}
    ),
}
# Windows-1252, up to the next character of UTF-8. The ends of "Spaß…" and "AMANHÃ…" only pass for those.
_WESTERN = re.compile(
    rb"""(?: [^\xc2-\xf4]+ | .(?=[^\x80-\xbf])  # cannot be UTF-8
    | (?: (?<=\S)[\xca-\xdf] | \xc9 | (?<=[a-z])[\xe0\xe1\xe3-\xee][\x80-\xb9] )
      [\x80-\xbf] (?![\xc2-\xf4][\x80-\xbf])  # would be one letter of another script
    | (?<=[A-Z][A-Z\xc0-\xde]) [\xc3-\xc8][\x80-\xbf] (?![A-Z])  # would end a word in capitals
    )++""",
    re.VERBOSE,
)
# What is left of an emoji, of a sign such as ’, or of a letter among others of three bytes.
_CUT = re.compile(rb"\xf0\x9f|\xe2\x80|(?<=[\x80-\xbf]{2})[\xe0-\xef][\x80-\xbf]")
_STRAY_BYTES = "torhid.stray_bytes"
#: An error handler has no other way to tell its caller.
_met_stray_bytes = ContextVar[bool]("met_stray_bytes")


def chunks(file: BufferedReader, reading: Reading) -> Iterator[bytes]:
    """Yield a file's bytes, unpacked, `BLOCK` or so at a time."""
    head = file.peek(8)
    unpack = next((each for magic, each in _UNPACKERS.items() if re.match(magic, head)), None)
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
    except (OSError, zlib.error, lzma.LZMAError, zstd.ZstdError) as error:
        raise TorhidError(f"{reading.name} is damaged ({error}). Copy or download it again.") from None
    yield from (bytes(held[start : start + BLOCK]) for start in range(0, len(held), BLOCK))


def check_inflation(unpacked: int, packed: int, reading: Reading) -> None:
    """Refuse a file that unpacks to far more than posts ever do."""
    if unpacked > max(FREE_INFLATION, MAX_INFLATION * packed):
        raise TorhidError(
            f"{reading.name} unpacks to over {MAX_INFLATION} times its size, which is past the limit. "
            "If it does hold posts, unpack it first."
        )


def text_blocks(data: Iterable[bytes], reading: Reading) -> Iterator[str]:
    """Decode chunks of bytes, as UTF-8 unless the user or a byte-order mark says otherwise."""
    from bs4.dammit import EncodingDetector

    rest = iter(data)
    head, named = next(rest, b""), reading.options.encoding
    encoding = named or EncodingDetector.strip_byte_order_mark(head)[1] or "utf-8"
    decoder = codecs.getincrementaldecoder(encoding)("replace" if named else _STRAY_BYTES)
    for chunk in chain([head], rest, [b""]):
        _met_stray_bytes.set(False)
        text = decoder.decode(chunk, final=not chunk)
        reading.account.note(
            f"{reading.name} has bytes that are not UTF-8, which were read as Western European or as "
            f"damaged characters. If its letters look wrong, name its encoding with {flag('encoding')}.",
            _met_stray_bytes.get(),
        )
        if text:
            yield text.lstrip("\ufeff") if chunk is head else text


def _read_stray_bytes(error: Any) -> tuple[str, int]:
    """Read bytes that are not UTF-8 as Windows-1252, and give a damaged character the usual sign."""
    from ftfy.bad_codecs.sloppy import CODECS

    _met_stray_bytes.set(True)
    if error.encoding != "utf-8" or _CUT.match(error.object, error.start):
        return "\ufffd", error.end
    stop = _WESTERN.match(error.object, error.end)
    end = stop.end() if stop else error.end
    # Unlike Python's, this codec lets through the five bytes that Windows-1252 lacks.
    return CODECS["sloppy_windows_1252"].decode(error.object[error.start : end])[0], end


codecs.register_error(_STRAY_BYTES, _read_stray_bytes)


def decode(data: bytes) -> str:
    """Turn a whole file's bytes into text."""
    return "".join(text_blocks([data], Reading("")))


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
