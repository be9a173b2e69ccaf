"""How well each method predicts bags that it has not seen."""

from datetime import UTC, date, datetime
from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from relmine.contract.base import BagCounts, Model, Notice, Table
from relmine.contract.mine import GivenStructure
from relmine.contract.model import FitRequest
from relmine.contract.parts import PartJson
from relmine.contract.search import SearchSummary

Method = Literal["top", "or", "dd", "knn", "model"]

DEFAULT_FOLDS = 10
SCORES_FILE = "scores.csv"


class EvaluateRequest(FitRequest):
    kind: Literal["evaluate"] = "evaluate"
    methods: list[Method] = Field(["top", "or"], min_length=1, description="The methods to compare.")
    folds: int | None = Field(
        None, ge=2, le=100, description=f"Stratified folds: {DEFAULT_FOLDS}, unless another split is named."
    )
    test_from: datetime | None = Field(
        None, description="Train on what was known before this year, date or time, and test on the rest."
    )
    holdout: float = Field(
        0, ge=0, lt=1, description="If not 0, test once on this share of the bags: the latest, if dated."
    )
    k: int = Field(5, ge=1, le=1000, description="How many neighbours `knn` consults.")
    knn_bags: int = Field(
        1000, ge=2, le=1_000_000, description="The most training bags in which `knn` looks for neighbours."
    )
    structures: list[GivenStructure] | None = Field(
        None,
        min_length=1,
        max_length=1000,
        description="Score by match degree for these, and search for none: `top` takes the first, `or` all.",
    )
    shuffle_labels: bool = Field(
        False, description="A control: shuffle the labels first, so that every method should sit at chance."
    )

    @field_validator("methods")
    @classmethod
    def _once_each(cls, methods: list[Method]) -> list[Method]:
        return list(dict.fromkeys(methods))

    @field_validator("test_from", mode="before")
    @classmethod
    def _not_seconds(cls, value: Any) -> Any:
        # Pydantic would read 2001, or 20010101, as seconds after 1970.
        text = str(value).strip()
        if not text.lstrip("+-").replace(".", "", 1).isdigit():
            return value
        if len(text) == 4 and text.isdigit():
            return date(int(text), 1, 1)
        raise ValueError("give a year, a date such as 2001-01-31, or a time such as 2001-01-31T12:00Z")

    @field_validator("test_from")
    @classmethod
    def _utc_by_default(cls, value: datetime | None) -> datetime | None:
        return value.replace(tzinfo=UTC) if value and value.tzinfo is None else value

    @model_validator(mode="after")
    def _options_agree(self) -> Self:
        if sum(map(bool, (self.folds, self.test_from, self.holdout))) > 1:
            raise ValueError("give only one of folds, test_from and holdout")
        if self.structures and not {"top", "or"} & set(self.methods):
            raise ValueError("only the methods top and or use `structures`")
        return self


class TopStructure(Model):
    """The best structure of a fold, scored on its training bags."""

    description: str
    parts: list[PartJson]
    chi2: float
    log_density: float | None = Field(None, description="The logarithm of its diverse density.")
    table: Table


class FoldResult(Model):
    fold: int = Field(description="Counted from 1.")
    accuracy: float
    auroc: float | None = Field(description="Null when the fold tests one class only.")
    threshold: float = Field(description="Chosen on the training bags. A score this high is positive.")
    structure: TopStructure | None = None
    structure_count: int | None = Field(None, description="How many structures the score rests on.")
    search: SearchSummary | None = None


class MethodResult(Model):
    """The figures are fractions, over the test bags of all folds together."""

    accuracy: float = Field(description="At each fold's own threshold.")
    accuracy_at_half: float = Field(description="At the threshold 0.5 of McGovern and Jensen.")
    balanced_accuracy: float = Field(
        description="The mean of the classes' recalls, at thresholds chosen for that."
    )
    auroc: float
    average_precision: float
    table: Table = Field(description="Test bags by label and prediction, at `threshold`.")
    roc: list[tuple[float, float]] = Field(description="Points of false and true positive rate.")
    precision_recall: list[tuple[float, float]] = Field(description="Points of recall and precision.")
    complete: bool = Field(description="False if the search of any fold was cut short.")
    exact: bool = Field(description="False if any match degree or distance was approximated.")
    seconds: float = Field(description="Summed over the folds. Methods that share a search each count it.")
    folds: list[FoldResult]


class SplitSummary(Model):
    kind: Literal["folds", "time", "holdout"]
    folds: int
    test_from: datetime | None = None
    train: BagCounts | None = Field(None, description="The training bags of a single split.")
    test: BagCounts
    not_yet_known: int = Field(
        0, description="Earlier bags left out of training, since their labels came after `test_from`."
    )


class EvaluateResult(Model):
    kind: Literal["evaluate"] = "evaluate"
    bags: BagCounts
    classes: tuple[str, str] = Field(description="The names of the negative and the positive class.")
    split: SplitSummary
    majority_accuracy: float = Field(description="The accuracy of always naming the larger class.")
    methods: dict[Method, MethodResult]
    warnings: list[Notice] = []
    seconds: float = Field(description="Wall time from bags in memory to this result.")
    request: EvaluateRequest
    version: str
    fingerprint: str = Field(description="Of the bags.")
