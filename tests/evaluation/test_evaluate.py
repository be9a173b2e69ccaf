import csv
import json
import random
import sys
from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
from pydantic import ValidationError

import relmine
from benchmarks.clique import clique_task, is_within
from relmine.bags.builder import from_networkx
from relmine.bags.jsonl import write_bags
from relmine.cli import main
from relmine.contract.evaluate import EvaluateRequest
from relmine.errors import CancelledError, InputError
from relmine.evaluation.figures import MOST_CURVE_POINTS, method_result
from relmine.evaluation.predictors import Scored, score_split
from relmine.evaluation.splits import plan_splits
from relmine.evaluation.thresholds import Thresholds, choose_thresholds
from relmine.pipeline.context import Context
from relmine.pipeline.run import run
from relmine.progress import Progress
from relmine.search.engine import search

PAPER_METHODS = ["top", "or", "dd", "knn"]


def evaluate(bags, **options):
    return run(EvaluateRequest(**options), Context(bags=bags))


def orders(count, seed=0):
    """Customers with a few purchases each. The positive ones, and no others, bought a tent."""
    rng = random.Random(seed)
    graphs = []
    for number in range(count):
        graph = nx.DiGraph(root=0, label=number % 2, as_of=f"{2000 + number * 10 // count}-01-01")
        graph.add_node(0, label="Customer", visits=rng.randrange(100))
        goods = rng.choices(["Book", "Lamp", "Sock", "Pan"], k=rng.randint(1, 4)) + ["Tent"] * (number % 2)
        for node, good in enumerate(goods, 1):
            graph.add_node(node, label=good, price=rng.randrange(100))
            graph.add_edge(0, node, label="BOUGHT")
        graphs.append(graph)
    return from_networkx(graphs)


def bought(good):
    nodes = [{"id": 0, "label": "Customer", "root": True}, {"id": 1, "label": good}]
    return {"parts": [{"nodes": nodes, "edges": [{"source": 0, "target": 1, "label": "BOUGHT"}]}]}


def test_every_method_finds_a_planted_signal():
    result = evaluate(orders(80), methods=PAPER_METHODS, folds=4)
    assert result.methods["top"].accuracy == 1
    assert all(method.auroc > 0.9 and method.complete for method in result.methods.values())
    assert all("tent" in fold.structure.description.lower() for fold in result.methods["top"].folds)
    assert result.methods["top"].folds[0].structure.table.model_dump() == {
        "tp": 30,
        "fp": 0,
        "fn": 0,
        "tn": 30,
    }
    assert result.methods["dd"].folds[0].structure.log_density < 0


@pytest.mark.parametrize("listed", [True, False])
def test_top_finds_the_clique_in_both_forms_of_bag(listed):
    target, graphs, labels = clique_task(0, listed)
    top = relmine.evaluate(graphs, labels, methods=["top"], max_parts=1, folds=5).methods["top"]
    assert top.accuracy >= 0.95
    assert all(is_within(fold.structure.parts, target) for fold in top.folds)


@pytest.mark.parametrize("methods", [PAPER_METHODS, ["model"]], ids=["paper", "model"])
def test_with_shuffled_labels_every_method_sits_at_chance(methods):
    bags, options = orders(120), {"folds": 2, "max_parts": 2, "shuffle_labels": True, "learner": "logistic"}
    results = [evaluate(bags, methods=methods, seed=seed, **options) for seed in range(4)]
    for name in methods:
        # Three standard errors over the 480 predictions.
        assert np.mean([result.methods[name].accuracy for result in results]) == pytest.approx(0.5, abs=0.07)
        assert np.mean([result.methods[name].auroc for result in results]) == pytest.approx(0.5, abs=0.08)
    # Structures fit the training labels beyond that margin, so a choice made on test bags would show.
    tables = [fold.structure.table for result in results for fold in result.methods[methods[0]].folds]
    assert np.mean([abs((table.tp + table.tn) / 60 - 0.5) for table in tables]) > 0.1
    assert "shuffled_labels" in [warning.code for warning in results[0].warnings]


