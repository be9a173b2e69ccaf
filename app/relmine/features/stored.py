"""Array types that pydantic can write to JSON and read back, so that a fitted object is plain data."""

from base64 import b64decode, b64encode
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import PlainSerializer, PlainValidator

_DTYPES = ("<f4", "<f8", "<i4", "<i8", "|b1")


def _write(array: NDArray[Any]) -> dict[str, Any]:
    return {"dtype": array.dtype.str, "shape": array.shape, "data": b64encode(array.tobytes()).decode()}


def _read(stored: Any) -> NDArray[Any]:
    if stored["dtype"] not in _DTYPES:
        raise ValueError("an array has an unknown type")
    return np.frombuffer(b64decode(stored["data"]), stored["dtype"]).reshape(stored["shape"])


def require(holds: object) -> None:
    """For the arrays of an object that may have been read from a damaged file."""
    if not holds:
        raise ValueError("the arrays do not fit together")


Array = Annotated[NDArray[Any], PlainValidator(_read), PlainSerializer(_write)]
