"""What the routes for tasks ask of Neo4j."""

from typing import Any

from relmine.contract.source import Scalar
from relmine.contract.task import TaskFiles
from relmine.pipeline.context import Context
from relmine.store.blobs import Store
from relmine.tasks.catalog import built_in_files, built_in_names
from relmine.tasks.check import check_task
from relmine.tasks.registry import add_task, describe_task


def add(context: Context, files: TaskFiles, replace: bool) -> dict[str, Any]:
    return files.model_dump(mode="json") | add_task(files, context, replace).model_dump(mode="json")


def page(context: Context, after: str, limit: int) -> list[dict[str, Any]]:
    uploaded = [entry.name for entry in Store(context.settings).list("task")]
    names = sorted(name for name in {*built_in_names(), *uploaded} if name > after)
    return [_info(context, name) for name in names[:limit]]


def detail(context: Context, name: str) -> dict[str, Any]:
    if name in built_in_names():
        files = built_in_files(name)
    else:
        files = TaskFiles.model_validate_json(Store(context.settings).get("task", name))
    return files.model_dump(mode="json") | _info(context, name)


def check(context: Context, name: str, params: dict[str, Scalar]) -> str:
    return check_task(name, params, context).model_dump_json()


def _info(context: Context, name: str) -> dict[str, Any]:
    return describe_task(name, context).model_dump(mode="json")
