"""Find the structures in a graph that predict a label.

    >>> import relmine
    >>> result = relmine.mine(graphs, labels)  # doctest: +SKIP
    >>> result.structures[0].description  # doctest: +SKIP

The names below are imported on first use, so that the command line starts quickly.
"""

from typing import TYPE_CHECKING, Any

from relmine.errors import CancelledError, InputError, RelmineError, UnavailableError

if TYPE_CHECKING:
    from relmine.api import (
        Evaluation,
        Findings,
        Loading,
        Predictions,
        Trained,
        evaluate,
        load_tables,
        mine,
        predict,
        train,
    )

__all__ = [
    "CancelledError",
    "Evaluation",
    "Findings",
    "InputError",
    "Loading",
    "Predictions",
    "RelmineError",
    "Trained",
    "UnavailableError",
    "evaluate",
    "load_tables",
    "mine",
    "predict",
    "train",
]


def __dir__() -> list[str]:
    return __all__


if not TYPE_CHECKING:  # so that a type checker still refuses a misspelt name

    def __getattr__(name: str) -> Any:
        if name not in __all__:
            raise AttributeError(f"module 'relmine' has no attribute {name!r}")
        from relmine import api

        return getattr(api, name)
