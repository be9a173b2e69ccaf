"""Jobs, schedules, uploads and errors, as the REST API shows them."""

from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import Field

from relmine.contract.base import Model
from relmine.contract.evaluate import EvaluateRequest, EvaluateResult
from relmine.contract.load import LoadRequest, LoadResult
from relmine.contract.mine import MineRequest, MineResult
from relmine.contract.model import (
    MODEL_NAME,
    FeaturesRequest,
    FeaturesResult,
    PredictRequest,
    PredictResult,
    TrainRequest,
    TrainResult,
)
from relmine.contract.source import Scalar
from relmine.contract.task import TaskFiles, TaskInfo

Name = Annotated[str, Field(pattern=MODEL_NAME)]
JobKind = Literal["mine", "evaluate", "train", "predict", "features", "load"]
JobStatus = Literal["queued", "running", "succeeded", "failed", "cancelled"]
JobRequest = Annotated[
    MineRequest | EvaluateRequest | TrainRequest | PredictRequest | FeaturesRequest | LoadRequest,
    Field(discriminator="kind"),
]
JobResult = Annotated[
    MineResult | EvaluateResult | TrainResult | PredictResult | FeaturesResult | LoadResult,
    Field(discriminator="kind"),
]


class Page[Item](Model):
    items: list[Item]
    next: str | None = Field(description="Send it as `cursor` for the next page. Null on the last.")


class FieldProblem(Model):
    field: str
    message: str


class Problem(Model):
    """An error, as RFC 9457 describes it."""

    type: str = "about:blank"
    title: str
    status: int
    detail: str
    code: str = Field(description="The kind of error, for programs.")
    errors: list[FieldProblem] = Field([], description="The fields of the request that are wrong.")


class JobProgress(Model):
    stage: str
    done: float = 0
    total: float | None = Field(None, description="The units of work in this stage, when they are known.")
    note: str | None = Field(None, description="Such as why the job is waiting.")
    seconds: dict[str, float] = Field({}, description="The time spent in each earlier stage.")


class Change(Model):
    description: str
    rank: int | None = Field(description="Null for a structure that is gone.")
    chi2: float | None
    previous_rank: int | None = Field(description="Null for a structure that is new.")
    previous_chi2: float | None


class Changes(Model):
    """How a scheduled run's structures differ from those of the last run that succeeded."""

    since: str | None = Field(description="That run's job. Null on the first run, when all are new.")
    new: list[Change] = Field(default_factory=list)
    gone: list[Change] = Field(default_factory=list)
    stronger: list[Change] = Field(default_factory=list)
    weaker: list[Change] = Field(default_factory=list)
    unchanged: list[Change] = Field(default_factory=list)


class Job(Model):
    id: str
    kind: JobKind
    status: JobStatus
    schedule: str | None = Field(description="The schedule that started it.")
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None
    worker: str | None = Field(description="The worker that last ran it.")
    attempts: int = Field(description="How many times a worker has taken it up.")
    progress: JobProgress
    request: dict[str, Any] | None
    result: JobResult | None = Field(description="A cancelled search has the best that it had found.")
    error: Problem | None
    files: list[str] = Field(description="What `/v1/jobs/{id}/files/{name}` serves.")
    load: LoadResult | None = Field(description="The result of the load that a scheduled run began with.")
    changes: Changes | None = Field(description="For a scheduled `mine`.")


class ScheduleDefinition(Model):
    name: Name
    cron: str = Field(max_length=200, description="Five fields, or six with the seconds first.")
    timezone: str = Field("UTC", max_length=100, description="An IANA name, such as Europe/Paris.")
    job: JobRequest
    load: LoadRequest | None = Field(None, description="A load to run first. If it fails, the run fails.")


class Schedule(ScheduleDefinition):
    paused: bool
    created_at: datetime
    next_run: datetime | None = Field(description="Null while it is paused.")
    last_job: str | None
    last_success: datetime | None


class BagSetBody(Model):
    name: Name | None = None
    bags: list[dict[str, Any]] = Field(min_length=1, description="Bags, as in JSON Lines.")
    positive: str | None = Field(None, description="The label of the positive class.")


class BagSetInfo(Model):
    name: str
    created_at: datetime
    bags: int
    positive: int
    negative: int
    unlabelled: int
    classes: tuple[str, str] = Field(description="The names of the negative and the positive class.")
    nodes: int
    edges: int
    fingerprint: str


class TaskDetail(TaskInfo, TaskFiles):
    """A task with the texts of its files."""


class TaskCheckBody(Model):
    params: dict[str, Scalar] = Field({}, description="Values for the task's parameters.")


class Check(Model):
    ok: bool
    detail: str


class Readiness(Model):
    ready: bool
    checks: dict[str, Check]


class Health(Model):
    status: Literal["ok"] = "ok"
    version: str
