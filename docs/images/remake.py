"""Remake the README's pictures from the invented sample: ``python docs/images/remake.py``.

It needs the ``dev`` extra, and ``chromium`` on the PATH.
"""

import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import sync_playwright

import torhid
from torhid.plots.network import network_svg

HERE = Path(__file__).resolve().parent
SEED = "#preterm"

sys.path.insert(0, str(HERE.parents[1] / "tests"))
from widgets.app import open_app, start_app  # noqa: E402

(HERE / "network.svg").write_bytes(network_svg(torhid.expand(SEED, torhid.sample()).network))

with TemporaryDirectory() as folder, start_app(folder, SEED) as address, sync_playwright() as playwright:
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
    page = open_app(browser, address, viewport={"width": 1280, "height": 1150}, device_scale_factor=1.5)
    page.locator(".group").first.wait_for()
    page.locator(".torhid-explorer").screenshot(path=HERE / "explorer.png", animations="disabled")
    browser.close()
