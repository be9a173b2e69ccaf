"""A task as it travels over REST, and what relmine says of one."""

from pydantic import Field

from relmine.contract.base import Model, Notice
from relmine.contract.source import Scalar

MAX_FILE_CHARACTERS = 100_000


class TaskFiles(Model):
    """The texts of a task's three files."""

    name: str = Field(description="The name that requests will use as `task`.")
    task_toml: str = Field(max_length=MAX_FILE_CHARACTERS)
    examples_cypher: str | None = Field(
        None, max_length=MAX_FILE_CHARACTERS, description="Left out, it is that of the task that it extends."
    )
    bag_cypher: str | None = Field(
        None, max_length=MAX_FILE_CHARACTERS, description="Left out, it is that of the task that it extends."
    )


class NewTask(Model):
    """What `relmine task new` is told. It reads the rest from the graph."""

    root: str = Field(min_length=1)
    label: str = Field(min_length=1)
    as_of: str | None = None
    offset: str | None = None
    horizon: str | None = None
    positive: str | None = None
    id: str | None = None
    depth: int = Field(2, ge=1, le=4)


class ParameterInfo(Model):
    type: str
    default: Scalar
    description: str


class TaskInfo(Model):
    name: str
    description: str
    built_in: bool
    params: dict[str, ParameterInfo]
    loaded: bool | None = Field(description="Whether the graph holds its data. Null when that is not known.")
    missing: str | None = Field(None, description="What it lacks, or why that is not known.")


class BagSizes(Model):
    median: float
    largest: int


class TaskCheck(Model):
    """What `relmine task check` found."""

    task: str
    params: dict[str, Scalar]
    positive: int
    negative: int
    unlabelled: int
    not_selected: int
    first_as_of: str | None
    last_as_of: str | None
    bags_checked: int
    nodes: BagSizes
    edges: BagSizes
    node_types: dict[str, float] = Field(description="The mean number in a bag, by type.")
    edge_types: dict[str, float]
    sample: dict[str, object] = Field(description="One bag, as a line of a JSON Lines file would hold it.")
    warnings: list[Notice]