def test_nothing_learnt_depends_on_the_test_bags():
    bags = orders(60)
    visits = bags.node_columns["visits"].values
    bags = bags.with_labels(visits + np.random.default_rng(0).normal(0, 20, 60) > 50)
    request = EvaluateRequest(methods=[*PAPER_METHODS, "model"], learner="logistic", folds=3, max_edges=1)
    split = plan_splits(request, bags)[0][0]
    # All the test bags but the first get the other label and wild numbers.
    changed = np.isin(np.arange(60), split.test[1:])
    columns = {
        name: replace(c, values=np.where(changed[bags.node_graphs[c.owners]], c.values * 50 - 999, c.values))
        for name, c in bags.node_columns.items()
    }
    other = replace(bags.with_labels(bags.labels ^ changed), node_columns=columns)
    before, after = (score_split(each, request, split, Progress()) for each in (bags, other))
    for name in request.methods:
        assert before[name].thresholds == after[name].thresholds
        assert before[name].structure == after[name].structure
        assert before[name].scores[0] == pytest.approx(after[name].scores[0])
        assert not np.array_equal(before[name].scores, after[name].scores)


def test_or_joins_fifty_structures_whatever_top_is():
    bags = orders(120)
    bags = bags.with_labels(np.random.default_rng(0).permutation(bags.labels))
    one, many = (evaluate(bags, methods=["or"], top=top, holdout=0.2).methods["or"] for top in (1, 500))
    assert one.folds[0].structure_count == 50
    assert one.roc == many.roc


def test_or_joins_a_twentieth_of_a_smaller_pool():
    bags = orders(40)
    options = {"max_parts": 1, "cut_points": 4, "test_from": 2005}
    pool = search(bags.take(np.arange(20)), EvaluateRequest(**options), pool=1000).found
    assert 20 < len(pool) < 1000
    assert evaluate(bags, methods=["or"], **options).methods["or"].folds[0].structure_count == -(
        -len(pool) // 20
    )


def test_a_structure_of_the_negative_class_counts_against_a_bag():
    bags, options = orders(40), {"methods": ["top", "or", "dd"], "test_from": 2005}
    flipped = bags.with_labels(1 - bags.labels)
    usual, mirrored = evaluate(bags, **options), evaluate(flipped, direction="negative", **options)
    for name, method in usual.methods.items():
        assert mirrored.methods[name].auroc == pytest.approx(method.auroc)
    assert evaluate(flipped, direction="both", **options).methods["top"].accuracy == 1


def test_diverse_density_finds_the_clique_unless_it_is_plain():
    target, graphs, labels = clique_task(0, listed=True)
    usual, plain = (
        relmine.mine(graphs, labels, score="dd", **how)
        for how in ({"holdout": 0}, {"plain": True, "direction": "positive"})
    )
    assert is_within(usual.structures[0].parts, target)
    assert usual.structures[0].table.tp == 20 > 10 > plain.structures[0].table.tp
    assert plain.structures[0].log_density > usual.structures[0].log_density
    assert (usual.search.space.least_share, plain.search.space.least_share) == (0.5, 0)


def test_without_any_structure_the_larger_class_is_named():
    result = relmine.evaluate([nx.path_graph(2) for _ in range(12)], [1] * 8 + [0] * 4, folds=2)
    assert result.methods["top"].accuracy == result.majority_accuracy == 8 / 12
    assert result.methods["top"].auroc == 0.5
    assert "nothing_found" in [warning.code for warning in result.warnings]


def test_the_result_does_not_depend_on_threads_or_on_the_order_of_the_bags():
    bags = orders(40)
    options = {"methods": PAPER_METHODS, "folds": 3, "shuffle_labels": True}
    one, other = evaluate(bags, threads=1, **options), evaluate(bags.take(np.arange(40)[::-1]), **options)
    for name in PAPER_METHODS:
        assert one.methods[name].roc == other.methods[name].roc
        assert one.methods[name].table == other.methods[name].table


