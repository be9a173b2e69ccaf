"""Whether a pattern matches a graph, and how many objects can take its counted place.

No match is ever stored or listed. The core is placed by backtracking. Each refusal blames the steps that
caused it, and a dead end jumps back to the latest of those (Prosser's conflict-directed backjumping). The
leaves are then seated by bipartite matching, so 20 leaves among 60 cost 20 small searches, not 10^35.
"""

from typing import Any, NamedTuple

import numpy as np

from relmine.kernels import hot_subkernel, inlined
from relmine.search.bits import ONE, ZERO, Array, int64, leading_zeros, pointer, seek, trailing_zeros
from relmine.search.index import FAR_NODE, Index
from relmine.search.patterns import MOST_EDGES, NOBODY
from relmine.search.plan import (
    AFTER,
    BACK,
    BLAME,
    CHECKS,
    CORE_STEPS,
    COUNTED_STEP,
    FROM,
    KIND,
    NODE_COUNT,
    ORDERED,
    PARALLEL,
    ROOTED,
    SIGNATURE,
    START_TYPE,
    STEPS,
    TRAITS,
    WIDTH,
)
from relmine.search.twins import Twins
from relmine.search.vocabulary import OFFSET_SHIFT, ON_EDGE

UNCAPPED = 1 << 30

# Where the lists by step begin in the workspace's state, and a number that each start gets.
_NODE, _ARC, _BLAME, _WANTED_BY, STAMP = (place * (MOST_EDGES + 2) for place in range(5))


class Graphs(NamedTuple):
    index: Index  # type: ignore[assignment]
    flags: Array
    twins: Twins


class Workspace(NamedTuple):
    """For one thread."""

    state: Array
    # By node of the graph in hand: the step that holds it, as a mask; and the last start that counted it.
    holders: Array
    counted_by: Array
    # Once this is set, the matcher returns at once, and its answers mean nothing.
    stop: Array


def new_workspace(largest_graph: int, stop: Array) -> Workspace:
    holders, counted_by = np.zeros((2, largest_graph), np.int64)
    return Workspace(np.zeros(STAMP + 1, np.int64), holders, counted_by, stop)


@hot_subkernel
def match_words(
    graphs: Graphs,
    plan: Array,
    slots: Array,
    cover: Array,
    words: tuple[int, int],
    cap: int,
    counts: Array,
    workspace: Workspace,
) -> None:
    """Try the graph in each slot whose bit is set in these words of `cover`, and clear it if it fails.

    `counts` gets the most objects that one anchor has in the counted place, up to `cap`.
    """
    for word in range(words[0], words[1]):
        waiting = kept = cover[word]
        while waiting and not workspace.stop[0]:
            bit = trailing_zeros(waiting)
            waiting &= waiting - ONE
            found = _match_graph(
                graphs, pointer(plan), int64(pointer(slots)[64 * word + bit]), cap, workspace
            )
            pointer(counts)[64 * word + bit] = found
            kept ^= np.uint64(found == 0) << np.uint64(bit)
        cover[word] = kept


@inlined
def _match_graph(graphs: Graphs, plan: Any, graph: Any, cap: int, workspace: Workspace) -> int:
    index = graphs.index
    base, last = pointer(index.graph_nodes)[graph], pointer(index.graph_nodes)[graph + 1]
    if last - base < plan[NODE_COUNT] or plan[TRAITS] & ~pointer(index.traits)[graph]:
        return 0
    first, cap = base, max(min(cap, last - base - 1), 1)
    if plan[ROOTED]:
        first = int64(pointer(index.roots)[graph])
        last = first + 1
    types, signatures, starts = (
        pointer(index.node_types),
        pointer(index.signatures),
        pointer(index.arc_starts),
    )
    twinned = pointer(graphs.twins.in_graph)[graph] != 0
    type_, signature = plan[START_TYPE], plan[WIDTH + SIGNATURE]
    most = 0
    while first < last:
        # Sifting 64 nodes without a branch is quicker than guessing wrong on a few of them.
        likely = ZERO
        for offset in range(min(last - first, 64)):
            fits = (types[first + offset] == type_) & (signatures[first + offset] & signature == signature)
            likely |= np.uint64(fits) << np.uint64(offset)
        while likely:
            start = first + trailing_zeros(likely)
            likely &= likely - ONE
            if twinned and pointer(graphs.twins.to_previous)[start]:
                continue
            if plan[COUNTED_STEP] == 1 and int64(starts[start + 1] - starts[start]) <= most:
                continue
            if _passes_tests(graphs, plan, plan[WIDTH + CHECKS], start, 0):
                most = max(most, _match_from(graphs, plan, base, start, twinned, cap, workspace))
                if most >= cap:
                    return cap
        first += 64
    return most


