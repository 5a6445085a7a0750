import json
from pathlib import Path

import papermill
import polars as pl
import pytest

import torhid

pytestmark = pytest.mark.slow

NOTEBOOKS = Path(__file__).parents[2] / "notebooks"


def outputs(name, folder, **parameters):
    ran = papermill.execute_notebook(
        NOTEBOOKS / name, folder / name, parameters, cwd=folder, progress_bar=False
    )
    return [output.get("data", {}) for cell in ran.cells for output in cell.get("outputs", [])]


def test_a_new_seed_is_explored_from_a_file_to_saved_results(tmp_path):
    torhid.sample().to_polars().write_parquet(tmp_path / "posts.parquet")
    asked = {"seed": "#guncontrol", "posts": "posts.parquet", "exclude": ["#giveaway"], "out": "guns"}
    asked |= {"subtopic_count": 4, "rename": {1: "The largest"}, "leave_out": [4], "compare_with": "#preterm"}
    shown = outputs("01_explore_a_seed.ipynb", tmp_path, **asked)
    assert sum("image/png" in each for each in shown) == 11
    summary = next(each["text/plain"] for each in shown if "by auto: kept" in each.get("text/plain", ""))
    assert "A plain search" in summary and "Groups of added posts" in summary
    study = json.loads((tmp_path / "guns" / "study.json").read_text())
    assert (study["seed"], study["exclude"]) == (["#guncontrol"], ["#giveaway"])
    assert study["result"]["posts"] > study["result"]["with_seed"]
    names = pl.read_parquet(tmp_path / "guns" / "posts.parquet")["subtopic"]
    assert names.mode().to_list() == ["The largest"] and names.n_unique() == 3 and len(study["groups"]) == 1
    assert pl.read_csv(tmp_path / "guns" / "overlap.csv")["side"].to_list() == ["#guncontrol", "#preterm"]


def test_the_explorer_notebook_shows_the_widget_and_its_topic(tmp_path):
    *_, widget, topic = outputs("02_explorer.ipynb", tmp_path, seed="#XboxE3")
    assert "application/vnd.jupyter.widget-view+json" in widget
    assert topic["text/plain"].startswith("#xboxe3 by auto: kept")
