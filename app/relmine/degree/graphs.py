"""Graphs in the form that the common-subgraph kernel reads.

Nodes and edges are numbered together as *elements*, the nodes first. All the edges between two nodes form
one *link*, which each of the two sees as an *arc*; a node's self-loops form one arc to itself.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from relmine.bags.bagset import BagSet, Ints, offsets_of, owners_of

# What a node or an edge that matches fully is worth. Whole numbers keep bounds and ties exact.
UNIT = 1 << 16


class Graphs(NamedTuple):
    graph_nodes: Ints  # offsets
    node_arcs: Ints  # offsets
    heads: Ints  # the far end of each arc, counted within its graph
    arc_edges: Ints  # offsets into the next two
    edges: Ints  # element numbers
    outward: Ints  # 1 where a directed edge points along its arc
    node_counts: Ints
    arc_counts: Ints
    most_parallel: int  # the most edges in a link


def link_graphs(
    graph_nodes: Ints, sources: Ints | Sequence[int], targets: Ints | Sequence[int], directed: bool
) -> Graphs:
    node_count = int(graph_nodes[-1])
    starts, ends = np.asarray(sources, np.int64), np.asarray(targets, np.int64)
    proper = np.flatnonzero(starts != ends)
    tails, heads = np.r_[starts, ends[proper]], np.r_[ends, starts[proper]]
    keys = tails * node_count + heads
    order = np.argsort(keys, kind="stable")
    firsts = np.flatnonzero(np.diff(keys[order], prepend=-1))
    tails, heads = tails[order[firsts]], heads[order[firsts]]
    node_arcs, arc_edges = offsets_of(np.bincount(tails, minlength=node_count)), np.r_[firsts, len(order)]
    return Graphs(
        graph_nodes=graph_nodes.astype(np.int64),
        node_arcs=node_arcs,
        heads=heads - graph_nodes[owners_of(graph_nodes)[heads]],
        arc_edges=arc_edges,
        edges=node_count + np.r_[np.arange(len(starts)), proper][order],
        outward=((order < len(starts)) & directed).astype(np.int8),
        node_counts=np.diff(graph_nodes).astype(np.int64),
        arc_counts=np.diff(node_arcs[graph_nodes]),
        most_parallel=int(np.diff(arc_edges).max(initial=0)),
    )


def graphs_of(bags: BagSet) -> Graphs:
    return link_graphs(bags.graph_nodes, bags.sources, bags.targets, bags.directed)


def graph_sizes(bags: BagSet) -> Ints:
    """Nodes plus edges, which is the paper's |G|."""
    return np.diff(bags.graph_nodes + bags.graph_edges)


def root_mask(bags: BagSet) -> np.ndarray:
    is_root = np.zeros(len(bags.node_types), bool)
    if bags.roots is not None:
        is_root[bags.roots[bags.roots >= 0]] = True
    return is_root
