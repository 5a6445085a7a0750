"""The sentence model reads each passage once, for all the tests and all the processes that they start.

Hundreds of tests give it the same few thousand posts. A test that two readings agree takes the
fixture `nothing_remembered`.
"""

import os
import sqlite3
import sys
from importlib.machinery import PathFinder
from pathlib import Path
from threading import Lock

#: The variable that names the file of vectors.
FILE = "TORHID_TEST_VECTORS"


def install():
    sys.meta_path.insert(0, WhenImported())


class WhenImported:
    """Waits for the runtimes to be imported, so that a process loads no more than it does for a user."""

    def find_spec(self, name, path, target=None):
        if name != "torhid.meaning.runtimes":
            return None
        spec = PathFinder.find_spec(name, path)
        execute = spec.loader.exec_module

        def execute_and_wrap(runtimes):
            execute(runtimes)
            runtimes.open_runtime = remembering(runtimes, runtimes.open_runtime)

        spec.loader.exec_module = execute_and_wrap
        return spec


def remembering(runtimes, open_runtime):
    from hashlib import file_digest
    from importlib import metadata

    import numpy as np
    from xxhash import xxh3_128

    def open_remembering(folder, weights):
        run, pooling = open_runtime(folder, weights), folder / runtimes.POOLING
        if FILE not in os.environ:
            return run
        with weights.open("rb") as opened:
            model = file_digest(opened, xxh3_128)
        model.update(Path(runtimes.__file__).read_bytes() + metadata.version("onnxruntime").encode())
        model.update(pooling.read_bytes() if pooling.is_file() else b"")
        store, lock = open_store(os.environ[FILE]), Lock()

        def recall_or_run(pieces):
            key = model.digest() + np.array(pieces, np.int32).tobytes()
            with lock:
                found = store.execute("SELECT vector FROM vectors WHERE key = ?", [key]).fetchone()
            if found:
                return np.frombuffer(found[0], np.float32)
            vector = run(pieces).astype(np.float32)
            with lock:
                store.execute("INSERT OR IGNORE INTO vectors VALUES (?, ?)", [key, vector.tobytes()])
            return vector

        return recall_or_run

    return open_remembering


def open_store(file):
    store = sqlite3.connect(file, timeout=60, isolation_level=None, check_same_thread=False)
    store.execute("PRAGMA journal_mode = WAL")
    store.execute("PRAGMA synchronous = OFF")
    store.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB)")
    return store
