import gzip
import io
import zipfile

import pytest

from tests.service.bags import as_lines, ring_bags
from tests.service.harness import assert_problem

LINES = as_lines(ring_bags())


def zipped(files):
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return data.getvalue()


def test_every_way_to_upload_gives_the_same_bags(service):
    post, put = service.client.post, service.client.put
    replies = [
        post("/v1/bagsets", json={"name": "a", "bags": ring_bags()}),
        post("/v1/bagsets", data={"name": "b"}, files={"file": ("C:\\My bags\\é.JSONL", LINES)}),
        post("/v1/bagsets?name=c", content=LINES),
        post("/v1/bagsets?name=d&filename=d.jsonl.gz", content=gzip.compress(LINES)),
        put("/v1/bagsets/e", content=gzip.compress(b"\xef\xbb\xbf" + LINES.replace(b"\n", b"\r\n"))),
        put("/v1/bagsets/f", content=LINES, headers={"content-type": "application/x-www-form-urlencoded"}),
    ]
    assert [reply.status_code for reply in replies] == [201] * 4 + [200] * 2
    assert len({reply.json()["fingerprint"] for reply in replies}) == 1
    assert service.client.get(replies[0].headers["location"]).json()["positive"] == 20
    page = service.client.get("/v1/bagsets?limit=3&cursor=b").json()
    assert ([item["name"] for item in page["items"]], page["next"]) == (["c", "d", "e"], "e")
    assert service.succeeded(bagset="e", plain=True, max_edges=3)["result"]["structures"][0]["chi2"] == 40


def test_a_zipped_tu_folder_is_read(service):
    files = {"A": "1, 2\n2, 1\n", "graph_indicator": "1\n1\n2\n", "graph_labels": "1\n0\n"}
    data = zipped({f"T/T_{name}.txt": text for name, text in files.items()})
    info = service.client.put("/v1/bagsets/tu", content=data).raise_for_status().json()
    assert (info["bags"], info["nodes"], info["edges"]) == (2, 3, 1)


def test_only_a_good_put_replaces_a_bag_set(service):
    before = service.client.post("/v1/bagsets?name=a", content=LINES).json()
    fewer = as_lines(ring_bags(4))
    assert_problem(service.client.post("/v1/bagsets?name=a", content=fewer), 409)
    cut = service.client.put("/v1/bagsets/a?filename=mine.jsonl", content=fewer[:-20])
    assert_problem(cut, 422, "line 4")
    assert cut.json()["detail"].startswith("mine.jsonl")
    assert service.client.get("/v1/bagsets/a").json() == before
    assert service.client.put("/v1/bagsets/a", content=fewer).json()["bags"] == 4


@pytest.mark.parametrize(
    ("content", "status", "words"),
    [
        pytest.param(b"", 422, "empty", id="empty"),
        pytest.param(gzip.compress(LINES)[:-30], 422, "truncated", id="cut gzip"),
        pytest.param(b" " * (2**20 + 1), 413, "RELMINE_MAX_UPLOAD_MB", id="large"),
        pytest.param(gzip.compress(b" " * 3 * 2**20), 413, "RELMINE_MAX_UNPACKED_MB", id="large gzip"),
        pytest.param(zipped({"a.jsonl": " " * 3 * 2**20}), 413, "RELMINE_MAX_UNPACKED_MB", id="large zip"),
    ],
)
def test_a_bad_upload_is_refused_and_leaves_no_file(service, content, status, words):
    assert_problem(service.client.post("/v1/bagsets?name=a", content=content), status, words)
    assert not list(service.settings.home.glob("workers/**/upload*"))


def test_an_upload_without_a_name_or_a_file_is_refused(service):
    assert_problem(service.client.post("/v1/bagsets", content=LINES), 422, "name")
    assert_problem(service.client.post("/v1/bagsets?name=a", files={"other": LINES}), 422, "`file`")


@pytest.mark.parametrize(
    ("path", "media_type"), [("/v1/bagsets?name=a", ""), ("/v1/jobs", "application/json")]
)
def test_a_body_of_unstated_length_is_cut_off_at_the_limit(service, path, media_type):
    chunks = (b" " * 2**16 for _ in range(20))
    assert_problem(service.client.post(path, content=chunks, headers={"content-type": media_type}), 413)
