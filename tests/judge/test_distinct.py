from itertools import combinations

import numpy as np
import pytest

from benchmarks.planted import customers, found_in_simplest_form, mine_bags, molecules
from relmine.bags.jsonl import parse_bags
from relmine.bags.parts import part_from_json, part_to_json, structure_from_json
from relmine.judge.distinct import NEARLY_SAME, overlap
from relmine.judge.simpler import simpler_structures, size
from relmine.search.engine import search
from relmine.search.matching import Matcher
from tests.bags.samples import bag, graph


@pytest.mark.parametrize(("generate", "options"), [(customers, {"max_parts": 2}), (molecules, {})])
@pytest.mark.parametrize("seed", [0, 1])
def test_three_planted_structures_are_in_the_top_five_in_their_simplest_form(generate, options, seed):
    bags, planted = generate(1200, seed)
    result = mine_bags(bags, top=5, **options)
    assert found_in_simplest_form(result, bags, planted) == [True, True, True]
    scores = [finding.chi2 for finding in result.structures]
    assert scores == sorted(scores, reverse=True)


def test_the_list_is_filled_although_the_pool_is_one_idea():
    bags, _ = customers(600, seed=2)
    result = mine_bags(bags, top=4, max_parts=2, holdout=0)
    pool = search(bags, result.request, pool=4).found
    assert all(overlap(found.covered, pool[0].covered) >= NEARLY_SAME for found in pool)
    covers = Matcher(bags).covers([structure_from_json(finding.parts) for finding in result.structures])
    assert len(covers) == 4
    assert all(overlap(*pair) < NEARLY_SAME for pair in combinations(covers, 2))
    for finding, covered in zip(result.structures, covers, strict=True):
        assert [finding.table.fp, finding.table.tp] == np.bincount(bags.labels[covered], None, 2).tolist()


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
        for simpler in simpler_structures(found.structure):
            assert size(simpler) < size(found.structure)
            assert all(len(part_from_json(part_to_json(part)).nodes) == len(part.nodes) for part in simpler)
            assert matcher.covers([simpler])[0][found.covered].all()
            checked += 1
    assert checked > 100
