import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from relmine.contract.mine import MineRequest
from relmine.contract.service import Job
from relmine.pipeline.context import Context
from relmine.pipeline.run import run
from tests.service.bags import ENDLESS_SEARCH, QUICK, Gate, as_lines, noise_bags
from tests.service.harness import PATIENCE, assert_problem, eventually, is_alive

MINE = {"kind": "mine", **QUICK}


def process_of(service, job):
    (event,) = [event for event in service.events("job process started") if event["job"] == job]
    return psutil.Process(event["pid"])


def test_a_job_gives_what_the_pipeline_gives(service):
    reply = service.client.post("/v1/jobs", params={"wait": PATIENCE}, json=MINE)
    assert reply.status_code == 200
    job = Job.model_validate_json(reply.content)
    direct = run(MineRequest(**QUICK), Context(service.settings, remote=True))
    assert (job.status, job.error, job.attempts) == ("succeeded", None, 1)
    assert job.result.structures == direct.structures
    assert job.result.structures[0].chi2 == 40
    assert job.created_at <= job.started_at <= job.finished_at
    assert "reading bags" in job.progress.seconds


def test_a_job_that_outlasts_the_wait_is_accepted_with_its_location(service):
    reply = service.client.post("/v1/jobs?wait=0.2", json=MINE | Gate(service.settings).request)
    assert reply.status_code == 202
    assert service.client.get(reply.headers["location"]).json()["status"] in ("queued", "running")


def test_a_failed_job_names_the_file_and_line(service):
    (service.settings.data_dir / "cut.jsonl").write_bytes(as_lines(noise_bags(3))[:-50])
    job = service.ended(service.submit(bags="cut.jsonl"))
    assert (job["status"], job["result"], job["error"]["code"]) == ("failed", None, "invalid")
    assert "cut.jsonl" in job["error"]["detail"]
    assert "line 3" in job["error"]["detail"]


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ({"kind": "dig"}, "kind: It must be one of mine"),
        ({"task": "oscars"}, "kind: It must be one of mine"),
        ({"kind": "mine"}, "one source"),
        (MINE | {"task": "oscars"}, "one source"),
        (MINE | {"max_edge": 3}, "max_edge: No such field"),
        (MINE | {"top": 10**6}, "top"),
        (MINE | {"max_edges": 10**6}, "max_edges"),
        ({"kind": "mine", "task": "nothing"}, "no task named"),
        ({"kind": "mine", "task": "oscars", "params": {"colour": 1}}, "colour"),
        ({"kind": "mine", "bagset": "nothing"}, "no bag set"),
        ({"kind": "predict", "model": "nothing"}, "no model"),
        ({"kind": "mine", "bags": "nothing.jsonl"}, "holds no"),
        ({"kind": "mine", "bags": "x" * 5000}, "holds no"),
    ],
)
def test_a_request_that_cannot_work_is_refused_at_once(service, body, words):
    assert_problem(service.client.post("/v1/jobs", json=body), 422, words)
    assert service.client.get("/v1/jobs").json() == {"items": [], "next": None}


def test_an_idempotency_key_gives_one_job_however_often_it_is_sent(service):
    def send(body):
        return service.client.post("/v1/jobs", json=body, headers={"idempotency-key": "k"})

    with ThreadPoolExecutor(8) as pool:
        assert len({reply.json()["id"] for reply in pool.map(send, [MINE] * 8)}) == 1
    assert send(dict(reversed(MINE.items()))).is_success
    assert len(service.client.get("/v1/jobs").json()["items"]) == 1
    assert_problem(send(MINE | {"top": 3}), 422, "different request")


