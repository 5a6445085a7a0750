"""Time an import of each format, small and large, and twarc-csv on the same raw X JSON.

    python benchmarks/formats.py [--large 200000] [--only CSV] [--twarc PATH/TO/twarc2] [--against CHECKOUT]

The peer is no dependency of torhid. Install it apart: `pip install twarc-csv "setuptools<80"`.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from readers.writers import WRITERS, many_posts

SMALL = 1_000
FORMATS = {name: writer.write for name, writer in WRITERS.items()} | {
    "Plain text": lambda posts: "".join(f"{post.text}\n" for post in posts).encode()
}


def time_import(content, count, folder):
    """Return the wall and CPU seconds from a file to an archive on disk, tokens included."""
    from torhid.reading import import_posts

    (folder / "posts").write_bytes(content)
    wall, cpu = time.perf_counter(), time.process_time()
    account = import_posts(folder / "posts", folder / "archive")
    took = time.perf_counter() - wall, time.process_time() - cpu
    if account.kept != count:
        sys.exit(f"Expected {count:,} posts. {account}")
    shutil.rmtree(folder / "archive")
    return took


def time_command(*command):
    """Return the wall and CPU seconds of a process."""
    before = os.times()
    subprocess.run(command, check=True, capture_output=True)
    _, _, user, system, wall = (now - then for now, then in zip(os.times(), before, strict=True))
    return wall, user + system


def compare(twarc, posts, folder):
    """Time both as whole commands, start-up included."""
    file = folder / "pages.jsonl"
    file.write_bytes(FORMATS["X v2 pages"](posts))
    ours = time_command(sys.executable, "-m", "torhid", "import", file, "--archive", folder / "archive")
    theirs = time_command(
        twarc, "--bearer-token", "unused", "--log", folder / "log", "csv", file, folder / "out.csv"
    )
    ratios = [their / our for their, our in zip(theirs, ours, strict=True)]
    print(f"\n| {len(posts):,} posts in X v2 pages | Seconds | CPU seconds |\n|---|--:|--:|")
    for name, (wall, cpu) in {"torhid import": ours, "twarc2 csv": theirs, "Ratio": ratios}.items():
        print(f"| {name} | {wall:.1f} | {cpu:.1f} |")


def use_checkout(checkout):
    sys.path.insert(0, str(checkout))


def against(checkout, names, posts, folder):
    """Time this checkout and another by turns, each in its own process, and keep the best of each."""
    sides = [
        ProcessPoolExecutor(1, get_context("spawn"), use_checkout, [each.resolve()])
        for each in (Path(__file__).parents[1], checkout)
    ]
    print(f"| Format | CPU time, as a ratio to {checkout.name}: {SMALL:,} posts | {len(posts):,} posts |")
    print("|---|--:|--:|")
    for name in names:
        ratios = []
        for count, turns in ((SMALL, 10), (len(posts), 3)):
            job = time_import, FORMATS[name](posts[:count]), count, folder
            times = [[side.submit(*job).result()[1] for side in sides] for _ in range(turns)]
            ours, theirs = map(min, zip(*times, strict=True))
            ratios.append(f"{ours / theirs:.2f}")
        print(f"| {name} | {' | '.join(ratios)} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--large", type=int, default=200_000)
    parser.add_argument("--only", action="append", choices=FORMATS, metavar="FORMAT")
    parser.add_argument("--twarc", default=shutil.which("twarc2"))
    parser.add_argument("--against", type=Path, help="another checkout of torhid, to compare with")
    options = parser.parse_args()
    posts = many_posts(max(options.large, SMALL))
    if options.against:
        with tempfile.TemporaryDirectory() as scratch:
            against(options.against, options.only or FORMATS, posts, Path(scratch))
        return
    print(f"| Format | {SMALL:,} posts, ms | {len(posts):,} posts, s | CPU s | MB | Posts a second |")
    print("|---|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for name in options.only or FORMATS:
            # The first run pays for importing libraries.
            small = min(time_import(FORMATS[name](posts[:SMALL]), SMALL, folder)[0] for _ in range(2))
            content = FORMATS[name](posts)
            wall, cpu = time_import(content, len(posts), folder)
            sizes = f"{len(content) / 1e6:.0f} | {len(posts) / wall:,.0f}"
            print(f"| {name} | {small * 1000:.0f} | {wall:.2f} | {cpu:.2f} | {sizes} |", flush=True)
        if options.twarc:
            compare(options.twarc, posts, folder)
        else:
            print("\ntwarc-csv was not timed: give --twarc.")


if __name__ == "__main__":
    main()
