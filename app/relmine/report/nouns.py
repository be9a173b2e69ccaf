"""What to call a node or an edge of some type."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from relmine.bags.schema import Schema
from relmine.report import english
from relmine.report.lexicon import PEOPLE
from relmine.structures import Condition, Part
from relmine.wording import AttributeWording, EdgeWording, NodeWording


def node_wording(node_type: str, schema: Schema) -> NodeWording:
    return schema.wording.nodes.get(node_type) or NodeWording()


def edge_wording(edge_type: str, schema: Schema) -> EdgeWording:
    return schema.wording.edges.get(edge_type) or EdgeWording()


def node_label(node_type: str, schema: Schema) -> str | None:
    """The word before the general noun, as C is in "C atom", for a type that has no noun of its own."""
    own = node_wording(node_type, schema)
    if own.noun or own.label:
        return None if own.noun else own.label
    symbol = english.is_code(node_type) or (node_type.isupper() and len(node_type) <= 3)
    return _code(node_type) if symbol else None


def node_noun(node_type: str, schema: Schema) -> str:
    if noun := node_wording(node_type, schema).noun:
        return noun
    if (label := node_label(node_type, schema)) is not None:
        return f"{label} {schema.wording.node}".strip()
    return english.singular(" ".join(english.words(node_type.replace(":", " "))))


def role_noun(part: Part, node: int, schema: Schema) -> str:
    """Such as "buyer" for a person, if the wording of one of its edges says so."""
    for edge in part.edges if part.directed and not (part.rooted and node == 0) else ():
        wording = edge_wording(edge.type, schema)
        if role := (edge.source == node and wording.source) or (edge.target == node and wording.target):
            return role
    return node_noun(part.nodes[node].type, schema)


def edge_label(edge_type: str, schema: Schema) -> str:
    # A verb needs its quotes: a "cites" edge.
    verb = edge_type.islower() and english.is_plural(edge_type)
    return edge_wording(edge_type, schema).label or (f'"{edge_type}"' if verb else _code(edge_type))


def edge_noun(edge_type: str, schema: Schema) -> str:
    return f"{edge_label(edge_type, schema)} {schema.wording.edge}".strip()


def is_person(node_type: str, schema: Schema) -> bool:
    given = node_wording(node_type, schema).person
    return node_noun(node_type, schema).split()[-1] in PEOPLE if given is None else given


def subject(node_type: str, schema: Schema, many: bool = False) -> english.Subject:
    return english.Subject(node_noun(node_type, schema), many, is_person(node_type, schema))


def _code(name: str) -> str:
    return f"type-{name}" if re.fullmatch(r"-?[\d.]+", name) else name


@dataclass(frozen=True)
class Trait:
    """A text value that may have a noun or an adjective of its own."""

    value: str
    wording: AttributeWording


def name_by_traits(noun: str, traits: Sequence[Trait], keep_noun: bool) -> tuple[str, list[bool]]:
    """A noun that says as many of the traits as it can, and which of them it says."""
    named = [trait for trait in traits if trait.value in trait.wording.nouns and not keep_noun]
    chosen = min(named, key=lambda trait: list(trait.wording.nouns).index(trait.value), default=None)
    adjectives = sorted(
        (list(trait.wording.adjectives).index(trait.value), trait.wording.adjectives[trait.value])
        for trait in traits
        if trait != chosen and trait.value in trait.wording.adjectives
    )
    noun = chosen.wording.nouns[chosen.value] if chosen else noun
    said = [trait == chosen or trait.value in trait.wording.adjectives for trait in traits]
    return " ".join([*dict.fromkeys(word for _, word in adjectives), noun]), said


def trait_of(condition: Condition, node_type: str, schema: Schema) -> Trait | None:
    wording = node_wording(node_type, schema).attributes.get(condition.attribute)
    return Trait(condition.value, wording) if wording and isinstance(condition.value, str) else None
