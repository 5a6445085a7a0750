from pathlib import Path

import papermill
import pytest

import torhid
from torhid import datasets
from torhid.labels import Task

pytestmark = pytest.mark.slow

NOTEBOOKS = Path(__file__).parents[2] / "notebooks"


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
    torhid.expand("#preterm", corpus.archive, "cooccurrence").save(tmp_path / "saved")
    asked = {"study": "saved", "annotator": "ana", "keywords": ["nicu", "premature"]}
    assert "0 of 300 sampled posts" in run("04_audit.ipynb", **asked)
    task, truth = Task(tmp_path / "data" / "labeled" / "sample-preterm-audit"), corpus.on_topic("preterm")
    rows = corpus.archive.rows_of(task.sample)
    task.log("ana").record_all(
        (item, "relevant" if truth[row] else "irrelevant", "") for item, row in rows.items()
    )
    shown = run("04_audit.ipynb", **asked)
    for fact in ("300 of 300 sampled", "<Figure", "more labels", "For the keyword query nicu OR premature"):
        assert fact in shown
