"""The score of a structure."""

from typing import Any


def chi2(tp: Any, fp: Any, positives: Any, negatives: Any) -> Any:
    """Pearson's statistic of a 2x2 table, uncorrected; 0 when a margin is empty. Takes numbers or arrays.

    >>> chi2(20, 0, 20, 20)
    40.0
    """
    total = 1.0 * positives + negatives
    covered = 1.0 * tp + fp
    gap = 1.0 * tp * negatives - 1.0 * fp * positives
    margins = (covered * (total - covered)) * (1.0 * positives * negatives)
    return gap * gap * total / (margins + (margins == 0))
