"""The graphs of a bag set, laid out for the matcher.

An arc is an edge seen from one end. Its kind is that end's type, the edge's type, the way that it points and
the far end's type. A node's arcs are sorted by `kind << 32 | far node`, so those of one kind are a range.
"""

from typing import Any, NamedTuple

import numpy as np

from relmine.bags.bagset import BagSet
from relmine.kernels import inlined, kernel
from relmine.search.bits import Array, int64

OUT, IN, LOOP = 0, 1, 2
ODD_CYCLE, PARALLEL_EDGES, EQUAL_EDGES = 1, 2, 4
FAR_NODE = 0xFFFFFFFF
# A signature tells up to this many arcs of a kind.
SIGNED_ARCS = 4


class Kinds(NamedTuple):
    codes: Array  # ascending
    node_type_count: int
    edge_type_count: int
    directed: bool
    type_sizes: Array
    # By kind and m: how many nodes have more than m such arcs, and the signature bits of such a node.
    holders: Array
    bits: Array


class Index(NamedTuple):
    graph_nodes: Array
    roots: Array
    node_types: Array
    arc_starts: Array
    arcs: Array
    arc_edges: Array
    # A node can take a place only if it has all the bits of that place's signature.
    signatures: Array
    # By graph. It matches no part with a trait that it lacks, which backtracking would be slow to prove.
    traits: Array


def kind_code(near: Any, edge: Any, way: Any, far: Any, node_type_count: int, edge_type_count: int) -> Any:
    return ((near * edge_type_count + edge) * 3 + way) * node_type_count + far


@inlined
def kind_fields(kinds: Kinds, kind: int) -> tuple[int, int, int]:
    """The edge type, the way and the far type."""
    rest = kinds.codes[kind] // kinds.node_type_count
    return rest // 3 % kinds.edge_type_count, rest % 3, kinds.codes[kind] % kinds.node_type_count


def build_index(bags: BagSet) -> tuple[Index, Kinds]:
    node_types, sources, targets = (
        array.astype(np.int32) for array in (bags.node_types, bags.sources, bags.targets)
    )
    counts = max(len(bags.node_type_names), 1), max(len(bags.edge_type_names), 1)
    codes, forward, backward = _edge_kinds(bags, *counts)
    degrees = np.bincount(np.concatenate([sources, targets[sources != targets]]), minlength=len(node_types))
    arc_starts = np.concatenate([[0], np.cumsum(degrees)]).astype(np.uint32)
    index = Index(
        graph_nodes=bags.graph_nodes.astype(np.int64),
        roots=np.empty(0, np.int32) if bags.roots is None else bags.roots.astype(np.int32),
        node_types=node_types,
        arc_starts=arc_starts,
        arcs=np.empty(arc_starts[-1], np.int64),
        arc_edges=np.empty(arc_starts[-1], np.int32),
        signatures=np.zeros(len(node_types), np.int64),
        traits=np.zeros(bags.graph_count, np.uint8),
    )
    _fill_arcs(index, arc_starts.copy(), sources, targets, forward, backward)
    holders = np.zeros((len(codes), SIGNED_ARCS), np.int64)
    _sign(index, np.zeros_like(holders), holders)
    # The commonest facts get a bit each, and the rest share them.
    ranks = np.argsort(np.argsort(-holders.ravel(), kind="stable")).reshape(holders.shape)
    bits = np.bitwise_or.accumulate(np.left_shift(1, ranks % 64, dtype=np.int64), axis=1)
    _sign(index, bits, np.zeros_like(holders))
    seen_from, stack = np.full((2, largest_graph(index)), -1, np.int64)
    _find_traits(index, np.zeros(len(node_types), np.int8), seen_from, stack)
    type_sizes = np.bincount(node_types, minlength=counts[0])
    return index, Kinds(codes, *counts, bool(bags.directed), type_sizes, holders, bits)


