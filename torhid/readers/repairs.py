"""Texts that a program garbled before it wrote them into a table."""

import ast
import re
import sys
import warnings
from contextlib import suppress

import polars as pl

# UTF-8 that was read as Latin-1 or Windows-1252: a byte that starts a character, and one that continues it.
_TWICE_ENCODED = "[Â-ô][\x80-¿€‚ƒ„…†‡ˆ‰Š‹ŒŽ‘’“”•–—˜™š›œžŸ]"
_SURELY_TWICE = "Ã[\x80-¿]|â[€\x80]|ð[Ÿ\x9f]"
# The other way round: the ends of "Spaß…" and "CAFÉ…" in Windows-1252, read as letters of African scripts.
_FUSED = "[a-z][\u07c5\u07d1-\u07d7\u07e0\u07eb\u07fb]|[A-Z]{2}[\u0245\u0252-\u0254\u0260\u026e]\\b"
_BYTES_LITERAL = r"""^b(?:'.*'|".*")$"""
_R_ESCAPE = r"<U\+([0-9A-F]{4,8})>"
_R_BYTES = r"(?:<[89a-f][0-9a-f]>){2,}"
_PYTHON_BYTES = r"(?:\\x[89a-f][0-9a-f]){2,}"
_PYTHON_ESCAPE = r"\\u[0-9a-fA-F]{4}|\\U000[0-9a-fA-F]{5}"
_ESCAPES = "|".join([_R_ESCAPE, _R_BYTES, _PYTHON_BYTES, _PYTHON_ESCAPE])
# A short one that stands alone is more likely what its author typed.
_SURELY_ESCAPED = r"[\w#]\\u[0-9a-fA-F]{4}|\\u[0-9a-fA-F]{4}\w|\\U000[0-9a-fA-F]{5}"


def repaired(texts: pl.Series, twice_encoded: bool = True) -> pl.Series:
    r"""Turn R's and Python's escapes into characters and, with `twice_encoded`, undo a second encoding.

    >>> repaired(pl.Series(["caf<U+00E9>", r"b'caf\xc3\xa9'", "cafÃ©", "café"])).to_list()
    ['café', 'café', 'café', 'café']
    """
    # Each pattern is tried only on the texts that pass a much quicker test.
    signs = {
        _BYTES_LITERAL: texts.str.starts_with("b"),
        _ESCAPES: texts.str.contains(r"[<\\]"),
    }
    if twice_encoded:
        signs[f"{_TWICE_ENCODED}|{_FUSED}"] = texts.str.len_bytes() > texts.str.len_chars()
    likely = {pattern: texts.filter(sign) for pattern, sign in signs.items() if sign.any()}
    suspects = [each.filter(each.str.contains(pattern)) for pattern, each in likely.items()]
    mended = {text: _unescaped(text) for each in suspects for text in each}
    if twice_encoded:
        mended = {text: _encoded_once(plain) for text, plain in mended.items()}
    return texts.replace(mended) if mended else texts


def _unescaped(text: str) -> str:
    if re.match(_BYTES_LITERAL, text):
        with suppress(ValueError, SyntaxError, AttributeError), warnings.catch_warnings(action="ignore"):
            return str(ast.literal_eval(text).decode("utf-8", "replace"))
    text = re.sub(_R_ESCAPE, lambda found: chr(min(int(found[1], 16), sys.maxunicode)), text)
    if re.search(_SURELY_ESCAPED, text):
        text = re.sub(_PYTHON_ESCAPE, lambda found: found[0].encode().decode("unicode_escape"), text)
    return whole_emoji(re.sub(f"{_R_BYTES}|{_PYTHON_BYTES}", _from_bytes, text))


def _from_bytes(found: re.Match[str]) -> str:
    with suppress(UnicodeDecodeError):
        return bytes.fromhex(re.sub(r"[<>\\x]", "", found[0])).decode("utf-8", "surrogatepass")
    return found[0]


def _encoded_once(text: str) -> str:
    if not re.search(_TWICE_ENCODED, text):
        return re.sub(_FUSED, lambda found: found[0].encode().decode("cp1252"), text)
    from ftfy import fix_encoding_and_explain

    mended, steps = fix_encoding_and_explain(text)
    # ftfy would also guess at texts that were garbled in other ways, or that only have control characters.
    is_whole = any(step == "decode" and "utf-8" in how for step, how in steps or ())
    return mended if is_whole or re.search(_SURELY_TWICE, text) else text


def whole_emoji(text: str) -> str:
    """Join the halves of each emoji, and replace a half that is left where a text was cut."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
