"""Evaluate: split the bags, let each method learn on one side, and measure it on the other."""

import time
from collections.abc import Iterator, Mapping
from functools import partial
from importlib.metadata import version

import numpy as np

from relmine.bags.bagset import BagSet
from relmine.bags.fingerprint import fingerprint
from relmine.bags.labels import class_counts
from relmine.bags.sampling import shuffled
from relmine.contract.base import Notice
from relmine.contract.evaluate import SCORES_FILE, EvaluateRequest, EvaluateResult, Method, MethodResult
from relmine.evaluation.figures import method_result
from relmine.evaluation.predictors import Scored, score_split
from relmine.evaluation.splits import Split, plan_splits
from relmine.judge.given import read_structures
from relmine.judge.leaks import record_leaks
from relmine.parallel import core_count, parallel_map
from relmine.pipeline.context import Context
from relmine.pipeline.source import labelled_bags, load_source
from relmine.report.exports import csv_text

# Past this share of one class, accuracy says little.
_LOPSIDED = 0.9


def run(request: EvaluateRequest, context: Context) -> EvaluateResult:
    # A task shuffles its own labels, since it must do so before it computes track records from them.
    loaded = load_source(request, context, shuffle_labels=request.shuffle_labels)
    started = time.perf_counter()
    bags, notices = labelled_bags(request, loaded.bags)
    if loaded.extraction is not None:
        notices += loaded.extraction.notices
    elif request.shuffle_labels:
        labels = np.empty_like(bags.labels)
        labels[shuffled(bags.ids, request.seed, "control")] = np.sort(bags.labels)
        bags = bags.with_labels(labels)

    splits, summary = plan_splits(request, bags)
    notices += read_structures(request.structures or [], bags)[1]
    folds = _score_splits(bags, request, splits, context)
    context.artifacts[SCORES_FILE] = _scores_csv(bags, splits, folds).encode()
    labels_tested = [bags.labels[split.test] for split in splits]
    methods = {name: method_result([fold[name] for fold in folds], labels_tested) for name in request.methods}
    tested = summary.test.positive, summary.test.negative
    majority = max(tested) / sum(tested)
    leaks = [] if request.plain else record_leaks(bags)
    return EvaluateResult(
        bags=class_counts(bags.labels),
        classes=bags.schema.classes,
        split=summary,
        majority_accuracy=majority,
        methods=methods,
        warnings=[*leaks, *notices, *_caveats(request, splits, methods, majority)],
        seconds=time.perf_counter() - started,
        request=request,
        version=version("relmine"),
        fingerprint=fingerprint(bags),
    )


def _score_splits(
    bags: BagSet, request: EvaluateRequest, splits: list[Split], context: Context
) -> list[dict[Method, Scored]]:
    if len(splits) == 1:
        return [score_split(bags, request, splits[0], context.progress)]
    threads = request.threads or core_count()
    each = request.model_copy(update={"threads": max(1, threads // len(splits))})
    score = partial(score_split, bags, each)
    return parallel_map(score, splits, context.settings, context.progress, stage="folds", threads=threads)


def _scores_csv(bags: BagSet, splits: list[Split], folds: list[dict[Method, Scored]]) -> str:
    rows = (
        (bags.ids[bag], int(bags.labels[bag]), number, *scores)
        for number, (split, fold) in enumerate(zip(splits, folds, strict=True), 1)
        for bag, *scores in zip(
            split.test.tolist(), *(one.scores.tolist() for one in fold.values()), strict=True
        )
    )
    return csv_text(["id", "label", "fold", *folds[0]], rows)


def _caveats(
    request: EvaluateRequest, splits: list[Split], methods: Mapping[Method, MethodResult], majority: float
) -> Iterator[Notice]:
    if request.shuffle_labels:
        message = "The labels were shuffled, so these figures show only what chance looks like."
        yield Notice(code="shuffled_labels", message=message)
    if majority > _LOPSIDED:
        message = (
            f"Always naming the larger class is right {majority:.1%} of the time, so accuracy says little. "
            "Read the AUROC and the average precision, or set `balance`."
        )
        yield Notice(code="imbalanced", message=message)
    if "knn" in methods and (trained := max(len(split.train) for split in splits)) > request.knn_bags:
        message = (
            f"`knn` looked for neighbours in a sample of {request.knn_bags:,} of the {trained:,} training "
            "bags. Raise `knn_bags` to use more, at a cost in time."
        )
        yield Notice(code="knn_sampled", message=message)
    for name, method in methods.items():
        if reasons := [fold.search.reason for fold in method.folds if fold.search and fold.search.reason]:
            message = (
                f"The search for `{name}` reached its `{reasons[0]}` in {len(reasons)} of "
                f"{len(method.folds)} folds, and used the best structures so far."
            )
            yield Notice(code="search_cut_short", message=message)
        if not method.exact:
            what = "distances between bags" if name == "knn" else "match degrees"
            message = f"`{name}` approximated some {what}, since the effort for each pair is bounded."
            yield Notice(code="approximated", message=message)
        if empty := sum(fold.structure_count == 0 for fold in method.folds if name != "model"):
            message = (
                f"`{name}` found no structure in {empty} of {len(method.folds)} folds, and named the "
                "larger class of the training bags there."
            )
            yield Notice(code="nothing_found", message=message)
