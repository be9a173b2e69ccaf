"""Bags, given one at a time as node-link graphs, checked and packed into a `BagSet`."""

from array import array
from bisect import bisect_right
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, date, datetime
from typing import TYPE_CHECKING, Any

import numpy as np

from relmine.bags.bagset import BagSet
from relmine.bags.columns import Codes, Columns
from relmine.bags.labels import encode_labels, label_text, with_classes, with_positive
from relmine.bags.limits import MAX_ELEMENTS
from relmine.bags.schema import Schema
from relmine.errors import InputError, LimitError

if TYPE_CHECKING:
    import networkx as nx

type Bag = nx.Graph[Any] | Iterable[nx.Graph[Any]]
type Graphs = Iterable[Bag] | Mapping[Any, Bag]

# Keys that are not attributes. An attribute with one of these names goes in the object under "attributes".
NODE_KEYS = frozenset({"id", "label", "name", "entity", "attributes"})
EDGE_KEYS = frozenset({"source", "target", "label", "name", "key", "id", "attributes"})

Json = Mapping[str, Any]


class _Elements:
    """The types and attributes of the nodes, or of the edges."""

    def __init__(self, reserved: frozenset[str]) -> None:
        self.reserved = reserved
        self.type_codes, self.types = Codes(), array("i")
        self.columns = Columns()
        self.offsets = array("q", [0])

    def add_graph(self, elements: Sequence[Json]) -> None:
        reserved, columns, codes, types = self.reserved, self.columns, self.type_codes, self.types
        for number, element in enumerate(elements, len(types)):
            label = element.get("label")
            types.append(codes[label.strip() if type(label) is str else _type_name(label)])
            for name in element:
                if name not in reserved:
                    columns[name].add(number, element[name])
            if (escaped := element.get("attributes")) is not None:
                for name, value in (escaped if type(escaped) is dict else {"attributes": escaped}).items():
                    columns[name].add(number, value)
        self.offsets.append(len(types))


