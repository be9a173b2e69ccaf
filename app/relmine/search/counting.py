"""The counted forms of a part: every choice of anchor and counted node, at every count that occurs."""

from typing import Any

import numpy as np

from relmine.kernels import hot_subkernel, kernel
from relmine.search.bits import ONE, Array, int64, pointer, trailing_zeros
from relmine.search.canonical import Canon, canonical_code, new_canon
from relmine.search.covers import Layout, bound, count_bags, reaches
from relmine.search.ground import Ground
from relmine.search.items import Items, make_items
from relmine.search.matcher import UNCAPPED, Graphs, Workspace, match_words
from relmine.search.patterns import NODES
from relmine.search.plan import COUNTED_STEP


def count_nodes(
    ground: Ground, items: Items, layout: Layout, bar: float, stop: Array
) -> tuple[list[Items], int]:
    """The counted items that live, and how many ways of counting were tried."""
    nodes = np.where(bound(layout, items.tp, items.fp) >= bar, items.patterns[:, -1, NODES], 0)
    places = np.arange(nodes.max(initial=0)) < nodes[:, None]
    pairs = places[:, :, None] & places[:, None, :] & ~np.eye(places.shape[1], dtype=np.bool_)
    ways = np.argwhere(pairs[:, :1] if ground.space.rooted else pairs)
    codes = np.empty(len(ways), np.int64)
    marks = ways[:, 1:].astype(np.int32, order="C")
    _code_marks(
        items.patterns[ways[:, 0]], marks, ground.kinds.directed, new_canon(items.patterns.shape[1]), codes
    )
    # Symmetric choices have one code.
    codes, firsts = np.unique(codes, return_index=True)
    owners, marks = ways[firsts, 0], marks[firsts]
    plans = ground.plans(items.patterns[owners], marks)
    # Counting far from every leaf of a hub would take the square of its size.
    caps = np.where(
        ground.space.rooted | (plans[:, COUNTED_STEP] == 1), UNCAPPED, ground.space.most_far_count
    )
    rows = _count_all(ground.graphs, plans, items.covers[owners], caps, layout, bar, ground.workspace(stop))
    if not len(rows):
        return [], len(codes)
    covers, (way, at_least) = rows[:, :-2].copy(), rows[:, -2:].astype(np.int64).T
    counts = np.column_stack([marks[way], at_least])
    size = items.sizes[0] + 1
    return [
        make_items(layout, items.patterns[owners[way]], counts, codes[way] + at_least, size, covers)
    ], len(codes)


@kernel
def _code_marks(patterns: Array, marks: Array, directed: bool, canon: Canon, codes: Array) -> None:
    for way in range(len(codes)):
        anchor, counted = int64(marks[way, 0]), int64(marks[way, 1])
        codes[way] = canonical_code(patterns[way], anchor, counted, directed, canon)


@kernel
def _count_all(
    graphs: Graphs, plans: Array, covers: Array, caps: Array, layout: Layout, bar: float, workspace: Workspace
) -> Array:
    """A row for each count that narrows a cover and lives: that cover, its plan's number and the count."""
    end = covers.shape[1]
    counts, narrowed = np.empty(len(layout.slots), np.int32), np.empty(end, np.uint64)
    rows, used = np.empty((16, end + 2), np.uint64), 0
    for way in range(len(plans)):
        least = _count_graphs(
            graphs, plans[way], covers[way], caps[way], layout, bar, workspace, counts, narrowed
        )
        while not workspace.stop[0] and _lives(layout, narrowed, bar):
            if used == len(rows):
                larger = np.empty((2 * used, end + 2), np.uint64)
                _copy(rows, larger)
                rows = larger
            _copy(narrowed, rows[used])
            rows[used, end], rows[used, end + 1] = way, least
            used += 1
            least = _strike_up_to(narrowed, counts, least, (int64(0), end))
    return rows[:used]


@hot_subkernel
def _count_graphs(
    graphs: Graphs,
    plan: Array,
    cover: Array,
    cap: int,
    layout: Layout,
    bar: float,
    workspace: Workspace,
    counts: Array,
    narrowed: Array,
) -> int:
    """Fill `counts`, narrow the cover to the graphs above the least of them, and return their least."""
    everything = int64(0), len(cover)
    sought, others = (everything[0], layout.split), (layout.split, len(cover))
    if not layout.seek_positive:
        sought, others = others, sought
    _copy(cover, narrowed)
    match_words(graphs, plan, layout.slots, narrowed, sought, cap, counts, workspace)
    _strike_up_to(narrowed, counts, int64(1), sought)
    if layout.seek_positive != layout.seek_negative and not _lives(layout, narrowed, bar):
        return 0
    match_words(graphs, plan, layout.slots, narrowed, others, cap, counts, workspace)
    _copy(cover, narrowed)
    return _strike_up_to(narrowed, counts, _strike_up_to(narrowed, counts, int64(0), everything), everything)


@hot_subkernel
def _copy(source: Array, target: Array) -> None:
    for word in range(source.size):
        pointer(target)[word] = pointer(source)[word]


@hot_subkernel
def _strike_up_to(cover: Array, counts: Array, most: Any, words: tuple[Any, Any]) -> int:
    """Clear the graphs whose count is `most` or less, and return the least count that stays."""
    least = 1 << 40
    for word in range(words[0], words[1]):
        waiting = cover[word]
        while waiting:
            bit = trailing_zeros(waiting)
            waiting &= waiting - ONE
            count = pointer(counts)[64 * word + bit]
            cover[word] ^= np.uint64(count <= most) << np.uint64(bit)
            least = min(least, count if count > most else least)
    return least


@hot_subkernel
def _lives(layout: Layout, cover: Array, bar: float) -> bool:
    tp, fp = (
        count_bags(layout, cover, cover, 0, layout.split),
        count_bags(layout, cover, cover, layout.split, len(cover)),
    )
    return reaches(layout, True, tp, 0, bar) or reaches(layout, False, fp, 0, bar)
