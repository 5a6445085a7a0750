"""Archives that torhid 0.1.0 was collecting or following go on, and no post is bought twice."""

import signal
import zipfile
from pathlib import Path
from urllib.parse import quote

import pytest
from click.testing import CliRunner
from sources import released
from sources.servers.local import has, wait_for

import torhid
from torhid.cli import main

POSTS = released.posts()


@pytest.fixture
def archives(tmp_path):
    with zipfile.ZipFile(Path(__file__).with_name("released.zip")) as packed:
        packed.extractall(tmp_path)
    return tmp_path


def column(folder, name):
    return sorted(torhid.read(folder).to_polars()[name])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "service", "terms"),
    [
        ("capped", "x", ["#flood"]),
        ("refused", "x", ["#flood", "tea"]),
        ("bluesky", "bluesky", ["#flood"]),
        ("mastodon", "mastodon", ["flood water"]),
    ],
)
def test_a_collect_goes_on(name, service, terms, archives, serve):
    server, folder = serve(service, POSTS), archives / name
    # A Mastodon ledger is named after its server, whose port is new.
    for ledger in list(folder.glob("live/mastodon-*")):
        ledger.rename(ledger.with_name(f"mastodon-{quote(server.url.removeprefix('http://'))}.sqlite"))
    before = column(folder, "id")
    result = CliRunner().invoke(main, released.command(name, server, folder, 1000))
    expected = sorted(text for text in POSTS["text"] if any(has(text, term) for term in terms))
    assert column(folder, "text") == expected and len(before) < len(expected)
    assert f"Read {len(expected) - len(before)} posts" in result.output
    assert service != "x" or sorted([*before, *server.sold]) == column(folder, "id")


@pytest.mark.slow
def test_a_follower_goes_on_and_clears_the_rules_that_it_left(archives, serve, launch):
    server, folder = serve("x", POSTS), archives / "following"
    server.rules = [{"id": "1", "value": "#river", "tag": "torhid-404e11f43bdb"}]
    bought, kept = column(folder / "live" / "training", "id"), column(folder, "id")
    process = launch(*released.command("following", server, folder, 2400))
    wait_for(lambda: server.listens_for("#flood"))
    (post,) = server.publish("#flood now")
    wait_for(lambda: post["id"] in column(folder, "id"))
    process.send_signal(signal.SIGTERM)
    assert "not following" in process.communicate(timeout=60)[0] and process.returncode == 0
    assert len({*bought, *server.sold}) == len(bought) + len(server.sold)
    # It chose keywords, and the posts that it had bought to learn from served for that.
    assert " added " in (folder / "follow-log.jsonl").read_text().replace('"', " ").rpartition("started")[2]
    assert set(kept) < set(column(folder, "id")) and not server.rules
