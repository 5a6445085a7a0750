"""Real processes that are killed, run out of room, or write at once."""

import signal
import subprocess
import sys

import pytest

import torhid
from torhid.archive.store import Store
from torhid.reading import import_posts

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and limits")

IMPORT = """
import os, resource, signal, sys
import torhid.archive.index
from torhid.cli import main
torhid.archive.index.PART_SIZE = 1000
{trouble}
main(["import", *sys.argv[1:], "--archive", "archive"])
"""
KILL_AT_SYNC = """
import itertools
calls = itertools.count(1)
os.fsync = lambda file: next(calls) == {} and os.kill(os.getpid(), signal.SIGKILL)
"""


def start(folder, script, *arguments):
    command = [sys.executable, "-c", script, *arguments]
    return subprocess.Popen(command, cwd=folder, text=True, stdout=subprocess.PIPE, stderr=subprocess.PIPE)


@pytest.fixture
def files(tmp_path):
    for name, numbers in {"a.csv": range(10), "b.csv": range(10, 2510)}.items():
        (tmp_path / name).write_text("id,text\n" + "".join(f"{n},post {n * 7919**3:x}\n" for n in numbers))
    return [tmp_path / "a.csv", tmp_path / "b.csv"]


def check_a_second_run_completes(files, folder):
    import_posts(files, folder)
    archive = torhid.read(folder)
    assert archive.digest() == torhid.read(files).digest()
    assert {path.name[:32] for path in folder.glob("parts/*")} == {part.path.stem for part in archive.parts}


# While starting the archive, among the second file's parts, and just before its commit.
@pytest.mark.slow
@pytest.mark.parametrize(("sync", "left"), [(1, None), (6, 10), (9, 10)])
def test_a_killed_import_leaves_whole_files(sync, left, files, tmp_path):
    process = start(tmp_path, IMPORT.format(trouble=KILL_AT_SYNC.format(sync)), "a.csv", "b.csv")
    process.communicate()
    assert process.returncode == -signal.SIGKILL
    if left:
        assert len(torhid.read(tmp_path / "archive")) == left
    check_a_second_run_completes(files, tmp_path / "archive")


@pytest.mark.slow
def test_an_import_that_runs_out_of_room_leaves_whole_files(files, tmp_path):
    no_room = "resource.setrlimit(resource.RLIMIT_FSIZE, (8000, 8000))"
    process = start(tmp_path, IMPORT.format(trouble=no_room), "a.csv", "b.csv")
    _, said = process.communicate()
    assert (process.returncode, said) == (1, f"Error: {tmp_path / 'archive'}: File too large.\n")
    assert len(torhid.read(tmp_path / "archive")) == 10
    assert len(list(tmp_path.glob("archive/parts/*"))) == 1
    check_a_second_run_completes(files, tmp_path / "archive")


APPEND = """
import sys
import polars as pl
from torhid.archive.store import Store
store, kept = Store("archive", create=True), 0
for page in range(40):
    names = [f"both {page}", f"{sys.argv[1]} {page}"]
    kept += store.add(pl.DataFrame({"id": names, "text": names})).kept
    assert Store("archive").open().read(["id"])["id"].is_unique().all()
print(kept)
"""


@pytest.mark.slow
def test_two_writers_lose_and_double_nothing(tmp_path):
    writers = [start(tmp_path, APPEND, name) for name in ("one", "two")]
    outputs = [each.communicate() for each in writers]
    assert [errors for _, errors in outputs] == ["", ""]
    assert sum(int(kept) for kept, _ in outputs) == 120
    ids = Store(tmp_path / "archive").open().read(["id"])["id"]
    assert sorted(ids) == sorted(f"{name} {page}" for name in ("both", "one", "two") for page in range(40))
