"""Slow, obvious versions of the paper's equations, and small random bags to try them on."""

from itertools import permutations

import networkx as nx

from relmine.bags.builder import from_networkx
from relmine.structures import Condition, Part, PartEdge, PartNode


def random_graph(rng, directed, rooted, most_nodes=5, attributes=True):
    """With self-loops, parallel edges and missing attributes. A rooted one is never empty."""
    graph = nx.MultiDiGraph() if directed else nx.MultiGraph()

    def values():
        chosen = {"x": rng.randrange(5), "colour": rng.choice(["red", "blue"])}
        return {name: value for name, value in chosen.items() if attributes and rng.random() < 0.8}

    for node in range(rng.randint(int(rooted), most_nodes)):
        graph.add_node(node, label="A" if rooted and node == 0 else rng.choice("AAB"), **values())
    for _ in range(rng.randint(0, 2 * len(graph))):
        graph.add_edge(
            rng.randrange(len(graph)), rng.randrange(len(graph)), label=rng.choice("eef"), **values()
        )
    if rooted:
        graph.graph["root"] = 0
    return graph


def as_bags(graphs, labels=None):
    return from_networkx(graphs, [number % 2 for number in range(len(graphs))] if labels is None else labels)


def random_part(rng, directed, rooted, counts=False):
    def conditions():
        pool = [Condition("x", ">=", 2.0), Condition("x", "<=", 2.0), Condition("colour", "=", "red")]
        return (rng.choice(pool),) if rng.random() < 0.25 else ()

    size = rng.randint(1, 4)
    nodes = [PartNode("A" if rooted and not n else rng.choice("AAB"), conditions()) for n in range(size)]
    ends = [(n, rng.randrange(int(rooted and n > 1), n)) for n in range(1, size)]
    ends += [(rng.randrange(size), rng.randrange(size)) for _ in range(rng.randint(0, 2))]
    edges = [PartEdge(*rng.sample(pair, 2), rng.choice("eef"), conditions()) for pair in ends]
    counted = rng.randrange(1, size) if counts and size > 1 and rng.random() < 0.5 else None
    return Part(tuple(nodes), tuple(edges), directed, rooted, 0, counted, 1 if counted is None else 2)


def meets(element, data):
    def holds(condition):
        value = data.get(condition.attribute)
        if value is None or condition.op == "=":
            return value == condition.value
        return value >= condition.value if condition.op == ">=" else value <= condition.value

    return element.type == data.get("label", "") and all(map(holds, element.conditions))


def partial_maps(nodes, targets, worth):
    """Every one-to-one map of some of the nodes to targets that they match."""
    if not nodes:
        yield {}
        return
    for rest in partial_maps(nodes[1:], targets, worth):
        yield rest
        for target in targets:
            if target not in rest.values() and worth(nodes[0], target) > 0:
                yield {nodes[0]: target, **rest}


def map_size(images, edges, graph, node_worth, edge_worth):
    """`edges` are (source, target, what `edge_worth` takes)."""
    bundles = {}
    for source, target, edge in edges:
        if source in images and target in images:
            ends = images[source], images[target]
            bundles.setdefault(ends if graph.is_directed() else tuple(sorted(ends)), []).append(edge)
    size = sum(node_worth(node, image) for node, image in images.items())
    for ends, bundle in bundles.items():
        partners = [*graph.get_edge_data(*ends, default={}).values(), *[None] * (len(bundle) - 1)]
        size += max(
            (
                sum(edge_worth(edge, other) for edge, other in zip(bundle, chosen, strict=True) if other)
                for chosen in permutations(partners, len(bundle))
            ),
            default=0,
        )
    return size


def part_maps(part, graph, root_matches=True):
    """Each map of the part into the graph, with its size. The root's conditions are the caller's concern."""

    def worth(node, target):
        if part.rooted and (node == 0 or target == graph.graph["root"]):
            return root_matches and node == 0 and target == graph.graph["root"]
        return meets(part.nodes[node], graph.nodes[target])

    edges = [(edge.source, edge.target, edge) for edge in part.edges]
    for images in partial_maps(range(len(part.nodes)), list(graph), worth):
        yield images, map_size(images, edges, graph, worth, meets)


def size_of(part):
    return len(part.nodes) + len(part.edges)


def count_found(part, graph):
    places = {}
    for images, size in part_maps(part, graph):
        if size == size_of(part):
            places.setdefault(images[part.anchor], set()).add(images[part.counted])
    return max(map(len, places.values()), default=0)


def degree(structure, graph):
    rooted = structure[0].rooted
    root = rooted and all(meets(part.nodes[0], graph.nodes[graph.graph["root"]]) for part in structure)
    earned = float(root)
    for part in structure:
        share = 1 if part.counted is None else min(count_found(part, graph), part.at_least) / part.at_least
        earned += share * (max(size for _, size in part_maps(part, graph, root)) - root)
    size = rooted + sum(size_of(part) - rooted for part in structure)
    if len(structure) == 1 and not rooted and structure[0].counted is None:
        size = min(size, len(graph) + graph.number_of_edges())
    return earned / size if size else 0.0


def distance(first, second, everything):
    """Equation 3. `everything` holds the graphs that give each kind its attributes and their ranges."""

    def nodes(graph):
        return {n: ((d["label"], n == graph.graph.get("root")), d) for n, d in graph.nodes(data=True)}

    seen = {}
    for graph in everything:
        for kind, data in [*nodes(graph).values(), *((d["label"], d) for *_, d in graph.edges(data=True))]:
            for name in data.keys() - {"label"}:
                seen.setdefault(kind, {}).setdefault(name, []).append(data[name])

    def apart(one, other, values):
        if one == other or None in (one, other) or isinstance(one, str):
            return one != other
        return abs(one - other) / (max(values) - min(values))

    def worth(one, other):
        if one[0] != other[0]:
            return 0
        gaps = [apart(one[1].get(name), other[1].get(name), v) for name, v in seen.get(one[0], {}).items()]
        return 1 - sum(gaps) / max(len(gaps), 1)

    def node_worth(node, target):
        return worth(mine[node], theirs[target])

    def edge_worth(one, other):
        return worth((one["label"], one), (other["label"], other))

    mine, theirs = nodes(first), nodes(second)
    common = max(
        map_size(images, first.edges(data=True), second, node_worth, edge_worth)
        for images in partial_maps(list(first), list(second), node_worth)
    )
    larger = max(len(graph) + graph.number_of_edges() for graph in (first, second))
    return 1 - common / larger if larger else 0.0
