"""Getting the sentence model, its vectors, and keeping them with an archive."""

import os
import shutil
import subprocess
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import numpy as np
import polars as pl
import pytest

import torhid
from torhid.archive.store import Store
from torhid.archive.vectors import vectors_of
from torhid.meaning import DEFAULT_MODEL, Encoder, open_model
from torhid.meaning.files import folder_of

TEXTS = ["Lifting weights at the gym", "A hard workout this morning", "The senate passed the budget", ""]


@pytest.fixture(scope="module")
def encoder():
    return open_model(DEFAULT_MODEL)


@pytest.fixture
def broken_hub():
    class Unavailable(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_error(403)

        do_HEAD = do_GET

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Unavailable) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def expand_command(folder, *options, **variables):
    command = [sys.executable, "-m", "torhid", "expand", "#preterm", "--out", folder / "out", *options]
    return subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)


def test_texts_of_one_subject_are_near_though_they_share_no_word(encoder):
    gym, workout, senate, _ = encoder.encode(pl.Series(TEXTS)).astype(float)
    assert gym @ workout > gym @ senate + 0.25
    assert np.linalg.norm(gym) == pytest.approx(1, abs=0.01)


def test_a_vector_does_not_depend_on_the_other_texts(nothing_remembered):
    together = Encoder(DEFAULT_MODEL).encode(pl.Series(TEXTS))
    fresh = Encoder(DEFAULT_MODEL)
    assert np.array_equal(together, [fresh.encode(pl.Series([text]))[0] for text in TEXTS])


def test_the_end_of_a_long_post_counts(encoder):
    opening = "The senate passed the budget after a long debate about taxes. " * 15
    ending = "Then I lifted weights at the gym and did a hard workout. " * 15
    long, short, gym = encoder.encode(pl.Series([opening + ending, opening, TEXTS[0]])).astype(float)
    assert long @ gym > short @ gym + 0.15


@pytest.mark.slow
def test_without_the_model_it_stops_and_says_how_to_go_on(tmp_path, broken_hub):
    cut_off = {"HF_ENDPOINT": broken_hub, "HF_HUB_CACHE": str(tmp_path / "cache")}
    stopped = expand_command(tmp_path, **cut_off)
    assert stopped.returncode and "model=none" in stopped.stderr and "Traceback" not in stopped.stderr
    assert not (tmp_path / "out").exists()
    assert expand_command(tmp_path, "--set", "model=none", **cut_off).returncode == 0


@pytest.mark.slow
def test_a_cached_model_needs_no_hub(tmp_path, encoder, broken_hub):
    done = expand_command(tmp_path, "--set", "shortlist=0", HF_ENDPOINT=broken_hub)
    assert done.returncode == 0 and "Downloading" not in done.stderr


@pytest.mark.slow
def test_a_model_in_a_folder_is_the_same_model_and_the_study_says_so(tmp_path, encoder):
    folder = shutil.copytree(folder_of(DEFAULT_MODEL), tmp_path / "model")
    named, copied = (
        torhid.expand("#preterm", torhid.sample(), shortlist=0, **way) for way in ({}, {"model": folder})
    )
    assert np.array_equal(named.scores, copied.scores)
    assert named.study["settings"]["model"] == DEFAULT_MODEL
    assert copied.study["versions"]["sentence model"] == encoder.fingerprint


@pytest.mark.parametrize("files", [(), ("tokenizer.json", "model.onnx")])
def test_a_folder_without_a_working_model_is_refused(tmp_path, files):
    for name in files:
        (tmp_path / name).write_text("{}")
    with pytest.raises(torhid.TorhidError, match="sentence model"):
        torhid.expand("#preterm", torhid.sample(), model=tmp_path)


def test_a_missing_folder_is_not_taken_for_a_name_on_the_hub(tmp_path):
    with pytest.raises(torhid.TorhidError, match="neither a folder nor a name"):
        torhid.expand("#preterm", torhid.sample(), model=tmp_path / "models" / "absent")


class Counting(Encoder):
    read = 0

    def encode(self, texts):
        self.read += len(texts)
        return super().encode(texts)


@pytest.fixture
def store(tmp_path):
    store = Store(tmp_path / "archive", create=True)
    store.add(torhid.sample().to_polars().head(40))
    return store


@pytest.mark.slow
def test_an_archive_on_disk_keeps_its_vectors(store):
    encoder, archive = Counting(DEFAULT_MODEL), store.open()
    singly = np.concatenate([vectors_of(archive, np.array([row]), encoder) for row in range(30)])
    encoder.read = 0
    assert np.array_equal(vectors_of(store.open(), np.arange(30)[::-1], encoder), singly[::-1])
    assert encoder.read == 0
    assert len(list(store.folder.rglob("*.vectors-*"))) < 15


@pytest.mark.slow
def test_damaged_vectors_are_made_again(store, encoder):
    vectors = vectors_of(store.open(), np.arange(5), encoder)
    [file] = store.folder.rglob("*.vectors-*")
    whole = file.read_bytes()
    for place in range(0, len(whole), 97):
        for each in store.folder.rglob("*.vectors-*"):
            each.unlink()
        file.write_bytes(whole[:place] + bytes([whole[place] ^ 4]) + whole[place + 1 :])
        assert np.array_equal(vectors_of(store.open(), np.arange(5), encoder), vectors)


def test_removing_a_post_removes_its_vector(store, encoder):
    archive = store.open()
    vectors_of(archive, np.arange(5), encoder)
    store.remove(ids=[archive.read(["id"])["id"][0]])
    assert not list(store.folder.rglob("*.vectors-*"))
