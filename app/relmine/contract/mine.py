"""A request to mine, and its findings."""

from datetime import datetime
from typing import Any, Literal, Self

from pydantic import ConfigDict, Field, model_validator

from relmine.bags.schema import Schema
from relmine.contract.base import BagCounts, Model, Notice, Table
from relmine.contract.parts import PartJson
from relmine.contract.search import SearchOptions, SearchSummary
from relmine.contract.source import Source

Test = Literal["holdout", "permutation", "none"]


class GivenStructure(Model):
    """A structure to score. One from a result will do as it is: only its parts are read."""

    model_config = ConfigDict(extra="ignore")

    parts: list[PartJson] = Field(min_length=1, max_length=12)


class MineRequest(Source, SearchOptions):
    kind: Literal["mine"] = "mine"
    holdout: float | None = Field(
        None,
        ge=0,
        le=0.9,
        description="The share of the bags to keep from the search, to confirm its findings on. By default "
        "a quarter, or none when a class has under 60 bags.",
    )
    test: Test | None = Field(
        None,
        description="How findings are confirmed: on held-out bags by default, and by Westfall and Young's "
        "permutation test when a class has under 60 bags.",
    )
    permutations: int = Field(99, ge=19, le=9999, description="The most shuffles in a permutation test.")
    structures: list[GivenStructure] | None = Field(
        None, min_length=1, max_length=1000, description="Score these structures, and search for none."
    )

    @model_validator(mode="after")
    def _options_agree(self) -> Self:
        if self.plain and (self.holdout or self.test not in (None, "none")):
            raise ValueError("`plain` searches all the bags and tests nothing: drop `holdout` and `test`")
        if self.test == "holdout" and self.holdout == 0:
            raise ValueError("the holdout test needs a `holdout` above 0")
        if self.test == "permutation" and (self.structures or self.score == "dd"):
            raise ValueError("the permutation test works only with a chi2 search")
        return self


class Holdout(Model):
    """A structure on bags that the search never saw. The figures are for the class that it favours."""

    table: Table
    precision: float = Field(description="The share of the covered bags that are of that class.")
    recall: float = Field(description="The share of that class that is covered.")
    lift: float = Field(description="Precision over the share of that class among all held-out bags.")
    lift_interval: tuple[float, float] = Field(description="A 95% interval for the lift.")
    p_value: float = Field(description="From Fisher's exact test, one-sided.")
    p_adjusted: float = Field(description="After Holm's correction for the length of the list.")


class Example(Model):
    """A bag that a structure covers."""

    id: str | int
    name: str = Field(description="The name of its root, or else its id.")
    label: int | None


class Finding(Model):
    rank: int
    description: str
    chi2: float
    log_density: float | None = Field(None, description="Its log diverse density, when that is the score.")
    favours: Literal["positive", "negative"] = Field(description="The class that it covers more often.")
    table: Table = Field(description="On the bags that were searched.")
    parts: list[PartJson]
    holdout: Holdout | None = None
    p_adjusted: float | None = Field(None, description="From the result's test, corrected for the search.")
    significant: bool | None = Field(None, description="Whether `p_adjusted` is 0.05 or less, if tested.")
    examples: list[Example] = Field([], description="A few covered bags of the class that it favours.")
    cypher: str | None = Field(None, description="For a task: a query that returns the covered examples.")
    cypher_params: dict[str, Any] | None = None


class Confirmation(Model):
    """How the findings were put to the test."""

    test: Test
    searched: BagCounts
    held_out: BagCounts | None = None
    held_out_from: datetime | None = Field(None, description="Set when the latest bags were held out.")
    permutations: int | None = Field(None, description="The shuffles that were searched.")


class MineResult(Model):
    kind: Literal["mine"] = "mine"
    bags: BagCounts = Field(description="All the labelled bags, searched or held out.")
    search: SearchSummary
    exact_above: float | None = Field(
        None,
        description="Every structure that scores more than this was weighed for the list of distinct ones. "
        "Those under it came from quicker searches, which may miss some.",
    )
    confirmation: Confirmation
    structures: list[Finding]
    warnings: list[Notice] = []
    request: MineRequest
    seed: int
    version: str = Field(description="The release of relmine.")
    fingerprint: str = Field(description="A digest of the bags and their labels.")
    bag_schema: Schema = Field(description="The names of the classes, and the wording of the sentences.")


class MatchedNode(Model):
    type: str
    id: str | None = Field(description="Its key in the source, if it has one.")
    name: str | None
    position: int = Field(description="Among the nodes of its graph, from 0, as `relmine bags` writes them.")


class Match(Example):
    parts: list[list[list[MatchedNode]]] = Field(
        description="For each part, and each of its nodes, the objects in that place."
    )


class MatchPage(Model):
    """Covered bags: the class that the structure favours first, and then by id."""

    items: list[Match]
    next: str | None = Field(description="The cursor of the next page.")
    total: int
