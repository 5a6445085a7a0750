"""Running the work on an archive's parts on a Dask cluster."""

from __future__ import annotations

import copy
import pickle
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from importlib import import_module
from typing import Any

from torhid.archive.archive import Archive
from torhid.archive.part import Part
from torhid.errors import TorhidError

CONNECT_SECONDS = 10


def on_cluster(archive: Archive, client: Any) -> Archive:
    """Return the same archive, with its parts counted and scored by a cluster. Results equal local ones.

    Parameters
    ----------
    archive : Archive
        Best an archive folder, at a path that every worker sees. Posts in memory are sent to the workers.
    client : distributed.Client or None
    """
    if client is None:
        return archive
    if not hasattr(client, "submit") or not hasattr(client, "nthreads"):
        raise TorhidError(
            f"client must be a Dask client, such as distributed.Client(address), not {client!r}."
        )
    spread = copy.copy(archive)
    spread.mapper = _ClusterMap(client)
    return spread


def connect(address: str) -> Any:
    """Return a client of the scheduler at this address. Close it after use."""
    try:
        distributed = import_module("distributed")
    except ImportError:
        raise TorhidError("A cluster needs Dask. Install torhid with its dask extra: '.[dask]'.") from None
    try:
        client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise TorhidError(f"No Dask scheduler answers at {address} ({error}). Check the address.") from None
    try:
        client.wait_for_workers(1, timeout=CONNECT_SECONDS)
    except TimeoutError:
        client.close()
        raise TorhidError(f"The scheduler has no workers. Start one with: dask worker {address}") from None
    return client


class _ClusterMap:
    """Works like `map`. Dask runs a task again elsewhere if its worker dies.

    Parts and work travel as bytes, so that the scheduler need not see the archive, and a worker that
    cannot see it fails the task with a plain error.
    """

    def __init__(self, client: Any) -> None:
        self._client = client
        self._placed: dict[Part, Any] = {}

    def __call__(
        self, work: Callable[..., Any], parts: Sequence[Part], *shares: Sequence[Any]
    ) -> Iterator[Any]:
        from cloudpickle import dumps

        # Only so many tasks run ahead of the caller, so that kept posts do not pile up on the workers.
        ahead = 2 * max(1, sum(self._client.nthreads().values()))
        placed_work = self._unpacked(dumps(work))
        running: deque[Any] = deque()
        for part, *own in zip(parts, *shares, strict=True):
            if part not in self._placed:
                self._placed[part] = self._unpacked(dumps(part))
            running.append(self._client.submit(_run, placed_work, self._placed[part], dumps(own), pure=False))
            if len(running) > ahead:
                yield _result(running.popleft())
        while running:
            yield _result(running.popleft())

    def _unpacked(self, packed: bytes) -> Any:
        # A task's result, unlike scattered data, can be made again when its worker is lost.
        return self._client.submit(pickle.loads, packed, pure=False)


def _run(work: Callable[..., Any], part: Part, shares: bytes) -> Any:
    return work(part, *pickle.loads(shares))


def _result(future: Any) -> Any:
    from distributed import KilledWorker

    try:
        return future.result()
    except KilledWorker:
        raise TorhidError("One part killed several workers in turn. Give each worker more memory.") from None
