"""Trained models, and their predictions."""

from typing import Annotated, Any

from fastapi import APIRouter, Body, Query, Request, Response

from relmine.contract.model import MODEL_NAME, ModelInfo, PredictBody, PredictResult
from relmine.contract.service import Page
from relmine.service.replies import download, gives, json_reply, page_by_name
from relmine.service.routes import examples, uploads
from relmine.service.routes.common import Limit, NameCursor, name_in_path, service_of
from relmine.store.blobs import Entry

router = APIRouter(prefix="/v1/models", tags=["models"])

PathName = Annotated[str, name_in_path("model")]
_BINARY = "application/octet-stream"


@router.post("/{name}/predict", response_model=PredictResult)
async def predict(
    request: Request,
    name: PathName,
    body: Annotated[PredictBody, Body(openapi_examples=examples.PREDICTIONS)],
) -> Response:
    """Score entities by id, or the bags in the body, at once and with reasons."""
    result = await service_of(request).helpers.call("models:predict", name, body)
    return Response(result, media_type="application/json")


@router.post("", status_code=201, response_model=ModelInfo, openapi_extra=uploads.described("name"))
async def add_model(
    request: Request,
    name: Annotated[str | None, Query(pattern=MODEL_NAME, description="Unless the form has it.")] = None,
) -> Response:
    """Upload a file from `relmine train`. To train a model here, submit a `train` job."""
    entry = await _stored(request, name)
    return json_reply(_shown(entry), 201, location=f"/v1/models/{entry.name}")


@router.get("", response_model=Page[ModelInfo])
def list_models(request: Request, limit: Limit = 50, cursor: NameCursor = None) -> Response:
    entries = service_of(request).store.list("model", after=cursor or "", limit=limit + 1)
    return page_by_name(list(map(_shown, entries)), limit)


@router.get("/{name}", response_model=ModelInfo)
def read_model(request: Request, name: PathName) -> Response:
    return json_reply(_shown(service_of(request).store.entry("model", name)))


@router.get("/{name}/file", **gives(_BINARY))
def download_model(request: Request, name: PathName) -> Response:
    """The file that `relmine predict` reads."""
    return download(service_of(request).store.get("model", name), _BINARY, f"{name}.relmine")


@router.put("/{name}", response_model=ModelInfo, openapi_extra=uploads.described())
async def put_model(request: Request, name: PathName) -> Response:
    """Add it, or replace it."""
    return json_reply(_shown(await _stored(request, name)))


@router.delete("/{name}", status_code=204)
def remove_model(request: Request, name: PathName) -> None:
    service_of(request).store.delete("model", name)


async def _stored(request: Request, name: str | None) -> Entry:
    async with uploads.received(request, name) as upload:
        helpers = service_of(request).helpers
        entry: Entry = await helpers.call("models:add_model", upload.name, upload.path, upload.replace)
    return entry


def _shown(entry: Entry) -> dict[str, Any]:
    return {**entry.info, "name": entry.name}
