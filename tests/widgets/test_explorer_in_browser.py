import json
import os
import subprocess
import sys
import zipfile
from urllib.parse import urljoin, urlsplit

import polars as pl
import pytest
from playwright.sync_api import expect
from sources.servers import XServer
from sources.servers.local import invent
from widgets.app import PATIENCE, explore, kept, open_app, press, settle, start_app

MARKUP = '<img src=x onerror="window.ran=1"><b>bold</b> $x^2$ and $y$'


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    folder = tmp_path_factory.mktemp("app")
    with start_app(folder, env=os.environ | XServer.keys) as address:
        yield folder, address


def centre(locator):
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def test_the_app_listens_on_loopback_and_asks_for_its_token(app, browser):
    _, address = app
    assert urlsplit(address).hostname == "127.0.0.1"
    page = open_app(browser, address.split("?")[0])
    assert urlsplit(page.url).path == "/login"
    expect(page.get_by_role("heading")).to_have_text("Open torhid’s new address")
    page.close()


def test_the_app_goes_from_seed_to_download(app, browser):
    folder, address = app
    page, hosts, faults = open_app(browser, "about:blank"), set(), []
    page.on("request", lambda request: hosts.add(urlsplit(request.url).hostname))
    page.on("pageerror", lambda error: faults.append(error))
    page.goto(address)
    explore(page, "#pretrem")
    assert "Closest: #preterm" in page.get_by_role("alert").inner_text()
    explore(page, "#preterm")
    expect(page.get_by_role("alert")).to_be_hidden()

    before, group = kept(page), page.locator(".group:has(.state.in)").first
    name = group.locator("header bdi").inner_text()
    for posts in (5, 10):
        press(page, f"Read more: {name}")
        expect(group.locator(".post")).to_have_count(posts)
    press(page, f"Leave out: {name}")
    assert kept(page) < before
    expect(page.locator(".group").last.locator("header")).to_have_text(f"{name}Left out")
    press(page, f"Take back {name}")
    assert kept(page) == before

    node = page.locator('.node[data-term="#nicu"] .disc')
    x, y = centre(node)
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x + 40, y - 25, steps=3)
    page.mouse.up()
    assert centre(node) == pytest.approx((x + 40, y - 25), abs=2)
    width = node.bounding_box()["width"]
    page.mouse.wheel(0, -200)
    page.wait_for_function(
        "([node, width]) => node.getBoundingClientRect().width > 1.3 * width",
        arg=[node.element_handle(), width],
    )
    node.click()
    assert page.locator(".term.open mark").first.inner_text().lower() == "#nicu"

    counts = [kept(page)]
    press(page, "Exclude #nicu")
    counts.append(kept(page))
    page.get_by_label("Another term").fill("#guncontrol")
    page.keyboard.press("Enter")
    settle(page)
    counts.append(kept(page))
    press(page, "Undo")
    assert counts[0] > kept(page) == counts[1] < counts[2]
    page.get_by_label("Cut-off").fill("0.9")
    settle(page)
    assert kept(page) < counts[1]
    press(page, "Label", "tab")
    page.keyboard.type("ynsy")
    expect(page.locator(".post")).to_have_count(3, timeout=PATIENCE)

    with page.expect_download() as download:
        press(page, "Download")
    results = zipfile.ZipFile(download.value.path())
    posts = set(pl.read_parquet(results.read("posts.parquet"))["id"])
    study = json.loads(results.read("study.json"))
    assert len(posts) == kept(page)
    assert (study["exclude"], study["cutoff"], sorted(study["labels"].values())) == (
        ["#nicu"],
        0.9,
        [False, True, True],
    )
    command = page.locator(".footnotes code").inner_text().split()
    subprocess.run([sys.executable, "-m", *command, "--out", "again"], cwd=folder, check=True)
    assert set(pl.read_parquet(folder / "again" / "posts.parquet")["id"]) == posts

    kernel = json.loads(page.locator("#jupyter-config-data").text_content())["kernelId"]
    page.reload()
    page.locator(".group").first.wait_for()
    assert page.request.get(urljoin(address, f"/api/kernels/{kernel}")).status == 404
    assert kept(page) == len(posts)
    assert (hosts - {None}, faults) == ({"127.0.0.1"}, [])
    press(page, "Query", "tab")
    expect(page.get_by_role("alert")).to_be_hidden()
    assert "#preterm" in page.locator(".query pre").inner_text()
    page.close()


def test_a_seed_that_is_explored_at_the_start_leaves_no_progress_bar_behind(browser, tmp_path):
    with start_app(tmp_path, "#preterm") as address:
        page = open_app(browser, address)
        page.locator(".group").first.wait_for()
        assert "widget" not in page.inner_text("body")
        page.close()


def test_a_live_run_waits_for_its_cost_to_be_accepted(app, browser):
    page = open_app(browser, app[1])
    with XServer(invent([f"#flood #river {number}" for number in range(40)])) as server:
        page.get_by_label("Posts", exact=True).select_option("x")
        page.get_by_label("Server", exact=True).fill(server.url)
        page.get_by_label("Most posts to read", exact=True).fill("2,000")
        explore(page, "#flood")
        assert "at most $10.00" in page.locator(".notice.offer").inner_text()
        assert not server.requests
        press(page, "Collect")
    assert kept(page) == 40
    assert "for about $0.20" in page.locator(".notice.offer").inner_text()
    expect(page.get_by_label("Posts", exact=True)).to_have_value("path")
    assert XServer.keys["X_BEARER_TOKEN"] not in page.content()
    page.close()


def test_in_jupyterlab_an_uploaded_post_with_markup_shows_as_text(lab, browser, tmp_path):
    texts = [f"#flood #river {MARKUP}", f"#river rising {MARKUP}", f"elsewhere {MARKUP}"]
    pl.DataFrame({"text": texts}).write_csv(tmp_path / "posts.csv")
    lab.write("explorer.ipynb", "from torhid.widgets import Explorer\nExplorer()")
    page = lab.open(browser, "explorer.ipynb")
    lab.run_all(page)
    page.get_by_label("Posts", exact=True).select_option("upload")
    page.get_by_label("File to upload").set_input_files(tmp_path / "posts.csv")
    expect(page.get_by_label("Path", exact=True)).to_be_visible(timeout=PATIENCE)
    page.get_by_role("button", name="Advanced").click()
    page.get_by_label("Method", exact=True).select_option("cooccurrence")
    page.locator("input[name=posts_per_search]").fill("5")
    explore(page, "#flood")
    assert page.locator(".group blockquote").inner_text() == texts[1]
    press(page, "Hashtags", "tab")
    page.locator(".term .name").click()
    assert sorted(page.locator(".term blockquote").all_inner_texts()) == texts[:2]
    for tab, text in (("Added", texts[1]), ("Left out", texts[2])):
        press(page, tab, "tab")
        assert page.locator(".post p[dir]").inner_text() == text
    page.keyboard.type("ddab")
    press(page, "On topic")
    press(page, "Undo")
    page.keyboard.type("ddab")
    assert page.locator(".jp-Notebook .jp-Cell").count() == 1
    assert page.locator(".torhid-explorer :is(img, mjx-container)").count() == 0
    assert page.evaluate("window.ran") is None
