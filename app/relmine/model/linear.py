"""Logistic regression."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Literal

import numpy as np

from relmine.bags.bagset import Floats
from relmine.features.stored import Array
from relmine.model.learning import Examples, Scaling

# Inverse strengths of the ridge penalty, on columns scaled by their emphasis.
STRENGTHS = (0.7, 2.0, 8.0, 50.0)
# The commoner class weighs at most this many times the rarer, which ranks a rare class better.
_MOST_IMBALANCE = 3


@dataclass(frozen=True)
class Linear:
    scaling: Scaling
    weights: Array
    intercept: float
    kind: Literal["linear"] = "linear"

    def scores(self, table: Floats) -> Floats:
        return self.scaling.of(table) @ self.weights + self.intercept

    def effects(self, table: Floats) -> Floats:
        """[bag, column]: what each column adds to the score of a bag that is average in all."""
        effects: Floats = self.scaling.of(table) * self.weights
        return effects


class LogisticTrainer:
    def trials(self, train: Examples, test: Examples) -> Floats:
        table = train.scaling.of(test.table)
        return np.array([table @ linear.weights + linear.intercept for linear in _ridge_path(train)])

    def fit(self, train: Examples, setting: int) -> Linear:
        return next(islice(_ridge_path(train), setting, None))


def _ridge_path(train: Examples) -> Iterator[Linear]:
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import LogisticRegression

    emphasis, table = train.emphasis, train.scaling.of(train.table)
    table *= emphasis
    counts = np.bincount(train.labels)
    weights = np.minimum(1, _MOST_IMBALANCE * counts.min() / counts)
    regression = LogisticRegression(warm_start=True, max_iter=60, tol=1e-5)
    for strength in STRENGTHS:
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            regression.set_params(alpha=1 / strength).fit(table, train.labels, weights[train.labels])
        intercept = float(regression.intercept_[0] + np.log(weights[0] / weights[1]))
        yield Linear(train.scaling, (regression.coef_[0] * emphasis).astype(np.float32), intercept)
