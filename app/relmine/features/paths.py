"""Typed paths through a bag, and the rows that each one reaches.

A path stands for a table of related objects, such as a customer's purchases. Its rows are the distinct edges
that its last step can take, so a hub cannot multiply them. Everything goes by name, so a path found in one
bag set can be followed in any other.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from relmine.bags.bagset import BagSet, Column, Floats, Ints, Mask, offsets_of, owners_of, take_ranges
from relmine.bags.conditions import owners_meeting
from relmine.structures import Condition

Way = Literal["out", "in", "either"]

MOST_STEPS = 4
# From this step on, a path goes only to nodes that no shorter one reaches. It would otherwise turn back.
_OUTWARD_FROM = 3


@dataclass(frozen=True)
class Step:
    edge: str
    way: Way
    node: str


@dataclass(frozen=True)
class TypedPath:
    """From the root if `rooted`, or else from every other node of the type `start` (None for any type)."""

    rooted: bool
    start: str | None = None
    steps: tuple[Step, ...] = ()

    def then(self, step: Step) -> TypedPath:
        return TypedPath(self.rooted, self.start, (*self.steps, step))

    @property
    def end(self) -> str | None:
        return self.steps[-1].node if self.steps else self.start


@dataclass(frozen=True)
class Attribute:
    """Of a row's node, or of the edge that led to it."""

    name: str
    on_edge: bool = False


@dataclass(frozen=True)
class Filter:
    condition: Condition
    on_edge: bool = False


class Rows(NamedTuple):
    """In order of bag, and within a bag in order of parent."""

    bags: Ints
    parents: Ints  # the node that the last step left; with no step, the node itself
    edges: Ints  # -1 with no step
    nodes: Ints

    def where(self, kept: Mask) -> Rows:
        if kept.all():
            return self
        positions = np.flatnonzero(kept)
        return Rows(*(column[positions] for column in self))

    def of(self, bag: int) -> Rows:
        start, stop = np.searchsorted(self.bags, np.array([bag, bag + 1], self.bags.dtype))
        return Rows(*(column[start:stop] for column in self))