def test_top_takes_the_first_given_structure_and_or_takes_them_all():
    result = evaluate(orders(40), structures=[bought("Tnet"), bought("Tent")], folds=2)
    assert (result.methods["top"].auroc, result.methods["or"].auroc) == (0.5, 1)
    assert "Did you mean 'Tent'" in {one.code: one.message for one in result.warnings}["unknown_name"]


def test_knn_keeps_a_rare_class_in_its_sample_and_says_that_it_sampled():
    bags = orders(400)
    bags = bags.take(np.flatnonzero((bags.labels == 0) | (np.arange(400) % 20 == 1)))
    sampled, whole = (evaluate(bags, methods=["knn"], folds=2, knn_bags=most) for most in (20, 110))
    assert sampled.methods["knn"].auroc > 0.85
    assert sampled.methods["knn"].roc != whole.methods["knn"].roc
    assert "knn_sampled" in [warning.code for warning in sampled.warnings]
    assert "knn_sampled" not in [warning.code for warning in whole.warnings]


def test_a_cancel_raises():
    context = Context(bags=orders(20))
    context.progress.cancelled.set()
    with pytest.raises(CancelledError):
        run(EvaluateRequest(), context)


def test_a_search_that_is_cut_short_is_reported():
    result = evaluate(orders(40), methods=["dd"], max_parts=6, max_conditions=2, time_limit=0.2, folds=2)
    assert not result.methods["dd"].complete
    assert "search_cut_short" in [warning.code for warning in result.warnings]


class TestSplits:
    def test_folds_are_stratified_and_test_each_bag_once(self):
        bags = orders(50)
        splits, _ = plan_splits(EvaluateRequest(folds=5), bags)
        assert sorted(np.concatenate([split.test for split in splits])) == list(range(50))
        for split in splits:
            assert bags.labels[split.test].sum() == 5
            assert sorted([*split.train, *split.test]) == list(range(50))

    def test_a_time_split_trains_only_on_labels_known_before_it(self):
        bags = orders(100)
        bags = replace(bags, known_at=bags.as_of + np.timedelta64(400, "D"))
        (split,), summary = plan_splits(EvaluateRequest(test_from=2007), bags)
        assert (split.train.tolist(), split.test.tolist()) == (list(range(60)), list(range(70, 100)))
        assert summary.not_yet_known == 10

    @pytest.mark.parametrize(
        ("start", "tested"),
        [("2007", 30), ("2007-01-01", 30), ("2007-01-01T00:30+01:00", 30), ("2007-01-01T00:00-01:00", 20)],
    )
    def test_ways_to_write_the_time(self, start, tested):
        assert len(plan_splits(EvaluateRequest(test_from=start), orders(100))[0][0].test) == tested

    def test_a_holdout_is_the_latest_share_or_else_a_stratified_one(self):
        bags, request = orders(100), EvaluateRequest(holdout=0.2)
        assert plan_splits(request, bags)[0][0].test.tolist() == list(range(80, 100))
        assert plan_splits(request, replace(bags, as_of=None))[1].test.positive == 10

    @pytest.mark.parametrize(
        ("bags", "options", "message"),
        [
            (orders(20), {"test_from": 2030}, "from 2030-01-01 are 0 positive.*from 2000-01-01 to 2009"),
            (orders(20), {"test_from": 1990}, "known before 1990"),
            (replace(orders(20), as_of=None), {"test_from": 2005}, "have none"),
            (orders(6), {}, "6 bags cannot make 10 folds"),
            (orders(3), {"folds": 2}, "two bags of each class"),
            (orders(20), {"balance": 11}, "11 bags of each class"),
        ],
    )
    def test_a_split_that_cannot_be_made_is_explained(self, bags, options, message):
        with pytest.raises(InputError, match=message):
            evaluate(bags, **options)

    @pytest.mark.parametrize("options", [{"folds": 5, "test_from": 2005}, {"test_from": 20050101}])
    def test_an_unclear_request_is_refused(self, options):
        with pytest.raises(ValidationError):
            EvaluateRequest(**options)


