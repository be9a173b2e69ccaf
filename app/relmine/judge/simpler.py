"""The structures that are one step simpler than a given one."""

from collections.abc import Iterator
from dataclasses import replace

from relmine.structures import Part, Structure


def size(structure: Structure) -> int:
    """How much it asks of a bag: edges, conditions, counts, and a first node unless that is a root."""
    return sum(
        len(part.edges)
        + sum(len(element.conditions) for element in (*part.nodes, *part.edges))
        + (part.counted is not None)
        + (not part.rooted)
        for part in structure
    )


def simpler_structures(structure: Structure) -> Iterator[Structure]:
    """Without one part, count, condition or edge. Each covers all that the structure covers."""
    for place, part in enumerate(structure):
        before, after = structure[:place], structure[place + 1 :]
        if before or after:
            yield before + after
        for simpler in _simpler_parts(part):
            if size((simpler,)) and simpler not in structure:
                yield (*before, simpler, *after)


def _simpler_parts(part: Part) -> Iterator[Part]:
    if part.counted is not None:
        yield _uncounted(part)
    for place, node in enumerate(part.nodes):
        for condition in node.conditions:
            bare_node = replace(node, conditions=tuple(c for c in node.conditions if c != condition))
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
