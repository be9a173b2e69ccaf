"""Adding tasks to the service, and saying of each whether the graph holds its data."""

from relmine.contract.task import ParameterInfo, TaskFiles, TaskInfo
from relmine.db.connection import connect
from relmine.errors import InputError, RelmineError
from relmine.load.state import load_records
from relmine.pipeline.context import Context
from relmine.store.blobs import Store, check_name
from relmine.tasks.catalog import built_in_names, find_task
from relmine.tasks.examples import missing_data
from relmine.tasks.guard import check_templates
from relmine.tasks.params import resolve_params
from relmine.tasks.reader import Reader
from relmine.tasks.task import Task, parse_task


def add_task(files: TaskFiles, context: Context, replace: bool = False) -> TaskInfo:
    """Store a task, unless it is malformed or does more than read."""
    check_name(files.name)
    if files.name in built_in_names():
        raise InputError(f"{files.name!r} is the name of a built-in task.")
    task = parse_task(files, remote=True)
    params = resolve_params(task, {})
    with connect(context.settings, context.progress) as graph:
        check_templates(Reader(graph, task, params, context.progress))
    Store(context.settings).put("task", files.name, files.model_dump_json().encode(), {}, replace=replace)
    return describe_task(files.name, context)


def describe_task(name: str, context: Context) -> TaskInfo:
    task = find_task(name, context)
    loaded, missing = _readiness(task, context)
    return TaskInfo(
        name=task.name,
        description=task.spec.description,
        built_in=task.built_in,
        params={name: ParameterInfo(**vars(parameter)) for name, parameter in task.spec.params.items()},
        loaded=loaded,
        missing=missing,
    )


def _readiness(task: Task, context: Context) -> tuple[bool | None, str | None]:
    try:
        with connect(context.settings, context.progress) as graph:
            if not all(load.finished for load in load_records(graph)):
                return False, "A load is running, or did not finish."
            missing = missing_data(Reader(graph, task, resolve_params(task, {}), context.progress))
    except RelmineError as error:
        return None, str(error)
    return missing is None, missing
