"""Replies, and how the OpenAPI document describes them."""

from collections.abc import Sequence
from typing import Any

import orjson
from starlette.responses import Response

from relmine.contract.service import Problem
from relmine.report.html import CONTENT_SECURITY_POLICY
from relmine.store.database import Row
from relmine.store.tables import moment

PROBLEM_TYPE = "application/problem+json"

_STORED_JSON = ("progress", "request", "result", "error", "files", "load", "changes")


def to_json(value: Any) -> bytes:
    return orjson.dumps(value, option=orjson.OPT_UTC_Z)


def json_reply(value: Any, status: int = 200, *, location: str | None = None) -> Response:
    headers = {"location": location} if location else None
    return Response(to_json(value), status, headers, "application/json")


def problem_reply(problem: Problem) -> Response:
    headers = {"retry-after": "5"} if problem.status in (429, 503) else None
    return Response(problem.model_dump_json(), problem.status, headers, PROBLEM_TYPE)


def page_reply(text: str, media_type: str = "text/html") -> Response:
    return Response(text, 200, {"content-security-policy": CONTENT_SECURITY_POLICY}, media_type)


def download(data: bytes | str, media_type: str, filename: str) -> Response:
    """`filename` must be made of checked names only."""
    return Response(data, 200, {"content-disposition": f'attachment; filename="{filename}"'}, media_type)


def shown_job(row: Row) -> dict[str, Any]:
    """A `Job`. Its stored JSON goes out as it is: parsing a large result at each poll would be slow."""
    job = row._mapping
    return {
        **{name: job[name] for name in ("id", "kind", "status", "schedule", "worker", "attempts")},
        **{name: moment(job[name]) for name in ("created_at", "started_at", "finished_at")},
        **{name: job[name] and orjson.Fragment(job[name]) for name in _STORED_JSON},
    }


def page_of_jobs(rows: Sequence[Row], more: bool) -> dict[str, Any]:
    return {"items": list(map(shown_job, rows)), "next": str(rows[-1].number) if more else None}


def page_by_name(items: Sequence[dict[str, Any]], limit: int) -> Response:
    """A page of items in order of name, given at least one more than `limit` if there are more."""
    return json_reply({"items": items[:limit], "next": items[limit - 1]["name"] if items[limit:] else None})


def gives(*media_types: str) -> dict[str, Any]:
    """The arguments of a route whose reply is not JSON."""
    content = {media_type: {"schema": {"type": "string"}} for media_type in media_types}
    return {"response_class": Response, "responses": {200: {"content": content}}}
