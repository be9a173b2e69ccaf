"""The structures that a model holds."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from relmine.bags.bagset import BagSet, Floats, Mask
from relmine.bags.parts import part_to_json, structure_from_json
from relmine.bags.schema import Schema
from relmine.contract.base import Table
from relmine.report.sentences import describe
from relmine.search.engine import Found
from relmine.search.matching import Matcher
from relmine.structures import Condition, Part, Structure


@dataclass(frozen=True)
class KnownStructure:
    """A structure, and how it did on the training bags."""

    parts: list[dict[str, Any]]
    description: str
    chi2: float
    table: Table

    @classmethod
    def of(cls, found: Found, bags: BagSet, weights: Floats) -> Self:
        """`weights` say how many training bags a negative and a positive one of `bags` stand for."""
        cells = np.bincount(2 * bags.labels + found.covered, minlength=4) * np.repeat(weights, 2)
        tn, fp, fn, tp = np.rint(cells).astype(int).tolist()
        return cls(
            [part_to_json(part) for part in found.structure],
            describe(found.structure, bags.schema),
            float(found.chi2),
            Table(tp=tp, fp=fp, fn=fn, tn=tn),
        )

    @cached_property
    def structure(self) -> Structure:
        return structure_from_json(self.parts)

    @property
    def precision(self) -> float:
        return self.table.tp / (self.table.tp + self.table.fp)

    @cached_property
    def favours_positive(self) -> bool:
        return self.table.tp * self.table.tn > self.table.fp * self.table.fn


class Catalogue:
    """The distinct parts of some structures, so that each is matched and described once."""

    def __init__(self, structures: Sequence[KnownStructure], schema: Schema) -> None:
        numbers: dict[Part, int] = {}
        self.members = [
            [numbers.setdefault(part, len(numbers)) for part in one.structure] for one in structures
        ]
        self.parts = list(numbers)
        self._needed = np.array([part.at_least for part in self.parts]).reshape(-1, 1)
        # A shorter structure repeats its parts, which changes no match.
        width = max(map(len, self.members), default=1)
        self._padded = np.array([np.resize(one, width) for one in self.members], int).reshape(-1, width)
        self._schema = schema
        self._descriptions: dict[int, str] = {}
        self.outlines = [_outline(part) for part in self.parts]

    def match(self, matcher: Matcher) -> tuple[Mask, Mask]:
        """[part, bag] and [structure, bag]: whether one of the bag's graphs matches it."""
        matched = matcher.part_counts(self.parts) >= self._needed
        starts = matcher.bags.bag_graphs[:-1]
        covered = matched[self._padded].all(axis=1)
        return np.logical_or.reduceat(matched, starts, axis=1), np.logical_or.reduceat(
            covered, starts, axis=1
        )

    def description(self, part: int) -> str:
        if part not in self._descriptions:
            self._descriptions[part] = describe((self.parts[part],), self._schema)
        return self._descriptions[part]


def _outline(part: Part) -> Hashable:
    """The same for parts that differ only in their numbers."""

    def tested(conditions: Sequence[Condition]) -> Hashable:
        return frozenset((one.attribute, one.value if one.op == "=" else one.op) for one in conditions)

    nodes = [(node.type, tested(node.conditions)) for node in part.nodes]
    edges = (
        (nodes[edge.source], edge.type, tested(edge.conditions), nodes[edge.target]) for edge in part.edges
    )
    return frozenset([*nodes, *edges])
