"""One numbering, and one 64-bit code, for all the ways to write a pattern.

Nodes are coloured by their surroundings until the colours settle. While some tie, one of those is singled
out and the colours settle again. In a tree every such choice leads to the same code. With cycles each is
tried and the least code wins; two equal codes reveal a symmetry, whose other choices are skipped (McKay).
"""

from typing import Any, NamedTuple

import numpy as np

from relmine.kernels import hot_subkernel, inlined
from relmine.search.bits import ONE, ZERO, Array, int64, mix, pointer
from relmine.search.patterns import EDGES, NOBODY, NODES, SOURCE, TARGET, label_hash


class Canon(NamedTuple):
    """Room to work in, for one thread, and the answer: `ranks` holds each element's new number."""

    labels: Array
    colours: Array  # by depth and node
    spare: Array
    degrees: Array
    path: Array
    best_path: Array
    trial: Array
    ranks: Array


def new_canon(rows: int) -> Canon:
    labels, spare = np.zeros((2, rows), np.uint64)
    return Canon(labels, np.zeros(rows * rows, np.uint64), spare, *np.zeros((5, rows), np.int64))


@hot_subkernel
def canonical_code(pattern: Array, first: Any, second: Any, directed: bool, canon: Canon) -> Any:
    """Up to two nodes are marked, such as a root, or an anchor and a counted node. `first` gets rank 0."""
    nodes, edges = int64(pattern[-1, NODES]), int64(pattern[-1, EDGES])
    colours, path, best_path = pointer(canon.colours), pointer(canon.path), pointer(canon.best_path)
    for element in range(nodes + edges):
        canon.labels[element] = label_hash(pattern, element) + np.uint64(
            (element == first) + 2 * (element == second)
        )
        colours[element], canon.degrees[element] = canon.labels[element], 0
    for row in range(nodes, nodes + edges):
        canon.degrees[pattern[row, SOURCE]] += 1
        canon.degrees[pattern[row, TARGET]] += 1
    best, depth = ~ZERO, 0
    while depth >= 0:
        _settle(pattern, depth * nodes, directed, canon)
        path[depth] = _tied_node(nodes, depth * nodes, canon)
        if path[depth] == NOBODY:
            code = _rank_nodes(pattern, depth * nodes, first, directed, canon)
            if code < best:
                best = code
                for node in range(nodes):
                    canon.ranks[node], best_path[node] = canon.trial[node], path[node]
            elif code == best:
                depth = 1
                while path[depth - 1] == best_path[depth - 1]:
                    depth += 1
            depth = _next_choice(nodes, depth - 1, canon) if edges >= nodes else -1
        if depth >= 0:
            for node in range(nodes):
                colours[(depth + 1) * nodes + node] = colours[depth * nodes + node] + np.uint64(
                    node == path[depth]
                )
            depth += 1
    for row in range(nodes, nodes + edges):
        canon.spare[row] = _edge_hash(pattern, row, canon.ranks, directed, canon)
    for row in range(nodes, nodes + edges):
        canon.ranks[row] = nodes + _rank(pointer(canon.spare), nodes, nodes + edges, row)
    return int64(best)


@inlined
def _settle(pattern: Array, at: int, directed: bool, canon: Canon) -> None:
    nodes, colours, spare = pattern[-1, NODES], pointer(canon.colours), pointer(canon.spare)
    before, repeats = nodes + 1, nodes
    while 0 < repeats < before:
        for node in range(nodes):
            spare[node] = colours[at + node]
            colours[at + node] = mix(colours[at + node], 0)
        for row in range(nodes, nodes + pattern[-1, EDGES]):
            source, target = pattern[row, SOURCE], pattern[row, TARGET]
            colours[at + source] += mix(spare[target], canon.labels[row])
            colours[at + target] += mix(spare[source], canon.labels[row] + np.uint64(directed))
        before, repeats = repeats, 0
        for node in range(nodes):
            repeated = False
            for other in range(node):
                repeated |= colours[at + other] == colours[at + node]
            repeats += repeated


@inlined
def _tied_node(nodes: int, at: int, canon: Canon) -> int:
    """The first node of the least colour that ties. Tied leaves end up as twins, whose order is moot."""
    colours, tied = pointer(canon.colours), NOBODY
    for node in range(nodes):
        if canon.degrees[node] > 1 and (tied == NOBODY or colours[at + node] < colours[at + tied]):
            for other in range(node + 1, nodes):
                if colours[at + other] == colours[at + node]:
                    tied = node
    return tied


@inlined
def _next_choice(nodes: int, deepest: int, canon: Canon) -> int:
    """Move the path on to the next tied node, and return its depth, or -1 at the end."""
    for depth in range(deepest, -1, -1):
        for node in range(canon.path[depth] + 1, nodes):
            if canon.colours[depth * nodes + node] == canon.colours[depth * nodes + canon.path[depth]]:
                canon.path[depth] = node
                return depth
    return -1


@inlined
def _rank_nodes(pattern: Array, at: int, first: Any, directed: bool, canon: Canon) -> Any:
    nodes, code = pattern[-1, NODES], ZERO
    for node in range(nodes):
        canon.spare[node] = ZERO if node == first else canon.colours[at + node] | ONE
    for node in range(nodes):
        canon.trial[node] = _rank(pointer(canon.spare), 0, nodes, node)
        code += mix(canon.labels[node], canon.trial[node])
    for row in range(nodes, nodes + pattern[-1, EDGES]):
        code += _edge_hash(pattern, row, canon.trial, directed, canon)
    return code


@inlined
def _edge_hash(pattern: Array, row: int, ranks: Array, directed: bool, canon: Canon) -> Any:
    source, target = ranks[pattern[row, SOURCE]], ranks[pattern[row, TARGET]]
    if not directed and source > target:
        source, target = target, source
    return mix(canon.labels[row], (source + 1) << 8 | target)


@inlined
def _rank(values: Any, first: Any, last: Any, position: int) -> int:
    rank = 0
    for other in range(first, last):
        rank += (values[other] < values[position]) | (
            (values[other] == values[position]) & (other < position)
        )
    return rank
