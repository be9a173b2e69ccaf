"""The exact search for the structures with the highest chi-squared.

A pool holds the best structures so far, and its worst score is the bar. Parts grow by one edge or condition
at a time. Growing a part, counting one of its nodes and joining it to others can only shrink its cover, and
no subset of a cover scores more than `covers.bound`. So a part whose bound is under the bar dies with all
that could be made of it, and nothing better than the pool is lost. No minimum support is needed.
"""

import functools
import time
from dataclasses import dataclass

import numpy as np

from relmine.bags.bagset import UNLABELLED, BagSet, Ints, Mask
from relmine.contract.search import SearchOptions, SearchSummary
from relmine.progress import Progress
from relmine.search.budget import Budget
from relmine.search.combining import Combiner
from relmine.search.covers import Layout, bound, make_layout, score, unpack
from relmine.search.ground import Ground
from relmine.search.growth import Growth
from relmine.search.items import Items, join_items, simplest_of_each_cover
from relmine.search.matching import Matcher
from relmine.search.pool import Pool
from relmine.structures import Part, Structure

# Of the time limit, when parts are still to be joined.
_SHARE_FOR_GROWTH = 0.6


@dataclass(frozen=True)
class Found:
    structure: Structure
    chi2: float
    tp: int
    fp: int
    covered: Mask  # by bag, the unlabelled ones too


@dataclass(frozen=True)
class Outcome:
    found: list[Found]
    summary: SearchSummary


def search(bags: BagSet, options: SearchOptions, *, pool: int, progress: Progress | None = None) -> Outcome:
    """The best `pool` structures, by score, size and code. Unless `plain`, no two cover the same bags."""
    load_kernels()
    started = time.perf_counter()
    return Searcher(bags, options)._run(bags.labels, pool, 0.0, progress or Progress(), started)


class Searcher:
    """Indexes the bags once, for searches under several labellings. It can be shared, and pickled."""

    def __init__(self, bags: BagSet, options: SearchOptions) -> None:
        self._options = options
        self._ground = Ground(bags, options)

    def run(
        self,
        labels: Ints,
        pool: int,
        floor: float = 0.0,
        progress: Progress | None = None,
        *,
        quick: bool = False,
    ) -> Outcome:
        """As `search`, but only for structures that score above `floor`.

        A `quick` search joins parts by the greedy climb alone, so it is seldom complete.
        """
        load_kernels()
        return self._run(labels, pool, floor, progress or Progress(), time.perf_counter(), quick=quick)

    def _run(
        self,
        labels: Ints,
        size: int,
        floor: float,
        progress: Progress,
        started: float,
        *,
        quick: bool = False,
    ) -> Outcome:
        ground, options, space = self._ground, self._options, self._ground.space
        layout = make_layout(ground.bags, labels, space.direction)
        pool = Pool(size, layout, parts=space.max_parts, floor=floor, distinct_covers=not options.plain)
        joining = space.max_parts > 1
        deadline = started + options.time_limit * (_SHARE_FOR_GROWTH if joining else 1)
        sides = [
            side for side, sought in ((True, layout.seek_positive), (False, layout.seek_negative)) if sought
        ]
        batches: list[Items] = []
        combiners: list[Combiner] = []
        tried = 0

        with Budget(progress, threads=options.threads, deadline=deadline) as budget:
            growth = Growth(ground, layout, pool, budget, exact=joining or space.counts)
            for level in growth.levels():
                for items in level:
                    pool.offer_items(items)
                    worth = (bound if joining else score)(layout, items.tp, items.fp)
                    batches.append(items.take(worth >= pool.bar()))
                    growth.held_bytes += 3 * batches[-1].nbytes  # sorting and joining copy them
                if batches:
                    batches = [_worth_keeping(join_items(batches), layout, pool, joining=joining)]
                    growth.held_bytes = 3 * batches[0].nbytes
                if budget.reason:
                    budget.extend(started + options.time_limit)
                if joining and batches:
                    combiners = [Combiner(batches[0], layout, pool, budget, positive=side) for side in sides]
                    for combiner in combiners:
                        combiner.climb()
                        tried, combiner.evaluated = tried + combiner.evaluated, 0
            budget.extend(started + options.time_limit)
            for combiner in [] if quick else combiners:
                combiner.exhaust()

        unexplored = max([growth.unexplored, *(combiner.unexplored for combiner in combiners)])
        complete = unexplored < pool.bar()
        found = self._found(batches[0], labels, layout, pool) if batches else []
        summary = SearchSummary(
            complete=complete,
            reason=None if complete else budget.reason,
            missed_bound=None if complete else unexplored,
            evaluated=growth.evaluated + tried + sum(combiner.evaluated for combiner in combiners),
            seconds=time.perf_counter() - started,
            space=space,
        )
        return Outcome(found, summary)

    def _found(self, items: Items, labels: Ints, layout: Layout, pool: Pool) -> list[Found]:
        bags, members = self._ground.bags, pool.members(items)
        used = np.unique(members[members >= 0]).tolist()
        parts = {item: self._ground.part(items.patterns[item], items.counts[item]) for item in used}
        slot_bags = np.append(bags.graph_bags, -1)[layout.slots]
        covered = np.zeros((len(members), len(bags)), np.bool_)
        structures = []
        for mask, row in zip(covered, members, strict=True):
            chosen = sorted(row[row >= 0].tolist(), key=lambda item: (items.sizes[item], items.codes[item]))
            mask[slot_bags[unpack(np.bitwise_and.reduce(items.covers[chosen]))]] = True
            structures.append(tuple(parts[item] for item in chosen))
        if structures and len(unlabelled := np.flatnonzero(labels == UNLABELLED)):
            covered[:, unlabelled] = Matcher(bags.take(unlabelled), threads=self._options.threads).covers(
                structures
            )
        figures = pool.entries[["score", "tp", "fp"]].tolist()
        return [
            Found(structure, chi2, tp, fp, mask)
            for structure, (chi2, tp, fp), mask in zip(structures, figures, covered, strict=True)
        ]


