"""Every experiment of the theses, on a file as a user has it and on that user's labels."""

import re
from pathlib import Path

import matplotlib as mpl
import nbformat
import pandas as pd
import pytest
from matplotlib import pyplot

import torhid
from torhid.experiments.experiment_files import ExperimentFile, find_experiments
from torhid.labels import draw_posts

ROOT = Path(__file__).parents[2]
READING = {"text_column": "said", "time_column": "when", "day_first": True}
TASK, COLUMN = "drawn", "subject is preterm"

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def posts():
    """Half of the invented sample, with nothing to mark it as invented."""
    table = torhid.datasets.load("sample").to_pandas().iloc[::2]
    on_topic = table["topics"].map(lambda topics: "preterm" in list(topics))
    columns = {
        "id": table["id"],
        "said": table["text"],
        "when": table["created_at"].dt.strftime("%d/%m/%Y %H:%M:%S"),
        "subject": on_topic.map({True: "Preterm", False: "Other"}),
    }
    return pd.DataFrame(columns).set_index("id")


@pytest.fixture
def labelled(study, posts):
    """Save the file and label a task of 200 posts. Return those posts."""
    posts.to_csv("data/mine.csv")
    task = draw_posts(TASK, torhid.read("data/mine.csv", **READING), "#preterm", 200)
    said = posts["subject"].map({"Preterm": "relevant", "Other": "irrelevant"})
    task.log("ana").record_all([(post, said[post], "") for post in task.items])
    return posts.loc[task.items]


@pytest.fixture
def run(study, labelled, capsys):
    """Run an experiment at its quick settings, without starting a kernel. Return a reader of its tables."""

    def run(name, labels, seeds=("#preterm",)):
        experiment = ExperimentFile.read(ROOT / "experiments" / f"{name}.yml")
        own = {"posts": "data/mine.csv", "reading": READING, "labels": labels, "seeds": list(seeds)}
        given, names = experiment.parameters_for(quick=True) | own | {"out": "mine"}, {}
        for cell in nbformat.read(experiment.notebook, 4).cells:
            if cell.cell_type == "code":
                exec(cell.source, names)
                names |= given if "parameters" in cell.metadata.get("tags", ()) else {}
                pyplot.close("all")
        assert "nan%" not in capsys.readouterr().out
        return lambda table: pd.read_csv(study / "mine" / f"{table}.csv")

    with mpl.rc_context(), pd.option_context("display.max_colwidth", 50):
        yield run


def has(posts, hashtag):
    return posts["said"].str.contains(rf"(?i){hashtag}\b")


def row(table, **cells):
    (found,) = (each for each in table.to_dict("records") if cells.items() <= each.items())
    return found


def test_every_notebook_of_the_theses_is_run_here():
    experiments = {file.stem: ExperimentFile.read(file) for file in find_experiments(ROOT)}
    names = ["benchmark", *re.findall(r'run\("([\w-]+)"', Path(__file__).read_text())]
    assert {experiments[name].notebook for name in names} == {each.notebook for each in experiments.values()}


def test_the_crawl_starts_with_the_seeds_posts(run, posts):
    first = run("f-walk-through", TASK)("f-table-4.6").iloc[0]
    assert (first["search"], first["posts"]) == ("#preterm", has(posts, "#preterm").sum())
    assert "#nicu" in first["hashtags found"].split()


def test_a_crawl_collects_only_posts_with_hashtags(run, posts):
    table = run("f-data-sets", None)("f-table-5.1").set_index("data set")
    assert table.loc["#preterm", "% with a hashtag"] == 100
    assert table.loc["the whole archive", "posts"] == len(posts)
    with_hashtag = 100 * has(posts, r"#\w+").mean()
    assert table.loc["the whole archive", "% with a hashtag"] == pytest.approx(with_hashtag, abs=0.5)


def test_kernels_are_scored_on_the_labelled_posts(run, labelled):
    table = run("f-kernels", TASK)("f-figure-5.2")
    assert list(table["nothing_correct"].unique()) == pytest.approx(
        [100 * labelled["subject"].eq("Other").mean()]
    )
    assert (table["rule_correct"] > table["nothing_correct"]).all()
    assert row(table, kernel="auto")["f1"] > 0.5


def test_train_sizes_are_scored_on_a_column(run):
    table = run("f-train-sizes", COLUMN)("f-figure-5.8")
    assert list(table["train_size"]) == ["500", "1500", "auto"]
    auto = row(table, train_size="auto")
    assert auto["f1"] > 0.7 > auto["rule_f1"] > 0.4


def test_the_crawls_hashtags_are_all_judged_by_a_column(run):
    last = row(run("f-iterations", COLUMN)("f-figure-5.10"), value="5")
    assert last["relevant"] > last["irrelevant"] > last["unlabelled"] == 0
    assert last["relevant"] + last["irrelevant"] == len(last["hashtags"].split())


def test_torhid_beats_the_stand_in_for_hashtagify(run):
    shares = run("f-hashtagify", COLUMN)("f-table-5.3").set_index("method")["% relevant"]
    assert shares["TORHID"] > 50 > shares["Stand-in, current"] > 0


def test_every_method_pays_alike_for_searching(run):
    table = run("f-fast", COLUMN)("f-figure-6.3")
    assert row(table, run="auto")["searching"] > 0
    assert list(table["searching"]) == pytest.approx(list(table["posts_read"] * 1.5 / 200))


def test_the_better_liked_rival_leads(run):
    lead = row(run("e3-thesis", None, ["#XboxE3", "#PlayStationE3"])("lead"), dataset="auto", judge="vader")
    assert 0 < lead["low"] < lead["lead"] < lead["high"] < 0.3
    assert lead["verdict"].startswith("#XboxE3 leads")


def test_overlap_ranks_keywords_better_than_their_counts(run):
    means = run("v-keywords", COLUMN)("v-table-4.7").query("seed == 'mean'").set_index("method")
    assert means.loc["Overlap", "accuracy"] > 0.9 > 0.5 > means.loc["TermFreq", "accuracy"] > 0.2
    assert not means["unjudged"].any()


def test_volumes_are_estimated_from_the_files_times(run, posts):
    seed = row(run("v-volume", None)("v-table-4.1"), query="#preterm")
    assert seed["true"] == has(posts, "#preterm").sum()
    assert seed["estimate"] == pytest.approx(seed["true"], rel=0.3)


def test_both_classifiers_learn_a_column(run):
    scores = run("v-reuters", COLUMN)("v-table-5.1").set_index("class").loc["#preterm"]
    assert list(scores.filter(like=" f1").between(0.65, 0.95)) == [True, True]


def test_no_filter_is_scored_on_too_few_labels(run, labelled):
    tables = run("v-filters", TASK)
    assert row(tables("v-table-5.2"), seed="#preterm")["checked"] == has(labelled, "#preterm").sum()
    scores = tables("v-table-5.4").query("seed == '#preterm'")
    assert scores["test"].between(150, 200).all() and len(scores) == 4
    assert (scores["test on topic"] < 5).all() and scores["f1"].isna().all()


def test_the_application_finds_more_of_the_labelled_posts_than_the_seed(run, labelled):
    scores = run("v-application", TASK)("v-table-6.7-methods").set_index("method")
    recall = has(labelled[labelled["subject"] == "Preterm"], "#preterm").mean()
    assert scores.loc["The seed alone", "recall"] == pytest.approx(recall, abs=1e-4)
    assert scores.loc["TweetRetriever", "recall"] > recall
    assert scores.loc["TweetRetriever", "precision"] > 0.8
