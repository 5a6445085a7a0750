import runpy
import subprocess
import sys
import time
from importlib import metadata

import numpy as np
import pytest
from scipy.sparse import csr_array

from torhid.experiments.cache import Cache


def giving(answers):
    return lambda *arguments: next(answers) + 0


def test_only_equal_arguments_are_a_hit(tmp_path):
    ones = np.ones(4)
    keys = [1, 1.5, "1", None, [1, [2]], [[1], 2], {"a": 1}, {"b": 1}, ones, ones.reshape(2, 2), ones + 1]
    keys += [csr_array(np.eye(2)), csr_array(np.eye(2)[::-1])]
    count = giving(iter(range(100)))
    for _ in range(2):
        assert [Cache(tmp_path).call(count, key) for key in keys] == list(range(len(keys)))


@pytest.mark.slow
def test_editing_a_notebooks_function_runs_it_again(tmp_path):
    script = f"""
from IPython import InteractiveShell
from torhid.experiments import Cache
shell = InteractiveShell(user_ns={{"cache": Cache({str(tmp_path)!r})}})
for factor in (2, 3):
    shell.run_cell(f"def work(): return {{factor}}\\nprint(cache.call(work))")
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == ["2", "3"]


@pytest.mark.parametrize(
    ("edited", "changes"), [("step.py", True), ("used.py", True), ("deep.py", True), ("notes.md", False)]
)
def test_an_entry_lasts_until_the_code_that_its_function_uses_changes(tmp_path, edited, changes):
    def result():
        return Cache(tmp_path / "cache").call(runpy.run_path(str(tmp_path / "step.py"))["step"])

    (tmp_path / "step.py").write_text("import uuid\nif False: import used\ndef step(): return uuid.uuid4()\n")
    (tmp_path / "used.py").write_text("from torhid.deep import DEGREE\nimport step\n")
    (tmp_path / "deep.py").touch()
    before = result()
    with (tmp_path / edited).open("a") as file:
        file.write("DEGREE = 2\n")
    assert (before != result()) == changes


def test_another_release_of_a_library_runs_it_again(tmp_path, monkeypatch):
    answers = iter(range(3))
    assert [Cache(tmp_path).call(giving(answers)) for _ in range(2)] == [0, 0]
    monkeypatch.setattr(metadata, "version", lambda name: "99")
    assert Cache(tmp_path).call(giving(answers)) == 1


def test_a_failure_or_a_cut_file_is_computed_again(tmp_path):
    answer = giving(iter([None, 1, 2]))
    with pytest.raises(TypeError):
        Cache(tmp_path).call(answer)
    assert [Cache(tmp_path).call(answer) for _ in range(2)] == [1, 1]
    (entry,) = tmp_path.rglob("output.pkl")
    entry.write_bytes(entry.read_bytes()[:5])
    assert Cache(tmp_path).call(answer) == 2


def test_the_clock_counts_a_hit_at_its_first_cost(tmp_path, monkeypatch):
    now = [0.0]
    monkeypatch.setattr(time, "process_time", lambda: now[-1])
    for _ in range(2):
        cache = Cache(tmp_path)
        start = cache.clock()
        cache.call(lambda: now.append(now[-1] + 7))
        assert cache.clock() - start == 7
    assert now == [0, 7]


@pytest.mark.slow
def test_two_processes_compute_an_entry_once(tmp_path):
    (tmp_path / "work.py").write_text(
        "import os, time; from torhid.experiments import Cache\n"
        "print(Cache('cache').call(lambda: time.sleep(1) or os.getpid()))"
    )
    both = [subprocess.Popen([sys.executable, "work.py"], cwd=tmp_path, stdout=subprocess.PIPE) for _ in "ab"]
    first, second = (int(process.communicate()[0]) for process in both)
    assert first == second
