"""The service on a real Neo4j."""

import json
import re
import shutil
from pathlib import Path

import pytest

from relmine.db.connection import connect
from relmine.db.jars import server_jars
from relmine.db.managed import ManagedServer
from relmine.progress import Progress
from tests.service.harness import PATIENCE, assert_problem, changed, eventually, is_alive, running_service

DOCS = Path(__file__).parents[2] / "docs"


def task(examples_cypher, name="own"):
    return {"name": name, "task_toml": 'format = 1\nextends = "movies"', "examples_cypher": examples_cypher}


FILMS = """MATCH (film:Movie)
RETURN film AS root, film.id AS id, date({year: film.year}) AS as_of, film.runtime > 120 AS label,
       null AS known_at"""


@pytest.fixture(scope="module")
def movies(new_settings, movie_settings):
    graph = {"neo4j_uri": movie_settings.neo4j_uri, "neo4j_password": movie_settings.neo4j_password}
    with running_service(new_settings(), **graph) as service:
        yield service
        assert service.events("fault") == []


def test_swaggers_examples_work_as_they_stand(movies):
    paths = movies.client.get("/openapi.json").json()["paths"]

    def send(template, method="post", but=()):
        """The replies by the name of the example."""
        route = paths[template][method]
        names = {
            parameter["name"]: next(iter(parameter["examples"].values()))["value"]
            for parameter in route.get("parameters", [])
            if parameter["in"] == "path"
        }
        content = route.get("requestBody", {}).get("content", {}).get("application/json", {})
        replies = {}
        for name, example in content.get("examples", {"": {"value": content.get("example")}}).items():
            if name not in but:
                reply = movies.client.request(method, template.format(**names), json=example["value"])
                assert reply.is_success, reply.text
                replies[name] = movies.ended(reply.json()["id"]) if reply.status_code == 202 else reply.json()
                assert replies[name].get("error") is None
        return replies

    send("/v1/bagsets")
    # The two that are left out need IMDb's own files.
    jobs = send("/v1/jobs", but=["load"])
    assert jobs["mine"]["result"]["search"]["complete"]
    assert jobs["mine"]["result"]["structures"][0]["cypher"]
    assert jobs["predict"]["result"]["scored"]
    assert send("/v1/models/{name}/predict", but=["imdb"])["demo"]["predictions"][0]["name"]
    assert send("/v1/tasks")["popular"]["loaded"]
    assert send("/v1/tasks/{name}/check")[""]["positive"]
    send("/v1/schedules")
    assert send("/v1/schedules/{name}/run")[""]["changes"]["new"]
    for kind in ("bagsets", "models", "tasks", "schedules"):
        send(f"/v1/{kind}/{{name}}", "get")


def test_a_task_is_added_mined_replaced_and_removed(movies):
    client = movies.client
    added = client.post("/v1/tasks", json=task(FILMS))
    assert added.status_code == 201
    assert client.get(added.headers["location"]).json()["examples_cypher"] == FILMS
    listed = {item["name"]: item for item in client.get("/v1/tasks").json()["items"]}
    assert [(listed[name]["built_in"], listed[name]["loaded"]) for name in ("oscars", "own")] == [
        (True, True),
        (False, True),
    ]
    assert_problem(client.post("/v1/tasks", json=task(FILMS)), 409)

    def positives():
        return movies.succeeded(task="own", top=1, max_edges=0)["result"]["bags"]["positive"]

    before = positives()
    client.put("/v1/tasks/own", json=task(FILMS.replace("120", "100"))).raise_for_status()
    assert positives() > before
    assert client.delete("/v1/tasks/own").status_code == 204
    assert_problem(client.get("/v1/tasks/own"), 404)
    assert_problem(client.delete("/v1/tasks/oscars"), 409, "built-in")
    assert_problem(client.put("/v1/tasks/oscars", json=task(FILMS, "oscars")), 409, "built-in")


@pytest.mark.parametrize(
    ("start", "words"),
    [
        ("CREATE (:Made) WITH 1 AS one", "a write"),
        ("LOAD CSV FROM 'file:///absent.csv' AS row", "LOAD CSV"),
        ("CALL db.labels() YIELD label AS other", "procedure"),
        ("MATCH (", "examples.cypher"),
    ],
)
def test_a_task_that_does_more_than_read_is_refused_and_not_stored(movies, start, words):
    assert_problem(movies.client.post("/v1/tasks", json=task(f"{start} {FILMS}", "bad")), 422, words)
    assert_problem(movies.client.get("/v1/tasks/bad"), 404)


def test_unattended_from_download_to_shutdown(start, settings, movie_folder, mirror, tmp_path):
    """One story, since each start of Neo4j costs seconds."""
    served, url = mirror
    shutil.copytree(movie_folder, served, dirs_exist_ok=True)
    # Downloads go to a cache of the test's own, which borrows Neo4j's jars.
    (cache := tmp_path / "cache").mkdir()
    jars = server_jars(settings, Progress())
    (cache / jars.name).symlink_to(jars)
    managed = changed(settings, neo4j_uri=None, download_mirror=url, cache_dir=cache)
    service, server = start(**managed.model_dump()), ManagedServer(managed)
    assert "will start" in service.client.get("/readyz").raise_for_status().text

    def run(name):
        job = service.client.post(f"/v1/schedules/{name}/run", params={"wait": PATIENCE}).json()
        assert job["status"] == "succeeded", job["error"]
        return job

    weekly = json.loads(re.findall(r"```json\n(.+?)```", (DOCS / "service.md").read_text(), re.DOTALL)[0])
    # The generated world lies in the past, whatever today's date is.
    weekly["job"]["params"]["first_year"] = 1960
    service.client.post("/v1/schedules", json=weekly).raise_for_status()
    first = run("weekly")
    assert "title.basics.tsv.gz" in first["load"]["downloaded"]
    assert len(first["changes"]["new"]) == len(first["result"]["structures"]) > 0

    # Somebody else changes the graph. The files have not changed, so the load leaves it alone.
    with connect(managed) as graph:
        graph.write("MATCH (film:Movie) SET film.runtime = 90")
    second = run("weekly")
    assert (second["load"]["downloaded"], second["load"]["method"]) == ([], "unchanged")
    assert any("minutes" in change["description"] for change in second["changes"]["gone"])

    slow = "UNWIND range(1, 5000000) AS slow WITH sum(slow) AS total " + FILMS.replace(
        "runtime > 120", "year > 1990"
    )
    service.client.post("/v1/tasks", json=task(slow)).raise_for_status()
    job = service.submit(task="own", top=1, max_edges=0)
    with connect(managed) as graph:
        running = (
            "SHOW TRANSACTIONS WHERE currentQuery CONTAINS $words AND NOT currentQuery STARTS WITH 'EXPLAIN'"
        )
        eventually(lambda: graph.read(running, words="AS slow"))
    server.home.process().kill()
    assert service.ended(job)["status"] == "succeeded"

    refused = start(home=tmp_path / "other", neo4j_uri=server.login().uri, neo4j_password="not-the-password")
    job = refused.ended(refused.submit(task="oscars"))
    assert "refused the password" in job["error"]["detail"]
    assert refused.events("job will be tried again") == []
    assert "refused the password" in refused.client.get("/readyz").json()["checks"]["neo4j"]["detail"]

    java = server.home.process()
    server.release()
    assert is_alive(java)
    assert service.stop() == 0
    eventually(lambda: not is_alive(java), 30)
