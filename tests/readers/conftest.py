import pytest

import torhid


@pytest.fixture
def read(tmp_path):
    """Save text or bytes as a file, and read it."""

    def save_and_read(content, name="posts.csv", **options):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return torhid.read(path, **options)

    return save_and_read


@pytest.fixture(params=[64, 4_000_000], ids=["tiny blocks", "one block"])
def any_blocks(request, monkeypatch):
    """Run a test also with block ends all over its file."""
    monkeypatch.setattr("torhid.readers.streams.BLOCK", request.param)
