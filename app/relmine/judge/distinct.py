"""The searches that supply a list of distinct structures.

The exact pool is often all one idea. Two more kinds of search then add candidates, from the same space.
"""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, reduce
from operator import or_

import numpy as np

from relmine.bags.bagset import UNLABELLED, BagSet, Ints
from relmine.bags.sampling import thinned
from relmine.contract.search import SearchOptions, SearchSummary
from relmine.interrupt import Limited
from relmine.judge.candidates import NEARLY_SAME, Bits, Candidate, Scorer, overlap, to_bits, to_mask
from relmine.judge.ideas import choose_ideas, luck
from relmine.progress import Progress
from relmine.search.engine import Found, Outcome, Searcher, search

POOL_FACTOR = 20
_SINGLE_PARTS = 600
_ENOUGH_BAGS = 2000
_MOST_REFILLS = 3
# An idea with this share of a pool's lowest score may have variants in that pool.
_STRONG = 0.7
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
    top, size = options.top, POOL_FACTOR * options.top
    searcher = Searcher(bags, options)
    exact = searcher.run(bags.labels, size, progress=progress)
    progress = Limited(progress, max(options.time_limit + started - time.monotonic(), _SECONDS_TO_SIMPLIFY))
    scorer = Scorer(bags, progress, options.threads)
    pool: list[Candidate] = []
    stops: list[str | None] = []

    def take(outcome: Outcome) -> list[Candidate]:
        stops.append(outcome.summary.reason)
        pool.extend(new := [scorer.adopt(found) for found in outcome.found])
        return new

    def choose() -> list[Candidate]:
        progress.report("choosing distinct structures")
        return choose_ideas(pool, scorer, exact.summary.space.direction, top, progress)

    def crowded(latest: list[Candidate]) -> bool:
        """Whether a search's pool overflowed while a place on the list was still open."""
        if len(latest) < size or top == 1 or any(stops):
            return False
        return len(ideas) < top or ideas[-1].chi2 < min(candidate.chi2 for candidate in latest)

    @cache
    def sample() -> Ints:
        """The further searches only propose, so they can do without most of a far larger class."""
        smaller_class = int(np.bincount(bags.labels, minlength=2).min())
        return thinned(bags.labels, bags.ids, max(_ENOUGH_BAGS, 3 * smaller_class))

    latest = take(exact)
    ideas = choose()
    for refill in range(_MOST_REFILLS):
        if not crowded(latest):
            break
        # Among the bags that the strong ideas leave uncovered, no variant of them can crowd out the next one.
        bar = _STRONG * min(candidate.chi2 for candidate in latest)
        strong = [idea for place, idea in enumerate(ideas) if place <= refill or idea.chi2 >= bar]
        hidden = to_mask(reduce(or_, (idea.covered for idea in strong), 0), len(bags))
        labels = np.where(hidden, UNLABELLED, sample()).astype(np.int8)
        both_classes = (labels == 0).any() and (labels == 1).any()
        latest = take(searcher.run(labels, size, luck(0) / 2, progress, quick=True)) if both_classes else []
        if not refill and not any(stops):
            # A weak but simple idea scores less than the flukes that several parts can make.
            single = options.model_copy(update={"max_parts": 1})
            take(search(bags.with_labels(sample()), single, pool=_SINGLE_PARTS + top, progress=progress))
        if progress.cancelled.is_set():
            break
        before, ideas = ideas, choose()
        if ideas == before == strong:
            break
    weakest = exact.found[-1].chi2 if len(exact.found) == size else 0.0
    return Distinct(
        [scorer.found(idea) for idea in ideas],
        exact.summary,
        weakest if exact.summary.complete else None,
        finished=not exact.summary.complete or not (any(stops) or progress.cancelled.is_set()),
    )


def without_near_copies(pool: Sequence[Found], top: int) -> list[int]:
    """The places of the first `top` that cover other bags than those before them."""
    kept: dict[int, Bits] = {}
    for place, found in enumerate(pool):
        covered = to_bits(found.covered)
        if len(kept) < top and all(overlap(covered, other) < NEARLY_SAME for other in kept.values()):
            kept[place] = covered
    return list(kept)
