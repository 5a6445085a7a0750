"""``report.html``: a topic on one page that needs nothing else and runs no script."""

from __future__ import annotations

from base64 import b64encode
from collections.abc import Mapping
from functools import partial
from importlib.metadata import version
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl
from jinja2 import Environment, PackageLoader, StrictUndefined

from torhid.describe.description import Description
from torhid.export.description import figures
from torhid.hashing import shuffle_keys
from torhid.plots.network import network_svg
from torhid.plots.style import svg_of
from torhid.plots.timeline import plot_timeline, posts_over_time
from torhid.tokens import Mask, Rows
from torhid.topic.model import request_record
from torhid.topic.study import changed_settings, paths_of
from torhid.topic.whereabouts import without_folders

if TYPE_CHECKING:
    import pandas as pd

    from torhid.topic import FittedTopic

MAX_TERMS = 50
SAMPLE = 12
_TIMELINE_FRAME = (8, 2.7), (0.095, 0.17, 0.88, 0.72)


def report_html(
    topic: FittedTopic,
    network: bytes | None = None,
    description: Description | None = None,
    drawn: Mapping[str, bytes] | None = None,
) -> str:
    """Write a topic's report, with its `description` if one is given.

    `network` is its `network_svg` and `drawn` are the description's figures, if they are at hand.

    Examples
    --------
    >>> import torhid
    >>> "<h1>#preterm</h1>" in report_html(torhid.expand("#preterm", torhid.sample()))
    True
    """
    environment = Environment(
        loader=PackageLoader("torhid.export", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["number"] = lambda value: "" if value is None else f"{value:,.0f}"
    environment.filters["percent"] = "{:.1%}".format
    template = environment.get_template("report.html.jinja")
    archive, counts = topic.archive, posts_over_time(topic)
    tables = {"hashtags": topic.hashtags, "broader": topic.broader, "keywords": topic.keywords}
    offered = {each.name: each.default for each in topic.settings.offered()}
    timeline = None if counts.empty else svg_of(partial(plot_timeline, counts), *_TIMELINE_FRAME)
    return template.render(
        topic=topic,
        asked=request_record(topic.request),
        settings=offered | changed_settings(topic),
        versions={"torhid": version("torhid"), **topic.finding.versions},
        files=[path.name for path in paths_of(archive)],
        span=archive.read(["created_at"]).select(first=pl.all().min(), last=pl.all().max()).row(0),
        notices=without_folders(topic.notices, archive.origins),
        reading=without_folders(archive.notices, archive.origins),
        groups=records(topic.groups),
        seed_posts=int((topic.kept & topic.seeded).sum()),
        network=_data_uri(network or network_svg(topic.network)),
        timeline=timeline and _data_uri(timeline),
        terms={name: (records(table.head(MAX_TERMS)), len(table)) for name, table in tables.items()},
        samples={name: records(posts) for name, posts in samples(topic, SAMPLE).items()},
        **({"described": None} if description is None else _described(description, drawn)),
    )


def _described(description: Description, drawn: Mapping[str, bytes] | None) -> dict[str, Any]:
    tables = description.tables
    return {
        "described": {name: records(table) for name, table in tables.items() if "time" not in name},
        "notes": {name: table.attrs["note"] for name, table in tables.items()},
        "dominant": tables["drivers"].attrs["dominant"],
        "figures": {name: _data_uri(svg) for name, svg in (drawn or figures(description)).items()},
        "query": description.query,
    }


def samples(topic: FittedTopic, size: int) -> dict[str, pd.DataFrame]:
    """Draw ``added`` and ``left_out`` posts at random, and the ``near_misses`` just under the cut-off."""
    left_out = ~topic.kept
    keys = shuffle_keys(topic.archive.hashes, topic.request.random_state)
    near = left_out & (topic.scores > 0)
    if near.sum() > size:
        near &= topic.scores >= np.partition(topic.scores[near], -size)[-size]
    drawn = {
        "added": _least(keys, topic.kept & ~topic.seeded, size),
        "near_misses": _least(keys, near, size),
        "left_out": _least(keys, left_out, size),
    }
    # One pass over the archive serves all three.
    posts = topic.judged(np.concatenate(list(drawn.values())))
    names = np.repeat(list(drawn), [len(rows) for rows in drawn.values()])
    return {name: posts[names == name] for name in drawn}


def records(table: pd.DataFrame) -> list[dict[Any, Any]]:
    """Return a table's rows, with None for each missing value."""
    return table.astype(object).where(table.notna(), None).to_dict("records")


def _least(keys: np.typing.NDArray[np.uint64], among: Mask, count: int) -> Rows:
    rows = np.flatnonzero(among)
    if len(rows) > count:
        rows = rows[np.argpartition(keys[rows], count)[:count]]
    return rows[np.argsort(keys[rows])]


def _data_uri(svg: bytes) -> str:
    return f"data:image/svg+xml;base64,{b64encode(svg).decode()}"
