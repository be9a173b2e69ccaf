"""Structures of several parts: a quick climb that raises the bar, and then every one that can pass it."""

import threading
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from relmine.search.bits import Array
from relmine.search.budget import Budget
from relmine.search.conjunctions import Side, join, new_stack
from relmine.search.covers import Layout, pack, score, summary_of, unpack
from relmine.search.items import Items
from relmine.search.pool import Pool

_CLIMBERS = 48
_JUDGES_OF_HARDNESS = 128
_HARD_WORDS = 16
_TRIES_IN_A_TASK = 1 << 20


class Combiner:
    """Joins the items that favour one class. They are ordered rarest first, which keeps prefixes small."""

    def __init__(self, items: Items, layout: Layout, pool: Pool, budget: Budget, *, positive: bool) -> None:
        self._layout = layout._replace(seek_positive=positive, seek_negative=not positive)
        self._pool, self._budget, self._positive = pool, budget, positive
        self._parts = pool.entries["codes"].shape[1]
        hits, misses = (items.tp, items.fp) if positive else (items.fp, items.tp)
        order = np.lexsort((items.codes, misses, hits))
        order = order[self._score(hits[order], 0) >= pool.bar()]
        self._items, self._bounds = items.take(order), self._score(hits[order], 0)
        self._scores = score(self._layout, self._items.tp, self._items.fp)
        words = (0, layout.split), (layout.split, len(layout.everything))
        sought, others = words if positive else words[::-1]
        self._side = Side(self._items.covers, sought, others, self._heads(sought, others))
        self._allowed = (-1.0, np.empty(0, np.int64))
        self._local = threading.local()
        self.evaluated = 0
        # No structure that is still unexplored scores more than this.
        self.unexplored = float(self._bounds.max(initial=0))

    def climb(self) -> None:
        """Add one item to the best structures, or swap one of theirs, for as long as that finds new ones."""
        seen: set[tuple[int, ...]] = set()
        position = {code: item for item, code in enumerate(self._items.codes.tolist())}
        prefixes: list[tuple[int, ...]] = [
            (item,) for item in np.argsort(-self._scores, kind="stable")[: _CLIMBERS // 4].tolist()
        ]
        for _ in range(2 * self._parts):
            seen.update(prefixes)
            tasks = self._tasks([(0, 1, *prefix) for prefix in prefixes])
            self._run(tasks[first : first + 8] for first in range(0, len(tasks), 8))
            nearby: list[tuple[int, ...]] = []
            for codes in self._pool.entries["codes"][:_CLIMBERS].tolist():
                best = tuple(position[code] for code in codes if code in position)
                nearby += [best, *(best[:drop] + best[drop + 1 :] for drop in range(len(best)))]
            fresh = (prefix for prefix in dict.fromkeys(nearby) if 0 < len(prefix) < self._parts)
            prefixes = [prefix for prefix in fresh if prefix not in seen][:_CLIMBERS]

    def exhaust(self) -> None:
        """Every structure, by its rarest item. The commonest go first, so the bound on the rest falls."""
        count = len(self._bounds)

        def batches() -> Iterator[Array]:
            batch, tries = [], 0
            for item in range(count - 1, -1, -1):
                if self._bounds[item] < self._pool.bar():
                    break
                batch.append((item + 1, self._parts - 1, item))
                tries += (count - item) ** (self._parts - 1)
                if tries >= _TRIES_IN_A_TASK << 2 * (self._parts - 2):
                    yield self._tasks(batch)
                    batch, tries = [], 0
            yield self._tasks(batch)

        done = self._run(batches())
        self.unexplored = float(self._bounds[: count - done].max(initial=0)) if self._budget.stop[0] else 0.0

    def _run(self, batches: Iterable[Array]) -> int:
        """Return how many tasks were finished."""
        finished = 0
        for batch, members, summary, tried in self._budget.map(
            self._join, ((batch, self._allowed_misses()) for batch in batches)
        ):
            self._pool.offer(self._items, members, *summary[:3])
            self.evaluated += tried
            finished += len(batch)
            self._budget.progress.report("combine", finished, len(self._bounds))
        return finished

    def _join(self, task: tuple[Array, Array]) -> tuple[Array, Array, Array, int]:
        batch, allowed = task
        if not hasattr(self._local, "stack"):
            self._local.stack = new_stack(self._side, self._parts)
        room = 1 << 16
        while True:
            found = np.empty((room, self._parts), np.int64)
            count, tried = join(
                self._side, self._layout, allowed, batch, self._local.stack, self._budget.stop, found
            )
            if count <= room:
                return (
                    batch,
                    found[:count],
                    summary_of(self._layout, self._items.covers, found[:count]),
                    tried,
                )
            room *= 4

    def _tasks(self, rows: Sequence[tuple[int, ...]]) -> Array:
        width = self._parts + 1
        return np.array([row + (-1,) * (width - len(row)) for row in rows], np.int64).reshape(-1, width)

    def _score(self, hits: Array, misses: Array | int) -> Array:
        scores: Array = score(self._layout, *((hits, misses) if self._positive else (misses, hits)))
        return scores

    def _allowed_misses(self) -> Array:
        """By hits: the most misses that still reach the bar, or -1. A bisection for all hits at once."""
        if self._allowed[0] != (bar := self._pool.bar()):
            sizes = self._layout.positives, self._layout.negatives
            sought, others = sizes if self._positive else sizes[::-1]
            # Sifting counts graphs, which may outnumber the bags.
            hits = np.minimum(
                np.arange(max(64 * (self._side.sought[1] - self._side.sought[0]), sought) + 1), sought
            )
            allowed = np.full(len(hits), -1, np.int64)
            for bit in reversed(range((others + 1).bit_length())):
                more = np.minimum(allowed + (1 << bit), others)
                allowed = np.where(self._score(hits, more) >= bar, more, allowed)
            self._allowed = bar, allowed
        return self._allowed[1]

    def _heads(self, sought: tuple[int, int], others: tuple[int, int]) -> Array:
        """The sought class's words, then the other class's graphs that most of the best items cover."""
        covers = self._items.covers
        judges = np.argsort(-self._scores, kind="stable")[:_JUDGES_OF_HARDNESS]
        hardness = unpack(covers[judges, slice(*others)]).sum(axis=0, dtype=np.int32)
        # One graph of each bag, so that no miss is counted twice.
        hardness[~unpack(self._layout.lasts[slice(*others)])] = -1
        room = 64 * max(_HARD_WORDS, sought[1] - sought[0])
        hardest = np.argsort(-hardness, kind="stable")[: min(room, int((hardness >= 0).sum())) // 64 * 64]
        bits = covers.view(np.uint8)[:, 8 * others[0] + hardest // 8] >> (hardest % 8).astype(np.uint8) & 1
        return np.ascontiguousarray(np.hstack([covers[:, slice(*sought)], pack(bits)]).T)
