"""Uploaded bags, which jobs name as `bagset`."""

from typing import Annotated, Any

import orjson
from fastapi import APIRouter, Query, Request, Response

from relmine.contract.checking import checked
from relmine.contract.model import MODEL_NAME
from relmine.contract.service import BagSetBody, BagSetInfo, Page
from relmine.service.guard import is_json
from relmine.service.replies import json_reply, page_by_name
from relmine.service.routes import examples, uploads
from relmine.service.routes.common import Limit, NameCursor, name_in_path, service_of
from relmine.store.blobs import Entry
from relmine.store.tables import moment

router = APIRouter(prefix="/v1/bagsets", tags=["bag sets"])

PathName = Annotated[str, name_in_path("bagset")]
Filename = Annotated[
    str | None, Query(max_length=255, description="For a file as the body: its ending tells the format.")
]
Positive = Annotated[str | None, Query(max_length=255, description="The label of the positive class.")]

_JSON = {"application/json": {"schema": BagSetBody.model_json_schema(), "example": examples.BAG_SET}}
_BODY = uploads.described("name", "positive", **_JSON)


@router.post("", status_code=201, response_model=BagSetInfo, openapi_extra=_BODY)
async def add_bag_set(
    request: Request,
    name: Annotated[str | None, Query(pattern=MODEL_NAME, description="Unless the body has it.")] = None,
    filename: Filename = None,
    positive: Positive = None,
) -> Response:
    """Bags in JSON, or a file: JSON Lines, GraphML, a flat table or a zipped TU folder, gzipped or not."""
    entry = await _stored(request, name, filename, positive)
    return json_reply(_shown(entry), 201, location=f"/v1/bagsets/{entry.name}")


@router.get("", response_model=Page[BagSetInfo])
def list_bag_sets(request: Request, limit: Limit = 50, cursor: NameCursor = None) -> Response:
    entries = service_of(request).store.list("bagset", after=cursor or "", limit=limit + 1)
    return page_by_name(list(map(_shown, entries)), limit)


@router.get("/{name}", response_model=BagSetInfo)
def read_bag_set(request: Request, name: PathName) -> Response:
    return json_reply(_shown(service_of(request).store.entry("bagset", name)))


@router.put("/{name}", response_model=BagSetInfo, openapi_extra=_BODY)
async def put_bag_set(
    request: Request, name: PathName, filename: Filename = None, positive: Positive = None
) -> Response:
    """Add it, or replace it."""
    return json_reply(_shown(await _stored(request, name, filename, positive)))


@router.delete("/{name}", status_code=204)
def remove_bag_set(request: Request, name: PathName) -> None:
    service_of(request).store.delete("bagset", name)


async def _stored(request: Request, name: str | None, filename: str | None, positive: str | None) -> Entry:
    helpers = service_of(request).helpers
    if is_json(request.headers):
        body = checked(BagSetBody, orjson.loads(await request.body() or b"null"))
        name, replace = uploads.named(name, body.name), request.method == "PUT"
        entry: Entry = await helpers.call(
            "uploads:add_bags", name, body.bags, body.positive or positive, replace
        )
    else:
        async with uploads.received(request, name, filename=filename, positive=positive) as upload:
            entry = await helpers.call(
                "uploads:add_bag_file", upload.name, upload.path, upload.positive, upload.replace
            )
    return entry


def _shown(entry: Entry) -> dict[str, Any]:
    return {"name": entry.name, "created_at": moment(entry.created_at), **entry.info}
