import csv
from dataclasses import replace

import polars as pl
import pytest

from torhid.errors import TorhidError
from torhid.labels import POSTS, draw_posts, draw_terms, read_sheet, write_sheet
from torhid.spreadsheet import write_xlsx


def fill(path, change=lambda rows: None, encoding="utf-8-sig", delimiter=","):
    """Label a CSV and save it as a spreadsheet would, with the ids rounded."""
    with path.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    for row in rows:
        row.update(label=" Relevant" if "river" in row["text"] else "irrelevant", id="1E+18")
    change(rows)
    with path.open("w", encoding=encoding, errors="replace", newline="") as file:
        writer = csv.DictWriter(file, rows[0], delimiter=delimiter)
        writer.writeheader()
        writer.writerows(rows)


def truth(archive):
    return {item: "river" in text for item, text in archive.read(["id", "text"]).iter_rows()}


@pytest.mark.parametrize(("encoding", "delimiter"), [("utf-8-sig", ","), ("cp1252", ";")])
def test_a_csv_comes_back_sorted_and_with_rounded_ids(task, archive, tmp_path, encoding, delimiter):
    path = write_sheet(task, archive, "cy", tmp_path / "cy.csv")
    assert "'=1+1" in path.read_text()
    fill(path, lambda rows: rows.sort(key=lambda row: row["text"]), encoding, delimiter)
    assert read_sheet(task, archive, "cy", path) == len(task)
    assert task.relevance(archive) == truth(archive)
    assert read_sheet(task, archive, "cy", path) == 0


def test_a_workbook_comes_back(task, archive, tmp_path):
    done = next(iter(task.sample))
    task.log("cy").record(done, "unsure")
    path = write_sheet(task, archive, "cy", tmp_path / "cy.xlsx")
    assert read_sheet(task, archive, "cy", path) == 0
    sheets = pl.read_excel(path, sheet_id=0, drop_empty_cols=False, infer_schema_length=0)
    assert "#flood" in sheets["codebook"]["text"]
    label = (
        pl.when(pl.col("text").str.contains("river")).then(pl.lit("relevant")).otherwise(pl.lit("irrelevant"))
    )
    write_xlsx(sheets | {"items": sheets["items"].with_columns(label=label, note=pl.lit("hm"))}, path)
    assert read_sheet(task, archive, "cy", path) == len(task) - 1
    assert task.relevance(archive) == {item: each for item, each in truth(archive).items() if item != done}
    assert set(task.answers(archive)["note"]) == {"", "hm"}


def test_terms_come_back(archive, tmp_path):
    task = draw_terms(tmp_path / "t", ["#flood1", "bow river", "@ann", "3"], "#flood")
    fill(path := write_sheet(task, archive, "cy", tmp_path / "cy.csv"))
    read_sheet(task, archive, "cy", path)
    assert task.relevance() == {"#flood1": False, "bow river": True, "@ann": False, "3": False}


def swap_japanese(rows):
    one, other = (row for row in rows if row["text"] in ("洪水です", "避難して"))
    one["text"], other["text"] = other["text"], one["text"]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda rows: rows[5].update(label="relevnt"), "row 7 .*'relevnt' is none of"),
        (lambda rows: rows[5].update(text="edited"), "row 7 .*not that of its id"),
        (swap_japanese, "not that of its id"),
        (lambda rows: rows.append(rows[0] | {"label": "unsure"}), "another answer"),
        (lambda rows: [row.pop("torhid_id") for row in rows], "'1E\\+18' is not in the task"),
        (lambda rows: [row.pop("label") for row in rows], "needs the columns"),
    ],
)
def test_a_wrong_row_records_nothing(task, archive, tmp_path, change, cause):
    fill(path := write_sheet(task, archive, "cy", tmp_path / "cy.csv"), change)
    with pytest.raises(TorhidError, match=cause):
        read_sheet(task, archive, "cy", path)
    assert not task.annotators


def test_answers_are_never_overwritten_by_accident(task, archive, tmp_path):
    fill(path := write_sheet(task, archive, "cy", tmp_path / "cy.csv"))
    with pytest.raises(TorhidError, match="may hold answers"):
        write_sheet(task, archive, "cy", path)
    task.log("cy").record(next(iter(task.sample)), "unsure")
    with pytest.raises(TorhidError, match="differs from 1 answers"):
        read_sheet(task, archive, "cy", path)
    assert read_sheet(task, archive, "cy", path, replace=True) == len(task)
    other = draw_posts(tmp_path / "other", archive, "#flood", scheme=replace(POSTS, codebook="No jokes."))
    with pytest.raises(TorhidError, match="another topic or scheme"):
        read_sheet(other, archive, "cy", path)
