import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from scipy.sparse import csr_array

from torhid.experiments import cache as cache_module
from torhid.experiments.cache import Cache
from torhid.methods.figueiredo import lda


def test_only_an_equal_key_is_a_hit(tmp_path, archive):
    ones, rows = np.ones(4), np.arange(3)
    keys = [1, 1.5, "1", None, [1, [2]], [[1], 2], {"a": 1}, {"b": 1}, ones, ones.reshape(2, 2), ones + 1]
    keys += [csr_array(np.eye(2)), csr_array(np.eye(2)[::-1]), archive.take(rows), archive.take(rows[::-1])]
    counter = iter(range(100))
    for _ in range(2):
        assert [Cache(tmp_path).get(key, lambda: next(counter)) for key in keys] == list(range(len(keys)))


def test_a_key_that_cannot_be_spelled_out_is_refused(tmp_path):
    with pytest.raises(TypeError, match="cannot hold"):
        Cache(tmp_path).get({1, 2}, lambda: 0)


def test_editing_a_notebooks_function_runs_it_again(tmp_path):
    notebook = {"__name__": "__main__", "cache": Cache(tmp_path)}
    for factor in (2, 3):
        exec(f"def work(): return {factor}\nresult = cache.get('key', lambda: work())", notebook)
        assert notebook["result"] == factor


@pytest.mark.parametrize(
    ("file", "old", "new", "changes"),
    [
        ("methods/figueiredo/settings.py", "30_000", "40_000", True),
        ("methods/figueiredo/svm.py", "DEGREE = 3", "DEGREE = 2", True),
        ("methods/figueiredo/svm.py", "How to fit.", "The way to fit.", False),
        ("methods/figueiredo/fast.py", "sleep(1)", "sleep(2)", False),
    ],
)
def test_the_code_version_follows_imports_and_nothing_else(tmp_path, monkeypatch, file, old, new, changes):
    def version():
        cache_module._version.cache_clear()
        cache_module._parsed.cache_clear()
        return cache_module._version("torhid.methods.figueiredo.settings")

    copy = tmp_path / "torhid"
    shutil.copytree(Path(lda.__file__).parent, copy / "methods" / "figueiredo")
    with monkeypatch.context() as patch:
        patch.setattr(cache_module, "_PACKAGE", copy)
        before, source = version(), (copy / file).read_text()
        assert old in source
        (copy / file).write_text(source.replace(old, new))
        after = version()
    version()
    assert (before != after) == changes


def test_a_failure_or_a_cut_file_is_computed_again(tmp_path):
    answers = iter([None, 1, 2])

    def get():
        return Cache(tmp_path).get("key", lambda: next(answers) + 0)

    with pytest.raises(TypeError):
        get()
    assert (get(), get()) == (1, 1)
    (entry,) = tmp_path.glob("*.pickle")
    entry.write_bytes(entry.read_bytes()[:5])
    assert get() == 2


def test_the_clock_counts_a_hit_at_its_first_cost(tmp_path, monkeypatch):
    now = [0.0]
    monkeypatch.setattr(time, "process_time", lambda: now[-1])
    for _ in range(2):
        cache = Cache(tmp_path)
        start = cache.clock()
        cache.get("key", lambda: now.append(now[-1] + 7))
        assert cache.clock() - start == 7
    assert now == [0, 7]


def test_two_processes_compute_an_entry_once(tmp_path):
    script = (
        "import os, sys, time; from torhid.experiments.cache import Cache\n"
        "print(Cache(sys.argv[1]).get('key', lambda: time.sleep(1) or os.getpid()))"
    )
    both = [subprocess.Popen([sys.executable, "-c", script, tmp_path], stdout=subprocess.PIPE) for _ in "ab"]
    first, second = (int(process.communicate()[0]) for process in both)
    assert first == second
