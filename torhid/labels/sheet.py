"""A task as a spreadsheet, out and back, for an annotator without Python."""

import re
from pathlib import Path

import orjson
import polars as pl
from xxhash import xxh3_64_hexdigest

from torhid import spreadsheet
from torhid.archive import Archive
from torhid.errors import TorhidError
from torhid.labels.items import items_for
from torhid.labels.scheme import UNSURE
from torhid.labels.task import Place, Task

_NEEDED = ("text", "label", "id", "form")


def write_sheet(task: Task, archive: Archive, annotator: str, path: Place) -> Path:
    """Write the items that an annotator has yet to label, in their own order, to an xlsx or CSV file.

    The file holds posts' text, so keep it out of version control. An xlsx file also has a drop-down list of
    the labels and a sheet with the codebook. An existing file, which may hold answers, is never replaced.
    """
    file, scheme, log = Path(path).expanduser(), task.scheme, task.log(annotator)
    if file.suffix.lower() not in (".xlsx", ".csv"):
        raise TorhidError(f"Name the sheet with .xlsx or .csv at the end, not {file.name}.")
    if file.exists():
        raise TorhidError(f"{file} exists and may hold answers. Read it back, or choose another name.")
    done = log.decisions
    items = [item for item in items_for(task, archive, log.annotator) if item.id not in done]
    if not items:
        raise TorhidError(f"{log.annotator} has labelled every item of {task.name}.")
    table = pl.DataFrame(
        {"text": item.text, "label": None, "note": None, "details": item.caption, "id": item.id}
        | ({"examples": "\n".join(item.examples)} if scheme.unit == "term" else {})
        for item in items
    ).with_columns(pl.col("label", "note").cast(pl.String), form=pl.lit(_form(task)))
    file.parent.mkdir(parents=True, exist_ok=True)
    if file.suffix.lower() == ".csv":
        spreadsheet.write_csv(table, file)
        return file
    entries = [("Topic", task.about), ("Question", f"{scheme.question}\n{scheme.codebook}".strip())]
    entries += [*((label.name, label.meaning) for label in scheme.labels), (UNSURE, "You cannot tell.")]
    codebook = pl.DataFrame(entries, ["entry", "text"], orient="row")
    spreadsheet.write_xlsx({"items": table, "codebook": codebook}, file, {"label": [*scheme.names, UNSURE]})
    return file


def read_sheet(task: Task, archive: Archive, annotator: str, path: Place, replace: bool = False) -> int:
    """Record the labels in a sheet from `write_sheet`, and return how many were new.

    Rows may have been sorted, deleted or left blank. If any row is wrong, nothing is recorded.

    Parameters
    ----------
    replace : bool
        Let the sheet overrule answers that this annotator has already given.
    """
    file, log = Path(path).expanduser(), task.log(annotator)
    texts = {item.id: item.text for item in items_for(task, archive, log.annotator)}
    originals, form = set(texts.values()), _form(task)
    labels = {name.casefold(): name for name in (*task.scheme.names, UNSURE)}
    answers: dict[str, tuple[str, str]] = {}
    for number, row in enumerate(_rows(file), 2):
        item, text, typed = row["id"], row["text"], row["label"].strip()
        if not typed:
            continue
        answer = labels.get(typed.casefold(), ""), row.get("note", "").strip()
        if item not in texts:
            problem = f"its id {item!r} is not in the task {task.name}"
        elif row["form"] != form:
            problem = "it was written for another topic or scheme"
        elif text != texts[item] and (text in originals or _plain(text) != _plain(texts[item])):
            problem = "its text is not that of its id, as when a cell is edited or one column sorted alone"
        elif not answer[0]:
            problem = f"{typed!r} is none of {', '.join(labels.values())}"
        elif answers.setdefault(item, answer) != answer:
            problem = "its item has another answer in a row above"
        else:
            continue
        raise TorhidError(f"Nothing was recorded, because of row {number} of {file.name}: {problem}.")
    given = {item: (decision.label, decision.note) for item, decision in log.decisions.items()}
    new = {item: answer for item, answer in answers.items() if given.get(item) != answer}
    if not replace and (clashes := len(new.keys() & given.keys())):
        raise TorhidError(
            f"{file.name} differs from {clashes:,} answers that {log.annotator} has already given. If it is "
            "someone else's sheet, pass their name; if it is a correction, pass replace=True."
        )
    if new:
        log.record_all((item, *answer) for item, answer in new.items())
    return len(new)


def _form(task: Task) -> str:
    meaning = orjson.dumps([task.about, task.scheme.meaning()], option=orjson.OPT_SORT_KEYS)
    return f"form-{xxh3_64_hexdigest(meaning)[:8]}"


def _plain(text: str) -> str:
    # Saving in a legacy encoding turns other characters into question marks, and changes line ends.
    return re.sub(r"[^0-9A-Za-z]", "", text)


def _rows(file: Path) -> list[dict[str, str]]:
    from torhid.readers.delimited import read_table
    from torhid.readers.options import Reading
    from torhid.readers.sheets import workbook_tables

    if not file.is_file() or not file.stat().st_size:
        raise TorhidError(f"There is no sheet at {file}, or it is empty.")
    is_text = file.suffix.lower() in (".csv", ".tsv")
    for table in [read_table(file)] if is_text else workbook_tables(file.read_bytes(), Reading(str(file))):
        cells = spreadsheet.restore(table.rename(str.lower))
        if set(_NEEDED) <= set(cells.columns):
            return cells.cast(pl.String).fill_null("").to_dicts()
    raise TorhidError(f"{file.name} needs the columns that write_sheet gave it: {', '.join(_NEEDED)}.")
