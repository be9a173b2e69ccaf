"""Jobs that run by the clock."""

from typing import Annotated

from anyio import to_thread
from fastapi import APIRouter, Body, Request, Response

from relmine.contract.service import Page, Schedule, ScheduleDefinition
from relmine.service.replies import json_reply, page_by_name
from relmine.service.routes import examples
from relmine.service.routes.common import Limit, NameCursor, Wait, check_same_name, name_in_path, service_of
from relmine.service.routes.jobs import ACCEPTED, accepted

router = APIRouter(prefix="/v1/schedules", tags=["schedules"])

PathName = Annotated[str, name_in_path("schedule")]
Definition = Annotated[ScheduleDefinition, Body(openapi_examples=examples.SCHEDULES)]


@router.post("", status_code=201, response_model=Schedule)
def add_schedule(request: Request, definition: Definition) -> Response:
    schedule = service_of(request).worker.scheduler.put(definition, replace=False)
    return json_reply(schedule, 201, location=f"/v1/schedules/{definition.name}")


@router.get("", response_model=Page[Schedule])
def list_schedules(request: Request, limit: Limit = 50, cursor: NameCursor = None) -> Response:
    return page_by_name(service_of(request).worker.scheduler.list(after=cursor or "", limit=limit + 1), limit)


@router.get("/{name}", response_model=Schedule)
def read_schedule(request: Request, name: PathName) -> Response:
    return json_reply(service_of(request).worker.scheduler.get(name))


@router.put("/{name}", response_model=Schedule)
def put_schedule(request: Request, name: PathName, definition: Definition) -> Response:
    """Add it, or change it. A changed schedule keeps its pause, and the findings that it compares with."""
    check_same_name(name, definition.name)
    return json_reply(service_of(request).worker.scheduler.put(definition, replace=True))


@router.post("/{name}/pause", response_model=Schedule)
def pause_schedule(request: Request, name: PathName) -> Response:
    return json_reply(service_of(request).worker.scheduler.set_paused(name, True))


@router.post("/{name}/resume", response_model=Schedule)
def resume_schedule(request: Request, name: PathName) -> Response:
    """It goes on from its next tick. Those of the pause are not made up for."""
    return json_reply(service_of(request).worker.scheduler.set_paused(name, False))


@router.post("/{name}/run", **ACCEPTED)
async def run_schedule(request: Request, name: PathName, wait: Wait = 0) -> Response:
    """Start a run now, even during a pause. Refused with 409 while the last run has not ended."""
    job = await to_thread.run_sync(service_of(request).worker.scheduler.run_now, name)
    return await accepted(request, job, wait)


@router.delete("/{name}", status_code=204)
def remove_schedule(request: Request, name: PathName) -> None:
    """Its jobs are kept, and one that is running goes on."""
    service_of(request).worker.scheduler.delete(name)
