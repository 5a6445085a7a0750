import os
import shutil
import signal
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from distributed import Client, LocalCluster

import torhid
from torhid import TorhidError
from torhid.archive import cluster
from torhid.archive.store import Store
from torhid.cli import main

pytestmark = pytest.mark.slow

LOOPBACK = {"host": "127.0.0.1", "dashboard_address": None, "worker_dashboard_address": None}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cluster") / "archive"
    store = Store(folder, create=True)
    for posts in torhid.sample().to_polars().iter_slices(3_400):
        store.add(posts)
    return folder


@pytest.fixture(scope="module")
def client():
    with LocalCluster(n_workers=2, threads_per_worker=1, **LOOPBACK) as local, Client(local) as client:
        yield client


@pytest.mark.parametrize("method", ["auto", "cooccurrence", "tweetretriever"])
def test_the_result_equals_the_local_one(folder, client, method):
    local = torhid.expand("#preterm", torhid.read(folder), method)
    spread = torhid.expand("#preterm", folder, method, client=client)
    np.testing.assert_array_equal(spread.scores, local.scores)
    for table in ("posts", "hashtags", "keywords"):
        assert getattr(spread, table).equals(getattr(local, table))


def test_the_command_line_writes_the_same_files(folder, client, tmp_path, plain_pages, contents):
    line = ["expand", "preterm", "--posts", str(folder), "--out"]
    CliRunner().invoke(main, [*line, str(tmp_path / "local")])
    before = client.run(lambda dask_worker: dask_worker.state.executed_count)
    result = CliRunner().invoke(
        main, [*line, str(tmp_path / "spread"), "--scheduler", client.scheduler.address]
    )
    assert result.exit_code == 0, result.output
    after = client.run(lambda dask_worker: dask_worker.state.executed_count)
    assert all(after[worker] > before[worker] for worker in before)
    assert contents(tmp_path / "spread") == contents(tmp_path / "local")


def test_a_worker_killed_while_it_scores_changes_nothing(folder, client, tmp_path):
    tester, victim = os.getpid(), tmp_path / "victim"

    def dying_once(work, part, *shares):
        assert os.getpid() != tester
        try:
            with Path(victim).open("x") as file:
                file.write(str(os.getpid()))
        except FileExistsError:
            return work(part, *shares)
        return os.kill(os.getpid(), signal.SIGKILL)

    archive = cluster.on_cluster(torhid.read(folder), client)
    spread, workers = archive.mapper, set(client.run(os.getpid).values())
    assert len(archive.parts) > len(workers) == 2

    def mapper(work, *shares):
        return spread(partial(dying_once, work) if "score_part" in repr(work) else work, *shares)

    archive.mapper = mapper
    topic = torhid.expand("#preterm", archive)
    assert int(victim.read_text()) in workers
    assert topic.posts.equals(torhid.expand("#preterm", torhid.read(folder)).posts)


def test_an_archive_that_the_workers_cannot_see_is_named(folder, client, tmp_path):
    archive = torhid.read(shutil.copytree(folder, tmp_path / "unshared"))
    shutil.rmtree(tmp_path / "unshared")
    with pytest.raises(TorhidError, match="a path that all workers share"):
        cluster.on_cluster(archive, client).count("#preterm")


def test_a_scheduler_without_workers_and_one_that_has_gone_are_named(monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 1)
    with LocalCluster(n_workers=0, **LOOPBACK) as idle:
        address = idle.scheduler_address
        with pytest.raises(TorhidError, match="no workers"):
            cluster.connect(address)
    with pytest.raises(TorhidError, match="No Dask scheduler answers"):
        cluster.connect(address)
