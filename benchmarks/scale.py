"""Time torhid on a million and on ten million posts, beside the plain route, and print a Markdown table.

    python benchmarks/scale.py
    python benchmarks/scale.py --sizes 100000 1000000 --repeats 3

Each step is a new process, timed from outside, so imports and the report are included. The quickest of
the repeats counts. Ten million posts take about 5 GB of disk.
"""

import argparse
import os
import platform
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import polars as pl
from generated import COMMON, RARE, answers_beside

HERE = Path(__file__).parent
TORHID = [sys.executable, "-m", "torhid"]
PLAIN_ROUTE = """
import sys
import pandas as pd
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import MultinomialNB

path, seed, out = sys.argv[1:]
posts = pd.read_json(path, lines=True, dtype={"id": str})
counts = CountVectorizer(token_pattern=r"[#@]?\\w\\w+").fit_transform(posts["text"])
seeded = posts["text"].str.contains(seed, case=False, regex=False)
posts[seeded | MultinomialNB().fit(counts, seeded).predict(counts)].to_csv(out, index=False)
"""


@dataclass(frozen=True, order=True)
class Cost:
    seconds: float
    cpu_seconds: float
    peak_gb: float

    def then(self, other):
        peak = max(self.peak_gb, other.peak_gb)
        return Cost(self.seconds + other.seconds, self.cpu_seconds + other.cpu_seconds, peak)


def run(*command):
    """Run a command to its end, and return what it cost."""
    start = time.perf_counter()
    process = subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    output = process.stdout.read().decode(errors="replace")
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"This failed: {' '.join(process.args)}\n{output}")
    peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Cost(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, peak_bytes / 1e9)


def generated_posts(size, folder):
    """Return a file of this many posts. Another process makes it, since a child inherits our peak memory."""
    path = folder / f"posts-{size}.jsonl"
    if not answers_beside(path).exists():
        run(sys.executable, HERE / "generated.py", size, path)
    return path


def found(kept_csv, posts, seed):
    """Give the number of kept posts, with their precision and recall, as cells."""
    kept = pl.scan_csv(kept_csv, infer_schema=False).select("id").collect()
    wanted = pl.read_parquet(answers_beside(posts)).filter(seed=seed)
    right = len(kept.join(wanted, on="id"))
    return [f"{len(kept):,}", f"{right / len(kept):.2f}", f"{right / len(wanted):.2f}"]


def measure(posts, scratch, in_memory):
    """Run every step once. Return each one's cost and what it found."""
    archive, out, steps = scratch / "archive", scratch / "out", {}
    shutil.rmtree(archive, ignore_errors=True)

    def expand(seed, source):
        shutil.rmtree(out, ignore_errors=True)
        cost = run(*TORHID, "expand", seed, "--posts", source, "--out", out)
        return cost, found(out / "posts.csv", posts, seed)

    imported = run(*TORHID, "import", posts, "--archive", archive)
    first, cells = expand(COMMON, archive)
    steps["import"] = imported, ["", "", ""]
    steps["import, then the first seed"] = imported.then(first), cells
    steps["the next seed, a rare one"] = expand(RARE, archive)
    if in_memory:
        steps["the first seed, straight from the file"] = expand(COMMON, posts)
        cost = run(sys.executable, "-c", PLAIN_ROUTE, posts, COMMON, scratch / "plain.csv")
        steps["the plain route"] = cost, found(scratch / "plain.csv", posts, COMMON)
    return steps


def print_row(*cells):
    print("| " + " | ".join(cells) + " |", flush=True)


def machine():
    system = f"{platform.system()} {platform.machine()}"
    return f"{os.cpu_count()} cores, {system}, Python {platform.python_version()}"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--sizes", nargs="+", type=int, default=[1_000_000, 10_000_000])
    parser.add_argument("--repeats", type=int, default=1)
    parser.add_argument(
        "--in-memory-up-to", type=int, default=2_000_000, help="for the steps with no archive"
    )
    parser.add_argument("--keep", type=Path, help="a folder that keeps the generated posts between runs")
    options = parser.parse_args()
    print(f"{machine()}\n")
    titles = [
        "Seconds",
        "CPU seconds",
        "Peak GB",
        "Times as fast as the plain route",
        "Kept",
        "Precision",
        "Recall",
    ]
    print_row("Posts", "Step", *titles)
    print_row("--:", "---", *["--:"] * len(titles))
    totals = {}
    for size in options.sizes:
        with tempfile.TemporaryDirectory() as scratch:
            posts = generated_posts(size, options.keep or Path(scratch))
            runs = [
                measure(posts, Path(scratch), size <= options.in_memory_up_to) for _ in range(options.repeats)
            ]
        steps = {name: min(each[name] for each in runs) for name in runs[0]}
        plain, _ = steps.get("the plain route", (None, None))
        for name, (cost, cells) in steps.items():
            ratio = f"{plain.seconds / cost.seconds:.1f}" if plain and name != "import" else ""
            costs = f"{cost.seconds:.1f}", f"{cost.cpu_seconds:.1f}", f"{cost.peak_gb:.2f}"
            print_row(f"{size:,}", name, *costs, ratio, *cells)
        totals[size] = steps["import, then the first seed"][0].seconds
    least, *larger = sorted(totals)
    for size in larger:
        print(f"\n{size:,} posts took {totals[size] / totals[least]:.1f} times as long as {least:,}.")


if __name__ == "__main__":
    main()
