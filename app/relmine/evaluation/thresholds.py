"""Where to cut a method's scores, chosen on training bags."""

import math
from typing import NamedTuple

import numpy as np

from relmine.bags.bagset import Floats, Ints


class Thresholds(NamedTuple):
    """A score that reaches a threshold is positive."""

    accurate: float
    balanced: float  # as if the two classes were of one size


def choose_thresholds(scores: Floats, labels: Ints, class_sizes: Ints) -> Thresholds:
    """The scores may be of a sample of each class, which then stands for all `class_sizes` of it."""
    values, groups = np.unique(scores, return_inverse=True)
    # The bags of each class that are called positive, with the highest 0, 1, 2, ... values.
    fp, tp = (np.r_[0, np.bincount(groups[labels == c], None, len(values))[::-1].cumsum()] for c in (0, 1))
    cuts = np.r_[0, (values[:-1] + values[1:]) / 2, math.nextafter(1, 2)][::-1]

    def best(negatives: int, positives: int) -> float:
        """Midway between two scores. In a tie, which whole numbers keep exact, the highest."""
        return float(cuts[(tp * fp[-1] * positives - fp * tp[-1] * negatives).argmax()])

    return Thresholds(best(*class_sizes.tolist()), best(1, 1))
