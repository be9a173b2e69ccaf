"""Testing given structures against bags. Types, attributes and values go by name."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from relmine.bags.bagset import BagSet, Ints, Mask
from relmine.errors import InputError
from relmine.kernels import kernel
from relmine.progress import Progress
from relmine.search.bits import Array, int64
from relmine.search.budget import Budget
from relmine.search.index import build_index, largest_graph
from relmine.search.matcher import STAMP, UNCAPPED, Graphs, Workspace, match_words, new_workspace
from relmine.search.patterns import MOST_EDGES, NOBODY, encode_parts
from relmine.search.plan import ROOTED, make_plans
from relmine.search.twins import find_twins
from relmine.search.vocabulary import flag_elements
from relmine.structures import Part, Structure

_PAIRS_IN_A_TASK = 1 << 18


class Matcher:
    """Indexes the bags once. Any thread may use it. Cancelling the progress raises CancelledError."""

    def __init__(self, bags: BagSet, progress: Progress | None = None, threads: int | None = 1) -> None:
        self.bags = bags
        self._progress = progress or Progress()
        self._threads = threads
        self._index, self._kinds = build_index(bags)
        self._largest = largest_graph(self._index)

    def covers(self, structures: Sequence[Structure]) -> Mask:
        """By structure and bag: whether one of the bag's graphs matches all the parts."""
        parts = list(dict.fromkeys(part for structure in structures for part in structure))
        matched = dict(zip(parts, self._run(parts, keep_counts=False), strict=True))
        covers = np.zeros((len(structures), len(self.bags)), np.bool_)
        graph_bags = self.bags.graph_bags
        for cover, structure in zip(covers, structures, strict=True):
            cover[graph_bags[np.all([matched[part] for part in structure], axis=0)]] = True
        return covers

    def part_counts(self, parts: Sequence[Part]) -> Ints:
        """By part and graph: how many objects take the counted place, up to `at_least`; else 0 or 1."""
        return self._run(parts, keep_counts=True)

    def matched_nodes(self, structure: Structure, bag: int) -> list[list[list[int]]] | None:
        """By part and place: the nodes that can take it, in the first graph of the bag that matches.

        The anchor of an unrooted part is fixed at the first node that will do.
        """
        alone = self if len(self.bags) == 1 else Matcher(self.bags.take(np.array([bag])), self._progress)
        needed = np.array([[part.at_least] for part in structure])
        matching = np.flatnonzero((alone.part_counts(structure) >= needed).all(axis=0))
        if not len(matching):
            return None
        first_node = self.bags.graph_nodes[self.bags.bag_graphs[bag]]
        places = [alone._places(part, int(matching[0])) for part in structure]
        return [[(nodes + first_node).tolist() for nodes in part] for part in places]

    def _places(self, part: Part, graph: int) -> list[Array]:
        others = [node for node in range(len(part.nodes)) if node != part.anchor]
        graphs, plans = self._prepare(
            [part, *(replace(part, counted=node) for node in others)], anchored=True
        )
        workspace = new_workspace(self._largest, np.zeros(1, np.int8))
        slots = np.array([graph], np.int32)

        def run(plan: Array, cap: int) -> None:
            _match_parts(graphs, plan[None], np.array([cap]), slots, np.zeros((1, 1), np.int32), workspace)

        run(plans[0], part.at_least)
        anchor = workspace.state[0]
        # From here on, the anchor serves as the root.
        graphs = graphs._replace(index=graphs.index._replace(roots=np.full(graph + 1, anchor, np.int32)))
        plans[:, ROOTED] = True
        nodes = np.arange(*self.bags.graph_nodes[graph : graph + 2])
        first_twins = nodes - graphs.twins.to_first[nodes] - nodes[0]
        places = []
        for plan in plans[1:]:
            run(plan, UNCAPPED)
            places.append(
                nodes[(workspace.counted_by[first_twins] == workspace.state[STAMP]) & (nodes != anchor)]
            )
        places.insert(part.anchor, np.array([anchor]))
        return places

    def _run(self, parts: Sequence[Part], *, keep_counts: bool) -> Array:
        graphs, plans = self._prepare(parts)
        caps = np.array([min(part.at_least, UNCAPPED) for part in parts], np.int64)
        slots = np.arange(self.bags.graph_count, dtype=np.int32)
        results: Array = np.zeros((len(parts), len(slots)), np.int32 if keep_counts else np.bool_)
        size = max(1, _PAIRS_IN_A_TASK // max(len(slots), 1))

        def match(rows: slice) -> None:
            counts = np.zeros(results[rows].shape, np.int32)
            workspace = new_workspace(self._largest, budget.stop)
            _match_parts(graphs, plans[rows], caps[rows], slots, counts, workspace)
            results[rows] = counts if keep_counts else counts >= caps[rows, None]

        with Budget(self._progress, threads=self._threads) as budget:
            for _ in budget.map(match, (slice(row, row + size) for row in range(0, len(parts), size))):
                pass
        self._progress.check()
        return results

    def _prepare(self, parts: Sequence[Part], *, anchored: bool = False) -> tuple[Graphs, Array]:
        for part in parts:
            self._check(part)
        patterns, tests = encode_parts(parts, self.bags)
        flags = flag_elements(self.bags, tests)
        marks = np.full((len(parts), 2), NOBODY, np.int32)
        for mark, part in zip(marks, parts, strict=True):
            if part.counted is not None or part.rooted or anchored:
                mark[:] = part.anchor, NOBODY if part.counted is None else part.counted
        plans = make_plans(patterns, marks, self._kinds, flags, rooted=False)
        plans[:, ROOTED] = [part.rooted for part in parts]
        return Graphs(self._index, flags.planes, find_twins(self._index, flags)), plans

    def _check(self, part: Part) -> None:
        """Kernels do not check their bounds."""
        if part.rooted and self.bags.roots is None:
            raise InputError("The structure has a root, and these bags have none.")
        if part.edges and len(self.bags.sources) and part.directed != self.bags.directed:
            kinds = ("undirected", "directed")
            raise InputError(f"The structure is {kinds[part.directed]}, and the bags are not.")
        if len(part.edges) > MOST_EDGES:
            raise InputError(f"A part may have at most {MOST_EDGES} edges.")
        ends = [{edge.source, edge.target} for edge in part.edges]
        reached = {part.anchor}
        for _ in ends:
            reached = reached.union(*(pair for pair in ends if pair & reached))
        if reached != set(range(len(part.nodes))) or not all(pair <= reached for pair in ends):
            raise InputError("A part must be one connected graph.")
        if part.counted not in (reached - {part.anchor}) | {None} or (part.rooted and part.anchor):
            raise InputError("A part counts a node other than its anchor, and a root is its node 0.")
        if part.at_least < 1 or (part.counted is None and part.at_least > 1):
            raise InputError("A count must name a node, and be at least 1.")


@kernel
def _match_parts(
    graphs: Graphs, plans: Array, caps: Array, slots: Array, counts: Array, workspace: Workspace
) -> None:
    cover = np.empty((len(slots) + 63) // 64, np.uint64)
    for number in range(len(plans)):
        for word in range(len(cover)):
            cover[word] = ~np.uint64(0) >> np.uint64(max(0, 64 * word + 64 - len(slots)))
        words = (int64(0), len(cover))
        match_words(graphs, plans[number], slots, cover, words, caps[number], counts[number], workspace)
