"""The hold-out and the permutation test, through the whole pipeline."""

from dataclasses import replace

import numpy as np
import pytest

from benchmarks.planted import mine_bags, molecules, shuffle_labels
from relmine.bags.sampling import shuffled
from relmine.contract.mine import MineRequest
from relmine.errors import InputError
from relmine.judge.holdout import plan_confirmation
from relmine.judge.permutation import permutation_test, sequential_p
from relmine.progress import Progress
from relmine.search.engine import search
from relmine.settings import Settings

SMALL_SPACE = {"max_edges": 2, "max_parts": 1, "counts": False, "threads": 1}


@pytest.fixture(scope="module")
def bags():
    return molecules(400, seed=0)[0]


@pytest.fixture(scope="module")
def few(bags):
    return bags.take(np.arange(90))


def dated(bags, days):
    return replace(bags, as_of=(np.datetime64("2020-01-01") + days).astype("datetime64[us]"))


def codes(result):
    return [warning.code for warning in result.warnings]


def test_a_stratified_quarter_confirms_a_real_structure(bags):
    result = mine_bags(bags, max_edges=3)
    held, searched, best = result.confirmation.held_out, result.confirmation.searched, result.structures[0]
    assert held.positive == round(result.bags.positive / 4) == result.bags.positive - searched.positive
    assert held.negative == round(result.bags.negative / 4)
    assert best.table.tp + best.table.fn == searched.positive
    assert best.holdout.table.tp + best.holdout.table.fn == held.positive
    assert best.significant and best.holdout.lift_interval[0] > 1
    assert "nothing_significant" not in codes(result)


def test_the_latest_quarter_is_held_out_and_has_no_say_in_the_list(bags):
    timed = dated(bags, np.arange(400))
    flipped = timed.with_labels(np.concatenate([timed.labels[:300], 1 - timed.labels[300:]]))
    result, other = mine_bags(timed, max_edges=3), mine_bags(flipped, max_edges=3)
    assert result.confirmation.held_out_from.isoformat() == "2020-10-27T00:00:00+00:00"
    assert [(s.parts, s.table) for s in other.structures] == [(s.parts, s.table) for s in result.structures]
    assert result.structures[0].significant and not other.structures[0].significant


def test_times_that_cannot_be_split_give_a_random_share_and_say_so(bags):
    for days in np.zeros(400, int), np.argsort(np.argsort(-bags.labels)):
        plan = plan_confirmation(MineRequest(), dated(bags, days))
        assert [notice.code for notice in plan.notices] == ["random_holdout"]
        assert plan.held_out.sum() == pytest.approx(100, abs=1)


@pytest.mark.parametrize(
    ("positives", "options", "test", "held"),
    [
        (60, {}, "holdout", 100),
        (59, {}, "permutation", 0),
        (59, {"holdout": 0}, "permutation", 0),
        (60, {"holdout": 0}, "none", 0),
        (40, {"holdout": 0.5}, "holdout", 200),
        (40, {"score": "dd"}, "holdout", 100),
        (60, {"test": "permutation"}, "permutation", 0),
        (40, {"plain": True}, "none", 0),
    ],
)
def test_the_default_test_suits_the_smaller_class(bags, positives, options, test, held):
    plan = plan_confirmation(MineRequest(**options), bags.with_labels(np.arange(400) < positives))
    assert (plan.test, plan.held_out.sum()) == (test, held)


def test_one_class_is_refused(bags):
    with pytest.raises(InputError, match="only one class"):
        mine_bags(bags.with_labels(np.ones(400)))


# Chance at 5% passes each limit 98 times in 100. benchmarks/findings.py runs 200 of both.
@pytest.mark.parametrize(
    ("test", "count", "runs", "most"), [("holdout", 400, 200, 17), ("permutation", 40, 20, 3)]
)
def test_shuffled_labels_are_seldom_significant(bags, test, count, runs, most):
    sample = bags.take(np.arange(count))
    options = SMALL_SPACE | {"top": 2, "max_edges": 1, "permutations": 19}
    results = [mine_bags(shuffle_labels(sample, seed), seed=seed, **options) for seed in range(runs)]
    assert {result.confirmation.test for result in results} == {test}
    marked = [any(finding.significant for finding in result.structures) for result in results]
    assert sum(marked) <= most
    assert ["nothing_significant" not in codes(result) for result in results] == marked


def test_the_permutation_test_confirms_a_real_structure(few):
    result = mine_bags(few, max_edges=3, max_parts=1)
    assert result.confirmation.permutations == 99
    assert result.structures[0].significant and result.structures[0].holdout is None
    assert not result.structures[-1].significant


def test_pruned_shuffles_give_the_p_values_of_full_searches(few):
    request = MineRequest(permutations=59, **SMALL_SPACE)
    maxima = []
    for number in range(59):
        labels = np.empty_like(few.labels)
        rng = np.random.default_rng([0, number])
        labels[shuffled(few.ids, 0, "permutation")] = rng.permutation(np.sort(few.labels))
        maxima.append(search(few.with_labels(labels), request, pool=1).found[0].chi2)
    scores = [max(maxima) + 1, *sorted(maxima)[::-7]]
    p_values, shuffles, in_time = permutation_test(few, scores, request, Settings(), Progress())
    assert p_values == [sequential_p(np.array(maxima) >= score - 1e-9, 5) for score in scores]
    assert (p_values[0], shuffles, in_time) == (1 / 60, 59, True)


def test_a_sequential_p_value_stops_counting_once_it_is_settled():
    reached = np.array([0, 1, 0, 1, 1, 1, 1], bool)
    assert sequential_p(reached, enough=2) == 2 / 4
    assert sequential_p(reached, enough=6) == 6 / 8


def test_too_few_shuffles_leave_the_findings_untested(few, monkeypatch):
    monkeypatch.setattr("relmine.pipeline.mine.permutation_test", lambda *_: ([1 / 9] * 10, 8, False))
    result = mine_bags(few, **SMALL_SPACE)
    assert (result.confirmation.test, result.structures[0].significant) == ("none", None)
    assert codes(result) == ["not_tested"]


def test_shuffles_stop_at_the_time_limit(few):
    request = MineRequest(time_limit=1e-9, **SMALL_SPACE)
    assert permutation_test(few, [50.0], request, Settings(), Progress()) == ([1.0], 0, False)


@pytest.mark.parametrize("count", [90, 400])
def test_the_result_depends_on_neither_order_nor_threads(bags, count):
    def findings(positions, **options):
        result = mine_bags(bags.take(positions), max_edges=3, permutations=19, **options)
        return result.model_dump(exclude={"search": {"seconds", "evaluated"}, "request": True})

    first = findings(np.arange(count), threads=1, seed=3)
    assert findings(np.random.default_rng(0).permutation(count), threads=2, seed=3) == first
    assert (first["seed"], len(first["fingerprint"])) == (3, 32)
    if first["confirmation"]["test"] == "holdout":
        assert findings(np.arange(count), seed=4)["structures"] != first["structures"]
