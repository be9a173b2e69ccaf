"""Threads, and a real Dask cluster on loopback: a scheduler here, and two worker processes."""

import os
import socket
import threading
import time
from functools import partial

import pytest
from distributed import LocalCluster

from benchmarks.clique import clique_task
from relmine import parallel
from relmine.bags.builder import from_networkx
from relmine.contract.evaluate import EvaluateRequest
from relmine.contract.mine import MineRequest
from relmine.errors import CancelledError, InputError, UnavailableError
from relmine.parallel import parallel_map
from relmine.pipeline.context import Context
from relmine.pipeline.run import run
from relmine.progress import Progress
from relmine.settings import Settings


def start_cluster(workers):
    return LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
    )


@pytest.fixture(scope="module")
def cluster():
    with start_cluster(2) as cluster:
        yield cluster


@pytest.fixture
def on_cluster(cluster):
    return Settings(dask_scheduler=cluster.scheduler_address)


@pytest.fixture(params=["threads", "cluster"])
def settings(request):
    return Settings() if request.param == "threads" else request.getfixturevalue("on_cluster")


def without_times(value):
    if isinstance(value, dict):
        return {key: without_times(item) for key, item in value.items() if key != "seconds"}
    return list(map(without_times, value)) if isinstance(value, list) else value


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.mark.parametrize(
    "job",
    [
        EvaluateRequest(methods=["top", "or", "dd", "knn"], folds=3, max_edges=2),
        MineRequest(test="permutation", permutations=19, max_edges=2, max_parts=1),
    ],
    ids=["folds", "permutations"],
)
def test_a_cluster_gives_the_same_result_as_threads(job, cluster, on_cluster):
    bags = from_networkx(*clique_task(0, listed=False)[1:])
    here = run(job, Context(bags=bags))
    before = cluster.scheduler.n_tasks
    there = run(job, Context(on_cluster, bags=bags))
    assert cluster.scheduler.n_tasks - before > 3
    assert without_times(there.model_dump()) == without_times(here.model_dump())


def test_results_come_in_order_and_items_arrive_untouched(settings):
    items = [(len, "looks like a task"), [1], 3]
    assert parallel_map(lambda item, _: item, items, settings, Progress()) == items
    assert parallel_map(lambda item, _: item, [], settings, Progress()) == []


def test_the_work_runs_in_other_processes(on_cluster):
    assert os.getpid() not in parallel_map(lambda *_: os.getpid(), range(4), on_cluster, Progress())


@pytest.mark.parametrize("kind", [InputError, FileNotFoundError])
def test_an_error_keeps_its_kind(settings, kind):
    def fail(item, _):
        raise kind(f"bad {item}")

    with pytest.raises(kind, match="bad 1"):
        parallel_map(fail, [1], settings, Progress())


def test_a_cancel_reaches_work_that_is_running(settings, tmp_path):
    def work(folder, _, progress):
        (folder / "started").touch()
        if progress.cancelled.wait(60):
            (folder / "stopped").touch()

    progress = Progress()
    threading.Thread(
        target=lambda: (wait_for((tmp_path / "started").exists), progress.cancelled.set())
    ).start()
    with pytest.raises(CancelledError):
        parallel_map(partial(work, tmp_path), range(6), settings, progress)
    wait_for((tmp_path / "stopped").exists)


def test_work_outlives_a_worker_that_dies(on_cluster, tmp_path):
    def work(item, _):
        if item == 2 and not (tmp_path / "died").exists():
            (tmp_path / "died").touch()
            os._exit(1)
        return item * item

    assert parallel_map(work, range(5), on_cluster, Progress()) == [0, 1, 4, 9, 16]
    assert (tmp_path / "died").exists()


def test_workers_of_another_release_are_refused(on_cluster, monkeypatch):
    monkeypatch.setattr(parallel, "version", lambda _: "0.0.0")
    with pytest.raises(InputError, match=r"this process has 0\.0\.0"):
        parallel_map(lambda item, _: item, [1], on_cluster, Progress())


class TestAnUnusableCluster:
    @pytest.fixture(autouse=True)
    def _impatient(self, monkeypatch):
        monkeypatch.setattr(parallel, "CLUSTER_PATIENCE_SECONDS", 1.0)

    def call(self, address):
        return parallel_map(lambda item, _: item, [1], Settings(dask_scheduler=address), Progress())

    def test_no_scheduler(self):
        with socket.socket() as reserved, pytest.raises(UnavailableError, match="does not answer"):
            reserved.bind(("127.0.0.1", 0))
            self.call(f"tcp://127.0.0.1:{reserved.getsockname()[1]}")

    def test_no_workers(self):
        with start_cluster(0) as empty, pytest.raises(UnavailableError, match="no workers"):
            self.call(empty.scheduler_address)

    def test_a_scheduler_that_goes_away(self, monkeypatch):
        monkeypatch.setattr(parallel, "CLUSTER_PATIENCE_SECONDS", 3.0)
        with start_cluster(0) as doomed:
            closer = threading.Thread(
                target=lambda: (wait_for(lambda: doomed.scheduler.tasks), doomed.close())
            )
            closer.start()
            with pytest.raises(UnavailableError):
                self.call(doomed.scheduler_address)
            closer.join()

    def test_not_an_address(self):
        with pytest.raises(InputError, match="RELMINE_DASK_SCHEDULER"):
            self.call("nonsense://127.0.0.1")
