"""Many bags in a few flat arrays.

Bags own consecutive graphs, and graphs own consecutive nodes and edges, so that `bag_graphs[b]` up to
`bag_graphs[b + 1]` are the graphs of bag b. Nodes and edges are numbered across the whole set.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from relmine.bags.schema import Schema

Ints = NDArray[np.integer[Any]]
Floats = NDArray[np.floating[Any]]
Mask = NDArray[np.bool_]

UNLABELLED = -1


@dataclass(frozen=True)
class Column:
    """One attribute, kept only for the nodes (or edges) that have it."""

    owners: Ints  # int32, ascending; an owner repeats when its value is a list
    values: Floats  # float64: finite numbers, or positions in `categories`
    categories: tuple[str, ...] | None = None  # sorted; booleans are "false" and "true"

    def take(self, renumbered: Ints) -> Column:
        """The column after old owner i became `renumbered[i]`, or was dropped if that is -1."""
        owners = renumbered[self.owners]
        kept = np.flatnonzero(owners >= 0)
        kept = kept[np.argsort(owners[kept], kind="stable")]
        return Column(owners[kept], self.values[kept], self.categories)

    def between(self, first: int, beyond: int) -> Column:
        """The column of these consecutive owners, numbered from 0."""
        # Bounds of a wider type would make NumPy copy all the owners.
        kept = slice(*np.searchsorted(self.owners, np.array([first, beyond], self.owners.dtype)))
        return Column(self.owners[kept] - first, self.values[kept], self.categories)


@dataclass(frozen=True)
class BagSet:
    ids: Sequence[str | int]
    labels: Ints  # int8 for each bag: 1, 0 or UNLABELLED
    bag_graphs: Ints  # int64 offsets
    graph_nodes: Ints  # int64 offsets
    graph_edges: Ints  # int64 offsets

    node_type_names: tuple[str, ...]  # sorted; "" is the type of a node that has none
    node_types: Ints  # int32
    edge_type_names: tuple[str, ...]  # sorted
    edge_types: Ints  # int32
    sources: Ints  # int32 node numbers; an undirected edge is stored once
    targets: Ints
    directed: bool

    roots: Ints | None = None  # int32 node number for each graph, or -1 for an empty graph
    as_of: NDArray[np.datetime64] | None = None  # datetime64[us] in UTC for each bag
    known_at: NDArray[np.datetime64] | None = None  # likewise, when each label became known; NaT if unstated
    node_columns: Mapping[str, Column] = field(default_factory=dict)
    edge_columns: Mapping[str, Column] = field(default_factory=dict)

    # An entity is an object of the whole graph; a node is its occurrence in one bag.
    node_entities: Ints | None = None  # int32 position in the two lists below, or -1
    entity_keys: Sequence[str] = ()  # the same in every bag set of one source; unique within a node type
    entity_names: Sequence[str] = ()  # for display; "" when it has none
    schema: Schema = field(default_factory=Schema)

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def graph_count(self) -> int:
        return len(self.graph_nodes) - 1

    @property
    def graph_bags(self) -> Ints:
        """The bag of each graph."""
        return owners_of(self.bag_graphs)

    @property
    def node_graphs(self) -> Ints:
        """The graph of each node."""
        return owners_of(self.graph_nodes)

    def with_labels(self, labels: Ints) -> BagSet:
        return replace(self, labels=labels.astype(np.int8))

    def take(self, positions: Ints) -> BagSet:
        """The bags at these distinct positions, in that order. Types and entities keep their numbers."""
        graphs, bag_graphs = take_ranges(self.bag_graphs, positions)
        nodes, graph_nodes = take_ranges(self.graph_nodes, graphs)
        edges, graph_edges = take_ranges(self.graph_edges, graphs)
        return replace(
            self.keep_elements(nodes, edges, graphs),
            ids=[self.ids[position] for position in positions.tolist()],
            labels=self.labels[positions],
            as_of=None if self.as_of is None else self.as_of[positions],
            known_at=None if self.known_at is None else self.known_at[positions],
            bag_graphs=bag_graphs,
            graph_nodes=graph_nodes,
            graph_edges=graph_edges,
        )

    def between(self, first: int, beyond: int) -> BagSet:
        """Consecutive bags. Unlike `take`, this costs nothing for the bags outside them."""
        bag_graphs = self.bag_graphs[first : beyond + 1]
        graphs = slice(bag_graphs[0], bag_graphs[-1] + 1)
        graph_nodes, graph_edges = self.graph_nodes[graphs], self.graph_edges[graphs]
        nodes, edges = (slice(int(starts[0]), int(starts[-1])) for starts in (graph_nodes, graph_edges))
        return replace(
            self,
            ids=self.ids[first:beyond],
            labels=self.labels[first:beyond],
            as_of=None if self.as_of is None else self.as_of[first:beyond],
            known_at=None if self.known_at is None else self.known_at[first:beyond],
            bag_graphs=bag_graphs - bag_graphs[0],
            graph_nodes=graph_nodes - nodes.start,
            graph_edges=graph_edges - edges.start,
            node_types=self.node_types[nodes],
            edge_types=self.edge_types[edges],
            sources=self.sources[edges] - nodes.start,
            targets=self.targets[edges] - nodes.start,
            roots=None
            if self.roots is None
            else np.maximum(self.roots[graphs.start : graphs.stop - 1] - nodes.start, -1),
            node_columns={
                name: one.between(nodes.start, nodes.stop) for name, one in self.node_columns.items()
            },
            edge_columns={
                name: one.between(edges.start, edges.stop) for name, one in self.edge_columns.items()
            },
            node_entities=None if self.node_entities is None else self.node_entities[nodes],
        )

    def keep_elements(self, nodes: Ints, edges: Ints, graphs: Ints) -> BagSet:
        """Only these nodes and edges, and these graphs' roots, renumbered. The caller sets the offsets."""
        new_node = _renumbering(nodes, len(self.node_types))
        new_edge = _renumbering(edges, len(self.edge_types))
        return replace(
            self,
            node_types=self.node_types[nodes],
            edge_types=self.edge_types[edges],
            sources=new_node[self.sources[edges]],
            targets=new_node[self.targets[edges]],
            roots=None if self.roots is None else new_node[self.roots[graphs]],
            node_columns={name: column.take(new_node) for name, column in self.node_columns.items()},
            edge_columns={name: column.take(new_edge) for name, column in self.edge_columns.items()},
            node_entities=None if self.node_entities is None else self.node_entities[nodes],
        )


def owners_of(offsets: Ints) -> Ints:
    """For each item, the range that holds it."""
    return np.repeat(np.arange(len(offsets) - 1, dtype=np.int32), np.diff(offsets))


def offsets_of(sizes: Ints) -> Ints:
    offsets = np.zeros(len(sizes) + 1, np.int64)
    np.cumsum(sizes, out=offsets[1:])
    return offsets


def take_ranges(offsets: Ints, chosen: Ints) -> tuple[Ints, Ints]:
    """The items of the chosen ranges, end to end, and their new offsets."""
    starts = offsets[chosen]
    sizes = offsets[chosen + 1] - starts
    taken = offsets_of(sizes)
    return np.arange(taken[-1]) + np.repeat(starts - taken[:-1], sizes), taken


def _renumbering(kept: Ints, total: int) -> Ints:
    # The spare last place maps -1 to -1.
    renumbered = np.full(total + 1, -1, np.int32)
    renumbered[kept] = np.arange(len(kept), dtype=np.int32)
    return renumbered
