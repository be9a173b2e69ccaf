"""The methods. Each learns from the training bags of a split, and scores its test bags from 0 to 1."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from relmine.bags.bagset import UNLABELLED, BagSet, Floats, Ints, Mask
from relmine.bags.parts import part_to_json
from relmine.bags.sampling import shuffled
from relmine.contract.base import Table
from relmine.contract.evaluate import EvaluateRequest, Method, TopStructure
from relmine.contract.search import SearchSummary
from relmine.degree.density import COMMON_SHARE, Dense, DenseOutcome, search_density
from relmine.degree.match import Degrees
from relmine.degree.neighbours import Neighbours
from relmine.evaluation.splits import Split
from relmine.evaluation.thresholds import Thresholds, choose_thresholds
from relmine.judge.candidates import Scorer
from relmine.judge.given import read_structures
from relmine.judge.statistics import favours_positive, table_of
from relmine.parallel import thread_map
from relmine.progress import Progress
from relmine.report.sentences import describe
from relmine.search.engine import Found, Outcome, search

# OR joins the best 5% of the best 1,000 structures.
OR_POOL, OR_PERCENT = 1000, 5
# kNN has only k + 1 scores, so this many training bags are enough to choose among them.
KNN_THRESHOLD_BAGS = 100
_KNN_BATCHES = 1000


@dataclass(frozen=True)
class Scored:
    """What one method made of one split."""

    scores: Floats  # of the test bags
    thresholds: Thresholds
    seconds: float = 0
    exact: bool = True
    structure: TopStructure | None = None
    structure_count: int | None = None
    search: SearchSummary | None = None


def score_split(
    bags: BagSet, request: EvaluateRequest, split: Split, progress: Progress
) -> dict[Method, Scored]:
    """No method is shown a test bag's label."""
    hidden = bags.labels.copy()
    hidden[split.test] = UNLABELLED
    fold = _Fold(bags.with_labels(hidden), request, split, progress)
    results = {}
    for method in request.methods:
        started = time.perf_counter()
        result = fold.score(method)
        progress.check()
        results[method] = replace(result, seconds=result.seconds + time.perf_counter() - started)
    return results


def _of_both_classes(labels: Ints, most: int) -> Mask:
    """The first `most`, but as many of each class as a rare one allows."""
    sizes = np.bincount(labels)
    kept = np.minimum(sizes, np.maximum(most // 2, most - sizes[::-1]))
    chosen: Mask = np.where(labels, labels.cumsum() <= kept[1], (1 - labels).cumsum() <= kept[0])
    return chosen


class _Fold:
    def __init__(self, bags: BagSet, request: EvaluateRequest, split: Split, progress: Progress) -> None:
        self.bags, self.request, self.split, self.progress = bags, request, split, progress
        self.train = bags.take(split.train)
        self.class_sizes = np.bincount(self.train.labels)
        self._ranked: Outcome | DenseOutcome | None = None

    def score(self, method: Method) -> Scored:
        if method == "knn":
            return self._by_neighbours()
        if method == "model":
            return self._by_model()
        if method == "dd":
            dense = search_density(
                self.train, self.request, pool=1, progress=self.progress, share=COMMON_SHARE
            )
            return replace(self._by_structures(dense.found), search=dense.summary)
        if given := self.request.structures:
            structures = read_structures(given[:1] if method == "top" else given, self.bags)[0]
            scorer = Scorer(self.train, self.progress, self.request.threads)
            return self._by_structures(list(map(scorer.found, scorer.score(structures))))
        # TOP and OR share one search, and each counts its time.
        waited = self._ranked.summary.seconds if self._ranked else 0
        if self._ranked is None:
            rank = search_density if self.request.score == "dd" else search
            pool = OR_POOL if "or" in self.request.methods else 1
            self._ranked = rank(self.train, self.request, pool=pool, progress=self.progress)
        found = self._ranked.found
        chosen = found[: math.ceil(len(found) * OR_PERCENT / 100) if method == "or" else 1]
        return replace(self._by_structures(chosen), search=self._ranked.summary, seconds=waited)

    def _by_structures(self, found: Sequence[Found]) -> Scored:
        """A bag's score is its greatest match degree, or 1 less that for structures of the negative class.

        Where there are structures of both classes, it is the mean of the two.
        """
        labels = self.train.labels
        tables = [table_of(one.covered, labels) for one in found]
        sides = [
            bool(one.favoured) if isinstance(one, Dense) else favours_positive(table)
            for one, table in zip(found, tables, strict=True)
        ]
        self.progress.report("matching structures")
        degrees = Degrees(self.bags, self.progress)
        votes = []
        for positive in sorted(set(sides)):
            structures = [one.structure for one, side in zip(found, sides, strict=True) if side == positive]
            best = degrees.of_bags(structures).max(axis=0)
            votes.append(best if positive else 1 - best)
        # Rounded, so that equal fractions are equal scores however they were summed.
        scores = np.mean(votes, axis=0).round(12) if votes else np.zeros(len(self.bags))
        return Scored(
            scores[self.split.test],
            choose_thresholds(scores[self.split.train], labels, self.class_sizes),
            exact=degrees.exact,
            structure=self._described(found[0], tables[0]) if found else None,
            structure_count=len(found),
        )

    def _described(self, found: Found, table: Table) -> TopStructure:
        return TopStructure(
            description=describe(found.structure, self.bags.schema),
            parts=list(map(part_to_json, found.structure)),
            chi2=found.chi2,
            log_density=found.log_density if isinstance(found, Dense) else None,
            table=table,
        )

    def _by_neighbours(self) -> Scored:
        # Shuffled, since files often list one class first, and ties go to the earlier bag.
        train = self.split.train[shuffled(self.train.ids, self.request.seed, "neighbours")]
        labels = self.bags.labels
        consulted = train[_of_both_classes(labels[train], self.request.knn_bags)]
        neighbours = Neighbours(self.bags, consulted, self.request.k, self.progress)
        sample = train[_of_both_classes(labels[train], KNN_THRESHOLD_BAGS)]
        queries = np.r_[sample, self.split.test]
        scores = np.concatenate(
            thread_map(
                lambda batch, _: list(map(neighbours.score, batch.tolist())),
                np.array_split(queries, min(len(queries), _KNN_BATCHES)),
                self.progress,
                stage="finding neighbours",
                threads=self.request.threads,
            )
        )
        thresholds = choose_thresholds(scores[: len(sample)], labels[sample], self.class_sizes)
        return Scored(scores[len(sample) :], thresholds, exact=neighbours.distances.exact)

    def _by_model(self) -> Scored:
        from relmine.model.fit import fit_model

        request = self.request
        model = fit_model(
            self.train, request, learner=request.learner, seed=request.seed, progress=self.progress
        )
        top = None
        for best in model.structures[:1]:
            parts = list(map(part_to_json, best.structure))
            top = TopStructure(description=best.description, parts=parts, chi2=best.chi2, table=best.table)
        # Its probabilities are calibrated in the training bags, so the best thresholds are known.
        return Scored(
            model.probabilities(self.bags.take(self.split.test)),
            Thresholds(accurate=0.5, balanced=float(self.train.labels.mean())),
            structure=top,
            structure_count=model.info.structure_count,
            search=model.info.search,
        )
