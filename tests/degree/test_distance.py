import random

import networkx as nx
import numpy as np
import pytest

from relmine.degree import distance as module
from relmine.degree.distance import Distances
from relmine.degree.neighbours import Neighbours, most_extreme_ratio
from tests.degree import reference
from tests.degree.reference import as_bags, random_graph


def points(*values):
    """One single-node graph for each value."""
    graphs = [nx.Graph() for _ in values]
    for graph, value in zip(graphs, values, strict=True):
        graph.add_node(0, **(value if isinstance(value, dict) else {"x": value}))
    return graphs


def between(distances, graph, others):
    found = dict(zip(*distances.nearest(graph, others, len(others)), strict=True))
    return np.array([found[other] for other in others])


@pytest.mark.parametrize("attributes", [False, True])
@pytest.mark.parametrize("rooted", [False, True])
@pytest.mark.parametrize("directed", [False, True])
def test_distance_agrees_with_brute_force(directed, rooted, attributes):
    rng = random.Random(f"{directed}{rooted}{attributes}")
    graphs = [random_graph(rng, directed, rooted, attributes=attributes) for _ in range(14)]
    distances = Distances(as_bags(graphs))
    for number, graph in enumerate(graphs):
        expected = [reference.distance(graph, other, graphs) for other in graphs]
        assert between(distances, number, np.arange(len(graphs))) == pytest.approx(expected, abs=1e-4)
    assert distances.exact


def test_a_search_that_is_cut_short_says_so_and_never_understates_the_distance(monkeypatch):
    bags = as_bags([nx.gnm_random_graph(9, 14, seed=seed) for seed in range(12)])
    everything = np.arange(12)
    monkeypatch.setattr(module, "EFFORT", 10**12)
    patient = Distances(bags)
    exact = between(patient, 0, everything)
    monkeypatch.setattr(module, "EFFORT", 1)
    hasty = Distances(bags)
    rough = between(hasty, 0, everything)
    assert patient.exact
    assert not hasty.exact
    assert (rough > exact).any()
    assert (rough >= exact).all()


def test_huge_graphs_are_compared_by_their_counts_and_that_is_said():
    distances = Distances(as_bags([nx.star_graph(10_000), nx.star_graph(5_000)]))
    assert between(distances, 0, np.array([1])) == pytest.approx([1 - 10_001 / 20_001])
    assert not distances.exact


@pytest.mark.parametrize("k", [1, 5, 40, 500])
def test_nearest_skips_nothing_that_is_nearer(k):
    rng = random.Random(k)
    distances = Distances(as_bags([random_graph(rng, True, False) for _ in range(200)]))
    candidates = np.arange(10, 200)
    for graph in range(10):
        found = between(distances, graph, distances.nearest(graph, candidates, k)[0])
        assert found.tolist() == sorted(between(distances, graph, candidates))[:k]


def test_the_nearest_rows_of_a_wide_table_are_those_that_numpy_finds():
    rows = np.random.default_rng(0).normal(size=(120, 3)).repeat(25, axis=1)
    distances = Distances(
        as_bags(points(*({f"x{n}": x for n, x in enumerate(row)} for row in rows.tolist())))
    )
    for row in range(10):
        expected = (np.abs(rows - rows[row]) / np.ptp(rows, axis=0)).mean(axis=1)
        assert distances.nearest(row, np.arange(120), 4)[1] == pytest.approx(np.sort(expected)[:4], abs=1e-4)


def test_only_known_graphs_set_the_scale():
    distances = Distances(as_bags(points(0, 10, 4, 1e300)), np.array([True, True, False, False]))
    assert between(distances, 2, np.array([0, 1, 3])) == pytest.approx([0.4, 0.6, 1], abs=1e-4)


def test_lists_match_as_their_mean_or_as_a_set():
    tagged = [{"x": [0, 4], "tags": ["a", "b"]}, {"x": 2, "tags": ["b", "a"]}, {"x": 6, "tags": ["a", "b"]}]
    distances = Distances(as_bags(points(*tagged, {"x": 2, "tags": ["a"]})))
    assert between(distances, 0, np.array([1, 2, 3])) == pytest.approx([0, 0.5, 0.5])


def test_the_ratio_that_more_bags_support_wins():
    labels = np.array([1, 1, 1, 0, 0, 0])
    one_negative_bag, three_positive_bags = np.array([3, 3, 3, 3]), np.array([0, 1, 2, 4])
    assert most_extreme_ratio([one_negative_bag, three_positive_bags], labels) == 0.75
    assert most_extreme_ratio([np.array([3, 4, 5, 5]), three_positive_bags], labels) == 0


def test_neighbours_come_from_other_training_bags():
    bags = as_bags(points(0, 1, 2, 10, 11, 0), [1, 0, 0, 1, 1, 0])
    neighbours = Neighbours(bags, np.arange(5), k=1)
    assert [neighbours.score(bag) for bag in (5, 0, 3)] == [1, 0, 1]