def _worth_keeping(items: Items, layout: Layout, pool: Pool, *, joining: bool) -> Items:
    kept = np.isin(items.codes, pool.entries["codes"])
    if joining:
        simplest = simplest_of_each_cover(items)
        kept[simplest[bound(layout, items.tp[simplest], items.fp[simplest]) >= pool.bar()]] = True
    return items.take(kept)


def all_parts(
    bags: BagSet, options: SearchOptions, progress: Progress | None = None, *, floor: float = 0.0
) -> tuple[list[Part], SearchSummary]:
    """Every uncounted part of the space whose bound is above `floor`, smallest first.

    With no floor, that is each one that occurs in a bag of a sought class.
    """
    load_kernels()
    started = time.perf_counter()
    ground = Ground(bags, options.model_copy(update={"counts": False, "max_parts": 1}))
    layout = make_layout(bags, bags.labels, ground.space.direction)
    # Nothing is offered to the pool, so the bar stays on the floor.
    pool = Pool(1, layout, parts=1, floor=floor, distinct_covers=False)
    parts: list[Part] = []
    with Budget(
        progress or Progress(), threads=options.threads, deadline=started + options.time_limit
    ) as budget:
        growth = Growth(ground, layout, pool, budget, exact=True)
        for level in growth.levels():
            coded: list[tuple[int, Part]] = []
            for items in level:
                coded += zip(
                    items.codes.tolist(),
                    map(ground.part, items.patterns, items.counts, strict=True),
                    strict=True,
                )
                growth.held_bytes += 2000 * len(items.codes)  # about the size of a Part
            parts += [part for _, part in sorted(coded, key=lambda pair: pair[0])]
    summary = SearchSummary(
        complete=budget.reason is None,
        reason=budget.reason,
        evaluated=growth.evaluated,
        seconds=time.perf_counter() - started,
        space=ground.space,
    )
    return parts, summary


@functools.cache
def load_kernels() -> None:
    """Load, or compile, every kernel by a search of two tiny bags, so that no time limit is spent on that."""
    offsets = np.array([0, 1, 2])
    bags = BagSet(
        ids=[0, 1],
        labels=np.array([1, 0]),
        bag_graphs=offsets,
        graph_nodes=offsets * 2,
        graph_edges=offsets,
        node_type_names=("a", "b"),
        node_types=np.array([0, 1, 0, 0]),
        edge_type_names=("",),
        edge_types=np.array([0, 0]),
        sources=np.array([0, 2]),
        targets=np.array([1, 3]),
        directed=False,
    )
    options = SearchOptions(threads=1, time_limit=3600)
    outcome = Searcher(bags, options)._run(bags.labels, 10, 0.0, Progress(), time.perf_counter())
    Matcher(bags).covers([outcome.found[0].structure])
