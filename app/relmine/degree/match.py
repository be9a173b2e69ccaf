"""Match degree: how much of a structure a bag holds (McGovern and Jensen, equations 4 and 5).

One plain part has the paper's degree, |MCS| / min(|part|, |graph|). Any other structure earns the common
size of each part, over its own size. Its parts share one root, which matches only if it meets the conditions
of them all, and a counted part earns the share of its count that was found. So 1 means covered.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from relmine.bags.bagset import BagSet, Column, Floats, Ints, Mask, offsets_of
from relmine.bags.conditions import owners_meeting
from relmine.degree.common import common_sizes
from relmine.degree.graphs import UNIT, Graphs, graph_sizes, graphs_of, link_graphs, root_mask
from relmine.degree.weights import Likeness
from relmine.progress import Progress
from relmine.search.matching import Matcher
from relmine.structures import Condition, Part, PartNode, Structure

# About a second for one part in one graph. Only a large, highly symmetric pair comes near it.
EFFORT = 1_000_000_000

_PAIRS_IN_A_BATCH = 1 << 20
_TABLE_BYTES = 1 << 27
_CACHE_BYTES = 1 << 27

_Sizes = NDArray[np.uint8]  # a branch's common size with each graph


class _Test(NamedTuple):
    """What an element of a graph must be, to match an element of a part."""

    role: Literal["edge", "node", "root", "not root", "nothing"]
    type: str
    conditions: tuple[Condition, ...]


class _Branch(NamedTuple):
    """A part without its count and its root's conditions, and whether its root may match."""

    part: Part
    with_root: bool


def match_degrees(structures: Sequence[Structure], bags: BagSet, progress: Progress | None = None) -> Floats:
    """[structure, bag]. A bag of several graphs has the degree of its best one."""
    return Degrees(bags, progress).of_bags(structures)


class Degrees:
    """Match degrees in one bag set. Any thread may use it.

    `exact` turns false if a degree was ever cut short, and so may be too low.
    """

    def __init__(self, bags: BagSet, progress: Progress | None = None) -> None:
        self.exact = True
        self._bags = bags
        self._progress = progress or Progress()
        self.matcher = Matcher(bags, progress)
        self._graphs = graphs_of(bags)
        self._graph_sizes = graph_sizes(bags)
        self._is_root = root_mask(bags)
        self._fitting_roots: dict[PartNode, Mask] = {}
        self._common: dict[_Branch, _Sizes] = {}

    def of_bags(self, structures: Sequence[Structure]) -> Floats:
        return np.maximum.reduceat(self.of_graphs(structures), self._bags.bag_graphs[:-1], axis=1)

    def of_graphs(self, structures: Sequence[Structure]) -> Floats:
        """[structure, graph]."""
        if len(self._common) * self._bags.graph_count > _CACHE_BYTES:
            self._common = {}
        common = self._common
        fits = [self._root_fits(structure) for structure in structures]
        branches = {
            _branch(part, with_root): None
            for structure, fit in zip(structures, fits, strict=True)
            for part in structure
            for with_root in ((True,) if fit.all() or not part.rooted else (True, False))
        }
        common.update(self._solve([branch for branch in branches if branch not in common]))
        counted = list({_bare_root(p): None for s in structures for p in s if p.counted is not None})
        found = dict(zip(counted, self.matcher.part_counts(counted), strict=True)) if counted else {}

        degrees = np.empty((len(structures), self._bags.graph_count))
        for row, structure, fit in zip(degrees, structures, fits, strict=True):
            row[:] = self._degree(structure, fit, common, found)
        return degrees

    def _degree(
        self, structure: Structure, fits: Mask, common: Mapping[_Branch, _Sizes], found: Mapping[Part, Ints]
    ) -> Floats:
        first = structure[0]
        if len(structure) == 1 and not first.rooted and first.counted is None:
            return common[_branch(first, True)] / np.clip(self._graph_sizes, 1, _size(first))
        total = fits * float(any(part.rooted for part in structure))
        for part in structure:
            earned = common[_branch(part, True)].astype(float) - part.rooted
            if part.rooted and not fits.all():
                earned = np.where(fits, earned, common[_branch(part, False)])
            if part.counted is not None:
                earned *= found[_bare_root(part)] / part.at_least
            total += earned
        return total / structure_size(structure)

    def _root_fits(self, structure: Structure) -> Mask:
        """The graphs whose root is all that the structure's parts ask of it."""
        fits = np.ones(self._bags.graph_count, bool)
        for root in (part.nodes[0] for part in structure if part.rooted):
            if root not in self._fitting_roots:
                passing = self._passing(_Test("root", root.type, root.conditions))
                fitting = np.zeros_like(fits)
                fitting[self._bags.node_graphs[passing[: len(self._is_root)]]] = True
                self._fitting_roots[root] = fitting
            fits &= self._fitting_roots[root]
        return fits

    def _solve(self, branches: Sequence[_Branch]) -> Iterator[tuple[_Branch, _Sizes]]:
        """Find the common size of each branch with each graph, a bounded batch at a time."""
        batch: list[_Branch] = []
        tests: dict[_Test, int] = {}
        for place, branch in enumerate(branches, 1):
            batch.append(branch)
            for test in _node_tests(branch) + _edge_tests(branch):
                tests.setdefault(test, len(tests))
            if (
                place == len(branches)
                or len(batch) * self._bags.graph_count >= _PAIRS_IN_A_BATCH
                or len(tests) * self._graph_sizes.sum() >= _TABLE_BYTES
            ):
                yield from zip(batch, self._common_sizes(batch, tests), strict=True)
                batch, tests = [], {}

    def _common_sizes(self, branches: Sequence[_Branch], tests: Mapping[_Test, int]) -> _Sizes:
        # The matcher settles the graphs that hold a whole branch. Any other lacks at least one element.
        whole = np.zeros((len(branches), self._bags.graph_count), bool)
        if rows := [row for row, branch in enumerate(branches) if branch.with_root]:
            whole[rows] = self.matcher.part_counts([branches[row].part for row in rows]) > 0
        sizes = np.array([_size(branch.part) for branch in branches])
        ones, others = np.nonzero(~whole)

        kinds = [tests[test] for listed in (_node_tests, _edge_tests) for b in branches for test in listed(b)]
        none = np.empty(0, np.int64)
        passes = np.stack([self._passing(test) for test in tests]).view(np.uint8)
        found, proven = common_sizes(
            _part_graphs([branch.part for branch in branches], self._bags.directed),
            self._graphs,
            Likeness(np.array(kinds, np.int64), passes, none, none),
            (ones, others),
            at_most=(sizes[ones] - 1) * UNIT,
            effort=EFFORT,
            progress=self._progress,
        )
        if not proven.all():
            self.exact = False
        common: _Sizes = whole * sizes.astype(np.uint8)[:, None]
        common[ones, others] = found // UNIT
        return common

    def _passing(self, test: _Test) -> Mask:
        """Over all elements."""
        bags, node_count = self._bags, len(self._is_root)
        passing = np.zeros(node_count + len(bags.edge_types), bool)
        if test.role == "edge":
            passing[node_count:] = _meeting(bags.edge_type_names, bags.edge_types, bags.edge_columns, test)
        elif test.role != "nothing":
            passing[:node_count] = _meeting(bags.node_type_names, bags.node_types, bags.node_columns, test)
            if test.role != "node":
                passing[:node_count] &= self._is_root == (test.role == "root")
        return passing


