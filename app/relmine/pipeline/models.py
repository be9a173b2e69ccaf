"""From the name of a model, or of its file, to the model."""

import hashlib
import re
from pathlib import Path

from relmine.contract.model import MODEL_FILE, MODEL_NAME
from relmine.errors import InputError, LimitError, NotFoundError
from relmine.model.file import MOST_BYTES, load_model
from relmine.model.trained import TrainedModel
from relmine.pipeline.context import Context
from relmine.settings import Settings

_KEPT_WARM = 4
_warm: dict[str, TrainedModel] = {}


def find_model(name: str, context: Context) -> TrainedModel:
    """Over REST a plain name is a stored model's. Elsewhere a file of that name comes first."""
    if (data := context.artifacts.get(MODEL_FILE)) is not None:
        return load_model(data, name)
    if re.fullmatch(MODEL_NAME, name) and (context.remote or not Path(name).is_file()):
        try:
            return stored_model(name, context.settings)
        except NotFoundError:
            if not context.remote:
                raise NotFoundError(f"There is no model file or stored model named {name!r}.") from None
            if context.settings.data_dir is None or not context.path(name).is_file():
                raise
    path = context.path(name)
    try:
        if path.stat().st_size > MOST_BYTES:
            raise LimitError(f"{name} is larger than {MOST_BYTES >> 20} MB.")
        return load_model(path.read_bytes(), name)
    except OSError as error:
        raise InputError(f"The model {name} cannot be read: {error.strerror}.") from None


def stored_model(name: str, settings: Settings) -> TrainedModel:
    """The last few stay loaded. They are kept by digest, so one that was replaced is never used."""
    from relmine.store.blobs import Store

    store = Store(settings)
    digest = store.entry("model", name).sha256
    if (model := _warm.pop(digest, None)) is None:
        data = store.get("model", name)
        digest, model = hashlib.sha256(data).hexdigest(), load_model(data, f"The model {name}")
    _warm[digest] = model
    for oldest in list(_warm)[:-_KEPT_WARM]:
        _warm.pop(oldest, None)
    return model
