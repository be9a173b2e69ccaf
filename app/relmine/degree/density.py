"""The structures of greatest diverse density (McGovern and Jensen, section 3.1).

A structure's density is the product of P(structure | bag) over the bags. In a bag of one graph that is the
match degree if the bag is positive, and 1 less the degree if it is negative (equations 5 and 6). A bag of
several graphs joins their degrees by a noisy-or (equations 1 and 2).

A larger structure may have a higher degree or a lower one, so there is no useful bound, and every candidate
is scored. The candidates are the structures that are common in the favoured class: the paper's concept lies
near the intersection of the positive bags, whereas the formula alone prefers a rare structure that half
matches everything. A plain search keeps to the formula, and scores all that occur in that class.
"""

import math
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, islice

import numpy as np

from relmine.bags.bagset import UNLABELLED, BagSet, Floats, Ints
from relmine.bags.labels import class_counts
from relmine.contract.search import SearchOptions, SearchSummary
from relmine.degree.match import Degrees, structure_size
from relmine.errors import CancelledError
from relmine.progress import Progress
from relmine.search.budget import Budget
from relmine.search.chi2 import chi2
from relmine.search.engine import Found, all_parts, load_kernels
from relmine.search.space import resolve_space
from relmine.structures import Part, PartNode, Structure

# A degree of 0 or 1 would let a single bag veto a structure.
LEAST_DEGREE, MOST_DEGREE = 0.01, 0.99
DEFAULT_EDGES = 3
COMMON_SHARE = 0.5

_PAIRS_IN_A_BLOCK = 1 << 18
_MOST_IN_A_BLOCK = 2048
# Terms are rounded to multiples of this, so that their sum is exact and the order of the bags cannot matter.
_GRAIN = 2.0**-30


@dataclass(frozen=True)
class Dense(Found):
    log_density: float
    favoured: int  # the label that it stands for


@dataclass(frozen=True)
class DenseOutcome:
    found: list[Dense]
    summary: SearchSummary


def log_densities(degrees: Floats, bags: BagSet, favoured: int = 1) -> Floats:
    """The log diverse density of each row of `degrees`, which has a column for each graph."""
    misses = np.log1p(-np.clip(degrees, LEAST_DEGREE, MOST_DEGREE))
    terms = np.add.reduceat(misses, bags.bag_graphs[:-1], axis=1)
    wanted = bags.labels == favoured
    terms[:, wanted] = np.log(-np.expm1(terms[:, wanted]))
    total: Floats = np.rint(terms / _GRAIN).sum(axis=1, where=bags.labels != UNLABELLED) * _GRAIN
    return total


def search_density(
    bags: BagSet,
    options: SearchOptions,
    *,
    pool: int,
    progress: Progress | None = None,
    share: float | None = None,
) -> DenseOutcome:
    """The best `pool` structures, best first. Of those that cover the same bags only the best is listed.

    A candidate must cover that `share` of its class. While no part does, the share is halved.
    """
    _load_kernels(bags)
    started = time.perf_counter()
    progress = progress or Progress()
    if share is None:
        share = 0 if options.plain else COMMON_SHARE
    edges = DEFAULT_EDGES if options.max_edges is None else options.max_edges
    options = options.model_copy(
        update={"max_edges": edges, "max_parts": options.max_parts or 1, "counts": False}
    )
    space = resolve_space(bags, options)
    classes = {"positive": [1], "negative": [0], "both": [1, 0]}[space.direction]
    # Listing the candidates may take half of the time, so that some is left to score them.
    listing = options.model_copy(
        update={"direction": "positive", "time_limit": options.time_limit / (2 * len(classes))}
    )
    candidates, shares, reason = {}, {}, None
    for label in classes:
        labels = np.where(bags.labels == UNLABELLED, UNLABELLED, bags.labels == label)
        candidates[label], shares[label], listed = _common_parts(
            bags.with_labels(labels), share, listing, progress
        )
        reason = reason or listed.reason

    least_covered = {c: _bags_in(shares[c], int((bags.labels == c).sum())) for c in classes}
    with Budget(progress, threads=options.threads, deadline=started + options.time_limit) as budget:
        ranking = _Ranking(bags, pool, options.plain, least_covered, budget)
        densities = {}
        for label, parts in candidates.items():
            densities[label] = np.array(list(ranking.score([(part,) for part in parts], label, len(parts))))
        for count in range(2, space.max_parts + 1):
            for label, parts in candidates.items():
                best_first = [parts[place] for place in np.argsort(-densities[label], kind="stable")]
                for _ in ranking.score(_groups(best_first, count), label):
                    pass
        reason = budget.reason or reason

    ideal = [log_densities((bags.labels[bags.graph_bags] == c)[None] * 1.0, bags, c)[0] for c in classes]
    summary = SearchSummary(
        complete=reason is None and ranking.degrees.exact,
        reason=reason,
        missed_bound=None if reason is None else max(ideal),
        evaluated=ranking.evaluated,
        seconds=time.perf_counter() - started,
        space=space.model_copy(update={"least_share": max(shares.values())}),
    )
    return DenseOutcome(ranking.best, summary)


