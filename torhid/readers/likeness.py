"""What a column's cells look like, whatever it is called. Each function is given a sample of them."""

import polars as pl

from torhid.readers import ids
from torhid.readers.times import read_times
from torhid.text import UNSPACED

SAMPLE = 200
# Seconds, or finer units, since 1970.
_EPOCH = r"^1\d{9}(?:\d{3})*(?:\.\d+)?$"

_YEAR = r"(?:19|20)\d\d"
DATE = rf"\d[-/.年] ?\d\d?[-/.月] ?\d|\d:\d\d.*{_YEAR}|{_YEAR}.*\d:\d\d|\p{{L}}{{3}}.{{1,12}}\b{_YEAR}\b"
_WORDS = rf"(?:^|\s)\p{{L}}\S*\s+\S|\S\s+\p{{L}}|{UNSPACED}{{5}}"
_MISSING = frozenset(ids.MISSING)
_LONG_ID = r"^(?:\d{15,}(?:_\d+)?|at://\S+)$"


def sample(column: pl.Series) -> pl.Series:
    """Return the first filled cells, as text."""
    if column.dtype.is_nested() or column.dtype in (pl.Object, pl.Binary, pl.Duration):
        return pl.Series(dtype=pl.String)
    cells = column.drop_nulls().head(SAMPLE).cast(pl.String).to_list()
    return pl.Series([cell for cell in cells if cell not in _MISSING], dtype=pl.String)


def share(cells: pl.Series, pattern: str) -> float:
    """Return the share of cells that match."""
    return int(cells.str.contains(pattern).sum()) / max(1, len(cells))


def are_varied(cells: pl.Series) -> bool:
    """Say whether the cells are mostly distinct, unlike labels."""
    return 2 * cells.n_unique() > len(cells)


def are_times(cells: pl.Series, numbers_too: bool = False) -> bool:
    """Say whether most cells are dates. Bare numbers pass only with `numbers_too`."""
    if share(cells, f"{DATE}|{_EPOCH}" if numbers_too else DATE) < 0.8 or share(cells, r"(?s).{70}") > 0.2:
        return False
    few = cells.head(20)
    return any(read_times(few, order)[0].count() >= 0.8 * len(few) for order in ("dmy", "mdy"))


def are_clocks(cells: pl.Series) -> bool:
    """Say whether most cells are times of day. A workbook gives those a date in 1899."""
    return share(cells, r"^(?:1899\S+)?\s*\d\d?:\d\d(?::\d\d(?:\.\d+)?)? ?(?i:[ap]\.?m\.?)?\s*$") > 0.8


def are_ids(cells: pl.Series, pattern: str = _LONG_ID) -> bool:
    """Say whether the cells are the long ids that services give, and hardly repeat."""
    if share(cells, r"\d{9}|^at:") < 0.8:
        return False
    return share(ids.as_text(cells), pattern) >= 0.8 and cells.n_unique() > 0.8 * len(cells)


def are_serial(cells: pl.Series) -> bool:
    """Say whether the cells are distinct whole numbers, and too many for that to be chance."""
    return cells.n_unique() == len(cells) > 2 and share(cells, r"^\d+$") == 1


def wordiness(cells: pl.Series) -> float:
    """Return the mean length of the cells, counting only those that read as words or hold a hashtag."""
    is_json = cells.str.contains(r"""^[\[{]+["'{]""")
    worded = cells.filter(cells.str.contains(rf"{_WORDS}|(?:^|\s)#\p{{L}}") & ~is_json)
    return int(worded.str.len_bytes().sum()) / max(1, len(cells))


def are_posts(texts: pl.Series) -> bool:
    """Tell posts from notes and lists: they have several words, and are many or have hashtags or mentions."""
    worded = texts.filter(texts.str.contains(_WORDS))
    return 2 * len(worded) > len(texts) and (len(texts) >= 100 or share(worded, r"\B[#＃@]\p{L}") >= 0.2)
