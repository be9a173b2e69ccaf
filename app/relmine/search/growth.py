"""Growing parts, one level at a time. A pattern's level is its number of edges and tests."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from relmine.bags.bagset import offsets_of, take_ranges
from relmine.search.bits import Array
from relmine.search.budget import Budget
from relmine.search.canonical import new_canon
from relmine.search.counting import count_nodes
from relmine.search.covers import Layout, bound, score, summary_of
from relmine.search.ground import Ground
from relmine.search.items import Items, join_items, make_items
from relmine.search.legs import MOST_PATTERNS, PATTERN_SHIFT, Links, apply_legs, list_legs
from relmine.search.matcher import UNCAPPED
from relmine.search.patterns import EDGES, NOBODY, NODES, PAID, TYPE
from relmine.search.pool import Pool
from relmine.search.scoring import DEAD, EXACT, Bars, find_covers

# How much a thread is given at once: pairs of a candidate and a graph, and legs.
_PAIRS_IN_A_TASK = 1 << 18
_LEGS_IN_A_TASK = 1 << 12


class Candidates(NamedTuple):
    patterns: Array
    codes: Array
    links: Links
    legs: Array  # by link


class Level(NamedTuple):
    """The patterns that lived. Their covers may be too wide, but never too narrow."""

    patterns: Array
    links: Links
    covers: Array
    tp: Array
    fp: Array


class Growth:
    def __init__(self, ground: Ground, layout: Layout, pool: Pool, budget: Budget, *, exact: bool) -> None:
        self._ground, self._layout, self._pool, self._budget = ground, layout, pool, budget
        self._exact = exact
        self.evaluated = 0
        # No part that is still unexplored can take a structure above this.
        self.unexplored = float(bound(layout, layout.positives, layout.negatives))
        # What the caller holds of the items that it was given.
        self.held_bytes = 0

    def levels(self) -> Iterator[Iterator[Items]]:
        """Each level yields the items that may win or live. What enters the pool raises the bar at once."""
        candidates: Candidates | None = self._single_nodes()
        covers, size = np.empty((0, len(self._layout.everything)), np.uint64), 1
        while candidates is not None:
            survivors: list[tuple[Array, Array]] = []
            yield self._evaluate(candidates, covers, size, survivors)
            if self._budget.reason:
                return
            size += 1
            level = self._living(candidates, survivors, size)
            self.unexplored = float(bound(self._layout, level.tp, level.fp).max(initial=0))
            candidates, covers = self._extend(level), level.covers
        if not self._budget.reason:
            self.unexplored = 0.0

    def _single_nodes(self) -> Candidates:
        index = self._ground.graphs.index
        starts = (
            index.node_types[index.roots[index.roots >= 0]] if self._ground.space.rooted else index.node_types
        )
        types = np.flatnonzero(np.bincount(starts))
        patterns = self._ground.blank_patterns(len(types))
        patterns[:, 0, TYPE], patterns[:, -1, NODES] = types, 1
        none = np.empty(0, np.int64)
        origins = np.empty((0, patterns.shape[1]), np.int8)
        links = Links(np.zeros(len(types) + 1, np.int64), none, origins, none, none)
        return Candidates(patterns, types, links, none)

    def _evaluate(
        self, candidates: Candidates, parent_covers: Array, size: int, survivors: list[tuple[Array, Array]]
    ) -> Iterator[Items]:
        ground, layout, total = self._ground, self._layout, len(candidates.codes)
        growing = self._can_grow(candidates.patterns)
        held = parent_covers.nbytes + sum(array.nbytes for array in (candidates.patterns, *candidates.links))

        def tasks() -> Iterator[tuple[Array, Bars]]:
            most = min(max(_PAIRS_IN_A_TASK // max(len(layout.slots), 1), 1), 1024, total // 16 + 8)
            for grows in (True, False):
                numbers = np.flatnonzero(growing == grows)
                for first in range(0, len(numbers), most):
                    to_live = self._pool.bar(size + 1) if grows or self._exact else math.inf
                    yield numbers[first : first + most], Bars(self._pool.bar(size), to_live, self._exact)

        def work(task: tuple[Array, Bars]) -> tuple[int, Array, Array, Items]:
            numbers, bars = task
            patterns, workspace = candidates.patterns[numbers], ground.workspace(self._budget.stop)
            covers = np.empty((len(numbers), len(layout.everything)), np.uint64)
            states = np.empty(len(numbers), np.int8)
            plans = ground.plans(patterns)
            find_covers(
                ground.graphs,
                plans,
                numbers,
                candidates.links,
                parent_covers,
                layout,
                bars,
                workspace,
                (covers, states),
            )
            exact, kept = states == EXACT, (states != DEAD) & growing[numbers]
            uncounted = np.tile([NOBODY, NOBODY, 1], (int(exact.sum()), 1))
            items = make_items(
                layout, patterns[exact], uncounted, candidates.codes[numbers[exact]], size, covers[exact]
            )
            tried = len(numbers)
            if ground.space.counts:
                counted, ways = count_nodes(ground, items, layout, bars.to_live, self._budget.stop)
                items, tried = join_items([items, *counted]), tried + ways
            return tried, numbers[kept], covers[kept], items

        for tried, numbers, covers, items in self._budget.map(work, tasks()):
            survivors.append((numbers, covers))
            self.evaluated += tried
            held += 2 * covers.nbytes  # they are copied once more, into the next level
            yield items
            self._budget.progress.report("search", self.evaluated)
            if held + self.held_bytes > ground.memory_limit:
                self._budget.reason = "memory_limit"
                return

    def _can_grow(self, patterns: Array) -> Array:
        rules = self._ground.rules
        may_test = patterns[:, -1, PAID] + rules.test_costs.min(initial=UNCAPPED) <= rules.max_conditions
        growing: Array = (patterns[:, -1, EDGES] < rules.max_edges) | may_test
        return growing

    def _living(self, candidates: Candidates, survivors: list[tuple[Array, Array]], child_size: int) -> Level:
        numbers = np.concatenate([np.empty(0, np.int64), *(numbers for numbers, _ in survivors)])
        nothing = np.empty((0, len(self._layout.everything)), np.uint64)
        covers = np.concatenate([nothing, *(covers for _, covers in survivors)])
        survivors.clear()
        tp, fp, *_ = summary_of(self._layout, covers)
        lives = bound(self._layout, tp, fp) >= self._pool.bar(child_size)
        if not lives.all():
            numbers, covers, tp, fp = numbers[lives], covers[lives], tp[lives], fp[lives]
        old = candidates.links
        kept, starts = take_ranges(old.starts, numbers)
        living_legs = np.sort(candidates.legs[kept])
        leg_starts = np.searchsorted(living_legs >> PATTERN_SHIFT, np.arange(old.parents.max(initial=0) + 2))
        links = Links(starts, old.parents[kept], old.origins[kept], living_legs, leg_starts)
        return Level(candidates.patterns[numbers], links, covers, tp, fp)

    def _extend(self, level: Level) -> Candidates | None:
        """The children of the best patterns come first, in case the search is cut short."""
        ground, rows = self._ground, level.patterns.shape[1]
        best_first = np.argsort(-score(self._layout, level.tp, level.fp), kind="stable")
        # A quarter of the memory, which leaves room to sort the legs and to keep covers.
        room = min(ground.memory_limit // 4 // (ground.blank_patterns(1).nbytes + rows + 48), MOST_PATTERNS)
        legs_each = int(np.diff(ground.rules.test_starts).max()) + 32

        def work(chosen: Array) -> tuple[Array, Array, Array, Array]:
            legs = np.empty(0, np.int64)
            count = len(chosen) * legs_each
            while count > len(legs):
                legs = np.empty(count, np.int64)
                count = list_legs(level.patterns, chosen, level.links, ground.rules, ground.kinds, legs)
            grown = (
                ground.blank_patterns(count + 1),
                np.empty(count, np.int64),
                np.empty((count, rows), np.int8),
            )
            apply_legs(level.patterns, legs[:count], ground.rules, ground.kinds, new_canon(rows), grown)
            return legs[:count].copy(), grown[0][:count], *grown[1:]

        most = max(_LEGS_IN_A_TASK // legs_each, 1)
        batches = []
        for batch in self._budget.map(
            work, (best_first[at : at + most] for at in range(0, len(best_first), most))
        ):
            batches.append(batch)
            if (room := room - len(batch[0])) < 0:
                self._budget.reason = "memory_limit"
                break
        if not batches or self._budget.stop[0]:
            return None
        legs, patterns, codes, origins = map(np.concatenate, zip(*batches, strict=True))
        batches.clear()
        _, firsts, children = np.unique(codes, return_index=True, return_inverse=True)
        by_child = np.argsort(firsts[children], kind="stable")
        starts = offsets_of(np.bincount(children)[np.argsort(firsts)])
        firsts, legs, none = np.sort(firsts), legs[by_child], np.empty(0, np.int64)
        links = Links(starts, legs >> PATTERN_SHIFT, origins[by_child], none, none)
        return Candidates(patterns[firsts], codes[firsts], links, legs) if len(legs) else None
