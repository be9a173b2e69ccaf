"""Which requests are accepted as jobs."""

from typing import Any

import orjson
import sqlalchemy as sa
from pydantic import BaseModel

from relmine.contract.load import LoadRequest
from relmine.contract.service import JobRequest
from relmine.errors import InputError, NotFoundError
from relmine.pipeline.context import Context
from relmine.service.durable import DurableQueue
from relmine.service.problems import refusal
from relmine.settings import Settings
from relmine.shipped import LOADERS
from relmine.store.blobs import Store
from relmine.store.database import open_database
from relmine.store.jobs import digest, insert_job
from relmine.store.tables import jobs
from relmine.tasks.catalog import find_task
from relmine.tasks.params import resolve_params


def as_stored(request: BaseModel) -> dict[str, Any]:
    """Only what the user set, so that a default stays a default."""
    stored: dict[str, Any] = orjson.loads(request.model_dump_json(exclude_unset=True))
    return stored


def submit(settings: Settings, queue: DurableQueue, request: JobRequest, key: str | None) -> str:
    """Accept a job, or find the one that was accepted with this idempotency key. Returns its id."""
    database, stored = open_database(settings), as_stored(request)
    with database.read() as connection:
        # A repeat is answered even if what it named has been removed since.
        if job := _accepted_before(connection, key, stored):
            return job
    check_names(settings, request)
    with database.write(alone=True) as connection:
        if job := _accepted_before(connection, key, stored):
            return job
        waiting = connection.execute(sa.select(sa.func.count()).where(jobs.c.status == "queued")).scalar_one()
        if waiting >= settings.max_queued_jobs:
            detail = f"{waiting:,} jobs are waiting already (RELMINE_MAX_QUEUED_JOBS). Try again later."
            raise refusal(429, "queue_full", detail)
        job = insert_job(connection, stored, idempotency_key=key)
        queue.enqueue(connection, job)
    return job


def check_names(settings: Settings, request: JobRequest) -> None:
    """Refuse at once a request that names something missing or forbidden. The job checks all else."""
    context = Context(settings=settings, remote=True)
    try:
        if isinstance(request, LoadRequest):
            _check_load(request, context)
        else:
            _check_source(request, context)
    except NotFoundError as error:
        # It is the body that is wrong; 404 would say that of the route.
        raise InputError(str(error)) from None
    except OSError as error:
        raise InputError(f"A name in the request cannot be used: {error.strerror}.") from None


def _check_load(request: LoadRequest, context: Context) -> None:
    if request.folder is not None:
        _check_file(request.folder, context)
    if not (request.source.isidentifier() and (LOADERS / f"{request.source}.toml").is_file()):
        _check_file(request.source, context)


def _check_source(request: Any, context: Context) -> None:
    sources = sum(source is not None for source in (request.task, request.bagset, request.bags))
    # A model knows the task that it was trained on.
    model = getattr(request, "model", None)
    if sources > 1 or (not sources and model is None):
        raise InputError("Name one source of bags: a `task`, an uploaded `bagset`, or a file as `bags`.")
    if request.task is not None:
        resolve_params(find_task(request.task, context), request.params)
    if request.bagset is not None:
        Store(context.settings).entry("bagset", request.bagset)
    if isinstance(request.bags, str):
        _check_file(request.bags, context)
    if model is not None:
        _check_model(model, context)


def _check_model(name: str, context: Context) -> None:
    if Store(context.settings).has("model", name):
        return
    if context.settings.data_dir is None or not context.path(name).is_file():
        raise InputError(f"There is no model named {name!r}.")


def _check_file(name: str, context: Context) -> None:
    if "://" in name:
        raise InputError(
            "A request cannot name a URL. Upload the file, or put it in the server's data folder."
        )
    if not context.path(name).exists():
        raise InputError(f"The server's data folder holds no {name!r}.")


def _accepted_before(connection: sa.Connection, key: str | None, request: dict[str, Any]) -> str | None:
    if key is None:
        return None
    query = sa.select(jobs.c.id, jobs.c.request_sha256).where(jobs.c.idempotency_key == key)
    if (earlier := connection.execute(query).first()) is None:
        return None
    if earlier.request_sha256 != digest(request):
        raise refusal(422, "key_reused", "This Idempotency-Key was used for a different request.")
    return str(earlier.id)
