"""The splits of the training bags on which learners are tried."""

from itertools import pairwise

import numpy as np

from relmine.bags.bagset import BagSet, Ints
from relmine.bags.sampling import stratified_folds

# The shares of dated bags at which each period of testing starts.
_PERIOD_STARTS = (0.4, 0.6, 0.8)
# Periods leave the earliest bags untested, which only a large set can afford.
MANY_BAGS = 2000
_LEAST_OF_A_CLASS = 10


def trial_splits(bags: BagSet, seed: int) -> list[tuple[Ints, Ints]]:
    """The bags to fit on and to test, in each trial. No bag is tested twice."""
    if len(bags) >= MANY_BAGS and (periods := _periods(bags)):
        return periods
    folds = min(3 if len(bags) >= MANY_BAGS else 4, int(np.bincount(bags.labels).min()))
    fold_of = stratified_folds(bags.labels, bags.ids, folds, seed)
    return [(np.flatnonzero(fold_of != fold), np.flatnonzero(fold_of == fold)) for fold in range(folds)]


def _periods(bags: BagSet) -> list[tuple[Ints, Ints]]:
    """A model is used on later bags, so each period is tested on what was known before it.

    Random folds would favour a learner that only fills in between bags of the same time. There are no periods
    if one would be short of a class.
    """
    if bags.as_of is None:
        return []
    known = bags.as_of if bags.known_at is None else np.fmax(bags.as_of, bags.known_at)
    starts = np.sort(bags.as_of)[[int(share * len(bags)) for share in _PERIOD_STARTS]]
    splits: list[tuple[Ints, Ints]] = [
        (np.flatnonzero(known < start), np.flatnonzero((bags.as_of >= start) & (bags.as_of < stop)))
        for start, stop in pairwise([*starts, bags.as_of.max() + np.timedelta64(1, "us")])
    ]
    rarest = min(np.bincount(bags.labels[side], minlength=2).min() for split in splits for side in split)
    return splits if rarest >= _LEAST_OF_A_CLASS else []
