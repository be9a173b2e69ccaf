"""The learners' own arithmetic, against the libraries and against definitions."""

from collections import Counter

import numpy as np
import pytest
from scipy.special import expit
from scipy.stats import chi2_contingency

from relmine.bags.jsonl import parse_bags
from relmine.model.calibration import Calibrator, matching_intercept
from relmine.model.learning import Examples
from relmine.model.likeness import Instances, Shapes
from relmine.model.linear import LogisticTrainer
from relmine.model.trees import LEAST_CHI2, BoostedTrainer, TreeTrainer
from relmine.progress import Progress
from tests.features.shop import odd_records


def examples(seed, size=300, missing=3):
    rng = np.random.default_rng(seed)
    table = rng.normal(size=(size, 8)).round(1).astype(np.float32)
    labels = (rng.random(size) < expit(2 * table[:, 1] - 3 * (table[:, 4] > 0.3))).astype(np.int8)
    table[:, :missing][rng.random((size, missing)) < 0.2] = np.nan
    return Examples(np.arange(size), table, labels)


@pytest.mark.parametrize("boosted", [True, False])
def test_a_saved_scorer_agrees_with_its_trial_and_its_effects_add_up(boosted, monkeypatch):
    monkeypatch.setattr("relmine.model.trees.MOST_COLUMNS", 5)
    trainer = BoostedTrainer(300, 0, 1, Progress()) if boosted else LogisticTrainer()
    # The test bags also miss values that no training bag missed.
    train, test = examples(0), examples(1, size=700, missing=8)
    scorer = trainer.fit(train, 2)
    scores = scorer.scores(test.table)
    np.testing.assert_allclose(scores, trainer.trials(train, test)[2], atol=1e-5)
    assert np.ptp(scores - scorer.effects(test.table).sum(axis=1)) < 1e-5


def test_the_tree_splits_where_chi_squared_is_highest():
    train = examples(0, missing=0)
    train = Examples(train.positions, train.table.round(), train.labels)

    def score(column, cut):
        table = np.bincount(2 * (train.table[:, column] > cut) + train.labels, minlength=4).reshape(2, 2)
        return chi2_contingency(table, correction=False).statistic

    best = max(score(column, cut) for column in range(8) for cut in np.unique(train.table[:, column])[:-1])
    trees = [TreeTrainer(8, 0, 1, Progress()).fit(train, number) for number in (len(LEAST_CHI2) - 1, 0)]
    assert score(trees[0].columns[0], trees[0].thresholds[0]) == pytest.approx(best)
    assert len(trees[1].values) < len(trees[0].values)


def test_copies_of_a_column_share_its_emphasis():
    train = examples(0, missing=0)
    crowded = Examples(train.positions, train.table[:, [1, *[4] * 20]], train.labels)
    shares = crowded.emphasis[1:].sum() / crowded.emphasis[0]
    assert shares == pytest.approx(train.emphasis[4] / train.emphasis[1], rel=0.1)


def test_a_blend_recovers_true_log_odds_and_drops_noise():
    rng = np.random.default_rng(0)
    first, second, noise = rng.normal(size=(3, 20_000))
    labels = (rng.random(20_000) < expit(first + second - 1)).astype(np.int8)
    weights = np.ones(len(labels))
    shares, slopes, intercept = Calibrator(labels, weights).blend(np.array([10 * first, second, noise]))
    np.testing.assert_allclose([10 * slopes[0], *slopes[1:], intercept], [1, 1, 0, -1], atol=0.06)
    assert shares[2] == 0
    assert matching_intercept(first + second, labels, weights) == pytest.approx(-1, abs=0.05)


def neighbourhoods(record, depth):
    found = Counter()
    for graph in record["graphs"]:
        colours = [node["label"] for node in graph["nodes"]]
        found.update(colours)
        for _ in range(depth):
            around = [[] for _ in colours]
            for edge in graph["edges"]:
                around[edge["source"]].append((edge["label"], False, colours[edge["target"]]))
                around[edge["target"]].append((edge["label"], graph["directed"], colours[edge["source"]]))
            colours = [repr((own, sorted(others))) for own, others in zip(colours, around, strict=True)]
            found.update(colours)
    return found


@pytest.mark.parametrize("directed", [True, False])
def test_shapes_are_the_share_of_common_neighbourhoods(directed):
    kept, new = (odd_records(seed, directed, rooted=False, count=12) for seed in (0, 1))
    for graph in (graph for record in kept + new for graph in record["graphs"]):
        for element in graph["nodes"] + graph["edges"]:
            element.pop("colour", None), element.pop("tags", None)
    for shapes in list(Shapes.candidates(parse_bags(kept)))[:3]:
        ours, theirs = ([neighbourhoods(one, shapes.depth) for one in side] for side in (new, kept))
        expected = [[(a & b).total() / max((a | b).total(), 1) for b in theirs] for a in ours]
        np.testing.assert_allclose(shapes.to(parse_bags(new)), expected, atol=1e-6)


def test_instances_are_a_normalised_sum_of_gaussians():
    rng = np.random.default_rng(0)
    points = [rng.normal(size=(rng.integers(1, 5), 2)) for _ in range(10)]
    bags = parse_bags(
        {"id": n, "label": n % 2, "graphs": [{"nodes": [{"id": 0, "x": x, "y": y}]} for x, y in own.tolist()]}
        for n, own in enumerate(points)
    )
    for kernel in Instances.candidates(bags):
        scaled = [own / kernel.scales * kernel.sharpness**0.5 for own in points]
        sums = np.array([[np.exp(-((a[:, None] - b) ** 2).sum(2)).sum() for b in scaled] for a in scaled])
        expected = sums / np.sqrt(np.outer(sums.diagonal(), sums.diagonal()))
        np.testing.assert_allclose(kernel.to(bags), expected, atol=1e-4)
