import os
import re
import signal
from pathlib import Path

import nbformat
import polars as pl
import pytest
from playwright.sync_api import expect
from widgets.lab import PATIENCE
from widgets.labelling import give_name, label

import torhid
from torhid.labels import Task, draw_posts, write_sheet

MARKUP = '<img src=x onerror="window.ran=1"><b>bold</b> $x^2$ &amp;'
CELL = """
import os, pathlib
import polars as pl
from torhid.archive import Archive
from torhid.labels import Scheme, draw_posts
from torhid.widgets import Labeller
pathlib.Path("kernel.pid").write_text(str(os.getpid()))
ids = [str(n) for n in range(12)]
archive = Archive.of(pl.DataFrame({{"id": ids, "text": [f"post {{n}} " + {markup!r} for n in ids]}}))
scheme = Scheme.of({markup!r}, {{"yes": {markup!r}, "no": ""}}, codebook={markup!r})
Labeller(draw_posts({name!r}, archive, {markup!r}, 10, scheme=scheme), archive, "Ana")
"""
pytestmark = pytest.mark.slow
expect.set_options(timeout=PATIENCE)


class Sitting:
    def __init__(self, lab, browser, name):
        self.lab, self.name = lab, name
        lab.write(f"{name}.ipynb", CELL.format(name=name, markup=MARKUP))
        self.page = lab.open(browser, f"{name}.ipynb")
        self.root, self.status = self.page.locator(".tl-root"), self.page.locator(".tl-status")
        lab.run_all(self.page)
        self.page.locator(".tl-text").click()

    def shown(self):
        return re.match(r"post (\d+)", self.page.locator(".tl-text").inner_text())[1]

    def press(self, key):
        item = self.shown()
        self.page.keyboard.press(key)
        expect(self.root).to_have_attribute("data-state", "ready")
        return item

    def saved(self):
        decisions = Task(self.lab.folder / "data" / "labeled" / self.name).log("ana").decisions
        return {item: (each.label, each.note) for item, each in decisions.items()}

    def signal(self, number):
        os.kill(int((self.lab.folder / "kernel.pid").read_text()), number)

    def cells(self):
        return self.page.evaluate(
            "jupyterapp.shell.currentWidget.model.toJSON().cells.map(cell => [cell.cell_type, cell.source])"
        )


@pytest.fixture
def sitting(lab, browser, request):
    return Sitting(lab, browser, request.node.name)


def test_keys_label_and_a_killed_kernel_loses_nothing(sitting):
    page, cells = sitting.page, sitting.cells()
    assert page.locator(".tl-text").inner_text().endswith(MARKUP)
    assert sitting.root.inner_text().count(MARKUP) == 5
    assert sitting.root.locator("img, mjx-container").count() == 0 and page.evaluate("window.ran") is None

    first, second = sitting.press("1"), sitting.press("2")
    page.keyboard.press("n")
    page.keyboard.type("a 12 zu")
    page.keyboard.press("Enter")
    third, fourth = sitting.press("u"), sitting.press("1")
    sitting.press("z")
    assert sitting.shown() == fourth
    sitting.press("ArrowLeft")
    expect(page.locator(".tl-note")).to_have_value("a 12 zu")
    sitting.press("ArrowLeft")
    assert sitting.press("1") == second
    sitting.press("End")
    expected = {first: ("yes", ""), second: ("yes", ""), third: ("unsure", "a 12 zu")}
    assert sitting.saved() == expected
    # In JupyterLab these add, cut and convert cells.
    for key in "abxmdd3":
        page.keyboard.press(key)
    assert sitting.cells() == cells

    sitting.signal(signal.SIGKILL)
    page.keyboard.press("1")
    expect(sitting.status).to_contain_text("not saved")
    assert sitting.shown() == fourth
    expect(page.locator(".tl-count")).to_have_text("3 of 10 done")
    page.locator(".jp-Dialog button.jp-mod-accept").click()
    page.keyboard.press("2")
    assert sitting.cells() == cells
    sitting.lab.wait_for_kernel(page)
    sitting.lab.run_all(page)
    expect(sitting.root).to_have_attribute("data-state", "ready")
    assert sitting.shown() == fourth and sitting.saved() == expected
    page.locator(".tl-choice", has_text="no").click()
    expect(page.locator(".tl-count")).to_have_text("4 of 10 done")
    fifth = sitting.press("1")
    assert sitting.saved() == expected | {fourth: ("no", ""), fifth: ("yes", "")}


