"""Training a model, predicting with it, and exporting features."""

from datetime import datetime
from typing import Any, Literal

from pydantic import Field

from relmine.contract.base import BagCounts, Model, Notice
from relmine.contract.search import SearchOptions, SearchSummary
from relmine.contract.source import Scalar, Source

Learner = Literal["logistic", "tree", "boosted", "kernel"]
Examples = Literal["unlabelled", "labelled", "all"]

MODEL_NAME = r"^[A-Za-z0-9][A-Za-z0-9._-]{0,99}$"
MOST_BAGS_IN_A_REQUEST = 10_000
# The files that a training job and a prediction job leave.
MODEL_FILE = "model.relmine"
PREDICTIONS_FILE = "predictions.csv"


class FitRequest(Source, SearchOptions):
    """What fitting a model needs, in a training job or in a fold of an evaluation."""

    learner: Literal["auto"] | Learner = Field(
        "auto", description="The model's learner. `auto` chooses by cross-validation in the training bags."
    )


class TrainRequest(FitRequest):
    kind: Literal["train"] = "train"
    name: str | None = Field(
        None, pattern=MODEL_NAME, description="Store the model under this name, in place of any that has it."
    )


class Validation(Model):
    """How a learner did on training bags that it was not fitted on."""

    accuracy: float
    auroc: float
    average_precision: float
    log_loss: float


class LearnerReport(Validation):
    learner: Learner
    weight: float = Field(description="Its share of the model; 0 when it was tried and left out.")


class FeatureReport(Model):
    name: str
    importance: float = Field(description="Its share of all that moves the model's scores.")


class ModelInfo(Model):
    """What a model says of itself."""

    name: str | None = None
    created_at: datetime
    version: str = Field(description="The release of relmine that trained it.")
    task: str | None = Field(None, description="The task that it was trained on, if any.")
    task_digest: str | None = Field(None, description="Of that task's files, to notice a change.")
    params: dict[str, Scalar] = {}
    positive: str | None = Field(None, description="The label that was named as the positive one, if any.")
    exclude: list[str] = Field([], description="Left out of its training bags, and of those that it scores.")
    classes: tuple[str, str] = Field(description="The names of the negative and the positive class.")
    bags: BagCounts
    fingerprint: str = Field("", description="Of the training bags.")
    learners: list[LearnerReport]
    validation: Validation = Field(description="Of the whole model. `evaluate` gives an unbiased figure.")
    feature_count: int
    structure_count: int
    top_features: list[FeatureReport]
    tree: str | None = Field(None, description="The decision tree as text, when that is the learner.")
    search: SearchSummary | None = Field(None, description="The search for its structures.")


class TrainResult(Model):
    kind: Literal["train"] = "train"
    request: TrainRequest
    model: ModelInfo
    seconds: float
    warnings: list[Notice] = []


class PredictBody(Model):
    """What to score at once: entities by id, or bags."""

    ids: list[str | int] | None = Field(
        None, min_length=1, max_length=MOST_BAGS_IN_A_REQUEST, description="Examples of the model's task."
    )
    bags: list[dict[str, Any]] | None = Field(
        None, min_length=1, max_length=MOST_BAGS_IN_A_REQUEST, description="Bags, as in JSON Lines."
    )
    reasons: int = Field(3, ge=0, le=20, description="The most reasons of each kind for a prediction.")


class PredictRequest(Source):
    """With no source, the model's own task is used."""

    kind: Literal["predict"] = "predict"
    model: str = Field(description="The name of a stored model, or a model file.")
    ids: list[str | int] | None = Field(
        None, min_length=1, max_length=MOST_BAGS_IN_A_REQUEST, description="Score only these."
    )
    bags: str | list[dict[str, Any]] | None = Field(  # type: ignore[assignment]
        None, description="A file or folder of bags, or the bags themselves, as in JSON Lines."
    )
    examples: Examples | None = Field(
        None,
        description="Which bags to score. By default all a task's unlabelled examples, or all that `params` "
        "select when they are given; and every bag of a file.",
    )
    reasons: int = Field(3, ge=0, le=20, description="The most reasons of each kind for a prediction.")
    limit: int = Field(
        1000, ge=1, le=10_000_000, description="The most predictions in the result. The CSV has them all."
    )


class NamedNode(Model):
    type: str
    name: str


class Reason(Model):
    """A structure that the bag matches, or nearly matches."""

    description: str
    matched: bool
    degree: float = Field(description="The match degree: 1 when the structure covers the bag.")
    precision: float = Field(description="The share of positives among the training bags that it covers.")
    nodes: list[NamedNode] = Field([], description="The named objects that match it.")
    missing: list[str] = Field([], description="The parts that the bag lacks.")

    @property
    def text(self) -> str:
        names = f" ({', '.join(node.name for node in self.nodes)})" if self.nodes else ""
        return f"{'matches' if self.matched else 'nearly matches'} {self.description}{names}"


class Factor(Model):
    """A feature that moved the score."""

    feature: str
    value: float | None
    effect: float = Field(description="What it added to the log-odds.")
    nodes: list[NamedNode] = Field([], description="The named objects that its value comes from.")
    structure: bool = Field(False, description="Whether it is a structure, whose value is 1 or 0.")


class Prediction(Model):
    id: str | int
    name: str | None = None
    probability: float = Field(description="Of the positive class.")
    label: int | None = Field(None, description="The true label, when it is known.")
    reasons: list[Reason] = []
    factors: list[Factor] = []


class PredictResult(Model):
    kind: Literal["predict"] = "predict"
    model: str
    classes: tuple[str, str]
    base_rate: float = Field(description="The share of positives among the training bags.")
    scored: int = Field(description="How many bags were scored.")
    predictions: list[Prediction] = Field(
        description="In the order of `ids` or of the bags in the request; otherwise the likeliest first."
    )
    warnings: list[Notice] = []


class FeaturesRequest(Source):
    """A table with a row for each bag. With a model and no source, the model's own task is used."""

    kind: Literal["features"] = "features"
    model: str | None = Field(None, description="Use this model's features and structures.")
    examples: Examples | None = Field(
        None, description="By default a task's labelled examples, and every bag of a file."
    )
    format: Literal["parquet", "csv"] = "parquet"


class FeaturesResult(Model):
    kind: Literal["features"] = "features"
    bags: int = Field(description="The rows of the table.")
    feature_count: int = Field(description="Its columns, beside `id` and `label`.")
    file: str = Field(description="The name of the file that the job leaves.")
    warnings: list[Notice] = []
