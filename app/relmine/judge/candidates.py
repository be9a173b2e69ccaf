"""Structures with the bags that they cover as bits, so that comparing two takes a microsecond."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import and_

import numpy as np

from relmine.bags.bagset import BagSet, Mask
from relmine.judge.simpler import size
from relmine.judge.statistics import evidence
from relmine.progress import Progress
from relmine.search.chi2 import chi2
from relmine.search.engine import Found
from relmine.search.matching import Matcher
from relmine.structures import Part, Structure

# Bit b stands for bag b.
Bits = int
# Two structures cover nearly the same bags when they share this much of their union.
NEARLY_SAME = 0.7


def to_bits(mask: Mask) -> Bits:
    return int.from_bytes(np.packbits(mask, bitorder="little").tobytes(), "little")


def to_mask(bits: Bits, count: int) -> Mask:
    packed = np.frombuffer(bits.to_bytes((count + 7) // 8, "little"), np.uint8)
    return np.unpackbits(packed, count=count, bitorder="little").view(np.bool_)


def overlap(one: Bits, other: Bits) -> float:
    """Jaccard's index."""
    return (one & other).bit_count() / max(1, (one | other).bit_count())


@dataclass(frozen=True, eq=False)
class Candidate:
    structure: Structure
    size: int
    covered: Bits
    count: int  # of the covered bags
    chi2: float
    positive: bool  # the class that it favours
    hits: Bits  # the covered bags of that class
    # Chance would give it under one hit. Chi-squared then makes much of a few lucky ones.
    inflated: bool


def nearly_same(one: Candidate, other: Candidate) -> bool:
    alike_in_count = min(one.count, other.count) >= NEARLY_SAME * max(one.count, other.count)
    return alike_in_count and overlap(one.covered, other.covered) >= NEARLY_SAME


class Scorer:
    """Scores structures on labelled bags. Each part is matched once, unless the progress is cancelled."""

    def __init__(self, bags: BagSet, progress: Progress, threads: int | None) -> None:
        self.bags = bags
        self._matcher = Matcher(bags, progress, threads)
        self._classes = to_bits(bags.labels == 0), to_bits(bags.labels == 1)
        self._class_sizes = [members.bit_count() for members in self._classes]
        self._graphs: dict[Part, Bits] = {}
        self._known: dict[Structure, Candidate] = {}

    def adopt(self, found: Found) -> Candidate:
        """A structure whose cover a search has worked out, perhaps under other labels."""
        return self._known.get(found.structure) or self._add(found.structure, to_bits(found.covered))

    def score(self, structures: Sequence[Structure]) -> list[Candidate]:
        new = [structure for structure in dict.fromkeys(structures) if structure not in self._known]
        if parts := list({part: None for structure in new for part in structure if part not in self._graphs}):
            for part, counts in zip(parts, self._matcher.part_counts(parts), strict=True):
                self._graphs[part] = to_bits(counts >= part.at_least)
        for structure in new:
            self._add(structure, self._bags_of(reduce(and_, map(self._graphs.__getitem__, structure))))
        return [self._known[structure] for structure in structures]

    def found(self, candidate: Candidate) -> Found:
        fp, tp = ((candidate.covered & members).bit_count() for members in self._classes)
        return Found(candidate.structure, candidate.chi2, tp, fp, to_mask(candidate.covered, len(self.bags)))

    def evidence(self, candidate: Candidate, *given: Bits) -> float:
        """What it says of the label among bags that the `given` covers do not tell apart."""
        total = 0.0
        for members, own, others in self._groups(candidate.positive, given):
            hits = (members & candidate.hits).bit_count()
            misses = (members & candidate.covered).bit_count() - hits
            total += evidence(hits, misses, own - hits, others - misses)
        return total

    def _groups(self, positive: bool, given: Sequence[Bits]) -> Iterator[tuple[Bits, int, int]]:
        """Each group, and how many of it are in that class and in the other."""
        groups = [self._classes[0] | self._classes[1]]
        for cover in given:
            groups = [side for group in groups for side in (group & cover, group ^ (group & cover)) if side]
        for group in groups:
            own = (group & self._classes[positive]).bit_count()
            yield group, own, group.bit_count() - own

    def _add(self, structure: Structure, covered: Bits) -> Candidate:
        negatives, positives = self._class_sizes
        fp, tp = ((covered & members).bit_count() for members in self._classes)
        score, positive = float(chi2(tp, fp, positives, negatives)), tp * negatives >= fp * positives
        hits = covered & self._classes[positive]
        inflated = (tp + fp) * self._class_sizes[positive] < negatives + positives
        self._known[structure] = Candidate(
            structure, size(structure), covered, tp + fp, score, positive, hits, inflated
        )
        return self._known[structure]

    def _bags_of(self, graphs: Bits) -> Bits:
        if self.bags.graph_count == len(self.bags):
            return graphs
        matched = to_mask(graphs, self.bags.graph_count)
        return to_bits(np.logical_or.reduceat(matched, self.bags.bag_graphs[:-1]))
