"""The order in which the matcher takes a pattern's edges.

Step 0 places the start, and each later step follows one edge from a node that is placed. The core comes
first, and the leaves last. Sets of steps are bit masks. A plan is a header, then the steps, then their tests.
"""

from typing import Any, NamedTuple

import numpy as np

from relmine.kernels import hot_subkernel, inlined, kernel
from relmine.search.bits import ONE, ZERO, Array, int64, mix, pointer, seek
from relmine.search.index import (
    EQUAL_EDGES,
    IN,
    LOOP,
    ODD_CYCLE,
    OUT,
    PARALLEL_EDGES,
    SIGNED_ARCS,
    Kinds,
    kind_code,
)
from relmine.search.patterns import EDGES, NOBODY, NODES, SOURCE, TARGET, TESTS, TYPE, label_hash
from relmine.search.vocabulary import Flags

WIDTH = 8
# The header.
STEPS, CORE_STEPS, COUNTED_STEP, NODE_COUNT, TRAITS, ORDERED, ROOTED, START_TYPE = range(WIDTH)
# Step s begins at (s + 1) * WIDTH, with:
(
    FROM,  # the step that placed the near end
    KIND,  # the arc's kind, shifted as in the index
    SIGNATURE,  # of the far end
    BACK,  # the step that placed the far end, or NOBODY if this one does
    CHECKS,  # where its tests begin in the plan, ended by 0; or 0 if it has no test, AFTER or PARALLEL
    AFTER,  # an interchangeable earlier step, which must take the lower node (or edge, if parallel), or 0
    PARALLEL,  # the other steps between the same two nodes
    BLAME,  # the steps that decide its choices
) = range(WIDTH)

_IMPOSSIBLE = 1 << 40
_kind_code = inlined(kind_code)


class _Notes(NamedTuple):
    """By node, or by edge, of the pattern in hand."""

    degrees: Array
    signatures: Array
    shares: Array
    distances: Array
    steps: Array  # by element
    kinds: Array  # by edge and end
    parities: Array  # by step
    trees: Array
    hanging: Array  # by step


def make_plans(patterns: Array, marks: Array, kinds: Kinds, flags: Flags, *, rooted: bool) -> Array:
    """`marks` holds each pattern's anchor and counted node, or NOBODY."""
    count, rows, columns = patterns.shape
    plans = np.zeros((count, rows * (WIDTH + columns)), np.int64)
    plans[:, ROOTED] = rooted
    notes = _Notes(*np.zeros((7, 2 * rows), np.int64), *np.zeros((2, rows), np.uint64))._replace(
        shares=np.zeros(rows)
    )
    _make_plans(patterns, marks, kinds, flags, notes, plans)
    return plans


@kernel
def _make_plans(
    patterns: Array, marks: Array, kinds: Kinds, flags: Flags, notes: _Notes, plans: Array
) -> None:
    for number in range(len(patterns)):
        pattern, plan = patterns[number], plans[number]
        start, counted = int64(marks[number, 0]), int64(marks[number, 1])
        if not _survey(pattern, kinds, flags, notes):
            plan[NODE_COUNT] = _IMPOSSIBLE
            continue
        if plan[ROOTED]:
            start = int64(0)
        elif start == NOBODY:
            start = _rarest_node(pattern, kinds, notes)
        _measure_distances(pattern, counted, notes)
        _order_steps(pattern, start, counted, notes, plan)
        _hash_hanging_trees(pattern, start, counted, kinds.directed, notes)
        _add_checks(pattern, flags, notes, plan)


