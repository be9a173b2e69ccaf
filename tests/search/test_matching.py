import random
from dataclasses import replace

import networkx as nx
import numpy as np
import pytest

from relmine.bags.builder import from_networkx
from relmine.bags.jsonl import parse_bags
from relmine.errors import CancelledError, InputError
from relmine.progress import Progress
from relmine.search import twins
from relmine.search.matching import Matcher
from relmine.structures import Condition, Part, PartEdge, PartNode
from tests.search import reference


def random_part(rng, *, directed, rooted, node_types, tangled, attributes):
    def conditions():
        choices = [Condition("size", ">=", 1), Condition("size", "<=", 1), Condition("tag", "=", "p")]
        return (rng.choice(choices),) if attributes and rng.random() < 0.15 else ()

    count = rng.randint(1, 6)
    pairs = [(rng.randrange(rng.choice([node, min(node, 2)])), node) for node in range(1, count)]
    for _ in range(rng.choice([0, 0, 1, 2])):
        extra = rng.choice([*pairs, (rng.randrange(count), rng.randrange(count))])
        if tangled or (extra[0] != extra[1] and extra not in pairs):
            pairs.append(extra)
    part = Part(
        tuple(PartNode(rng.choice(node_types), conditions()) for _ in range(count)),
        tuple(PartEdge(*rng.sample(pair, 2), "x", conditions()) for pair in pairs),
        directed,
        rooted,
    )
    if count == 1 or rng.random() < 0.5:
        return part
    anchor, counted = (0, rng.randrange(1, count)) if rooted else rng.sample(range(count), 2)
    return replace(part, anchor=anchor, counted=counted, at_least=rng.choice([1, 2, 3, 9]))


def clone_a_node(rng, graph):
    original, clone = rng.randrange(len(graph["nodes"])), len(graph["nodes"])
    graph["nodes"].append({**graph["nodes"][original], "id": clone})
    for edge in list(graph["edges"]):
        if ends := {end: clone for end in ("source", "target") if edge[end] == original}:
            graph["edges"].append({**edge, **ends})


def random_case(seed):
    rng = random.Random(seed)
    style = {name: rng.random() < 0.5 for name in ("directed", "tangled", "attributes")}
    style["node_types"] = rng.choice(["A", "AAB"])
    rooted = rng.random() < 0.4
    graphs = [reference.random_graph(rng, nodes=(1, 5), edges=(2, 9), **style) for _ in range(8)]
    for graph in graphs:
        for _ in range(rng.randrange(4)):
            clone_a_node(rng, graph)
    bags = [
        {"id": number, "label": number % 2, "graphs": [graph], **({"root": 0} if rooted else {})}
        for number, graph in enumerate(graphs)
    ]
    return graphs, parse_bags(bags), [random_part(rng, rooted=rooted, **style) for _ in range(25)]


@pytest.mark.parametrize("hub_degree", [1, 1000], ids=["twins", "no twins"])
@pytest.mark.parametrize("seed", range(40))
def test_counts_equal_brute_force(seed, hub_degree, monkeypatch):
    monkeypatch.setattr(twins, "HUB_DEGREE", hub_degree)
    graphs, bags, parts = random_case(seed)
    expected = [[min(reference.count(part, graph), part.at_least) for graph in graphs] for part in parts]
    assert Matcher(bags).part_counts(parts).tolist() == expected


@pytest.mark.parametrize("seed", range(8))
def test_matched_nodes_are_all_that_can_take_each_place(seed, monkeypatch):
    monkeypatch.setattr(twins, "HUB_DEGREE", 1)
    graphs, bags, parts = random_case(seed)
    matcher = Matcher(bags)
    for bag, graph in enumerate(graphs[:4]):
        for part in parts[:10]:
            places = matcher.matched_nodes((part,), bag)
            assert (places is not None) == (reference.count(part, graph) >= part.at_least)
            if places:
                found = [[node - bags.graph_nodes[bag] for node in place] for place in places[0]]
                images = [
                    each
                    for each in reference.matches(part, graph)
                    if [each[part.anchor]] == found[part.anchor]
                ]
                assert found == [sorted(set(place)) for place in zip(*images, strict=True)]
                assert part.counted is None or len(found[part.counted]) >= part.at_least


def part_of(graph):
    graph = nx.convert_node_labels_to_integers(graph)
    return Part(tuple(PartNode("") for _ in graph), tuple(PartEdge(*edge, "") for edge in graph.edges()))


def spider(legs):
    return nx.Graph([edge for leg in range(1, legs + 1) for edge in ((0, leg), (leg, -leg))])


@pytest.mark.parametrize(
    ("pattern", "too_small", "enough"),
    [
        (nx.star_graph(20), nx.disjoint_union(nx.star_graph(19), nx.path_graph(9)), nx.star_graph(60)),
        (spider(14), nx.compose(spider(13), nx.star_graph(60)), spider(14)),
        (spider(3), nx.complete_bipartite_graph(2, 10_000), nx.complete_bipartite_graph(4, 10_000)),
        (nx.cycle_graph(15), nx.hypercube_graph(7), nx.complete_graph(40)),
    ],
    ids=["star", "spider", "shared hubs", "odd cycle"],
)
def test_interchangeable_nodes_are_not_listed(pattern, too_small, enough):
    graphs = [nx.convert_node_labels_to_integers(graph) for graph in (too_small, enough)]
    assert Matcher(from_networkx(graphs, [0, 1])).covers([(part_of(pattern),)]).tolist() == [[False, True]]


def test_one_graph_of_a_bag_must_match_all_parts():
    def graph(*labels):
        return {"nodes": [{"id": node, "label": label} for node, label in enumerate(labels)], "edges": []}

    bags = parse_bags(
        [
            {"id": "apart", "label": 0, "graphs": [graph("A"), graph("B")]},
            {"id": "together", "label": 1, "graphs": [graph(), graph("A", "B")]},
        ]
    )
    both = (Part((PartNode("A"),)), Part((PartNode("B"),)))
    unknown = (Part((PartNode("C"),)),), (Part((PartNode("A", (Condition("age", ">=", 1),)),)),)
    assert Matcher(bags).covers([both, *unknown]).tolist() == [[False, True], [False, False], [False, False]]
    assert Matcher(bags).matched_nodes(both, 1) == [[[2]], [[3]]]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"edges": ()}, "connected"),
        ({"edges": (PartEdge(0, 1, ""), PartEdge(7, 8, ""))}, "connected"),
        ({"counted": 0}, "other than its anchor"),
        ({"at_least": 2}, "must name a node"),
        ({"rooted": True}, "have none"),
        ({"directed": True}, "is directed"),
    ],
)
def test_a_malformed_part_is_refused(change, cause):
    matcher = Matcher(from_networkx([nx.path_graph(2)] * 2, [0, 1]))
    with pytest.raises(InputError, match=cause):
        matcher.covers([(replace(part_of(nx.path_graph(2)), **change),)])


def test_no_structures_and_cancelling():
    progress = Progress()
    matcher = Matcher(from_networkx([nx.path_graph(2)] * 2, [0, 1]), progress)
    assert np.shape(matcher.covers([])) == (0, 2)
    progress.cancelled.set()
    with pytest.raises(CancelledError):
        matcher.covers([(part_of(nx.path_graph(2)),)])
