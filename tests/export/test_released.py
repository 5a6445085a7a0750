"""Results and an audit as torhid 0.1.0 saved them. released.py says how they were made."""

import json
import zipfile
from pathlib import Path

import pandas as pd
import papermill
import pytest
from click.testing import CliRunner
from widgets.asking import decide

import torhid
from torhid import TorhidError
from torhid.cli import main
from torhid.evaluation.audit import Audit
from torhid.topic.model import request_record
from torhid.widgets import Explorer

HERE = Path(__file__).parent
FROM_THE_MODEL = "come from the model that was saved"
DECISIONS = ("seed", "exclude", "accept", "reject", "labels", "random_state")


@pytest.fixture(autouse=True)
def released(tmp_path, monkeypatch):
    zipfile.ZipFile(HERE / "released.zip").extractall(tmp_path)
    monkeypatch.chdir(tmp_path)


def study(folder="results"):
    return json.loads(Path(folder, "study.json").read_text())


def is_as_released(topic, folder="results"):
    return topic.archive.digest(topic.kept) == study(folder)["result"]["digest"]


def says(topic, words):
    return any(words in notice for notice in topic.notices)


@pytest.mark.slow
@pytest.mark.parametrize("folder", ["results", "thin"])
def test_a_rerun_gives_the_posts_of_the_saved_model_and_says_so(folder, monkeypatch):
    monkeypatch.setattr(
        "torhid.methods.auto.settings.open_model", lambda name: pytest.fail("needs a network")
    )
    topic = torhid.rerun(folder)
    assert is_as_released(topic, folder) and says(topic, FROM_THE_MODEL)
    assert torhid.load(folder).score(topic.archive)["kept"].tolist() == topic.kept.tolist()
    assert "#preterm by auto" in repr(topic)


@pytest.mark.slow
def test_the_audit_reports_the_same_also_after_saving_again():
    first = torhid.rerun("results")
    assert "#nicu" in set(first.hashtags["hashtag"]) and len(first.keywords) <= 20 and len(first.groups)
    again = torhid.rerun(first.save("again"))
    assert is_as_released(again) and says(again, FROM_THE_MODEL)
    for topic in (again, first):
        audit = Audit("./audit", topic, 80)
        pd.testing.assert_frame_equal(audit.report(), pd.read_csv("report.csv"))
    assert "an earlier release of torhid had fitted" in audit.methods()


@pytest.mark.slow
def test_the_audit_notebook_reports_and_says_where_the_posts_came_from():
    asked = {"study": "results", "task_name": "./audit", "size": 80}
    notebook = HERE.parents[1] / "notebooks" / "04_audit.ipynb"
    shown = str(papermill.execute_notebook(notebook, "ran.ipynb", asked, cwd=".", progress_bar=False).cells)
    assert FROM_THE_MODEL in shown and "80 of 80 sampled posts" in shown


@pytest.mark.slow
@pytest.mark.parametrize("model", ["missing", "of another run"])
def test_a_study_without_its_model_keeps_its_decisions_and_says_that_the_method_changed(model):
    Path("results/model.npz").unlink()
    if model == "of another run":
        Path("thin/model.npz").rename("results/model.npz")
    topic = torhid.rerun("results")
    assert all(request_record(topic.request)[name] == study()[name] for name in DECISIONS)
    assert (topic.cutoff, topic.settings.keywords) == (0.6, 20)
    assert says(topic, f"keeps other posts ({len(topic):,} now, {study()['result']['posts']} then)")
    assert says(topic.refine(reject="nicu"), "method auto has changed")
    with pytest.raises(TorhidError, match="sampled another dataset"):
        Audit("./audit", topic, 80)


@pytest.mark.slow
def test_the_command_says_the_same_posts_only_when_they_are(plain_pages):
    def run(*options):
        return CliRunner().invoke(main, ["expand", "--study", "results", *options]).output

    assert "These are the same posts" in run() and FROM_THE_MODEL in run()
    assert "new decisions, these were the same posts" in run(
        "--leave-out", torhid.rerun("results").groups.query("kept")["group"].iloc[0], "--out", "decided"
    )
    Path("results/model.npz").unlink()
    assert "not the same posts" in run() and "method auto has changed" in run()


@pytest.mark.slow
def test_a_group_is_decided_on_the_saved_model_and_a_term_fits_todays_method(plain_pages):
    topic = torhid.rerun("results")
    name = topic.groups.query("kept")["group"].iloc[0]
    decided = topic.refine(groups={name: False})
    assert set(decided.posts["id"]) == set(topic.posts["id"]) - set(topic.group_posts(name)["id"])
    assert torhid.rerun(decided.save("again")).kept.tolist() == decided.kept.tolist()
    refitted = decided.refine(reject="nicu")
    assert says(refitted, "a new fit by today's auto") and not says(refitted, FROM_THE_MODEL)
    assert torhid.rerun(refitted.save("anew")).kept.tolist() == refitted.kept.tolist()


@pytest.mark.slow
def test_a_file_whose_texts_are_now_mended_gives_the_same_posts_and_says_so(plain_pages):
    topic = torhid.rerun("mended")
    assert sorted(topic.posts["id"]) == sorted(pd.read_parquet("mended/posts.parquet")["id"])
    assert topic.posts["text"].str.contains("bebé").any() and not is_as_released(topic, "mended")
    assert says(topic, FROM_THE_MODEL) and says(topic, "now reads some of their posts differently")
    assert "These are the same posts" in CliRunner().invoke(main, ["expand", "--study", "mended"]).output
    assert torhid.rerun("out").kept.tolist() == topic.kept.tolist()
    Path("mended/model.npz").unlink()
    assert says(torhid.rerun("mended"), "method auto has changed")
    Path("garbled.csv").write_text(Path("garbled.csv").read_text().replace("NICU", "ward"))
    with pytest.raises(TorhidError, match=r"garbled\.csv has changed"):
        torhid.rerun("mended")


def test_a_saved_model_that_keeps_other_posts_is_refused():
    Path("results/study.json").write_text(json.dumps(study() | {"result": {"posts": 9, "digest": ""}}))
    with pytest.raises(TorhidError, match=r"other posts are kept.*cuts texts into words"):
        torhid.rerun("results")


@pytest.mark.slow
def test_the_explorer_opens_the_results_and_its_own_study_gives_its_posts_again():
    explorer = Explorer(study="results")
    assert is_as_released(explorer.topic) and FROM_THE_MODEL in explorer.view["notices"][0]
    decide(explorer, cutoff=0.9)
    assert torhid.rerun("explorations/preterm").kept.tolist() == explorer.topic.kept.tolist()


@pytest.mark.slow
def test_the_explorer_leaves_an_exploration_of_the_earlier_method_as_it_was():
    earlier = Path("explorations/preterm/study.json")
    earlier.parent.mkdir(parents=True)
    earlier.write_text(
        before := json.dumps({name: each for name, each in study().items() if name != "files"})
    )
    explorer = Explorer(study=earlier)
    assert says(explorer.topic, "method auto has changed") and len(explorer.view["terms"]) == 3
    decide(explorer, terms={"nicu": "reject"})
    assert earlier.read_text() == before
    assert torhid.rerun("explorations/preterm-2").kept.tolist() == explorer.topic.kept.tolist()
