import pickle
import random
import threading
from dataclasses import replace

import networkx as nx
import numpy as np
import pytest

from relmine.bags.builder import from_networkx
from relmine.bags.jsonl import parse_bags
from relmine.bags.schema import Schema
from relmine.contract.search import SearchOptions
from relmine.errors import InputError
from relmine.progress import Progress
from relmine.search import budget
from relmine.search.cuts import cut_points
from relmine.search.engine import Searcher, search
from relmine.structures import Condition
from tests.search import reference


def noisy_bags(count=120, nodes=(8, 12), seed=0):
    rng = random.Random(seed)
    style = {"directed": False, "nodes": nodes, "edges": nodes, "attributes": True}
    return [
        {"id": number, "label": number % 2, "graphs": [reference.random_graph(rng, **style)]}
        for number in range(count)
    ]


def listed(outcome):
    return [(found.structure, found.chi2) for found in outcome.found]


@pytest.mark.parametrize("options", [{"plain": True}, {"max_edges": 2}], ids=["plain", "parts"])
def test_threads_and_input_order_do_not_matter(options):
    bags, rng = noisy_bags(), random.Random(1)
    one, four = (search(parse_bags(bags), SearchOptions(threads=n, **options), pool=50) for n in (1, 4))
    rng.shuffle(bags)
    for bag in bags:
        rng.shuffle(bag["graphs"][0]["nodes"])
        rng.shuffle(bag["graphs"][0]["edges"])
    shuffled = search(parse_bags(bags), SearchOptions(**options), pool=50)
    assert len(one.found) == 50
    assert listed(one) == listed(four) == listed(shuffled)
    assert one.summary.evaluated == four.summary.evaluated


def test_a_hub_is_counted():
    sizes = [*range(5, 35), 10_000]
    bags = from_networkx([nx.star_graph(size) for size in sizes], [int(size >= 20) for size in sizes])
    (part,) = search(bags, SearchOptions(), pool=5).found[0].structure
    assert (len(part.edges), part.at_least) == (1, 20)
    (star,) = search(bags, SearchOptions(plain=True, max_edges=20), pool=5).found[0].structure
    assert [edge.source for edge in star.edges] == [0] * 20


def test_a_kind_costs_no_condition():
    def graph(genre, rank):
        nodes = [{"id": 0, "label": "Shelf"}, {"id": 1, "label": "Book", "genre": genre, "rank": rank}]
        return {"nodes": nodes, "edges": [{"source": 0, "target": 1}]}

    cases = [("verse", 1), ("verse", 2), ("prose", 1), ("prose", 2)]
    bags = parse_bags(
        {"id": number, "label": int(number == 1), "root": 0, "graphs": [graph(*case)]}
        for number, case in enumerate(cases)
    )
    options = SearchOptions(max_parts=1)
    assert search(bags, options, pool=1).found[0].fp == 1
    best = search(replace(bags, schema=Schema(kinds={"Book": "genre"})), options, pool=1).found[0]
    assert best.structure[0].nodes[1].conditions == (
        Condition("genre", "=", "verse"),
        Condition("rank", ">=", 2),
    )


def test_a_searcher_takes_other_labels_and_a_floor():
    bags, options = parse_bags(noisy_bags()), SearchOptions(max_edges=1)
    labels = np.random.default_rng(0).permutation(bags.labels)
    direct = search(bags.with_labels(labels), options, pool=20)
    searcher = pickle.loads(pickle.dumps(Searcher(bags, options)))
    assert listed(searcher.run(labels, 20)) == listed(direct)
    floor = direct.found[10].chi2
    assert listed(searcher.run(labels, 20, floor)) == [pair for pair in listed(direct) if pair[1] > floor]


class Clock:
    """Ticks each time that it is read."""

    now = 0.0

    def perf_counter(self):
        self.now += 1
        return self.now


def test_a_search_that_is_cut_short_bounds_what_it_missed(monkeypatch):
    bags = parse_bags(noisy_bags(60))
    whole = search(bags, SearchOptions(max_edges=2), pool=30)
    monkeypatch.setattr(budget, "time", clock := Clock())
    monkeypatch.setattr("relmine.search.engine.time", clock)
    cut = [search(bags, SearchOptions(max_edges=2, time_limit=2**n), pool=30) for n in range(1, 12)]
    assert not cut[0].summary.complete
    assert any(outcome.found and not outcome.summary.complete for outcome in cut)
    for outcome in cut:
        if outcome.summary.complete:
            assert listed(outcome) == listed(whole)
        else:
            assert outcome.summary.reason == "time_limit"
            covers = {found.covered.tobytes() for found in outcome.found}
            missed = [found.chi2 for found in whole.found if found.covered.tobytes() not in covers]
            assert max(missed, default=0) <= outcome.summary.missed_bound


def test_the_memory_limit_returns_the_best_so_far():
    outcome = search(parse_bags(noisy_bags()), SearchOptions(max_conditions=4, memory_limit=1), pool=10)
    assert (outcome.summary.complete, outcome.summary.reason) == (False, "memory_limit")
    assert len(outcome.found) == 10


def test_cancelling_interrupts_a_match_that_would_take_years():
    # No path goes through more than two of the cliques, and backtracking cannot see that.
    trap = nx.windmill_graph(3, 14)
    progress = Progress()
    timer = threading.Timer(0.3, progress.cancelled.set)
    bags = from_networkx([nx.path_graph(31), trap], [1, 0])
    options = SearchOptions(plain=True, max_edges=30, direction="positive")
    search(bags, SearchOptions(max_edges=1), pool=1)
    timer.start()
    assert search(bags, options, pool=1, progress=progress).summary.reason == "cancelled"


def test_plain_refuses_parts_and_conditions():
    with pytest.raises(InputError, match="one part"):
        search(parse_bags(noisy_bags(4)), SearchOptions(plain=True, max_parts=2), pool=1)


def test_cut_points_are_readable_quantiles():
    rng = np.random.default_rng(0)
    assert cut_points(rng.uniform(0, 100, 10_000), 9) == [10, 20, 30, 40, 50, 60, 70, 80, 90]
    assert cut_points(rng.uniform(-1, 1, 10_000), 3) == [-0.5, 0, 0.5]
    assert cut_points(np.array([3.0, 1, 3, 2]), 8) == [1, 2, 3]


def test_a_common_value_does_not_take_all_the_cut_points():
    assert len(cut_points(np.append(np.zeros(100_000), np.arange(1000.0)), 8)) >= 7


@pytest.mark.parametrize("scale", [1e-320, 1e-9, 1e12, 1e305])
def test_cut_points_at_any_scale(scale):
    values = np.arange(-500.0, 500) * scale
    assert np.diff(np.searchsorted(values, cut_points(values, 4))).min() > 50


def test_a_common_value_is_cut_just_below_at_a_readable_number():
    values = np.concatenate([np.full(5000, 1 / 3), np.linspace(0, 0.32, 6), np.linspace(0.5, 1, 6)])
    assert all(cut == round(cut, 2) for cut in cut_points(values, 8))
    assert any(0.32 < cut <= 1 / 3 for cut in cut_points(values, 8))
