"""The `relmine` command. Each public module here adds its commands in `register(app)`."""

import atexit
import gc
import sys
from importlib import import_module
from pkgutil import iter_modules

import typer

from relmine.errors import CancelledError, InputError, RelmineError


def build_app() -> typer.Typer:
    app = typer.Typer(
        help="Find the structures in a graph that predict a label.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    for module in iter_modules(__path__):
        if not module.name.startswith("_"):
            import_module(f"{__name__}.{module.name}").register(app)
    return app


def main() -> None:
    # Importing Numba makes many objects and no garbage. Collecting less often saves a tenth of a short run.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    try:
        build_app()()
    except RelmineError as error:
        print(f"relmine: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 130 if isinstance(error, CancelledError) else 1)
