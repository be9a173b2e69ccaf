"""Many varied structures, to serve as features."""

from typing import Any

import numpy as np

from relmine.bags.bagset import UNLABELLED, BagSet, Ints, Mask
from relmine.contract.search import SearchOptions, SearchSummary
from relmine.progress import Progress
from relmine.search.engine import Found, Searcher

MOST_STRUCTURES = 100
_PARTS, _UNROOTED_EDGES = 2, 3
_MANY_ATTRIBUTES, _FEW_CUT_POINTS = 50, 3
_POOL = 1000
# Two structures are one idea when this share of the bags that either covers is covered by both.
_SAME_IDEA = 0.7
_LEAST_CHI2 = 3.84


class Miner:
    """Searches again for each fold, since a structure flatters the bags that it was found on."""

    def __init__(self, bags: BagSet, options: SearchOptions, searches: int, progress: Progress) -> None:
        shared = {"direction": options.direction or "both", "time_limit": options.time_limit / searches}
        self._labels, self._progress = bags.labels, progress
        self._searcher = Searcher(bags, options.model_copy(update=_smaller_space(bags, options) | shared))
        self.summaries: list[SearchSummary] = []

    def structures(self, positions: Ints) -> list[Found]:
        """The best of each idea, by the labels of these bags alone."""
        labels = np.full(len(self._labels), UNLABELLED, np.int8)
        labels[positions] = self._labels[positions]
        outcome = self._searcher.run(labels, _POOL, _LEAST_CHI2, self._progress.silent())
        self._progress.check()
        self.summaries.append(outcome.summary)
        covered = np.array([one.covered[positions] for one in outcome.found], bool).reshape(
            -1, len(positions)
        )
        return [outcome.found[number] for number in _varied(covered)]


def _smaller_space(bags: BagSet, options: SearchOptions) -> dict[str, Any]:
    """Defaults for what the user left open. The best of a larger space are mostly variants of one idea."""
    if options.plain:
        return {}
    space = {"max_parts": options.max_parts or _PARTS}
    if options.max_edges is None and bags.roots is None:
        space["max_edges"] = _UNROOTED_EDGES
    numeric = sum(column.categories is None for column in bags.node_columns.values())
    if options.cut_points == SearchOptions().cut_points and numeric > _MANY_ATTRIBUTES:
        space["cut_points"] = _FEW_CUT_POINTS
    return space


def _varied(covered: Mask) -> list[int]:
    packed, sizes = np.packbits(covered, axis=1), covered.sum(axis=1)
    chosen: list[int] = []
    waiting = np.arange(len(covered))
    while len(waiting) and len(chosen) < MOST_STRUCTURES:
        chosen.append(best := int(waiting[0]))
        shared = np.bitwise_count(packed[waiting] & packed[best]).sum(axis=1, dtype=np.int64)
        waiting = waiting[shared < _SAME_IDEA * (sizes[waiting] + sizes[best] - shared)]
    return chosen
