"""What a mapping says about one table."""

import codecs
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, field_validator

from relmine.contract.base import Model

ColumnType = Literal["text", "integer", "number", "boolean", "date", "datetime"]

_OTHER_NAMES = {
    "string": "text",
    "varchar": "text",
    "int": "integer",
    "float": "number",
    "double": "number",
    "bool": "boolean",
    "timestamp": "datetime",
}


def _usual_name(kind: object) -> object:
    return _OTHER_NAMES.get(kind.lower(), kind.lower()) if isinstance(kind, str) else kind


class TableSpec(Model):
    file: str = Field(min_length=1)
    url: str | None = Field(None, pattern=r"^https?://")
    optional: bool = False
    columns: dict[str, Annotated[ColumnType, BeforeValidator(_usual_name)]] = Field(min_length=1)
    # From the reason for leaving rows out to the SQL condition that such rows meet.
    skip: dict[str, str] = Field(default_factory=dict)
    bad_rows: Literal["refuse", "skip"] = "refuse"

    header: bool = True
    rows_under_header: int = Field(0, ge=0)
    short_rows: bool = False
    separator: str | None = Field(None, pattern=r'^[^"\r\n]$')
    quote: str = Field('"', max_length=1)
    bare_tsv: bool = False
    escape: str = Field("", max_length=1)
    encoding: str = "utf-8"
    null: list[str] = Field(default_factory=lambda: ["NULL", "\\N", "#N/A"])
    decimal: Literal[".", ","] | None = None
    date_order: Literal["dmy", "mdy"] | None = None
    date_format: str | None = None

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, name: str) -> str:
        try:
            "".encode(name)
            return codecs.lookup(name).name
        except LookupError:
            raise ValueError(f"{name!r} is not a text encoding") from None
