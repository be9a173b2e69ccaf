import random
from dataclasses import replace

import networkx as nx
import numpy as np
import pytest

from relmine.degree import match
from relmine.degree.match import Degrees, match_degrees
from relmine.errors import CancelledError
from relmine.progress import Progress
from relmine.search.matching import Matcher
from relmine.structures import Condition, Part, PartEdge, PartNode
from tests.degree import reference
from tests.degree.reference import as_bags, random_graph, random_part


def as_part(graph):
    nodes = tuple(PartNode(label) for _, label in graph.nodes(data="label", default=""))
    return Part(nodes, tuple(PartEdge(source, target, "") for source, target in graph.edges))


def degree(part, graph):
    return match_degrees([(as_part(part),)], as_bags([graph]))[0, 0]


@pytest.mark.parametrize("rooted", [False, True])
@pytest.mark.parametrize("directed", [False, True])
def test_degree_agrees_with_brute_force(directed, rooted):
    rng = random.Random(f"{directed}{rooted}")
    graphs = [random_graph(rng, directed, rooted, most_nodes=6) for _ in range(25)]
    structures = [
        tuple(random_part(rng, directed, rooted, counts=True) for _ in range(rng.choice([1, 1, 2, 3])))
        for _ in range(40)
    ]
    degrees = Degrees(as_bags(graphs))
    expected = [[reference.degree(structure, graph) for graph in graphs] for structure in structures]
    assert degrees.of_bags(structures) == pytest.approx(np.array(expected))
    assert degrees.exact


def test_degree_agrees_with_brute_force_where_types_give_no_help():
    parts = [as_part(nx.gnm_random_graph(5, 7, seed=seed)) for seed in range(6)]
    graphs = [nx.MultiGraph(nx.gnm_random_graph(6, 6, seed=seed)) for seed in range(6)]
    for graph in graphs:
        nx.set_edge_attributes(graph, "", "label")
    expected = [[reference.degree((part,), graph) for graph in graphs] for part in parts]
    assert match_degrees([(part,) for part in parts], as_bags(graphs)) == pytest.approx(np.array(expected))


def test_for_a_rooted_structure_degree_one_means_covered():
    rng = random.Random(1)
    bags = as_bags([random_graph(rng, True, True, most_nodes=8) for _ in range(100)])
    structures = [tuple(random_part(rng, True, True, counts=True) for _ in range(2)) for _ in range(200)]
    covers = Matcher(bags).covers(structures)
    assert covers.any()
    assert np.array_equal(match_degrees(structures, bags) == 1, covers)


def test_the_common_subgraph_need_not_be_connected():
    assert degree(nx.path_graph(4), nx.Graph([(0, 1), (2, 3), (4, 5)])) == 6 / 7


def test_a_graph_smaller_than_the_part_is_measured_by_its_own_size():
    assert degree(nx.complete_graph(4), nx.path_graph(3)) == 1
    assert degree(nx.complete_graph(4), nx.Graph()) == 0


def film(runtime, actors):
    graph = nx.DiGraph(root=0)
    graph.add_node(0, label="Film", runtime=runtime)
    graph.add_nodes_from(range(1, actors + 1), label="Person")
    graph.add_edges_from(((actor, 0) for actor in range(1, actors + 1)), label="IN")
    return graph


CAST = Part((PartNode("Film"), PartNode("Person")), (PartEdge(1, 0, "IN"),), directed=True, rooted=True)
LONG = Part((PartNode("Film", (Condition("runtime", ">=", 120),)),), directed=True, rooted=True)


def test_a_count_earns_its_share_of_the_branch():
    bags = as_bags([film(90, actors) for actors in (0, 5, 20, 60)])
    degrees = match_degrees([(replace(CAST, counted=1, at_least=20),)], bags)
    assert degrees[0] == pytest.approx([1 / 3, (1 + 2 * 5 / 20) / 3, 1, 1])


def test_parts_share_one_root_which_takes_its_edges_with_it():
    bags = as_bags([film(130, 1), film(130, 0), film(90, 1)])
    assert match_degrees([(LONG, CAST)], bags)[0] == pytest.approx([1, 1 / 3, 1 / 3])


def test_a_bag_of_several_graphs_has_the_degree_of_its_best():
    bags = as_bags([[film(130, 0), film(90, 1)], [film(90, 0), film(130, 1)], [film(90, 0)]])
    assert match_degrees([(LONG, CAST)], bags).tolist() == [[1 / 3, 1, 0]]


def test_names_that_the_bags_lack_just_fail_to_match():
    odd = replace(CAST, nodes=(PartNode("Film"), PartNode("Robot", (Condition("make", "=", "x"),))))
    assert match_degrees([(odd,)], as_bags([film(90, 3)])).tolist() == [[1 / 3]]
    assert match_degrees([], as_bags([film(90, 3)])).shape == (0, 1)


def test_hubs_are_exact_without_trying_their_leaves_in_turn(monkeypatch):
    monkeypatch.setattr(match, "EFFORT", 20_000_000)
    degrees = Degrees(as_bags([nx.star_graph(10_000), nx.disjoint_union(*[nx.star_graph(19)] * 2)]))
    found = degrees.of_bags([(as_part(nx.star_graph(20)),), (as_part(nx.path_graph(5)),)])
    assert found.tolist() == [[1, 40 / 41], [7 / 9, 8 / 9]]
    assert degrees.exact


def test_a_degree_that_is_cut_short_says_so(monkeypatch):
    monkeypatch.setattr(match, "EFFORT", 1)
    degrees = Degrees(as_bags([nx.petersen_graph()]))
    assert degrees.of_bags([(as_part(nx.complete_graph(4)),)])[0, 0] <= 7 / 10
    assert not degrees.exact


def test_small_batches_give_the_same_degrees(monkeypatch):
    rng = random.Random(2)
    bags = as_bags([random_graph(rng, False, True) for _ in range(20)])
    structures = [(random_part(rng, False, True),) for _ in range(30)]
    expected = match_degrees(structures, bags)
    monkeypatch.setattr(match, "_PAIRS_IN_A_BATCH", 50)
    assert np.array_equal(match_degrees(structures, bags), expected)


def test_a_cancel_stops_the_work():
    progress = Progress()
    progress.cancelled.set()
    with pytest.raises(CancelledError):
        match_degrees([(CAST,)], as_bags([film(90, 0)]), progress)
