"""HTML entities in texts, which X and many scrapers leave escaped."""

import html
from html.entities import html5

import polars as pl

# Only with the semicolon: a link may hold "&copy=2".
_ENTITY = r"&(?:#[0-9]{1,7}|#[xX][0-9a-fA-F]{1,6}|[a-zA-Z][a-zA-Z0-9]{1,31});"


def unescape(texts: pl.Series) -> pl.Series:
    """Decode entities, once.

    >>> unescape(pl.Series(["it&#39;s &amp;amp; ?a=1&copy=2"])).to_list()
    ["it's &amp; ?a=1&copy=2"]
    """
    found = texts.filter(texts.str.contains("&", literal=True)).str.extract_all(_ENTITY)
    known = [each for each in found.explode().drop_nulls().unique() if each[1] == "#" or each[1:] in html5]
    return texts.str.replace_many(known, [html.unescape(each) for each in known]) if known else texts
