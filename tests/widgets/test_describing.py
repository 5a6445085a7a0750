"""Subtopics and the rest of a description, as the explorer's page asks for them."""

import io
import zipfile
from pathlib import Path

import polars as pl
import pytest
from widgets.asking import ask, decide, explore, ids

import torhid
from torhid.rerunning import rerun
from torhid.widgets import Explorer

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def explorer():
    made = Explorer(seed=["#preterm", "#guncontrol", "#XboxE3"], method="seed")
    change(made, "split", typed="3")
    return made


def change(explorer, kind, subtopic="", typed=""):
    return ask(explorer, "change_subtopics", change=kind, subtopic=subtopic, typed=typed)


def sizes(explorer):
    return {row["subtopic"]: row["posts"] for row in ask(explorer, "subtopics")["rows"]}


def downloaded(explorer):
    return zipfile.ZipFile(io.BytesIO(ask(explorer, "download")["bytes"]))


def test_nothing_is_described_until_it_is_asked_for(monkeypatch):
    monkeypatch.delattr(torhid.Topic, "subtopics")
    explorer = Explorer(seed="#preterm", method="seed")
    decide(explorer, terms={"#nicu": "accept"})
    assert {"posts.csv", "subtopics.csv"} & set(downloaded(explorer).namelist()) == {"posts.csv"}


def test_a_name_outlasts_decisions_and_a_restart_and_never_passes_to_other_posts(explorer):
    first, second, _ = before = sizes(explorer)
    assert "no two may have the same" in change(explorer, "rename", first, second)["text"]
    change(explorer, "rename", first, " Our  theme ")
    decide(explorer, labels={next(iter(ids(explorer.topic))): False})
    reopened = Explorer(study=explorer.shelf["studies"][0]["path"])
    assert reopened.shelf["studies"][0]["decisions"] == "1 label, 1 name"
    assert sizes(reopened)["Our theme"] == pytest.approx(before[first], abs=20)
    posts = pl.read_parquet(downloaded(reopened).read("posts.parquet"))
    assert (posts["subtopic"] == "Our theme").sum() == sizes(reopened)["Our theme"]
    change(reopened, "split", typed="1")
    assert ask(reopened, "subtopics")["unused"] == ["Our theme"] and "Our theme" not in sizes(reopened)
    decide(reopened, undo=True)
    assert "Our theme" in sizes(reopened)


def test_a_subtopic_is_left_out_or_explored_alone_and_each_has_its_own_study(explorer):
    whole, before = len(explorer.topic), sizes(explorer)
    first, second, _ = before
    change(explorer, "exclude", first)
    assert sizes(explorer) == {name: posts for name, posts in before.items() if name != first}
    rest = ids(explorer.topic)
    assert len(rest) == whole - before[first]
    change(explorer, "explore", second)
    alone, parent = explorer.shelf["studies"]
    assert f"only {second}" in alone["decisions"] and len(rerun(alone["path"])) == before[second]
    decide(explorer, undo=True)
    assert ids(rerun(parent["path"])) == ids(explorer.topic) == rest
    assert (explorer.view["saved"]["name"], len(explorer.shelf["studies"])) == (parent["name"], 2)
    decide(explorer, groups=dict.fromkeys(explorer.view["groups"]))
    assert len(explorer.topic) == whole


def test_the_comparison_on_show_is_the_one_that_is_downloaded(explorer):
    first, second, _ = sizes(explorer)
    one, other = ({"subtopic": name, "since": "", "until": ""} for name in (first, second))
    assert "the same posts" in ask(explorer, "compare", sides=[one, one])["text"]
    assert "Cannot read 'soon'" in ask(explorer, "compare", sides=[one, other | {"since": "soon"}])["text"]
    assert [side["side"] for side in ask(explorer, "compare", sides=[one, other])["sides"]] == [first, second]
    assert ask(explorer, "description", terms="#nicu, senate")["comparison"]["sides"][0]["side"] == first
    results = downloaded(explorer)
    assert pl.read_csv(results.read("overlap.csv"))["side"].to_list() == [first, second]
    assert set(pl.read_csv(results.read("terms-over-time.csv"))["series"]) == {"#nicu", "senate"}


def test_a_few_untimed_posts_collected_by_the_seed_get_what_can_be_said():
    Path("posts.csv").write_text("text\n" + "".join(f"#flood #river rises at gauge {n}\n" for n in range(12)))
    explore(explorer := Explorer(), "#flood", posts={"kind": "path", "path": "posts.csv"})
    assert "left whole" in ask(explorer, "subtopics")["note"]
    described = ask(explorer, "description", terms="")
    assert described["comparison"] is None and "time" in described["notes"]["over-time"]
    assert described["query"]["tested"] is ask(explorer, "query", length="512")["tested"] is False
