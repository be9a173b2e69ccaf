"""What all requests and results have in common."""

from pydantic import BaseModel, ConfigDict, Field


class Model(BaseModel):
    """Refuses unknown fields, so that a misspelt option is an error and not a silent default."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class Notice(Model):
    """A warning in a result."""

    code: str
    message: str


class BagCounts(Model):
    positive: int
    negative: int


class Table(Model):
    """How a structure splits the labelled bags."""

    tp: int = Field(description="Positive bags that it covers.")
    fp: int = Field(description="Negative bags that it covers.")
    fn: int = Field(description="Positive bags that it does not cover.")
    tn: int = Field(description="Negative bags that it does not cover.")
