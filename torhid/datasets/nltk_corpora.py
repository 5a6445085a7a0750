"""Reuters-21578 and the opinion lexicon, as NLTK distributes them."""

import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from xml.etree import ElementTree

import polars as pl

from torhid.datasets.corpus import Corpus
from torhid.datasets.downloads import announce, data_folder, download
from torhid.errors import TorhidError
from torhid.readers.entities import unescape
from torhid.readers.streams import decode

INDEX = "https://raw.githubusercontent.com/nltk/nltk_data/gh-pages/index.xml"


def reuters() -> Corpus:
    """Load the 10,788 news stories of Reuters-21578's ModApte split.

    Labels: `topics` (one or more of 90 categories) and `split` (training or test).
    """
    with _opened("reuters") as text_of:
        stories = [line.split() for line in text_of("cats.txt").splitlines()]
        texts = pl.Series([text_of(name) for name, *_ in stories])
    table = pl.DataFrame(
        {
            "id": [name for name, *_ in stories],
            "text": unescape(texts),
            "topics": [topics for _, *topics in stories],
        }
    ).with_columns(split=pl.col("id").str.split("/").list.first())
    credit = "Reuters-21578, labelled at Reuters and Carnegie Group, prepared by David Lewis"
    return Corpus.of("reuters", table, (), credit, "research use only")


def opinion_lexicon() -> dict[str, int]:
    """Load Hu and Liu's ("bing") lexicon: 1 for a positive word, -1 for a negative one, 0 for both."""
    announce("opinion lexicon", "Hu and Liu, KDD 2004", "CC BY 4.0")
    scores: dict[str, int] = {}
    with _opened("opinion_lexicon") as text_of:
        for name, score in (("positive-words.txt", 1), ("negative-words.txt", -1)):
            for word in text_of(name).splitlines():
                if word and not word.startswith(";"):
                    scores[word] = scores.get(word, 0) + score
    return scores


@contextmanager
def _opened(package: str) -> Iterator[Callable[[str], str]]:
    """Yield a reader of the package's files. NLTK keeps some packages unpacked and others zipped."""
    folder = data_folder() / "nltk_data" / "corpora" / package
    packed = folder.with_suffix(".zip")
    if folder.is_dir():
        yield lambda name: decode((folder / name).read_bytes())
        return
    if not packed.exists():
        _download(package, packed)
    try:
        with zipfile.ZipFile(packed) as files:
            yield lambda name: decode(files.read(f"{package}/{name}"))
    except zipfile.BadZipFile:
        raise TorhidError(f"{packed} is damaged. Move it away to download a new copy.") from None


def _download(package: str, path: Path) -> None:
    # NLTK repacks its files now and then, so the checksum has to be the one in its current index.
    with TemporaryDirectory() as scratch:
        index = Path(scratch, "index.xml")
        download(INDEX, None, index, wanted=path)
        try:
            listed = ElementTree.parse(index).find(f".//package[@id='{package}']")
        except ElementTree.ParseError:
            listed = None
    if listed is None:
        raise TorhidError(
            f"{INDEX} does not list {package}. Get it with nltk.download, and put it at {path}."
        )
    download(listed.attrib["url"], listed.attrib["sha256_checksum"], path)
