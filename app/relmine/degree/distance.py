"""The distance between two graphs (McGovern and Jensen, equation 3), and each graph's nearest neighbours.

Two elements can match when they have the same type, and both or neither is a root. They then earn 1 less
the mean distance of the attributes that their type has. Texts are 0 or 1 apart, numbers their difference over
the attribute's range, and a missing value is 1 from any other. Elements that would earn 0 do not match.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from relmine.bags.bagset import BagSet, Column, Floats, Ints, Mask, offsets_of, owners_of
from relmine.degree.common import EFFORT_OF_A_CALL, Room, common_size, make_room
from relmine.degree.graphs import UNIT, Graphs, graph_sizes, graphs_of, root_mask
from relmine.degree.weights import Likeness, resemblance
from relmine.kernels import kernel
from relmine.progress import Progress

# About a tenth of a millisecond for a pair of graphs.
EFFORT = 100_000
# A pair whose sizes multiply to more than this is compared by its counts of each kind of element alone.
MOST_ELEMENT_PAIRS = 1_000_000

_MISSING = -(1 << 40)


class Distances:
    """Distances among the graphs of a bag set. Only the graphs in `known` set the scales of numbers.

    `exact` turns false if a distance was ever approximated.
    """

    def __init__(self, bags: BagSet, known: Mask | None = None, progress: Progress | None = None) -> None:
        self.exact = True
        self._progress = progress or Progress()
        self._graphs = graphs_of(bags)
        self._sizes = graph_sizes(bags)
        node_kinds = 2 * bags.node_types.astype(np.int64) + root_mask(bags)
        edge_kinds = 2 * len(bags.node_type_names) + bags.edge_types.astype(np.int64)
        element_graphs = np.r_[bags.node_graphs, owners_of(bags.graph_edges)]
        is_known = np.ones(len(element_graphs), bool) if known is None else known[element_graphs]
        self._likeness = _likeness(bags, np.r_[node_kinds, edge_kinds], is_known)
        self._census = _census(bags, node_kinds, element_graphs)

    def nearest(self, graph: int, candidates: Ints, k: int) -> tuple[Ints, Floats]:
        """The k candidates that are nearest to a graph, the nearest first, and their distances.

        Candidates are compared in the order of a bound on their similarity, until none left can do better.
        """
        candidates, sizes = candidates.astype(np.int64), self._sizes
        shared = np.zeros(len(candidates), np.int64)
        _count_shared(self._census, int(graph), candidates, shared)
        larger = np.maximum(sizes[candidates], sizes[graph])
        order = np.argsort((larger - shared) / np.maximum(larger, 1), kind="stable")
        candidates, shared = candidates[order], shared[order]
        small = sizes[candidates] * sizes[graph] <= MOST_ELEMENT_PAIRS
        room = make_room(self._graphs, np.full(int(small.any()), graph), self._graphs, candidates[small])
        best = np.zeros(min(k, len(candidates)), np.int64), np.full(min(k, len(candidates)), -1.0)
        done = 0
        while done < len(candidates):
            self._progress.check()
            rest = candidates[done:], shared[done:], small[done:]
            compared, proven = _improve(
                self._graphs, self._likeness, sizes, int(graph), *rest, best, EFFORT, room
            )
            done += compared
            if not proven:
                self.exact = False
        return best[0], 1 - best[1]


@kernel
def _improve(
    graphs: Graphs,
    likeness: Likeness,
    sizes: Ints,
    graph: int,
    candidates: Ints,
    shared: Ints,
    small: Mask,
    best: tuple[Ints, Floats],
    effort: int,
    room: Room,
) -> tuple[int, bool]:
    """Let candidates into the nearest so far. Returns how many are settled, and whether that was exact."""
    nearest, similarities = best
    spent, exact = 0, True
    for place in range(len(candidates)):
        if spent > EFFORT_OF_A_CALL:
            return place, exact
        other = candidates[place]
        whole, common = max(sizes[graph], sizes[other]) * UNIT, shared[place] * UNIT
        if (common / whole if whole else 1.0) <= similarities[-1]:
            break
        needed = int(max(similarities[-1], 0.0) * whole)
        if common == whole == UNIT:  # two rows of a flat table
            common = resemblance(likeness, graphs.graph_nodes[graph], graphs.graph_nodes[other], needed)
        elif small[place]:
            limits = needed, common, effort
            common, proven, cost = common_size(graphs, graph, graphs, other, likeness, limits, room)
            spent, exact = spent + cost, exact and proven
        else:
            exact = False
        similarity = common / whole if whole else 1.0
        rank = len(nearest)
        while rank and similarities[rank - 1] < similarity:
            if rank < len(nearest):
                nearest[rank], similarities[rank] = nearest[rank - 1], similarities[rank - 1]
            rank -= 1
            nearest[rank], similarities[rank] = other, similarity
    return len(candidates), exact


class _Census(NamedTuple):
    """How many elements of each sort each graph has. An edge's sort includes those of its ends."""

    graph_sorts: Ints  # offsets
    sorts: Ints  # ascending within a graph
    counts: Ints


