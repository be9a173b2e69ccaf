"""What every learner is given, and what it offers."""

from dataclasses import dataclass
from typing import Protocol

from relmine.bags.bagset import Floats, Ints


@dataclass(frozen=True)
class Examples:
    """Some of the training bags."""

    positions: Ints
    table: Floats  # float32: features, then structures. NaN is missing.
    labels: Ints


class Trainer(Protocol):
    """A learner with a few settings to choose from, the most cautious first."""

    def trials(self, train: Examples, test: Examples) -> Floats:
        """[setting, test bag]: scores that grow with the chance of the positive class."""

    def fit(self, train: Examples, setting: int) -> object: ...
