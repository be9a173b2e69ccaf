"""The home page, the probes and the metrics."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from importlib.metadata import version

from anyio import to_thread
from fastapi import APIRouter, Request, Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4

from relmine.contract.service import Check, Health, Job, Page, Readiness, Schedule
from relmine.db.connection import probe
from relmine.errors import RelmineError, UnavailableError
from relmine.report.jobs import render_jobs
from relmine.service import metrics
from relmine.service.logs import redactor
from relmine.service.replies import gives, json_reply, page_of_jobs, page_reply, to_json
from relmine.service.routes.common import NumberCursor, service_of
from relmine.service.worker import Worker

router = APIRouter(tags=["operation"])

VERSION = version("relmine")

_OPEN: dict[str, list[str]] = {"security": []}
_JOBS_ON_THE_PAGE = 50
_CHECK_SECONDS = 3
# A check that is under way answers everyone who asks, so that probes cannot pile up behind a hung server.
_under_way: dict[str, asyncio.Future[Check]] = {}


@router.get("/", **gives("text/html"))
def home(request: Request, cursor: NumberCursor = None) -> Response:
    """The latest jobs and the schedules, as a page."""
    worker = service_of(request).worker
    jobs = page_of_jobs(*worker.jobs.page(cursor, limit=_JOBS_ON_THE_PAGE, brief=True))
    jobs["next"] = jobs["next"] and f"?cursor={jobs['next']}"
    schedules = [Schedule.model_validate(schedule) for schedule in worker.scheduler.list()]
    return page_reply(render_jobs(Page[Job].model_validate_json(to_json(jobs)), schedules))


@router.get("/healthz", openapi_extra=_OPEN)
async def health() -> Health:
    """Whether the process answers."""
    return Health(version=VERSION)


@router.get(
    "/readyz",
    response_model=Readiness,
    responses={503: {"model": Readiness, "description": "A check has failed."}},
    openapi_extra=_OPEN,
)
async def readiness(request: Request) -> Response:
    """Whether the store and Neo4j can be used. The causes are shown only to those who may use the API."""
    worker = service_of(request).worker
    probes = {"store": _probe_store, "neo4j": _probe_neo4j}
    outcomes = await asyncio.gather(*(_checked(name, test, worker) for name, test in probes.items()))
    ready = all(check.ok for check in outcomes)
    checks = {
        name: {"ok": check.ok, "detail": check.detail if request.scope["trusted"] else ""}
        for name, check in zip(probes, outcomes, strict=True)
    }
    return json_reply({"ready": ready, "checks": checks}, 200 if ready else 503)


@router.get("/metrics", **gives("text/plain"))
def read_metrics(request: Request) -> Response:
    """In Prometheus's format."""
    worker, gauges = service_of(request).worker, None
    with suppress(UnavailableError):
        successes = {
            schedule["name"]: schedule["last_success"].timestamp() if schedule["last_success"] else 0
            for schedule in worker.scheduler.list()
        }
        gauges = metrics.StoreGauges(worker.jobs.counts(), len(worker.presence.alive()), successes)
    return Response(metrics.exposition(gauges), media_type=CONTENT_TYPE_PLAIN_0_0_4)


def _probe_store(worker: Worker) -> str:
    # A write, since a store on a full disk can still be read.
    worker.presence.beat()
    return "up"


def _probe_neo4j(worker: Worker) -> str:
    return "up" if probe(worker.settings) == "up" else "stopped, and will start when a job needs it"


async def _checked(name: str, test: Callable[[Worker], str], worker: Worker) -> Check:
    def check() -> Check:
        try:
            return Check(ok=True, detail=test(worker))
        except RelmineError as error:
            return Check(ok=False, detail=redactor(worker.settings)(str(error)))

    if name not in _under_way or _under_way[name].done():
        _under_way[name] = asyncio.ensure_future(to_thread.run_sync(check))
    try:
        return await asyncio.wait_for(asyncio.shield(_under_way[name]), _CHECK_SECONDS)
    except TimeoutError:
        return Check(ok=False, detail=f"It gave no answer in {_CHECK_SECONDS} s.")
