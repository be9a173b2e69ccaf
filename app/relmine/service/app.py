"""The FastAPI application: its routes, its errors and its OpenAPI document."""

from http import HTTPStatus
from typing import Any, get_args

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi_offline import FastAPIOffline
from pydantic_core import ErrorDetails
from starlette.exceptions import HTTPException

from relmine.contract.service import FieldProblem, JobKind, Problem
from relmine.service.guard import STATIC, Guard
from relmine.service.problems import problem
from relmine.service.replies import PROBLEM_TYPE, problem_reply
from relmine.service.routes import bagsets, jobs, models, operation, results, schedules, tasks
from relmine.settings import Settings
from relmine.store.blobs import NAME_PATTERN, NAME_RULE

_DESCRIPTION = """
Find the structures in a graph that predict a label. Submit a job with `POST /v1/jobs`; with `wait=60` the
reply holds its result. [The jobs page](/) links to each job's report.
"""
_MOST_FIELD_PROBLEMS = 10


def create_app(settings: Settings, address: str) -> FastAPI:
    """The caller sets `state.service` before it serves."""
    app = FastAPIOffline(
        title="relmine",
        version=operation.VERSION,
        description=_DESCRIPTION,
        static_url=STATIC,
        # ReDoc and Swagger's validator would call out to the internet.
        redoc_url=None,
        swagger_ui_parameters={"validatorUrl": None, "defaultModelsExpandDepth": 0},
        generate_unique_id_function=lambda route: route.name,
        separate_input_output_schemas=False,
    )
    for module in (jobs, results, schedules, bagsets, models, tasks, operation):
        app.include_router(module.router)
    app.add_middleware(Guard, settings=settings, address=address)
    app.exception_handler(RequestValidationError)(_invalid)
    app.exception_handler(HTTPException)(_refused)
    generate = app.openapi
    app.openapi = lambda: app.openapi_schema or _completed(generate(), settings)  # type: ignore[method-assign]
    return app


async def _invalid(_: Request, error: RequestValidationError) -> Response:
    # The values stay out of the reply: one may be huge, or a secret in the wrong place.
    fields = [_field_problem(found, error.body) for found in error.errors()[:_MOST_FIELD_PROBLEMS]]
    detail = "; ".join(f"{found.field}: {found.message}" for found in fields)
    return problem_reply(problem(422, "invalid", f"{detail}.", fields))


def _field_problem(error: ErrorDetails, body: Any) -> FieldProblem:
    place, *steps = error["loc"]
    path = []
    for step in steps:
        # Pydantic puts a job's kind into the path, though the user's JSON has no such level.
        if not isinstance(body, dict) or step != body.get("kind"):
            path.append(step)
            body = body.get(step) if isinstance(body, dict) else None
    message = error["msg"].removeprefix("Value error, ")
    if error["type"].startswith("union_tag_"):
        path, message = [*path, "kind"], f"It must be one of {', '.join(get_args(JobKind))}"
    elif error["type"] == "extra_forbidden":
        message = "No such field is known here"
    elif error.get("ctx", {}).get("pattern") == NAME_PATTERN:
        message = f"Use {NAME_RULE}"
    return FieldProblem(field=".".join(map(str, path or [place]))[:200], message=message[:300])


async def _refused(_: Request, error: HTTPException) -> Response:
    code = HTTPStatus(error.status_code).name.lower()
    reply = problem_reply(problem(error.status_code, code, error.detail))
    reply.headers.update(error.headers or {})
    return reply


def _completed(document: dict[str, Any], settings: Settings) -> dict[str, Any]:
    """Add what the guard does to every route, in place of FastAPI's own account of errors."""
    content = {PROBLEM_TYPE: {"schema": {"$ref": f"#/components/schemas/{Problem.__name__}"}}}
    for path in document["paths"].values():
        for route in path.values():
            route["responses"].pop("422", None)
            route["responses"]["4XX"] = {"description": "The request is refused.", "content": content}
            route["responses"]["5XX"] = {"description": "It could not be done.", "content": content}
    for name in ("HTTPValidationError", "ValidationError"):
        del document["components"]["schemas"][name]
    _untuple(document["components"])
    if settings.api_key:
        document["components"]["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
        document["security"] = [{"key": []}]
    return document


def _untuple(schema: Any) -> None:
    """Describe a tuple as a list of its length: Schemathesis cannot check a reply by `prefixItems`."""
    if isinstance(schema, dict):
        if (items := schema.get("prefixItems")) and all(item == items[0] for item in items):
            schema["items"] = schema.pop("prefixItems")[0]
        schema = list(schema.values())
    if isinstance(schema, list):
        for inner in schema:
            _untuple(inner)
