import csv
import hashlib
import threading
import zipfile
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from torhid import TorhidError, datasets
from torhid.datasets import downloads, nltk_corpora

POSTS = b"Tea &amp; toast #breakfast\nnull\n"


class Origin:
    """Serves a folder on loopback, and stands in for the origins of `background` and of NLTK's files."""

    def __init__(self, folder):
        self.folder = folder
        self.server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder))
        self.url = f"http://127.0.0.1:{self.server.server_port}"
        threading.Thread(target=self.server.serve_forever, args=[0.01], daemon=True).start()

    def stop(self):
        self.server.shutdown()
        self.server.server_close()

    def publish_package(self, name, files):
        packed = self.folder / f"{name}.zip"
        with zipfile.ZipFile(packed, "w") as archive:
            for member, content in files.items():
                archive.writestr(f"{name}/{member}", content)
        checksum = hashlib.sha256(packed.read_bytes()).hexdigest()
        package = f'<package id="{name}" url="{self.url}/{name}.zip" sha256_checksum="{checksum}"/>'
        (self.folder / "index.xml").write_text(f"<nltk_data><packages>{package}</packages></nltk_data>")


@pytest.fixture
def data(tmp_path, monkeypatch):
    monkeypatch.setenv("TORHID_DATA", str(tmp_path / "data"))
    return tmp_path / "data"


@pytest.fixture
def origin(tmp_path, monkeypatch, data):
    served = Origin(tmp_path)
    (tmp_path / "posts.txt").write_bytes(POSTS)
    entry = [
        "background/a.txt",
        f"{served.url}/posts.txt",
        hashlib.sha256(POSTS).hexdigest(),
        "CC0",
        "Nobody",
    ]
    with (tmp_path / "manifest.csv").open("w", newline="") as manifest:
        csv.writer(manifest).writerows([downloads.Entry._fields, entry])
    monkeypatch.setattr(downloads, "MANIFEST", tmp_path / "manifest.csv")
    monkeypatch.setattr(nltk_corpora, "INDEX", f"{served.url}/index.xml")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    yield served
    served.stop()


def test_a_corpus_is_downloaded_once_and_credited_each_time(origin, data, capsys):
    datasets.load("background")
    origin.stop()
    texts = datasets.load("background").archive.to_polars()["text"].to_list()
    assert texts == ["Tea & toast #breakfast", "null"]
    assert (data / "background/a.txt").read_bytes() == POSTS
    assert capsys.readouterr().err.count("Credit: Nobody. Terms: CC0.") == 2


def test_a_download_with_the_wrong_checksum_is_not_kept(origin, data):
    (origin.folder / "posts.txt").write_bytes(POSTS[:-3])
    with pytest.raises(TorhidError, match="checksum is wrong"):
        datasets.background()
    assert not any(path.is_file() for path in data.rglob("*"))


def test_a_changed_file_is_refused_and_left_alone(origin, data):
    datasets.background()
    (data / "background/a.txt").write_text("my edits")
    with pytest.raises(TorhidError, match="differs from the published file"):
        datasets.background()
    assert (data / "background/a.txt").read_text() == "my edits"


@pytest.mark.parametrize(("name", "file"), [("background", "a.txt"), ("reuters", "reuters.zip")])
def test_with_no_network_the_message_says_what_to_do(origin, name, file):
    origin.stop()
    with pytest.raises(TorhidError, match=rf"Cannot download .*{file} yourself, or set TORHID_DATA"):
        datasets.load(name)


def test_reuters_comes_from_nltk(origin):
    origin.publish_package("reuters", {"cats.txt": "test/1 tea cocoa\n", "test/1": "TEA &lt;T> UP"})
    corpus = datasets.reuters()
    assert corpus.to_pandas().loc[0, ["text", "topics", "split"]].tolist() == [
        "TEA <T> UP",
        ["tea", "cocoa"],
        "test",
    ]


def test_the_lexicon_comes_from_nltk(origin):
    negative = "; note\r\n\r\nnaïve\r\nwicked\r\n".encode("latin-1")
    origin.publish_package(
        "opinion_lexicon", {"positive-words.txt": "wicked\nfine\n", "negative-words.txt": negative}
    )
    assert datasets.opinion_lexicon() == {"fine": 1, "wicked": 0, "naïve": -1}


def test_an_nltk_package_must_be_listed_and_match_its_checksum(origin):
    origin.publish_package("reuters", {})
    with pytest.raises(TorhidError, match="does not list opinion_lexicon"):
        datasets.opinion_lexicon()
    (origin.folder / "reuters.zip").write_bytes(b"other")
    with pytest.raises(TorhidError, match="checksum is wrong"):
        datasets.reuters()


def test_downloads_go_to_the_checkout_or_else_to_the_user_cache(tmp_path, monkeypatch):
    monkeypatch.delenv("TORHID_DATA", raising=False)
    assert (downloads.data_folder().parents[1] / "pyproject.toml").exists()
    monkeypatch.setattr(downloads, "_CHECKOUT_DATA", tmp_path / "absent")
    assert "torhid" in downloads.data_folder().parts
    assert downloads.data_folder().name == "data"
