"""Where the bags of a request come from."""

from pydantic import Field

from relmine.contract.base import Model
from relmine.wording import Wording

Scalar = bool | int | float | str


class Source(Model):
    task: str | None = Field(None, description="A task, whose bags are cut from Neo4j.")
    params: dict[str, Scalar] = Field({}, description="Values for the task's parameters.")
    bagset: str | None = Field(None, description="An uploaded bag set.")
    bags: str | None = Field(None, description="A file or folder of bags.")
    positive: str | None = Field(None, description="The label of the positive class in `bags`.")
    balance: int | None = Field(None, ge=1, description="Draw this many bags of each class.")
    exclude: list[str] = Field(
        [], max_length=1000, description="Types, attributes and `Type.attribute`s to leave out of the bags."
    )
    wording: Wording | None = Field(None, description="Words for the sentences, in place of the source's.")
    seed: int = Field(0, ge=0, lt=2**32, description="The seed of every random choice.")
