import pytest

from relmine.bags.jsonl import parse_bags
from relmine.contract.search import SearchOptions
from relmine.model.fit import fit_model
from tests.features.shop import shoppers


@pytest.fixture(scope="session")
def fitted():
    def fit(records, learner="auto", **options):
        return fit_model(parse_bags(records), SearchOptions(threads=1, **options), learner=learner)

    return fit


@pytest.fixture(scope="session")
def shop_model(fitted):
    return fitted(shoppers(300))
