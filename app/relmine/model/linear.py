"""Logistic regression."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Literal

import numpy as np

from relmine.bags.bagset import Floats
from relmine.features.stored import Array
from relmine.model.learning import Examples

# Inverse strengths of the ridge penalty.
STRENGTHS = (0.001, 0.004, 0.016, 0.064)
_MOST_DEVIATIONS = 3


@dataclass(frozen=True)
class Linear:
    centres: Array
    scales: Array
    weights: Array
    kind: Literal["linear"] = "linear"

    def scores(self, table: Floats) -> Floats:
        return _standardised(table, self.centres, self.scales) @ self.weights

    def effects(self, table: Floats) -> Floats:
        """[bag, column]: what each column adds to the score of a bag that is average in all."""
        effects: Floats = _standardised(table, self.centres, self.scales) * self.weights
        return effects


class LogisticTrainer:
    def trials(self, train: Examples, test: Examples) -> Floats:
        return np.array([linear.scores(test.table) for linear in _ridge_path(train)])

    def fit(self, train: Examples, setting: int) -> Linear:
        return next(islice(_ridge_path(train), setting, None))


def _ridge_path(train: Examples) -> Iterator[Linear]:
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import LogisticRegression

    present = ~np.isnan(train.table)
    counts = np.maximum(present.sum(axis=0), 1)
    centres = (train.table.sum(axis=0, where=present, dtype=float) / counts).astype(np.float32)
    squares = np.square(train.table - centres, dtype=float).sum(axis=0, where=present)
    scales = np.sqrt(squares / counts).astype(np.float32)
    scales[scales == 0] = np.inf
    table = _standardised(train.table, centres, scales)
    regression = LogisticRegression(warm_start=True, max_iter=60, tol=1e-4)
    for strength in STRENGTHS:
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            regression.set_params(C=strength).fit(table, train.labels)
        yield Linear(centres, scales, regression.coef_[0].astype(np.float32))


def _standardised(table: Floats, centres: Floats, scales: Floats) -> Floats:
    """Clipped, so that one wild value cannot decide a prediction. A missing value counts as the mean."""
    standard: Floats = table - centres
    with np.errstate(over="ignore"):
        standard /= scales
    np.clip(standard, -_MOST_DEVIATIONS, _MOST_DEVIATIONS, out=standard)
    standard[np.isnan(standard)] = 0
    return standard
