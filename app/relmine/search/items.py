"""Items are the parts that structures are made of: a pattern at one count, with its exact cover."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from relmine.search.bits import Array
from relmine.search.covers import Layout, summary_of


class Items(NamedTuple):
    patterns: Array
    counts: Array  # the anchor, the counted node and how many; or NOBODY, NOBODY and 1
    codes: Array
    # One for the part, and one for each edge, condition and count.
    sizes: Array
    covers: Array
    tp: Array
    fp: Array
    bag_keys: Array
    graph_keys: Array

    def take(self, chosen: Array) -> Items:
        return Items(*(column[chosen] for column in self))

    @property
    def nbytes(self) -> int:
        return sum(column.nbytes for column in self)


def make_items(
    layout: Layout, patterns: Array, counts: Array, codes: Array, size: int, covers: Array
) -> Items:
    return Items(patterns, counts, codes, np.full(len(codes), size), covers, *summary_of(layout, covers))


def join_items(batches: Sequence[Items]) -> Items:
    return Items(*map(np.concatenate, zip(*batches, strict=True)))


def simplest_of_each_cover(items: Items) -> Array:
    """A structure with any other of these items has a twin that is no larger."""
    order = np.lexsort((items.codes, items.sizes))
    return np.sort(order[np.unique(items.graph_keys[order], return_index=True)[1]])
