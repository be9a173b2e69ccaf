import math
import random
import time
from itertools import combinations

import networkx as nx
import numpy as np
import pytest

from relmine.contract.search import SearchOptions
from relmine.degree.density import log_densities, search_density
from relmine.progress import Progress
from relmine.search.engine import all_parts
from relmine.search.matching import Matcher
from relmine.structures import Part, PartEdge, PartNode
from tests.degree import reference
from tests.degree.reference import as_bags, random_graph


def slow_log_density(structure, bags, labels):
    """Equations 1 and 2, which are 5 and 6 for a bag of one graph."""
    total = 0
    for graphs, label in zip(bags, labels, strict=True):
        none = math.prod(1 - min(max(reference.degree(structure, graph), 0.01), 0.99) for graph in graphs)
        total += math.log(1 - none if label else none)
    return total


def connected_subgraphs(graph, most_edges):
    """As parts, with repeats."""
    yield from (Part((PartNode(label),), directed=True) for _, label in graph.nodes(data="label"))
    for size in range(1, most_edges + 1):
        for edges in combinations(graph.edges(keys=True), size):
            piece = graph.edge_subgraph(edges)
            if nx.is_weakly_connected(piece):
                places = {node: place for place, node in enumerate(piece)}
                nodes = tuple(PartNode(label) for _, label in piece.nodes(data="label"))
                links = tuple(
                    PartEdge(places[u], places[v], label) for u, v, label in piece.edges(data="label")
                )
                yield Part(nodes, links, directed=True)


def random_bags(seed, most_graphs, rooted=False, attributes=False, count=8):
    rng = random.Random(seed)
    bags = [
        [random_graph(rng, True, rooted, 4, attributes) for _ in range(rng.randint(1, most_graphs))]
        for _ in range(count)
    ]
    return bags, [number % 2 for number in range(count)]


@pytest.mark.parametrize("direction", ["positive", "negative", "both"])
@pytest.mark.parametrize("most_graphs", [1, 3])
def test_the_densest_subgraph_agrees_with_brute_force(most_graphs, direction):
    bags, labels = random_bags(f"{most_graphs}{direction}", most_graphs)
    expected = set()
    for favoured in {"positive": [1], "negative": [0], "both": [0, 1]}[direction]:
        wanted = [label == favoured for label in labels]
        graphs = [graph for bag, is_wanted in zip(bags, wanted, strict=True) if is_wanted for graph in bag]
        parts = {part for graph in graphs for part in connected_subgraphs(graph, 3)}
        expected |= {round(slow_log_density((part,), bags, wanted), 6) for part in parts}
    options = SearchOptions(plain=True, direction=direction)
    outcome = search_density(as_bags(bags, labels), options, pool=1000)
    found = sorted({round(one.log_density, 6) for one in outcome.found}, reverse=True)
    assert found[:10] == pytest.approx(sorted(expected, reverse=True)[:10], abs=1e-5)
    assert outcome.summary.complete


@pytest.mark.parametrize(("max_edges", "max_parts"), [(2, 1), (1, 2)])
def test_rooted_structures_with_conditions_agree_with_brute_force(max_edges, max_parts):
    graphs, labels = random_bags(max_edges, 2, rooted=True, attributes=True, count=6)
    bags = as_bags(graphs, labels)
    options = SearchOptions(max_edges=max_edges, max_parts=max_parts, cut_points=1, counts=False)
    parts, _ = all_parts(bags, options)
    structures = [group for size in range(1, max_parts + 1) for group in combinations(parts, size)]
    best = {}
    for structure, covered in zip(structures, Matcher(bags).covers(structures), strict=True):
        if (covered & (bags.labels == 1)).any():
            density = slow_log_density(structure, graphs, labels)
            best[covered.tobytes()] = max(density, best.get(covered.tobytes(), -math.inf))
    found = search_density(bags, options, pool=5, share=0).found
    assert [one.log_density for one in found] == pytest.approx(sorted(best.values(), reverse=True)[:5])
    for one in found:
        assert one.log_density == pytest.approx(best[one.covered.tobytes()])
        assert (one.tp, one.fp) == (one.covered[1::2].sum(), one.covered[::2].sum())


@pytest.mark.parametrize("share", [0.25, 0.5, 0.75])
def test_a_share_leaves_out_just_the_rarer_structures(share):
    bags = as_bags(*random_bags(share, 3, count=24))
    options = SearchOptions(plain=True, direction="positive", max_edges=2)
    everything, common = (search_density(bags, options, pool=1000, share=each).found for each in (0, share))
    assert 0 < len(common) < len(everything)
    assert {one.structure for one in common} == {one.structure for one in everything if one.tp >= 12 * share}


def test_a_share_that_no_part_reaches_is_lowered():
    graphs = [nx.empty_graph(1) for _ in range(8)]
    for graph, kind in zip(graphs, "AABCDEFG", strict=True):
        graph.nodes[0]["label"] = kind
    outcome = search_density(as_bags(graphs, [1] * 7 + [0]), SearchOptions(), pool=9)
    assert [one.structure[0].nodes[0].type for one in outcome.found] == ["A"]
    assert outcome.summary.space.least_share == 0.25


def test_instances_join_by_a_noisy_or_and_degrees_are_clipped():
    bags = as_bags([[nx.Graph()] * 2, [nx.Graph()] * 2, [nx.Graph()]], [1, 0, None])
    densities = log_densities(np.array([[0.5, 0.2, 1.0, 0.0, 0.7]]), bags)
    assert densities == pytest.approx([math.log((1 - 0.5 * 0.8) * (0.01 * 0.99))])


def test_the_result_does_not_depend_on_threads_or_on_the_order_of_the_bags():
    bags = as_bags(*random_bags(0, 2, attributes=True, count=40))
    one = search_density(bags, SearchOptions(threads=1), pool=20, share=0.1)
    other = search_density(bags.take(np.arange(40)[::-1]), SearchOptions(threads=3), pool=20, share=0.1)
    assert one.summary.space.model_dump(include={"max_edges", "max_parts", "counts"}) == {
        "max_edges": 3,
        "max_parts": 1,
        "counts": False,
    }
    assert [(f.structure, f.log_density) for f in one.found] == [
        (f.structure, f.log_density) for f in other.found
    ]


def test_the_time_limit_gives_the_best_so_far_and_a_bound(monkeypatch):
    class RunsOutOnceScoring(Progress):
        def report(self, stage, done=0, total=None):
            if "density" in stage:
                monkeypatch.setattr(time, "perf_counter", lambda: clock() + 7200)

    clock = time.perf_counter
    bags = as_bags(*random_bags(0, 1, attributes=True, count=40))
    options = SearchOptions(max_edges=1, max_parts=6, time_limit=3600)
    outcome = search_density(bags, options, pool=3, share=0, progress=RunsOutOnceScoring())
    assert (outcome.summary.complete, outcome.summary.reason) == (False, "time_limit")
    assert outcome.found[0].log_density <= outcome.summary.missed_bound < 0


def test_a_cancel_gives_the_best_so_far():
    class CancelsOnceScoring(Progress):
        def report(self, stage, done=0, total=None):
            if "density" in stage:
                self.cancelled.set()

    bags = as_bags(*random_bags(0, 1, attributes=True, count=40))
    options = SearchOptions(max_edges=1, max_parts=6)
    outcome = search_density(bags, options, pool=3, share=0, progress=CancelsOnceScoring())
    assert outcome.summary.reason == "cancelled"
    assert len(outcome.found) == 3
