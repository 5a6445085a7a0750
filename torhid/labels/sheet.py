"""A task as a spreadsheet, out and back, for an annotator without Python."""

from __future__ import annotations

import re
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import orjson
import polars as pl
from xxhash import xxh3_64_hexdigest

from torhid import spreadsheet
from torhid.archive import Archive
from torhid.errors import TorhidError
from torhid.labels.items import items_for, order_for
from torhid.labels.log import MAX_NOTE
from torhid.labels.results import sheet_path
from torhid.labels.scheme import UNSURE
from torhid.labels.sheet_rows import sheet_rows
from torhid.labels.task import Task, annotator_name
from torhid.labels.task_file import Place

if TYPE_CHECKING:
    import pandas as pd

_FORM = re.compile(r"(?P<form>form-\w+)(?:-(?P<key>\w+) for (?P<owner>.+))?")
# Fewer rows could be in someone's order by chance.
_TELLING_ROWS = 8
_ROWS_NAMED = 200


class RowChange(NamedTuple):
    """What a row of a sheet would change. It `corrects` if it replaces a label or a note."""

    id: str
    text: str
    old_label: str
    label: str
    old_note: str
    note: str
    corrects: bool


def write_sheet(task: Task, archive: Archive, annotator: str, path: Place) -> Path:
    """Write the items that an annotator has yet to label, in their own order, to an xlsx or CSV file.

    The file holds posts' text, so keep it out of version control. It names the question, the labels and
    whose it is. An existing file, which may hold answers, is never replaced.
    """
    file, scheme, log = sheet_path(path), task.scheme, task.log(annotator)
    if file.exists():
        raise TorhidError(f"{file} exists and may hold answers. Read it back, or choose another name.")
    done, said = log.decisions, log.said
    items = [item for item in items_for(task, archive, log.annotator) if item.id not in done]
    if not items:
        raise TorhidError(f"{log.annotator} has labelled every item of {task.name}.")
    choices = [*scheme.names, UNSURE]
    question = f"{scheme.question} Topic: {task.about}. Labels: {', '.join(choices)}."
    form = f"{_form(task)}-{_key(log.annotator)} for {log.annotator}"
    rows = [
        {"text": item.text, "label": None, "note": said[item.id].note if item.id in said else None}
        | ({"examples": "\n".join(f"• {text}" for text in item.examples)} if scheme.unit == "term" else {})
        | {"question": question, "details": item.caption, "id": item.id, "form": form}
        for item in items
    ]
    table = pl.DataFrame(rows, dict.fromkeys(rows[0], pl.String))
    entries = [("Topic", task.about), ("Question", f"{scheme.question}\n{scheme.codebook}".strip())]
    entries += [*((label.name, label.meaning) for label in scheme.labels), (UNSURE, "You cannot tell.")]
    if file.suffix.lower() == ".csv":
        codebook = "\n".join(f"{entry}: {text}" for entry, text in entries)
        on_first_row = pl.when(pl.int_range(pl.len()) == 0).then(pl.lit(codebook))
        spreadsheet.write_csv(table.with_columns(codebook=on_first_row), file)
    else:
        sheets = {"items": table, "codebook": pl.DataFrame(entries, ["entry", "text"], orient="row")}
        spreadsheet.write_xlsx(sheets, file, {"label": choices})
    return file


def sheet_changes(task: Task, archive: Archive, annotator: str, path: Place) -> pd.DataFrame:
    """Show what `read_sheet` would record, and record nothing. The columns are those of `RowChange`."""
    import pandas as pd

    return pd.DataFrame(changes_in(task, archive, annotator, path), columns=RowChange._fields)


def read_sheet(task: Task, archive: Archive, annotator: str, path: Place, replace: bool = False) -> int:
    """Record the labels and notes in a sheet from `write_sheet`, and return how many rows were new.

    Rows may have been sorted, deleted or left blank. If any row is wrong, nothing is recorded.

    Parameters
    ----------
    replace : bool
        Let the sheet overrule answers that this annotator has already given.
    """
    changes = changes_in(task, archive, annotator, path)
    if not replace and (corrections := sum(change.corrects for change in changes)):
        raise TorhidError(
            f"{Path(path).name} differs from {corrections:,} answers that {annotator_name(annotator)} has "
            "already given. See them with sheet_changes, and take them with replace=True."
        )
    return record_changes(task, annotator, changes)


def record_changes(task: Task, annotator: str, changes: list[RowChange]) -> int:
    """Record these changes, and count them."""
    task.log(annotator).record_all((change.id, change.label, change.note) for change in changes)
    return len(changes)


