"""Which bags train and which test."""

from dataclasses import dataclass
from datetime import UTC, datetime

import numpy as np

from relmine.bags.bagset import BagSet, Ints, Mask
from relmine.bags.labels import class_counts
from relmine.bags.sampling import latest_share, stratified_folds, stratified_share
from relmine.contract.evaluate import DEFAULT_FOLDS, EvaluateRequest, SplitSummary
from relmine.errors import InputError


@dataclass(frozen=True)
class Split:
    train: Ints
    test: Ints


def plan_splits(request: EvaluateRequest, bags: BagSet) -> tuple[list[Split], SplitSummary]:
    """All the bags must have labels."""
    counts = class_counts(bags.labels)
    if min(counts.positive, counts.negative) < 2:
        raise InputError(
            f"An evaluation needs two bags of each class, one to train on and one to test. There are "
            f"{counts.positive:,} positive and {counts.negative:,} negative bags."
        )
    if request.test_from is not None:
        return _by_time(bags, request.test_from, request.task is not None)
    if request.holdout:
        return _by_share(bags, request.holdout, request.seed)
    folds = request.folds or DEFAULT_FOLDS
    if folds > len(bags):
        raise InputError(f"{len(bags)} bags cannot make {folds} folds. Set `folds` to {len(bags)} or fewer.")
    fold_of = stratified_folds(bags.labels, bags.ids, folds, request.seed)
    splits = [_split(fold_of != fold, fold_of == fold) for fold in range(folds)]
    return splits, SplitSummary(kind="folds", folds=folds, test=counts)


def _by_share(bags: BagSet, share: float, seed: int) -> tuple[list[Split], SplitSummary]:
    if bags.as_of is not None:
        latest = latest_share(bags.as_of, share)
        if latest is None:
            raise InputError(
                f"The bags' times are too few to hold out the latest {share:.0%}. Use `test_from` or `folds`."
            )
        return _by_time(bags, bags.as_of[latest].min().item().replace(tzinfo=UTC), from_task=False)
    test = stratified_share(bags.labels, bags.ids, share, seed)
    train_counts, test_counts = class_counts(bags.labels[~test]), class_counts(bags.labels[test])
    return [_split(~test, test)], SplitSummary(kind="holdout", folds=1, train=train_counts, test=test_counts)


def _by_time(bags: BagSet, start: datetime, from_task: bool) -> tuple[list[Split], SplitSummary]:
    if bags.as_of is None:
        raise InputError("`test_from` needs bags with an `as_of` time, and these have none. Use `folds`.")
    moment = np.datetime64(start.replace(tzinfo=None), "us") - np.timedelta64(start.utcoffset() or 0, "us")
    test = bags.as_of >= moment
    # A label that came only later could not have been trained on.
    unknown = np.zeros_like(test) if bags.known_at is None else ~test & (bags.known_at >= moment)
    train = ~test & ~unknown
    counts = class_counts(bags.labels[train]), class_counts(bags.labels[test])
    for side, count in zip(("whose labels were known before", "from"), counts, strict=True):
        if not count.positive or not count.negative:
            first, last = (np.datetime_as_string(time, "D") for time in (bags.as_of.min(), bags.as_of.max()))
            hint = " The task's parameters decide which are selected." if from_task else ""
            raise InputError(
                f"Both classes are needed on each side of the split, but the bags {side} "
                f"{np.datetime_as_string(moment, 'auto')} are {count.positive:,} positive and "
                f"{count.negative:,} negative. The bags run from {first} to {last}.{hint}"
            )
    summary = SplitSummary(
        kind="time",
        folds=1,
        test_from=start,
        train=counts[0],
        test=counts[1],
        not_yet_known=int(unknown.sum()),
    )
    return [_split(train, test)], summary


def _split(train: Mask, test: Mask) -> Split:
    return Split(np.flatnonzero(train), np.flatnonzero(test))
