"""Submitting, following, cancelling and removing jobs."""

import asyncio
import time
from typing import Annotated, Any

from anyio import to_thread
from fastapi import APIRouter, Body, Header, Query, Request, Response

from relmine.contract.model import MODEL_NAME
from relmine.contract.service import Job, JobKind, JobRequest, JobStatus, Page
from relmine.service import intake
from relmine.service.replies import json_reply, page_of_jobs, shown_job
from relmine.service.routes import examples
from relmine.service.routes.common import JobId, Limit, NumberCursor, Service, Wait, service_of
from relmine.service.runner import CANCEL_GRACE_SECONDS
from relmine.store.database import Row
from relmine.store.jobs import UNFINISHED

router = APIRouter(prefix="/v1/jobs", tags=["jobs"])

ACCEPTED: dict[str, Any] = {
    "status_code": 202,
    "response_model": Job,
    "response_description": "The job is queued or running. `Location` names it.",
    "responses": {200: {"model": Job, "description": "The job has ended, in success or not."}},
}

_POLL_SECONDS = 0.05


@router.get("/{id}", response_model=Job)
async def read_job(request: Request, id: JobId, wait: Wait = 0) -> Response:
    """The job's status and progress, and its result or error once it has ended."""
    return json_reply(shown_job(await _awaited(request, id, wait)))


@router.post("", **ACCEPTED)
async def submit_job(
    request: Request,
    job: Annotated[JobRequest, Body(openapi_examples=examples.JOBS)],
    wait: Wait = 0,
    idempotency_key: Annotated[
        str | None,
        Header(pattern=r"^[ -~]{1,255}$", description="A repeat with this key gets the first one's job."),
    ] = None,
) -> Response:
    """Once accepted, a job survives restarts until it succeeds, fails with a reason, or is cancelled."""
    worker = service_of(request).worker
    id = await to_thread.run_sync(intake.submit, worker.settings, worker.queue, job, idempotency_key)
    return await accepted(request, id, wait)


@router.get("", response_model=Page[Job])
async def list_jobs(
    request: Request,
    schedule: Annotated[str | None, Query(pattern=MODEL_NAME, description="Only this one's runs.")] = None,
    status: JobStatus | None = None,
    kind: JobKind | None = None,
    brief: Annotated[bool, Query(description="Leave out results, and requests' long fields.")] = False,
    limit: Limit = 50,
    cursor: NumberCursor = None,
) -> Response:
    """Newest first. A page ends early when it has reached 16 MB."""
    service = service_of(request)
    rows, more = await service.read(
        lambda: service.worker.jobs.page(
            cursor,
            limit=limit,
            brief=brief,
            schedule=schedule,
            status=status,
            kind=kind,
        )
    )
    return json_reply(page_of_jobs(rows, more))


@router.post("/{id}/cancel", response_model=Job)
async def cancel_job(request: Request, id: JobId) -> Response:
    """Answers within two seconds, when the job has ended. One that had already ended stays as it is."""
    return json_reply(shown_job(await _cancelled(request, id)))


@router.delete("/{id}", status_code=204)
async def remove_job(request: Request, id: JobId) -> None:
    """Cancels it if need be. A model that it trained is kept."""
    await _cancelled(request, id)
    await to_thread.run_sync(service_of(request).worker.remove, [id])


async def accepted(request: Request, id: str, wait: float) -> Response:
    row = await _awaited(request, id, wait)
    return json_reply(shown_job(row), 202 if row.status in UNFINISHED else 200, location=f"/v1/jobs/{id}")


async def _cancelled(request: Request, id: str) -> Row:
    service = service_of(request)
    jobs = service.worker.jobs
    if (row := await _row(service, id)).status not in UNFINISHED:
        return row
    await to_thread.run_sync(jobs.cancel, id)
    if (row := await _awaited(request, id, CANCEL_GRACE_SECONDS + 0.4)).status not in UNFINISHED:
        return row
    # Its worker is dead or slow. Whatever it sends later is refused.
    await to_thread.run_sync(lambda: jobs.cancel(id, force=True))
    return await _row(service, id)


async def _awaited(request: Request, id: str, seconds: float) -> Row:
    """The job once it has ended, the time is up, the client has left, or the service is stopping."""
    service, started = service_of(request), time.monotonic()
    jobs = service.worker.jobs
    while (waited := time.monotonic() - started) < seconds and not service.stopping:
        if not await service.read(lambda: jobs.is_unfinished(id)) or await request.is_disconnected():
            break
        # The longer it has taken, the less a moment's delay matters.
        await asyncio.sleep(min(max(_POLL_SECONDS, waited / 100), seconds - waited, 0.5))
    return await _row(service, id)


async def _row(service: Service, id: str) -> Row:
    return await service.read(lambda: service.worker.jobs.get(id))
