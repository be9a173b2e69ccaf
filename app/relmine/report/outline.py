"""A part as a tree that hangs from one node, in the order that a sentence takes."""

from collections import deque
from dataclasses import dataclass, field
from typing import NamedTuple

from relmine.bags.schema import Schema
from relmine.report.nouns import node_wording
from relmine.structures import Condition, Part, PartEdge, Structure


class Headed(NamedTuple):
    part: Part
    head: int  # the node that its sentence is about


@dataclass(eq=False)
class Place:
    """A node of a part."""

    type: str
    conditions: tuple[Condition, ...]
    steps: list[Step] = field(default_factory=list)
    # Above 1 for a counted node, or for like leaves told as one.
    at_least: int = 1
    counted: bool = False
    # It lies between the anchor and the counted node, so the matches may pass through several objects.
    spread: bool = False
    # A count that only a closing clause can state truly.
    choices: int = 0

    def below(self) -> list[Place]:
        return [place for step in self.steps if not step.back for place in (step.to, *step.to.below())]

    def returns(self) -> list[Place]:
        """The places that cycles through this one or those below it lead back to."""
        return [step.to for place in (self, *self.below()) for step in place.steps if step.back]


@dataclass(eq=False)
class Step:
    edge: PartEdge
    outgoing: bool | None  # None when the edge has no direction
    to: Place
    back: bool  # it closes a cycle, at this place or one above it


def neighbours(part: Part, node: int) -> list[tuple[int, int]]:
    """The edges at a node, each with its other end."""
    return [
        (number, edge.target if edge.source == node else edge.source)
        for number, edge in enumerate(part.edges)
        if node in (edge.source, edge.target)
    ]


def distances(part: Part, start: int) -> dict[int, int]:
    found, queue = {start: 0}, deque([start])
    while queue:
        node = queue.popleft()
        for _, other in neighbours(part, node):
            if other not in found:
                found[other] = found[node] + 1
                queue.append(other)
    return found


def is_counted(part: Part) -> bool:
    return part.counted is not None and part.at_least > 1


def figures(structure: Structure, schema: Schema) -> list[list[Headed]]:
    """The parts, grouped where they hang from one object: a root, or the only node of its type."""
    groups: dict[object, list[Headed]] = {}
    for position, part in enumerate(structure):
        head = _head(part, schema)
        head_type = part.nodes[head].type
        shared = part.rooted or node_wording(head_type, schema).unique
        groups.setdefault((head_type, part.rooted) if shared else position, []).append(Headed(part, head))
    return list(groups.values())


def _head(part: Part, schema: Schema) -> int:
    if part.rooted:
        return 0
    if is_counted(part):
        return part.anchor
    return min(
        range(len(part.nodes)),
        key=lambda node: (
            not node_wording(part.nodes[node].type, schema).unique,
            max(distances(part, node).values()),
            -len(neighbours(part, node)),
            -sum(edge.source == node for edge in part.edges) if part.directed else 0,
        ),
    )


def outline(part: Part, head: int) -> Place:
    """Walk depth first, so that every edge outside the tree leads back to a node already told."""
    places: dict[int, Place] = {}
    walked: set[int] = set()
    nearness = distances(part, head if part.counted is None else part.counted)

    def visit(node: int) -> Place:
        place = places[node] = Place(part.nodes[node].type, part.nodes[node].conditions)
        for number, other in sorted(neighbours(part, node), key=lambda pair: nearness[pair[1]]):
            if number not in walked:
                walked.add(number)
                edge, back = part.edges[number], other in places
                outgoing = edge.source == node if part.directed else None
                place.steps.append(Step(edge, outgoing, places[other] if back else visit(other), back))
        return place

    top = visit(head)
    if part.counted is not None and part.at_least > 1:
        _mark_count(top, places[part.counted], part.at_least)
    for place in (top, *top.below()):
        _group_leaves(place)
    return top


def _mark_count(top: Place, counted: Place, at_least: int) -> None:
    between = [place for place in top.below() if counted in place.below()]
    # "At least 3 X and another X" would claim four, where the other X may be one of the three.
    twins = [
        place
        for place in top.below()
        if place.type == counted.type and place not in (counted, *between, *counted.below())
    ]
    if twins or any(place in top.returns() for place in (counted, *between)):
        counted.choices = at_least
        return
    counted.at_least, counted.counted = at_least, True
    for place in between:
        place.spread = True


def _group_leaves(place: Place) -> None:
    leaves: dict[object, Place] = {}
    for step in list(place.steps):
        leaf = step.to
        if step.back or leaf.steps or leaf.counted or leaf.choices:
            continue
        key = (step.edge.type, frozenset(step.edge.conditions), step.outgoing, leaf.type)
        first = leaves.setdefault((key, frozenset(leaf.conditions)), leaf)
        if first is not leaf:
            first.at_least += 1
            place.steps.remove(step)
