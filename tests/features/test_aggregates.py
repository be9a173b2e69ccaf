import numpy as np
import pytest

from relmine.bags.jsonl import parse_bags
from relmine.features.aggregates import SUMMARIES, Aggregate, Aggregator
from relmine.features.names import aggregate_name
from relmine.features.paths import Attribute, Filter, Step, TypedPath, Walker
from relmine.features.table import FeatureTable
from relmine.structures import Condition
from tests.features import reference
from tests.features.shop import customer, odd_bags, odd_records, shoppers

BOUGHT = TypedPath(True, "Customer", (Step("BOUGHT", "out", "Product"),))
PRICE = Attribute("price")
BOOK, DEAR = Filter(Condition("type", "=", "book")), Filter(Condition("price", ">=", 20.0))


@pytest.mark.parametrize("rooted", [True, False])
@pytest.mark.parametrize("directed", [True, False])
@pytest.mark.parametrize("seed", range(2))
def test_every_aggregate_agrees_with_its_definition(seed, directed, rooted):
    offered = FeatureTable.fit(odd_bags(seed, directed, rooted), 10**6).aggregates
    assert {one.function for one in offered} >= {*SUMMARIES, "mode"} - {"value", "parents", "most"}
    aggregates = offered[:: len(offered) // 300]
    # Other bags, whose types and values are numbered differently.
    records = odd_records(seed + 100, directed, rooted, count=12)
    computed = Aggregator(aggregates).compute(Walker(parse_bags(records)))
    for column, one in zip(computed.T, aggregates, strict=True):
        expected = [reference.aggregate(record, one) for record in records]
        np.testing.assert_allclose(column, expected, atol=1e-12, err_msg=aggregate_name(one))


def test_the_papers_expensive_books():
    purchases = [("book", 30), ("book", 50), ("book", 10), ("disc", 25)]
    bags = parse_bags(
        [
            customer("a", 1, [{"type": kind, "price": price} for kind, price in purchases]),
            customer("b", 0, []),
        ]
    )
    path = "Customer-[BOUGHT]->Product"
    expected = {
        Aggregate("exists", BOUGHT): (f"has {path}", 1, 0),
        Aggregate("count", BOUGHT, (BOOK,)): (f"count of {path} where type = book", 3, 0),
        Aggregate("sum", BOUGHT, (), PRICE): (f"sum price of {path}", 115, 0),
        Aggregate("min", BOUGHT, (), PRICE): (f"min price of {path}", 10, np.nan),
        Aggregate("mean", BOUGHT, (BOOK,), PRICE): (f"mean price of {path} where type = book", 30, np.nan),
        Aggregate("share", BOUGHT, (BOOK, DEAR)): (
            f"share of {path} where type = book and price >= 20",
            0.5,
            np.nan,
        ),
        Aggregate("mode", BOUGHT, (), Attribute("type"), "book"): (f"commonest type is book in {path}", 1, 0),
    }
    computed = Aggregator(list(expected)).compute(Walker(bags))
    for column, (one, (name, *values)) in zip(computed.T, expected.items(), strict=True):
        assert aggregate_name(one) == name
        np.testing.assert_array_equal(column, values)


def test_the_share_of_expensive_books_is_offered():
    names = FeatureTable.fit(parse_bags(shoppers(100))).names
    assert any(name.startswith("share of") and "type = book and price" in name for name in names)
    assert len(set(names)) == len(names)


def test_labels_do_not_choose_the_aggregates():
    bags = parse_bags(shoppers(60))
    other = bags.with_labels(np.random.default_rng(0).permutation(bags.labels))
    assert FeatureTable.fit(bags, 40).aggregates == FeatureTable.fit(other, 40).aggregates


def test_a_bag_has_the_same_features_alone_and_in_batches(monkeypatch):
    bags = parse_bags(shoppers(40))
    features = FeatureTable.fit(bags)
    whole = features.transform(bags)
    np.testing.assert_allclose(features.transform(parse_bags(shoppers(1))), whole[:1])
    monkeypatch.setattr("relmine.features.table._BATCH_BAGS", 7)
    np.testing.assert_allclose(features.transform(bags), whole)


def test_a_list_of_numbers_counts_as_its_mean():
    bags = parse_bags([customer("a", 1, [{"price": [1, 2, 6]}, {}, {"price": 10}])])
    assert Aggregator([Aggregate("sum", BOUGHT, (), PRICE)]).compute(Walker(bags)).tolist() == [[13]]
