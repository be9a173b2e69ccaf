"""relmine's features and model as scikit-learn estimators.

`X` has one item for each bag: a NetworkX graph or a list of them, as `relmine.mine` takes, or an item of
`samples(bags)` for bags from a file or a task. A whole `BagSet` will do where nothing has to split it.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from relmine.bags.bagset import UNLABELLED, BagSet, Floats
from relmine.bags.builder import from_networkx
from relmine.contract.checking import checked
from relmine.contract.model import FitRequest, Learner
from relmine.errors import InputError
from relmine.features.table import MOST_AGGREGATES, FeatureTable
from relmine.model.fit import fit_model
from relmine.model.vocabulary import Vocabulary

__all__ = ["BagClassifier", "BagFeatures", "samples"]

Bags = BagSet | Iterable[Any]


@dataclass(frozen=True, eq=False)
class Sample:
    """One bag of a set. It shares the set's arrays."""

    bags: BagSet
    position: int


def samples(bags: BagSet) -> list[Sample]:
    """The bags as a list that scikit-learn can split into folds."""
    return [Sample(bags, position) for position in range(len(bags))]


class BagFeatures(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Aggregates and, given labels, distances to the class-conditional distributions.

    As with scikit-learn's `TargetEncoder`, `fit_transform` differs from `fit` and then `transform`: it hides
    each bag's own label. Undefined values, such as the mean of nothing, become `fill_value`.
    """

    def __init__(self, max_aggregates: int = MOST_AGGREGATES, fill_value: float = 0.0) -> None:
        self.max_aggregates = max_aggregates
        self.fill_value = fill_value

    def fit(self, X: Bags, y: ArrayLike | None = None) -> Self:
        bags = _bags(X)
        labels = np.full(len(bags), UNLABELLED) if y is None else _encoded(y, bags)[1]
        self.features_ = FeatureTable.fit(bags.with_labels(labels), self.max_aggregates)
        self.vocabulary_ = Vocabulary.of(bags)
        return self

    def fit_transform(self, X: Bags, y: ArrayLike | None = None) -> Floats:
        bags = _bags(X)
        return self._filled(self.fit(bags, y).features_.transform(bags, training=True))

    def transform(self, X: Bags) -> Floats:
        check_is_fitted(self)
        self.vocabulary_.check(bags := _bags(X))
        return self._filled(self.features_.transform(bags))

    def get_feature_names_out(self, input_features: object = None) -> NDArray[np.object_]:
        check_is_fitted(self)
        return np.array(self.features_.names, object)

    def _filled(self, table: Floats) -> Floats:
        table[np.isnan(table)] = self.fill_value
        return table


class BagClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """The model of `relmine train`. The parameters are its options, and `model_.info` describes it."""

    def __init__(
        self,
        learner: Literal["auto"] | Learner = "auto",
        *,
        max_edges: int | None = None,
        max_conditions: int | None = None,
        max_parts: int | None = None,
        time_limit: float = 60,
        threads: int | None = None,
        seed: int = 0,
    ) -> None:
        self.learner = learner
        self.max_edges = max_edges
        self.max_conditions = max_conditions
        self.max_parts = max_parts
        self.time_limit = time_limit
        self.threads = threads
        self.seed = seed

    def fit(self, X: Bags, y: ArrayLike) -> Self:
        request, bags = checked(FitRequest, self.get_params()), _bags(X)
        classes, labels = _encoded(y, bags)
        self.model_ = fit_model(bags.with_labels(labels), request, learner=request.learner, seed=request.seed)
        self.classes_ = classes
        return self

    def predict_proba(self, X: Bags) -> Floats:
        check_is_fitted(self)
        self.model_.vocabulary.check(bags := _bags(X))
        chances = self.model_.probabilities(bags)
        return np.column_stack([1 - chances, chances])

    def predict(self, X: Bags) -> NDArray[Any]:
        chosen = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[chosen])


def _bags(X: Bags) -> BagSet:
    if isinstance(X, BagSet):
        return X
    items = list(X)
    if not items or not isinstance(items[0], Sample):
        return from_networkx(items, [None] * len(items))
    if not all(isinstance(item, Sample) and item.bags is items[0].bags for item in items):
        raise InputError("The samples must all come from one call of `samples`.")
    positions = [item.position for item in items]
    if len(set(positions)) < len(positions):
        raise InputError("A sample may come only once.")
    return items[0].bags.take(np.array(positions))


def _encoded(y: ArrayLike, bags: BagSet) -> tuple[NDArray[Any], NDArray[np.intp]]:
    classes, labels = np.unique(y, return_inverse=True)
    if labels.size != len(bags):
        raise InputError(f"There are {len(bags)} bags, but {labels.size} labels.")
    if len(classes) != 2:
        raise InputError(f"The labels must have two values, but they have {len(classes)}.")
    return classes, labels.ravel()