def changes_in(task: Task, archive: Archive, annotator: str, path: Place) -> list[RowChange]:
    """Compare a sheet with its owner's answers so far. An empty cell takes nothing away."""
    file, log = Path(path).expanduser(), task.log(annotator)
    rows = sheet_rows(file)
    _check_whose(task, log.annotator, [row for _, row in rows], file)
    texts = {item.id: item.text for item in items_for(task, archive, log.annotator)}
    said, changes = log.said, []
    for item, (label, note) in _answers(task, texts, rows, file).items():
        old_label, old_note = (said[item].label, said[item].note) if item in said else ("", "")
        label, note = label or old_label, note or old_note
        if (label, note) != (old_label, old_note):
            corrects = old_label not in ("", label) or old_note not in ("", note)
            changes.append(RowChange(item, texts[item], old_label, label, old_note, note, corrects))
    return changes


def _check_whose(task: Task, annotator: str, rows: list[dict[str, str]], file: Path) -> None:
    forms = [found for cell in {row["form"] for row in rows} if (found := _FORM.fullmatch(cell.strip()))]
    if any(found["form"] != _form(task) for found in forms):
        raise TorhidError(f"Nothing was recorded: {file.name} was written for another topic or scheme.")
    owners = sorted({found["owner"] for found in forms if found["key"] not in (None, _key(annotator))})
    ids = [row["id"] for row in rows if row["id"] in task.sample]
    if not any(found["key"] for found in forms) and len(ids) >= _TELLING_ROWS:
        # A sheet that does not say whose it is still has its owner's order, unless it was sorted.
        owners = [name for name in task.annotators if (np.diff(order_for(name, ids)) == 1).all()]
    if others := [owner for owner in owners if owner != annotator]:
        raise TorhidError(
            f"Nothing was recorded: {file.name} was written for {' and '.join(others)}, not for {annotator}. "
            f"Read it under that name. If {annotator} is labelling too, write them a sheet of their own."
        )


def _answers(
    task: Task, texts: dict[str, str], rows: list[tuple[int, dict[str, str]]], file: Path
) -> dict[str, tuple[str, str]]:
    originals, problems = set(texts.values()), []
    answers: dict[str, tuple[str, str]] = {}
    for number, row in rows:
        item, text, typed, note = row["id"], row["text"], row["label"].strip(), row.get("note", "").strip()
        if not (typed or note) or item in task.removed:
            continue
        answer = task.scheme.named(typed), note
        if item not in texts:
            problem = f"its id {item!r} is not in the task {task.name}"
        elif not _FORM.fullmatch(row["form"].strip()):
            problem = "its form cell, which says whose sheet it is, has been changed"
        elif text != texts[item] and (text in originals or not _may_become(texts[item], text)):
            problem = "its text is not that of its id, as when a cell is edited or one column sorted alone"
        elif typed and not answer[0]:
            problem = f"{typed!r} is none of {', '.join(task.scheme.names)}, {UNSURE}"
        elif len(note) > MAX_NOTE:
            problem = f"its note has over {MAX_NOTE:,} characters"
        elif answers.setdefault(item, answer) != answer:
            problem = "its item has another answer in a row above"
        else:
            continue
        problems.append(f"row {number} of {file.name}: {problem}.")
    if problems:
        more = [f"and {len(problems) - _ROWS_NAMED:,} more."] * (len(problems) > _ROWS_NAMED)
        raise TorhidError(
            "\n".join(["Nothing was recorded. Mend these rows:", *problems[:_ROWS_NAMED], *more])
        )
    return answers


def _form(task: Task) -> str:
    meaning = orjson.dumps([task.about, task.scheme.meaning()], option=orjson.OPT_SORT_KEYS)
    return f"form-{xxh3_64_hexdigest(meaning)[:8]}"


def _key(annotator: str) -> str:
    # The name beside it does not survive a legacy encoding.
    return xxh3_64_hexdigest(annotator.encode())[:8]


def _may_become(written: str, returned: str) -> bool:
    """Whether a spreadsheet alone could have changed a text so."""
    # A short text with a digit may be taken for a number or a date. A legacy encoding loses other scripts.
    retyped = len(written) <= 20 and re.search(r"\d", written) and re.search(r"\d", returned)
    return bool(retyped and not re.search(r"[^\W\d]{4}", returned)) or _plain(written) == _plain(returned)


def _plain(text: str) -> str:
    return re.sub(r"_x000D_|[^0-9A-Za-z]", "", text).lower()
