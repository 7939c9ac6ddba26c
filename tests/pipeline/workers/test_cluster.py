import os

import pytest

from palette_bary import (
    PaletteBaryError,
    UsageError,
    inspect,
)
from palette_bary.pipeline.workers.cluster import connected
from tests.helpers import cli, contents, graded_set, load, photo, rms, save_all, slow


@slow
def test_a_dask_cluster_gives_the_local_result(trio, tmp_path):
    save_all(graded_set(14, shrink=8)[1], "many")
    jobs = [("average", "in"), ("average", "many"), ("deflicker", "many")]
    os.chdir("/")  # The workers must not depend on sharing the client's directory.
    with local_cluster(2, tmp_path) as cluster:
        os.chdir(tmp_path)
        for job, folder in jobs:
            for output, extra in (
                ("remote", ["--scheduler", cluster.scheduler_address]),
                ("local", ["-j", 1]),
            ):
                assert (
                    cli(job, folder, "-o", f"{output}/{job}", "--effort", "fast", *extra).exit_code
                    == 0
                )
        assert cluster.scheduler.n_tasks > 40
    assert contents("remote").keys() == contents("local").keys()
    assert all(rms(load(f"remote/{name}"), load(f"local/{name}")) < 1 for name in contents("local"))


def local_cluster(workers, tmp_path):
    return pytest.importorskip("distributed").LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        local_directory=str(tmp_path / "dask"),
    )


def test_a_cluster_without_workers_is_refused(trio, tmp_path, monkeypatch):
    monkeypatch.setattr("palette_bary.pipeline.workers.cluster.PATIENCE", 1)
    with local_cluster(0, tmp_path) as cluster, pytest.raises(UsageError, match="has no workers"):
        inspect(trio, scheduler=cluster.scheduler_address)


@pytest.mark.parametrize("part", ["workers", "scheduler"])
def test_a_cluster_that_dies_gives_a_message(tmp_path, monkeypatch, part):
    monkeypatch.setattr("palette_bary.pipeline.workers.cluster.PATIENCE", 2)
    save_all([photo()] * 40)
    with local_cluster(1, tmp_path) as cluster:

        def stop(stage, done, total):
            if done == 1 and part == "workers":
                cluster.scale(0)
                cluster.sync(cluster._correct_state)
            elif done == 1:
                cluster.close()

        with pytest.raises(PaletteBaryError, match="has lost its scheduler"):
            inspect("in", scheduler=cluster.scheduler_address, on_progress=stop)


def test_work_for_a_scheduler_that_is_gone_gives_the_same_message(tmp_path):
    with local_cluster(1, tmp_path) as local, connected(local.scheduler_address) as cluster:
        cluster.client.close()
        with pytest.raises(PaletteBaryError, match="has lost its scheduler"):
            cluster.submit(int)
