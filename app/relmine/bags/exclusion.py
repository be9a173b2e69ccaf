"""Leaving types and attributes out of bags."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from difflib import get_close_matches

import numpy as np

from relmine.bags.bagset import BagSet, Column, Ints, Mask
from relmine.errors import InputError


def exclude(bags: BagSet, names: Sequence[str], *, strict: bool = True) -> BagSet:
    """The bags without these node types, edge types and attributes. `Type.attribute` is one type's alone.

    What hung on a root only through them goes too. A name that the bags lack is an error if `strict`, since
    a misspelt one would leave a leak in place.
    """
    if strict:
        _check_known(bags, names)
    if not names:
        return bags
    left_out = set(names)
    bags = replace(
        bags,
        node_columns=_without(bags.node_columns, bags.node_type_names, bags.node_types, left_out),
        edge_columns=_without(bags.edge_columns, bags.edge_type_names, bags.edge_types, left_out),
    )
    nodes = ~_named(bags.node_type_names, left_out)[bags.node_types]
    edges = ~_named(bags.edge_type_names, left_out)[bags.edge_types]
    if nodes.all() and edges.all():
        return bags
    if bags.roots is not None:
        nodes[bags.roots[bags.roots >= 0]] = True
    edges &= nodes[bags.sources] & nodes[bags.targets]
    if bags.roots is not None:
        nodes &= _reached(bags, bags.roots, edges) | ~_reached(bags, bags.roots, np.ones_like(edges))
        edges &= nodes[bags.sources] & nodes[bags.targets]
    kept_nodes, kept_edges = np.flatnonzero(nodes), np.flatnonzero(edges)
    return replace(
        bags.keep_elements(kept_nodes, kept_edges, np.arange(bags.graph_count)),
        graph_nodes=np.searchsorted(kept_nodes, bags.graph_nodes),
        graph_edges=np.searchsorted(kept_edges, bags.graph_edges),
    )


def _check_known(bags: BagSet, names: Sequence[str]) -> None:
    if not names:
        return
    plain = {*bags.node_type_names, *bags.edge_type_names, *bags.node_columns, *bags.edge_columns} - {""}
    known = plain | {
        f"{type_names[code]}.{attribute}"
        for columns, type_names, types in (
            (bags.node_columns, bags.node_type_names, bags.node_types),
            (bags.edge_columns, bags.edge_type_names, bags.edge_types),
        )
        for attribute, column in columns.items()
        for code in np.flatnonzero(np.bincount(types[column.owners]))
    }
    for name in names:
        if name not in known:
            raise InputError(
                f"Cannot exclude {name!r}: the bags have no such type or attribute. "
                + suggest(name, known, plain)
            )


def suggest(name: str, known: set[str], listed: set[str] | None = None) -> str:
    """A sentence that helps with a name that is not among the known ones."""
    spellings = {other.casefold(): other for other in sorted(known)}
    if close := get_close_matches(name.casefold(), spellings, n=1):
        return f"Did you mean {spellings[close[0]]!r}?"
    names = sorted(known if listed is None else listed)
    return f"They have {', '.join(map(repr, names[:30])) or 'none'}{', ...' if len(names) > 30 else ''}."


def _named(type_names: Sequence[str], names: set[str], suffix: str = "") -> Mask:
    return np.array([name + suffix in names for name in type_names], bool)


def _without(
    columns: Mapping[str, Column], type_names: Sequence[str], types: Ints, names: set[str]
) -> dict[str, Column]:
    remaining = {}
    for attribute, column in columns.items():
        kept = ~_named(type_names, names, f".{attribute}")[types[column.owners]]
        if attribute not in names and kept.any():
            remaining[attribute] = Column(column.owners[kept], column.values[kept], column.categories)
    return remaining


def _reached(bags: BagSet, roots: Ints, edges: Mask) -> Mask:
    """The nodes that these edges connect to their root."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    count = len(bags.node_types)
    links = coo_array(
        (np.ones(edges.sum(), bool), (bags.sources[edges], bags.targets[edges])), (count, count)
    )
    component = connected_components(links, directed=False)[1]
    reached: Mask = component == component[roots[bags.node_graphs]]
    return reached
