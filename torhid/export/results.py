"""`save`: a topic as a folder of files."""

from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from torhid.describe.description import Description
from torhid.errors import TorhidError
from torhid.export import folder as folders
from torhid.export.description import NETWORK, figures
from torhid.export.gexf import write_gexf
from torhid.export.posts import write_posts
from torhid.export.pseudonyms import Pseudonyms, pseudonymous, pseudonymous_description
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
    description: Description | None = None,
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
    description : Description, optional
        From `Topic.describe`. Its tables and figures are written too, and each post gets its `subtopic`.
    """
    folder, inputs, named = Path(folder).expanduser(), topic.archive.origins, pseudonym_key is None
    if xlsx:
        check_sheet_rows(len(topic))
    if description is not None:
        description.subtopics.check_topic(topic)
    if pseudonym_key is not None:
        topic, study = pseudonymous(topic, pseudonym_key, keep_columns)
        description = description and pseudonymous_description(description, topic, pseudonym_key)
    elif keep_columns:
        raise TorhidError("Columns are left out only with pseudonyms. Ask for those, or name no columns.")
    else:
        study = record(topic, folder)
    described = {} if description is None else description.tables
    drawn = {} if description is None else figures(description)
    more = [
        *map("{}.csv".format, described),
        *map("{}.svg".format, drawn),
        *[f"{NETWORK}.gexf"] * bool(drawn),
    ]
    with folders.new_set(folder, [*_names(xlsx, named), *more], KIND, study, inputs) as new:
        tables = {"groups": _flat(topic.groups)}
        tables |= {name: _term_table(getattr(topic, name)) for name in TERM_TABLES}
        tables |= {name: _flat(table) for name, table in described.items()}
        for name, table in tables.items():
            write_csv(table, new / f"{name}.csv")
        # Drawing is Python's work and the posts are Polars', so the two can share the time.
        with ThreadPoolExecutor(1) as background:
            drawing = background.submit(_draw, topic, new, description, drawn)
            write_posts((topic if description is None else description.subtopics).post_batches(), new)
            drawing.result()
        if xlsx:
            posts = pl.read_parquet(new / "posts.parquet", glob=False)
            write_xlsx({"posts": posts, **tables}, new / "posts.xlsx")
        if named:
            topic.model.write(new / MODEL_FILE)
    return folder


def _draw(topic: FittedTopic, folder: Path, description: Description | None, drawn: dict[str, bytes]) -> None:
    from torhid.export.report import report_html
    from torhid.plots.network import network_svg

    write_gexf(topic.network, folder / "network.gexf")
    figure = network_svg(topic.network)
    for name, svg in {"network": figure, **drawn}.items():
        (folder / f"{name}.svg").write_bytes(svg)
    if description is not None:
        write_gexf(description.subtopics.network, folder / f"{NETWORK}.gexf")
    (folder / "report.html").write_text(report_html(topic, figure, description, drawn), "utf-8")


def _names(xlsx: bool, model: bool) -> list[str]:
    always = ["posts.parquet", "posts.csv", "network.gexf", "network.svg", "report.html", STUDY_FILE]
    return [
        *(f"{name}.csv" for name in ("groups", *TERM_TABLES)),
        *always,
        *["posts.xlsx"] * xlsx,
        *[MODEL_FILE] * model,
    ]


def _term_table(terms: "pd.DataFrame") -> pl.DataFrame:
    return _flat(terms).cast({"first_day": pl.Date, "last_day": pl.Date, "authors": pl.Int64})


def _flat(listed: "pd.DataFrame") -> pl.DataFrame:
    """Give each of a table's examples a column, and write its other lists with commas."""
    table: pl.DataFrame = pl.from_pandas(listed)
    lists = {
        name: pl.Series(listed[name].tolist(), dtype=pl.List(pl.String))
        for name in ("examples", "words", "hashtags")
        if name in listed
    }
    if (examples := lists.pop("examples", None)) is not None:
        columns = (examples.list.get(n, null_on_oob=True).alias(f"example_{n + 1}") for n in range(EXAMPLES))
        table = table.drop("examples").with_columns(columns)
    return table.with_columns(**{name: each.list.join(", ") for name, each in lists.items()})
