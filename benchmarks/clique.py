"""Generated bags for the three-clique task of McGovern and Jensen, section 4.

Each node and each directed edge has one of five values, held as its type. The paper shows its clique only as
a picture, so each seed draws one.
"""

import random
from itertools import combinations

import networkx as nx
from networkx.algorithms.isomorphism import DiGraphMatcher, categorical_edge_match, categorical_node_match

VALUES = "12345"


def clique_task(seed, listed, bags_of_each_class=20):
    """The target, the bags and their labels. A bag lists its instances, or else is one large graph."""
    rng = random.Random(seed)
    target = grow(rng, nx.DiGraph(), nodes=3, edges=3)

    def instance(positive):
        while True:
            nodes = rng.randint(3, 10) if listed else rng.randint(10, 20)
            graph = grow(
                rng, target.copy() if positive else nx.DiGraph(), nodes, nodes * (1 if listed else 2)
            )
            if positive or not contains(graph, target):
                return graph

    def bag(label):
        graphs = [instance(label), *(instance(0) for _ in range(rng.randint(2, 6) if listed else 0))]
        return rng.sample(graphs, len(graphs))

    labels = [1, 0] * bags_of_each_class
    return target, [bag(label) for label in labels], labels


def grow(rng, graph, nodes, edges):
    """Join each new node to an old one, and then join random pairs."""

    def join(*ends):
        graph.add_edge(*rng.sample(ends, 2), label=rng.choice(VALUES))

    for node in range(len(graph), nodes):
        graph.add_node(node, label=rng.choice(VALUES))
        if node:
            join(node, rng.randrange(node))
    apart = [(u, v) for u, v in combinations(graph, 2) if not (graph.has_edge(u, v) or graph.has_edge(v, u))]
    for pair in rng.sample(apart, edges - graph.number_of_edges()):
        join(*pair)
    return graph


def contains(graph, pattern):
    alike = categorical_node_match("label", None), categorical_edge_match("label", None)
    return DiGraphMatcher(graph, pattern, *alike).subgraph_is_monomorphic()


def is_within(parts, target):
    """Whether a structure, as a result gives it, is the target or is made of parts of it."""
    return all(contains(target, nx.DiGraph(nx.node_link_graph(part))) for part in parts)