class BagBuilder:
    def __init__(self) -> None:
        self._places: dict[str, str] = {}  # where each id was read
        self._ids: list[str | int] = []
        self._labels: list[str | None] = []
        self._times: list[datetime] = []
        self._known_times: list[datetime | None] = []
        self._bag_graphs = array("q", [0])
        self._nodes, self._edges = _Elements(NODE_KEYS), _Elements(EDGE_KEYS)
        self._sources, self._targets, self._roots = array("i"), array("i"), array("i")
        self._entities: dict[tuple[int, str], int] = {}
        self._entity_names: list[str] = []
        self._node_entities = array("i")
        self._traits: dict[str, tuple[bool, str]] = {}

    def add(self, bag: Json, place: str) -> None:
        """Add a bag as a line of JSON Lines holds it. Errors begin with `place`, as "a.jsonl, line 3"."""
        try:
            self._add(bag, place)
        except InputError as error:
            raise type(error)(f"{place}: {error}.") from None

    def _add(self, bag: Json, place: str) -> None:
        identifier = _bag_id(bag.get("id"))
        if str(identifier) in self._places:
            raise InputError(f"the id {identifier!r} is repeated (first at {self._places[str(identifier)]})")
        self._places[str(identifier)] = place
        self._ids.append(identifier)
        self._labels.append(label_text(bag.get("label")))
        if self._agree("`as_of`", bag.get("as_of") not in (None, ""), place):
            self._times.append(_moment(bag, "as_of"))
        self._known_times.append(None if bag.get("known_at") in (None, "") else _moment(bag, "known_at"))
        graphs = _objects(bag.get("graphs"), "graphs")
        for graph in graphs or [{"nodes": []}]:
            self._add_graph(graph, graph.get("root", bag.get("root")), place)
        self._bag_graphs.append(len(self._roots))
        if len(self._nodes.types) + len(self._edges.types) > MAX_ELEMENTS:
            raise LimitError(f"the bags have more than {MAX_ELEMENTS:,} nodes and edges")

    def _add_graph(self, graph: Json, root: object, place: str) -> None:
        nodes = _objects(graph.get("nodes"), "nodes")
        # Older releases of NetworkX, and D3, call the edges "links".
        edges = _objects(graph.get("edges", graph.get("links")) or [], "edges")
        first = len(self._nodes.types)
        numbers = _number_nodes(nodes, first)
        if edges:
            if not isinstance(directed := graph.get("directed", False), bool):
                raise InputError(f'"directed" must be true or false, not {directed!r}')
            self._agree("directed edges", directed, place)
            self._sources.extend(_ends(edges, "source", numbers))
            self._targets.extend(_ends(edges, "target", numbers))
        if nodes and self._agree("root", root is not None, place):
            if (number := _find(numbers, root)) is None:
                raise InputError(f"the root {root!r} is not a node of the graph")
            self._roots.append(number)
        else:
            self._roots.append(-1)
        self._nodes.add_graph(nodes)
        self._edges.add_graph(edges)
        self._add_entities(nodes, first)

    def _add_entities(self, nodes: Sequence[Json], first: int) -> None:
        entities, names, types = self._entities, self._entity_names, self._nodes.types
        for position, node in enumerate(nodes):
            name, key = node.get("name"), node.get("entity")
            if key is None:
                # An id that only counts the nodes says nothing of what the node is.
                key = name or (node["id"] if node["id"] != position else None)
            if key is None:
                self._node_entities.append(-1)
                continue
            entity = entities.setdefault((types[first + position], str(key)), len(names))
            if entity == len(names):
                names.append("" if name is None else str(name))
            self._node_entities.append(entity)

    def _agree(self, trait: str, present: bool, place: str) -> bool:
        """All the bags of a set have a trait, or none has."""
        expected, first = self._traits.setdefault(trait, (present, place))
        if present != expected:
            here, there = _MIXED[trait][present], _MIXED[trait][expected]
            raise InputError(f"this bag {here}, but the one at {first} {there}; a set cannot mix the two")
        return present

    def _has(self, trait: str) -> bool:
        return self._traits.get(trait, (False,))[0]

    def build(self, positive: str | None = None, schema: Schema | None = None) -> BagSet:
        places = list(self._places.values())

        def place_of(elements: _Elements, number: int) -> str:
            graph = bisect_right(elements.offsets, number) - 1
            return places[bisect_right(self._bag_graphs, graph) - 1]

        schema = schema or Schema()
        # A schema names the classes of labels that are already 0 and 1.
        named = "classes" in schema.model_fields_set and {None, "0", "1"}.issuperset(self._labels)
        labels, classes = encode_labels(self._labels, None if named else positive, places.__getitem__)
        node_type_names, node_types = self._nodes.type_codes.in_order(self._nodes.types)
        edge_type_names, edge_types = self._edges.type_codes.in_order(self._edges.types)
        bags = BagSet(
            ids=self._ids,
            labels=labels,
            bag_graphs=np.asarray(self._bag_graphs, np.int64),
            graph_nodes=np.asarray(self._nodes.offsets, np.int64),
            graph_edges=np.asarray(self._edges.offsets, np.int64),
            node_type_names=node_type_names,
            node_types=node_types,
            edge_type_names=edge_type_names,
            edge_types=edge_types,
            sources=np.asarray(self._sources),
            targets=np.asarray(self._targets),
            directed=self._has("directed edges"),
            roots=np.asarray(self._roots) if self._has("root") else None,
            as_of=np.array(self._times, "datetime64[us]") if self._times else None,
            known_at=np.array(self._known_times, "datetime64[us]") if any(self._known_times) else None,
            node_columns=self._nodes.columns.build(lambda node: place_of(self._nodes, node)),
            edge_columns=self._edges.columns.build(lambda edge: place_of(self._edges, edge)),
            node_entities=np.asarray(self._node_entities) if self._entities else None,
            entity_keys=[key for _, key in self._entities],
            entity_names=self._entity_names,
            schema=schema if named else with_classes(schema, classes, positive),
        )
        return with_positive(bags, positive) if named and positive is not None else bags


_MIXED = {
    "directed edges": ("is undirected", "is directed"),
    "root": ("has no root", "has a root"),
    "`as_of`": ("has no `as_of`", "has an `as_of`"),
}


def _bag_id(identifier: object) -> str | int:
    if isinstance(identifier, np.generic):
        identifier = identifier.item()
    if isinstance(identifier, float) and identifier.is_integer():
        identifier = int(identifier)
    if type(identifier) is int and abs(identifier) < 2**63:
        return identifier
    if isinstance(identifier, str) and identifier.strip():
        return identifier
    raise InputError('a bag needs an "id" that is text or a whole number')


def _objects(items: object, key: str) -> Sequence[Json]:
    if not isinstance(items, list) or not {dict}.issuperset(map(type, items)):
        raise InputError(f'"{key}" must be there, as a list of objects')
    return items


def _type_name(label: object) -> str:
    if isinstance(label, list | tuple | set | frozenset) and all(isinstance(item, str) for item in label):
        return ":".join(sorted(label))
    return label_text(label) or ""


