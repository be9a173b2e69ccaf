"""What each node and link of one graph is worth when it is mapped to each of another."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from relmine.bags.bagset import Ints
from relmine.degree.assignment import Assignment, assign
from relmine.degree.graphs import UNIT, Graphs
from relmine.kernels import hot_subkernel, inlined

_VALUES_AT_ONCE = 32


class Likeness(NamedTuple):
    """How well an element of a left graph matches one of a right graph. It has one of two forms.

    For parts against bags, a left element's kind is a row of `passes`, with a column for each right element.
    For bags against bags, `passes` is empty, and both sides are the same graphs. Elements of one kind have
    the same attributes, in `values`, on a scale where a difference of UNIT or more is no match at all.
    """

    kinds: Ints
    passes: NDArray[np.uint8]
    element_values: Ints  # offsets
    values: Ints


class Pair(NamedTuple):
    """The two graphs in hand, each numbered from 0."""

    left_arcs: Ints  # offsets for each node
    left_heads: Ints
    right_arcs: Ints
    right_heads: Ints
    nodes: Ints  # [left node, right node]: its worth with that of its self-loops; 0 if they do not match
    arcs: Ints  # [left arc, right arc], set only where the two start at nodes that match


def make_pair(left_nodes: int, left_arcs: int, right_nodes: int, right_arcs: int) -> Pair:
    shapes = left_nodes + 1, left_arcs, right_nodes + 1, right_arcs
    tables = (left_nodes, right_nodes), (left_arcs, right_arcs)
    # Unsigned, so that the kernel is spared a test for a negative index at each use.
    return Pair(*(np.empty(s, np.uint32) for s in shapes), *(np.empty(s, np.int64) for s in tables))


@hot_subkernel
def _worth(likeness: Likeness, left: int, right: int) -> int:
    if likeness.passes.shape[0]:
        return UNIT if likeness.passes[likeness.kinds[left], right] else 0
    return resemblance(likeness, left, right, np.int64(0))


@inlined
def resemblance(likeness: Likeness, left: int, right: int, at_least: Any) -> int:
    """What two elements of bags are worth, or 0 as soon as that is known to be under `at_least`."""
    kinds, _, element_values, values = likeness
    if kinds[left] != kinds[right]:
        return 0
    first, second = np.uint64(element_values[left]), np.uint64(element_values[right])
    count = element_values[left + 1] - element_values[left]
    distance = 0
    for start in range(0, count, _VALUES_AT_ONCE):
        for place in range(start, min(start + _VALUES_AT_ONCE, count)):
            distance += min(abs(values[first + np.uint64(place)] - values[second + np.uint64(place)]), UNIT)
        if distance > (UNIT - at_least) * count:
            return 0
    # Rounded down, so that only equal elements are worth a whole unit.
    return UNIT + -distance // count if distance else UNIT


@hot_subkernel
def _copy_graph(graphs: Graphs, graph: int, arcs: Ints, heads: Ints) -> int:
    first = graphs.graph_nodes[graph]
    count: int = graphs.graph_nodes[graph + 1] - first
    first_arc = graphs.node_arcs[first]
    for node in range(count + 1):
        arcs[node] = graphs.node_arcs[first + node] - first_arc
    for arc in range(arcs[count]):
        heads[arc] = graphs.heads[first_arc + arc]
    return count


@hot_subkernel
def weigh(
    left: Graphs, one: int, right: Graphs, other: int, likeness: Likeness, pair: Pair, bundle: Assignment
) -> tuple[int, int]:
    """Fill `pair` for graph `one` of `left` and graph `other` of `right`. Returns their numbers of nodes."""
    left_arcs, left_heads, right_arcs, right_heads, nodes, arcs = pair
    height = _copy_graph(left, one, left_arcs, left_heads)
    width = _copy_graph(right, other, right_arcs, right_heads)
    left_node, right_node = left.graph_nodes[one], right.graph_nodes[other]
    left_arc, right_arc = left.node_arcs[left_node], right.node_arcs[right_node]
    for u in range(height):
        for v in range(width):
            nodes[u, v] = _worth(likeness, left_node + u, right_node + v)

    for u in range(height):
        for v in range(width):
            if not nodes[u, v]:
                continue
            for a in range(left_arcs[u], left_arcs[u + 1]):
                loop = left_heads[a] == u
                for b in range(right_arcs[v], right_arcs[v + 1]):
                    arcs[a, b] = 0
                    if not nodes[left_heads[a], right_heads[b]] or loop != (right_heads[b] == v):
                        continue
                    # Parallel edges are paired one to one, in the best way.
                    mine, theirs = left.arc_edges[left_arc + a], right.arc_edges[right_arc + b]
                    my_count = left.arc_edges[left_arc + a + 1] - mine
                    their_count = right.arc_edges[right_arc + b + 1] - theirs
                    worth = 0
                    for i in range(my_count):
                        for j in range(their_count):
                            gain = 0
                            if left.outward[mine + i] == right.outward[theirs + j]:
                                gain = _worth(likeness, left.edges[mine + i], right.edges[theirs + j])
                            bundle.gains[i, j] = gain
                            worth = max(worth, gain)
                    if my_count > 1 and their_count > 1:
                        worth = assign(bundle, my_count, their_count)
                    if loop:
                        nodes[u, v] += worth
                    else:
                        arcs[a, b] = worth
    return height, width