@hot_subkernel
def _survey(pattern: Array, kinds: Kinds, flags: Flags, notes: _Notes) -> bool:
    """Find each arc's kind, and each node's degree, signature and rarity. False if the bags lack a kind."""
    nodes, edges = pattern[-1, NODES], pattern[-1, EDGES]
    for element in range(nodes + edges):
        if pattern[element, TYPE] < 0:
            return False
    for arc in range(2 * edges):
        row, end = nodes + arc // 2, arc % 2
        near, far = pattern[row, end], pattern[row, 1 - end]
        way = LOOP if near == far else IN if end and kinds.directed else OUT
        types = int64(pattern[near, TYPE]), pattern[row, TYPE], way, pattern[far, TYPE]
        code = _kind_code(*types, kinds.node_type_count, kinds.edge_type_count)
        kind = notes.kinds[arc] = seek(pointer(kinds.codes), 0, len(kinds.codes), code)
        if kind == len(kinds.codes) or kinds.codes[kind] != code:
            return False
    for node in range(nodes):
        degree, signature, share = 0, 0, 1.0
        for column in range(TESTS, pattern.shape[1]):
            if pattern[node, column] >= 0:
                share *= flags.shares[pattern[node, column]]
        for arc in range(2 * edges):
            row = nodes + arc // 2
            if pattern[row, arc % 2] != node:
                continue
            degree += 1
            kind, earlier = notes.kinds[arc], 0
            for other in range(arc):
                earlier += pattern[nodes + other // 2, other % 2] == node and notes.kinds[other] == kind
            if pattern[row, SOURCE] == pattern[row, TARGET]:
                earlier //= 2  # the index holds a loop once
            if earlier < SIGNED_ARCS:
                signature |= kinds.bits[kind, earlier]
                among = kinds.holders[kind, earlier - 1] if earlier else kinds.type_sizes[pattern[node, TYPE]]
                share *= kinds.holders[kind, earlier] / max(among, 1)
        notes.degrees[node], notes.signatures[node], notes.shares[node] = degree, signature, share
    return True


@hot_subkernel
def _rarest_node(pattern: Array, kinds: Kinds, notes: _Notes) -> Any:
    rarest, fewest = 0, np.inf
    for node in range(pattern[-1, NODES]):
        expected = notes.shares[node] * kinds.type_sizes[pattern[node, TYPE]]
        if expected < fewest and (notes.degrees[node] > 1 or pattern[-1, EDGES] < 2):
            rarest, fewest = node, expected
    return rarest


@hot_subkernel
def _measure_distances(pattern: Array, counted: Any, notes: _Notes) -> None:
    nodes = pattern[-1, NODES]
    for node in range(nodes):
        notes.distances[node] = 0 if node == counted else nodes
    for _ in range(0 if counted == NOBODY else nodes):
        for arc in range(2 * pattern[-1, EDGES]):
            near, far = pattern[nodes + arc // 2, arc % 2], pattern[nodes + arc // 2, 1 - arc % 2]
            notes.distances[far] = min(notes.distances[far], notes.distances[near] + 1)


@hot_subkernel
def _order_steps(pattern: Array, start: Any, counted: Any, notes: _Notes, plan: Array) -> None:
    """Close a cycle as soon as possible. Else head for the counted node, and else for a rare one."""
    nodes, edges, steps = pattern[-1, NODES], pattern[-1, EDGES], notes.steps
    for element in range(nodes + edges):
        steps[element] = NOBODY
    steps[start] = notes.parities[0] = 0
    plan[STEPS], plan[CORE_STEPS], plan[NODE_COUNT] = edges + 1, 1, nodes
    plan[START_TYPE], plan[WIDTH + SIGNATURE] = pattern[start, TYPE], notes.signatures[start]
    for step in range(1, edges + 1):
        chosen, least = 0, np.inf
        for arc in range(2 * edges):
            row = nodes + arc // 2
            near, far = pattern[row, arc % 2], pattern[row, 1 - arc % 2]
            if steps[row] != NOBODY or steps[near] == NOBODY:
                continue
            cost = min(notes.shares[far], 1.0) - steps[near] * 1e-6
            if steps[far] != NOBODY:
                cost = -1000.0 - steps[near]
            elif notes.degrees[far] == 1 and far != counted:
                cost += 1000
            elif counted != NOBODY and steps[counted] == NOBODY:
                cost += 2 * notes.distances[far]
            else:
                for other in range(2 * edges):
                    beside = nodes + other // 2
                    if pattern[beside, other % 2] == far and steps[pattern[beside, 1 - other % 2]] != NOBODY:
                        cost -= 2
            if cost < least:
                chosen, least = arc, cost
        row, at = nodes + chosen // 2, (step + 1) * WIDTH
        near, far = pattern[row, chosen % 2], pattern[row, 1 - chosen % 2]
        steps[row] = step
        plan[at + FROM], plan[at + BACK], plan[at + KIND] = steps[near], steps[far], notes.kinds[chosen] << 32
        plan[at + BLAME] = 1 | 1 << steps[near] | 1 << max(steps[far], 0)
        notes.parities[step] = 1 - notes.parities[steps[near]]
        if steps[far] == NOBODY:
            steps[far], plan[at + SIGNATURE] = step, notes.signatures[far]
        elif notes.parities[steps[far]] != notes.parities[step]:
            plan[TRAITS] |= ODD_CYCLE
        if notes.degrees[far] > 1 or far == counted:
            plan[CORE_STEPS] = step + 1
    plan[COUNTED_STEP] = 0 if counted == NOBODY else steps[counted]


@hot_subkernel
def _hash_hanging_trees(pattern: Array, start: Any, counted: Any, directed: bool, notes: _Notes) -> None:
    """Peel the leaves off, last step first. Two equal trees that hang from one node are interchangeable."""
    nodes, edges = pattern[-1, NODES], pattern[-1, EDGES]
    for node in range(nodes):
        notes.trees[node] = label_hash(pattern, node)
    for step in range(edges, 0, -1):
        notes.hanging[step] = ZERO
        for arc in range(2 * edges):
            row = nodes + arc // 2
            near, far = pattern[row, arc % 2], pattern[row, 1 - arc % 2]
            placed_here = notes.steps[row] == step and notes.steps[far] == step
            if placed_here and notes.degrees[far] == 1 and far != start and far != counted:
                tree = mix(mix(notes.trees[far], label_hash(pattern, row)), directed * (arc % 2)) | ONE
                notes.hanging[step] = tree
                notes.trees[near] += tree
                notes.degrees[near] -= 1


@hot_subkernel
def _add_checks(pattern: Array, flags: Flags, notes: _Notes, plan: Array) -> None:
    nodes, edges, steps = pattern[-1, NODES], pattern[-1, EDGES], notes.steps
    for row in range(nodes, nodes + edges):
        step, at = steps[row], (steps[row] + 1) * WIDTH
        source, target = pattern[row, SOURCE], pattern[row, TARGET]
        for other_row in range(nodes, nodes + edges):
            other = steps[other_row]
            other_at = (other + 1) * WIDTH
            ends = pattern[other_row, SOURCE], pattern[other_row, TARGET]
            same_way = plan[at + FROM] == plan[other_at + FROM] and plan[at + KIND] == plan[other_at + KIND]
            if other != step and ((source, target) == ends or (target, source) == ends):
                plan[at + PARALLEL] |= 1 << other
                same_kind = (
                    notes.kinds[2 * (row - nodes)]
                    == notes.kinds[2 * (other_row - nodes) + (ends[0] != source)]
                )
                plan[TRAITS] |= PARALLEL_EDGES | EQUAL_EDGES * same_kind
                alike = same_way and label_hash(pattern, row) == label_hash(pattern, other_row)
            else:
                alike = (
                    same_way
                    and step < plan[CORE_STEPS]
                    and ZERO != notes.hanging[step] == notes.hanging[other]
                )
            if alike and plan[at + AFTER] < other < step:
                plan[at + AFTER], plan[ORDERED] = other, 1
        plan[at + BLAME] |= 1 << plan[at + AFTER]
    end = (edges + 2) * WIDTH
    for step in range(edges + 1):
        at, first = (step + 1) * WIDTH, end
        for element in range(nodes + edges):
            for column in range(TESTS, pattern.shape[1]):
                if steps[element] == step and pattern[element, column] >= 0:
                    plan[end] = flags.places[pattern[element, column]]
                    end += 1
        if end > first or plan[at + AFTER] or plan[at + PARALLEL] or 0 < step == plan[COUNTED_STEP]:
            plan[at + CHECKS] = first
            end += 1
