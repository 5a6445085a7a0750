"""A damaged cache is made again, and any other damaged file is an error that names it."""

import pickle
import random

import polars as pl
import pytest

import torhid
from torhid import TorhidError
from torhid.archive.store import Store


@pytest.fixture
def folder(tmp_path):
    store = Store(tmp_path, create=True)
    store.add(
        pl.DataFrame({"id": [str(n) for n in range(60)], "text": [f"w{n} #t{n % 3}" for n in range(60)]})
    )
    store.remove(["7"])
    store.open().tokens()
    return tmp_path


def damaged(path, flips=20):
    """Damage the file in one way after another, and mend it at the end."""
    good, draw = path.read_bytes(), random.Random(0)
    versions = [b"", good[:-8], good + good[-8:]]
    for place in [0, len(good) - 1, *(draw.randrange(len(good)) for _ in range(flips))]:
        versions.append(good[:place] + bytes([good[place] ^ 1 << draw.randrange(8)]) + good[place + 1 :])
    for content in [*versions, good]:
        path.unlink()
        path.write_bytes(content)
        if content != good:
            yield


@pytest.mark.parametrize("pattern", ["*.parquet", "*.removed"])
def test_a_damaged_or_missing_file_is_named(folder, pattern):
    (path,) = folder.glob(f"parts/{pattern}")
    for _ in damaged(path):
        with pytest.raises(TorhidError, match=f"{path.name} is damaged"):
            torhid.read(folder)
    assert len(torhid.read(folder)) == 59
    path.unlink()
    with pytest.raises(TorhidError, match=f"{path.name} is missing"):
        torhid.read(folder)


def test_a_worker_checks_the_part_that_it_is_sent(folder):
    (part,) = torhid.read(folder).parts
    sent = pickle.dumps(part)
    for _ in damaged(part.path, 2):
        with pytest.raises(TorhidError, match="damaged"):
            pickle.loads(sent)


@pytest.mark.slow
def test_a_damaged_cache_is_made_again(folder):
    good = torhid.read(folder)
    expected = good.tokens().lists().to_list(), good.digest()
    (path,) = folder.glob("parts/*.arrow")
    content = path.read_bytes()
    for _ in damaged(path):
        archive = torhid.read(folder)
        assert (archive.tokens().lists().to_list(), archive.digest()) == expected
        assert len(path.read_bytes()) == len(content)


def test_a_damaged_manifest_is_named(folder):
    for _ in damaged(folder / "archive.json", 150):
        with pytest.raises(TorhidError, match=r"archive\.json is damaged|Upgrade torhid"):
            torhid.read(folder)
