"""How alike two whole bags are, for the learner that compares them.

`Shapes` compares the neighbourhoods of their nodes, by the relabelling of Weisfeiler and Lehman. `Instances`
compares the numbers of their instances, by a normalised set kernel. Each keeps the bags to compare with.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from hashlib import blake2b
from typing import Any, Literal, Self

import numpy as np
from scipy.sparse import csr_array

from relmine.bags.bagset import BagSet, Column, Floats, Ints, owners_of, take_ranges
from relmine.features.stored import Array, require
from relmine.features.survey import FEW_VALUES

DEPTHS = (1, 2, 3, 5)
# Of the Gaussian between two instances, whose squared distance is 2 on average.
SHARPNESSES = (0.25, 0.5, 1.0, 2.0, 4.0)
MOST_INSTANCES = 20_000
MOST_NODES = 2_000_000

_BATCH = 1024


@dataclass(frozen=True)
class Shapes:
    """The share of their neighbourhoods, of every depth up to `depth`, that two bags have in common."""

    depth: int
    attributes: list[str]  # text attributes that count as part of a type
    offsets: Array
    marks: Array  # for each bag, a hash of each neighbourhood and of which repeat of it this is
    kind: Literal["shapes"] = "shapes"

    def __post_init__(self) -> None:
        require(self.depth <= DEPTHS[-1])
        _require_offsets(self.offsets, len(self.marks))

    @classmethod
    def candidates(cls, bags: BagSet) -> Iterator[Self]:
        columns = (*bags.node_columns.items(), *bags.edge_columns.items())
        texts = sorted(
            {name for name, one in columns if one.categories and len(one.categories) <= FEW_VALUES}
        )
        if len(bags.node_types) <= MOST_NODES:
            for depth in DEPTHS if len(bags.edge_types) else (0,):
                yield cls(depth, texts, *_marks(bags, depth, texts))

    def take(self, positions: Ints) -> Self:
        items, offsets = take_ranges(self.offsets, positions)
        return replace(self, offsets=offsets, marks=self.marks[items])

    def to(self, bags: BagSet) -> Floats:
        """[bag, kept bag], from 0 to 1."""
        offsets, marks = _marks(bags, self.depth, self.attributes)
        known, holders = self._index
        places = np.searchsorted(known, marks)
        found = np.flatnonzero(np.append(known, 0)[places] == marks)
        held = _incidence(owners_of(offsets)[found], places[found], (len(bags), len(known)))
        # A dense product is far quicker for the few marks that many bags have.
        common = np.diff(holders.indptr) * np.bincount(places[found], minlength=len(known))
        dense = common > len(bags) * holders.shape[1] / 100
        shared = held[:, dense].toarray() @ holders[dense].toarray()
        shared += (held[:, ~dense] @ holders[~dense]).toarray()
        union = (
            np.diff(offsets).astype(np.float32)[:, None] + np.diff(self.offsets).astype(np.float32) - shared
        )
        likeness: Floats = shared / np.maximum(union, 1)
        return likeness

    @cached_property
    def _index(self) -> tuple[Ints, Any]:
        known, places = np.unique(self.marks, return_inverse=True)
        return known, _incidence(places, owners_of(self.offsets), (len(known), len(self.offsets) - 1))


@dataclass(frozen=True)
class Instances:
    """The cosine between two bags' sums of Gaussians, one about each instance."""

    sharpness: float
    attributes: list[str]
    centres: Array
    scales: Array
    offsets: Array
    points: Array  # [instance, attribute]
    lengths: Array  # of each bag's sum
    kind: Literal["instances"] = "instances"

    def __post_init__(self) -> None:
        _require_offsets(self.offsets, len(self.points))

    @classmethod
    def candidates(cls, bags: BagSet) -> Iterator[Self]:
        names = sorted(
            name for name, one in bags.node_columns.items() if not one.categories and len(one.values)
        )
        if not names or bags.graph_count > MOST_INSTANCES:
            return
        means = _graph_means(bags, names)
        # Each bag has the same say in the scale, however many instances it has.
        weights = ~np.isnan(means) / np.diff(bags.bag_graphs)[bags.graph_bags][:, None]
        centres = np.average(np.nan_to_num(means), axis=0, weights=weights)
        scales = np.sqrt(
            np.average(np.nan_to_num(means - centres) ** 2, axis=0, weights=weights) * len(names)
        )
        scales[scales == 0] = np.inf
        points = _points(means, centres, scales)
        for sharpness in SHARPNESSES:
            lengths = _lengths(points, bags.bag_graphs, sharpness)
            yield cls(sharpness, names, centres, scales, bags.bag_graphs, points, lengths)

    def take(self, positions: Ints) -> Self:
        items, offsets = take_ranges(self.offsets, positions)
        return replace(self, offsets=offsets, points=self.points[items], lengths=self.lengths[positions])

    def to(self, bags: BagSet) -> Floats:
        """[bag, kept bag], from 0 to 1."""
        points = _points(_graph_means(bags, self.attributes), self.centres, self.scales)
        theirs = _incidence(
            owners_of(self.offsets), np.arange(len(self.points)), (len(self.lengths), len(self.points))
        )
        sums, owners = np.zeros((len(bags), len(self.lengths))), bags.graph_bags
        for start in range(0, len(points), _BATCH):
            batch = slice(start, start + _BATCH)
            np.add.at(
                sums, owners[batch], (theirs @ _gaussians(self.points, points[batch], self.sharpness)).T
            )
        likeness: Floats = sums / np.outer(_lengths(points, bags.bag_graphs, self.sharpness), self.lengths)
        return likeness.astype(np.float32)