def _load_kernels(bags: BagSet) -> None:
    """So that no time limit is spent on compiling. Only a part that a bag lacks reaches the last kernel."""
    load_kernels()
    lacking = Part((PartNode("?".join(("", *bags.node_type_names, "?"))),))
    Degrees(bags.take(np.arange(1))).of_graphs([(lacking,)])


def _common_parts(
    bags: BagSet, share: float, options: SearchOptions, progress: Progress
) -> tuple[list[Part], float, SearchSummary]:
    """The parts that cover that share of the positive bags, and the share, which may have been lowered."""
    counts = class_counts(bags.labels)
    while True:
        least = _bags_in(share, counts.positive)
        # A part's bound is the score of its positive bags alone.
        floor = sum(chi2(tp, 0, counts.positive, counts.negative) for tp in (least - 1, least)) / 2
        parts, summary = all_parts(bags, options, progress, floor=floor)
        if parts or summary.reason or least == 1:
            return parts, share, summary
        share /= 2


def _bags_in(share: float, class_size: int) -> int:
    return max(math.ceil(share * class_size), 1)


def _groups(parts: Sequence[Part], count: int) -> Iterator[Structure]:
    """Every choice of `count` parts, those made of early parts first."""
    for place, last in enumerate(parts):
        for others in combinations(parts[:place], count - 1):
            yield (*others, last)


class _WithinBudget(Progress):
    def __init__(self, budget: Budget) -> None:
        super().__init__()
        self.budget = budget

    def check(self) -> None:
        if self.budget.stop[0]:
            raise CancelledError("The search was cut short.")


class _Ranking:
    """Scores structures on the budget's threads, and keeps the best."""

    def __init__(
        self, bags: BagSet, pool: int, plain: bool, least_covered: Mapping[int, int], budget: Budget
    ) -> None:
        self.best: list[Dense] = []
        self.evaluated = 0
        self.degrees = Degrees(bags, _WithinBudget(budget))
        self._bags, self._pool, self._plain, self._budget = bags, pool, plain, budget
        self._least_covered = least_covered
        self._block_size = min(max(_PAIRS_IN_A_BLOCK // bags.graph_count, 1), _MOST_IN_A_BLOCK)

    def _blocks(self, structures: Iterable[Structure]) -> Iterator[list[Structure]]:
        remaining = iter(structures)
        return iter(lambda: list(islice(remaining, self._block_size)), [])

    def score(self, structures: Iterable[Structure], label: int, total: int | None = None) -> Iterator[float]:
        """Their densities in order, until the budget is spent."""
        before, blocks = self.evaluated, self._blocks(structures)
        for densities, found in self._budget.map(lambda block: self._score_block(block, label), blocks):
            self._keep(found)
            self.evaluated += len(densities)
            self._budget.progress.report("scoring by diverse density", self.evaluated - before, total)
            yield from densities.tolist()

    def _score_block(self, block: list[Structure], label: int) -> tuple[Floats, list[Dense]]:
        """The densities, and the structures that may belong among the best."""
        densities = log_densities(self.degrees.of_graphs(block), self._bags, label)
        best, labels = self.best, self._bags.labels
        floor = best[-1].log_density if len(best) == self._pool else -np.inf
        places: Ints = np.flatnonzero(densities >= floor)
        if not len(places):
            return densities, []
        covers = self.degrees.matcher.covers([block[place] for place in places])
        positives, negatives = int((labels == 1).sum()), int((labels == 0).sum())
        found = []
        for place, covered in zip(places, covers, strict=True):
            fp, tp = (int((labels[covered] == one).sum()) for one in (0, 1))
            if (tp if label else fp) >= self._least_covered[label]:
                score = chi2(tp, fp, positives, negatives)
                found.append(Dense(block[place], score, tp, fp, covered, float(densities[place]), label))
        return densities, found

    def _keep(self, found: list[Dense]) -> None:
        if not found:
            return
        kept: dict[object, Dense] = {}
        labelled = self._bags.labels != UNLABELLED
        for one in sorted(self.best + found, key=_rank):
            kept.setdefault(one.structure if self._plain else one.covered[labelled].tobytes(), one)
            if len(kept) == self._pool:
                break
        self.best = list(kept.values())


def _rank(one: Dense) -> tuple[float, int, int]:
    # The sort is stable, so further ties go by the order of the candidates.
    conditions = sum(len(node.conditions) for part in one.structure for node in part.nodes)
    conditions += sum(len(edge.conditions) for part in one.structure for edge in part.edges)
    return -one.log_density, structure_size(one.structure), conditions