@inlined
def _match_from(
    graphs: Graphs, plan: Any, base: Any, start: Any, twinned: bool, cap: int, workspace: Workspace
) -> int:
    arcs, starts = pointer(graphs.index.arcs), pointer(graphs.index.arc_starts)
    signatures = pointer(graphs.index.signatures)
    state, holders = pointer(workspace.state), pointer(workspace.holders)
    state[_NODE], holders[start - base] = start, 1
    state[STAMP] += 1
    core, counted = plan[CORE_STEPS], plan[COUNTED_STEP]
    step, resumed, found = 1, False, 0
    while True:
        if step == core:
            blame = _seat_leaves(graphs, plan, base, workspace)
            if not blame:
                found += _count(graphs.twins, base, state[_NODE + counted], workspace) if counted else cap
                blame = 1 if found >= cap else 1 | 1 << counted
        else:
            at = (step + 1) * WIDTH
            near, back = state[_NODE + plan[at + FROM]], plan[at + BACK]
            low = plan[at + KIND] + (0 if back == NOBODY else state[_NODE + back])
            high = low + (1 << 32 if back == NOBODY else 1)
            end = int64(starts[near + 1])
            if resumed:
                arc, blame = state[_ARC + step] + 1, state[_BLAME + step]
                # Another edge to the same node changes nothing, unless the pattern has parallel edges too.
                while arc < end and arcs[arc] == arcs[arc - 1] and not plan[at + PARALLEL]:
                    arc += 1
            else:
                arc, blame = seek(arcs, int64(starts[near]), end, low), plan[at + BLAME]
            refusal, far = 1, 0
            while refusal and arc < end and arcs[arc] < high:
                far = arcs[arc] & FAR_NODE
                refusal = holders[far - base] if back == NOBODY else 0
                if signatures[far] & plan[at + SIGNATURE] != plan[at + SIGNATURE]:
                    refusal = 1
                if not refusal and (twinned or plan[at + CHECKS]):
                    refusal = _refusal(graphs, plan, step, base, arc, workspace)
                blame |= refusal
                arc += 1
            if not refusal:
                state[_NODE + step], state[_ARC + step], state[_BLAME + step] = far, arc - 1, blame
                holders[far - base] |= (back == NOBODY) << step
                step, resumed = step + 1, False
                continue
        culprit = 0 if pointer(workspace.stop)[0] else 63 - leading_zeros(blame)
        while step > culprit:
            step -= 1
            holders[state[_NODE + step] - base] &= ~(1 << step)
        if not culprit:
            return found
        state[_BLAME + step] |= blame ^ 1 << step
        resumed = True


