"""How long a key takes to bring up the next item in JupyterLab, and an audit on ten million posts.

Run ``python benchmarks/labelling.py``. It needs Chromium. The posts are invented.
"""

import shutil
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
from playwright.sync_api import sync_playwright

import torhid
from torhid.evaluation.audit import Audit

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from widgets.lab import start_lab

KEYS, POSTS = 200, 10_000_000
CELL = """
import torhid
archive = torhid.sample()
torhid.widgets.Labeller(torhid.labels.draw_posts("timed", archive, "#preterm", 1000), archive, "timer")
"""
# From the key, through the kernel and the disk, to the frame that shows the next item.
TIME_A_KEY = """root => new Promise(done => {
    const start = performance.now();
    new MutationObserver((_, observer) => {
        observer.disconnect();
        requestAnimationFrame(() => done(performance.now() - start));
    }).observe(root.querySelector(".tl-card"), {childList: true});
    root.dispatchEvent(new KeyboardEvent("keydown", {key: "1", code: "Digit1"}));
})"""


def time_keys(folder):
    with start_lab(folder) as lab, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        lab.write("timed.ipynb", CELL)
        page = lab.open(browser, "timed.ipynb")
        lab.run_all(page)
        page.locator(".tl-text").wait_for()
        times = [page.locator(".tl-root").evaluate(TIME_A_KEY) for _ in range(KEYS)]
    yield f"Key to next item, median of {KEYS}", f"{np.median(times):.0f} ms"
    yield "Key to next item, 95th percentile", f"{np.quantile(times, 0.95):.0f} ms"


def time_audit(folder):
    ids = pl.int_range(POSTS, eager=True).cast(pl.String)
    archive = torhid.Archive.of(pl.DataFrame({"id": ids, "text": "post " + ids}))
    # An archive on disk has these stored.
    archive.digest()
    generator = np.random.default_rng(0)
    scores = generator.beta(0.02, 1, POSTS).astype(np.float32)
    truth = generator.random(POSTS) < scores
    topic = torhid.expand("#preterm", torhid.sample(), "seed")
    topic = replace(topic, archive=archive, scores=scores, seeded=scores > 0.9)

    def timed(step, work):
        start = time.perf_counter()
        work()
        return f"Audit of {POSTS:,} posts: {step}", f"{time.perf_counter() - start:.1f} s"

    yield timed("draw", lambda: Audit(folder / "audit", topic))
    audit = Audit(folder / "audit", topic)
    rows = archive.rows_of(audit.task.sample)
    answers = ((item, "relevant" if truth[row] else "irrelevant", "") for item, row in rows.items())
    audit.task.log("timer").record_all(answers)
    yield timed("first report", audit.report)
    yield timed("labels needed", lambda: audit.labels_needed(0.05))


if __name__ == "__main__":
    print("| Step | Time |\n|---|---|")
    with tempfile.TemporaryDirectory() as temporary:
        for measure in (time_keys, time_audit):
            for step, taken in measure(Path(temporary)):
                print(f"| {step} | {taken} |")
