"""From fetched relationships to bags that hold only their past.

Templates prune, but no bag depends on that: what is too late is dropped here, with whatever hung on it.
"""

from collections import Counter, defaultdict
from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from relmine.bags.bagset import BagSet, Column, Ints, Mask, offsets_of
from relmine.tasks.ages import ages
from relmine.tasks.elements import ALWAYS, UNDATED, Elements, join_columns, join_names
from relmine.tasks.examples import Examples
from relmine.tasks.fetch import Batch, Nodes
from relmine.tasks.task import TOML, Task

DROP_CAUSES = ("late", "undated", "detached")


@dataclass(frozen=True)
class Piece:
    """The bags of one batch. Each starts with its root, and goes on in order of type and key."""

    examples: Ints
    node_counts: Ints
    entities: Ints
    node_columns: dict[str, Column]
    edge_counts: Ints
    sources: Ints
    targets: Ints
    edge_type_names: list[str]
    edge_types: Ints
    edge_columns: dict[str, Column]
    # How often the template yielded what no bag may hold: by cause, then by type.
    dropped: dict[str, Counter[str]]


class Assembler:
    def __init__(self, task: Task, examples: Examples, nodes: Nodes) -> None:
        self.task, self.examples, self.nodes = task, examples, nodes
        by_key = np.array(sorted(range(len(nodes.keys)), key=nodes.keys.tolist().__getitem__), np.int64)
        self._node_of_rank = by_key[np.argsort(nodes.elements.types[by_key], kind="stable")]
        self._rank = np.empty(len(by_key), np.int64)
        self._rank[self._node_of_rank] = np.arange(len(by_key))
        # Nodes of one type and key are one entity. Entities are in order of type, then key.
        keys = nodes.keys[self._node_of_rank]
        types = nodes.elements.types[self._node_of_rank]
        first = np.concatenate([[True], (keys[1:] != keys[:-1]) | (types[1:] != types[:-1])])
        self._entity_of_rank = (np.cumsum(first) - 1).astype(np.int32)
        self.entity_keys, self.entity_types = keys[first], types[first]
        self._entity_names = nodes.names[self._node_of_rank[first]]

    def piece(self, batch: Batch, with_attributes: bool) -> Piece:
        count = len(batch.examples)
        dropped: dict[str, Counter[str]] = {cause: Counter() for cause in DROP_CAUSES}
        ranks = self._rank[self.nodes.places[np.searchsorted(self.nodes.ids, batch.nodes)]]
        # An occurrence is a node in a bag. Its number sorts by bag, then root first, then rank.
        span = len(self._rank) + 1
        ends = [
            batch.bags * np.int64(span) + np.where(end == batch.roots[batch.bags], 0, ranks[end] + 1)
            for end in (batch.sources, batch.targets)
        ]
        occurrences, places = np.unique(np.concatenate([np.arange(count) * span, *ends]), return_inverse=True)
        roots, sources, targets = np.split(places, [count, count + len(batch.bags)])
        node_bags, node_ranks = np.divmod(occurrences, span)
        node_ranks -= 1
        node_ranks[roots] = ranks[batch.roots]
        nodes = self._node_of_rank[node_ranks]
        as_of = self.examples.as_of[batch.examples]

        edges = np.lexsort((batch.relationships, batch.edges.types, sources * len(nodes) + targets))
        repeated = (np.diff(batch.relationships[edges]) == 0) & (np.diff(batch.bags[edges]) == 0)
        edges = np.delete(edges, np.flatnonzero(repeated) + 1)
        known_from = self.nodes.elements.known_from(nodes)
        known_from[roots] = ALWAYS
        timely = _timely(self.nodes.elements, nodes, known_from, as_of[node_bags], dropped)
        edges = edges[
            _timely(batch.edges, edges, batch.edges.known_from(edges), as_of[batch.bags[edges]], dropped)
        ]
        edges = edges[timely[sources[edges]] & timely[targets[edges]]]

        links = coo_array((np.ones(len(edges), bool), (sources[edges], targets[edges])), (len(nodes),) * 2)
        component = connected_components(links, directed=False)[1]
        kept = component == component[roots][node_bags]
        _count(dropped["detached"], self.nodes.elements, nodes[timely & ~kept])
        edges = edges[kept[sources[edges]]]
        renumbered = (np.cumsum(kept) - 1).astype(np.int32)
        columns = self._columns if with_attributes else lambda *_: {}
        return Piece(
            examples=batch.examples,
            node_counts=np.bincount(node_bags[kept], minlength=count),
            entities=self._entity_of_rank[node_ranks[kept]],
            node_columns=columns(self.nodes.elements, nodes[kept], as_of[node_bags[kept]]),
            edge_counts=np.bincount(batch.bags[edges], minlength=count),
            sources=renumbered[sources[edges]],
            targets=renumbered[targets[edges]],
            edge_type_names=batch.edges.type_names,
            edge_types=batch.edges.types[edges],
            edge_columns=columns(batch.edges, edges, as_of[batch.bags[edges]]),
            dropped=dropped,
        )

    def _columns(self, elements: Elements, chosen: Ints, as_of: Ints) -> dict[str, Column]:
        """The attributes of these elements, each at the time of its bag."""
        columns = elements.columns_of(chosen)
        for name, dates in elements.dates.items():
            known_from = dates.known_from[chosen]
            owners = np.flatnonzero((known_from != ALWAYS) & (known_from <= as_of)).astype(np.int32)
            grains, unit = dates.grains[chosen[owners]], self.task.spec.age_unit
            columns[name] = Column(owners, ages(known_from[owners], grains, as_of[owners], unit))
        return columns

    def join(self, pieces: list[Piece]) -> tuple[BagSet, Ints]:
        """One bag set, which names only the types and entities that it holds, and their numbers here."""
        chosen = np.concatenate([piece.examples for piece in pieces])
        graph_nodes = offsets_of(np.concatenate([piece.node_counts for piece in pieces]))
        node_firsts = np.cumsum([0, *(len(piece.entities) for piece in pieces[:-1])]).tolist()
        edge_firsts = np.cumsum([0, *(len(piece.sources) for piece in pieces[:-1])]).tolist()
        entities = np.concatenate([piece.entities for piece in pieces])
        used = np.zeros(len(self.entity_keys), bool)
        used[entities] = True
        entities = (np.cumsum(used) - 1).astype(np.int32)[entities]
        node_type_names, entity_types = join_names(
            [(self.nodes.elements.type_names, self.entity_types[used])]
        )
        edge_type_names, edge_types = join_names(
            [(piece.edge_type_names, piece.edge_types) for piece in pieces]
        )
        as_of, known_at = (
            times[chosen].astype("datetime64[ms]").astype("datetime64[us]")
            for times in (self.examples.as_of, self.examples.known_at)
        )
        bags = BagSet(
            ids=[self.examples.ids[position] for position in chosen.tolist()],
            labels=self.examples.labels[chosen],
            bag_graphs=np.arange(len(chosen) + 1),
            graph_nodes=graph_nodes,
            graph_edges=offsets_of(np.concatenate([piece.edge_counts for piece in pieces])),
            node_type_names=node_type_names,
            node_types=entity_types[entities],
            edge_type_names=edge_type_names,
            edge_types=edge_types,
            sources=_shifted([piece.sources for piece in pieces], node_firsts),
            targets=_shifted([piece.targets for piece in pieces], node_firsts),
            directed=True,
            roots=graph_nodes[:-1].astype(np.int32),
            as_of=as_of if "as_of" in self.examples.columns else None,
            known_at=known_at if "known_at" in self.examples.columns else None,
            node_columns=self._joined([piece.node_columns for piece in pieces], node_firsts),
            edge_columns=self._joined([piece.edge_columns for piece in pieces], edge_firsts),
            node_entities=entities,
            entity_keys=self.entity_keys[used].tolist(),
            entity_names=self._entity_names[used].tolist(),
            schema=self.task.spec.bag_schema(),
        )
        return bags, np.flatnonzero(used)

    def _joined(self, pieces: list[dict[str, Column]], firsts: list[int]) -> dict[str, Column]:
        by_name = defaultdict(list)
        for columns, first in zip(pieces, firsts, strict=True):
            for name, column in columns.items():
                by_name[name].append(Column(column.owners + first, column.values, column.categories))
            columns.clear()
        return join_columns(by_name, self.task.file(TOML))


def _shifted(pieces: list[Ints], firsts: list[int]) -> Ints:
    return np.concatenate([piece + first for piece, first in zip(pieces, firsts, strict=True)])


def _timely(
    elements: Elements, chosen: Ints, known_from: Ints, as_of: Ints, dropped: dict[str, Counter[str]]
) -> Mask:
    timely = known_from <= as_of
    _count(dropped["undated"], elements, chosen[known_from == UNDATED])
    _count(dropped["late"], elements, chosen[~timely & (known_from != UNDATED)])
    return timely


def _count(counter: Counter[str], elements: Elements, chosen: Ints) -> None:
    counts = np.bincount(elements.types[chosen]).tolist()
    counter.update({name: count for name, count in zip(elements.type_names, counts, strict=False) if count})
