import csv
import io
from xml.etree import ElementTree

import networkx as nx

from tests.service.bags import QUICK, Gate, ring_bags
from tests.service.harness import assert_problem


def test_a_result_as_page_picture_matches_and_exports(service):
    job = service.succeeded(bags="rings.jsonl")
    best, base = job["result"]["structures"][0], f"/v1/jobs/{job['id']}"

    def get(path, **params):
        return service.client.get(f"{base}/{path}", params=params).raise_for_status()

    report = get("report")
    assert "<svg" in report.text
    assert "default-src 'none'" in report.headers["content-security-policy"]
    assert f"v1/jobs/{job['id']}/report" in service.client.get("/").text
    assert ElementTree.fromstring(get("structures/1.svg").text).tag.endswith("svg")
    assert next(csv.DictReader(io.StringIO(get("structures.csv").content.decode("utf-8-sig"))))["rank"] == "1"
    assert nx.parse_graphml(get("structures.graphml").text).number_of_nodes()

    first = get("structures/1/matches", limit=15).json()
    second = get("structures/1/matches", limit=15, cursor=first["next"]).json()
    assert {match["id"] for match in first["items"] + second["items"]} == {f"b{n}" for n in range(0, 40, 2)}
    assert second["next"] is None
    assert first["items"][0]["parts"][0][0][0]["name"].startswith("account 0.")
    assert "account 0." in get("structures/1/matches.html").text
    assert_problem(service.client.get(f"{base}/structures/999.svg"), 404, "rank 999")

    edited = service.succeeded(bags="rings.jsonl", structures=[best], holdout=0)
    assert edited["result"]["structures"][0]["table"] == {"tp": 20, "fp": 0, "fn": 0, "tn": 20}


def test_an_unfinished_job_has_a_report_but_no_structures(service):
    job = Gate(service.settings).holding(service)
    assert "running" in service.client.get(f"/v1/jobs/{job}/report").text
    assert_problem(service.client.get(f"/v1/jobs/{job}/structures/1.svg"), 409, "still running")


def test_a_model_outlives_its_job_predicts_and_travels_as_a_file(service):
    trained = service.succeeded("train", bags="rings.jsonl", learner="logistic")["id"]
    service.client.delete(f"/v1/jobs/{trained}")
    file = service.client.get(f"/v1/models/{trained}/file").raise_for_status().content
    added = service.client.post("/v1/models", data={"name": "copy"}, files={"file": ("m.relmine", file)})
    assert (added.status_code, added.json()["name"]) == (201, "copy")
    assert_problem(service.client.post("/v1/models?name=copy", content=file), 409)
    assert_problem(service.client.put("/v1/models/copy", content=file[:-99]), 422)
    assert service.client.get("/v1/models/copy").json() == added.json()

    reply = service.client.post("/v1/models/copy/predict", json={"bags": ring_bags(2)}).raise_for_status()
    ring, path = reply.json()["predictions"]
    assert ring["probability"] > 0.5 > path["probability"]
    assert ring["reasons"]

    job = service.succeeded("predict", model="copy", bags=QUICK["bags"])
    table = service.client.get(f"/v1/jobs/{job['id']}/files/predictions.csv")
    assert table.headers["content-type"].startswith("text/csv")
    assert len(table.text.splitlines()) == 41
    assert_problem(service.client.get(f"/v1/jobs/{job['id']}/structures.csv"), 404, "`mine` job")

    job = service.succeeded("features", model="copy", bags=QUICK["bags"], format="csv")
    header, *rows = csv.reader(
        service.client.get(f"/v1/jobs/{job['id']}/files/features.csv").text.splitlines()
    )
    assert (len(rows), len(header) - 2) == (40, job["result"]["feature_count"])
    assert "features.csv" in service.client.get(f"/v1/jobs/{job['id']}/report").text

    service.client.delete("/v1/models/copy")
    assert_problem(service.client.post("/v1/models/copy/predict", json={"bags": ring_bags(2)}), 404)
