import re
from pathlib import Path

import nbformat
from follow.streams import past
from playwright.sync_api import expect
from sources.servers.local import wait_for
from sources.servers.x import TOKEN, XServer

import torhid
from torhid.follow.writers import read_log

NOTEBOOK = Path(__file__).parents[2] / "notebooks" / "05_follow.ipynb"
START = """
import polars as pl, torhid
from torhid.follow import Follower, Replay
from torhid.widgets import Monitor
marked = torhid.sample().to_polars().with_columns(pl.col("text") + " <b id=injected>$1 $2</b>")
follower = Follower("#preterm", Replay(marked, 5_000, since="2018-05-24"), "followed", model=None)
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
    expect(monitor.locator(".tally", has_text="#health yours")).to_have_count(0, **patient)
    expect(monitor).to_contain_text(re.compile(r"Latest changes.*(added|dropped) "), **patient)
    monitor.get_by_role("button", name="Stop", exact=True).click()
    expect(monitor).to_contain_text("#preterm: stopped", **patient)
    expect(box).to_be_disabled(**patient)
    assert len(torhid.read(lab.folder / "followed")) > 20
    orders = read_log(lab.folder / "followed").query("reason == 'by the user' and keyword == '#health'")
    assert list(orders["change"]) == ["added", "dropped"]


def test_running_all_cells_again_stops_the_first_follower_and_goes_on(lab, browser):
    with XServer(past()) as server:
        notebook = nbformat.read(NOTEBOOK, 4)
        notebook.cells[1].source += f"""
import os
os.environ["X_BEARER_TOKEN"] = {TOKEN!r}
seed, source, server, max_posts, settings = "#flood", "x", {server.url!r}, 2_400, {{"model": None}}"""
        nbformat.write(notebook, lab.folder / "again.ipynb")
        page, patient = lab.open(browser, "again.ipynb"), {"timeout": 120_000}
        monitor = page.locator(".torhid-monitor")
        for run in (1, 2):
            lab.run_all(page)
            wait_for(lambda: len(server.asked("/search/stream")) == run and len(server.lines) == 1)  # noqa: B023
            server.publish(f"#flood in run {run}")
            expect(monitor).to_contain_text(f"#flood in run {run}", **patient)
        expect(monitor).to_contain_text("at most $12.00")
        monitor.get_by_role("button", name="Stop", exact=True).click()
        wait_for(lambda: not server.lines and not server.rules)
        assert len(server.sold) == len(set(server.sold))
    assert torhid.read(lab.folder / "data/raw/flood-x").count("#flood") == 102
