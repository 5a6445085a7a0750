"""Labels that a user already has, in columns of their file of posts."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np
import polars as pl
import polars.selectors as cs

from torhid.archive import Archive
from torhid.errors import TorhidError
from torhid.labels import posts
from torhid.labels.scheme import KEYS, POSTS, UNSURE, Label, Scheme, spelling
from torhid.labels.task import Task, annotator_name
from torhid.labels.task_file import Place, check_size
from torhid.posts import SCHEMA
from torhid.readers.ids import MISSING

ROW = "torhid_row"
# "None" and "-" may well be labels.
_EMPTY = [cell for cell in MISSING if cell not in ("None", "-")]


def import_labels(
    task: Place,
    archive: Archive,
    about: str,
    columns: str | Iterable[str] | Mapping[str, str],
    *,
    meanings: Mapping[object, str] | None = None,
    scheme: Scheme | None = None,
) -> Task:
    """Make a task of the posts that have a label in these columns. Run again, it takes in what changed.

    Parameters
    ----------
    task, archive, about
        As for `draw_posts`.
    columns : name, list of names, or mapping of each name to its annotator
        One column for each annotator, who by default is named after it. An empty cell is no answer.
    meanings : mapping, optional
        The label that each value stands for, such as ``{1: "relevant", 0: "irrelevant"}``.
    scheme : Scheme, optional
        By default the labels are the values that the columns hold.
    """
    named = [columns] if isinstance(columns, str) else columns
    whose = named if isinstance(named, Mapping) else {column: column for column in named}
    if len(set(map(annotator_name, whose.values()))) < len(whose):
        raise TorhidError(f"Each column needs an annotator of its own, not {', '.join(whose.values())}.")
    table = labelled_cells(archive, list(whose))
    check_size(len(table))
    stands_for = {spelling(value): label for value, label in (meanings or {}).items()}
    values = pl.concat(table.select(list(whose)).get_columns()).drop_nulls().unique(maintain_order=True)
    meant = {value: stands_for.get(spelling(value), value) for value in values}
    scheme = scheme or _scheme_of(meant.values())
    if unknown := [value for value, label in meant.items() if not scheme.named(label)]:
        raise TorhidError(
            f"The columns hold {', '.join(map(repr, unknown[:10]))}, and the labels are "
            f"{', '.join(scheme.names)}. Say what each stands for, as in meanings={{'yes': 'relevant'}}."
        )
    labels = {value: scheme.named(label) for value, label in meant.items()}
    opened = Task.start(task, scheme, about, {"imported": True})
    # A post that the task has under an earlier id stays one item.
    items = {row: item for item, row in opened.rows(archive).items()}
    table = table.with_columns(id=pl.Series(map(items.get, table[ROW], table["id"])))
    opened.add(table["id"], table["text"])
    posts.remember(opened, archive)
    for column, annotator in whose.items():
        log = opened.log(annotator)
        given = {item: decision.label for item, decision in log.decisions.items()}
        cells = table.select("id", column).drop_nulls().iter_rows()
        log.record_all((item, labels[value], "") for item, value in cells if given.get(item) != labels[value])
    return opened


def labelled_cells(archive: Archive, columns: list[str]) -> pl.DataFrame:
    header = pl.concat([part.read(rows=np.arange(0)) for part in archive.parts], how="diagonal_relaxed")
    own = [name for name in header.columns if name not in SCHEMA]
    if absent := [column for column in columns if column not in own]:
        raise TorhidError(
            f"The posts have no column {absent[0]!r}. Their own columns: {', '.join(own) or 'none'}."
        )
    cells = pl.col(columns).cast(pl.String).str.strip_chars()
    parts = [
        part.read().select("id", "text", cs.by_name(columns, require_all=False)) for part in archive.parts
    ]
    labelled = (
        pl.concat(parts, how="diagonal_relaxed")
        .with_columns(pl.when(~cells.is_in(_EMPTY)).then(cells))
        .with_row_index(ROW)
        .filter(pl.any_horizontal(pl.col(columns).is_not_null()))
    )
    if labelled.is_empty():
        raise TorhidError(f"No post has a label in {', '.join(columns)}.")
    return labelled


def _scheme_of(labels: Iterable[str]) -> Scheme:
    names = sorted(set(map(spelling, labels)) - {UNSURE})
    if set(names) <= set(POSTS.names):
        return POSTS
    if len(names) > len(KEYS):
        raise TorhidError(
            f"The columns hold {len(names):,} different values, and a task has at most {len(KEYS)} labels."
        )
    return replace(POSTS, question="Which label fits?", labels=tuple(map(Label, names, KEYS)))
