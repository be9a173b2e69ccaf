"""The maximum common subgraph of two graphs, by branch and bound.

A common subgraph is a one-to-one map of some left nodes to right nodes. It earns each node that it maps,
and each edge whose ends it maps to those of a like edge. It need be neither connected nor induced.

The search fixes the image of one left node at a time. For the nodes still free it solves an assignment
problem, in which a link to a fixed node counts for just what it would earn, and a link between two free
nodes counts half at each end, as if it found its best partner. No map earns more, so the optimum is a bound;
and the assignment is itself a map, so it is a candidate. Once no link joins two free nodes the two agree.
Thus the leaves of a hub, which could be ordered in countless ways, are never branched on.

Gains and bounds are doubled, so that half a link is a whole number.
"""

from typing import Any, NamedTuple

import numpy as np

from relmine.bags.bagset import Ints, Mask
from relmine.degree.assignment import NOWHERE, Assignment, assign, make_assignment
from relmine.degree.graphs import UNIT, Graphs
from relmine.degree.weights import Likeness, Pair, make_pair, weigh
from relmine.kernels import hot_subkernel, kernel
from relmine.progress import Progress

_FREE = -2
_TRIED = -1

# Effort is counted in pairs of nodes or arcs looked at. A call returns after this much, to see a cancel.
EFFORT_OF_A_CALL = 30_000_000


class _Search(NamedTuple):
    images: Ints  # for each left node: a right node, NOWHERE or _FREE
    taken: Ints  # for each right node, whether it is an image
    overrated: Ints  # for each left node, whether the bound gave it more than the assignment earns
    twins: Ints  # for each right node, a hash that is equal for interchangeable nodes
    branched: Ints  # for each depth, its left node
    bounds: Ints  # [depth, right node or, last, none]: the bound on that choice, or _TRIED


class Room(NamedTuple):
    """The working memory of one thread."""

    pair: Pair
    bundle: Assignment
    problem: Assignment
    search: _Search


def make_room(left: Graphs, ones: Ints, right: Graphs, others: Ints) -> Room:
    """Enough to compare any of these left graphs with any of these right ones."""
    height, width = int(left.node_counts[ones].max(initial=0)), int(right.node_counts[others].max(initial=0))
    arcs = int(left.arc_counts[ones].max(initial=0)), int(right.arc_counts[others].max(initial=0))
    shapes = height, width, height, width, height, (height, width + 1)
    return Room(
        make_pair(height, arcs[0], width, arcs[1]),
        make_assignment(left.most_parallel, right.most_parallel),
        make_assignment(height, width),
        _Search(*(np.empty(shape, np.int64) for shape in shapes)),
    )


def common_sizes(
    left: Graphs,
    right: Graphs,
    likeness: Likeness,
    pairs: tuple[Ints, Ints],
    at_most: Ints,
    effort: int,
    progress: Progress,
) -> tuple[Ints, Mask]:
    """`common_size` for each pair of a left and a right graph, and whether it is proven."""
    ones, others, ceilings = (np.ascontiguousarray(each, np.int64) for each in (*pairs, at_most))
    sizes, proven = np.zeros(len(ones), np.int64), np.ones(len(ones), bool)
    room = make_room(left, ones, right, others)
    done = 0
    while done < len(ones):
        progress.check()
        rest = ones[done:], others[done:], sizes[done:], ceilings[done:], proven[done:]
        done += _solve_pairs(left, right, likeness, *rest, effort, room)
    return sizes, proven


@kernel
def _solve_pairs(
    left: Graphs,
    right: Graphs,
    likeness: Likeness,
    ones: Ints,
    others: Ints,
    sizes: Ints,
    ceilings: Ints,
    proven: Mask,
    effort: int,
    room: Room,
) -> int:
    spent = 0
    for place in range(len(ones)):
        if spent > EFFORT_OF_A_CALL:
            return place
        limits = sizes[place], ceilings[place], effort
        sizes[place], proven[place], cost = common_size(
            left, ones[place], right, others[place], likeness, limits, room
        )
        spent += cost
    return len(ones)


@hot_subkernel
def common_size(
    left: Graphs,
    one: int,
    right: Graphs,
    other: int,
    likeness: Likeness,
    limits: tuple[int, int, int],
    room: Room,
) -> tuple[int, bool, int]:
    """The size in UNITs of two graphs' largest common subgraph, whether it is proven, and the effort spent.

    A size that cannot beat `at_least` comes back as that, and one that reaches `at_most` ends the search.
    Once `effort` is spent, the size is that of the best common subgraph found.
    """
    at_least, at_most, effort = limits
    if at_least >= at_most:
        return at_least, True, 0
    # A part's elements match wholly or not at all, so a better map is better by a whole unit.
    step = UNIT if likeness.passes.shape[0] else 1
    height, width = weigh(left, one, right, other, likeness, room.pair, room.bundle)
    size, proven, cost = _solve(
        room.pair, room.problem, room.search, height, width, at_least, at_most, step, effort
    )
    return size, proven, cost + 100


