"""Notebook 05 in a real kernel, on replays and against the local servers."""

import csv
from concurrent.futures import ThreadPoolExecutor
from hashlib import sha256
from pathlib import Path

import nbformat
import papermill
import pytest
from click.testing import CliRunner
from corpora.test_downloads import data, origin  # noqa: F401
from follow.streams import MOVING, past
from sources.fixtures import GUARDED
from sources.servers.local import wait_for
from sources.servers.x import EPOCH_MS, problem

import torhid
from torhid.cli import main
from torhid.datasets import downloads

TESTS = Path(__file__).parents[1]
NOTEBOOK = TESTS.parent / "notebooks" / "05_follow.ipynb"
WORDS_ALONE = {"model": None}
pytestmark = pytest.mark.slow


def run_notebook(folder, before="", meanwhile=lambda: None, **parameters):
    """Return all that the cells printed or showed. Nothing but this machine can be reached."""
    notebook = nbformat.read(NOTEBOOK, 4)
    guard = f"import sys; sys.path.append({str(TESTS)!r}); {GUARDED}"
    notebook.cells.insert(0, nbformat.v4.new_code_cell(guard + before))
    nbformat.write(notebook, file := folder / "run.ipynb")
    with ThreadPoolExecutor(1) as others:
        posting = others.submit(meanwhile)
        ran = papermill.execute_notebook(
            file, file, {"minutes": 10} | parameters, cwd=folder, progress_bar=False
        )
        posting.result()
    outputs = [output for cell in ran.cells for output in cell.get("outputs", ())]
    return "".join(each.get("text", each.get("data", {}).get("text/html", "")) for each in outputs)


def texts(folder):
    return sorted(torhid.read(folder).to_polars()["text"])


def test_the_notebook_keeps_its_posts_in_sight_and_saves_them_as_a_topic(tmp_path):
    said = run_notebook(tmp_path, reading={"until": "2018-05-25"}, speed=500_000)
    (folder,) = tmp_path.glob("data/raw/preterm-replay-*")
    assert "which takes about" in said and f"The posts go to data/raw/{folder.name}" in said
    found, topic = torhid.read(folder), torhid.rerun(tmp_path / "out" / "followed")
    assert len(found) > found.count("#preterm") == torhid.sample().count("#preterm", until="2018-05-25")
    assert set(topic.posts["id"]) >= set(found.to_polars()["id"]) and len(topic) < 1.02 * len(found)


def test_the_notebook_refuses_a_seed_that_the_posts_lack(tmp_path):
    with pytest.raises(papermill.PapermillExecutionError, match="No post has #pretrem"):
        run_notebook(tmp_path, seed="#pretrem")
    assert not (tmp_path / "data").exists()


def test_the_notebook_names_the_price_outlasts_a_rate_limit_and_ends_at_the_cap(serve, tmp_path):
    def post_too_many():
        wait_for(lambda: server.listens_for("#flood"))
        server.publish(*(f"#flood n{n}" for n in range(180)))

    server = serve("x", past())
    limit = {"x-rate-limit-reset": 1, "Date": "Thu, 01 Jan 1970 00:00:00 GMT"}
    server.faults["/search/recent"] = [problem(429, "Too Many Requests", headers=limit)]
    where = {"source": "x", "server": server.url, "max_posts": 240}
    said = run_notebook(tmp_path, meanwhile=post_too_many, seed="#flood", **where)
    assert "at most $1.20" in said and "cap of 240 posts is reached" in said and "Saved to" in said
    assert len(set(server.sold)) == len(server.sold) == 240 and not server.rules
    assert len(texts(tmp_path / "data/raw/flood-x")) == 200 and not server.faults["/search/recent"]


def test_the_notebook_gets_past_an_oversized_event_and_shows_the_gap(serve, tmp_path):
    def post_around_it():
        wait_for(lambda: server.lines)
        server.publish("#flood before")
        record = {"text": "#flood large", "padding": "x" * 33 * 2**20}
        commit = {"operation": "create", "collection": "app.bsky.feed.post", "rkey": "a", "record": record}
        server.soon(server.send, {"did": "did:plc:large", "kind": "commit", "commit": commit})
        server.publish("#flood after")

    server = serve("bluesky")
    where = {"source": "bluesky", "server": server.url, "max_posts": 2}
    said = run_notebook(tmp_path, meanwhile=post_around_it, seed="#flood", settings=WORDS_ALONE, **where)
    assert texts(tmp_path / "data/raw/flood-bluesky") == ["#flood after", "#flood before"]
    assert "Gap" in said and "32 MiB" in said


def test_the_notebook_says_that_mastodons_public_stream_is_off(serve, tmp_path):
    def post():
        wait_for(lambda: server.listens_for("#flood"))
        server.publish("#flood")

    server = serve("mastodon")
    server.live_feeds = "disabled"
    where = {"source": "mastodon", "server": server.url, "max_posts": 1, "settings": WORDS_ALONE}
    assert "turned its public stream off" in run_notebook(tmp_path, meanwhile=post, seed="flood", **where)
    assert texts(tmp_path / "data/raw/flood-mastodon") == ["#flood"]
    with pytest.raises(papermill.PapermillExecutionError, match="turned its public stream off"):
        run_notebook(tmp_path, seed='"bow river"', **where)


@pytest.fixture
def headlines(origin):  # noqa: F811
    """Put invented posts in the place of the corpus health-news, at an origin on this machine."""
    lines = []
    for serial, (time, text) in enumerate(MOVING.read(["created_at", "text"]).rows()):
        post = ((int(time.timestamp() * 1000) - EPOCH_MS) << 22) + serial
        lines.append(f"{post}|{time:%a %b %d %H:%M:%S %z %Y}|{text}\n")
    (origin.folder / "news.txt").write_bytes(content := "".join(lines).encode())
    entry = ["health-news/news.txt", f"{origin.url}/news.txt", sha256(content).hexdigest(), "CC0", "Nobody"]
    with downloads.MANIFEST.open("a", newline="") as manifest:
        csv.writer(manifest).writerow(entry)
    return origin


def test_the_notebook_downloads_a_corpus_and_the_command_then_needs_no_network(headlines, tmp_path):
    manifest = f"from torhid.datasets import downloads as d; d.MANIFEST = d.Path({str(downloads.MANIFEST)!r})"
    replay = {"seed": "#dam", "posts": "health-news", "speed": None, "archive": "kept"}
    said = run_notebook(tmp_path, manifest, settings=WORDS_ALONE, **replay)
    assert f"Downloading {headlines.url}" in said and "Credit: Nobody" in said
    headlines.stop()
    assert "Downloading" not in follow_headlines(tmp_path / "again")
    assert texts(tmp_path / "again") == texts(tmp_path / "kept")


def test_the_command_downloads_a_corpus(headlines, tmp_path):
    said = follow_headlines(tmp_path / "kept")
    assert f"Downloading {headlines.url}" in said and "Credit: Nobody" in said
    assert torhid.read(tmp_path / "kept").count("#dam") == MOVING.count("#dam")


def follow_headlines(folder):
    options = ["--replay", "health-news", "--set", "model=none", "--archive", str(folder)]
    result = CliRunner().invoke(main, ["follow", "#dam", *options])
    assert result.exit_code == 0, result.output
    return result.output
