"""Kills, stops, upgrades and exhausted resources, each against a service of its own."""

import random
import sqlite3
import time
from contextlib import closing, suppress

import psutil
import pytest

from relmine.service.runner import MOST_INTERRUPTIONS
from tests.service.bags import QUICK, Gate, as_lines, noise_bags
from tests.service.harness import assert_problem, eventually, is_alive


def execute(settings, statement, *values):
    """Change the store of a stopped service, in place of waiting for time to pass."""
    with closing(sqlite3.connect(settings.home / "relmine.sqlite")) as connection, connection:
        assert connection.execute(statement, values).rowcount


def test_no_job_is_lost_to_twenty_kills_at_random_moments(start):
    generator, accepted, orphans = random.Random(0), [], []
    service = start(max_queued_jobs=1000)
    expected = service.succeeded(**QUICK)["result"]["structures"]
    for kill in range(20):
        accepted += [service.submit(**QUICK) for _ in range(2)]
        # Half of the kills wait for a job to be under way; the rest fall anywhere from the start.
        if kill % 2:
            eventually(lambda running=service: running.events("job succeeded"))
        time.sleep(generator.uniform(0, 0.3))
        children = service.process.children(recursive=True)
        service.kill()
        if kill % 2:
            orphans += children
        else:
            # As when a container is killed.
            for child in children:
                with suppress(psutil.NoSuchProcess):
                    child.kill()
        service = start()
    jobs = [service.ended(job) for job in accepted]
    for job in jobs:
        if job["status"] == "succeeded":
            assert job["result"]["structures"] == expected
        else:
            assert (job["status"], job["error"]["code"]) == ("failed", "interrupted")
    assert any(job["attempts"] > 1 and job["status"] == "succeeded" for job in jobs)
    eventually(lambda: not any(map(is_alive, orphans)), 30)
    assert len([path for path in service.settings.home.glob("workers/*") if path.is_dir()]) == 1


def test_a_stop_requeues_jobs_and_a_restart_catches_up_once(start, settings):
    service, gate = start(), Gate(settings)
    schedule = {"name": "s", "cron": "@yearly", "job": {"kind": "mine", **QUICK}}
    service.client.post("/v1/schedules", json=schedule).raise_for_status()
    expired, kept = service.succeeded(**QUICK), service.succeeded(**QUICK)
    running = gate.holding(service)
    waiting, outdated, hopeless, dropped = (service.submit(**QUICK) for _ in range(4))
    children = service.process.children(recursive=True)
    assert service.stop() == 0
    eventually(lambda: not any(map(is_alive, children)), 30)
    assert len(service.events()) == len(service.log_file.read_text().splitlines()), "all of the log is JSON"
    assert {event["level"] for event in service.events()} == {"info"}

    change = "UPDATE relmine_jobs SET {} WHERE id = ?".format
    execute(settings, "UPDATE relmine_schedules SET next_run = next_run - 5 * 366 * 86400")
    execute(settings, change("finished_at = finished_at - 31 * 86400"), expired["id"])
    execute(settings, change("request = json_set(request, '$.option_of_an_old_release', 1)"), outdated)
    execute(settings, change(f"status = 'running', interruptions = {MOST_INTERRUPTIONS}"), hopeless)
    execute(settings, "UPDATE workflow_status SET status = 'ERROR' WHERE workflow_uuid = ?", dropped)
    gate.open()
    service = start()
    assert [service.ended(job)["status"] for job in (running, waiting)] == ["succeeded"] * 2
    assert "option_of_an_old_release" in service.ended(outdated)["error"]["detail"]
    assert [service.ended(job)["error"]["code"] for job in (hopeless, dropped)] == ["interrupted"] * 2
    assert service.job(kept["id"]) == kept
    assert_problem(service.client.get(f"/v1/jobs/{expired['id']}"), 404)
    eventually(lambda: service.client.get("/v1/schedules/s").json()["last_success"])
    time.sleep(0.6)
    assert len(service.client.get("/v1/jobs?schedule=s").json()["items"]) == 1


@pytest.mark.parametrize(
    ("limit", "code"), [({"job_memory_mb": 10}, "out_of_memory"), ({"job_seconds": 0.3}, "timeout")]
)
def test_a_job_past_its_limit_fails_once(start, settings, limit, code):
    service = start(**limit)
    job = service.ended(service.submit(**Gate(settings).request))
    assert (job["status"], job["error"]["code"], job["attempts"]) == ("failed", code, 1)


@pytest.mark.skipif(not hasattr(psutil.Process, "rlimit"), reason="needs Linux's prlimit")
def test_a_store_that_cannot_be_written_loses_nothing_and_recovers(start, settings):
    service = start()
    stored = service.client.put("/v1/bagsets/a", content=as_lines(noise_bags(4))).json()
    done, stuck = service.succeeded(**QUICK), Gate(settings).holding(service)
    waiting = service.submit(**QUICK)
    # To the service, a limit on the size of files is a full disk.
    service.process.rlimit(psutil.RLIMIT_FSIZE, (1, psutil.RLIM_INFINITY))
    assert service.client.post("/v1/jobs", json={"kind": "mine", **QUICK}).status_code in (503, 507)
    assert_problem(service.client.put("/v1/bagsets/a", content=as_lines(noise_bags(8))), 507)
    assert not service.client.get("/readyz").json()["checks"]["store"]["ok"]
    assert service.job(done["id"]) == done
    service.process.rlimit(psutil.RLIMIT_FSIZE, (psutil.RLIM_INFINITY, psutil.RLIM_INFINITY))

    service.client.post(f"/v1/jobs/{stuck}/cancel")
    assert service.ended(waiting)["status"] == "succeeded"
    assert service.client.get("/v1/bagsets/a").json() == stored
    assert len(service.client.get("/v1/jobs").json()["items"]) == 3
