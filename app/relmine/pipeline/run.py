"""The one function that takes a request and returns its result."""

from importlib import import_module
from typing import Any, Protocol

from relmine.pipeline.context import Context
from relmine.progress import told_of_compiling


class Request(Protocol):
    @property
    def kind(self) -> str: ...


def run(request: Request, context: Context) -> Any:
    """Each kind has a module of its name, imported on use so that no job pays for another's libraries."""
    with told_of_compiling(context.progress):
        return import_module(f"relmine.pipeline.{request.kind}").run(request, context)
