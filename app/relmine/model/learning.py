"""What every learner is given, and what it offers."""

from dataclasses import dataclass
from functools import cached_property
from typing import Protocol, Self

import numpy as np

from relmine.bags.bagset import Floats, Ints
from relmine.features.stored import Array

_MOST_DEVIATIONS = 3
# So many bags show well enough which columns go together.
_CORRELATED_BAGS = 3000


@dataclass(frozen=True)
class Scaling:
    centres: Array
    scales: Array

    @classmethod
    def fit(cls, table: Floats) -> Self:
        present = ~np.isnan(table)
        counts = np.maximum(present.sum(axis=0), 1)
        centres = (np.where(present, table, 0).sum(axis=0, dtype=float) / counts).astype(np.float32)
        deviations = np.where(present, table - centres, 0)
        scales = np.sqrt(np.einsum("ij,ij->j", deviations, deviations, dtype=float) / counts)
        return cls(centres, np.where(scales > 0, scales, np.inf).astype(np.float32))

    def of(self, table: Floats) -> Floats:
        """Standard scores, clipped so that one wild value cannot decide. A missing one counts as 0."""
        standard: Floats = table - self.centres
        with np.errstate(over="ignore"):
            standard /= self.scales
        np.clip(standard, -_MOST_DEVIATIONS, _MOST_DEVIATIONS, out=standard)
        standard[np.isnan(standard)] = 0
        return standard


@dataclass(frozen=True)
class Examples:
    """Some of the training bags."""

    positions: Ints
    table: Floats  # float32: features, then structures. NaN is missing.
    labels: Ints

    @cached_property
    def scaling(self) -> Scaling:
        return Scaling.fit(self.table)

    @cached_property
    def emphasis(self) -> Floats:
        """How much say each column deserves, as a unit vector.

        It is the column's correlation with the label, shared among the columns that say the same. Otherwise
        a hundred variants of one count would drown a lone attribute that tells as much.
        """
        standard = self.scaling.of(self.table)
        standard -= standard.mean(axis=0)
        relevance = np.abs(self.labels.astype(np.float32) @ _unit(standard))
        sample = _unit(standard[:: -(-len(standard) // _CORRELATED_BAGS)])
        repeats = np.square(sample.T @ sample).sum(axis=0)
        return _unit(relevance / np.maximum(repeats, 1))


class Trainer(Protocol):
    """A learner with a few settings to choose from, the most cautious first."""

    def trials(self, train: Examples, test: Examples) -> Floats:
        """[setting, test bag]: scores that grow with the chance of the positive class."""

    def fit(self, train: Examples, setting: int) -> object: ...


def _unit(columns: Floats) -> Floats:
    """Scales each column to a length of 1, in place."""
    columns /= np.maximum(np.sqrt(np.einsum("i...,i...->...", columns, columns)), 1e-6)
    return columns
