"""The features of a bag set: chosen and estimated on training bags, then computed for any bags."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from relmine.bags.bagset import BagSet, Floats, Ints
from relmine.bags.sampling import shuffled
from relmine.features.aggregates import Aggregate, Aggregator, selected
from relmine.features.distributions import MEASURES, TARGETS, Blocks, Categorical, Normal
from relmine.features.names import aggregate_name, distance_names
from relmine.features.paths import Walker
from relmine.features.stored import require
from relmine.features.survey import propose, survey

MOST_AGGREGATES = 1000
MOST_NORMALS = 200
DISTANCES = len(MEASURES) * len(TARGETS)

_SURVEYED_BAGS = 4000
_BATCH_BAGS = 4096


@dataclass(frozen=True)
class FeatureTable:
    """Its columns are the aggregates, and then the distances of each distribution."""

    aggregates: list[Aggregate]
    blocks: Blocks
    categoricals: list[Categorical]
    normals: list[Normal]

    def __post_init__(self) -> None:
        views = self.blocks.count + 1
        for one in self.categoricals:
            require(one.totals.shape == one.squares.shape == (2, *one.distinct.shape) == (2, views))
            require(one.running.shape == (2, one.keys.size + 1))
        for other in self.normals:
            require(other.means.shape == other.deviations.shape == (2, views))

    @classmethod
    def fit(cls, bags: BagSet, most_aggregates: int = MOST_AGGREGATES) -> Self:
        """Without labels of both classes there are only aggregates."""
        walker = sample = Walker(bags)
        if len(bags) > _SURVEYED_BAGS:
            sample = Walker(bags.take(np.sort(shuffled(bags.ids, 0, "survey")[:_SURVEYED_BAGS])))
        surveys = survey(sample)
        aggregates = propose(sample, surveys, most_aggregates)
        if not ((bags.labels == 0).any() and (bags.labels == 1).any()):
            return cls(aggregates, Blocks(None), [], [])
        blocks = Blocks.fit(bags)
        of = blocks.of(bags)
        texts = [
            (one.path, attribute)
            for one in surveys
            for attribute in ([None] if _has_identities(bags, one.path.end) else []) + one.many_valued
            if attribute or one.path.steps or not one.path.rooted
        ]
        numbers = [(one.path, attribute) for one in surveys for attribute in one.numeric][:MOST_NORMALS]
        with np.errstate(all="ignore"):
            categoricals = [Categorical.fit(*subject, walker, blocks, of) for subject in texts]
            normals = [Normal.fit(*subject, walker, blocks, of) for subject in numbers]
        # Values that never recur, such as serial numbers, say nothing about another bag.
        recurring = [one for one in categoricals if one.totals[:, -1].sum() > one.distinct[-1]]
        return cls(aggregates, blocks, recurring, normals)

    @property
    def distributions(self) -> list[Categorical | Normal]:
        return [*self.categoricals, *self.normals]

    @cached_property
    def names(self) -> list[str]:
        names = [aggregate_name(aggregate) for aggregate in self.aggregates]
        return names + [name for one in self.distributions for name in distance_names(one)]

    def for_learners(self) -> Ints:
        """The columns that are worth a learner's time.

        A summary of one attribute beyond a cut in another adds more noise than news to the counts beyond that
        cut. The distance to one class alone mostly says how large the bag's view was, and so its date.
        """
        aggregates = [
            number
            for number, one in enumerate(self.aggregates)
            if one.attribute is None or all(where.condition.op == "=" for where in one.where)
        ]
        first = len(self.aggregates) + TARGETS.index("difference")
        return np.array([*aggregates, *range(first, len(self.names), len(TARGETS))], np.int64)

    def transform(self, bags: BagSet, *, training: bool = False) -> Floats:
        """A row for each bag. Say `training` for the bags that were fitted, to hide their own labels."""
        table = np.empty((len(bags), len(self.names)), order="F")
        for positions, batch in batches(bags):
            table[positions] = self.compute(Walker(batch), training=training)
        return table

    def compute(self, walker: Walker, *, training: bool = False) -> Floats:
        """`transform` for one batch. A value that is undefined, or that overflows, is NaN."""
        views = self.blocks.views(walker.bags, training)
        distances = np.empty((len(self.distributions), len(MEASURES), len(TARGETS), len(walker.bags)))
        with np.errstate(all="ignore"):
            for number, one in enumerate(self.distributions):
                distances[number, :, :2] = one.distances(walker, self.blocks, views)
            distances[:, :, 2] = distances[:, :, 1] - distances[:, :, 0]
        columns = distances.reshape(len(self.distributions) * DISTANCES, len(walker.bags))
        table = np.concatenate([self._aggregator.compute(walker).T, columns]).T
        table[np.isinf(table)] = np.nan
        return table

    def sources(self, walker: Walker, bag: int, column: int, raises: bool) -> Ints:
        """The nodes that one bag's value in a column comes from, the most telling first.

        Of identities, they are those that lean to the positive class if `raises`, and else to the negative.
        """
        if column < len(self.aggregates):
            one = self.aggregates[column]
        else:
            distribution = self.distributions[(column - len(self.aggregates)) // DISTANCES]
            if isinstance(distribution, Categorical):
                with np.errstate(all="ignore"):
                    view = self.blocks.views(walker.bags, False)[bag]
                    nodes, evidence = distribution.evidence(walker, bag, self.blocks, view)
                evidence = evidence if raises else -evidence
                order = np.argsort(-evidence, kind="stable")
                return nodes[order[evidence[order] > 0]]
            one = Aggregate("mean", distribution.path, (), distribution.attribute)
        rows = selected(walker, walker.rows(one.path).of(bag), one.where)
        order = np.arange(len(rows.nodes))
        if one.attribute is not None and one.function != "mode":
            numbers = walker.numbers(rows, one.attribute)
            order = np.argsort(numbers if one.function == "min" else -numbers, kind="stable")
            order = order[~np.isnan(numbers[order])]
        return np.stack([rows.parents[order], rows.nodes[order]], axis=1).ravel()

    @cached_property
    def _aggregator(self) -> Aggregator:
        return Aggregator(self.aggregates)


def batches(bags: BagSet, size: int | None = None) -> Iterator[tuple[slice, BagSet]]:
    """Runs of at most `size` bags, to bound memory, with their positions."""
    size = size or _BATCH_BAGS
    for start in range(0, len(bags), size):
        stop = min(start + size, len(bags))
        yield slice(start, stop), bags if stop - start == len(bags) else bags.between(start, stop)


def _has_identities(bags: BagSet, node_type: str | None) -> bool:
    """Where no identities are declared, as in most files, any named node has one."""
    declared = bags.schema.identities
    return (
        bags.node_entities is not None and node_type is not None and (not declared or node_type in declared)
    )
