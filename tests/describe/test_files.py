import json
import re

import polars as pl
import pytest
from click.testing import CliRunner
from matplotlib.figure import Figure

import torhid
from torhid import export, plots
from torhid.cli import main

KEY = "a secret of some length"
NAMES = r"person\d|fan\d|town_hall|wire_desk|gazette|quillby|thornfield"

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def description(posts):
    """Posts on pets give an address whose pieces would be their most telling words."""
    address = pl.when(planted="pets").then(pl.lit(" quillby@thornfield.example")).otherwise(pl.lit(""))
    topic = torhid.expand("#rivertown", posts.with_columns(pl.col("text") + address), model=None)
    subtopics = topic.subtopics(3).rename({1: "=1+1 <b>by @town_hall</b>"}).exclude(2)
    comparison = torhid.compare(subtopics[1], subtopics[3])
    return subtopics.topic.describe(subtopics, comparison, ["sandbags", "@town_hall"])


def text_of(folder):
    """Read every file. A figure keeps its words in comments, and the report holds the same figures."""
    files = [each for each in folder.iterdir() if each.suffix not in (".parquet", ".npz")]
    tables = [pl.read_parquet(each).write_json() for each in folder.glob("*.parquet")]
    return re.sub('base64,[^"]+', "", "\n".join([*(each.read_text("utf-8") for each in files), *tables]))


def test_a_description_is_saved_only_on_request(description, tmp_path):
    topic = description.topic
    topic.save(tmp_path, describe=description)
    posts = pl.read_parquet(tmp_path / "posts.parquet")
    assert dict(posts["subtopic"].value_counts().rows()) == {
        each.name: len(each) for each in description.subtopics
    }
    assert pl.read_csv(tmp_path / "subtopics.csv")["subtopic"][0].startswith("'=1+1")
    report = (tmp_path / "report.html").read_text("utf-8")
    assert report.count("<img") == 10 and "<b>by @" not in report and "It is untested" not in report
    assert len(list(tmp_path.glob("*.svg"))) == 10
    topic.save(tmp_path)
    assert "subtopic" not in pl.read_parquet(tmp_path / "posts.parquet").columns
    assert [each.name for each in tmp_path.glob("*.svg")] == ["network.svg"]


def test_pseudonyms_cover_all_of_it(description, tmp_path):
    description.topic.save(tmp_path / "named", describe=description)
    description.topic.save(tmp_path / "hidden", describe=description, pseudonym_key=KEY)
    assert re.search(NAMES, text_of(tmp_path / "named"))
    assert not re.findall(NAMES, text_of(tmp_path / "hidden"))
    named, hidden = (pl.read_csv(tmp_path / each / "subtopics.csv") for each in ("named", "hidden"))
    assert named.select("posts", "words").equals(hidden.select("posts", "words"))


def test_shared_tables_hold_no_post_and_no_account(description, tmp_path):
    description.topic.save(tmp_path / "out", describe=description)
    export.share(tmp_path / "out", tmp_path / "public")
    shared = text_of(tmp_path / "public")
    assert not re.findall(NAMES, shared) and not any(
        text in shared for text in description.topic.posts["text"]
    )
    assert pl.read_csv(tmp_path / "public" / "post-ids.csv")["subtopic"].n_unique() == 2
    assert "author 1" in pl.read_csv(tmp_path / "public" / "drivers.csv")["name"]
    assert "sandbags" in pl.read_csv(tmp_path / "public" / "trends.csv")["term"]


@pytest.mark.parametrize("size", [1, 12])
def test_a_few_bare_posts_get_a_line_on_what_cannot_be_said(posts, tmp_path, size):
    topic = torhid.expand("#rivertown", posts.select("text").head(size), model=None)
    report = (topic.save(tmp_path, describe=True) / "report.html").read_text("utf-8")
    for line in ("Subtopics need 30 different posts", "have no times", "name no authors", "Too few posts"):
        assert line in report
    assert pl.read_csv(tmp_path / "subtopics.csv")["posts"].to_list() == [size]
    export.share(tmp_path, tmp_path / "public")
    assert (tmp_path / "public" / "subtopics.csv").exists()


def test_every_figure_draws_on_the_given_axes_even_with_nothing_to_show(description):
    drawn = {
        "subtopics": plots.plot_subtopics,
        "subtopics-over-time": plots.plot_series,
        "trends": plots.plot_trends,
        "comparison": plots.plot_comparison,
        "drivers": plots.plot_drivers,
        "to-collect": plots.plot_to_collect,
    }
    for name, plot in drawn.items():
        table, (full, empty) = description.tables[name], Figure((9, 5)).subplots(1, 2)
        assert plot(table, full) is full and full.get_yticklabels()
        assert plot(table.head(0), ax=empty).texts and tuple(empty.figure.get_size_inches()) == (9, 5)


def test_the_command_line_describes_a_topic(posts, tmp_path):
    posts.write_csv(tmp_path / "posts.csv")
    options = ["--posts", tmp_path / "posts.csv", "--out", tmp_path / "out", "--subtopics", 3, "--xlsx"]
    result = CliRunner().invoke(main, ["expand", "#rivertown", *map(str, options)], catch_exceptions=False)
    assert "Subtopics:\n  1 " in result.output
    assert "It is untested" in (tmp_path / "out" / "report.html").read_text("utf-8")
    assert "subtopics.csv" in json.loads((tmp_path / "out" / "study.json").read_text("utf-8"))["files"]


def test_the_query_in_a_report_holds_no_piece_of_an_address(posts, tmp_path):
    address = pl.when(planted="pets").then(pl.lit(" quillby@thornfield.example")).otherwise(pl.lit(""))
    posts = posts.with_columns(pl.col("text") + address)
    labels = dict.fromkeys(posts.filter(planted="pets")["id"], True)
    topic = torhid.expand("#rivertownpets", posts, labels=labels, model=None)
    assert topic.query().recall > 0.9
    assert not re.findall(NAMES, text_of(topic.save(tmp_path, describe=True, pseudonym_key=KEY)))
