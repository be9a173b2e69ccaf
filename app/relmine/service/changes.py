"""What a scheduled run found that the run before it did not."""

import time
from collections.abc import Mapping
from typing import Any

import orjson
import sqlalchemy as sa

from relmine.contract.service import Change, Changes
from relmine.store.database import Row
from relmine.store.jobs import digest, to_text
from relmine.store.tables import jobs, schedules

# A chi-squared that moves by less than this share is unchanged.
TOLERANCE = 0.01

Findings = Mapping[str, Mapping[str, Any]]


def record_success(connection: sa.Connection, job: Row, result: str) -> None:
    """Note a run's success on its schedule and, if it mined, note on the run what has changed."""
    # A schedule that was removed, or made anew under the same name, has another last job.
    its_schedule = (schedules.c.name == job.schedule) & (schedules.c.last_job == job.id)
    values: dict[str, Any] = {"last_success": time.time()}
    if job.kind == "mine":
        stored = connection.scalar(sa.select(schedules.c.baseline).where(its_schedule))
        before = orjson.loads(stored) if stored else {"job": None, "findings": {}}
        findings = by_parts(orjson.loads(result))
        changes = compare(before["findings"], findings, before["job"])
        connection.execute(jobs.update().where(jobs.c.id == job.id).values(changes=changes.model_dump_json()))
        values["baseline"] = to_text({"job": job.id, "findings": findings})
    connection.execute(schedules.update().where(its_schedule).values(values))


def by_parts(result: Mapping[str, Any]) -> Findings:
    """The search writes each part in a canonical form, but the order of the parts follows the data."""
    return {
        digest({"parts": sorted(map(digest, finding["parts"]))}): {
            name: finding[name] for name in ("description", "rank", "chi2")
        }
        for finding in result["structures"]
    }


def compare(before: Findings, now: Findings, since: str | None) -> Changes:
    changes = Changes(since=since)
    for key in {**now, **before}:
        old, new = before.get(key, {}), now.get(key, {})
        if not old or not new:
            group = changes.new if new else changes.gone
        elif abs(new["chi2"] - old["chi2"]) <= TOLERANCE * old["chi2"]:
            group = changes.unchanged
        else:
            group = changes.stronger if new["chi2"] > old["chi2"] else changes.weaker
        group.append(
            Change(
                description=(new or old)["description"],
                rank=new.get("rank"),
                chi2=new.get("chi2"),
                previous_rank=old.get("rank"),
                previous_chi2=old.get("chi2"),
            )
        )
    return changes
