"""What a job's result can be turned into: a page, pictures, matches and files."""

from typing import Annotated

from anyio import to_thread
from fastapi import APIRouter, Path, Request, Response

from relmine.contract.mine import MatchPage
from relmine.contract.model import MODEL_NAME
from relmine.service.replies import download, gives, page_reply
from relmine.service.routes.common import JobId, Limit, NumberCursor, service_of

router = APIRouter(prefix="/v1/jobs/{id}", tags=["results"])

Rank = Annotated[int, Path(ge=1, le=1000, openapi_examples={"best": {"value": 1}})]

_BINARY = "application/octet-stream"
_GRAPHML = "application/graphml+xml"


@router.get("/report", **gives("text/html"))
async def read_report(request: Request, id: JobId) -> Response:
    """One self-contained page, for a job of any kind and in any state."""
    return page_reply(await service_of(request).helpers.call("results:report", id))


@router.get("/structures/{rank}.svg", **gives("image/svg+xml"))
async def read_picture(request: Request, id: JobId, rank: Rank) -> Response:
    return page_reply(await service_of(request).helpers.call("results:picture", id, rank), "image/svg+xml")


@router.get("/structures/{rank}/matches", response_model=MatchPage)
async def list_matches(
    request: Request, id: JobId, rank: Rank, limit: Limit = 50, cursor: NumberCursor = None
) -> Response:
    """The bags that a structure covered when the job ran, and the objects in them that match it."""
    page = await service_of(request).helpers.call("results:matches", id, rank, cursor, limit)
    return Response(page, media_type="application/json")


@router.get("/structures/{rank}/matches.html", **gives("text/html"))
async def show_matches(
    request: Request, id: JobId, rank: Rank, limit: Limit = 50, cursor: NumberCursor = None
) -> Response:
    """The same, as a page."""
    return page_reply(await service_of(request).helpers.call("results:matches_html", id, rank, cursor, limit))


@router.get("/structures.csv", **gives("text/csv"))
async def export_csv(request: Request, id: JobId) -> Response:
    return download(await service_of(request).helpers.call("results:csv", id), "text/csv", "structures.csv")


@router.get("/structures.graphml", **gives(_GRAPHML))
async def export_graphml(request: Request, id: JobId) -> Response:
    text = await service_of(request).helpers.call("results:graphml", id)
    return download(text, _GRAPHML, "structures.graphml")


@router.get("/files/{name}", **gives("text/csv", _BINARY))
async def read_file(
    request: Request,
    id: JobId,
    name: Annotated[str, Path(pattern=MODEL_NAME, openapi_examples={"csv": {"value": "predictions.csv"}})],
) -> Response:
    """One of the job's `files`, such as all the predictions of a `predict` job."""
    data = await to_thread.run_sync(service_of(request).worker.jobs.file, id, name)
    return download(data, "text/csv" if name.endswith(".csv") else _BINARY, name)