def _meeting(type_names: tuple[str, ...], types: Ints, columns: Mapping[str, Column], test: _Test) -> Mask:
    meeting: Mask = types == (type_names.index(test.type) if test.type in type_names else -1)
    for condition in test.conditions:
        met = np.zeros_like(meeting)
        met[owners_meeting(columns, condition)] = True
        meeting &= met
    return meeting


def structure_size(structure: Structure) -> int:
    """Its nodes and edges, with the root counted once."""
    return any(part.rooted for part in structure) + sum(_size(part) - part.rooted for part in structure)


def _size(part: Part) -> int:
    return len(part.nodes) + len(part.edges)


def _bare_root(part: Part) -> Part:
    if not part.rooted or not part.nodes[0].conditions:
        return part
    return replace(part, nodes=(PartNode(part.nodes[0].type), *part.nodes[1:]))


def _branch(part: Part, with_root: bool) -> _Branch:
    if part.counted is not None:
        part = replace(part, anchor=0, counted=None, at_least=1)
    return _Branch(_bare_root(part), with_root)


def _node_tests(branch: _Branch) -> list[_Test]:
    part = branch.part
    tests = [_Test("not root" if part.rooted else "node", node.type, node.conditions) for node in part.nodes]
    if part.rooted:
        tests[0] = tests[0]._replace(role="root" if branch.with_root else "nothing")
    return tests


def _edge_tests(branch: _Branch) -> list[_Test]:
    return [_Test("edge", edge.type, edge.conditions) for edge in branch.part.edges]


def _part_graphs(parts: Sequence[Part], directed: bool) -> Graphs:
    starts = offsets_of(np.array([len(part.nodes) for part in parts]))
    edges = [(start, e) for start, part in zip(starts[:-1].tolist(), parts, strict=True) for e in part.edges]
    sources, targets = [start + e.source for start, e in edges], [start + e.target for start, e in edges]
    return link_graphs(starts, sources, targets, directed)