def _number_nodes(nodes: Sequence[Json], first: int) -> dict[object, int]:
    numbers: dict[object, int] = {}
    for number, node in enumerate(nodes, first):
        if (identifier := node.get("id")) is None or type(identifier) is dict:
            raise InputError(f'node {number - first + 1} needs an "id" that is text or a number')
        if type(identifier) is list:  # a tuple of NetworkX, after JSON
            identifier = str(identifier)
        if numbers.setdefault(identifier, number) != number:
            raise InputError(f"the node id {identifier!r} is repeated")
    return numbers


def _find(numbers: dict[object, int], identifier: object) -> int | None:
    return numbers.get(str(identifier) if isinstance(identifier, list | dict) else identifier)


def _ends(edges: Sequence[Json], end: str, numbers: dict[object, int]) -> list[int]:
    with suppress(KeyError, TypeError):
        return [numbers[edge[end]] for edge in edges]
    found = []
    for position, edge in enumerate(edges, 1):
        if end not in edge:
            raise InputError(f'edge {position} has no "{end}"')
        if (number := _find(numbers, edge[end])) is None:
            raise InputError(
                f"edge {position} is dangling: its {end} {edge[end]!r} is not a node of the graph"
            )
        found.append(number)
    return found


def _moment(bag: Json, key: str) -> datetime:
    """A time in UTC, without its zone."""
    if isinstance(value := bag[key], str | date | np.datetime64):
        with suppress(ValueError, OverflowError):
            moment = datetime.fromisoformat(str(value).strip().replace("/", "-"))
            return moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment
    raise InputError(f"`{key}` is {value!r}; write it as in 2024-01-31 or 2024-01-31T09:30:00Z")


def from_networkx(
    graphs: Graphs,
    labels: Iterable[object] | None = None,
    ids: Iterable[str | int] | None = None,
    roots: Iterable[object] | None = None,
    as_of: Iterable[object] | None = None,
    schema: Schema | None = None,
    positive: object = None,
) -> BagSet:
    """A bag for each graph, or for each list of graphs.

    What is not given here is read from `graph.graph`: "label", "id", "root" and "as_of". The graphs and
    the labels may each be a mapping from the bags' ids.
    """
    import networkx as nx

    if isinstance(graphs, nx.Graph):
        raise InputError("Give a list of graphs, one for each bag, not a single graph.")
    if isinstance(graphs, Mapping):
        ids, graphs = list(graphs), list(graphs.values())
    bags = [list(bag) if isinstance(bag, list | tuple) else [bag] for bag in graphs]
    by_id = labels if isinstance(labels, Mapping) else None
    given = {"label": labels if by_id is None else None, "id": ids, "root": roots, "as_of": as_of}
    lists = {key: list(values) for key, values in given.items() if values is not None}
    for key, values in lists.items():
        if len(values) != len(bags):
            raise InputError(f"There are {len(bags)} bags, but {len(values)} values for their {key}.")
    builder = BagBuilder()
    for position, members in enumerate(bags):
        instances = [graph for graph in members if isinstance(graph, nx.Graph)]
        if len(instances) < len(members):
            raise InputError(f"graphs[{position}] is neither a NetworkX graph nor a list of them.")
        own = instances[0].graph if instances else {}
        bag = {"id": position, **own} | {key: values[position] for key, values in lists.items()}
        if by_id is not None:
            if bag["id"] not in by_id:
                raise InputError(f"graphs[{position}]: `labels` has no key {bag['id']!r}, which is its id.")
            bag["label"] = by_id[bag["id"]]
        # This is how NumPy and pandas say that a value is not known.
        if str(bag.get("label")) in ("nan", "<NA>"):
            bag["label"] = None
        bag["graphs"] = [_node_link(graph, own_root=roots is None) for graph in instances]
        builder.add(bag, f"graphs[{position}]")
    return builder.build(label_text(positive), schema)


def _node_link(graph: nx.Graph[Any], own_root: bool) -> Json:
    return {
        "directed": graph.is_directed(),
        "nodes": [{**data, "id": node} for node, data in graph.nodes(data=True)],
        "edges": [_edge(*edge) for edge in graph.edges(data=True)],
    } | ({"root": graph.graph.get("root")} if own_root else {})


def _edge(source: object, target: object, data: Json) -> Json:
    edge = {**data, "source": source, "target": target}
    # An attribute may be called "source" too. `from_pandas_edgelist` can copy the ends there.
    if own := {
        end: data[end] for end in ("source", "target") if data.get(end, source) not in (source, target)
    }:
        edge["attributes"] = own
    return edge
