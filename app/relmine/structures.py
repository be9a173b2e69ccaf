"""What the search finds: parts, and structures made of them."""

from dataclasses import dataclass
from typing import Literal

Operator = Literal["=", ">=", "<="]


@dataclass(frozen=True)
class Condition:
    """A test of one attribute. It fails where the attribute is missing, and a list passes if any item does.

    A text value is compared with a categorical column, and a number with a numeric one.
    """

    attribute: str
    op: Operator
    value: float | str


@dataclass(frozen=True)
class PartNode:
    type: str
    conditions: tuple[Condition, ...] = ()


@dataclass(frozen=True)
class PartEdge:
    source: int
    target: int
    type: str
    conditions: tuple[Condition, ...] = ()


@dataclass(frozen=True)
class Part:
    """A connected graph that matches by a map that is injective on nodes and edges, and not induced.

    In a rooted part, node 0 is the root. Where `counted` names a node, at least `at_least` distinct objects
    must take its place while only `anchor` stays fixed. The anchor of a rooted part is its root.
    """

    nodes: tuple[PartNode, ...]
    edges: tuple[PartEdge, ...] = ()
    directed: bool = False
    rooted: bool = False
    anchor: int = 0
    counted: int | None = None
    at_least: int = 1


# A structure covers a bag when one of the bag's graphs matches all of its parts.
Structure = tuple[Part, ...]
