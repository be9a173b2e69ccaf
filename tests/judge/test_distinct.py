import random
from itertools import combinations

import numpy as np
import pytest

from benchmarks.planted import customers, found_in_simplest_form, mine_bags, molecules
from relmine.bags.jsonl import parse_bags
from relmine.bags.parts import part_from_json, part_to_json, structure_from_json
from relmine.interrupt import Limited
from relmine.judge.candidates import NEARLY_SAME
from relmine.judge.ingredients import ingredients
from relmine.judge.simpler import size, with_a_simpler_part, without_a_part
from relmine.search.engine import search
from relmine.search.matching import Matcher
from tests.bags.samples import bag, graph


def overlap(one, other):
    return (one & other).sum() / (one | other).sum()


@pytest.mark.parametrize(("generate", "options"), [(customers, {"max_parts": 2}), (molecules, {})])
@pytest.mark.parametrize("seed", [0, 1])
def test_three_planted_structures_are_in_the_top_five_in_their_simplest_form(generate, options, seed):
    bags, planted = generate(1200, seed)
    result = mine_bags(bags, top=5, **options)
    assert found_in_simplest_form(result, bags, planted) == [True, True, True]
    scores = [finding.chi2 for finding in result.structures]
    assert scores == sorted(scores, reverse=True)


def test_a_sample_proposes_the_weaker_ideas_and_all_the_bags_score_them(monkeypatch):
    monkeypatch.setattr("relmine.judge.distinct._SAMPLE", (350, 350))
    bags, planted = customers(1500, seed=0)
    result = mine_bags(bags, top=4, max_parts=2, holdout=0)
    assert found_in_simplest_form(result, bags, planted) == [True, True, True]
    assert result.structures[2].chi2 < result.exact_above
    assert {sum(dict(finding.table).values()) for finding in result.structures} == {1500}


def test_the_list_is_filled_although_the_pool_is_one_idea():
    bags, _ = customers(600, seed=2)
    result = mine_bags(bags, top=3, max_parts=2, holdout=0)
    pool = search(bags, result.request, pool=60).found
    assert all(overlap(found.covered, pool[0].covered) >= NEARLY_SAME for found in pool[:3])
    covers = Matcher(bags).covers([structure_from_json(finding.parts) for finding in result.structures])
    assert len(covers) == 3 and result.structures[-1].chi2 < result.exact_above == pool[-1].chi2
    assert all(overlap(*pair) < NEARLY_SAME for pair in combinations(covers, 2))
    for finding, covered in zip(result.structures, covers, strict=True):
        assert [finding.table.fp, finding.table.tp] == np.bincount(bags.labels[covered], None, 2).tolist()


def accounts(count, chance):
    """Roots with a `size` under 100, a `colour` and noise. `chance` gives the chance of the label."""
    rng = random.Random(0)
    records = []
    for number in range(count):
        root = {name: rng.randrange(100) for name in ("size", "x", "y")} | {"colour": rng.choice("abcdefgh")}
        records.append(bag(number, rng.random() < chance(root), graph([{"label": "A", **root}]), root=0))
    return parse_bags(records)


def attributes(finding):
    return sorted(test["attribute"] for part in finding.parts for test in part["nodes"][0]["conditions"])


def test_another_threshold_is_not_another_idea():
    bags = accounts(4000, lambda root: (root["size"] / 110) ** 3 + 0.25 * (root["colour"] == "a"))
    listed = list(map(attributes, mine_bags(bags, holdout=0).structures))
    assert listed[0] == ["size"] and listed.count(["size"]) == 1 and ["colour"] in listed


def test_a_rare_class_does_not_fill_the_list_with_flukes():
    bags = accounts(6000, lambda root: 0.08 if root["size"] >= 90 else 0.004)
    findings = mine_bags(bags, holdout=0, test="none").structures
    assert attributes(findings[0]) == ["size"]
    assert all(finding.table.tp >= 10 for finding in findings)


def test_ingredients_ignore_thresholds_and_the_order_of_nodes():
    def branch(order, least, op=">="):
        nodes = [
            {"id": 0, "label": "A", "root": True},
            {"id": 1, "label": "B", "at_least": least},
            {"id": 2, "label": "C", "conditions": [{"attribute": "size", "op": op, "value": least}]},
        ]
        edges = [{"source": 0, "target": 1}, {"source": 1, "target": 2}]
        return ingredients((part_from_json({"nodes": nodes[::order], "edges": edges[::order]}),))

    assert branch(1, 2) == branch(-1, 5) != branch(1, 2, "<=")


def test_the_further_searches_share_the_time_limit(monkeypatch):
    bags, _ = customers(300, seed=0)
    monkeypatch.setattr("relmine.judge.distinct.Limited", lambda progress, _: Limited(progress, 0))
    result = mine_bags(bags, max_parts=2)
    assert result.search.complete and result.structures
    assert "list_cut_short" in [warning.code for warning in result.warnings]


def test_in_a_small_sample_a_needed_edge_is_not_simplified_away():
    triangle, path = graph("AAA", [(0, 1), (1, 2), (2, 0)]), graph("AAA", [(0, 1), (1, 2)])
    graphs = [triangle] * 6 + [path] * 2 + [graph("AAA", [(0, 1)])] * 4
    result = mine_bags(parse_bags([bag(n, n < 6, one) for n, one in enumerate(graphs)]), counts=False)
    assert (result.structures[0].chi2, len(result.structures[0].parts[0]["edges"])) == (12, 3)


@pytest.mark.parametrize("generate", [customers, molecules])
def test_simpler_structures_are_valid_smaller_and_cover_more(generate):
    bags, _ = generate(150, seed=3)
    matcher = Matcher(bags)
    request = mine_bags(bags, top=1, max_edges=2, max_parts=2, test="none").request
    checked = 0
    for found in search(bags, request, pool=40).found:
        for simpler in [*without_a_part(found.structure), *with_a_simpler_part(found.structure)]:
            assert size(simpler) < size(found.structure)
            assert all(len(part_from_json(part_to_json(part)).nodes) == len(part.nodes) for part in simpler)
            assert matcher.covers([simpler])[0][found.covered].all()
            checked += 1
    assert checked > 100
