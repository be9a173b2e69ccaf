"""A part as it appears in requests and results: a NetworkX node-link graph."""

from typing import Annotated, Literal, NotRequired

from pydantic import ConfigDict, Field, with_config
from typing_extensions import TypedDict

_STRICT = ConfigDict(extra="forbid", allow_inf_nan=False)


@with_config(_STRICT)
class ConditionJson(TypedDict):
    attribute: str
    op: Literal["=", ">=", "<="]
    value: bool | int | float | str


Conditions = Annotated[list[ConditionJson], Field(max_length=16)]


@with_config(_STRICT)
class NodeJson(TypedDict):
    id: int | str
    label: NotRequired[str | int]
    conditions: NotRequired[Conditions]
    root: NotRequired[bool]
    anchor: NotRequired[bool]
    at_least: NotRequired[Annotated[int, Field(ge=1, lt=2**31)]]


@with_config(_STRICT)
class EdgeJson(TypedDict):
    source: int | str
    target: int | str
    label: NotRequired[str | int]
    conditions: NotRequired[Conditions]
    key: NotRequired[int | str]  # NetworkX adds it to the edges of a multigraph


@with_config(_STRICT)
class PartJson(TypedDict):
    directed: NotRequired[bool]
    multigraph: NotRequired[bool]
    graph: NotRequired[dict[str, str]]
    nodes: Annotated[list[NodeJson], Field(min_length=1, max_length=31)]
    edges: NotRequired[Annotated[list[EdgeJson], Field(max_length=30)]]