class TestFigures:
    def test_each_threshold_is_as_good_as_any(self):
        def right(bar, class_sizes):
            return sum(
                size * np.mean((scores[labels == c] >= bar) == c) for c, size in enumerate(class_sizes)
            )

        rng = np.random.default_rng(0)
        for _ in range(100):
            scores, labels = rng.integers(0, 6, 12) / 5, np.r_[0, 1, rng.integers(0, 2, 10)]
            sizes = rng.integers(1, 50, 2)
            for chosen, weights in zip(
                choose_thresholds(scores, labels, sizes), (sizes, (1, 1)), strict=True
            ):
                assert right(chosen, weights) == pytest.approx(
                    max(right(bar, weights) for bar in [*scores, 2])
                )

    def test_each_fold_is_judged_at_its_own_threshold(self):
        folds = [
            Scored(np.array([1.0, 0.6, 0.6]), Thresholds(0.8, 0.5)),
            Scored(np.array([0.4, 0.2]), Thresholds(0.3, 0.3)),
        ]
        result = method_result(folds, [np.array([1, 1, 0]), np.array([1, 0])])
        assert (result.accuracy, result.accuracy_at_half) == (4 / 5, 3 / 5)
        assert result.balanced_accuracy == pytest.approx((1 + 1 / 2) / 2)
        assert result.auroc == pytest.approx(4.5 / 6)
        assert result.average_precision == pytest.approx((1 + 2 / 3 + 3 / 4) / 3)

    def test_a_long_curve_is_thinned_and_keeps_its_shape(self):
        rng = np.random.default_rng(0)
        labels = rng.integers(0, 2, 20_000)
        result = method_result([Scored(rng.normal(labels), Thresholds(0.5, 0.5))], [labels])
        assert len(result.roc) <= MOST_CURVE_POINTS
        assert (result.roc[0], result.roc[-1]) == ((0, 0), (1, 1))
        assert np.trapezoid(*np.transpose(result.roc)[::-1]) == pytest.approx(result.auroc, abs=1e-3)


class TestCommand:
    @pytest.fixture
    def command(self, tmp_path, monkeypatch, capsys):
        with (tmp_path / "orders.jsonl").open("wb") as file:
            write_bags(orders(40), file)

        def call(*arguments):
            monkeypatch.setattr(sys, "argv", ["relmine", "evaluate", "--bags", file.name, *arguments])
            with pytest.raises(SystemExit) as ended:
                main()
            return ended.value.code, *capsys.readouterr()

        return call

    def test_json_is_what_python_gives(self, command):
        status, out, _ = command("--methods", "top,knn", "--k", "3", "--folds", "4", "--json")
        expected = evaluate(orders(40), methods=["top", "knn"], k=3, folds=4)
        assert status == 0
        for name, method in json.loads(out)["methods"].items():
            assert method["accuracy"] == expected.methods[name].accuracy
            assert list(map(tuple, method["roc"])) == expected.methods[name].roc

    def test_text_and_a_report(self, command, tmp_path):
        status, out, _ = command("--test-from", "2006", "--report", str(tmp_path / "report.html"))
        assert status == 0
        assert "tested on 8 positive and 8 negative bags from 2006-01-01 on" in out
        assert "100.0%" in next(line for line in out.splitlines() if line.startswith("top"))
        assert "<svg" in (tmp_path / "report.html").read_text()

    def test_given_structures_and_the_score_of_each_bag(self, command, tmp_path):
        given, scores = tmp_path / "given.json", tmp_path / "scores.csv"
        given.write_text(json.dumps(bought("Tent")))
        assert command("--structures", str(given), "--csv", str(scores), "--folds", "2")[0] == 0
        rows = list(csv.DictReader(scores.read_text().splitlines()))
        assert sorted(int(row["id"]) for row in rows) == list(range(40))
        assert {(row["label"], round(float(row["top"]), 3)) for row in rows} == {("1", 1), ("0", 0.333)}

    def test_an_unknown_method_is_one_message(self, command):
        status, out, err = command("--methods", "top,forest")
        assert (status, out) == (2, "")
        assert "--methods" in err
        assert len(err.splitlines()) == 1