Likeness = Shapes | Instances


def candidates(bags: BagSet) -> list[Likeness]:
    return [*Shapes.candidates(bags), *Instances.candidates(bags)]


def _require_offsets(offsets: Ints, items: int) -> None:
    require(offsets[0] == 0 and offsets[-1] == items and (np.diff(offsets) >= 0).all())


def _marks(bags: BagSet, depth: int, attributes: Sequence[str]) -> tuple[Ints, Ints]:
    """Hashes come from names, so they mean the same in every bag set."""
    colours = _colours(bags.node_type_names, bags.node_types, bags.node_columns, attributes)
    edges = _colours(bags.edge_type_names, bags.edge_types, bags.edge_columns, attributes)
    if bags.roots is not None:
        colours[bags.roots[bags.roots >= 0]] += np.uint64(1)
    levels = [colours]
    for _ in range(depth):
        around = _mix(colours)
        np.add.at(around, bags.sources, _mix(colours[bags.targets] + edges))
        np.add.at(around, bags.targets, _mix(colours[bags.sources] + edges + np.uint64(bags.directed)))
        levels.append(colours := _mix(around))
    marks = np.stack(levels, axis=1).ravel()
    offsets = bags.graph_nodes[bags.bag_graphs] * len(levels)
    # Salted with its bag, a mark sorts next to its repeats in that bag.
    salted = marks + _mix(owners_of(offsets).astype(np.uint64))
    order = np.argsort(salted)
    ranks = np.arange(len(marks))
    first = np.ones(len(marks), bool)
    first[1:] = salted[order[1:]] != salted[order[:-1]]
    marks[order] += _mix((ranks - np.maximum.accumulate(ranks * first)).astype(np.uint64))
    return offsets, marks.view(np.int64)


def _colours(
    names: Sequence[str], types: Ints, columns: Mapping[str, Column], attributes: Sequence[str]
) -> Any:
    colours = _hashes(names)[types]
    for name in attributes:
        if (column := columns.get(name)) is not None and column.categories:
            values = _hashes(f"{name}={value}" for value in column.categories)
            np.add.at(colours, column.owners, values[column.values.astype(np.intp)])
    return colours


def _hashes(texts: Iterable[str]) -> Any:
    return np.frombuffer(b"".join(blake2b(text.encode(), digest_size=8).digest() for text in texts), "<u8")


def _mix(values: Any) -> Any:
    """SplitMix64, so that sums of hashes do not collide."""
    values = values + np.uint64(0x9E3779B97F4A7C15)
    values = (values ^ (values >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    values = (values ^ (values >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return values ^ (values >> np.uint64(31))


def _incidence(rows: Ints, columns: Ints, shape: tuple[int, int]) -> Any:
    return csr_array((np.ones(len(rows), np.float32), (rows, columns)), shape)


def _graph_means(bags: BagSet, attributes: Sequence[str]) -> Floats:
    means, node_graphs = np.full((bags.graph_count, len(attributes)), np.nan), bags.node_graphs
    for number, name in enumerate(attributes):
        if (column := bags.node_columns.get(name)) is not None and column.categories is None:
            graphs = node_graphs[column.owners]
            counts = np.bincount(graphs, minlength=len(means))
            np.divide(
                np.bincount(graphs, column.values, len(means)), counts, means[:, number], where=counts > 0
            )
    return means


def _points(means: Floats, centres: Floats, scales: Floats) -> Floats:
    return np.nan_to_num((means - centres) / scales).clip(-100, 100).astype(np.float32)


def _gaussians(one: Floats, other: Floats, sharpness: float) -> Floats:
    exponents = one @ (2 * sharpness * other.T)
    exponents -= sharpness * np.einsum("ij,ij->i", one, one)[:, None]
    exponents -= sharpness * np.einsum("ij,ij->i", other, other)
    gaussians: Floats = np.exp(exponents.clip(-60, 0, out=exponents), out=exponents)
    return gaussians


def _lengths(points: Floats, offsets: Ints, sharpness: float) -> Floats:
    squares = np.ones(len(offsets) - 1)
    for bag in np.flatnonzero(np.diff(offsets) > 1):
        own = points[offsets[bag] : offsets[bag + 1]]
        starts = range(0, len(own), _BATCH)
        squares[bag] = sum(_gaussians(own, own[start : start + _BATCH], sharpness).sum() for start in starts)
    return np.sqrt(squares)
