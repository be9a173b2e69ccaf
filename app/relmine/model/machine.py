"""The `kernel` learner: a support vector machine on the likeness of whole bags."""

from dataclasses import dataclass
from itertools import product
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from relmine.bags.bagset import BagSet, Floats
from relmine.features.stored import Array
from relmine.model.learning import Examples
from relmine.model.likeness import Instances, Shapes
from relmine.model.naming import root_name
from relmine.progress import Progress

# The likeness of every pair of training bags is held in memory.
MOST_BAGS = 5000
COSTS = (1.0, 4.0, 32.0)


@dataclass(frozen=True)
class Machine:
    likeness: Annotated[Shapes | Instances, Field(discriminator="kind")]
    weights: Array  # of each support bag: above 0 for a positive one
    intercept: float
    names: list[str]  # of the support bags
    kind: Literal["machine"] = "machine"

    def scores(self, bags: BagSet) -> Floats:
        scores: Floats = self.likeness.to(bags) @ self.weights + self.intercept
        return scores


class KernelTrainer:
    def __init__(self, bags: BagSet, progress: Progress) -> None:
        self._progress = progress
        self._names = [root_name(bags, bag) or str(name) for bag, name in enumerate(bags.ids)]
        self._candidates: list[tuple[Shapes | Instances, Floats]] = []
        likeness: Shapes | Instances
        for likeness in [*Shapes.candidates(bags), *Instances.candidates(bags)]:  # type: ignore[assignment]
            progress.check()
            self._candidates.append((likeness, likeness.to(bags)))

    @property
    def usable(self) -> bool:
        return bool(self._candidates)

    def trials(self, train: Examples, test: Examples) -> Floats:
        scores = []
        for _, pairs in self._candidates:
            within = pairs[train.positions][:, train.positions].astype(float, order="C")
            across = pairs[test.positions][:, train.positions]
            for cost in COSTS:
                fitted = self._solve(within, train, cost)
                scores.append(across[:, fitted.support_] @ fitted.dual_coef_[0] + fitted.intercept_[0])
        return np.array(scores)

    def fit(self, train: Examples, setting: int) -> Machine:
        (likeness, pairs), cost = list(product(self._candidates, COSTS))[setting]
        fitted = self._solve(pairs[np.ix_(train.positions, train.positions)], train, cost)
        support = train.positions[fitted.support_]
        names = [self._names[position] for position in support]
        return Machine(likeness.take(support), fitted.dual_coef_[0], float(fitted.intercept_[0]), names)

    def _solve(self, pairs: Floats, train: Examples, cost: float) -> Any:
        from sklearn.svm import SVC

        self._progress.check()
        return SVC(C=cost, kernel="precomputed", class_weight="balanced", tol=0.01).fit(pairs, train.labels)