class Walker:
    """Follows paths through one bag set, and keeps what several paths or features share."""

    def __init__(self, bags: BagSet) -> None:
        self.bags = bags
        self.node_bags = owners_of(bags.graph_nodes[bags.bag_graphs])
        self._is_root = np.zeros(len(bags.node_types), bool)
        if bags.roots is not None:
            self._is_root[bags.roots[bags.roots >= 0]] = True
        self._rows: dict[TypedPath, Rows] = {}
        self._links: dict[Step, Rows] = {}
        self._met: dict[Filter, Mask] = {}
        self._numbers: dict[Attribute, Floats] = {}
        self._offsets: dict[Attribute, Ints] = {}

    def rows(self, path: TypedPath) -> Rows:
        if (rows := self._rows.get(path)) is None:
            rows = self._rows[path] = self._follow(path) if path.steps else self._start(path)
        return rows

    def next_steps(self, path: TypedPath) -> list[Step]:
        """The steps that some edge offers at the end of a path."""
        bags, reached, types = self.bags, self._reached(path), len(self.bags.node_type_names)
        ways: tuple[Way, ...] = ("out", "in") if bags.directed else ("either",)
        steps: list[tuple[int, int, Way]] = []
        for way in ways:
            tails, edges, heads = self._crossings(way, np.arange(len(bags.edge_types)))
            taken = reached[tails]
            codes = bags.edge_types[edges[taken]].astype(np.int64) * types + bags.node_types[heads[taken]]
            steps += [(code // types, code % types, way) for code in np.unique(codes).tolist()]
        return [
            Step(bags.edge_type_names[edge], way, bags.node_type_names[node])
            for edge, node, way in sorted(steps)
        ]

    def meeting(self, rows: Rows, where: Filter) -> Mask:
        if (met := self._met.get(where)) is None:
            met = self._met[where] = np.zeros(self._size(where.on_edge), bool)
            met[owners_meeting(self.columns(where.on_edge), where.condition)] = True
        return met[rows.edges if where.on_edge else rows.nodes]

    def numbers(self, rows: Rows, attribute: Attribute) -> Floats:
        """Each row's number, or NaN. A list of numbers counts as its mean."""
        if (numbers := self._numbers.get(attribute)) is None:
            size, column = self._size(attribute.on_edge), self.column(attribute)
            numbers = np.full(size, np.nan)
            if column is not None and column.categories is None:
                owners, values = column.owners, column.values
                if (owners[1:] == owners[:-1]).any():
                    owners, starts, counts = np.unique(owners, return_index=True, return_counts=True)
                    values = np.add.reduceat(values, starts) / counts
                numbers[owners] = values
            self._numbers[attribute] = numbers
        return numbers[rows.edges if attribute.on_edge else rows.nodes]

    def texts(self, rows: Rows, attribute: Attribute) -> tuple[Ints, Ints, tuple[str, ...]]:
        """For each text value on the rows: its row and its code. Then the texts that the codes stand for."""
        column = self.column(attribute)
        if column is None or column.categories is None:
            return np.empty(0, np.int64), np.empty(0, np.int64), ()
        if (offsets := self._offsets.get(attribute)) is None:
            sizes = np.bincount(column.owners, minlength=self._size(attribute.on_edge))
            offsets = self._offsets[attribute] = offsets_of(sizes)
        items, ends = take_ranges(offsets, rows.edges if attribute.on_edge else rows.nodes)
        positions = np.repeat(np.arange(len(rows.nodes)), np.diff(ends))
        return positions, column.values[items].astype(np.int64), column.categories

    def columns(self, on_edge: bool) -> Mapping[str, Column]:
        return self.bags.edge_columns if on_edge else self.bags.node_columns

    def column(self, attribute: Attribute) -> Column | None:
        return self.columns(attribute.on_edge).get(attribute.name)

    def _size(self, on_edge: bool) -> int:
        return len(self.bags.edge_types if on_edge else self.bags.node_types)

    def _start(self, path: TypedPath) -> Rows:
        chosen = self._is_root if path.rooted else ~self._is_root
        if not path.rooted and path.start is not None:
            chosen = chosen & (self.bags.node_types == _code(self.bags.node_type_names, path.start))
        nodes = np.flatnonzero(chosen)
        return Rows(self.node_bags[nodes], nodes, np.full(len(nodes), -1), nodes)

    def _follow(self, path: TypedPath) -> Rows:
        links = self._links_of(path.steps[-1])
        kept = self._reached(TypedPath(path.rooted, path.start, path.steps[:-1]))[links.parents]
        if len(path.steps) >= _OUTWARD_FROM:
            kept &= self._distances[links.nodes] == len(path.steps)
        return links.where(kept)

    def _reached(self, path: TypedPath) -> Mask:
        reached = np.zeros(len(self.bags.node_types), bool)
        reached[self.rows(path).nodes] = True
        return reached

    def _links_of(self, step: Step) -> Rows:
        """Every way to take a step. None leads back to the root."""
        if (links := self._links.get(step)) is None:
            bags = self.bags
            typed = np.flatnonzero(bags.edge_types == _code(bags.edge_type_names, step.edge))
            tails, edges, heads = self._crossings(step.way, typed)
            kept = np.flatnonzero(
                (bags.node_types[heads] == _code(bags.node_type_names, step.node))
                & (~self._is_root[heads] | (tails == heads))
            )
            kept = kept[np.argsort(tails[kept], kind="stable")]
            tails = tails[kept].astype(np.int64)
            links = self._links[step] = Rows(self.node_bags[tails], tails, edges[kept], heads[kept])
        return links

    def _crossings(self, way: str, edges: Ints) -> tuple[Ints, Ints, Ints]:
        """The node left, the edge and the node reached, for each way to cross these edges."""
        sources, targets = self.bags.sources[edges], self.bags.targets[edges]
        if way != "either":
            return (sources, edges, targets) if way == "out" else (targets, edges, sources)
        back = sources != targets
        return (
            np.concatenate([sources, targets[back]]),
            np.concatenate([edges, edges[back]]),
            np.concatenate([targets, sources[back]]),
        )

    @cached_property
    def _distances(self) -> Ints:
        """Edges from the root to each node, or -1 past the longest path."""
        tails, _, heads = self._crossings("either", np.arange(len(self.bags.edge_types)))
        distances = np.where(self._is_root, 0, -1)
        for distance in range(MOST_STEPS):
            distances[heads[(distances[tails] == distance) & (distances[heads] < 0)]] = distance + 1
        return distances


def _code(names: tuple[str, ...], name: str) -> int:
    return names.index(name) if name in names else -1
