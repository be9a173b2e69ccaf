"""A pattern is an uncounted part as kernels see it: an int32 row for each element, nodes before edges.

A row holds an edge's source and target, the element's type, and its tests, ascending and padded with -1.
The last row holds the numbers of nodes, edges and paid conditions.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from relmine.bags.bagset import BagSet
from relmine.kernels import hot_subkernel
from relmine.search.bits import Array, mix
from relmine.search.vocabulary import Test
from relmine.structures import Condition, Part, PartEdge, PartNode

SOURCE, TARGET, TYPE, TESTS = range(4)
NODES, EDGES, PAID = range(3)
NOBODY = -1
MOST_EDGES = 30


def blank_patterns(count: int, edges: int, tests_per_element: int) -> Array:
    patterns = np.full((count, 2 * edges + 2, TESTS + tests_per_element), -1, np.int32)
    patterns[:, -1] = 0
    return patterns


@hot_subkernel
def label_hash(pattern: Array, element: int) -> np.uint64:
    """Of an element's type and tests."""
    value: np.uint64 = mix(0, pattern[element, TYPE])
    for column in range(TESTS, pattern.shape[1]):
        if pattern[element, column] >= 0:
            value = mix(value, pattern[element, column])
    return value


def encode_parts(parts: Sequence[Part], bags: BagSet) -> tuple[Array, list[Test]]:
    """The parts' patterns, and the tests that they refer to. A type that the bags lack becomes -1."""
    types = [
        {name: code for code, name in enumerate(names)}
        for names in (bags.node_type_names, bags.edge_type_names)
    ]

    def elements(part: Part) -> Iterator[tuple[int, int, int, list[Test]]]:
        members: tuple[PartNode | PartEdge, ...] = (*part.nodes, *part.edges)
        for member in members:
            ends = (member.source, member.target) if isinstance(member, PartEdge) else (NOBODY, NOBODY)
            on_edge = isinstance(member, PartEdge)
            type_ = types[on_edge].get(member.type, -1)
            yield *ends, type_, [Test(on_edge, type_, condition) for condition in member.conditions]

    rows = [list(elements(part)) for part in parts]
    used = dict.fromkeys(test for part in rows for *_, tests in part for test in tests)
    ordered = sorted(used, key=lambda test: (test.on_edge, test.type, test.condition.attribute))
    numbers = {test: number for number, test in enumerate(ordered)}
    patterns = blank_patterns(
        len(parts),
        max((len(part.edges) for part in parts), default=0),
        max((len(tests) for part in rows for *_, tests in part), default=0),
    )
    for pattern, part, part_rows in zip(patterns, parts, rows, strict=True):
        pattern[-1, :PAID] = len(part.nodes), len(part.edges)
        for row, (*fields, tests) in zip(pattern, part_rows, strict=False):
            row[: TESTS + len(tests)] = *fields, *sorted(numbers[test] for test in tests)
    return patterns, ordered


def decode_part(
    pattern: Array, count: Sequence[int], bags: BagSet, tests: Sequence[Test], *, rooted: bool
) -> Part:
    """`count` is the anchor, the counted node and how many. Nodes are numbered outwards from the anchor."""
    anchor, counted, at_least = count
    rows: list[list[int]] = pattern.tolist()
    node_count, edge_count = rows[-1][NODES], rows[-1][EDGES]
    edge_rows = rows[node_count : node_count + edge_count]
    ends = [(row[SOURCE], row[TARGET]) for row in edge_rows]
    ends += [(target, source) for source, target in ends]
    if anchor == NOBODY:
        anchor = 0 if rooted else max(range(node_count), key=[near for near, _ in ends].count)
    order = [anchor]
    for node in order:
        order.extend(dict.fromkeys(far for near, far in ends if near == node and far not in order))

    def conditions(row: list[int]) -> tuple[Condition, ...]:
        return tuple(tests[test].condition for test in row[TESTS:] if test >= 0)

    edges = []
    for row in edge_rows:
        pair = [order.index(row[SOURCE]), order.index(row[TARGET])]
        source, target = pair if bags.directed else sorted(pair)
        edges.append(PartEdge(source, target, bags.edge_type_names[row[TYPE]], conditions(row)))
    return Part(
        nodes=tuple(PartNode(bags.node_type_names[rows[old][TYPE]], conditions(rows[old])) for old in order),
        edges=tuple(sorted(edges, key=lambda edge: sorted((edge.source, edge.target), reverse=True))),
        directed=bags.directed,
        rooted=rooted,
        counted=None if counted == NOBODY else order.index(counted),
        at_least=at_least,
    )
