"""A prediction request: score a task's examples or given bags with a trained model."""

from dataclasses import replace

import numpy as np

from relmine.bags.bagset import UNLABELLED, BagSet
from relmine.bags.exclusion import exclude
from relmine.bags.jsonl import parse_bags
from relmine.bags.labels import with_positive
from relmine.contract.base import Notice
from relmine.contract.model import PREDICTIONS_FILE, PredictBody, Prediction, PredictRequest, PredictResult
from relmine.contract.source import Source
from relmine.errors import InputError, NotFoundError
from relmine.model.reasons import brief_predictions, predictions
from relmine.model.trained import TrainedModel
from relmine.pipeline.context import Context
from relmine.pipeline.models import find_model, stored_model
from relmine.pipeline.source import load_bags, load_source
from relmine.report.exports import csv_text


def run(request: PredictRequest, context: Context) -> PredictResult:
    model = find_model(request.model, context)
    bags, notices = bags_to_score(request, model, context)
    in_given_order = request.ids is not None or isinstance(request.bags, list) or context.bags is not None
    if in_given_order and len(bags) <= request.limit:
        rows = shown = list(predictions(model, bags, request.reasons, context.progress))
    else:
        rows = list(brief_predictions(model, bags, request.reasons, context.progress))
        chances = np.array([row.probability for row in rows])
        order = np.arange(len(bags)) if in_given_order else np.argsort(-chances, kind="stable")
        shown = list(predictions(model, bags.take(order[: request.limit]), request.reasons, context.progress))
        rows = shown + [rows[bag] for bag in order[request.limit :].tolist()]
    context.artifacts[PREDICTIONS_FILE] = _csv(rows).encode()
    if len(shown) < len(rows):
        message = (
            f"Only the first {len(shown):,} of {len(rows):,} predictions are listed. The CSV has them all."
        )
        notices.append(Notice(code="predictions_cut", message=message))
    return _result(request.model, model, shown, len(rows), notices)


def predict_now(name: str, body: PredictBody, context: Context) -> PredictResult:
    """Score a few bags at once with a stored model, which stays loaded for the next call."""
    if (body.ids is None) == (body.bags is None):
        raise InputError("Give either `ids` or `bags`.")
    model = stored_model(name, context.settings)
    bags, notices = bags_to_score(PredictRequest(model=name, ids=body.ids, bags=body.bags), model, context)
    return _result(
        name, model, list(predictions(model, bags, body.reasons, context.progress)), len(bags), notices
    )


def bags_to_score(
    request: PredictRequest, model: TrainedModel, context: Context
) -> tuple[BagSet, list[Notice]]:
    """The bags that a request names, prepared as the model's training bags were."""
    info = model.info
    notices: list[Notice] = []
    values = {name: getattr(request, name) for name in Source.model_fields}
    if isinstance(request.bags, list):
        context = replace(context, bags=parse_bags(request.bags, request.positive or info.positive))
        values |= {"bags": None, "positive": None}
    elif request.bags is not None:
        values["positive"] = request.positive or info.positive
    source = Source.model_construct(**values)
    if source.task is None and source.bags is None and source.bagset is None and context.bags is None:
        if info.task is None:
            raise InputError("This model was not trained on a task, so it needs the bags to score.")
        source.task = info.task
    if source.task is not None:
        source.params = (
            info.params | request.params if info.task in (source.task, request.task) else request.params
        )
        examples = request.examples or ("all" if request.params or request.ids else "unlabelled")
        # The parameters that chose the training examples would leave out the newest ones.
        unselected = examples == "unlabelled" and not request.params
        loaded = load_source(source, context, ids=request.ids, examples=examples, unselected=unselected)
        bags = loaded.bags
        if loaded.extraction and info.task_digest not in (None, loaded.extraction.task.digest):
            message = f"The task {source.task} differs from the one that the model was trained on."
            notices.append(Notice(code="task_changed", message=message))
    else:
        bags = chosen_bags(_aligned(load_bags(source, context), info.classes), request)
    bags = exclude(bags, info.exclude, strict=False)
    if not len(bags):
        return bags, [Notice(code="nothing_to_score", message="No bag was chosen. See `examples`.")]
    return bags, notices + model.vocabulary.check(bags)


def _aligned(bags: BagSet, classes: tuple[str, str]) -> BagSet:
    """A file's positive class may be a guess, such as the rarer one. It must be the model's."""
    own, theirs = ([name.casefold() for name in names] for names in (bags.schema.classes, classes))
    swapped = own[0] == theirs[1] or own[1] == theirs[0]
    return with_positive(bags, bags.schema.classes[0]) if swapped else bags


def chosen_bags(bags: BagSet, request: PredictRequest) -> BagSet:
    if request.ids is not None:
        positions = {str(name): position for position, name in enumerate(bags.ids)}
        wanted = dict.fromkeys(map(str, request.ids))
        if unknown := [name for name in wanted if name not in positions]:
            raise NotFoundError(f"No bag has the id {unknown[0]!r}.")
        return bags.take(np.array([positions[name] for name in wanted]))
    if request.examples in (None, "all"):
        return bags
    return bags.take(np.flatnonzero((bags.labels == UNLABELLED) == (request.examples == "unlabelled")))


def _result(
    name: str, model: TrainedModel, shown: list[Prediction], scored: int, notices: list[Notice]
) -> PredictResult:
    return PredictResult(
        model=name,
        classes=model.info.classes,
        base_rate=model.base_rate,
        scored=scored,
        predictions=shown,
        warnings=notices,
    )


def _csv(rows: list[Prediction]) -> str:
    return csv_text(
        ["id", "name", "probability", "label", "reasons"],
        (
            [row.id, row.name, row.probability, row.label, "; ".join(one.text for one in row.reasons)]
            for row in rows
        ),
    )
