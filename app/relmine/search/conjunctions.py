"""The kernel that joins items into structures: depth first, by ANDing their covers.

Nearly all the work is in the last part, where one prefix meets thousands of items. So a short head of each
cover is kept word by word, and all the items are sifted at once by vector instructions. A head holds the
sought class, which caps the hits, and the other class's hardest bags, which put a floor under the misses.
"""

from typing import Any, NamedTuple

import numpy as np

from relmine.kernels import hot_subkernel, inlined, kernel
from relmine.search.bits import ZERO, Array, pointer, popcount
from relmine.search.covers import Layout, count_bags


class Side(NamedTuple):
    """The items as seen when one class is sought."""

    covers: Array
    sought: tuple[int, int]  # words of a cover
    others: tuple[int, int]
    heads: Array  # by word and item


class Stack(NamedTuple):
    """By depth: the prefix so far, and the items that may still join it, with their heads."""

    prefixes: Array
    prefix_heads: Array
    chosen: Array
    items: Array
    heads: Array
    cursors: Array
    ends: Array
    # By item, for the prefix in hand.
    most_hits: Array
    least_misses: Array


def new_stack(side: Side, parts: int) -> Stack:
    (head_words, items), words = side.heads.shape, side.covers.shape[1]
    return Stack(
        np.empty((parts, words), np.uint64),
        np.empty((parts, head_words), np.uint64),
        np.empty(parts, np.int64),
        np.empty((parts, items), np.int64),
        np.empty((parts, head_words, items), np.uint64),
        *np.empty((2, parts), np.int64),
        *np.empty((2, items), np.int64),
    )


@kernel
def join(
    side: Side, layout: Layout, allowed: Array, tasks: Array, stack: Stack, stop: Array, found: Array
) -> tuple[int, int]:
    """Find the structures with at most `allowed[hits]` misses, and return their number and the number tried.

    A task is a first item, how many items to add at most, and a prefix padded with -1. Only items from the
    first one on are added. `found` gets as many structures as it holds, padded with -1.
    """
    count, tried = 0, 0
    for task in tasks:
        base = 0
        while base + 2 < len(task) and task[base + 2] >= 0:
            _choose(side, stack, base, task[base + 2])
            base += 1
        full = base + task[1]
        depth, first, last = base, task[0], len(side.covers)
        while depth >= base and not stop[0]:
            # The prefix has `depth` items. Try each of those in [first, last) as the next.
            heads = side.heads if depth == base else stack.heads[depth - 1]
            _sift(heads, stack.prefix_heads[depth - 1], side.sought[1] - side.sought[0], first, last, stack)
            tried += last - first
            final, kept = depth + 1 == full, 0
            for position in range(first, last):
                hits = pointer(stack.most_hits)[position]
                misses = pointer(stack.least_misses)[position]
                if pointer(allowed)[hits] < misses * final:
                    continue
                item = position if depth == base else stack.items[depth - 1, position]
                prefix, cover = stack.prefixes[depth - 1], side.covers[item]
                if not layout.one_graph_each:
                    hits = count_bags(layout, prefix, cover, side.sought[0], side.sought[1])
                if allowed[hits] < 0 or (not final and _holds(cover, prefix)):
                    continue
                if misses <= allowed[hits] and _misses_at_most(side, layout, prefix, cover, allowed[hits]):
                    if count < len(found) and not _holds(cover, prefix):
                        for column in range(found.shape[1]):
                            found[count, column] = stack.chosen[column] if column < depth else -1
                        found[count, depth] = item
                        count += 1
                    elif count >= len(found):
                        return count + 1, tried
                if not final:
                    stack.items[depth, kept] = item
                    for word in range(len(heads)):
                        stack.heads[depth, word, kept] = heads[word, position]
                    kept += 1
            stack.cursors[depth], stack.ends[depth] = 0, kept
            while depth >= base and stack.cursors[depth] + 1 >= stack.ends[depth]:
                depth -= 1
            if depth >= base:
                _choose(side, stack, depth, stack.items[depth, stack.cursors[depth]])
                stack.cursors[depth] += 1
                first, last = stack.cursors[depth], stack.ends[depth]
                depth += 1
    return count, tried


@hot_subkernel
def _choose(side: Side, stack: Stack, depth: int, item: int) -> None:
    stack.chosen[depth] = item
    prefix, cover = pointer(stack.prefixes[depth]), pointer(side.covers[item])
    before = pointer(stack.prefixes[depth - 1]) if depth else cover
    for word in range(side.covers.shape[1]):
        prefix[word] = before[word] & cover[word]
    for word in range(len(side.heads)):
        earlier = stack.prefix_heads[depth - 1, word] if depth else ~ZERO
        stack.prefix_heads[depth, word] = earlier & side.heads[word, item]


@hot_subkernel
def _sift(heads: Array, prefix: Array, sought_words: int, first: Any, last: Any, stack: Stack) -> None:
    for position in range(first, last):
        pointer(stack.most_hits)[position] = pointer(stack.least_misses)[position] = 0
    for word in range(len(heads)):
        mask, row = prefix[word], pointer(heads[word])
        totals = pointer(stack.most_hits if word < sought_words else stack.least_misses)
        if mask:
            for position in range(first, last):
                totals[position] += popcount(row[position] & mask)


@inlined
def _holds(cover: Array, prefix: Array) -> bool:
    """An item that covers all that the prefix does adds only size, here and to every longer prefix."""
    word = 0
    while word < len(cover) and not pointer(prefix)[word] & ~pointer(cover)[word]:
        word += 1
    return word == len(cover)


@inlined
def _misses_at_most(side: Side, layout: Layout, prefix: Array, cover: Array, most: int) -> bool:
    first, last = side.others
    # Slices would count a bag of several graphs twice, or not at all.
    step = 64 if layout.one_graph_each else last - first
    misses = 0
    while first < last and misses <= most:
        misses += count_bags(layout, prefix, cover, first, min(first + step, last))
        first += step
    return misses <= most
