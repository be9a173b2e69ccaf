"""What a task.toml declares."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from relmine.bags.schema import AGE, RECORD_ATTRIBUTES, Schema
from relmine.contract.base import Model
from relmine.contract.source import Scalar
from relmine.wording import Wording

FORMAT_VERSION = 1

LABELS = "labels"
RESERVED_ATTRIBUTES = frozenset({LABELS, AGE, *RECORD_ATTRIBUTES})

Unit = Literal["years", "months", "weeks", "days", "hours", "minutes", "seconds"]
DAY = 86_400_000
MONTHS: dict[Unit, int] = {"years": 12, "months": 1}
MILLISECONDS: dict[Unit, int] = {
    "weeks": DAY * 7,
    "days": DAY,
    "hours": 3_600_000,
    "minutes": 60_000,
    "seconds": 1000,
}

DateFormat = Literal["iso", "epoch_seconds", "epoch_millis"]
ParameterType = Literal["text", "integer", "number", "boolean", "year", "date"]
Name = Annotated[str, Field(min_length=1)]


def _named(properties: Any) -> Any:
    """A list of properties is short for a table in which each attribute has its property's name."""
    if isinstance(properties, str):
        properties = [properties]
    if isinstance(properties, list) and all(isinstance(name, str) for name in properties):
        return {name: name for name in properties}
    return properties


# Attribute -> the property that it comes from.
Properties = Annotated[dict[Name, Name], BeforeValidator(_named)]


class Parameter(Model):
    default: Scalar
    type: ParameterType
    description: str = ""

    @model_validator(mode="before")
    @classmethod
    def _typed_by_default(cls, given: Any) -> Any:
        table = given if isinstance(given, dict) else {"default": given}
        default = table.get("default")
        if hasattr(default, "isoformat"):
            return {"type": "date"} | table | {"default": str(default)}
        by_class = {bool: "boolean", int: "integer", float: "number"}
        return {"type": by_class.get(default.__class__, "text")} | table


class Requirement(Model):
    """Data that the task needs: a Cypher condition that holds when it is there, and what to say if not."""

    condition: str
    message: str

    @property
    def query(self) -> str:
        return f"CALL () {{ RETURN ({self.condition}\n) AS holds }} RETURN holds = true LIMIT 1"


class Kind(Model):
    """One kind of relationship, and what a kind of node has in common with it."""

    date: Name | None = None
    date_format: DateFormat = "iso"
    properties: Properties = {}
    # Mined as text, even if they hold numbers.
    categories: Properties = {}
    # Further dates, each mined as the time since then.
    ages: dict[Name, Name] = {}

    @property
    def values(self) -> dict[str, str]:
        return self.properties | self.categories

    @property
    def dates(self) -> dict[str, str]:
        return ({} if self.date is None else {AGE: self.date}) | self.ages


class NodeKind(Kind):
    id: Name | None = None
    name: Name | None = None
    kind: Name | None = None
    identity: bool = False
    # Other labels that may be mined, as the attribute `labels`.
    labels: list[Name] = []

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if self.identity and self.id is None:
            raise ValueError("a node with an identity needs `id`, the property that tells one from another")
        if self.kind is not None and self.kind not in self.values:
            self.categories = self.categories | {self.kind: self.kind}
        return self


class Records(Model):
    window: int | None = Field(None, ge=1, le=10**8)
    smoothing: float = Field(1, ge=0)


class Spec(Model):
    format: int = Field(FORMAT_VERSION, ge=1)
    extends: str | None = None
    description: str = ""
    classes: tuple[str, str] = ("negative", "positive")
    age_unit: Unit = "days"
    # Seconds that one query may take.
    timeout: float = Field(120, gt=0, le=86_400)
    params: dict[Annotated[str, Field(pattern=r"^[A-Za-z][A-Za-z0-9_]*$")], Parameter] = {}
    requires: list[Requirement] = Field([], max_length=20)
    # A node with several of these labels is of the kind that is declared first.
    nodes: dict[Name, NodeKind] = {}
    relationships: dict[Name, Kind] = {}
    records: Records = Records()
    wording: Wording = Wording()

    @model_validator(mode="after")
    def _attributes_are_distinct(self) -> Self:
        reserved = RESERVED_ATTRIBUTES if self.dated else RESERVED_ATTRIBUTES - {AGE}
        for group in (self.nodes, self.relationships):
            for label, kind in group.items():
                names = [*kind.properties, *kind.categories, *kind.ages]
                for name in names:
                    if names.count(name) > 1:
                        raise ValueError(f"{label} declares the attribute {name!r} twice")
                    if name in reserved:
                        raise ValueError(
                            f"{label}: relmine computes an attribute named {name!r} itself. Give yours "
                            f'another name, as in properties = {{ own_{name} = "{name}" }}'
                        )
                if clash := set(kind.dates.values()) & set(kind.values.values()):
                    raise ValueError(f"{label}: {clash.pop()!r} is a date, and only its age may be mined")
        return self

    @property
    def dated(self) -> bool:
        return any(kind.dates for kind in (*self.nodes.values(), *self.relationships.values()))

    @property
    def identities(self) -> list[str]:
        return [label for label, kind in self.nodes.items() if kind.identity]

    def node_type(self, labels: list[str]) -> str:
        """The first declared label of a node. If it has none of them, all its labels together."""
        return next((label for label in self.nodes if label in labels), ":".join(sorted(labels)))

    def bag_schema(self) -> Schema:
        return Schema(
            kinds={label: kind.kind for label, kind in self.nodes.items() if kind.kind is not None},
            identities=self.identities,
            age_unit=self.age_unit if self.dated else None,
            record_window=self.records.window,
            classes=self.classes,
            wording=self.wording,
        )
