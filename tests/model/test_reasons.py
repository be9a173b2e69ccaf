import numpy as np
import pytest

from relmine.bags.jsonl import parse_bags
from relmine.degree.match import match_degrees
from relmine.model.reasons import brief_predictions, predictions
from relmine.model.trained import effects
from relmine.progress import Progress
from relmine.search.matching import Matcher
from tests.features.shop import customer, fans, odd_records, rings, shoppers


def explained(model, records, most=3):
    return list(predictions(model, parse_bags(records), most, Progress()))


def assert_reasons_are_true(model, records):
    bags, structures = parse_bags(records), [one.structure for one in model.structures]
    numbers = {one.description: number for number, one in enumerate(model.structures)}
    covers, degrees = Matcher(bags).covers(structures), match_degrees(structures, bags)
    told = [(bag, reason) for bag, one in enumerate(explained(model, records)) for reason in one.reasons]
    assert {reason.matched for _, reason in told} == {True, False}
    for bag, reason in told:
        assert reason.matched == covers[numbers[reason.description], bag] == (not reason.missing)
        assert reason.degree == pytest.approx(degrees[numbers[reason.description], bag])


def test_reasons_are_true_of_their_bags(shop_model):
    assert_reasons_are_true(shop_model, shoppers(30, seed=2))


def test_reasons_are_true_of_bags_of_several_graphs(fitted):
    records = odd_records(0, directed=True, rooted=False, count=40)
    assert_reasons_are_true(fitted(records, "logistic", max_edges=1), records)


def test_a_match_names_the_objects_that_make_it(fitted):
    def bought(number, label):
        wanted = [{"name": f"Atlas {number}", "type": "book"}] * label
        return customer(number, label, [{"name": f"Song {number}", "type": "disc"}, *wanted])

    model = fitted([bought(number, number % 2) for number in range(30)], "logistic", counts=False)
    keen, other = explained(model, [bought(100, 1), bought(101, 0)])
    assert keen.name == "Customer 100" and keen.probability > 0.8 > 0.2 > other.probability
    assert "Atlas 100" in [node.name for node in keen.reasons[0].nodes]
    assert not any("Atlas" in node.name for reason in other.reasons for node in reason.nodes)


def test_a_factor_names_the_identities_that_lean_its_way(fitted):
    model = fitted(fans(300), "logistic")
    (one,) = explained(model, [customer("a", None, [{"name": f"Item {n}"} for n in (190, 5, 180, 170)])])
    factor = next(factor for factor in one.factors if factor.feature.startswith("identity"))
    assert factor.effect > 0
    assert {node.name for node in factor.nodes} == {"Item 190", "Item 180", "Item 170"}


def test_the_kernel_names_training_bags_of_the_class_that_it_leans_to(fitted):
    for one in explained(fitted(rings(40), "kernel"), rings(4, seed=1)):
        (factor,) = one.factors
        assert (factor.effect > 0) == one.label and 0 < factor.value <= 1
        assert {int(node.name) % 2 for node in factor.nodes} == {one.label}


def test_effects_account_for_every_difference_in_log_odds(shop_model):
    inputs = shop_model.inputs(parse_bags(shoppers(20, seed=3)))
    chances = shop_model.chances(inputs)
    unexplained = np.log(chances / (1 - chances)) - effects(shop_model.members, inputs.table).sum(axis=1)
    assert np.ptp(unexplained) < 1e-4


def test_a_prediction_does_not_depend_on_its_company(shop_model, monkeypatch):
    monkeypatch.setattr("relmine.model.reasons._BATCH_BAGS", 2)
    records = shoppers(21, seed=4)
    together = explained(shop_model, records)
    brief = list(brief_predictions(shop_model, parse_bags(records), 3, Progress()))
    for bag in 0, 7, 20:
        (alone,) = explained(shop_model, [records[bag]])
        assert together[bag].reasons == alone.reasons
        assert [together[bag].probability, brief[bag].probability] == pytest.approx(
            [alone.probability] * 2, 1e-4
        )
        matches = [reason.description for reason in alone.reasons if reason.matched]
        assert [reason.description for reason in brief[bag].reasons] == matches
