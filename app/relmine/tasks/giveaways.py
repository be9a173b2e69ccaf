"""Values of the examples themselves, such as their times, that tell the label."""

import numpy as np

from relmine.bags.bagset import UNLABELLED, Floats, Ints, Mask
from relmine.contract.base import Notice
from relmine.judge.statistics import evidence, table_of

# How far apart the two classes' shares must be, on one side of a limit. A drift over the years stays below
# the first, and a good honest predictor below the second.
SUSPECT_TIME_GAP = 0.6
SUSPECT_VALUE_GAP = 0.95
# The G statistic (p is about 1e-7) below which a small sample could be split that well by chance.
_BEYOND_CHANCE = 27.0


def separation(values: Floats, labels: Ints) -> float:
    """From 0 to 1: how well one limit, or the commonest value, parts the classes. NaN is the least value."""
    labelled = labels != UNLABELLED
    labels = labels[labelled]
    if not 0 < labels.sum() < len(labels):
        return 0.0
    _, ranks = np.unique(np.nan_to_num(values[labelled], nan=-np.inf), return_inverse=True)
    gaps = np.bincount(ranks, np.where(labels == 1, 1 / labels.sum(), -1 / (len(labels) - labels.sum())))
    splits = ranks <= np.abs(gaps.cumsum()).argmax(), ranks == np.bincount(ranks).argmax()
    return max(_gap(split, labels) for split in splits)


def category_separation(codes: Ints, labels: Ints) -> float:
    """The same for values that have no order. A missing value has a code of its own."""
    counts = np.bincount(codes)
    # Rare values count as one, or every unique value would seem to tell the label.
    codes = np.where(counts[codes] >= 5, codes, len(counts))
    rates = np.bincount(codes, labels == 1) / np.maximum(np.bincount(codes, labels != UNLABELLED), 1)
    return separation(rates[codes], labels)


def marks_one_class(present: Mask, labels: Ints) -> bool:
    """As a reason for leaving does: many of one class have it, and none of the other."""
    table = table_of(present, labels)
    return not (table.tp and table.fp) and _gap(present, labels) >= 0.25


def _gap(split: Mask, labels: Ints) -> float:
    table = table_of(split, labels)
    tp, fp, fn, tn = table.tp, table.fp, table.fn, table.tn
    if max(evidence(tp, fp, fn, tn), evidence(fp, tp, tn, fn)) < _BEYOND_CHANCE:
        return 0.0
    return abs(tp / (tp + fn) - fp / (fp + tn))


def time_leaks(as_of: Floats, known_at: Floats, labels: Ints) -> list[Notice]:
    if (gap := separation(as_of, labels)) >= SUSPECT_TIME_GAP:
        message = (
            f"`as_of` gives the label away: its value alone tells the classes apart ({gap:.0%} separation). "
            "That happens when it is the time of the outcome for one class, such as the last visit. Choose "
            "it by one rule for both, such as 30 days after sign-up."
        )
        return [Notice(code="leak_as_of", message=message)]
    if (gap := separation(known_at - as_of, labels)) >= SUSPECT_TIME_GAP:
        message = (
            f"`known_at` follows a different rule for each class ({gap:.0%} separation), so track records "
            "hear of one class sooner. Use one rule for both, such as 90 days after `as_of`."
        )
        return [Notice(code="leak_known_at", message=message)]
    return []
