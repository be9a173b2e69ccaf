"""From a pool of high scores, which is mostly one idea many times, to different ideas in their simplest form.

Both steps ask one question: given which bags one structure covers, how much does another still say of the
label? That is the G statistic of the second, summed over the bags inside and outside the first.
"""

from collections.abc import Sequence

import numpy as np

from relmine.bags.bagset import UNLABELLED, BagSet, Mask
from relmine.contract.search import Direction
from relmine.judge.simpler import simpler_structures, size
from relmine.judge.statistics import evidence, favours_positive, table_of
from relmine.progress import Progress
from relmine.search.chi2 import chi2
from relmine.search.engine import Found, Searcher
from relmine.search.matching import Matcher
from relmine.structures import Structure

POOL_FACTOR = 20
# Two structures cover nearly the same bags when they share this much of their union.
NEARLY_SAME = 0.7
# The best of thousands of useless additions reaches about this G by luck, and a larger one reaches more.
LUCK = 12.0
LUCK_PER_ELEMENT = 4.0
# However weak the evidence for an addition, it stays if the score would fall below this share without it.
KEPT_SCORE = 0.8
MOST_REFILLS = 4


def scored(structure: Structure, covered: Mask, bags: BagSet) -> Found:
    table = table_of(covered, bags.labels)
    score = float(chi2(table.tp, table.fp, table.tp + table.fn, table.fp + table.tn))
    return Found(structure, score, table.tp, table.fp, covered)


def overlap(one: Mask, other: Mask) -> float:
    """Jaccard's index."""
    return np.count_nonzero(one & other) / max(1, np.count_nonzero(one | other))


def without_near_copies(pool: Sequence[Found], top: int) -> list[int]:
    """The places of the first `top` that cover other bags than those before them."""
    kept: list[int] = []
    for place, found in enumerate(pool):
        if len(kept) < top and all(overlap(found.covered, pool[k].covered) < NEARLY_SAME for k in kept):
            kept.append(place)
    return kept


class Ideas:
    """A growing list of structures, none of which repeats another."""

    def __init__(self, bags: BagSet, matcher: Matcher, direction: Direction, progress: Progress) -> None:
        self._bags, self._matcher, self._direction, self._progress = bags, matcher, direction, progress
        self._positives = bags.labels == 1
        self._scored: dict[Structure, Found] = {}
        self.kept: list[Found] = []

    def best(self, top: int) -> list[Found]:
        return sorted(self.kept, key=lambda found: (-found.chi2, size(found.structure)))[:top]

    def offer(self, pool: Sequence[Found], top: int) -> None:
        """Take the new ideas of a pool, which is in order of score, until the best `top` are known."""
        for found in pool:
            if len(self.kept) >= top and found.chi2 <= self.best(top)[-1].chi2:
                break
            if not self._is_new(found):
                continue
            simplest = found if self._progress.cancelled.is_set() else self._simplest(found, pool)
            if simplest is found or self._is_new(simplest):
                self.kept.append(simplest)

    def refill(self, searcher: Searcher, top: int) -> bool:
        """Search the bags that the ideas so far leave uncovered, where no variant of them can crowd out the
        next idea. Returns False if such a search was cut short."""
        for _ in range(MOST_REFILLS):
            count = len(self.kept)
            labels = np.where(self._covered(self.kept), UNLABELLED, self._bags.labels).astype(np.int8)
            if not 0 < count < top or not ((labels == 0).any() and (labels == 1).any()):
                break
            outcome = searcher.run(labels, POOL_FACTOR * (top - count), 0.0, self._progress)
            pool = [scored(found.structure, found.covered, self._bags) for found in outcome.found]
            self.offer(sorted(pool, key=lambda found: -found.chi2), top)
            if not outcome.summary.complete:
                return False
            if len(self.kept) == count:
                break
        return True

    def _covered(self, ideas: Sequence[Found]) -> Mask:
        covered = np.zeros(len(self._bags), bool)
        for idea in ideas:
            covered |= idea.covered
        return covered

    def _is_positive(self, found: Found) -> bool:
        return favours_positive(table_of(found.covered, self._bags.labels))

    def _is_new(self, found: Found) -> bool:
        positive = self._is_positive(found)
        if not found.chi2 or self._direction == ("negative" if positive else "positive"):
            return False
        if any(overlap(found.covered, idea.covered) >= NEARLY_SAME for idea in self.kept):
            return False
        # A weak idea has little to say in any case, so it is dropped only if the others took most of that.
        needed = min(LUCK + LUCK_PER_ELEMENT, self._added(found, self._covered([]), positive) / 2)
        explanations = [idea.covered for idea in self.kept] + [self._covered(self.kept)]
        return all(self._added(found, covered, positive) >= needed for covered in explanations)

    def _added(self, found: Found, given: Mask, positive: bool) -> float:
        """The evidence for `found` among bags that `given` does not tell apart."""
        favoured = self._positives if positive else ~self._positives
        cells = np.bincount(
            given.view(np.uint8) * 4 + (~found.covered).view(np.uint8) * 2 + ~favoured, None, 8
        )
        return evidence(*cells[:4].tolist()) + evidence(*cells[4:].tolist())

    def _simplest(self, found: Found, pool: Sequence[Found]) -> Found:
        positive, least = self._is_positive(found), KEPT_SCORE * found.chi2
        while True:
            elements = size(found.structure)
            rivals = self._score(list(simpler_structures(found.structure))) + [
                other
                for other in pool
                if size(other.structure) < elements and overlap(other.covered, found.covered) >= NEARLY_SAME
            ]
            as_good = [
                rival
                for rival in rivals
                if rival.chi2 >= least
                and self._is_positive(rival) == positive
                and self._added(found, rival.covered, positive)
                < LUCK + LUCK_PER_ELEMENT * (elements - size(rival.structure))
            ]
            if not as_good:
                return found
            found = max(as_good, key=lambda rival: (rival.chi2, -size(rival.structure)))

    def _score(self, structures: list[Structure]) -> list[Found]:
        if new := [structure for structure in dict.fromkeys(structures) if structure not in self._scored]:
            for structure, covered in zip(new, self._matcher.covers(new), strict=True):
                self._scored[structure] = scored(structure, covered, self._bags)
        return [self._scored[structure] for structure in structures]