def _census(bags: BagSet, node_kinds: Ints, element_graphs: Ints) -> _Census:
    ends = np.stack([node_kinds[bags.sources], node_kinds[bags.targets]])
    if not bags.directed:
        ends.sort(axis=0)
    kinds = 2 * len(bags.node_type_names)
    end_sorts = np.unique(ends[0] * kinds + ends[1], return_inverse=True)[1]
    edge_sorts = kinds + end_sorts * len(bags.edge_type_names) + bags.edge_types
    names, sorts = np.unique(np.r_[node_kinds, edge_sorts], return_inverse=True)
    keys, counts = np.unique(element_graphs.astype(np.int64) * len(names) + sorts, return_counts=True)
    graphs, sorts = np.divmod(keys, max(len(names), 1))
    return _Census(offsets_of(np.bincount(graphs, minlength=bags.graph_count)), sorts, counts)


@kernel
def _count_shared(census: _Census, graph: int, others: Ints, shared: Ints) -> None:
    graph_sorts, sorts, counts = census
    for place in range(len(others)):
        mine, end = graph_sorts[graph], graph_sorts[graph + 1]
        for theirs in range(graph_sorts[others[place]], graph_sorts[others[place] + 1]):
            while mine < end and sorts[mine] < sorts[theirs]:
                mine += 1
            if mine < end and sorts[mine] == sorts[theirs]:
                shared[place] += min(counts[mine], counts[theirs])


def _likeness(bags: BagSet, kinds: Ints, is_known: Mask) -> Likeness:
    """Give each element a value for every attribute that some known element of its kind has."""
    widths = np.zeros(2 * len(bags.node_type_names) + len(bags.edge_type_names), np.int64)
    placed = []
    sides: list[tuple[Mapping[str, Column], int]] = [
        (bags.node_columns, 0),
        (bags.edge_columns, len(bags.node_types)),
    ]
    for columns, first in sides:
        for column in columns.values():
            owners, values = _one_value_each(column)
            owners = owners + first
            kind, known = kinds[owners], is_known[owners]
            lowest, highest = np.full(len(widths), np.inf), np.full(len(widths), -np.inf)
            np.minimum.at(lowest, kind[known], values[known])
            np.maximum.at(highest, kind[known], values[known])
            has_it = lowest <= highest
            kept = has_it[kind]
            owners, values, kind = owners[kept], values[kept], kind[kept]
            if column.categories is None:
                # Halved, so that the range of two huge numbers does not overflow.
                span = highest[kind] / 2 - lowest[kind] / 2
                values = np.clip((values / 2 - lowest[kind] / 2) / np.where(span > 0, span, 0.5), -1e6, 1e6)
            placed.append((owners, widths[kind], np.rint(values * UNIT).astype(np.int64)))
            widths += has_it
    offsets = offsets_of(widths[kinds])
    table = np.full(offsets[-1], _MISSING, np.int64)
    for owners, places, scaled in placed:
        table[offsets[owners] + places] = scaled
    return Likeness(kinds, np.empty((0, 0), np.uint8), offsets, table)


def _one_value_each(column: Column) -> tuple[Ints, Floats]:
    """A list of numbers stands as its mean, and each distinct set of texts as a text of its own."""
    owners, starts, lengths = np.unique(column.owners, return_index=True, return_counts=True)
    if len(owners) == len(column.owners):
        return owners, column.values
    if column.categories is None:
        return owners, np.add.reduceat(column.values / np.repeat(lengths, lengths), starts)
    codes: dict[frozenset[float], int] = {}
    lists = np.split(column.values, starts[1:])
    return owners, np.array([codes.setdefault(frozenset(each.tolist()), len(codes)) for each in lists], float)
