from pathlib import Path

import papermill
import polars as pl
import pytest
from widgets.asking import ask

import torhid
from torhid import datasets
from torhid.archive.store import Store
from torhid.labels import Task
from torhid.widgets import Explorer

NOTEBOOKS = Path(__file__).parents[2] / "notebooks"
pytestmark = pytest.mark.slow


@pytest.fixture
def run(tmp_path):
    def run(name, **parameters):
        done = papermill.execute_notebook(
            NOTEBOOKS / name, tmp_path / "out.ipynb", parameters, cwd=tmp_path, progress_bar=False
        )
        outputs = [output for cell in done.cells for output in cell.get("outputs", [])]
        texts = [output.get("text") or output["data"]["text/plain"] for output in outputs]
        return " ".join(" ".join(texts).split())

    return run


def test_the_labelling_notebook_starts_a_task_and_labels_nothing(run, tmp_path):
    assert "not labelled 200" in run("03_label.ipynb")
    assert Task(tmp_path / "data" / "labeled" / "sample-preterm-posts").annotators == []


def test_the_labelling_notebook_settles_terms(run, tmp_path):
    asked = {"unit": "term", "task_name": "terms", "methods": ["cooccurrence"], "top": 4, "annotator": "ana"}
    assert "Wrote ana.xlsx" in run("03_label.ipynb", **asked, sheet="ana.xlsx")
    task = Task(tmp_path / "data" / "labeled" / "terms")
    for name, labels in (
        ("ana", ["relevant", "neutral"] * 2),
        ("ben", ["relevant", "neutral", "neutral", "neutral"]),
    ):
        task.log(name).record_all(zip(task.sample, labels, [""] * 4, strict=True))
    shown = run("03_label.ipynb", **asked, settled_by="both")
    assert "Cohen's kappa ana, ben 4 0.75 0.50" in shown and "Settler of terms for both: 0 of 1" in shown


def test_the_audit_notebook_reports_on_a_saved_study(run, tmp_path):
    corpus = datasets.sample_corpus()
    store = Store(tmp_path / "sample", create=True)
    store.add(corpus.archive.read())
    torhid.expand("#preterm", torhid.read(store.folder), "cooccurrence").save(tmp_path / "saved")
    asked = {"study": "saved", "keywords": ["nicu", "premature"]}
    assert "0 of 300 sampled posts" in run("04_audit.ipynb", **asked)
    task, truth = Task(tmp_path / "data" / "labeled" / "sample-preterm-audit"), corpus.on_topic("preterm")
    rows = corpus.archive.rows_of(task.sample)
    task.log("ana").record_all(
        (item, "relevant" if truth[row] else "irrelevant", "") for item, row in rows.items()
    )
    shown = run("04_audit.ipynb", **asked)
    for fact in ("300 of 300 sampled", "<Figure", "more labels", "For the keyword query nicu OR premature"):
        assert fact in shown
    assert pl.read_excel(tmp_path / "sample-preterm-audit.xlsx")["label"].count() == 300

    store.remove(ids=[next(iter(task.sample))])
    shown = run("04_audit.ipynb", **asked, settled_by="both", size=350)
    for fact in ("Labeller of", "Settler of", "299 of 349 sampled", "1 of the sampled posts"):
        assert fact in shown


def test_a_larger_size_after_settling_brings_new_items(run, tmp_path):
    run("03_label.ipynb", size=2)
    task = Task(tmp_path / "data" / "labeled" / "sample-preterm-posts")
    for log, label in ((task.log("ana"), "relevant"), (task.log("ben"), "irrelevant")):
        log.record_all((item, label, "") for item in task.sample)
    task.settlements().record_all((item, "relevant", "") for item in task.sample)
    shown = run("03_label.ipynb", size=5, settled_by="both")
    for fact in ("Labeller of", "for both: 2 of 2 done", "not labelled 3"):
        assert fact in shown


def test_the_audit_notebook_opens_the_explorers_audit_with_its_size_and_codebook(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ask(Explorer(seed="#preterm", method="seed"), "start_audit", size="80", codebook="Births only.")
    assert "0 of 80 sampled posts" in run("04_audit.ipynb", study="explorations/preterm")


def test_other_posts_make_another_task_and_need_a_seed(run, tmp_path):
    run("03_label.ipynb")
    (tmp_path / "mine.csv").write_text("text,coded\nThe #flood rose,1\nSoup for lunch,0\n")
    for name in ("03_label.ipynb", "04_audit.ipynb"):
        with pytest.raises(papermill.PapermillExecutionError) as stopped:
            run(name, posts="mine.csv")
        [line] = stopped.value.traceback
        assert line.startswith("Set `seed`")
    assert "Task mine-flood-posts: 2 posts" in run("03_label.ipynb", posts="mine.csv", seed="#flood")
    coded = {"label_columns": "coded", "meanings": {"1": "relevant", "0": "irrelevant"}}
    assert "Wrote mine-flood-imported.xlsx" in run("03_label.ipynb", posts="mine.csv", seed="#flood", **coded)
    table = pl.read_excel(tmp_path / "mine-flood-imported.xlsx", drop_empty_cols=False)
    assert table.select("text", "label").rows() == [
        ("The #flood rose", "relevant"),
        ("Soup for lunch", "irrelevant"),
    ]