def largest_graph(index: Index) -> int:
    return int(np.diff(index.graph_nodes).max(initial=1))


def _edge_kinds(bags: BagSet, node_type_count: int, edge_type_count: int) -> tuple[Array, Array, Array]:
    """The codes of all kinds, and the kind of each edge from its source and from its target."""
    counts = node_type_count, edge_type_count
    ways = np.where(bags.sources == bags.targets, np.int8(LOOP), np.int8(OUT))
    near = bags.node_types[bags.sources].astype(np.int64)
    edge_codes = kind_code(near, bags.edge_types, ways, bags.node_types[bags.targets], *counts)
    forward = np.unique(edge_codes)
    near, edge, way, far = np.unravel_index(forward, (*counts, 3, node_type_count))
    backward = kind_code(far, edge, np.where(way == LOOP, LOOP, IN if bags.directed else OUT), near, *counts)
    codes = np.union1d(forward, backward)
    positions = np.searchsorted(forward, edge_codes)
    from_source, from_target = (np.searchsorted(codes, side).astype(np.int32) for side in (forward, backward))
    return codes, from_source[positions], from_target[positions]


@kernel
def _fill_arcs(
    index: Index, free: Array, sources: Array, targets: Array, forward: Array, backward: Array
) -> None:
    arcs, edges = index.arcs, index.arc_edges
    for edge in range(len(sources)):
        source, target = sources[edge], targets[edge]
        arcs[free[source]], edges[free[source]] = int64(forward[edge]) << 32 | target, edge
        free[source] += 1
        if source != target:
            arcs[free[target]], edges[free[target]] = int64(backward[edge]) << 32 | source, edge
            free[target] += 1
    # Shell's sort suits three arcs as well as a hub's, and moves the edges along.
    for node in range(len(index.node_types)):
        first, last = int64(index.arc_starts[node]), int64(index.arc_starts[node + 1])
        gap = last - first
        while gap > 1:
            gap = 1 if gap < 16 else gap * 5 // 11 | 1
            for position in range(first + gap, last):
                arc, edge, hole = arcs[position], edges[position], position
                while hole - gap >= first and arcs[hole - gap] > arc:
                    arcs[hole], edges[hole] = arcs[hole - gap], edges[hole - gap]
                    hole -= gap
                arcs[hole], edges[hole] = arc, edge


@kernel
def _sign(index: Index, bits: Array, holders: Array) -> None:
    """Give each node its signature under `bits`, and count the holders of each fact."""
    for node in range(len(index.node_types)):
        signature, previous, earlier = 0, -1, 0
        for arc in range(index.arc_starts[node], index.arc_starts[node + 1]):
            kind = index.arcs[arc] >> 32
            earlier = earlier + 1 if kind == previous else 0
            previous = kind
            if earlier < SIGNED_ARCS:
                signature |= bits[kind, earlier]
                holders[kind, earlier] += 1
        index.signatures[node] = signature


@kernel
def _find_traits(index: Index, sides: Array, seen_from: Array, stack: Array) -> None:
    """One walk of each graph, which gives neighbours opposite sides."""
    for graph in range(len(index.traits)):
        base, traits = index.graph_nodes[graph], 0
        for start in range(base, index.graph_nodes[graph + 1]):
            if sides[start]:
                continue
            sides[start], stack[0], height = 1, start, 1
            while height:
                height -= 1
                node, previous = stack[height], -1
                for position in range(index.arc_starts[node], index.arc_starts[node + 1]):
                    arc = index.arcs[position]
                    far = arc & FAR_NODE
                    if not sides[far]:
                        sides[far], stack[height] = -sides[node], far
                        height += 1
                    traits |= ODD_CYCLE * (sides[far] == sides[node])
                    traits |= PARALLEL_EDGES * (seen_from[far - base] == node) | EQUAL_EDGES * (
                        arc == previous
                    )
                    seen_from[far - base], previous = node, arc
        index.traits[graph] = traits
