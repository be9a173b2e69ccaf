"""The fields of the requests as keyword arguments, for type checkers and editors.

Defaults, limits and help are in the requests themselves. A test keeps the two lists of names equal.
"""

from collections.abc import Mapping, Sequence
from datetime import date
from os import PathLike
from typing import Any, Literal, TypedDict

from relmine.contract.evaluate import Method
from relmine.contract.mine import Finding, Test
from relmine.contract.model import Learner
from relmine.contract.search import Direction
from relmine.contract.source import Scalar
from relmine.wording import Wording


class SourceKeywords(TypedDict, total=False):
    task: str | PathLike[str]
    params: Mapping[str, Scalar]
    bags: str | PathLike[str]
    bagset: str
    positive: Scalar
    balance: int
    exclude: Sequence[str]
    wording: Wording | Mapping[str, Any]
    seed: int


class SearchKeywords(SourceKeywords, total=False):
    top: int
    max_edges: int
    max_conditions: int
    max_parts: int
    cut_points: int
    counts: bool
    score: Literal["chi2", "dd"]
    direction: Direction
    plain: bool
    time_limit: float
    memory_limit: int
    threads: int


class MineKeywords(SearchKeywords, total=False):
    holdout: float
    test: Test
    permutations: int
    structures: Sequence[Finding | Mapping[str, Any]]


class EvaluateKeywords(SearchKeywords, total=False):
    methods: Sequence[Method]
    folds: int
    test_from: date | int | str
    holdout: float
    k: int
    knn_bags: int
    structures: Sequence[Finding | Mapping[str, Any]]
    shuffle_labels: bool
    learner: Literal["auto"] | Learner


class TrainKeywords(SearchKeywords, total=False):
    learner: Literal["auto"] | Learner
    name: str


class PredictKeywords(SourceKeywords, total=False):
    ids: Sequence[str | int]
    examples: Literal["unlabelled", "labelled", "all"]
    reasons: int
    limit: int