@hot_subkernel
def _solve(
    pair: Pair,
    problem: Assignment,
    search: _Search,
    height: int,
    width: int,
    best: int,
    ceiling: int,
    step: int,
    effort: int,
) -> tuple[int, bool, int]:
    """The best size, whether it is proven, and the effort spent."""
    images, taken, _, twins, branched, bounds = search
    _fix_forced(pair, search, height, width)
    cost = height * width + _arc_count(pair.left_arcs, 0, height) * _arc_count(pair.right_arcs, 0, width)
    depth, spent, knows_twins, last = 0, 0, False, False
    while True:
        bound = _relax(pair, problem, search, height, width) + assign(problem, height, width)
        spent += cost
        if spent == cost:
            ceiling = min(ceiling, bound // (2 * step) * step)
        if bound >= 2 * (best + step):
            best = max(best, _earned(pair, problem, search, height))
        if best >= ceiling or last:
            return best, best >= ceiling, spent

        if bound >= 2 * (best + step):
            if spent >= effort:
                # Trust the assignment for one end of each open link. The next round makes the best of it.
                _fix_open_links(pair, problem, search, height)
                last = True
                continue
            u = branched[depth] = _next_node(pair, search, height)
            # The prices say how much of the bound each choice must give up.
            bounds[depth, width] = bound - problem.row_prices[u]
            for v in range(width):
                gain = problem.gains[u, v]
                bounds[depth, v] = bounds[depth, width] - problem.column_prices[v] + gain if gain else _TRIED
            depth += 1
            choice = problem.columns[u] if problem.columns[u] != NOWHERE else width
        else:
            if not knows_twins:
                _find_twins(pair, twins, height, width)
                knows_twins = True
            while True:
                if depth == 0:
                    return best, True, spent
                u = branched[depth - 1]
                tried, images[u] = images[u], _FREE
                if tried != NOWHERE:
                    taken[tried] = 0
                choice = width
                for v in range(width):
                    if tried != NOWHERE and twins[v] == twins[tried]:
                        bounds[depth - 1, v] = _TRIED
                    if bounds[depth - 1, v] > bounds[depth - 1, choice]:
                        choice = v
                if bounds[depth - 1, choice] >= 2 * (best + step):
                    break
                depth -= 1
            if spent >= effort:
                return best, False, spent

        bounds[depth - 1, choice] = _TRIED
        images[u] = choice if choice < width else NOWHERE
        if choice < width:
            taken[choice] = 1


@hot_subkernel
def _fix_forced(pair: Pair, search: _Search, height: int, width: int) -> None:
    """Free all nodes, but for those with no match, or with one that no other node wants, as a root has."""
    nodes, images, taken, suitors = pair.nodes, search.images, search.taken, search.twins
    for v in range(width):
        taken[v] = suitors[v] = 0
    for u in range(height):
        for v in range(width):
            suitors[v] += nodes[u, v] > 0
    for u in range(height):
        matches, only = 0, 0
        for v in range(width):
            matches += nodes[u, v] > 0
            only += v if nodes[u, v] > 0 else 0
        images[u] = _FREE if matches else NOWHERE
        if matches == 1 and suitors[only] == 1:
            images[u], taken[only] = only, 1


@hot_subkernel
def _relax(pair: Pair, problem: Assignment, search: _Search, height: int, width: int) -> int:
    """Set the gains of the free nodes, and return what the fixed ones earn among themselves."""
    left_arcs, left_heads, right_arcs, right_heads, nodes, arcs = pair
    images, taken, gains = search.images, search.taken, problem.gains
    fixed = 0
    for u in range(height):
        for v in range(width):
            gains[u, v] = 0
        if images[u] >= 0:
            fixed += 2 * nodes[u, images[u]]
            for a in range(left_arcs[u], left_arcs[u + 1]):
                fixed += _link_worth(pair, a, images[u], images[left_heads[a]])
        if images[u] != _FREE:
            continue
        for v in range(width):
            if not nodes[u, v] or taken[v]:
                continue
            certain, by_left, by_right = nodes[u, v], 0, 0
            for a in range(left_arcs[u], left_arcs[u + 1]):
                image, most = images[left_heads[a]], 0
                if image == _FREE:
                    for b in range(right_arcs[v], right_arcs[v + 1]):
                        most = max(most, 0 if taken[right_heads[b]] else arcs[a, b])
                else:
                    certain += _link_worth(pair, a, v, image)
                by_left += most
            # No two links can share a partner, so the same sum from the other side is a bound too.
            if by_left:
                for b in range(right_arcs[v], right_arcs[v + 1]):
                    if not taken[right_heads[b]]:
                        most = 0
                        for a in range(left_arcs[u], left_arcs[u + 1]):
                            most = max(most, arcs[a, b] if images[left_heads[a]] == _FREE else 0)
                        by_right += most
            gains[u, v] = 2 * certain + min(by_left, by_right)
    return fixed


@hot_subkernel
def _link_worth(pair: Pair, left_arc: int, tail: int, head: int) -> int:
    """What a left arc earns when its ends are mapped to `tail` and to `head`, which may be no node."""
    if head >= 0:
        for b in range(pair.right_arcs[tail], pair.right_arcs[tail + 1]):
            if pair.right_heads[b] == head:
                worth: int = pair.arcs[left_arc, b]
                return worth
    return 0


@hot_subkernel
def _earned(pair: Pair, problem: Assignment, search: _Search, height: int) -> int:
    """The true size of the map that the fixed nodes and the assignment make together."""
    images, columns = search.images, problem.columns
    total = 0
    for u in range(height):
        search.overrated[u] = 0
        v = columns[u] if images[u] == _FREE else images[u]
        if v == NOWHERE:
            continue
        earned, to_fixed = 2 * pair.nodes[u, v], 0
        for a in range(pair.left_arcs[u], pair.left_arcs[u + 1]):
            other = pair.left_heads[a]
            worth = _link_worth(pair, a, v, columns[other] if images[other] == _FREE else images[other])
            earned += worth
            to_fixed += worth if images[other] != _FREE else 0
        search.overrated[u] = images[u] == _FREE and problem.gains[u, v] > earned + to_fixed
        total += earned
    return total // 2


@hot_subkernel
def _next_node(pair: Pair, search: _Search, height: int) -> int:
    """An end of an open link that the bound overrated: no leaf, next to a fixed node, of high degree."""
    images, overrated = search.images, search.overrated
    chosen, highest = 0, -1
    for u in range(height):
        if images[u] != _FREE:
            continue
        doubtful, attached = False, False
        for a in range(pair.left_arcs[u], pair.left_arcs[u + 1]):
            other = pair.left_heads[a]
            attached |= images[other] >= 0
            doubtful |= other != u and images[other] == _FREE and overrated[u] + overrated[other] > 0
        rank = attached * height + _arc_count(pair.left_arcs, u, u + 1)
        if doubtful and rank > highest:
            chosen, highest = u, rank
    return chosen


@hot_subkernel
def _fix_open_links(pair: Pair, problem: Assignment, search: _Search, height: int) -> None:
    """Of each link between free nodes, fix the end of higher degree where the assignment put it."""
    arcs, images = pair.left_arcs, search.images
    for u in range(height):
        for a in range(arcs[u], arcs[u + 1]):
            other = pair.left_heads[a]
            is_open = images[u] == _FREE and images[other] == _FREE
            if is_open and arcs[u + 1] - arcs[u] >= arcs[other + 1] - arcs[other]:
                images[u] = problem.columns[u]
                if images[u] != NOWHERE:
                    search.taken[images[u]] = 1


@hot_subkernel
def _find_twins(pair: Pair, twins: Ints, height: int, width: int) -> None:
    """Twins have the same neighbours and are worth the same to every left node, so one stands for all."""
    for v in range(width):
        digest = 0
        for u in range(height):
            digest = _mix(digest + pair.nodes[u, v] + 1)
            if pair.nodes[u, v]:
                for a in range(pair.left_arcs[u], pair.left_arcs[u + 1]):
                    for b in range(pair.right_arcs[v], pair.right_arcs[v + 1]):
                        if pair.arcs[a, b]:
                            digest = _mix(_mix(_mix(digest + a) + pair.right_heads[b]) + pair.arcs[a, b])
        twins[v] = digest


@hot_subkernel
def _arc_count(arcs: Ints, first_node: int, end_node: int) -> Any:
    # Signed, since Numba makes a float of a signed and an unsigned integer.
    return np.int64(arcs[end_node] - arcs[first_node])


@hot_subkernel
def _mix(value: int) -> int:
    value *= 0x2545F4914F6CDD1D
    return value ^ ((value >> 32) & 0xFFFFFFFF)
