"""The model file: gzipped JSON with a format version. It holds names and numbers, and never code.

It is read into a fixed set of types. Trees and weights are then used only by NumPy, which checks every index,
and structures pass the same checks as those that a user submits.
"""

import gzip
import zlib
from io import BytesIO

import numpy as np
import orjson
from pydantic import TypeAdapter

from relmine.bags.bagset import BagSet
from relmine.errors import InputError, LimitError
from relmine.model.trained import TrainedModel, effects

FORMAT = "relmine-model"
FORMAT_VERSION = 1
MOST_BYTES = 512 * 2**20  # after unpacking

_ADAPTER = TypeAdapter(TrainedModel)


def dump_model(model: TrainedModel) -> bytes:
    document = {
        "format": FORMAT,
        "version": FORMAT_VERSION,
        "model": _ADAPTER.dump_python(model, mode="json"),
    }
    text = orjson.dumps(document)
    if len(text) > MOST_BYTES:
        raise LimitError(f"The model is over {MOST_BYTES >> 20} MB. Exclude its largest identifiers.")
    return gzip.compress(text, compresslevel=3, mtime=0)


def load_model(data: bytes, name: str = "The model") -> TrainedModel:
    try:
        with gzip.open(BytesIO(data)) as file:
            text = file.read(MOST_BYTES + 1)
        if len(text) > MOST_BYTES:
            raise LimitError(f"{name} is larger than {MOST_BYTES >> 20} MB when unpacked.")
        document = orjson.loads(text)
        if document["format"] != FORMAT:
            raise ValueError(FORMAT)
        newer = document["version"] > FORMAT_VERSION
    except LimitError:
        raise
    except OSError, EOFError, zlib.error, LookupError, TypeError, ValueError:
        raise InputError(f"{name} is not a relmine model, or is truncated.") from None
    if newer:
        raise InputError(
            f"{name} has version {document['version']} of the model format, and needs a newer relmine."
        )
    try:
        model = _ADAPTER.validate_python(document["model"])
        _try_out(model)
    except ArithmeticError, LookupError, TypeError, ValueError:
        raise InputError(f"{name} is damaged: its contents do not fit together.") from None
    return model


def _try_out(model: TrainedModel) -> None:
    """Score an empty bag. That finds arrays of the wrong size, and leaves the model warm."""
    nothing, zeros = np.empty(0, np.int32), np.zeros(2, np.int64)
    roots = np.full(1, -1, np.int32) if model.vocabulary.rooted else None
    empty = BagSet(
        [0], np.zeros(1, np.int8), np.arange(2), zeros, zeros, (), nothing, (), nothing, nothing, nothing,
        bool(model.vocabulary.directed), roots,
    )  # fmt: skip
    inputs = model.inputs(empty)
    figures = [*model.chances(inputs), *effects(model.members, inputs.table)[0], model.base_rate]
    if not np.isfinite([*figures, *(one.precision for one in model.structures)]).all():
        raise ValueError("not finite")
    if len(model.names) != inputs.table.shape[1]:
        raise ValueError("wrong width")
    for member in model.members:
        if member.scorer.kind == "forest":
            inputs.table.take(member.scorer.columns)  # also on branches that an empty bag does not take
