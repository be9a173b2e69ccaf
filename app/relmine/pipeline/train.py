"""A training request: fit a model, and leave it as an artifact and, if named, in the store."""

import time
from dataclasses import replace
from pathlib import Path

from relmine.bags.fingerprint import fingerprint
from relmine.contract.base import Notice
from relmine.contract.model import MODEL_FILE, ModelInfo, TrainRequest, TrainResult
from relmine.judge.leaks import record_leaks
from relmine.model.file import dump_model
from relmine.model.fit import fit_model
from relmine.pipeline.context import Context
from relmine.pipeline.source import labelled_bags, load_source

_CHANCE_AUROC = 0.6


def run(request: TrainRequest, context: Context) -> TrainResult:
    bags, notices = labelled_bags(request, (loaded := load_source(request, context)).bags)
    started = time.perf_counter()
    model = fit_model(bags, request, learner=request.learner, seed=request.seed, progress=context.progress)
    info = model.info.model_copy(
        update={
            "name": request.name,
            "task": _task_from_anywhere(request.task, context),
            "task_digest": loaded.extraction and loaded.extraction.task.digest,
            "params": request.params,
            "positive": request.positive,
            "exclude": request.exclude,
            "fingerprint": fingerprint(bags),
        }
    )
    data = context.artifacts[MODEL_FILE] = dump_model(replace(model, info=info))
    if request.name is not None:
        from relmine.store.blobs import Store

        context.progress.check()
        Store(context.settings).put("model", request.name, data, info.model_dump(mode="json"))
    notices = record_leaks(bags) + notices + _notices(request, info)
    if loaded.extraction is not None:
        notices += loaded.extraction.notices
    return TrainResult(request=request, model=info, seconds=time.perf_counter() - started, warnings=notices)


def _task_from_anywhere(task: str | None, context: Context) -> str | None:
    """A task's folder is kept by its full path, so that the model works from any directory."""
    if task is None or context.remote or not Path(task, "task.toml").is_file():
        return task
    return str(Path(task).resolve())


def _notices(request: TrainRequest, info: ModelInfo) -> list[Notice]:
    notices = []
    if request.balance is not None:
        message = (
            "The model was trained on a balanced sample, so its probabilities assume that half of all bags "
            "are positive. Train without `balance` for the true base rate."
        )
        notices.append(Notice(code="balanced_training", message=message))
    if info.search and not info.search.complete:
        message = (
            "A search for structures was cut short, so the model may lack some and may differ next time."
        )
        notices.append(Notice(code="search_incomplete", message=message))
    if info.validation.auroc < _CHANCE_AUROC:
        message = f"The model is little better than chance: its AUROC is {info.validation.auroc:.2f}."
        notices.append(Notice(code="weak_model", message=message))
    return notices
