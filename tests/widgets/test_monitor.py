from pathlib import Path

import papermill
import pytest
from playwright.sync_api import expect

import torhid

NOTEBOOK = Path(__file__).parents[2] / "notebooks" / "05_follow.ipynb"
START = """
import polars as pl, torhid
from torhid.follow import Follower, Replay
from torhid.widgets import Monitor
marked = torhid.sample().to_polars().with_columns(pl.col("text") + " <b id=injected>$1 $2</b>")
follower = Follower("#preterm", Replay(marked, 15_000, since="2018-05-24"), "followed")
Monitor(follower)
"""


def test_the_monitor_steers_a_follower_while_the_kernel_is_free(lab, browser):
    lab.write("monitor.ipynb", START, "print('kernel', 'is free')")
    page = lab.open(browser, "monitor.ipynb")
    lab.run_all(page)
    monitor, patient = page.locator(".torhid-monitor"), {"timeout": 120_000}
    expect(page.get_by_text("kernel is free")).to_be_visible(**patient)
    expect(monitor.locator(".post").first).to_contain_text("<b id=injected>", **patient)
    assert page.locator("#injected").count() == 0

    box = monitor.get_by_placeholder("#hashtag or word")
    box.fill("two words")
    box.press("Enter")
    expect(monitor).to_contain_text("A keyword is one hashtag", **patient)
    box.fill("#Health")
    monitor.get_by_role("button", name="Add").click()
    expect(monitor.locator(".tally", has_text="#health yours")).to_be_visible(**patient)
    monitor.get_by_title("Stop following #health").click()
    expect(monitor).to_contain_text("dropped #health: by the user", **patient)
    monitor.get_by_role("button", name="Stop", exact=True).click()
    expect(monitor).to_contain_text("#preterm: stopped", **patient)
    expect(box).to_be_disabled(**patient)
    assert len(torhid.read(lab.folder / "followed")) > 20


@pytest.mark.slow
def test_the_notebook_runs_unattended(tmp_path):
    parameters = {"archive": "followed", "speed": None, "minutes": 5}
    papermill.execute_notebook(NOTEBOOK, tmp_path / "run.ipynb", parameters, cwd=tmp_path, progress_bar=False)
    found = torhid.read(tmp_path / "followed")
    assert len(found) > found.count("#preterm") == torhid.sample().count("#preterm")
