"""The tasks that a request can name: built in, uploaded, or in a folder. It imports nothing heavy."""

from relmine.contract.task import TaskFiles
from relmine.errors import NotFoundError
from relmine.pipeline.context import Context
from relmine.shipped import CYPHER
from relmine.tasks.task import EXAMPLES, TOML, Task, parse_task, read_files


def built_in_names() -> list[str]:
    return sorted(file.parent.name for file in CYPHER.glob(f"*/{EXAMPLES}"))


def built_in_files(name: str) -> TaskFiles:
    return read_files(CYPHER / name, name)


def find_task(name: str, context: Context) -> Task:
    """A built-in task comes first, then a folder, then an upload. `./NAME` can only be a folder."""
    if name in built_in_names():
        return parse_task(built_in_files(name), built_in=True)
    folder = context.path(name) if not context.remote or context.settings.data_dir else None
    if folder is not None and folder.name.lower() == TOML:
        folder = folder.parent
    if folder is not None and not context.remote and (folder / TOML).is_file():
        return parse_task(read_files(folder))
    from relmine.store.blobs import Store

    try:
        stored = Store(context.settings).get("task", name)
    except NotFoundError:
        if folder is not None and folder.is_dir():
            return parse_task(read_files(folder, name), remote=context.remote)
        raise NotFoundError(
            f"There is no task named {name!r}: it is not a folder, an upload, or one of "
            f"{', '.join(built_in_names())}."
        ) from None
    return parse_task(TaskFiles.model_validate_json(stored), remote=True)
