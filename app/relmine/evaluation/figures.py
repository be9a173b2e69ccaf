"""From the scores of every fold to a method's figures."""

from collections.abc import Sequence

import numpy as np
from sklearn.metrics import average_precision_score, precision_recall_curve, roc_auc_score, roc_curve

from relmine.bags.bagset import Floats, Ints
from relmine.contract.evaluate import FoldResult, MethodResult
from relmine.evaluation.predictors import Scored
from relmine.judge.statistics import table_of

PAPER_THRESHOLD = 0.5
MOST_CURVE_POINTS = 500


def method_result(folds: Sequence[Scored], fold_labels: Sequence[Ints]) -> MethodResult:
    labels = np.concatenate(fold_labels)
    scores = np.concatenate([fold.scores for fold in folds])
    table = table_of(np.concatenate([fold.scores >= fold.thresholds.accurate for fold in folds]), labels)
    even = table_of(np.concatenate([fold.scores >= fold.thresholds.balanced for fold in folds]), labels)
    false_rates, true_rates, _ = roc_curve(labels, scores)
    precisions, recalls, _ = precision_recall_curve(labels, scores, drop_intermediate=True)
    return MethodResult(
        accuracy=(table.tp + table.tn) / len(labels),
        accuracy_at_half=_accuracy(scores, PAPER_THRESHOLD, labels),
        balanced_accuracy=(even.tp / (even.tp + even.fn) + even.tn / (even.tn + even.fp)) / 2,
        auroc=roc_auc_score(labels, scores),
        average_precision=average_precision_score(labels, scores),
        table=table,
        roc=_points(false_rates, true_rates),
        precision_recall=_points(recalls[::-1], precisions[::-1]),
        complete=all(fold.search is None or fold.search.complete for fold in folds),
        exact=all(fold.exact for fold in folds),
        seconds=sum(fold.seconds for fold in folds),
        folds=[_fold_result(n, *pair) for n, pair in enumerate(zip(folds, fold_labels, strict=True), 1)],
    )


def _fold_result(number: int, fold: Scored, labels: Ints) -> FoldResult:
    return FoldResult(
        fold=number,
        accuracy=_accuracy(fold.scores, fold.thresholds.accurate, labels),
        auroc=roc_auc_score(labels, fold.scores) if labels.min() < labels.max() else None,
        threshold=fold.thresholds.accurate,
        structure=fold.structure,
        structure_count=fold.structure_count,
        search=fold.search,
    )


def _accuracy(scores: Floats, threshold: float, labels: Ints) -> float:
    return float(np.mean((scores >= threshold) == labels))


def _points(xs: Floats, ys: Floats) -> list[tuple[float, float]]:
    """A long curve keeps points at even steps along its length, its ends among them."""
    if len(xs) > MOST_CURVE_POINTS:
        along = np.r_[0, np.cumsum(np.hypot(np.diff(xs), np.diff(ys)))]
        kept = np.unique(np.searchsorted(along, np.linspace(0, along[-1], MOST_CURVE_POINTS)))
        xs, ys = xs[kept], ys[kept]
    return list(zip(xs.tolist(), ys.tolist(), strict=True))
