"""A sentence or a picture that drops part of a structure would be shared by two different structures."""

import random
from collections import defaultdict
from dataclasses import replace
from xml.etree import ElementTree

import networkx as nx
import pytest

from relmine.bags.schema import Schema
from relmine.report.sentences import describe
from relmine.report.svg import structure_svg
from relmine.structures import Condition, Part, PartEdge, PartNode

ROUNDS = 1200
SCHEMA = Schema(age_unit="days", kinds={"Shop": "name"})
CONDITIONS = [Condition("age", "<=", 7.0), Condition("size", ">=", 3.0), Condition("name", "=", "Ink")]
KINDS = {
    "rooted": {"rooted": True, "directed": True, "types": ["Person", "Shop"], "links": ["LIKES", "SENT_TO"]},
    "rooted, undirected": {"rooted": True, "directed": False, "types": ["A", "B"], "links": ["", "x"]},
    "directed": {"rooted": False, "directed": True, "types": ["Person", "Shop"], "links": ["PAID", "T"]},
    "molecules": {"rooted": False, "directed": False, "types": ["C", "N"], "links": ["1", "2"]},
    "one label": {"rooted": False, "directed": False, "types": [""], "links": [""]},
}


def random_part(rng, most_edges, rooted, directed, types, links):
    def conditions(chance):
        return (rng.choice(CONDITIONS),) if rng.random() < chance else ()

    size, edges = 1, []
    for _ in range(rng.randint(0, most_edges)):
        ends = [rng.randrange(size), rng.randrange(size) if rng.random() < 0.2 else size]
        size = max(size, ends[1] + 1)
        rng.shuffle(ends)
        edges.append(PartEdge(*ends, rng.choice(links), conditions(0.04)))
    nodes = tuple(PartNode(rng.choice(types), conditions(0.08)) for _ in range(size))
    part = Part(nodes, tuple(edges), directed, rooted)
    if size > 1 and rng.random() < 0.4:
        anchor, counted = (0, rng.randrange(1, size)) if rooted else rng.sample(range(size), 2)
        return replace(part, anchor=anchor, counted=counted, at_least=9)
    return part


def as_graph(part):
    graph = nx.DiGraph()
    for number, node in enumerate(part.nodes):
        held = number == part.anchor and (part.rooted or part.counted is not None)
        graph.add_node(number, label=(node, held, number == part.counted))
    for number, edge in enumerate(part.edges):
        middle = f"edge {number}"
        graph.add_node(middle, label=(edge.type, edge.conditions))
        nx.add_path(graph, [edge.source, middle, edge.target])
    return graph if part.directed else graph.to_undirected()


@pytest.mark.parametrize("kind", KINDS)
def test_different_parts_get_different_sentences(kind):
    rng = random.Random(kind)
    said = defaultdict(set)
    for _ in range(ROUNDS):
        part = random_part(rng, 5, **KINDS[kind])
        said[describe((part,), SCHEMA)].add(part)
    assert any(len(parts) > 1 for parts in said.values())
    for sentence, parts in said.items():
        first, *others = map(as_graph, parts)
        assert all(nx.vf2pp_is_isomorphic(first, other, "label") for other in others), (sentence, parts)


@pytest.mark.parametrize("kind", KINDS)
def test_the_largest_parts_are_told_and_drawn_whole(kind):
    rng = random.Random(kind)
    for _ in range(8):
        part = random_part(rng, 30, **KINDS[kind])
        picture = ElementTree.fromstring(structure_svg((part,), SCHEMA))
        figure = picture.find("{*}g")
        assert len(figure.findall("{*}path")) == len(part.edges)
        assert len(figure.findall("{*}polygon")) == len(part.edges) * part.directed
        # A count adds two cards and a badge.
        assert len(figure.findall("{*}rect")) == len(part.nodes) + 3 * (part.counted is not None)
        assert ("at least 9 " in picture.find("{*}title").text) == (part.counted is not None)
