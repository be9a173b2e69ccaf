"""The `kernel` learner: a support vector machine on the likeness of whole bags."""

from dataclasses import dataclass
from itertools import product
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from relmine.bags.bagset import BagSet, Floats, Ints
from relmine.features.stored import Array, require
from relmine.features.table import batches
from relmine.model.learning import Examples
from relmine.model.likeness import Likeness, candidates
from relmine.model.naming import root_name
from relmine.progress import Progress

# The likeness of every pair of training bags is held in memory.
MOST_BAGS = 5000
COSTS = (1.0, 4.0, 32.0)


@dataclass(frozen=True)
class Machine:
    likeness: Annotated[Likeness, Field(discriminator="kind")]
    weights: Array  # of each support bag: above 0 for a positive one
    intercept: float
    names: list[str]  # of the support bags
    kind: Literal["machine"] = "machine"

    def __post_init__(self) -> None:
        require(self.weights.shape == (len(self.names),))

    def scores(self, bags: BagSet) -> Floats:
        scores: Floats = self.likeness.to(bags) @ self.weights + self.intercept
        return scores


class KernelTrainer:
    """It learns from the bags at the positions `kept`, which are at most `MOST_BAGS`, and can test any."""

    def __init__(self, bags: BagSet, kept: Ints, progress: Progress) -> None:
        self._bags, self._progress = bags, progress
        self._places = np.full(len(bags), -1)
        self._places[kept] = np.arange(len(kept))
        self._kept = bags.take(kept)
        self._candidates: list[tuple[Likeness, Floats]] = []
        for likeness in candidates(self._kept):
            progress.check()
            self._candidates.append((likeness, likeness.to(self._kept)))

    @property
    def usable(self) -> bool:
        return bool(self._candidates)

    def trials(self, train: Examples, test: Examples) -> Floats:
        places, tested, scores = self._places_of(train), self._places[test.positions], []
        for likeness, pairs in self._candidates:
            within = pairs.take(places, axis=0).take(places, axis=1).astype(float)
            weights, intercepts = np.zeros((len(pairs), len(COSTS)), np.float32), np.zeros(len(COSTS))
            for number, cost in enumerate(COSTS):
                support, own, intercepts[number] = self._solve(within, places, cost)
                weights[support, number] = own
            if (tested >= 0).all():
                sums = (pairs @ weights)[tested]
            else:
                runs = batches(self._bags.take(test.positions))
                sums = np.concatenate([likeness.to(batch) @ weights for _, batch in runs])
            scores.append((sums + intercepts).T)
        return np.concatenate(scores)

    def fit(self, train: Examples, setting: int) -> Machine:
        (likeness, pairs), cost = list(product(self._candidates, COSTS))[setting]
        places = self._places_of(train)
        support, weights, intercept = self._solve(pairs[np.ix_(places, places)], places, cost)
        names = [root_name(self._kept, bag) or str(self._kept.ids[bag]) for bag in support]
        return Machine(likeness.take(support), weights, intercept, names)

    def _places_of(self, examples: Examples) -> Ints:
        places = self._places[examples.positions]
        return places[places >= 0]

    def _solve(self, pairs: Floats, places: Ints, cost: float) -> tuple[Ints, Floats, float]:
        """The support bags, their weights and the intercept."""
        from sklearn.svm import SVC

        self._progress.check()
        labels = self._kept.labels[places]
        if len(np.unique(labels)) < 2:
            return places[:0], np.empty(0), 0.0
        fitted = SVC(C=cost, kernel="precomputed", class_weight="balanced", tol=0.01).fit(pairs, labels)
        return places[fitted.support_], fitted.dual_coef_[0], float(fitted.intercept_[0])
