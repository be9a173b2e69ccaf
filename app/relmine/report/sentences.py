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
from relmine.report.outline import figures, outline
from relmine.report.shapes import is_shape, tell_shape
from relmine.structures import Structure


def describe(structure: Structure, schema: Schema) -> str:
    """A noun phrase, with no capital and no full stop, for what a bag must hold to be covered."""
    phrases, types = [], []
    for figure in figures(structure, schema):
        first = figure[0].part
        if len(figure) == 1 and is_shape(first):
            phrases.append(tell_shape(first, schema))
        else:
            phrases.append(tell([outline(part, head) for part, head in figure], schema, first.rooted))
        types.append({node.type for part, _ in figure for node in part.nodes})
    if len(phrases) < 2:
        return phrases[0] if phrases else "anything"
    overlap = sum(map(len, types)) > len(set().union(*types))
    return "; plus ".join(phrases) + " (they may overlap)" * overlap
