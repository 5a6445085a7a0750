import gc
import os
import shutil
from pathlib import Path

import pytest
import remembered_vectors


def pytest_configure(config):
    file = config.cache.mkdir("vectors") / "vectors.sqlite"
    remembered_vectors.open_store(file).close()
    remembered_vectors.install()
    paths = [*map(str, config.getini("pythonpath")), os.environ.get("PYTHONPATH")]
    os.environ.update(
        {remembered_vectors.FILE: str(file), "PYTHONPATH": os.pathsep.join(filter(None, paths))}
    )


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail the run if any test is skipped")


def pytest_collection_modifyitems(items):
    for item in items:
        if {"browser", "real_data", "real_formats"} & set(item.fixturenames):
            item.add_marker("slow")


def pytest_collection_finish():
    # Hypothesis and pytest force collections, each of which would walk all that the libraries hold.
    gc.freeze()


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if session.config.getoption("--no-skips") and reporter and reporter.stats.get("skipped"):
        reporter.write_line("\nTests were skipped, which --no-skips forbids.", red=True)
        session.exitstatus = session.exitstatus or pytest.ExitCode.TESTS_FAILED


@pytest.fixture(autouse=True)
def remembered_paths(tmp_path_factory, monkeypatch):
    """Keep the notes on where studies' inputs are out of the user's own cache."""
    cache = tmp_path_factory.mktemp("cache")
    monkeypatch.setattr("torhid.topic.whereabouts.user_cache_path", lambda name: cache)
    return cache


@pytest.fixture
def nothing_remembered(monkeypatch):
    """A sentence model that is opened from now on, here or in another process, reads every passage."""
    monkeypatch.delenv(remembered_vectors.FILE)


def _folder(variable, what):
    if not os.environ.get(variable):
        pytest.skip(f"{variable} does not name a folder of {what}")
    return Path(os.environ[variable]).resolve()


@pytest.fixture(scope="session")
def real_data():
    return _folder("TORHID_DATA", "the real corpora")


@pytest.fixture(scope="session")
def real_formats():
    return _folder("TORHID_FORMATS", "other tools' real exports")


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("chromium is not on the PATH")
    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(
            executable_path=chromium, args=["--disable-gpu", "--disable-quic"]
        )
        yield launched
        launched.close()


@pytest.fixture
def study(tmp_path, monkeypatch):
    """An empty study folder, which is the current one."""
    for name in ("experiments", "notebooks", "data/labeled"):
        (tmp_path / name).mkdir(parents=True)
    monkeypatch.chdir(tmp_path)
    return tmp_path
