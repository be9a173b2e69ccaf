"""Loading tables into the graph."""

from typing import Literal

from pydantic import Field

from relmine.contract.base import Model, Notice


class LoadRequest(Model):
    kind: Literal["load"] = "load"
    source: str = Field(
        "imdb",
        min_length=1,
        max_length=1000,
        description="A built-in mapping, or the path of a `.toml` file.",
    )
    folder: str | None = Field(
        None,
        max_length=1000,
        description="The folder that holds the tables. Without it they are downloaded, or read from beside "
        "the mapping file.",
    )
    force: bool = Field(
        False,
        description="Make the graph equal to the files, even if that removes most of a label or of the "
        "relationships, and compare everything, even if the files have not changed.",
    )


class RowCounts(Model):
    """What became of the rows of one table, or of the rows that make one kind of node or relationship."""

    name: str
    read: int
    loaded: int
    skipped: dict[str, int] = Field(default_factory=dict, description="Rows that were left out, by reason.")


class TableCounts(RowCounts):
    file: str


class ElementCounts(RowCounts):
    created: int = 0
    updated: int = 0
    removed: int = 0


class LoadResult(Model):
    kind: Literal["load"] = "load"
    source: str
    method: Literal["import", "update", "unchanged"] = Field(
        description="`import` built a new store, `update` wrote the differences to a running server, and "
        "`unchanged` found the same files as the last load."
    )
    downloaded: list[str] = Field(
        default_factory=list, description="The files that had changed at their URL."
    )
    tables: list[TableCounts] = Field(default_factory=list)
    nodes: list[ElementCounts] = Field(default_factory=list)
    relationships: list[ElementCounts] = Field(default_factory=list)
    seconds: float = 0.0
    warnings: list[Notice] = Field(default_factory=list)
