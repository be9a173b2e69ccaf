"""What is done to a whole set: the binary form, fingerprints, samples, exclusion; and parts as JSON."""

import random
from dataclasses import replace
from io import BytesIO

import numpy as np
import pytest

from relmine.bags import binary
from relmine.bags.exclusion import exclude
from relmine.bags.fingerprint import fingerprint
from relmine.bags.jsonl import parse_bags
from relmine.bags.parts import part_from_json, part_to_json
from relmine.bags.sampling import balanced, latest_share, stratified_folds, stratified_share
from relmine.errors import InputError
from relmine.structures import Condition, Part, PartEdge, PartNode
from tests.bags.samples import bag, edge_list, graph, odd_bags, odd_records, values


def saved(bags):
    binary.write_binary(bags, file := BytesIO())
    return file.getvalue()


@pytest.mark.parametrize(
    "field", ["sources", "node_types", "roots", "graph_nodes", "bag_graphs", "node_entities", "labels"]
)
def test_a_binary_file_with_a_wild_index_is_refused(field):
    bags = odd_bags(0)
    wild = getattr(bags, field).copy()
    wild[1] = 120
    with pytest.raises(InputError, match="damaged"):
        binary.read_binary(BytesIO(saved(replace(bags, **{field: wild}))))


def test_binary_files_that_are_cut_pickled_or_newer_are_refused(monkeypatch):
    np.savez(pickled := BytesIO(), header=np.array([{}], object))
    for file in BytesIO(saved(odd_bags(0))[:-100]), pickled:
        with pytest.raises(InputError, match="truncated or damaged"):
            binary.read_binary(file)
    with monkeypatch.context() as patch:
        patch.setattr(binary, "FORMAT_VERSION", 2)
        newer = saved(odd_bags(0))
    with pytest.raises(InputError, match="needs a newer relmine"):
        binary.read_binary(BytesIO(newer))


def test_the_fingerprint_ignores_order_but_no_change_of_content():
    records = odd_records(0)
    original = fingerprint(parse_bags(records))
    random.Random(0).shuffle(records)
    assert fingerprint(parse_bags(records)) == original

    bags = odd_bags(0)
    size = bags.node_columns["size"]
    changes = [
        {"labels": np.roll(bags.labels, 1)},
        {"sources": bags.targets, "targets": bags.sources},
        {"edge_types": 1 - bags.edge_types},
        {"as_of": bags.as_of + np.timedelta64(1, "s")},
        {"node_columns": {**bags.node_columns, "size": replace(size, values=size.values + 1)}},
        {"directed": False},
        {"roots": None},
    ]
    assert len({original, *(fingerprint(replace(bags, **change)) for change in changes)}) == len(changes) + 1


@pytest.mark.parametrize(
    "choose",
    [
        lambda labels, ids, seed: balanced(labels, ids, 10, seed),
        lambda labels, ids, seed: np.flatnonzero(stratified_share(labels, ids, 0.25, seed)),
        lambda labels, ids, seed: np.flatnonzero(stratified_folds(labels, ids, 4, seed) == 0),
    ],
)
def test_samples_follow_the_seed_and_the_ids_but_not_the_order(choose):
    ids, labels = np.arange(80), np.repeat([1, 0], 40)
    chosen = choose(labels, ids.tolist(), 0)
    assert np.bincount(labels[chosen]).tolist() == [10, 10]
    assert set(ids[::-1][choose(labels[::-1], ids[::-1].tolist(), 0)]) == set(chosen)
    assert set(choose(labels, ids.tolist(), 1)) != set(chosen)


def test_the_latest_share_never_parts_bags_of_one_time():
    years = np.repeat(["2003", "2001", "2002"], [3, 5, 4]).astype("datetime64[us]")
    assert latest_share(years, 0.3).tolist() == [True] * 3 + [False] * 9
    assert latest_share(years, 0.05) is None
    assert latest_share(years[:3], 0.25) is None


def test_excluding_a_type_drops_what_hung_on_it():
    nodes = [{"label": "Film", "size": 1}, "Person", "Prize", {"label": "Studio", "size": 2}]
    bags = parse_bags([bag(1, 1, graph(nodes, [(1, 0, "MADE"), (1, 2, "WON"), (0, 3, "BY")]), root=0)])
    for name in "MADE", "Person":
        assert edge_list(exclude(bags, [name])) == [("Film", "BY", "Studio")]
    assert values(exclude(bags, ["Film.size"]).node_columns["size"]) == [(3, 2)]
    assert not exclude(bags, ["size"]).node_columns
    with pytest.raises(InputError, match="Did you mean 'MADE'"):
        exclude(bags, ["made"])


@pytest.mark.parametrize("rooted", [True, False])
def test_a_part_survives_json(rooted):
    nodes = PartNode("A", (Condition("size", ">=", 2.5),)), PartNode("B"), PartNode("B")
    edges = PartEdge(1, 0, "x", (Condition("kind", "=", "old"),)), PartEdge(1, 2, "y")
    part = Part(nodes, edges, directed=True, rooted=rooted, anchor=0 if rooted else 2, counted=1, at_least=3)
    assert part_from_json(part_to_json(part)) == part


@pytest.mark.parametrize(
    ("nodes", "edges", "cause"),
    [
        ([{"id": 0}, {"id": 1}], [], "must be connected"),
        ([{"id": 0}], [{"source": 0, "target": 1}], "not one of its nodes"),
        ([{"id": 0, "at_least": 2}], [], 'marked as "root" or "anchor"'),
        ([{"id": 0, "size": 2}], [], "nodes.0.size: no such name"),
        ([{"id": 0, "conditions": [{"attribute": "a", "op": ">=", "value": "9"}]}], [], "needs a number"),
    ],
)
def test_a_badly_edited_part_is_explained(nodes, edges, cause):
    with pytest.raises(InputError, match=cause):
        part_from_json({"nodes": nodes, "edges": edges})


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("first", "beyond"), [(0, 30), (7, 19), (25, 99)])
def test_consecutive_bags_are_those_that_take_gives(seed, first, beyond):
    bags = odd_bags(seed)
    quick, plain = bags.between(first, beyond), bags.take(np.arange(first, min(beyond, len(bags))))
    assert fingerprint(quick) == fingerprint(plain)
    assert (quick.ids, quick.roots.tolist()) == (plain.ids, plain.roots.tolist())
