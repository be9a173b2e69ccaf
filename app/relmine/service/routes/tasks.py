"""Built-in and uploaded tasks."""

from typing import Annotated, Any

from fastapi import APIRouter, Body, Request, Response

from relmine.contract.service import Page, TaskCheckBody, TaskDetail
from relmine.contract.task import TaskCheck, TaskFiles, TaskInfo
from relmine.service.replies import json_reply, page_by_name
from relmine.service.routes import examples
from relmine.service.routes.common import Limit, NameCursor, check_same_name, name_in_path, service_of
from relmine.store.blobs import ConflictError
from relmine.tasks.catalog import built_in_names

router = APIRouter(prefix="/v1/tasks", tags=["tasks"])

PathName = Annotated[str, name_in_path("task")]
Files = Annotated[TaskFiles, Body(openapi_examples=examples.TASKS)]


@router.post("", status_code=201, response_model=TaskDetail)
async def add_task(request: Request, files: Files) -> Response:
    """Neo4j plans its templates first. One that could do more than read is refused."""
    return json_reply(await _stored(request, files, replace=False), 201, location=f"/v1/tasks/{files.name}")


@router.get("", response_model=Page[TaskInfo])
async def list_tasks(request: Request, limit: Limit = 50, cursor: NameCursor = None) -> Response:
    """Each says whether the graph holds its data."""
    return page_by_name(await service_of(request).helpers.call("tasks:page", cursor or "", limit + 1), limit)


@router.get("/{name}", response_model=TaskDetail)
async def read_task(request: Request, name: PathName) -> Response:
    return json_reply(await service_of(request).helpers.call("tasks:detail", name))


@router.put("/{name}", response_model=TaskDetail)
async def put_task(request: Request, name: PathName, files: Files) -> Response:
    """Add it, or replace it."""
    check_same_name(name, files.name)
    return json_reply(await _stored(request, files, replace=True))


@router.post("/{name}/check", response_model=TaskCheck)
async def check_task(
    request: Request, name: PathName, body: Annotated[TaskCheckBody | None, Body(examples=[{}])] = None
) -> Response:
    """Label counts, bag sizes, a sample bag and likely mistakes, as from `relmine task check`."""
    found = await service_of(request).helpers.call("tasks:check", name, body.params if body else {})
    return Response(found, media_type="application/json")


@router.delete("/{name}", status_code=204)
def remove_task(request: Request, name: PathName) -> None:
    _check_not_built_in(name)
    service_of(request).store.delete("task", name)


async def _stored(request: Request, files: TaskFiles, *, replace: bool) -> Any:
    _check_not_built_in(files.name)
    return await service_of(request).helpers.call("tasks:add", files, replace)


def _check_not_built_in(name: str) -> None:
    if name in built_in_names():
        raise ConflictError(f"{name!r} is a built-in task, which cannot be replaced or removed.")
