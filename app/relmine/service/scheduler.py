"""Schedules, and the runs that they start.

A schedule is one row with the time that it is next due. A run is queued in the transaction that moves that
time on, so it fires once however many workers look. The time moves to the first tick after now, so any
number of missed ticks give one run. While a run is unfinished the schedule stays due, so none overlap.
"""

import time
from collections.abc import Sequence
from typing import Any

import orjson
import sqlalchemy as sa

from relmine.contract.service import ScheduleDefinition
from relmine.errors import InputError, NotFoundError
from relmine.service.cron import next_tick
from relmine.service.durable import DurableQueue
from relmine.service.intake import as_stored, check_names
from relmine.service.logs import log
from relmine.service.problems import refusal
from relmine.settings import Settings
from relmine.store.blobs import ConflictError
from relmine.store.database import Row, open_database
from relmine.store.jobs import UNFINISHED, insert_job, to_text
from relmine.store.tables import jobs, moment, schedules

_IS_RUNNING = sa.exists().where(jobs.c.schedule == schedules.c.name, jobs.c.status.in_(UNFINISHED))


class Scheduler:
    def __init__(self, settings: Settings, queue: DurableQueue) -> None:
        self._settings, self._queue = settings, queue
        self._database = open_database(settings)

    def put(self, definition: ScheduleDefinition, *, replace: bool) -> dict[str, Any]:
        """Add a schedule. One that replaces another keeps its pause and its last findings."""
        name = definition.name
        stored = {"timezone": definition.timezone, "load": None, **as_stored(definition)}
        values = {"definition": to_text(stored), "next_run": _next_run(stored)}
        for request in filter(None, (definition.job, definition.load)):
            check_names(self._settings, request)
        with self._database.write(alone=True) as connection:
            names = connection.scalars(sa.select(schedules.c.name)).all()
            if name in names and not replace:
                raise ConflictError(f"A schedule named {name!r} exists already.")
            if name in names:
                connection.execute(schedules.update().filter_by(name=name).values(values))
            elif len(names) >= self._settings.max_schedules:
                raise refusal(429, "too_many", f"There are {len(names):,} schedules (RELMINE_MAX_SCHEDULES).")
            else:
                values |= {"name": name, "created_at": time.time(), "paused": False}
                connection.execute(schedules.insert().values(values))
            return _shown(_find(connection, name))

    def get(self, name: str) -> dict[str, Any]:
        with self._database.read() as connection:
            return _shown(_find(connection, name))

    def list(self, *, after: str = "", limit: int | None = None) -> Sequence[dict[str, Any]]:
        query = sa.select(schedules).where(schedules.c.name > after).order_by(schedules.c.name).limit(limit)
        with self._database.read() as connection:
            return [_shown(row) for row in connection.execute(query)]

    def set_paused(self, name: str, paused: bool) -> dict[str, Any]:
        """The ticks that pass during a pause are not made up for."""
        with self._database.write(alone=True) as connection:
            if (row := _find(connection, name)).paused != paused:
                values = {"paused": paused, "next_run": _next_run(orjson.loads(row.definition))}
                connection.execute(schedules.update().filter_by(name=name).values(values))
            return _shown(_find(connection, name))

    def delete(self, name: str) -> None:
        with self._database.write(alone=True) as connection:
            _find(connection, name)
            connection.execute(schedules.delete().filter_by(name=name))

    def run_now(self, name: str) -> str:
        with self._database.write(alone=True) as connection:
            row = _find(connection, name)
            if connection.scalar(
                sa.select(_IS_RUNNING).select_from(schedules).where(schedules.c.name == name)
            ):
                raise ConflictError(f"The last run of {name!r} has not ended, and runs never overlap.")
            return self._start(connection, row)

    def fire_due(self) -> None:
        due = sa.select(schedules).where(
            ~schedules.c.paused, schedules.c.next_run <= time.time(), ~_IS_RUNNING
        )
        with self._database.read() as connection:
            if connection.execute(due.limit(1)).first() is None:
                return
        with self._database.write(alone=True) as connection:
            for row in connection.execute(due).all():
                try:
                    next_run = _next_run(orjson.loads(row.definition))
                except InputError as error:
                    # Such as a time zone that this machine lacks. It must not hold up the other schedules.
                    log.error("schedule cannot run", schedule=row.name, cause=str(error))
                    continue
                self._start(connection, row, next_run=next_run)

    def _start(self, connection: sa.Connection, row: Row, **values: Any) -> str:
        definition = orjson.loads(row.definition)
        load = {"load": {"kind": "load", **definition["load"]}} if definition["load"] is not None else {}
        job = insert_job(connection, definition["job"] | load, schedule=row.name)
        self._queue.enqueue(connection, job)
        connection.execute(schedules.update().filter_by(name=row.name).values(last_job=job, **values))
        log.info("schedule fired", schedule=row.name, job=job)
        return job


def _find(connection: sa.Connection, name: str) -> Row:
    if (row := connection.execute(sa.select(schedules).filter_by(name=name)).first()) is None:
        raise NotFoundError(f"There is no schedule named {name!r}.")
    return row


def _next_run(definition: dict[str, Any]) -> float:
    return next_tick(definition["cron"], definition["timezone"], time.time())


def _shown(row: Row) -> dict[str, Any]:
    """A `Schedule`, with the job as it was given: a later release may not accept it, but must show it."""
    return {
        **orjson.loads(row.definition),
        "paused": row.paused,
        "created_at": moment(row.created_at),
        "next_run": None if row.paused else moment(row.next_run),
        "last_job": row.last_job,
        "last_success": moment(row.last_success),
    }
