"""Hashtag lists that a user copied from another tool, such as Hashtagify."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path

import polars as pl

from torhid.errors import TorhidError
from torhid.readers.delimited import read_table
from torhid.text import fold


def read_lists(path: str | PathLike[str], seeds: Sequence[str]) -> dict[str, list[str]]:
    """Read each seed's hashtags from a CSV file of `seed` and `hashtag`, with a row for each pair.

    Case and the sign do not matter. The hashtags come back folded, with their signs and without the seed.
    """
    file = Path(path).expanduser()
    if not file.is_file():
        raise TorhidError(f"There is no file of hashtag lists at {path}.")
    table = read_table(file).rename(str.lower)
    if not {"seed", "hashtag"} <= set(table.columns):
        raise TorhidError(
            f"{file.name} needs the columns seed and hashtag; it has {', '.join(table.columns)}."
        )
    pairs = table.select(_name(pl.col("seed", "hashtag"))).unique(maintain_order=True)
    lists = {}
    for seed in seeds:
        own = pairs.filter(pl.col("seed") == _name(pl.lit(seed)))
        if own.is_empty():
            raise TorhidError(
                f"{file.name} has no row for {seed}. For an empty list, give it one with no hashtag."
            )
        named = own.filter(pl.col("hashtag") != "", pl.col("hashtag") != pl.col("seed"))
        lists[seed] = ("#" + named["hashtag"]).to_list()
    return lists


def _name(written: pl.Expr) -> pl.Expr:
    return fold(written).str.strip_prefix("#")
