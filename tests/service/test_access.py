import subprocess
import sys

import httpx
import pytest

from relmine.service.guard import MAX_NESTING, check_json
from relmine.service.logs import redactor
from relmine.service.problems import ProblemError
from tests.service.bags import QUICK
from tests.service.harness import assert_problem, changed, environment

KEY = "the-key-of-this-test-0123456789"
JSON = {"content-type": "application/json"}


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"host": "localhost:8000"}, 200),
        ({"host": "[::1]:8000"}, 200),
        ({"host": "localhost:8000", "origin": "http://localhost:8000"}, 200),
        ({"sec-fetch-site": "cross-site", "sec-fetch-dest": "document"}, 200),
        ({"host": "other.example"}, 403),
        ({"host": "localhost.other.example"}, 403),
        ({"host": "other.example", "origin": "http://other.example"}, 403),
        ({"origin": "http://other.example"}, 403),
        ({"origin": "null"}, 403),
        ({"host": "localhost:8000", "origin": "http://localhost:3000"}, 403),
        ({"sec-fetch-site": "cross-site", "sec-fetch-dest": "image"}, 403),
    ],
)
def test_another_sites_page_cannot_drive_the_service(service, headers, status):
    reply = service.client.get("/v1/jobs", headers=headers)
    assert reply.status_code == status
    assert "access-control-allow-origin" not in reply.headers


@pytest.mark.parametrize("key", [None, " "])
def test_it_refuses_to_start_off_loopback_without_a_key(settings, key):
    command = [sys.executable, "-m", "relmine", "serve", "--host", "0.0.0.0", "--port", "0"]
    variables = environment(changed(settings, api_key=key))
    ended = subprocess.run(command, env=variables, capture_output=True, text=True, timeout=120)
    assert (ended.returncode, ended.stderr.count("\n")) == (2, 1)
    assert "RELMINE_API_KEY" in ended.stderr


def test_a_key_guards_every_route_but_the_probes_and_docs_and_is_never_shown(start):
    password = "the-password-of-this-test"
    service = start(
        api_key=KEY, neo4j_password=password, allowed_hosts="mine.example", log_level="debug", retry_seconds=0
    )
    with httpx.Client(base_url=service.url, trust_env=False) as stranger:
        document = stranger.get("/openapi.json").json()
        for path, methods in document["paths"].items():
            for method, route in methods.items():
                reply = stranger.request(method, path.format(id="a", name="a", rank=1))
                assert (reply.status_code == 401) == (route.get("security") != []), (method, path)
        assert stranger.get("/docs").is_success
        assert stranger.get("/readyz").json()["checks"]["neo4j"] == {"ok": False, "detail": ""}
        for wrong in (KEY, f"Bearer {KEY}x", "Bearer", "Basic !", "Bearer é".encode()):
            assert_problem(stranger.get("/v1/jobs", headers={"authorization": wrong}), 401)
        assert stranger.get("/", headers={"accept": "text/html"}).headers["www-authenticate"][:5] == "Basic"
        assert stranger.get("/", auth=("anyone", KEY)).is_success
    assert service.client.get(
        "/", headers={"host": "mine.example", "origin": "https://mine.example"}
    ).is_success

    service.client.get(f"/v1/jobs/{KEY}")
    shown = str(service.ended(service.submit(task="oscars"))) + service.client.get("/readyz").text
    shown += str([process.cmdline() for process in service.process.children(recursive=True)])
    shown += service.log_file.read_text()
    assert "not reachable" in shown
    assert KEY not in shown
    assert password not in shown


def test_a_request_names_no_file_outside_the_data_folder_and_no_url(service, closed_port):
    data = service.settings.data_dir
    (outside := data.parent / "outside.jsonl").write_bytes((data / "rings.jsonl").read_bytes())
    (data / "link.jsonl").symlink_to(outside)
    for name in (str(outside), "../outside.jsonl", "link.jsonl", f"http://127.0.0.1:{closed_port}/a.jsonl"):
        for body in (
            {"kind": "mine", "bags": name},
            {"kind": "mine", "task": name},
            {"kind": "predict", "model": name, "bags": QUICK["bags"]},
            {"kind": "load", "folder": name},
            {"kind": "load", "source": name},
        ):
            assert_problem(service.client.post("/v1/jobs", json=body), 422)
            schedule = {"name": "s", "cron": "@daily", "job": body}
            assert_problem(service.client.post("/v1/schedules", json=schedule), 422)


@pytest.mark.parametrize(
    ("content", "status", "words"),
    [
        pytest.param(b'{"kind": "mine"', 422, "line 1", id="cut"),
        pytest.param(b'{"kind": "mine", "time_limit": NaN}', 422, "JSON", id="NaN"),
        pytest.param(b'{"kind": "mine", "task": "\\ud800"}', 422, "surrogate", id="surrogate"),
        pytest.param(b"[" * 100 + b"]" * 100, 422, "nested", id="deep"),
        pytest.param(b"[" * 100_000 + b"]" * 100_000, 422, "", id="very deep"),
        pytest.param(b" " * 2**20, 413, "RELMINE_MAX_BODY_MB", id="large"),
    ],
)
def test_a_bad_body_is_refused(service, content, status, words):
    assert_problem(service.client.post("/v1/jobs", content=content, headers=JSON), status, words)


def test_errors_outside_the_routes_are_problems_too(service):
    assert_problem(service.client.post("/v1/jobs", data={"kind": "mine"}), 415, "application/json")
    assert_problem(service.client.get("/v2"), 404)
    assert_problem(service.client.patch("/v1/jobs"), 405)


def test_nesting_counts_brackets_outside_strings():
    check_json(b"[" * MAX_NESTING + b'"[[[\\"[[{"' + b"]" * MAX_NESTING)
    with pytest.raises(ProblemError):
        check_json(b'{"]]}":' * MAX_NESTING + b"[]" + b"}" * MAX_NESTING)


def test_passwords_in_urls_are_struck_out(settings):
    redact = redactor(changed(settings, database_url="postgresql://me:p%40ssword@db/d?password=other-one"))
    assert redact("p@ssword, p%40ssword, other-one, me") == "***, ***, ***, me"
