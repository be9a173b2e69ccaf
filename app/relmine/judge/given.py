"""Structures that a user wrote or edited, made ready to be scored on the bags."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from relmine.bags.bagset import BagSet, Column
from relmine.bags.exclusion import suggest
from relmine.bags.parts import structure_from_json
from relmine.contract.base import Notice
from relmine.contract.mine import GivenStructure
from relmine.errors import InputError
from relmine.structures import Condition, Part, Structure


def read_structures(given: Sequence[GivenStructure], bags: BagSet) -> tuple[list[Structure], list[Notice]]:
    """The structures, and a warning for each name in them that no bag has, since it is likely misspelt."""
    structures, notices = [], []
    for number, one in enumerate(given, 1):
        try:
            parts = structure_from_json(one.parts)
            for part, written in zip(parts, one.parts, strict=True):
                _check_fit(part, written.get("directed"), bags)
        except InputError as error:
            raise InputError(f"Structure {number}: {error}") from None
        structures.append(tuple(replace(part, directed=bags.directed) for part in parts))
        for cause in dict.fromkeys(cause for part in parts for cause in _unknown_names(part, bags)):
            message = f"Structure {number} covers nothing, since {cause}"
            notices.append(Notice(code="unknown_name", message=message))
    return structures, notices


def _check_fit(part: Part, directed: bool | None, bags: BagSet) -> None:
    if part.rooted and bags.roots is None:
        raise InputError('These bags have no root. Mark the node as "anchor", or not at all.')
    if not part.rooted and bags.roots is not None:
        raise InputError('These bags have a root, so each part needs a node with "root": true.')
    if part.edges and directed not in (None, bags.directed):
        kind = "directed" if bags.directed else "undirected"
        raise InputError(f'These bags are {kind}, so "directed" must be {str(bags.directed).lower()}.')


def _unknown_names(part: Part, bags: BagSet) -> Iterator[str]:
    for noun, elements, types, columns in (
        ("node", part.nodes, bags.node_type_names, bags.node_columns),
        ("edge", part.edges, bags.edge_type_names, bags.edge_columns),
    ):
        for element in elements:
            if element.type not in types:
                yield f"the bags have no {noun} type {element.type!r}. {suggest(element.type, set(types))}"
            for condition in element.conditions:
                yield from _unmeetable(condition, noun, columns)


def _unmeetable(condition: Condition, noun: str, columns: Mapping[str, Column]) -> Iterator[str]:
    name, value = condition.attribute, condition.value
    if name not in columns:
        yield f"the bags have no {noun} attribute {name!r}. {suggest(name, set(columns))}"
    elif (categories := columns[name].categories) is None:
        if isinstance(value, str):
            yield f"{name!r} holds numbers, and {value!r} is text."
    elif not isinstance(value, str):
        yield f"{name!r} holds text, and {value:g} is a number."
    elif value not in categories:
        yield f"the bags have no {name} {value!r}. {suggest(value, set(categories))}"
