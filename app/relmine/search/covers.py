"""A cover is a bitset over the labelled graphs: the positive bags' graphs, then the negative bags'."""

from typing import Any, NamedTuple

import numpy as np

from relmine.bags.bagset import BagSet, Ints, Mask, take_ranges
from relmine.kernels import hot_subkernel, inlined, kernel
from relmine.search.bits import ZERO, Array, mix, pointer, popcount
from relmine.search.chi2 import chi2

_chi2 = inlined(chi2)


class Layout(NamedTuple):
    slots: Array  # the graph of each bit, or -1 for padding
    everything: Array
    # The bit of each bag's last graph, and the padding.
    lasts: Array
    one_graph_each: bool
    # The word where the negatives begin.
    split: int
    positives: int
    negatives: int
    seek_positive: bool
    seek_negative: bool


def make_layout(bags: BagSet, labels: Ints, direction: str) -> Layout:
    slots, lasts, sizes = [], [], []
    for label in (1, 0):
        members = np.flatnonzero(labels == label)
        graphs, offsets = take_ranges(bags.bag_graphs, members)
        slots.append(np.append(graphs, np.full(-len(graphs) % 64, -1)).astype(np.int32))
        lasts.append(slots[-1] < 0)
        lasts[-1][offsets[offsets > 0] - 1] = True
        sizes.append(len(members))
    all_slots, all_lasts = np.concatenate(slots), np.concatenate(lasts)
    return Layout(
        all_slots,
        pack(all_slots >= 0),
        pack(all_lasts),
        bool(all_lasts.all()),
        len(slots[0]) // 64,
        sizes[0],
        sizes[1],
        direction != "negative",
        direction != "positive",
    )


def pack(bits: Array) -> Array:
    return np.ascontiguousarray(np.packbits(bits, axis=-1, bitorder="little")).view(np.uint64)


def unpack(words: Array) -> Mask:
    return np.unpackbits(np.ascontiguousarray(words).view(np.uint8), axis=-1, bitorder="little").view(
        np.bool_
    )


def score(layout: Layout, tp: Any, fp: Any) -> Any:
    """Chi-squared, or 0 for a structure that favours a class that was not asked for."""
    gap = 1.0 * tp * layout.negatives - 1.0 * fp * layout.positives
    sought = (gap > 0) & layout.seek_positive | (gap < 0) & layout.seek_negative
    return sought * chi2(tp, fp, layout.positives, layout.negatives)


def bound(layout: Layout, tp: Any, fp: Any) -> Any:
    """The most that any subset of a cover can score: it keeps all of one class, and none of the other.

    Chi-squared is convex, so over all smaller tables it peaks at a corner (Morishita and Sese 2000).
    """
    return np.maximum(score(layout, tp, 0), score(layout, 0, fp))


@inlined
def reaches(layout: Layout, positive: bool, favoured: int, others: int, bar: float) -> bool:
    """Whether covering this many bags of a sought class, and of the other, scores at least `bar`."""
    tp, fp = (favoured, others) if positive else (others, favoured)
    gap = tp * layout.negatives - fp * layout.positives
    sought = gap > 0 and layout.seek_positive if positive else gap < 0 and layout.seek_negative
    return bool(sought and _chi2(tp, fp, layout.positives, layout.negatives) >= bar)


@inlined
def _bags_in_word(graphs: Any, lasts: Any, carry: Any) -> tuple[Any, Any]:
    """The last bit of each bag that has any bit set, and the carry for a bag that goes on in the next word.

    Adding ones to a bag's other bits overflows into its last bit just when one of them is set.
    """
    total = (graphs & ~lasts) + ~lasts + carry
    overflow = ((graphs | ~total) & ~lasts) >> np.uint64(63)
    return (total | graphs) & lasts, overflow


@hot_subkernel
def count_bags(layout: Layout, cover: Array, mask: Array, first: int, last: int) -> int:
    """The bags that end in these words, with a graph in both bitsets. `first` must begin a class."""
    left, right, count, carry = pointer(cover), pointer(mask), 0, ZERO
    if layout.one_graph_each:
        for word in range(first, last):
            count += popcount(left[word] & right[word])
    else:
        for word in range(first, last):
            bags, carry = _bags_in_word(left[word] & right[word], layout.lasts[word], carry)
            count += popcount(bags)
    return count


@kernel
def summarise(layout: Layout, covers: Array, members: Array, summary: Array) -> None:
    """For the AND of each row of members (padded with -1): tp, fp, and hashes of its bags and its graphs."""
    for row in range(len(members)):
        tp, fp, bag_key, graph_key, carry = 0, 0, ZERO, ZERO, ZERO
        for word in range(covers.shape[1]):
            graphs = ~ZERO
            for column in range(members.shape[1]):
                if members[row, column] >= 0:
                    graphs &= covers[members[row, column], word]
            bags, carry = _bags_in_word(graphs, layout.lasts[word], carry)
            tp += popcount(bags) * (word < layout.split)
            fp += popcount(bags) * (word >= layout.split)
            bag_key += mix(bags, mix(word, 0))
            graph_key += mix(graphs, mix(word, 0))
        summary[0, row], summary[1, row], summary[2, row], summary[3, row] = tp, fp, bag_key, graph_key


def summary_of(layout: Layout, covers: Array, members: Array | None = None) -> Array:
    """Four rows, as `summarise` gives them. By default each cover stands alone."""
    members = np.arange(len(covers)).reshape(-1, 1) if members is None else np.ascontiguousarray(members)
    summary = np.empty((4, len(members)), np.int64)
    summarise(layout, covers, members, summary)
    return summary