def test_a_full_queue_refuses_and_pages_hold_each_job_once(service):
    jobs = [Gate(service.settings).holding(service), *(service.submit(**QUICK) for _ in range(5))]
    refused = service.client.post("/v1/jobs", json=MINE)
    assert_problem(refused, 429, "RELMINE_MAX_QUEUED_JOBS")
    assert refused.headers["retry-after"]

    first = service.client.get("/v1/jobs?limit=4").json()
    service.client.delete(f"/v1/jobs/{jobs[2]}")
    second = service.client.get("/v1/jobs", params={"limit": 4, "cursor": first["next"]}).json()
    assert [job["id"] for job in first["items"] + second["items"]] == jobs[::-1]
    assert second["next"] is None
    assert [job["id"] for job in service.client.get("/v1/jobs?status=running").json()["items"]] == jobs[:1]


def test_a_brief_list_leaves_out_results_and_long_fields(service):
    job = service.succeeded(**QUICK, wording={"nodes": {f"Type{n}": {"noun": "thing"} for n in range(100)}})
    assert service.client.get("/v1/jobs?brief=true").json()["items"] == [
        job | {"request": MINE, "result": None}
    ]
    assert "rings.jsonl" in service.client.get("/").text


def test_a_cancelled_search_keeps_the_best_so_far(service):
    (service.settings.data_dir / "noise.jsonl").write_bytes(as_lines(noise_bags()))
    service.succeeded(**QUICK)
    job = service.submit(bags="noise.jsonl", **ENDLESS_SEARCH)
    service.reached(job, "search")
    time.sleep(1)
    cancelled = service.client.post(f"/v1/jobs/{job}/cancel").json()
    assert cancelled["status"] == "cancelled"
    assert cancelled["result"]["search"]["reason"] == "cancelled"
    assert cancelled["result"]["structures"]


def test_a_job_that_ignores_a_cancel_is_killed_and_a_waiting_one_never_starts(service):
    running = Gate(service.settings).holding(service)
    process, waiting = process_of(service, running), service.submit(**QUICK)
    for job in (waiting, running):
        assert service.client.post(f"/v1/jobs/{job}/cancel").json()["status"] == "cancelled"
    eventually(lambda: not is_alive(process), 10)
    done = service.succeeded(**QUICK)
    assert service.job(waiting)["attempts"] == 0
    assert service.client.post(f"/v1/jobs/{done['id']}/cancel").json() == done


def test_a_removed_job_is_gone_with_its_files(service):
    job = service.succeeded(**QUICK)
    file = f"/v1/jobs/{job['id']}/files/{job['files'][0]}"
    assert service.client.get(file).status_code == 200
    assert service.client.delete(f"/v1/jobs/{job['id']}").status_code == 204
    assert_problem(service.client.get(file), 404)
    assert_problem(service.client.get(f"/v1/jobs/{job['id']}"), 404)
    assert_problem(service.client.delete(f"/v1/jobs/{job['id']}"), 404)


def test_a_job_whose_process_crashes_fails_once_and_harms_no_other(service):
    job = Gate(service.settings).holding(service)
    process_of(service, job).kill()
    failed = service.ended(job)
    assert (failed["status"], failed["error"]["code"], failed["attempts"]) == ("failed", "crashed", 1)
    assert "signal 9" in failed["error"]["detail"]
    service.succeeded(**QUICK)


def test_while_neo4j_is_down_a_job_tries_again_and_then_names_the_cause(service):
    job = service.ended(service.submit(task="oscars"))
    assert job["error"]["code"] == "unavailable"
    assert f"Neo4j at {service.settings.neo4j_uri} is not reachable" in job["error"]["detail"]
    assert job["id"] in [event["job"] for event in service.events("job will be tried again")]
    ready = service.client.get("/readyz")
    assert ready.status_code == 503
    assert "not reachable" in ready.json()["checks"]["neo4j"]["detail"]
    assert ready.json()["checks"]["store"]["ok"]
    assert service.client.get("/healthz").status_code == 200


def test_metrics_count_jobs_and_requests_by_route(service):
    job = service.succeeded(**QUICK)["id"]
    text = service.client.get("/metrics").text
    assert 'relmine_jobs{kind="mine",status="succeeded"} 1.0' in text
    assert "relmine_workers 1.0" in text
    assert 'route="/v1/jobs/{id}"' in text
    assert job not in text
