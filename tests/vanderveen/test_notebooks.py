"""Notebooks 30 to 34 on a user's own file and a small task of labels."""

import re
from pathlib import Path

import pandas as pd
import papermill
import pytest

import torhid
from torhid.evaluation.scoring import judge_terms
from torhid.labels import Task, draw_posts

NOTEBOOKS = Path(__file__).parents[2] / "notebooks"
pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("study")]


def label(task, answers):
    task.log("ana").record_all([(item, answers[item], "") for item in task.sample])


def save_and_label(posts, seed, size):
    posts[["id", "text"]].to_csv("posts.csv", index=False)
    answers = posts.set_index("id")["on_topic"].map({True: "relevant", False: "irrelevant"})
    label(draw_posts("drawn", torhid.read("posts.csv"), seed, size=size), answers)


@pytest.fixture
def flood(real_data):
    """The posts of Alberta and Singapore, 200 of them with the crowd's labels."""
    files = ["2013_Alberta_Floods-ontopic_offtopic.csv", "2013_Singapore_haze-tweets_labeled.csv"]
    tables = [pd.read_csv(real_data / "crisislex" / name, dtype=str).iloc[:, :3] for name in files]
    posts = pd.concat(table.set_axis(["id", "text", "label"], axis=1) for table in tables)
    posts = posts.assign(id=posts["id"].str.strip("'"), on_topic=posts["label"] == "on-topic")
    posts = posts.drop_duplicates("id")
    save_and_label(posts, "#yycflood", 200)
    return posts.set_index("id")


def run(number, out="out", **parameters):
    """Run a notebook on the user's file, and return all that it printed."""
    (notebook,) = NOTEBOOKS.glob(f"{number}_*.ipynb")
    parameters = {"posts": "posts.csv", "labels": "drawn", "out": out} | parameters
    cells = papermill.execute_notebook(notebook, None, parameters, progress_bar=False).cells
    printed = "".join(output.get("text", "") for cell in cells for output in cell.get("outputs", []))
    assert not re.search(r"\bnan\b", printed)
    return printed


def means(name, index):
    return pd.read_csv(f"{name}.csv").query("seed == 'mean'").set_index(index)


def test_unjudged_keywords_are_offered_and_then_count(flood):
    assert "Overlap: no score, with 14 of 15 terms unjudged" in run(30)
    assert pd.isna(means("out/v-table-4.7", "method").loc["Overlap", "accuracy"])

    archive, offered = torhid.read("posts.csv"), Task("posts-yycflood-unjudged")
    on_topic = flood.loc[archive.read(["id"])["id"].to_list(), "on_topic"].to_numpy()
    label(offered, judge_terms(archive, offered.sample, on_topic).set_index("term")["verdict"])
    assert "Overlap: 93% relevant, with 0 of 15" in run(30, "again", labels=["drawn", offered.name])


def test_filters_are_tested_on_the_labelled_posts(flood):
    run(33)
    bayes = pd.read_csv("out/v-table-5.4.csv").query("seed == '#yycflood' and classifier == 'Naive Bayes'")
    assert bayes["test"].between(140, 170).all()
    assert bayes["f1"].between(0.25, 0.6).all()


def test_an_application_that_adds_nothing_says_so(flood):
    printed = run(34)
    assert "adds no post" in printed
    assert "Of the posts kept after it, 94% are on topic" in printed


def test_too_few_labels_name_no_best_filter():
    corpus = torhid.datasets.sample_corpus()
    save_and_label(corpus.to_pandas().assign(on_topic=corpus.on_topic("preterm")), "#preterm", 10)
    printed = run(33, settings={"seed_posts": 100})
    assert "Finding posts without the seed: too few" in printed
    assert means("out/v-table-5.4", "classifier")["f1"].isna().all()
