"""A task's labels and notes beside the posts or terms that they are about."""

from __future__ import annotations

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

import polars as pl

from torhid import spreadsheet
from torhid.archive import Archive
from torhid.archive.archive import to_pandas
from torhid.atomic import replacing
from torhid.errors import TorhidError
from torhid.labels.posts import as_rows
from torhid.labels.task import Task
from torhid.labels.task_file import Place
from torhid.posts import SCHEMA
from torhid.study_folder import numbered
from torhid.topic.model import free_name

if TYPE_CHECKING:
    import pandas as pd


def table(task: Task, archive: Archive) -> pd.DataFrame:
    """Return each item with its outcome and everyone's answers.

    Returns
    -------
    DataFrame
        `text` and `label` (empty until someone answers, and "disputed" until settled); ``label_NAME`` and
        ``note_NAME`` for each annotator and for ``settled``; then each post's id, time, author and the
        columns of the user's own file. Posts are in that file's order.
    """
    return to_pandas(_table(task, archive))


def write_table(task: Task, archive: Archive, path: Place) -> Path:
    """Write the `table` as an xlsx or CSV file, and return its path.

    If a different file has that name, it may have been worked on, so the new one gets a number.
    """
    asked = sheet_path(path)
    with TemporaryDirectory() as scratch:
        draft = Path(scratch, asked.name)
        if asked.suffix.lower() == ".csv":
            spreadsheet.write_csv(_table(task, archive), draft)
        else:
            spreadsheet.write_xlsx({"labels": _table(task, archive)}, draft)
        content = draft.read_bytes()
    files = map(asked.with_stem, numbered(asked.stem))
    file = next(each for each in files if not each.exists() or each.read_bytes() == content)
    if not file.exists():
        with replacing(file) as new:
            new.write(content)
    return file


def sheet_path(path: Place) -> Path:
    """Check the name of a spreadsheet to write, and make its folder."""
    file = Path(path).expanduser()
    if file.suffix.lower() not in (".xlsx", ".csv"):
        raise TorhidError(f"Name the sheet with .xlsx or .csv at the end, not {file.name}.")
    file.parent.mkdir(parents=True, exist_ok=True)
    return file


def _table(task: Task, archive: Archive) -> pl.DataFrame:
    if task.scheme.unit == "post":
        rows = dict(sorted(task.rows(archive).items(), key=lambda found: found[1]))
        items, about = list(rows), archive.read(rows=as_rows(rows))
        about = about.drop(SCHEMA.keys() - {"id", "text", "created_at", "author"})
    else:
        items = task.items
        about = pl.DataFrame({"text": items})
    outcomes = {item: label or "disputed" for item, label in task.outcomes().items()}
    columns = {"label": list(map(outcomes.get, items))}
    for log in (*map(task.log, task.annotators), task.settlements()):
        if said := log.said:
            for part in ("label", "note"):
                columns[f"{part}_{log.annotator}"] = [
                    getattr(said.get(item), part, None) or None for item in items
                ]
    answers = pl.DataFrame(columns, dict.fromkeys(columns, pl.String))
    about = about.rename(
        {name: free_name(name, [*about.columns, *columns]) for name in columns if name in about}
    )
    return about.hstack(answers).select("text", *columns, pl.exclude("text", *columns))
