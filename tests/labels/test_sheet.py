import csv
import zipfile
from dataclasses import replace

import polars as pl
import pytest
from xlsxwriter import Workbook

from torhid.archive import Archive
from torhid.errors import TorhidError
from torhid.labels import POSTS, Scheme, draw_posts, draw_terms, read_sheet, sheet_changes, write_sheet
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


@pytest.mark.parametrize("owner", ["Cy", "小明"])
def test_a_sheet_is_refused_under_another_name(task, archive, tmp_path, owner):
    fill(path := write_sheet(task, archive, owner, tmp_path / "sheet.csv"))
    with pytest.raises(TorhidError, match=f"written for {owner.lower()}, not for dee"):
        read_sheet(task, archive, "Dee", path)
    assert not task.annotators
    fill(path, encoding="cp1252")
    assert read_sheet(task, archive, owner, path) == len(task)


def test_every_bad_row_is_named_at_once(task, archive, tmp_path):
    def spoil(rows):
        rows[1]["label"], rows[4]["text"], rows[8]["note"] = "yes", "edited", "x" * 5_001
        rows.insert(3, dict.fromkeys(rows[0], ""))

    fill(path := write_sheet(task, archive, "cy", tmp_path / "cy.csv"), spoil)
    with pytest.raises(TorhidError) as refusal:
        read_sheet(task, archive, "cy", path)
    assert [line.split()[1] for line in str(refusal.value).splitlines()[1:]] == ["3", "7", "11"]


def test_a_note_with_no_label_is_kept_and_a_correction_is_shown_first(task, archive, tmp_path):
    path = write_sheet(task, archive, "cy", tmp_path / "cy.csv")
    fill(path, lambda rows: [rows[0].update(label="", note="no idea"), rows[1].update(label="relevant")])
    assert read_sheet(task, archive, "cy", path) == len(task)
    [noted] = task.answers(archive).query("label.isna()").to_dict("records")
    assert noted["note"] == "no idea" and noted["id"] not in task.outcomes()
    assert pl.read_csv(write_sheet(task, archive, "cy", tmp_path / "rest.csv"))["note"].to_list() == [
        "no idea"
    ]

    fill(path, lambda rows: [rows[0].update(label="unsure", note=""), rows[1].update(label="unsure")])
    changes = sheet_changes(task, archive, "cy", path)[["old_label", "label", "note", "corrects"]]
    assert changes.to_numpy().tolist() == [["", "unsure", "no idea", False], ["relevant", "unsure", "", True]]
    assert "unsure" not in task.outcomes().values()


def test_a_csv_names_the_question_and_a_workbook_wraps_the_examples(task, archive, tmp_path):
    sheet = pl.read_csv(write_sheet(task, archive, "cy", tmp_path / "cy.csv"))
    assert set(sheet["question"]) == {
        f"{POSTS.question} Topic: #flood. Labels: relevant, irrelevant, unsure."
    }
    assert POSTS.labels[0].meaning in sheet["codebook"][0]
    path = write_sheet(draw_terms(tmp_path / "t", ["#flood1"], "#flood"), archive, "cy", tmp_path / "t.xlsx")
    assert pl.read_excel(path)["examples"][0].count("• post") == 5
    book = zipfile.ZipFile(path)
    assert b'<col min="4" max="5" width="80' in book.read("xl/worksheets/sheet1.xml")
    assert b'<row r="2" ht="75"' in book.read("xl/worksheets/sheet1.xml")
    assert b'wrapText="1"' in book.read("xl/styles.xml")


def as_text(name, encoding, above=(), **dialect):
    def save(folder, rows):
        with (folder / name).open("w", encoding=encoding, errors="replace", newline="") as file:
            csv.writer(file, **dialect).writerows([*above, *rows])
        return folder / name

    return save


def as_workbook(tabs=(), above=(), blank_rows=0):
    def save(folder, rows):
        with Workbook(
            folder / "back.xlsx", {"strings_to_numbers": True, "strings_to_formulas": False}
        ) as book:
            for tab in tabs:
                book.add_worksheet(tab).write_row(1, 1, ["This document was exported.", "text"])
            sheet, style = book.add_worksheet("items"), book.add_format({"font_name": "Arial"})
            for number, row in enumerate([*above, *rows, *[[""] * 26] * blank_rows]):
                sheet.write_row(number, 0, [True if cell == "TRUE" else cell for cell in row], style)
        return folder / "back.xlsx"

    return save


SAVED_BY = {
    "Excel, CSV UTF-8": as_text("back.csv", "utf-8-sig"),
    "Excel, CSV in Europe": as_text("back.csv", "cp1252", delimiter=";"),
    "Excel, Unicode text": as_text("back.txt", "utf-16", delimiter="\t"),
    "Excel, Macintosh CSV": as_text("back.csv", "mac-roman", lineterminator="\r", quoting=csv.QUOTE_ALL),
    "Excel, workbook": as_workbook(),
    "Numbers, CSV with the table's name": as_text("back.csv", "utf-8", above=[["Table 1"]]),
    "Numbers, workbook": as_workbook(tabs=["Export Summary"], above=[["Table 1"]]),
    "Google Sheets, CSV": as_text("back - items.csv", "utf-8"),
    "Google Sheets, TSV": as_text("back - items.tsv", "utf-8", delimiter="\t"),
    "Google Sheets, workbook": as_workbook(blank_rows=970),
}


@pytest.mark.parametrize("program", SAVED_BY)
def test_a_sheet_comes_back_as_each_program_saves_it(tmp_path, archive, program):
    posts = pl.DataFrame({"id": ["007", "1e5"], "text": ["0012", "true"]})
    archive = Archive.of(pl.concat([archive.read(["id", "text"]), posts]))
    task = draw_posts(tmp_path / "t", archive, "#flood", scheme=Scheme.of("How sure?", ["1", "2", "true"]))
    with write_sheet(task, archive, "Zoë", tmp_path / "out.csv").open(
        encoding="utf-8-sig", newline=""
    ) as file:
        header, *rows = csv.reader(file)
    wanted = {}
    for number, row in enumerate(rows):
        label = ["1", "2", "TRUE"][number % 3]
        row[:3] = {"0012": "12", "true": "TRUE"}.get(row[0], row[0].removeprefix("'")), label, "12"
        wanted[row[-1].removeprefix("id:")] = (label.lower(), "12")
    path = SAVED_BY[program](tmp_path, [header, *sorted(rows), [""] * len(header)])
    assert read_sheet(task, archive, "zoë", path) == len(archive)
    assert {item: (each.label, each.note) for item, each in task.log("zoë").decisions.items()} == wanted


def test_numbers_own_format_gets_advice(task, archive, tmp_path):
    with pytest.raises(TorhidError, match="Export To, Excel"):
        read_sheet(task, archive, "cy", tmp_path / "cy.numbers")
