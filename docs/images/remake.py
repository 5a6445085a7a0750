"""Remake the manual's pictures: ``python docs/images/remake.py``.

The flood's figures show only terms of real posts, without people's names, and the rest the invented sample.
It needs the ``dev`` extra, and ``chromium`` on the PATH.
"""

import shutil
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import sync_playwright

import torhid
from torhid import datasets
from torhid.labels import draw_posts
from torhid.plots.description import fitted_svg, plot_subtopics
from torhid.plots.network import network_svg

HERE = Path(__file__).resolve().parent
SEED = "#preterm"
# The people among the flood's terms. Look for others whenever the figures change.
PEOPLE = {"nenshi", "harper"}

sys.path.insert(0, str(HERE.parents[1] / "tests"))
from widgets.app import open_app, settle, start_app  # noqa: E402
from widgets.labelling import give_name, label  # noqa: E402

flood = torhid.expand("#yycflood", datasets.load("timed-pool").archive).subtopics()
flood = flood.rename(
    {
        number: ", ".join(term for term in name.split(", ") if term not in PEOPLE)
        for number, name in zip(flood.table["number"], flood.table["subtopic"], strict=True)
        if PEOPLE.intersection(name.split(", "))
    }
)
network = flood.network.copy()
network.remove_nodes_from(PEOPLE)
(HERE / "network.svg").write_bytes(network_svg(network))
(HERE / "subtopics.svg").write_bytes(fitted_svg(partial(plot_subtopics, flood.table)))
(HERE / "terms.svg").write_bytes(network_svg(torhid.expand(SEED, torhid.sample()).network))

with TemporaryDirectory() as folder, start_app(folder, SEED) as address, sync_playwright() as playwright:
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
    page = open_app(browser, address, viewport={"width": 1280, "height": 1020}, device_scale_factor=1.5)
    page.locator(".group:has(.state.in) .choice.accept").first.click()
    settle(page)
    page.locator(".lists .body").evaluate("list => list.scrollTo(0, 0)")
    page.mouse.move(0, 0)
    # The network glides into place.
    page.wait_for_timeout(1_000)
    page.screenshot(path=HERE / "explorer.png", animations="disabled")

    draw_posts(Path(folder, "data", "labeled", "preterm-posts"), torhid.sample(), SEED, 200, matching=SEED)
    page.set_viewport_size({"width": 1040, "height": 800})
    page.goto(f"{address}&label=preterm-posts")
    give_name(page, "Ana")
    for done in range(1, 24):
        label(page, "1", done)
    page.locator(".tl-root").screenshot(path=HERE / "labelling.png", animations="disabled")
    browser.close()
