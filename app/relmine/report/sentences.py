"""A structure in plain English.

>>> from relmine.structures import Condition, Part, PartEdge, PartNode
>>> order = PartNode("Order", (Condition("total", ">=", 50),))
>>> edge = PartEdge(0, 1, "PLACED")
>>> part = Part((PartNode("Customer"), order), (edge,), directed=True, rooted=True, counted=1, at_least=3)
>>> describe((part,), Schema())
'a customer who placed at least 3 orders with a total of 50 or more'
"""

from relmine.bags.schema import Schema
from relmine.report.clauses import tell
from relmine.report.nouns import node_wording
from relmine.report.outline import Place, distances, is_counted, neighbours, outline
from relmine.report.shapes import is_shape, tell_shape
from relmine.structures import Part, Structure


def describe(structure: Structure, schema: Schema) -> str:
    """A noun phrase, with no capital and no full stop, for what a bag must hold to be covered."""
    # Parts that hang from the same object, a root or the only node of its type, are told as one.
    groups: dict[tuple[str, bool] | int, list[tuple[Part, Place]]] = {}
    for position, part in enumerate(structure):
        top = outline(part, _head(part, schema))
        shared = part.rooted or (node_wording(top.type, schema).unique and not is_shape(part))
        groups.setdefault((top.type, part.rooted) if shared else position, []).append((part, top))

    phrases = []
    for group in groups.values():
        part = group[0][0]
        tops = [top for _, top in group]
        phrases.append(tell_shape(part, schema) if is_shape(part) else tell(tops, schema, part.rooted))
    if len(phrases) < 2:
        return phrases[0] if phrases else "anything"
    types = [{node.type for part, _ in group for node in part.nodes} for group in groups.values()]
    overlap = sum(map(len, types)) > len(set().union(*types))
    return f"{'; '.join(phrases[:-1])}; and {phrases[-1]}{' (these may overlap)' if overlap else ''}"


def _head(part: Part, schema: Schema) -> int:
    """The node that the sentence is about."""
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