@inlined
def _refusal(graphs: Graphs, plan: Any, step: int, base: Any, arc: Any, workspace: Workspace) -> int:
    """The steps to blame if this one cannot take the arc, and else 0. Step 0 stands in where none is."""
    state, edges, at = pointer(workspace.state), pointer(graphs.index.arc_edges), (step + 1) * WIDTH
    far = pointer(graphs.index.arcs)[arc] & FAR_NODE
    if not _passes_tests(graphs, plan, plan[at + CHECKS], far, arc):
        return 1
    after, parallel = plan[at + AFTER], plan[at + PARALLEL] & (1 << step) - 1
    if after and (edges[arc] < edges[state[_ARC + after]] if parallel else far < state[_NODE + after]):
        return 1
    while parallel:
        other = trailing_zeros(parallel)
        parallel &= parallel - 1
        if edges[state[_ARC + other]] == edges[arc]:
            return int(1 << other)
    if plan[at + BACK] != NOBODY:
        return 0
    first_twin = far - pointer(graphs.twins.to_first)[far]
    if step == plan[COUNTED_STEP] and pointer(workspace.counted_by)[first_twin - base] == state[STAMP]:
        return 1
    if (
        first_twin != far
        and not pointer(workspace.holders)[far - pointer(graphs.twins.to_previous)[far] - base]
    ):
        # Its free twin has failed here already. That proves less if the twin was only out of order.
        return (1 << step) - 1 if plan[ORDERED] else 1
    return 0


@inlined
def _passes_tests(graphs: Graphs, plan: Any, check: Any, node: Any, arc: Any) -> bool:
    while check and plan[check]:
        element = pointer(graphs.index.arc_edges)[arc] if plan[check] & ON_EDGE else node
        if not pointer(graphs.flags)[(plan[check] >> OFFSET_SHIFT) + element] & plan[check]:
            return False
        check += 1
    return True


@inlined
def _count(twins: Twins, base: Any, node: Any, workspace: Workspace) -> int:
    """Count a node together with its twins, the anchor aside."""
    state = pointer(workspace.state)
    first = node - pointer(twins.to_first)[node]
    pointer(workspace.counted_by)[first - base] = state[STAMP]
    return int(pointer(twins.others)[first] + (first != state[_NODE]))


@inlined
def _seat_leaves(graphs: Graphs, plan: Any, base: Any, workspace: Workspace) -> int:
    """0 if every leaf can have a node of its own, and else the steps to blame."""
    state, holders = pointer(workspace.state), pointer(workspace.holders)
    leaf, blame = plan[CORE_STEPS], 0
    while leaf < plan[STEPS] and not blame:
        blame = _seat(graphs, plan, base, leaf, workspace)
        leaf += not blame
    for seated in range(plan[CORE_STEPS], leaf):
        holders[state[_NODE + seated] - base] = 0
    return blame


@inlined
def _seat(graphs: Graphs, plan: Any, base: Any, leaf: Any, workspace: Workspace) -> int:
    """Find a free node for the leaf, or a chain of seated leaves that can each move along to make room."""
    arcs, starts = pointer(graphs.index.arcs), pointer(graphs.index.arc_starts)
    state, holders = pointer(workspace.state), pointer(workspace.holders)
    in_core = (1 << plan[CORE_STEPS]) - 1
    waiting = asked = 1 << leaf
    blame = 0
    while waiting:
        mover = trailing_zeros(waiting)
        waiting &= waiting - 1
        at = (mover + 1) * WIDTH
        near = state[_NODE + plan[at + FROM]]
        blame |= plan[at + BLAME]
        end = int64(starts[near + 1])
        for arc in range(seek(arcs, int64(starts[near]), end, plan[at + KIND]), end):
            far = arcs[arc] - plan[at + KIND]
            if far > FAR_NODE:
                break
            if not _passes_tests(graphs, plan, plan[at + CHECKS], far, arc):
                continue
            holder = holders[far - base]
            if not holder:
                while True:
                    holders[far - base] = 1 << mover
                    state[_NODE + mover], far = far, state[_NODE + mover]
                    if mover == leaf:
                        return 0
                    mover = state[_WANTED_BY + mover]
            blame |= holder & in_core
            if holder & ~(in_core | asked):
                state[_WANTED_BY + trailing_zeros(holder)] = mover
                waiting, asked = waiting | holder, asked | holder
    return blame
