"""Uploaded models, and predictions that are wanted at once."""

from pathlib import Path

from relmine.contract.model import PredictBody
from relmine.model.file import load_model
from relmine.pipeline.context import Context
from relmine.pipeline.predict import predict_now
from relmine.service.work.uploads import unpacked
from relmine.store.blobs import Entry, Store


def add_model(context: Context, name: str, path: Path, replace: bool) -> Entry:
    data = path.read_bytes()
    # A model is stored gzipped, as it came. It is unpacked here only to hold it to the limit.
    unpacked(path, context.settings)
    info = load_model(data, name).info.model_dump(mode="json")
    return Store(context.settings).put("model", name, data, info, replace=replace)


def predict(context: Context, name: str, body: PredictBody) -> str:
    return predict_now(name, body, context).model_dump_json()
