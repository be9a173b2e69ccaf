"""What a search is asked, and what it says of itself."""

from typing import Literal

from pydantic import Field

from relmine.contract.base import Model

Direction = Literal["positive", "negative", "both"]


class SearchOptions(Model):
    """An option left out takes a default that suits the bags. The result's `search.space` states it."""

    top: int = Field(10, ge=1, le=1000, description="How many structures to return.")
    max_edges: int | None = Field(None, ge=0, le=30, description="The most edges in a part.")
    max_conditions: int | None = Field(None, ge=0, le=8, description="The most conditions in a part.")
    max_parts: int | None = Field(None, ge=1, le=6, description="The most parts in a structure.")
    cut_points: int = Field(8, ge=1, le=64, description="The most cut points for a numeric attribute.")
    counts: bool = Field(True, description="Whether a part may count one of its nodes.")
    score: Literal["chi2", "dd"] = Field("chi2", description="Chi-squared, or diverse density.")
    direction: Direction | None = Field(
        None, description="The class that a structure must favour: positive by default, both under `plain`."
    )
    plain: bool = Field(
        False, description="The textbook problem: one connected subgraph, by types alone, on all the bags."
    )
    time_limit: float = Field(60, gt=0, le=86_400, description="Seconds after which a search is cut short.")
    memory_limit: int = Field(
        2048, ge=1, le=1_048_576, description="Megabytes of candidates at which a search is cut short."
    )
    threads: int | None = Field(
        None, ge=1, le=256, description="Threads to use. By default, one for each core."
    )


class Space(Model):
    """The structures that a search considered."""

    max_edges: int
    max_conditions: int
    max_parts: int
    cut_points: int
    counts: bool
    direction: Direction
    rooted: bool
    most_values: int = Field(
        256, description="Only this many of a text attribute's commonest values are tried."
    )
    most_far_count: int = Field(
        100, description="The highest count, in an unrooted part, of a node that is not beside the anchor."
    )
    least_share: float = Field(
        0, description="Diverse density tries only structures that cover this share of the class they favour."
    )


class SearchSummary(Model):
    complete: bool = Field(description="Whether the search proved that the space holds nothing better.")
    reason: Literal["time_limit", "memory_limit", "cancelled"] | None = Field(
        None, description="Why it was cut short."
    )
    missed_bound: float | None = Field(
        None, description="When it was cut short, no structure that it missed scores more than this."
    )
    evaluated: int = Field(description="Candidates that were scored or ruled out by a test of their own.")
    seconds: float = Field(description="Wall time from bags in memory to the ranked list.")
    space: Space
