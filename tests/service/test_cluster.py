"""Several machines, as processes with a home each: a real PostgreSQL, and a real Dask cluster."""

import signal
from datetime import datetime
from itertools import pairwise

from distributed import LocalCluster

from tests.service.bags import QUICK, Gate, as_lines, ring_bags
from tests.service.harness import assert_problem, eventually


def test_workers_share_postgres_and_take_over_from_one_that_dies(start, settings, postgres):
    shared = {"database_url": postgres.new_database(), "worker_timeout_seconds": 3}
    others = [start("worker", home=settings.home.with_name(f"home-{n}"), **shared) for n in range(2)]
    service = start(**shared)
    workers = {other.wait_for("worker started")["worker"]: other for other in others}
    service.client.put("/v1/bagsets/rings", content=as_lines(ring_bags())).raise_for_status()

    # With all three busy, it is known which job is where.
    gate = Gate(settings)
    jobs = {service.job(job)["worker"]: job for job in [gate.holding(service) for _ in range(3)]}
    gate.open()
    (killed, killed_process), (frozen, frozen_process) = workers.items()
    service.client.post(f"/v1/jobs/{jobs[frozen]}/cancel")
    model = service.succeeded("train", bagset="rings", name="m", learner="logistic")
    assert model["worker"] == frozen
    assert service.client.post("/v1/models/m/predict", json={"bags": ring_bags(2)}).json()["scored"] == 2

    killed_process.kill()
    taken = service.ended(jobs[killed])
    assert (taken["status"], taken["worker"], taken["attempts"]) == ("succeeded", frozen, 2)

    # A worker that was taken for dead, and comes back, must not touch what it has lost.
    service.client.post(f"/v1/jobs/{jobs[service.wait_for('worker started')['worker']]}/cancel")
    gate = Gate(settings)
    jobs = {service.job(job)["worker"]: job for job in [gate.holding(service) for _ in range(2)]}
    gate.open()
    frozen_process.process.send_signal(signal.SIGSTOP)
    try:
        service.client.post(f"/v1/jobs/{jobs[service.wait_for('worker started')['worker']]}/cancel")
        taken = service.ended(jobs[frozen])
    finally:
        frozen_process.process.send_signal(signal.SIGCONT)
    assert taken["status"] == "succeeded"
    eventually(lambda: jobs[frozen] in [event["job"] for event in frozen_process.events("job cancelled")])
    assert service.job(jobs[frozen]) == taken

    schedule = {"name": "s", "cron": "* * * * * *", "job": {"kind": "mine", **QUICK}}
    service.client.post("/v1/schedules", json=schedule).raise_for_status()
    eventually(lambda: len(service.client.get("/v1/jobs?schedule=s").json()["items"]) >= 3)
    service.client.delete("/v1/schedules/s")
    runs = service.client.get("/v1/jobs?schedule=s").json()["items"][::-1]
    assert len({datetime.fromisoformat(run["created_at"]).replace(microsecond=0) for run in runs}) == len(
        runs
    )
    assert all(earlier["finished_at"] <= later["created_at"] for earlier, later in pairwise(runs))

    postgres.stop()
    try:
        assert_problem(service.client.get("/v1/jobs"), 503, "store")
        assert not service.client.get("/readyz").json()["checks"]["store"]["ok"]
    finally:
        postgres.start()
    service.succeeded(**QUICK)
    for command in (service, *others):
        assert postgres.PASSWORD not in command.log_file.read_text()
        assert command.events("fault") == []


def test_folds_and_permutations_give_the_same_on_dask(start, service):
    def without_times(value):
        if isinstance(value, dict):
            return {
                key: without_times(item) for key, item in value.items() if key not in ("seconds", "evaluated")
            }
        return list(map(without_times, value)) if isinstance(value, list) else value

    requests = [("evaluate", {"folds": 3}), ("mine", {"test": "permutation", "permutations": 19})]
    with LocalCluster(
        n_workers=2, processes=False, protocol="tcp", host="127.0.0.1", dashboard_address=None
    ) as cluster:
        on_dask = start(dask_scheduler=cluster.scheduler_address)
        for kind, options in requests:
            before = cluster.scheduler.n_tasks
            here, there = (one.succeeded(kind, bags="rings.jsonl", **options) for one in (service, on_dask))
            assert without_times(there["result"]) == without_times(here["result"])
            assert cluster.scheduler.n_tasks > before
