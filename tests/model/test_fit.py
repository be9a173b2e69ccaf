import random

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from relmine.bags.jsonl import parse_bags
from relmine.contract.search import SearchOptions
from relmine.errors import CancelledError, InputError
from relmine.model.fit import fit_model
from relmine.model.trials import trial_splits
from relmine.progress import Progress
from tests.features.shop import customer, fans, odd_records, rings, shoppers

NEW = parse_bags(shoppers(600, seed=1, noise=0, first=1000))


def auroc(model, bags):
    return roc_auc_score(bags.labels, model.probabilities(bags))


@pytest.mark.parametrize("learner", ["logistic", "tree", "boosted"])
def test_each_learner_finds_the_expensive_books(fitted, learner):
    model = fitted(shoppers(200), learner)
    assert [one.learner for one in model.info.learners] == [learner]
    assert auroc(model, NEW) > 0.9
    assert (model.info.tree is not None) == (learner == "tree")


def test_the_default_blends_by_what_the_trials_show(shop_model):
    learners = shop_model.info.learners
    assert {one.learner for one in learners} == {"logistic", "tree", "boosted"}
    assert sum(one.weight for one in learners) == pytest.approx(1)
    assert min(learners, key=lambda one: one.log_loss).weight > 0
    assert auroc(shop_model, NEW) > 0.97


def test_a_sample_keeps_the_true_base_rate(fitted, monkeypatch):
    monkeypatch.setattr("relmine.model.fit.MOST_BAGS", 400)
    model = fitted(shoppers(1200, noise=0.15), "logistic")
    new = parse_bags(shoppers(1500, seed=1, noise=0.15))
    chances = model.probabilities(new)
    for side in chances < 0.5, chances >= 0.5:
        assert chances[side].mean() == pytest.approx(new.labels[side].mean(), abs=0.1)
    assert chances.mean() == pytest.approx(new.labels.mean(), abs=0.04)
    table = model.structures[0].table
    assert (table.tp + table.fn, table.fp + table.tn) == pytest.approx(
        (model.info.bags.positive, model.info.bags.negative), abs=1
    )


def test_identities_alone_can_carry_a_model(fitted):
    assert auroc(fitted(fans(300), "logistic"), parse_bags(fans(200, seed=1))) > 0.93


def test_labels_that_mean_nothing_give_a_model_that_says_so(fitted):
    records, rng = shoppers(200), random.Random(0)
    model = fitted([one | {"label": rng.randrange(2)} for one in records])
    assert model.info.validation.auroc < 0.62
    assert model.probabilities(NEW).std() < 0.12


@pytest.mark.parametrize("most_bags", [5000, 60])
def test_the_kernel_sees_shapes_that_no_small_structure_shows(fitted, monkeypatch, most_bags):
    monkeypatch.setattr("relmine.model.machine.MOST_BAGS", most_bags)
    model = fitted(rings(120), max_edges=1)
    assert max(model.info.learners, key=lambda one: one.weight).learner == "kernel"
    assert auroc(model, parse_bags(rings(60, seed=1))) > 0.95


def test_the_order_of_the_bags_changes_nothing(fitted):
    records = shoppers(60)
    one, other = (fitted(each).probabilities(NEW) for each in (records, records[::-1]))
    np.testing.assert_allclose(one, other, atol=1e-5)


def test_scoring_reads_no_label(shop_model):
    flipped = NEW.with_labels(1 - NEW.labels)
    np.testing.assert_array_equal(shop_model.probabilities(flipped), shop_model.probabilities(NEW))


def test_many_dated_bags_are_tested_on_what_was_known_before():
    records = [one | {"known_at": f"{int(one['as_of'][:4]) + 1}-04-30"} for one in fans(2000, dated=True)]
    splits = trial_splits(bags := parse_bags(records), 0)
    tested = np.concatenate([test for _, test in splits])
    assert sorted(tested) == list(range(800, 2000))
    assert all(bags.known_at[train].max() < bags.as_of[test].min() for train, test in splits)


@pytest.mark.parametrize(
    "records",
    [
        [customer(number, number % 2, []) for number in range(6)],
        [{"id": number, "label": number % 2, "graphs": []} for number in range(6)],
        [customer(n, n % 2, [{"price": (-1) ** n * 1e300}, {"price": n}]) for n in range(12)],
        odd_records(0, directed=False, rooted=False),
        odd_records(1, directed=True, rooted=True),
    ],
    ids=["all alike", "empty", "huge numbers", "odd", "odd and rooted"],
)
@pytest.mark.filterwarnings("error")
def test_awkward_bags_get_probabilities(fitted, records):
    chances = fitted(records, max_edges=1).probabilities(parse_bags(records))
    assert ((chances > 0) & (chances < 1)).all()


def test_too_few_of_a_class_is_refused(fitted):
    with pytest.raises(InputError, match="2 positive and 4 negative"):
        fitted(shoppers(6, noise=0))


def test_training_can_be_cancelled():
    (progress := Progress()).cancelled.set()
    with pytest.raises(CancelledError):
        fit_model(NEW, SearchOptions(), progress=progress)
