import time
from datetime import datetime
from itertools import pairwise

import pytest

from relmine.service.changes import by_parts, compare
from relmine.service.cron import next_tick
from tests.service.bags import QUICK, Gate, as_lines, ring_bags
from tests.service.harness import PATIENCE, assert_problem, eventually

YEARLY = {"name": "s", "cron": "0 6 1 1 *", "timezone": "Asia/Tokyo", "job": {"kind": "mine", **QUICK}}


def runs(service):
    return service.client.get("/v1/jobs?schedule=s").json()["items"][::-1]


def ticks(cron, timezone, start, count):
    moment, found = datetime.fromisoformat(start).timestamp(), []
    for _ in range(count):
        moment = next_tick(cron, timezone, moment)
        found.append(time.strftime("%d %H:%M", time.gmtime(moment)))
    return found


def test_ticks_follow_the_clocks_through_their_changes():
    autumn, spring = "2026-10-24T12:00Z", "2026-03-28T12:00Z"
    assert ticks("30 2 * * *", "Europe/Paris", autumn, 2) == ["25 00:30", "26 01:30"]
    assert ticks("30 2 * * *", "Europe/Paris", spring, 2) == ["29 01:00", "30 00:30"]
    assert ticks("30 * * * *", "Europe/Paris", "2026-10-25T00:00Z", 3) == ["25 00:30", "25 01:30", "25 02:30"]


def test_changes_go_by_the_parts_and_not_by_their_order_or_wording():
    def result(*findings):
        structures = [
            {"rank": rank, "description": parts, "parts": [{"nodes": part} for part in parts], "chi2": chi2}
            for rank, (parts, chi2) in enumerate(findings, 1)
        ]
        return by_parts({"structures": structures})

    before = result(("ab", 50), ("c", 40), ("d", 30), ("e", 20))
    changes = compare(before, result(("ba", 60), ("d", 30.1), ("c", 25), ("f", 10)), "earlier")
    named = {group: [change.description for change in found] for group, found in changes if group != "since"}
    assert named == {"new": ["f"], "gone": ["e"], "stronger": ["ba"], "weaker": ["c"], "unchanged": ["d"]}
    assert (changes.weaker[0].previous_rank, changes.weaker[0].rank) == (2, 3)


@pytest.mark.parametrize(
    ("wrong", "words"),
    [
        ({"cron": "every day"}, "five fields"),
        ({"cron": "61 * * * *"}, "cron"),
        ({"cron": "0 0 31 2 *"}, "no time"),
        ({"timezone": "Mars/Olympus"}, "IANA"),
        ({"timezone": "../zoneinfo/UTC"}, "IANA"),
        ({"name": "a/b"}, "name: Use up to 100 letters"),
        ({"job": {"kind": "mine", "bagset": "nothing"}}, "no bag set"),
    ],
)
def test_a_schedule_that_cannot_run_is_refused(service, wrong, words):
    assert_problem(service.client.post("/v1/schedules", json=YEARLY | wrong), 422, words)


def test_a_schedule_is_added_paused_changed_resumed_and_removed(service):
    client = service.client
    added = client.post("/v1/schedules", json=YEARLY)
    assert added.status_code == 201
    assert added.json()["next_run"].endswith("-12-31T21:00:00Z")
    assert client.get(added.headers["location"]).json() == added.json()
    assert client.get("/v1/schedules").json() == {"items": [added.json()], "next": None}
    assert "Asia/Tokyo" in client.get("/").text
    assert_problem(client.post("/v1/schedules", json=YEARLY), 409)

    assert client.post("/v1/schedules/s/pause").json()["next_run"] is None
    assert client.put("/v1/schedules/s", json=YEARLY | {"cron": "* * * * * *"}).json()["paused"]
    time.sleep(1.4)
    assert runs(service) == []
    assert not client.post("/v1/schedules/s/resume").json()["paused"]
    eventually(lambda: runs(service))
    assert client.delete("/v1/schedules/s").status_code == 204
    assert_problem(client.post("/v1/schedules/s/run"), 404)


def test_runs_never_overlap(service):
    gate = Gate(service.settings)
    every_second = {"cron": "* * * * * *", "job": {"kind": "mine", **gate.request}}
    service.client.post("/v1/schedules", json=YEARLY | every_second).raise_for_status()
    (first,) = eventually(lambda: runs(service))
    service.reached(first["id"], "reading")
    assert_problem(service.client.post("/v1/schedules/s/run"), 409, "overlap")
    time.sleep(1.2)
    gate.open()
    service.client.post(f"/v1/jobs/{first['id']}/cancel")
    found = eventually(lambda: len(found := runs(service)) >= 2 and found)
    assert all(earlier["finished_at"] <= later["created_at"] for earlier, later in pairwise(found))


def test_each_run_mines_the_current_data_and_compares_with_the_last_success(service):
    def run_on(bags):
        service.client.put("/v1/bagsets/now", content=as_lines(bags)).raise_for_status()
        return service.client.post("/v1/schedules/s/run", params={"wait": PATIENCE}).json()

    service.client.put("/v1/bagsets/now", content=as_lines(ring_bags()))
    job = {"kind": "mine", "bagset": "now", "plain": True, "max_edges": 3, "top": 1}
    service.client.post("/v1/schedules", json=YEARLY | {"job": job}).raise_for_status()
    first = run_on(ring_bags())
    assert (first["changes"]["since"], len(first["changes"]["new"])) == (None, 1)
    service.client.delete(f"/v1/jobs/{first['id']}")
    assert run_on(ring_bags(1))["status"] == "failed"
    third = run_on(ring_bags(exceptions=4))
    assert third["changes"]["since"] == first["id"]
    (weaker,) = third["changes"]["weaker"]
    assert (weaker["previous_chi2"], weaker["chi2"]) == pytest.approx((40, 25.6))
    assert "weaker" in service.client.get(f"/v1/jobs/{third['id']}/report").text.lower()
