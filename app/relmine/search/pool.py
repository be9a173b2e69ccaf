"""The best structures so far, by score, then size, then code."""

import math

import numpy as np

from relmine.search.bits import Array
from relmine.search.covers import Layout, score
from relmine.search.items import Items

NO_PART = np.iinfo(np.int64).max


class Pool:
    """A structure is held as the ascending codes of its items, padded with NO_PART."""

    def __init__(self, size: int, layout: Layout, *, parts: int, floor: float, distinct_covers: bool) -> None:
        self._size, self._layout, self._distinct_covers = size, layout, distinct_covers
        self._floor = math.nextafter(floor, math.inf)
        self.entries = np.empty(
            0,
            [
                ("score", float),
                *((name, np.int64) for name in ("size", "tp", "fp", "key")),
                ("codes", np.int64, (parts,)),
            ],
        )

    def bar(self, size: int = 0) -> float:
        """The least score with which a structure of this size, or larger, may enter."""
        if len(self.entries) < self._size:
            return self._floor
        worst = float(self.entries["score"][-1])
        return worst if size <= self.entries["size"][-1] else math.nextafter(worst, math.inf)

    def offer_items(self, items: Items) -> None:
        members = np.arange(len(items.codes))[:, None]
        self.offer(items, members, items.tp, items.fp, items.bag_keys)

    def offer(self, items: Items, members: Array, tp: Array, fp: Array, bag_keys: Array) -> None:
        """Each row of `members` is a structure: positions in `items`, padded with -1."""
        scores = score(self._layout, tp, fp)
        good = np.flatnonzero(scores >= self.bar())
        if not len(good):
            return
        members, new = members[good], np.empty(len(good), self.entries.dtype)
        new["score"], new["tp"], new["fp"], new["key"] = scores[good], tp[good], fp[good], bag_keys[good]
        new["size"] = np.where(members >= 0, items.sizes[members], 0).sum(axis=1)
        new["codes"] = NO_PART
        new["codes"][:, : members.shape[1]] = np.sort(np.where(members >= 0, items.codes[members], NO_PART))
        entries = np.concatenate([self.entries, new])
        order = np.lexsort((*entries["codes"].T[::-1], entries["size"], -entries["score"]))
        if self._distinct_covers:
            order = order[np.sort(np.unique(entries["key"][order], return_index=True)[1])]
        self.entries = entries[order[: self._size]]

    def members(self, items: Items) -> Array:
        """The entries as positions in `items`, padded with -1."""
        codes, order = self.entries["codes"], np.argsort(items.codes)
        positions = np.searchsorted(items.codes, codes, sorter=order)
        members: Array = np.append(order, -1)[positions]
        return members
