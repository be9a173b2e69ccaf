"""What the routes share: the running service, and their usual parameters."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any

from anyio import to_thread
from fastapi import Path, Query, Request

from relmine.contract.model import MODEL_NAME
from relmine.errors import InputError
from relmine.service.helpers import Helpers
from relmine.service.routes import examples
from relmine.service.worker import Worker
from relmine.store.blobs import Store

# Anything printable may be looked for, and is simply not found. PostgreSQL refuses a NUL outright.
_PRINTABLE = r"^[^\x00-\x1f]{1,200}$"

JobId = Annotated[str, Path(pattern=_PRINTABLE)]
Limit = Annotated[int, Query(ge=1, le=1000, description="The most items in the page.")]
NameCursor = Annotated[str | None, Query(pattern=MODEL_NAME, description="The `next` of the page before.")]
NumberCursor = Annotated[
    str | None, Query(pattern=r"^[0-9]{1,18}$", description="The `next` of the page before.")
]
Wait = Annotated[float, Query(ge=0, le=3600, description="Seconds to wait for the job to end.")]


@dataclass
class Service:
    worker: Worker
    helpers: Helpers
    store: Store
    stopping: bool = False

    async def read[Value](self, query: Callable[[], Value]) -> Value:
        """Run a small query. In SQLite a read never waits, and takes less time than a change of thread."""
        return query() if self.worker.database.is_sqlite else await to_thread.run_sync(query)


def name_in_path(kind: str) -> Any:
    """Swagger UI fills it in with the name that its example of that kind has."""
    return Path(pattern=MODEL_NAME, openapi_examples={kind: {"value": examples.NAMES[kind]}})


def service_of(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


def check_same_name(in_path: str, in_body: str) -> None:
    if in_body != in_path:
        raise InputError(f"The path names {in_path!r}, but the body names {in_body!r}.")
