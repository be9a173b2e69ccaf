"""The tests and intervals behind a finding.

Importing scipy.stats would take longer than all the judging, so the few formulas are written out here.
"""

import math
from collections.abc import Sequence

import numpy as np

from relmine.bags.bagset import Ints, Mask
from relmine.contract.base import Table

ALPHA = 0.05
_Z_95 = 1.959963984540054


def table_of(covered: Mask, labels: Ints) -> Table:
    positives, negatives = labels == 1, labels == 0
    tp, fp = np.count_nonzero(covered & positives), np.count_nonzero(covered & negatives)
    return Table(tp=tp, fp=fp, fn=np.count_nonzero(positives) - tp, tn=np.count_nonzero(negatives) - fp)


def favours_positive(table: Table) -> bool:
    return table.tp * table.tn >= table.fp * table.fn


def seen_from(table: Table, positive: bool) -> Table:
    """The table with the favoured class in the place of the positive one."""
    return table if positive else Table(tp=table.fp, fp=table.tp, fn=table.tn, tn=table.fn)


def fisher_p(table: Table) -> float:
    """Fisher's exact test, one-sided: the chance of `tp` or more, given the margins."""
    positives, negatives, covered = table.tp + table.fn, table.fp + table.tn, table.tp + table.fp
    tp = np.arange(max(0, covered - negatives), min(positives, covered) + 1, dtype=np.float64)
    # Each hypergeometric term is the one before it times this ratio.
    ratios = ((positives - tp) * (covered - tp) / ((tp + 1) * (negatives - covered + tp + 1)))[:-1]
    logs = np.concatenate([[0.0], np.cumsum(np.log(ratios))])
    terms = np.exp(logs - logs.max())
    return min(1.0, float(terms[tp >= table.tp].sum() / terms.sum()))


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's step-down adjustment."""
    order = np.argsort(p_values, kind="stable")
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.asarray(p_values)[order] * np.arange(len(order), 0, -1))
    return [min(1.0, float(value)) for value in adjusted]


def wilson_interval(hits: int, total: int) -> tuple[float, float]:
    """Wilson's 95% interval for a share."""
    if not total:
        return 0.0, 1.0
    square = _Z_95**2
    centre, half = hits + square / 2, _Z_95 * math.sqrt(hits * (total - hits) / total + square / 4)
    return max(0.0, (centre - half) / (total + square)), min(1.0, (centre + half) / (total + square))


def evidence(tp: int, fp: int, fn: int, tn: int) -> float:
    """The G statistic, or 0 unless the covered bags are positive more often than the rest.

    It adds up over separate groups of bags, and a rare class does not inflate it as it does chi-squared.
    """
    if tp * tn <= fp * fn:
        return 0.0

    def total(*counts: int) -> float:
        return sum(count * math.log(count) for count in counts if count)

    return 2 * (total(tp, fp, fn, tn, tp + fp + fn + tn) - total(tp + fp, fn + tn, tp + fn, fp + tn))
