import pytest


@pytest.fixture
def study(tmp_path, monkeypatch):
    """An empty study folder, which is the current one."""
    for name in ("experiments", "notebooks", "data/labeled"):
        (tmp_path / name).mkdir(parents=True)
    monkeypatch.chdir(tmp_path)
    return tmp_path
