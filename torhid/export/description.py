"""A topic's description as files: a table and a figure for each part, and the tables that may be shared."""

from __future__ import annotations

from collections.abc import Callable, Collection
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl
import polars.selectors as cs

from torhid.describe.description import Description
from torhid.describe.drivers import POSTS
from torhid.names import without_names

if TYPE_CHECKING:
    from matplotlib.axes import Axes

TABLES = (
    "subtopics",
    "over-time",
    "subtopics-over-time",
    "trends",
    "terms-over-time",
    "drivers",
    "to-collect",
    "comparison",
    "overlap",
)
NETWORK = "subtopic-network"


def figures(description: Description) -> dict[str, bytes]:
    """Draw each table that has something to show as an SVG file, without pyplot."""
    from torhid import plots
    from torhid.plots.description import fitted_svg
    from torhid.plots.network import network_svg

    tables = description.tables
    drawn: dict[str, Callable[..., Axes]] = {
        "subtopics": plots.plot_subtopics,
        "over-time": plots.plot_timeline,
        "subtopics-over-time": plots.plot_series,
        "trends": plots.plot_trends,
        "terms-over-time": plots.plot_series,
        "drivers": plots.plot_drivers,
        "to-collect": plots.plot_to_collect,
        "comparison": plots.plot_comparison,
    }
    svgs = {
        name: fitted_svg(partial(plot, tables[name]))
        for name, plot in drawn.items()
        if len(tables.get(name, ()))
    }
    # In a file that was collected by the seed, the topic's share is all of it.
    if "over-time" in svgs and not description.topic.is_saturated:
        svgs["share-over-time"] = fitted_svg(
            partial(plots.plot_timeline, tables["over-time"], measure="share")
        )
    return svgs | {NETWORK: network_svg(description.subtopics.network)}


def public_tables(results: Path, saved: Collection[str], terms: Collection[str]) -> dict[str, pl.DataFrame]:
    """Read those of a description's tables that were `saved`, without posts or accounts.

    `terms` are the topic's hashtags and keywords that are known to name nobody.
    """
    tables = {}
    for name in (file for file in map("{}.csv".format, TABLES) if file in saved):
        table = pl.read_csv(results / name, infer_schema_length=None, glob=False).drop(
            cs.starts_with("example_")
        )
        if name == "drivers.csv":
            rank = pl.format("{} {}", "kind", pl.int_range(1, pl.len() + 1).over("kind"))
            table = table.with_columns(name=pl.when(kind=POSTS).then("name").otherwise(rank))
        if name == "to-collect.csv":
            table = table.filter(pl.col("term").is_in(list(terms)))
        # People type these, and may type an account.
        tables[name] = table.with_columns(
            nameless(each) for each in table if each.name in ("subtopic", "series", "side")
        )
    return tables


def nameless(names: pl.Series) -> pl.Series:
    """Replace every account and link in a column of few different names."""
    return names.replace({name: without_names(name) for name in names.cast(pl.String).drop_nulls().unique()})
