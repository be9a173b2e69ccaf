"""The candidates of the next level: each living pattern with one more leg, which is an edge or a test.

A pattern remembers its links: the patterns of the level before that it grew from. It takes a leg only if each
of those took the same leg and lived, since otherwise the candidate would hold a dead pattern.

A leg is one integer: the pattern's number, a near element, a far one, and a label. The far one is NEW with an
arc's kind as the label, TEST with a test's number, and otherwise the target of an edge, with the edge's type.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from relmine.contract.search import Space
from relmine.kernels import hot_subkernel, inlined, kernel
from relmine.search.bits import Array, int64, pointer, seek
from relmine.search.canonical import Canon, canonical_code
from relmine.search.index import IN, LOOP, Kinds, kind_code, kind_fields
from relmine.search.patterns import EDGES, NOBODY, NODES, PAID, SOURCE, TARGET, TESTS, TYPE
from relmine.search.vocabulary import Test

NEW, TEST = 62, 63
PATTERN_SHIFT, _NEAR_SHIFT, _FAR_SHIFT = 38, 32, 26
MOST_PATTERNS = 1 << 63 - PATTERN_SHIFT
# A symmetric pattern has many links, and more of them prune little more.
_LINKS_ASKED = 10


class Rules(NamedTuple):
    """What may be added to a pattern."""

    max_edges: int
    max_conditions: int
    rooted: bool
    # Ranges of kinds by node type, and of tests by node type and then by edge type.
    kind_starts: Array
    test_starts: Array
    test_groups: Array
    test_costs: Array


class Links(NamedTuple):
    starts: Array  # by pattern
    parents: Array
    # By link and element: the same element in the parent, or NOBODY.
    origins: Array
    # The legs by which the parents led to living patterns, ascending, and their ranges by parent.
    living_legs: Array
    leg_starts: Array


def make_rules(space: Space, kinds: Kinds, tests: Sequence[Test]) -> Rules:
    counts = kinds.node_type_count, kinds.edge_type_count
    test_types = np.array([test.type + test.on_edge * counts[0] for test in tests], np.int64)
    return Rules(
        space.max_edges,
        space.max_conditions,
        space.rooted,
        np.searchsorted(kinds.codes, kind_code(np.arange(counts[0] + 1), 0, 0, 0, *counts)),
        np.searchsorted(test_types, np.arange(sum(counts) + 1)),
        np.array([test.group for test in tests], np.int64),
        np.array([not test.free for test in tests], np.int64),
    )


@kernel
def list_legs(patterns: Array, chosen: Array, links: Links, rules: Rules, kinds: Kinds, legs: Array) -> int:
    """Return how many legs the chosen patterns have, and write as many as `legs` holds."""
    count = 0
    for number in chosen:
        pattern = patterns[number]
        nodes, edges = int64(pattern[-1, NODES]), int64(pattern[-1, EDGES])
        for near in range(nodes if edges < rules.max_edges else 0):
            for kind in range(
                rules.kind_starts[pattern[near, TYPE]], rules.kind_starts[pattern[near, TYPE] + 1]
            ):
                edge_type, way, far_type = kind_fields(kinds, kind)
                if way == LOOP:
                    count = _offer(number, near, near, edge_type, links, kinds.directed, legs, count)
                    continue
                # A rooted part is one branch.
                if near or nodes == 1 or not rules.rooted:
                    count = _offer(number, near, int64(NEW), kind, links, kinds.directed, legs, count)
                for far in range(near + 1, nodes):
                    if pattern[far, TYPE] == far_type:
                        source, target = (far, near) if way == IN else (near, far)
                        count = _offer(number, source, target, edge_type, links, kinds.directed, legs, count)
        for element in range(nodes + edges):
            type_ = pattern[element, TYPE] + (element >= nodes) * kinds.node_type_count
            for test in range(rules.test_starts[type_], rules.test_starts[type_ + 1]):
                allowed = pattern[-1, PAID] + rules.test_costs[test] <= rules.max_conditions
                for column in range(TESTS, pattern.shape[1]):
                    held = pattern[element, column]
                    allowed &= held < 0 or rules.test_groups[held] != rules.test_groups[test]
                if allowed:
                    count = _offer(number, element, int64(TEST), test, links, kinds.directed, legs, count)
    return count


@hot_subkernel
def _offer(
    number: int, near: Any, far: Any, label: int, links: Links, directed: bool, legs: Array, count: int
) -> int:
    first = links.starts[number]
    for link in range(first, min(links.starts[number + 1], first + _LINKS_ASKED)):
        near_origin = int64(links.origins[link, near])
        far_origin = far if far >= NEW else int64(links.origins[link, far])
        if near_origin != NOBODY and far_origin != NOBODY:
            parent = links.parents[link]
            leg = _leg(parent, near_origin, far_origin, label, directed)
            last = links.leg_starts[parent + 1]
            position = seek(pointer(links.living_legs), links.leg_starts[parent], last, leg)
            if position == last or links.living_legs[position] != leg:
                return count
    if count < len(legs):
        legs[count] = _leg(number, near, far, label, directed)
    return count + 1


@inlined
def _leg(number: int, near: Any, far: Any, label: int, directed: bool) -> Any:
    if not directed and near > far:
        near, far = far, near
    return number << PATTERN_SHIFT | near << _NEAR_SHIFT | far << _FAR_SHIFT | label


@kernel
def apply_legs(
    patterns: Array, legs: Array, rules: Rules, kinds: Kinds, canon: Canon, grown: tuple[Array, Array, Array]
) -> None:
    """For each leg, write the grown pattern in its canonical numbering, its code and its origins."""
    children, codes, origins = grown
    draft = children[-1]  # a spare
    for number in range(len(legs)):
        pattern, child = patterns[legs[number] >> PATTERN_SHIFT], children[number]
        added_nodes = _draft(pattern, legs[number], rules, kinds, draft)
        root = int64(0 if rules.rooted else NOBODY)
        codes[number] = canonical_code(draft, root, int64(NOBODY), kinds.directed, canon)
        nodes, old_nodes = draft[-1, NODES], pattern[-1, NODES]
        for column in range(PAID + 1):
            child[-1, column] = draft[-1, column]
        for element in range(nodes + draft[-1, EDGES]):
            rank = canon.ranks[element]
            for column in range(TYPE, draft.shape[1]):
                child[rank, column] = draft[element, column]
            if element < nodes:
                origins[number, rank] = element if element < old_nodes else NOBODY
            else:
                child[rank, SOURCE] = canon.ranks[draft[element, SOURCE]]
                child[rank, TARGET] = canon.ranks[draft[element, TARGET]]
                origins[number, rank] = (
                    element - added_nodes if element - nodes < pattern[-1, EDGES] else NOBODY
                )


@hot_subkernel
def _draft(pattern: Array, leg: int, rules: Rules, kinds: Kinds, draft: Array) -> int:
    """Write the pattern with the leg added, and return how many nodes that adds."""
    near, far, label = leg >> _NEAR_SHIFT & 63, leg >> _FAR_SHIFT & 63, leg & (1 << _FAR_SHIFT) - 1
    nodes, edges = int64(pattern[-1, NODES]), pattern[-1, EDGES]
    added_nodes = int(far == NEW)
    for row in range(len(draft)):
        for column in range(draft.shape[1]):
            draft[row, column] = -1
    for element in range(nodes + edges):
        for column in range(draft.shape[1]):
            draft[element + (element >= nodes) * added_nodes, column] = pattern[element, column]
    draft[-1, NODES], draft[-1, EDGES] = nodes + added_nodes, edges + (far != TEST)
    draft[-1, PAID] = pattern[-1, PAID] + (rules.test_costs[label] if far == TEST else 0)
    if far == TEST:
        for column in range(TESTS, draft.shape[1]):
            if label >= 0 and not 0 <= draft[near, column] < label:
                draft[near, column], label = label, draft[near, column]
        return 0
    if far == NEW:
        label, way, draft[nodes, TYPE] = kind_fields(kinds, label)
        near, far = (nodes, near) if way == IN else (near, nodes)
    row = nodes + added_nodes + edges
    draft[row, SOURCE], draft[row, TARGET], draft[row, TYPE] = near, far, label
    return added_nodes
