"""The searches that supply a list of distinct structures.

The exact pool is often all one idea. Quicker searches then propose more candidates, from a sample if the bags
are many. Whatever is listed has been scored on all the bags.
"""

import heapq
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from operator import or_

import numpy as np

from relmine.bags.bagset import UNLABELLED, BagSet
from relmine.bags.sampling import thinned
from relmine.contract.search import Direction, SearchOptions, SearchSummary
from relmine.errors import CancelledError
from relmine.interrupt import Limited
from relmine.judge.candidates import NEARLY_SAME, Bits, Candidate, Scorer, overlap, to_bits, to_mask
from relmine.judge.ideas import choose_ideas, luck
from relmine.judge.ingredients import ingredients
from relmine.progress import Progress
from relmine.search.engine import Found, Outcome, Searcher, search

POOL_FACTOR = 20
_SINGLE_PARTS = 600
_MOST_REFILLS = 3
_RECIPES_PER_PLACE = 6
# An idea with this share of a pool's lowest score may have variants in that pool.
_STRONG = 0.7
# A sample has three times the smaller class of each class, within these limits.
_SAMPLE = 2000, 10_000
# Even a search that used up its time gets this long to tidy what it found.
_SECONDS_TO_SIMPLIFY = 0.5


@dataclass(frozen=True)
class Distinct:
    found: list[Found]
    summary: SearchSummary  # of the exact search
    exact_above: float | None
    finished: bool  # False if the time limit or a cancel came after the exact search


def distinct_structures(bags: BagSet, options: SearchOptions, progress: Progress) -> Distinct:
    """The best `top` ideas. All the searches share one time limit."""
    started = time.monotonic()
    top, searcher = options.top, Searcher(bags, options)
    exact = searcher.run(bags.labels, POOL_FACTOR * top, progress=progress)
    progress = Limited(progress, max(options.time_limit + started - time.monotonic(), _SECONDS_TO_SIMPLIFY))
    supply = _Supply(bags, options, exact.summary.space.direction, progress)
    supply.take(exact)
    ideas = supply.choose(top)
    lowest = exact.found[-1].chi2 if len(exact.found) == POOL_FACTOR * top else 0.0
    finished = True
    if exact.summary.complete and top > 1 and _crowded(ideas, top, lowest):
        smaller_class = int(np.bincount(bags.labels).min())
        sample = thinned(bags.labels, bags.ids, int(np.clip(3 * smaller_class, *_SAMPLE)))
        try:
            if 2 * len(sample) > len(bags):
                ideas = supply.refill(searcher, ideas, lowest)
            else:
                supply.add_from_sample(bags.take(sample), ideas, lowest)
                ideas = supply.choose(top)
        except CancelledError:
            finished = False
    return Distinct(
        [supply.scorer.found(idea) for idea in ideas],
        exact.summary,
        lowest if exact.summary.complete else None,
        not exact.summary.complete or (finished and not progress.cancelled.is_set()),
    )


def _crowded(ideas: Sequence[Candidate], top: int, lowest: float) -> bool:
    """Whether a pool with this lowest score may have lacked the room for an idea that belongs on the list."""
    return lowest > (ideas[-1].chi2 if len(ideas) == top else 0)


class _Supply:
    """A growing pool of candidates. Adding to it raises CancelledError if a search is cut short."""

    def __init__(
        self, bags: BagSet, options: SearchOptions, direction: Direction, progress: Progress
    ) -> None:
        self._bags, self._options, self._direction, self._progress = bags, options, direction, progress
        self.scorer = Scorer(bags, progress, options.threads)
        self._pool: list[Candidate] = []

    def take(self, outcome: Outcome) -> list[Candidate]:
        self._pool += (new := [self.scorer.adopt(found) for found in outcome.found])
        return new

    def choose(self, top: int) -> list[Candidate]:
        self._progress.report("choosing distinct structures")
        return choose_ideas(self._pool, self.scorer, self._direction, top, self._progress)

    def refill(self, searcher: Searcher, ideas: list[Candidate], lowest: float) -> list[Candidate]:
        """The ideas after further searches. `lowest` is the lowest score of the pool that gave these."""
        bags, top = self._bags, self._options.top
        # A weak but simple idea scores less than the flukes that several parts can make.
        single = self._options.model_copy(update={"max_parts": 1})
        self.take(_whole(search(bags, single, pool=_SINGLE_PARTS + top, progress=self._progress)))
        for turn in range(_MOST_REFILLS):
            # Among the bags that the strong ideas leave uncovered, no variant of them can crowd out the next.
            strong = [
                idea for place, idea in enumerate(ideas) if place <= turn or idea.chi2 >= _STRONG * lowest
            ]
            hidden = to_mask(reduce(or_, (idea.covered for idea in strong), 0), len(bags))
            labels = np.where(hidden, UNLABELLED, bags.labels).astype(np.int8)
            new = []
            if (labels == 0).any() and (labels == 1).any():
                outcome = searcher.run(labels, POOL_FACTOR * top, luck(0) / 2, self._progress, quick=True)
                new = self.take(_whole(outcome))
            lowest = min(candidate.chi2 for candidate in new) if len(new) == POOL_FACTOR * top else 0.0
            ideas = self.choose(top)
            if ideas == strong or not _crowded(ideas, top, lowest):
                break
        return ideas

    def add_from_sample(self, sample: BagSet, ideas: list[Candidate], lowest: float) -> None:
        small, top = _Supply(sample, self._options, self._direction, self._progress), self._options.top
        small._pool = small.scorer.score([idea.structure for idea in ideas])
        strong = [
            there for here, there in zip(ideas, small._pool, strict=True) if here.chi2 >= _STRONG * lowest
        ]
        found = small.refill(Searcher(sample, self._options), strong or small._pool[:1], 0.0)
        # All the bags may show an idea that the sample cannot, so the best of each recipe goes along too.
        by_score = sorted(small._pool, key=lambda candidate: candidate.chi2)
        best = {ingredients(one.structure): one for one in by_score if len(one.structure) == 1}
        others = heapq.nlargest(_RECIPES_PER_PLACE * top, best.values(), key=lambda candidate: candidate.chi2)
        proposed = self.scorer.score([candidate.structure for candidate in found + others])
        # A sample may have other cut points. Above the lowest score, the exact pool has the last word.
        self._pool += [candidate for candidate in proposed if candidate.chi2 <= lowest]


def _whole(outcome: Outcome) -> Outcome:
    if outcome.summary.reason:
        raise CancelledError("A further search was cut short.")
    return outcome


def without_near_copies(pool: Sequence[Found], top: int) -> list[int]:
    """The places of the first `top` that cover other bags than those before them."""
    kept: dict[int, Bits] = {}
    for place, found in enumerate(pool):
        covered = to_bits(found.covered)
        if len(kept) < top and all(overlap(covered, other) < NEARLY_SAME for other in kept.values()):
            kept[place] = covered
    return list(kept)
