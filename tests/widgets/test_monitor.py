from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import nbformat
import papermill
import pytest
from follow.streams import past
from playwright.sync_api import expect
from sources.servers.local import wait_for
from sources.servers.x import TOKEN, XServer, problem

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


def run_notebook(folder, **parameters):
    notebook = papermill.execute_notebook(
        NOTEBOOK, folder / "run.ipynb", parameters, cwd=folder, progress_bar=False
    )
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    return "".join(output.get("text", "") for output in outputs)


@pytest.mark.slow
def test_the_notebook_keeps_its_posts_in_sight_and_saves_them_as_a_topic(tmp_path):
    said = run_notebook(tmp_path, reading={"until": "2018-05-25"}, speed=500_000, minutes=10)
    (folder,) = tmp_path.glob("data/raw/preterm-replay-*")
    assert "which takes about" in said and f"The posts go to data/raw/{folder.name}" in said
    found, topic = torhid.read(folder), torhid.rerun(tmp_path / "out" / "followed")
    assert len(found) > found.count("#preterm") == torhid.sample().count("#preterm", until="2018-05-25")
    assert set(topic.posts["id"]) >= set(found.to_polars()["id"]) and len(topic) < 1.02 * len(found)


@pytest.mark.slow
def test_the_notebook_refuses_a_seed_that_the_posts_lack(tmp_path):
    with pytest.raises(papermill.PapermillExecutionError, match="No post has #pretrem"):
        run_notebook(tmp_path, seed="#pretrem")
    assert not (tmp_path / "data").exists()


@pytest.mark.slow
def test_the_notebook_names_the_price_outlasts_a_rate_limit_and_ends_at_the_cap(tmp_path, monkeypatch):
    monkeypatch.setenv("X_BEARER_TOKEN", TOKEN)

    def post_too_many():
        wait_for(lambda: server.listens_for("#flood"), 240)
        server.publish(*(f"#flood n{n}" for n in range(180)))

    with XServer(past()) as server, ThreadPoolExecutor(1) as others:
        limit = {"x-rate-limit-reset": 1, "Date": "Thu, 01 Jan 1970 00:00:00 GMT"}
        server.faults["/search/recent"] = [problem(429, "Too Many Requests", headers=limit)]
        others.submit(post_too_many)
        said = run_notebook(tmp_path, seed="#flood", source="x", server=server.url, max_posts=240, minutes=10)
        assert (
            "at most $1.20" in said and len(set(server.sold)) == len(server.sold) == 240 and not server.rules
        )
    assert len(torhid.read(tmp_path / "data/raw/flood-x")) == 200 and "Saved to" in said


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
            wait_for(lambda: len(server.asked("/search/stream")) == run and len(server.lines) == 1, 240)  # noqa: B023
            server.publish(f"#flood in run {run}")
            expect(monitor).to_contain_text(f"#flood in run {run}", **patient)
        expect(monitor).to_contain_text("at most $12.00")
        monitor.get_by_role("button", name="Stop", exact=True).click()
        wait_for(lambda: not server.lines and not server.rules)
        assert len(server.sold) == len(set(server.sold))
    assert torhid.read(lab.folder / "data/raw/flood-x").count("#flood") == 102
