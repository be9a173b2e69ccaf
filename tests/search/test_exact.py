"""The search against brute force, on small random bags of every kind."""

import random

import pytest

from relmine.bags.jsonl import parse_bags
from relmine.contract.search import SearchOptions
from relmine.search.engine import all_parts, search
from tests.search import reference


def random_bags(rng, count, *, rooted=False, graphs=(1, 1), **style):
    style = {"directed": rng.random() < 0.5, "tangled": rng.random() < 0.5, **style}
    labels = [1, 0, *rng.choices([1, 0, None], [4, 5, 1], k=count - 2)]
    return [
        {
            "id": 3 * number,
            "label": label,
            "graphs": [reference.random_graph(rng, **style) for _ in range(rng.randint(*graphs))],
            **({"root": 0} if rooted else {}),
        }
        for number, label in enumerate(labels)
    ]


def check(bags, options, pool):
    outcome = search(parse_bags(bags), options, pool=pool)
    expected = reference.best_structures(bags, outcome.summary.space, plain=options.plain)[:pool]
    assert outcome.summary.complete
    assert [(round(found.chi2, 9), reference.size(found.structure)) for found in outcome.found] == expected
    for found in outcome.found:
        covered = [reference.covers(found.structure, bag) for bag in bags]
        assert found.covered.tolist() == covered
        labels = [bag["label"] for bag, inside in zip(bags, covered, strict=True) if inside]
        assert (found.tp, found.fp) == (labels.count(1), labels.count(0))
    shapes = [frozenset(map(reference.shape, found.structure)) for found in outcome.found]
    assert len(set(shapes)) == len(shapes)


@pytest.mark.parametrize("seed", range(20))
def test_plain(seed):
    rng = random.Random(seed)
    types = {"node_types": rng.choice(["A", "AB"]), "edge_types": rng.choice(["x", "xy"])}
    bags = random_bags(rng, 14, nodes=(0, 5), edges=(2, 7), graphs=(1, 1 + seed % 2), **types)
    check(bags, SearchOptions(plain=True, max_edges=4), rng.choice([1, 5, 1000]))


@pytest.mark.parametrize("seed", range(24))
def test_counts_and_parts(seed):
    rng = random.Random(seed)
    rooted = seed % 2 == 0
    bags = random_bags(rng, 14, rooted=rooted, nodes=(1, 5), edges=(2, 7), graphs=(1, 1 + seed % 3 // 2))
    direction = rng.choice(["positive", "negative", "both"])
    options = SearchOptions(max_edges=2 + rooted, max_parts=rng.randint(1, 4), direction=direction)
    check(bags, options, rng.choice([1, 10, 60]))


@pytest.mark.parametrize("seed", range(16))
def test_conditions(seed):
    rng = random.Random(seed)
    conditions = 1 + seed % 4 // 3
    bags = random_bags(rng, 12, rooted=rng.random() < 0.5, nodes=(1, 4), edges=(1, 4), attributes=True)
    options = SearchOptions(max_edges=3 - conditions, max_conditions=conditions, max_parts=rng.randint(1, 3))
    check(bags, options, rng.choice([3, 40]))


@pytest.mark.parametrize("seed", range(6))
def test_covers_of_many_words(seed):
    rng = random.Random(seed)
    bags = random_bags(rng, 300, nodes=(0, 4), edges=(0, 3), graphs=(1, 1 + seed % 2 * 3), directed=False)
    options = (
        SearchOptions(max_edges=1, max_parts=3, direction="both")
        if seed < 4
        else SearchOptions(plain=True, max_edges=3)
    )
    check(bags, options, 8)


@pytest.mark.parametrize("seed", range(6))
def test_all_parts_lists_each_part_of_the_positive_bags_once(seed):
    rng = random.Random(seed)
    bags = random_bags(rng, 4, rooted=seed % 3 == 0, nodes=(5, 5), edges=(7, 9), node_types="A")
    parts, summary = all_parts(parse_bags(bags), SearchOptions(max_edges=7))
    positives = [bag["graphs"][0] for bag in bags if bag["label"] == 1]
    expected = {
        reference.shape(part)
        for graph in positives
        for part in reference.subgraphs(graph, 7, summary.space.rooted)
    }
    assert sorted(map(reference.shape, parts)) == sorted(expected)
