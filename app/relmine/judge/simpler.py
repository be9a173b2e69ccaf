"""The structures that are one step simpler than a given one."""

from collections.abc import Iterator
from dataclasses import replace

from relmine.bags.schema import RECORD_RATE, RECORD_TOTAL
from relmine.structures import Condition, Part, Structure


def size(structure: Structure) -> int:
    """How much it asks of a bag: edges, conditions, counts, and a first node unless that is a root."""
    return sum(
        len(part.edges)
        + sum(len(node.conditions) for node in part.nodes)
        + sum(len(edge.conditions) for edge in part.edges)
        + (part.counted is not None)
        + (not part.rooted)
        for part in structure
    )


def without_a_part(structure: Structure) -> Iterator[Structure]:
    for place in range(len(structure)):
        if rest := structure[:place] + structure[place + 1 :]:
            yield rest


def with_a_simpler_part(structure: Structure) -> Iterator[Structure]:
    """Without one count, condition or edge. Each covers all that the structure covers."""
    for place, part in enumerate(structure):
        for simpler in _simpler_parts(part):
            if size((simpler,)) and simpler not in structure:
                yield (*structure[:place], simpler, *structure[place + 1 :])


def _simpler_parts(part: Part) -> Iterator[Part]:
    if part.counted is not None:
        yield _uncounted(part)
    for place, node in enumerate(part.nodes):
        for condition in node.conditions:
            for conditions in _fewer(node.conditions, condition):
                bare_node = replace(node, conditions=conditions)
                yield replace(part, nodes=(*part.nodes[:place], bare_node, *part.nodes[place + 1 :]))
    for place, edge in enumerate(part.edges):
        for condition in edge.conditions:
            bare_edge = replace(edge, conditions=tuple(c for c in edge.conditions if c != condition))
            yield replace(part, edges=(*part.edges[:place], bare_edge, *part.edges[place + 1 :]))
        cut = replace(part, edges=part.edges[:place] + part.edges[place + 1 :])
        sides = {_reached(cut, end) for end in ((0,) if part.rooted else (edge.source, edge.target))}
        for side in sorted(sides, key=min):
            if _is_one_branch(piece := _only(cut, side)):
                yield piece


def _fewer(conditions: tuple[Condition, ...], dropped: Condition) -> Iterator[tuple[Condition, ...]]:
    rest = tuple(condition for condition in conditions if condition != dropped)
    yield rest
    # Only a node with a track record has a rate, so "a rate of at most 75%" may just mean that it has one.
    if (dropped.attribute, dropped.op) == (RECORD_RATE, "<="):
        yield (*rest, Condition(RECORD_TOTAL, ">=", 1.0))


def _uncounted(part: Part) -> Part:
    return replace(part, anchor=0, counted=None, at_least=1)


def _reached(part: Part, start: int, avoided: int | None = None) -> frozenset[int]:
    reached = {start}
    for _ in part.nodes:
        for edge in part.edges:
            if avoided not in (ends := {edge.source, edge.target}) and ends & reached:
                reached |= ends
    return frozenset(reached)


def _only(part: Part, nodes: frozenset[int]) -> Part:
    number = {old: new for new, old in enumerate(sorted(nodes))}
    piece = replace(
        part,
        nodes=tuple(part.nodes[old] for old in number),
        edges=tuple(
            replace(edge, source=number[edge.source], target=number[edge.target])
            for edge in part.edges
            if edge.source in nodes
        ),
    )
    if part.counted in number and part.anchor in number:
        return replace(piece, anchor=number[part.anchor], counted=number[part.counted])
    return _uncounted(piece)


def _is_one_branch(part: Part) -> bool:
    """A rooted part must stay connected without its root, or it would leave the space that was searched."""
    return not part.rooted or len(part.nodes) < 3 or len(_reached(part, 1, avoided=0)) == len(part.nodes) - 1
