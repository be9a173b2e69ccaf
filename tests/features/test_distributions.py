import numpy as np
import pytest
from scipy.stats import norm
from sklearn.metrics import roc_auc_score

from relmine.bags.jsonl import parse_bags
from relmine.features.distributions import SMOOTHING
from relmine.features.table import FeatureTable
from tests.features import reference
from tests.features.shop import customer, fans, shoppers

IDENTITY = "identity of Customer-[BOUGHT]->Product"
CLASSES = ("the negative class", "the positive class")


def columns(features, bags, **options):
    return dict(zip(features.names, features.transform(bags, **options).T, strict=True))


def products(record):
    return [node["name"] for node in record["graphs"][0]["nodes"][1:]]


def test_the_papers_four_documents():
    documents = {"P1": (0, "A"), "P2": (1, "BA"), "P3": (1, "BAC"), "P4": (0, "C")}
    bags = parse_bags(
        customer(name, label, [{"name": author} for author in authors])
        for name, (label, authors) in documents.items()
    )
    features = FeatureTable.fit(bags)
    (authors,) = features.categoricals
    assert authors.distribution(0, features.blocks) == {"A": 0.5, "B": 0, "C": 0.5}
    assert authors.distribution(1, features.blocks) == {"A": 0.4, "B": 0.4, "C": 0.2}
    cosines = columns(features, bags)[f"{IDENTITY}: cosine to the positive class"]
    assert cosines.round(3).tolist() == [0.667, 0.943, 0.962, 0.333]


@pytest.mark.parametrize("dated", [False, True])
def test_distances_agree_with_their_definitions(dated):
    records = fans(80, dated=dated)
    features = FeatureTable.fit(bags := parse_bags(records))
    computed, blocks = columns(features, bags, training=True), features.blocks.of(bags)
    for bag in range(20, 80, 3):
        if dated:
            visible = [one for one in records if one["as_of"] < records[bag]["as_of"]]
        else:
            visible = [one for one, block in zip(records, blocks, strict=True) if block != blocks[bag]]
        seen = [[name for one in visible if one["label"] == y for name in products(one)] for y in (0, 1)]
        own = reference.shares(products(records[bag]))
        for label, name in enumerate(CLASSES):
            theirs = reference.shares(seen[label])
            expected = {
                "cosine to": reference.cosine(own, theirs),
                "distance to": reference.euclidean(own, theirs),
                "log-likelihood under": reference.likelihood(own, seen, label, SMOOTHING),
            }
            for measure, value in expected.items():
                assert computed[f"{IDENTITY}: {measure} {name}"][bag] == pytest.approx(value)


def test_numbers_get_a_normal_distribution_for_each_class():
    records = shoppers(300)
    computed = columns(FeatureTable.fit(bags := parse_bags(records)), bags)
    prices = [[node["price"] for node in one["graphs"][0]["nodes"][1:]] for one in records]
    for label, name in enumerate(CLASSES):
        theirs = np.concatenate([prices[bag] for bag in np.flatnonzero(bags.labels == label)])
        subject, mean, deviation = "price of Customer-[BOUGHT]->Product", theirs.mean(), theirs.std()
        likelihoods = [norm.logpdf(own, mean, deviation).mean() for own in prices]
        distances = [np.hypot(np.mean(own) - mean, np.std(own) - deviation) for own in prices]
        np.testing.assert_allclose(
            computed[f"{subject}: log-likelihood under {name}"], likelihoods, atol=1e-3
        )
        np.testing.assert_allclose(computed[f"{subject}: distance to {name}"], distances, atol=1e-2)


@pytest.mark.parametrize("records", [fans(60), fans(60, dated=True), shoppers(60)])
def test_a_training_bag_never_sees_its_own_label(records):
    bags = parse_bags(records)
    before = FeatureTable.fit(bags).transform(bags, training=True)
    for bag in 5, 31, 44:
        flipped = bags.with_labels(np.where(np.arange(60) == bag, 1 - bags.labels, bags.labels))
        after = FeatureTable.fit(flipped).transform(flipped, training=True)
        np.testing.assert_allclose(after[bag], before[bag], atol=1e-9)
        assert not np.allclose(after, before, equal_nan=True)


def test_a_later_label_changes_no_earlier_bag():
    bags = parse_bags(fans(100, dated=True))
    flipped = bags.with_labels(np.append(bags.labels[:50], 1 - bags.labels[50:]))
    before, after = (FeatureTable.fit(one).transform(one) for one in (bags, flipped))
    # Bags 50 to 54 share a date, so none of them knows another's label.
    np.testing.assert_allclose(after[:55], before[:55])
    assert not np.allclose(after[55], before[55], equal_nan=True)


def test_a_label_is_hidden_until_it_is_known():
    records = fans(100, dated=True)
    records[10]["known_at"] = "2005-06-01"
    before = FeatureTable.fit(bags := parse_bags(records)).transform(bags)
    records[10]["label"] ^= 1
    after = FeatureTable.fit(bags := parse_bags(records)).transform(bags)
    np.testing.assert_allclose(after[:80], before[:80])
    assert not np.allclose(after[80], before[80], equal_nan=True)


@pytest.mark.parametrize(("informative", "low", "high"), [(True, 0.95, 1), (False, 0.42, 0.58)])
def test_identities_tell_the_label_only_when_they_should(informative, low, high):
    features = FeatureTable.fit(bags := parse_bags(fans(600, informative=informative)))
    contrast = f"{IDENTITY}: log-likelihood under the positive class less the negative"
    assert low <= roc_auc_score(bags.labels, columns(features, bags, training=True)[contrast]) <= high


def test_storage_grows_with_sightings_and_not_with_bags_times_values():
    records = [customer(n, n % 2, [{"name": f"Item {n + k}"} for k in range(2)]) for n in range(3000)]
    (identities,) = FeatureTable.fit(parse_bags(records)).categoricals
    assert len(identities.values) == 3001
    assert identities.keys.size <= 6000 and identities.running.size <= 2 * 6001
