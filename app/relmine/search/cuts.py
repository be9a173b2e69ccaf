"""Where to cut a numeric attribute. No label is used."""

import math

import numpy as np

from relmine.bags.bagset import Floats


def cut_points(values: Floats, most: int) -> list[float]:
    """At most `most` ascending cuts: the distinct values if they are that few, else readable quantiles."""
    distinct, counts = np.unique(values, return_counts=True)
    if len(distinct) <= most:
        return [float(value) for value in distinct]
    # One common value, such as 0, must not use up all the quantiles.
    weights = counts.astype(np.float64)
    for _ in range(most):
        weights = np.minimum(weights, max(weights.sum() / most, 1))
    shares = np.cumsum(weights) / weights.sum()
    # Each quantile may move halfway to its neighbours.
    marks = np.searchsorted(shares, np.arange(1, 2 * most + 2) / (2 * most + 2))
    cuts = set()
    for low, near, high in zip(marks[:-2:2], marks[1::2], marks[2::2], strict=True):
        if low == near > 0:
            # A value too common to move away from. Only the gap below it is free: 1/3 may become 0.33.
            low, high = near - 1, near
        cuts.add(_roundest(*distinct[[low, near, high]].tolist()))
    return sorted(cuts)


def _roundest(low: float, near: float, high: float) -> float:
    """The number in (low, high] with the fewest digits; of those, the closest to `near`."""
    if low == near or not math.isfinite(high - low):
        return near
    coarsest = min(math.ceil(math.log10(max(abs(low), abs(high)))), 307)
    for exponent in range(coarsest, max(coarsest - 16, -307), -1):
        for digit, power in ((1, exponent), (5, exponent - 1)):
            below = math.floor(near / (digit * 10.0**power))
            # Parsing gives 0.3 where multiplying gives 0.30000000000000004.
            around = [float(f"{multiple * digit}e{power}") for multiple in (below, below + 1)]
            if inside := [cut for cut in around if low < cut <= high]:
                return min(inside, key=lambda cut: abs(cut - near))
    return near