def test_keys_count_only_for_the_item_on_show(sitting):
    page, first = sitting.page, sitting.shown()
    sitting.signal(signal.SIGSTOP)
    try:
        for key in "2111":
            page.keyboard.press(key)
        expect(sitting.status).to_contain_text("“no” is not saved")
        assert sitting.shown() == first and sitting.saved() == {}
    finally:
        sitting.signal(signal.SIGCONT)
    expect(sitting.status).to_contain_text("were ignored")
    assert sitting.saved() == {first: ("no", "")}

    page.wait_for_timeout(800)
    second = sitting.shown()
    for _ in range(3):
        page.keyboard.down("1")
        expect(sitting.root).to_have_attribute("data-state", "ready")
    page.keyboard.up("1")
    page.locator(".cm-content").first.click()
    expect(page.locator(".tl-hint")).to_be_visible()
    page.keyboard.press("2")
    expect(sitting.root).to_have_attribute("data-state", "ready")
    assert sitting.saved() == {first: ("no", ""), second: ("yes", "")}


def test_a_double_click_is_one_answer_and_early_letters_are_a_note(sitting):
    page, first = sitting.page, sitting.shown()
    page.locator(".tl-choice", has_text="yes").dblclick(delay=150)
    expect(sitting.root).to_have_attribute("data-state", "ready")
    second = sitting.shown()
    sitting.signal(signal.SIGSTOP)
    try:
        page.keyboard.type("2nunz")
    finally:
        sitting.signal(signal.SIGCONT)
    expect(page.locator(".tl-count")).to_have_text("2 of 10 done")
    page.keyboard.type("ip 1\n")
    third = sitting.press("1")
    assert sitting.saved() == {first: ("yes", ""), second: ("no", ""), third: ("yes", "unzip 1")}

    for _ in range(6):
        sitting.press("1")
    last = sitting.shown()
    page.keyboard.type("2nuz\n")
    expect(sitting.status).to_contain_text("with a note")
    assert len(sitting.saved()) == 10 and sitting.saved()[last] == ("no", "uz")


def start_notebook(lab, browser, name, **parameters):
    notebook = nbformat.read(Path(__file__).parents[2] / "notebooks" / "03_label.ipynb", 4)
    notebook.cells[1].source += "".join(f"\n{key} = {value!r}" for key, value in parameters.items())
    nbformat.write(notebook, lab.folder / name)
    page = lab.open(browser, name)
    lab.run_all(page)
    return page


def test_two_tabs_on_one_notebook_keep_their_own_names(lab, browser):
    ana = start_notebook(lab, browser, "two.ipynb", task_name="two")
    give_name(ana, "Ana")
    label(ana, "1", done=1)
    lab.wait_for_kernel(ana)
    ana.evaluate("jupyterapp.shell.currentWidget.context.save()")

    ben = lab.open(browser, "two.ipynb")
    give_name(ben, "Ben")
    label(ben, "2", done=1)
    lab.run_all(ben)
    expect(ben.locator(".tl-status")).to_have_text("")
    label(ben, "2", done=2)
    lab.wait_for_kernel(ben)
    ben.evaluate("jupyterapp.shell.currentWidget.context.save()")

    # "Reload from Disk" brings Ben's widget into Ana's tab.
    ana.evaluate("jupyterapp.shell.currentWidget.context.revert()")
    expect(ana.locator(".tl-status")).to_have_text("")
    label(ana, "1", done=2)
    ana.reload()
    label(ana, "1", done=3)
    lab.run_all(ana)
    expect(ana.locator(".tl-status")).to_have_text("")
    label(ana, "1", done=4)
    expect(ana.locator(".tl-who")).to_have_text("Ana")
    expect(ben.locator(".tl-who")).to_have_text("Ben")
    given = Task(lab.folder / "data" / "labeled" / "two").answers(torhid.sample())
    assert given.value_counts(["annotator", "label"]).to_dict() == {
        ("ana", "relevant"): 4,
        ("ben", "irrelevant"): 2,
    }


def test_a_corrected_sheet_is_taken_after_a_look(lab, browser):
    task = draw_posts(lab.folder / "data" / "labeled" / "sheet", torhid.sample(), "#preterm", 3)
    path = write_sheet(task, torhid.sample(), "Cy", lab.folder / "cy.csv")
    rows = pl.read_csv(path).with_columns(
        label=pl.Series(["irrelevant", None, None]), note=pl.Series([None, "<b>hm", None])
    )
    rows.write_csv(path)
    task.log("cy").record(rows["id"][0], "relevant")
    page = start_notebook(
        lab, browser, "sheet.ipynb", task_name="sheet", size=3, sheet="cy.csv", annotator="Cy"
    )
    changes = page.locator(".widget-vbox")
    expect(changes).to_contain_text(re.compile("corrects 1 of.*relevant.*irrelevant.*<b>hm", re.DOTALL))
    assert [each.label for each in task.log("cy").said.values()] == ["relevant"]
    page.get_by_role("button", name="Take all the changes").click()
    expect(changes).to_contain_text("Recorded 2 rows")
    assert {(each.label, each.note) for each in task.log("cy").said.values()} == {
        ("irrelevant", ""),
        ("", "<b>hm"),
    }
