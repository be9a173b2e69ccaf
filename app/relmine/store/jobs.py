"""The record of each job, from its acceptance to its removal."""

import hashlib
import time
import uuid
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import orjson
import sqlalchemy as sa

from relmine.errors import NotFoundError
from relmine.store.database import Database, Row
from relmine.store.tables import job_files, jobs

UNFINISHED = ("queued", "running")
# A page of jobs ends early once their requests and results add up to this.
PAGE_BYTES = 16 * 2**20

# A brief request leaves out the fields whose JSON is longer than this, such as inline bags.
_BRIEF_FIELD_BYTES = 1000

_STAND_INS = {"request": jobs.c.brief_request, **dict.fromkeys(("result", "load", "changes"), sa.null())}
_BRIEF = [_STAND_INS.get(column.name, column).label(column.name) for column in jobs.c]
# Built once: clients poll these many times a second.
_WHOLE_JOB = sa.select(jobs).where(jobs.c.id == sa.bindparam("id"))
_STATUS = sa.select(jobs.c.status).where(jobs.c.id == sa.bindparam("id"))


@dataclass(frozen=True)
class Claim:
    """One attempt at a job. It lapses when the job ends, is removed, or is claimed again."""

    job: str
    attempt: int

    @property
    def holds(self) -> sa.ColumnElement[bool]:
        return (jobs.c.id == self.job) & (jobs.c.attempts == self.attempt) & (jobs.c.status == "running")


def digest(request: Mapping[str, Any]) -> str:
    return hashlib.sha256(orjson.dumps(request, option=orjson.OPT_SORT_KEYS)).hexdigest()


def insert_job(connection: sa.Connection, request: Mapping[str, Any], **columns: Any) -> str:
    job, text = uuid.uuid4().hex, to_text(request)
    brief = {name: value for name, value in request.items() if len(to_text(value)) <= _BRIEF_FIELD_BYTES}
    connection.execute(
        jobs.insert().values(
            id=job,
            kind=request["kind"],
            status="queued",
            progress=stage("queued"),
            created_at=time.time(),
            request=text,
            brief_request=to_text(brief),
            request_sha256=digest(request),
            size=len(text),
            **columns,
        )
    )
    return job


def end_job(
    connection: sa.Connection, which: sa.ColumnElement[bool], status: str, **columns: Any
) -> Sequence[Row]:
    """End the jobs that match, unless they have ended already. Returns those that it ended."""
    update = jobs.update().where(which, jobs.c.status.in_(UNFINISHED))
    values = {"status": status, "finished_at": time.time(), "progress": stage(status), **columns}
    return connection.execute(update.values(values).returning(jobs.c.id, jobs.c.schedule)).all()


def stage(name: str) -> str:
    return to_text({"stage": name, "done": 0, "total": None, "note": None, "seconds": {}})


def to_text(value: Any) -> str:
    return orjson.dumps(value).decode()


class Jobs:
    def __init__(self, database: Database) -> None:
        self._database = database

    def get(self, job: str) -> Row:
        with self._database.read() as connection:
            row = connection.execute(_WHOLE_JOB, {"id": job}).first()
        if row is None:
            raise NotFoundError(f"There is no job {job!r}.")
        return row

    def is_unfinished(self, job: str) -> bool:
        with self._database.read() as connection:
            return connection.scalar(_STATUS, {"id": job}) in UNFINISHED

    def page(
        self, cursor: str | None, *, limit: int, brief: bool, **equal: str | None
    ) -> tuple[Sequence[Row], bool]:
        """The newest jobs before the cursor whose columns equal these values, and whether there are more."""
        query = sa.select(jobs.c.number, jobs.c.size).order_by(jobs.c.number.desc()).limit(limit + 1)
        query = query.filter_by(**{name: value for name, value in equal.items() if value is not None})
        if cursor is not None:
            query = query.where(jobs.c.number < int(cursor))
        with self._database.read() as connection:
            found = connection.execute(query).all()
            numbers, size = [], 0
            for row in found[:limit]:
                numbers.append(row.number)
                if not brief and (size := size + row.size) > PAGE_BYTES:
                    break
            rows = sa.select(*(_BRIEF if brief else jobs.c)).where(jobs.c.number.in_(numbers))
            return connection.execute(rows.order_by(jobs.c.number.desc())).all(), len(found) > len(numbers)

    def file(self, job: str, name: str) -> bytes:
        query = sa.select(job_files.c.data).filter_by(job=job, name=name)
        with self._database.read() as connection:
            data = connection.execute(query).scalar()
        if data is None:
            raise NotFoundError(f"There is no job {job!r} with a file {name!r}.")
        return bytes(data)

    def counts(self) -> dict[tuple[str, str], int]:
        """How many jobs there are of each kind and status."""
        query = sa.select(jobs.c.kind, jobs.c.status, sa.func.count()).group_by(jobs.c.kind, jobs.c.status)
        with self._database.read() as connection:
            return {(kind, status): count for kind, status, count in connection.execute(query)}

    def unfinished(self) -> Sequence[str]:
        with self._database.read() as connection:
            return connection.scalars(sa.select(jobs.c.id).where(jobs.c.status.in_(UNFINISHED))).all()

    def ended_before(self, moment: float, limit: int) -> Sequence[str]:
        query = sa.select(jobs.c.id).where(jobs.c.finished_at < moment).limit(limit)
        with self._database.read() as connection:
            return connection.scalars(query).all()

    def claim(self, job: str, worker: str) -> Row | None:
        """Start an attempt, unless the job has ended. One that is still `running` has lost its worker."""
        update = jobs.update().where(jobs.c.id == job, jobs.c.status.in_(UNFINISHED))
        update = update.values(
            status="running",
            worker=worker,
            started_at=time.time(),
            progress=stage("starting"),
            attempts=jobs.c.attempts + 1,
            interruptions=jobs.c.interruptions + sa.case((jobs.c.status == "running", 1), else_=0),
        )
        with self._database.write() as connection:
            return connection.execute(update.returning(jobs)).first()

    def update(self, claim: Claim, **columns: Any) -> None:
        with self._database.write() as connection:
            connection.execute(jobs.update().where(claim.holds).values(columns))

    def is_wanted(self, claim: Claim) -> bool:
        """Whether the attempt should go on: it has not lapsed, and nobody has asked to cancel."""
        with self._database.read() as connection:
            return connection.scalar(sa.select(jobs.c.cancel_requested).where(claim.holds)) is False

    def cancel(self, job: str, *, force: bool = False) -> None:
        """End a job that waits, and ask the worker of one that runs to end it. `force` does not ask."""
        this = jobs.c.id == job
        with self._database.write() as connection:
            end_job(connection, this if force else this & (jobs.c.status == "queued"), "cancelled")
            connection.execute(
                jobs.update().where(this, jobs.c.status == "running").values(cancel_requested=True)
            )

    def fail(self, job: str, error: str) -> None:
        with self._database.write() as connection:
            end_job(connection, jobs.c.id == job, "failed", error=error)

    def delete(self, ids: Sequence[str]) -> None:
        with self._database.write() as connection:
            connection.execute(jobs.delete().where(jobs.c.id.in_(ids)))
