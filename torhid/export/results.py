"""`save`: a topic as a folder of files."""

from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from torhid.errors import TorhidError
from torhid.export import folder as folders
from torhid.export.gexf import write_gexf
from torhid.export.posts import write_posts
from torhid.export.pseudonyms import Pseudonyms, pseudonymous
from torhid.spreadsheet import check_sheet_rows, write_csv, write_xlsx
from torhid.topic import FittedTopic
from torhid.topic.model import MODEL_FILE
from torhid.topic.study import STUDY_FILE, record
from torhid.topic.tally import EXAMPLES

if TYPE_CHECKING:
    import pandas as pd

KIND = "results"
TERM_TABLES = ("hashtags", "keywords", "broader")


def check_folder(
    folder: str | PathLike[str],
    inputs: Iterable[str] = (),
    *,
    xlsx: bool = False,
    pseudonym_key: str | None = None,
) -> None:
    """Refuse now what `save` would refuse after the work is done. `inputs` are the files to be read."""
    if pseudonym_key is not None:
        Pseudonyms(pseudonym_key)
    folders.check(Path(folder).expanduser(), _names(xlsx, pseudonym_key is None), KIND, inputs)


def save(
    topic: FittedTopic,
    folder: str | PathLike[str],
    *,
    xlsx: bool = False,
    pseudonym_key: str | None = None,
    keep_columns: Sequence[str] = (),
) -> Path:
    """Write a topic's tables, network, report, study file and model, and return the folder.

    Earlier results there are replaced once the new set is complete. Other files are never touched.

    Parameters
    ----------
    topic : Topic
    folder : path
    xlsx : bool
        Write ``posts.xlsx`` too, with the posts, the groups and the terms.
    pseudonym_key : str, optional
        A secret of 16 characters or more, which is never stored. With it, authors and mentions are
        replaced in every file, and the model and the input's extra columns are left out.
    keep_columns : list of str
        Extra columns to keep in spite of `pseudonym_key`.
    """
    folder, inputs, named = Path(folder).expanduser(), topic.archive.origins, pseudonym_key is None
    if xlsx:
        check_sheet_rows(len(topic))
    if pseudonym_key is not None:
        topic, study = pseudonymous(topic, pseudonym_key, keep_columns)
    elif keep_columns:
        raise TorhidError("Columns are left out only with pseudonyms. Ask for those, or name no columns.")
    else:
        study = record(topic, folder)
    with folders.replacing(folder, _names(xlsx, named), KIND, study, inputs) as new:
        tables = {"groups": _with_examples(topic.groups)}
        tables |= {name: _term_table(getattr(topic, name)) for name in TERM_TABLES}
        for name, table in tables.items():
            write_csv(table, new / f"{name}.csv")
        # Drawing is Python's work and the posts are Polars', so the two can share the time.
        with ThreadPoolExecutor(1) as background:
            drawn = background.submit(_draw, topic, new)
            write_posts(topic.post_batches(), new)
            drawn.result()
        if xlsx:
            posts = pl.read_parquet(new / "posts.parquet", glob=False)
            write_xlsx({"posts": posts, **tables}, new / "posts.xlsx")
        if named:
            topic.model.write(new / MODEL_FILE)
    return folder


def _draw(topic: FittedTopic, folder: Path) -> None:
    from torhid.export.report import report_html
    from torhid.plots.network import network_svg

    write_gexf(topic.network, folder / "network.gexf")
    figure = network_svg(topic.network)
    (folder / "network.svg").write_bytes(figure)
    (folder / "report.html").write_text(report_html(topic, figure), "utf-8")


def _names(xlsx: bool, model: bool) -> list[str]:
    always = ["posts.parquet", "posts.csv", "network.gexf", "network.svg", "report.html", STUDY_FILE]
    return [
        *(f"{name}.csv" for name in ("groups", *TERM_TABLES)),
        *always,
        *["posts.xlsx"] * xlsx,
        *[MODEL_FILE] * model,
    ]


def _term_table(terms: "pd.DataFrame") -> pl.DataFrame:
    return _with_examples(terms).cast({"first_day": pl.Date, "last_day": pl.Date, "authors": pl.Int64})


def _with_examples(listed: "pd.DataFrame") -> pl.DataFrame:
    """Give each of a table's examples a column."""
    table: pl.DataFrame = pl.from_pandas(listed)
    examples = pl.col("examples").cast(pl.List(pl.String)) if len(table) else pl.lit([], pl.List(pl.String))
    columns = (examples.list.get(n, null_on_oob=True).alias(f"example_{n + 1}") for n in range(EXAMPLES))
    return table.with_columns(columns).drop("examples")
