"""What a structure speaks of, apart from its thresholds and counts."""

from collections.abc import Hashable

from relmine.bags.schema import RECORD_HITS, RECORD_RATE
from relmine.structures import Condition, Part, Structure


def ingredients(structure: Structure) -> frozenset[Hashable]:
    """The shape of each part, and each condition on the root: "2 long films" and "a longer film" agree."""
    found: set[Hashable] = set()
    for part in structure:
        if part.rooted:
            found |= _tests(part.nodes[0].conditions)
        if part.edges or not part.rooted:
            found.add(_shape(part))
    return frozenset(found)


def _shape(part: Part) -> Hashable:
    """Each node as its neighbours describe it, so that the order of the nodes has no say."""
    colours: list[Hashable] = [(node.type, _tests(node.conditions)) for node in part.nodes]
    if part.rooted:
        colours[0] = "root"
    around: list[list[Hashable]] = [[] for _ in colours]
    for edge in part.edges:
        kind = edge.type, _tests(edge.conditions)
        around[edge.source].append((kind, part.directed, colours[edge.target]))
        around[edge.target].append((kind, False, colours[edge.source]))
    return _multiset([(colour, _multiset(links)) for colour, links in zip(colours, around, strict=True)])


def _multiset(items: list[Hashable]) -> Hashable:
    return frozenset((item, items.count(item)) for item in items)


def _tests(conditions: tuple[Condition, ...]) -> frozenset[Hashable]:
    # Many hits and a high rate are two ways to say that a track record is good.
    return frozenset(
        (RECORD_RATE if one.attribute == RECORD_HITS else one.attribute, one.op, one.op == "=" and one.value)
        for one in conditions
    )
