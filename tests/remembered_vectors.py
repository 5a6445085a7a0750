"""A pytest plugin for `make quick`: the sentence model reads each passage once, and not once a run.

That is a third of the quick tests' time. `make test` does not use it.
"""

import sqlite3
from hashlib import file_digest
from importlib import metadata
from pathlib import Path
from threading import Lock

import numpy as np
import pytest
from xxhash import xxh3_128

from torhid.meaning import encoder, runtimes


@pytest.fixture(scope="session", autouse=True)
def remembered_vectors(pytestconfig):
    file = pytestconfig.cache.mkdir("vectors") / "vectors.sqlite"
    store, lock = sqlite3.connect(file, timeout=60, isolation_level=None, check_same_thread=False), Lock()
    store.execute("PRAGMA synchronous = OFF")
    store.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB)")
    code = Path(runtimes.__file__).read_bytes() + metadata.version("onnxruntime").encode()

    def open_runtime(folder, weights):
        run, pooling = runtimes.open_runtime(folder, weights), folder / runtimes.POOLING
        with weights.open("rb") as opened:
            model = file_digest(opened, xxh3_128)
        model.update(code + (pooling.read_bytes() if pooling.is_file() else b""))

        def remembering(pieces):
            key = model.digest() + np.array(pieces, np.int32).tobytes()
            with lock:
                found = store.execute("SELECT vector FROM vectors WHERE key = ?", [key]).fetchone()
            if found:
                return np.frombuffer(found[0], np.float32)
            vector = run(pieces).astype(np.float32)
            with lock:
                store.execute("INSERT OR IGNORE INTO vectors VALUES (?, ?)", [key, vector.tobytes()])
            return vector

        return remembering

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(encoder, "open_runtime", open_runtime)
        yield
    store.close()
