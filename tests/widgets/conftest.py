import pytest
from widgets.lab import start_lab


@pytest.fixture(scope="session")
def lab_server(tmp_path_factory):
    with start_lab(tmp_path_factory.mktemp("lab")) as server:
        yield server


@pytest.fixture
def lab(lab_server, browser):
    yield lab_server
    for context in browser.contexts:
        context.close()
    lab_server.stop_kernels()
