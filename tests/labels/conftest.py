import polars as pl
import pytest

from torhid.archive import Archive
from torhid.labels import draw_posts

AWKWARD = [
    "=1+1",
    "@ann São João 🌊",
    'two\r\nlines, "quoted"; more',
    "洪水です",
    "避難して",
    "'tis #river",
    "-3",
]


@pytest.fixture
def archive():
    texts = [*AWKWARD, *(f"post n{n} on the bow river #flood{n % 3}" for n in range(23))]
    return Archive.of(pl.DataFrame({"id": [str(10**18 + 7 + n) for n in range(len(texts))], "text": texts}))


@pytest.fixture
def task(tmp_path, archive):
    return draw_posts(tmp_path / "flood", archive, "#flood", len(archive))
