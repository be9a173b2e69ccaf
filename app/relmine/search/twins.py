"""Nodes that no part can tell apart: the same type, the same flags, and the same edges to the same nodes.

Where one twin fails, so will the next, and where one counts, so do all. This keeps hubs cheap.
"""

from typing import NamedTuple

import numpy as np

from relmine.kernels import hot_subkernel, kernel
from relmine.search.bits import Array, int64, mix
from relmine.search.index import Index, largest_graph
from relmine.search.vocabulary import Flags

# Looking for twins pays only in a graph where some node has this many arcs.
HUB_DEGREE = 24


class Twins(NamedTuple):
    """Distances back, so that zeros say "no twin" and take no memory."""

    in_graph: Array
    to_previous: Array
    to_first: Array
    # On the first of a class: how many others it has.
    others: Array


def find_twins(index: Index, flags: Flags) -> Twins:
    nodes = len(index.node_types)
    twins = Twins(np.zeros(len(index.traits), np.uint8), *np.zeros((3, nodes), np.int32))
    hubs = np.flatnonzero(np.diff(index.arc_starts) >= HUB_DEGREE)
    graphs = np.unique(np.searchsorted(index.graph_nodes, hubs, side="right") - 1)
    slots = 2 * largest_graph(index)
    _link_twins(index, flags, graphs, twins, np.empty(slots, np.uint64), np.full(slots, -1, np.int64))
    return twins


@kernel
def _link_twins(index: Index, flags: Flags, graphs: Array, twins: Twins, keys: Array, latest: Array) -> None:
    """`keys` and `latest` are a hash table, whose slots are free again once their graph is done."""
    for graph in graphs:
        first, last = index.graph_nodes[graph], index.graph_nodes[graph + 1]
        slots = 2 * (last - first)
        for node in range(first, last):
            if len(index.roots) and node == index.roots[graph]:
                continue
            key = _outlook(index, flags, node)
            slot = int64(key % np.uint64(slots))
            while latest[slot] >= first and keys[slot] != key:
                slot = (slot + 1) % slots
            if latest[slot] >= first:
                twins.in_graph[graph] = True
                twins.to_previous[node] = node - latest[slot]
                twins.to_first[node] = twins.to_previous[node] + twins.to_first[latest[slot]]
                twins.others[node - twins.to_first[node]] += 1
            keys[slot], latest[slot] = key, node


@hot_subkernel
def _outlook(index: Index, flags: Flags, node: int) -> np.uint64:
    nodes = len(index.node_types)
    edge_flags = flags.node_planes * nodes
    edges = (len(flags.planes) - edge_flags) // max(flags.edge_planes, 1)
    key: np.uint64 = mix(0, index.node_types[node])
    for plane in range(flags.node_planes):
        key = mix(key, flags.planes[plane * nodes + node])
    for arc in range(index.arc_starts[node], index.arc_starts[node + 1]):
        seen = mix(1, index.arcs[arc])
        for plane in range(flags.edge_planes):
            seen = mix(seen, flags.planes[edge_flags + plane * edges + index.arc_edges[arc]])
        key += seen
    return key
