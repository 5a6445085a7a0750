"""Fixtures for every test that opens a live source."""

import subprocess
import sys
from contextlib import ExitStack

import pytest
from sources import guard
from sources.servers import BlueskyServer, MastodonServer, XServer

from torhid.sources import feed, open_source

SERVERS = {"x": XServer, "bluesky": BlueskyServer, "mastodon": MastodonServer}
GUARDED = "from sources import guard; guard.is_on = True; "


@pytest.fixture(autouse=True)
def only_loopback(monkeypatch):
    monkeypatch.setattr(guard, "is_on", True)
    monkeypatch.setattr(guard, "refused", [])
    monkeypatch.setattr(feed, "BATCH_SECONDS", 0.05)
    for name, kind in SERVERS.items():
        monkeypatch.delenv(f"{name.upper()}_SERVER", raising=False)
        for variable, key in kind.keys.items():
            monkeypatch.setenv(variable, key)
    yield
    assert not guard.refused


@pytest.fixture
def serve():
    """Start a service's local server. Its `open` makes a source for it, with short pauses."""
    with ExitStack() as running:

        def start(name, posts=None):
            server = running.enter_context(SERVERS[name](posts))
            server.open = lambda max_posts=100_000, **more: open_source(
                name, server.url, max_posts, **{"backoff": 0.002, **more}
            )
            return server

        yield start


@pytest.fixture
def launch():
    """Start the command line in a process of its own, under the guard."""
    started = []

    def start(*arguments, before=""):
        code = f"{GUARDED}{before}\nfrom torhid.cli import main; main()"
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        command = [sys.executable, "-c", code, *map(str, arguments)]
        started.append(subprocess.Popen(command, text=True, **pipes))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.wait()
        process.stdout.close()
