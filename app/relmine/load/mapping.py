"""A mapping: which tables there are, and which nodes and relationships their rows make."""

import difflib
import re
from collections import Counter
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, ValidationError, model_validator

from relmine import shipped
from relmine.contract.base import Model
from relmine.errors import InputError, LimitError, NotFoundError
from relmine.load.state import LOAD_LABEL
from relmine.tables.spec import TableSpec
from relmine.tables.text import open_text
from relmine.tables.values import identifier
from relmine.toml import parse_toml

MAPPING_VERSION = 1
MAX_MAPPING_CHARACTERS = 1_000_000

# The bulk importer gives a meaning to these characters in its headers and labels.
Name = Annotated[str, Field(pattern=r"^[^\x00-\x1f:(){}\[\]\\]+$", max_length=200)]


def _as_table(properties: Any) -> Any:
    """A list of columns is short for properties of the same names."""
    if isinstance(properties, list) and all(isinstance(name, str) for name in properties):
        return {name: identifier(name) for name in properties}
    return properties


class Rows(Model):
    table: str | None = None
    sql: str | None = None
    where: str | None = None
    # From the property's name to a column or an SQL expression.
    properties: Annotated[dict[Name, str], BeforeValidator(_as_table)] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if (self.table is None) == (self.sql is None):
            raise ValueError("give either `table` or `sql`")
        return self


class NodeSpec(Rows):
    label: Name
    key: Name
    index: list[str] = Field(default_factory=list)

    @model_validator(mode="after")
    def _key_comes_first(self) -> Self:
        self.properties = {self.key: identifier(self.key)} | self.properties
        if unknown := set(self.index) - set(self.properties):
            raise ValueError(f"`index` names {min(unknown)!r}, which is not one of the properties")
        return self


class End(Model):
    label: str
    # The column or SQL expression that holds the node's key.
    key: str


class RelationshipSpec(Rows):
    type: Name
    start: End
    end: End
    distinct: bool = False

    @property
    def name(self) -> str:
        return f"({self.start.label})-[{self.type}]->({self.end.label})"


class Mapping(Model):
    version: int = MAPPING_VERSION
    name: str = Field(min_length=1, max_length=200)
    tables: dict[str, TableSpec] = Field(min_length=1)
    # Queries with names, for what several kinds of node or relationship share.
    views: dict[str, str] = Field(default_factory=dict)
    nodes: list[NodeSpec] = Field(min_length=1)
    relationships: list[RelationshipSpec] = Field(default_factory=list)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        labels = [node.label for node in self.nodes]
        if LOAD_LABEL in labels:
            raise ValueError(f"the label {LOAD_LABEL} is reserved")
        names = [*labels, *(relationship.name for relationship in self.relationships)]
        if twice := [name for name, count in Counter(names).items() if count > 1]:
            raise ValueError(f"{twice[0]} is made twice: make it once, from `sql` with a UNION")
        for name, table in self.tables.items():
            if not re.fullmatch(r"[^\W\d_]\w*", name):
                raise ValueError(f"the table name {name!r} must be a letter followed by letters, digits or _")
            for group in (self.tables, table.columns):
                if len({it.lower() for it in group}) < len(group):
                    raise ValueError(f"names must differ by more than case: {', '.join(group)}")
        for rows in [*self.nodes, *self.relationships]:
            if rows.table is not None and rows.table.lower() not in map(str.lower, self.tables | self.views):
                raise ValueError(f"there is no table {rows.table!r}. The tables are {', '.join(self.tables)}")
        for relationship in self.relationships:
            for end in (relationship.start, relationship.end):
                if end.label not in labels:
                    raise ValueError(
                        f"{relationship.type} names the label {end.label!r}, which no [[nodes]] has"
                    )
        return self


def built_in_mappings() -> dict[str, Path]:
    return {path.stem: path for path in sorted(shipped.LOADERS.glob("*.toml"))}


def read_mapping(path: Path, shown_as: str | None = None) -> Mapping:
    if not path.is_file():
        raise NotFoundError(
            f"{shown_as or path} is neither a mapping file nor a built-in one "
            f"({', '.join(built_in_mappings())})."
        )
    with open_text(path) as file:
        text = file.read(MAX_MAPPING_CHARACTERS + 1)
    if len(text) > MAX_MAPPING_CHARACTERS:
        raise LimitError(f"{path} is longer than a mapping may be, {MAX_MAPPING_CHARACTERS:,} characters.")
    document = parse_toml(text, str(path))
    if isinstance(version := document.get("version"), int) and version > MAPPING_VERSION:
        raise InputError(f"{path} is a mapping of version {version}. Upgrade relmine to load it.")
    try:
        return Mapping.model_validate({"name": path.stem} | document)
    except ValidationError as error:
        raise InputError(f"{path}: {_first_problem(error)}") from None


def _first_problem(error: ValidationError) -> str:
    # A misspelt key is also a missing one, and the first says more.
    problem = min(error.errors(), key=lambda it: it["type"] != "extra_forbidden")
    place = "".join(f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in problem["loc"])
    message = problem["msg"].removeprefix("Value error, ")
    if problem["type"] == "extra_forbidden":
        known = [
            key for model in (Mapping, TableSpec, NodeSpec, RelationshipSpec) for key in model.model_fields
        ]
        close = difflib.get_close_matches(str(problem["loc"][-1]).lower(), known, n=1)
        message = "not a key that belongs here" + (f" (is it `{close[0]}`?)" if close else "")
    elif problem["type"] == "string_pattern_mismatch" and problem["loc"][0] != "tables":
        message = "a name cannot be empty or hold any of : ( ) { } [ ] \\"
    return f"{place.lstrip('.')}: {message}." if place else f"{message}."
