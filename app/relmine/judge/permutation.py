"""Westfall and Young's permutation test: how often does the whole search do as well on shuffled labels?

Two things keep it cheap. A shuffle is searched only above the weakest score that is still in doubt, which
prunes most of the space. And a score that enough shuffles have reached can no longer be significant, so it
is settled at once with Besag and Clifford's sequential p-value.
"""

import time
from collections.abc import Sequence
from functools import partial

import numpy as np

from relmine.bags.bagset import BagSet, Ints, Mask
from relmine.bags.sampling import shuffled
from relmine.contract.mine import MineRequest
from relmine.judge.statistics import ALPHA
from relmine.parallel import parallel_map
from relmine.progress import Progress
from relmine.search.engine import Searcher
from relmine.settings import Settings

_FIRST_ROUND = 8
# A shuffle that ties with a score counts against it, however the two were rounded.
_TIE = 1 - 1e-9


class _Round(Progress):
    """Reports one round of shuffles as its share of them all."""

    def __init__(self, outer: Progress, before: int, most: int) -> None:
        self.cancelled = outer.cancelled
        self._outer, self._before, self._most = outer, before, most

    def report(self, stage: str, done: float = 0, total: float | None = None) -> None:
        self._outer.report("searching shuffled labels", self._before + done, self._most)


def permutation_test(
    bags: BagSet, scores: Sequence[float], request: MineRequest, settings: Settings, progress: Progress
) -> tuple[list[float], int, bool]:
    """The adjusted p-value of each score, the shuffles searched, and whether they ended within the limit."""
    searcher = Searcher(bags, request.model_copy(update={"threads": 1}))
    order = shuffled(bags.ids, request.seed, "permutation")
    deadline = time.time() + request.time_limit
    enough = max(5, int(ALPHA * request.permutations) + 1)
    bars = np.asarray(scores) * _TIE
    maxima: list[float] = []
    in_time = True
    while in_time and len(maxima) < request.permutations:
        in_doubt = [bar for bar in bars if sum(best >= bar for best in maxima) < enough]
        if not in_doubt:
            break
        search = partial(
            _best_on_shuffle, searcher, bags.labels, order, request.seed, min(in_doubt), deadline
        )
        numbers = range(len(maxima), min(max(_FIRST_ROUND, 3 * len(maxima)), request.permutations))
        overall = _Round(progress, len(maxima), request.permutations)
        for best in parallel_map(search, numbers, settings, overall, threads=request.threads):
            if best is None:
                in_time = False
                break
            maxima.append(best)
    return [sequential_p(np.asarray(maxima) >= bar, enough) for bar in bars], len(maxima), in_time


def sequential_p(reached: Mask, enough: int) -> float:
    """The p-value of a score, given which shuffles reached it. Those after the `enough`th do not count."""
    hits = np.flatnonzero(reached)
    return (
        enough / (int(hits[enough - 1]) + 1) if len(hits) >= enough else (len(hits) + 1) / (len(reached) + 1)
    )


def _best_on_shuffle(
    searcher: Searcher,
    labels: Ints,
    order: Ints,
    seed: int,
    floor: float,
    deadline: float,
    number: int,
    progress: Progress,
) -> float | None:
    """At least the best score on one shuffle, if that is above the floor. None once time is up."""
    if time.time() > deadline:
        return None
    permuted = np.empty_like(labels)
    permuted[order] = np.random.default_rng([seed, number]).permutation(np.sort(labels))
    outcome = searcher.run(permuted, 1, floor, progress)
    # A search that was cut short counts as the most that it may have missed.
    return max([outcome.summary.missed_bound or 0.0, *(found.chi2 for found in outcome.found)])
