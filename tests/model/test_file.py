import gzip
import pickle

import numpy as np
import orjson
import pytest

from relmine.bags.jsonl import parse_bags
from relmine.errors import InputError, LimitError
from relmine.model.file import dump_model, load_model
from relmine.model.reasons import predictions
from relmine.progress import Progress
from tests.features.shop import customer, fans, rings


def measured(count):
    graphs = (
        [{"nodes": [{"id": 0, "x": n % 2 + n / 100 + step}]} for step in (0, 0.1)] for n in range(count)
    )
    return [{"id": n, "label": n % 2, "graphs": own} for n, own in enumerate(graphs)]


def priced(count):
    return [customer(n, n % 2, [{"name": f"Item {n % 4}", "price": n % 2 * 9 + n % 5}]) for n in range(count)]


@pytest.fixture(
    scope="module",
    params=[
        (fans(60, dated=True), "logistic"),
        (priced(40), "boosted"),
        (rings(20), "kernel"),
        (measured(20), "kernel"),
    ],
    ids=["logistic", "boosted", "shapes", "instances"],
)
def saved(request, fitted):
    records, learner = request.param
    model = fitted(records, learner, max_edges=1)
    assert model.members
    return model, parse_bags(records[-4:])


def document_of(model):
    return orjson.loads(gzip.decompress(dump_model(model)))


def loaded(document):
    return load_model(gzip.compress(orjson.dumps(document), 1))


def arrays_in(value):
    if isinstance(value, dict) and "dtype" in value:
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from arrays_in(item)


def test_a_loaded_model_predicts_as_the_saved_one_did(saved):
    model, bags = saved
    again = load_model(dump_model(model))
    assert again.info == model.info
    assert list(predictions(again, bags, 3, Progress())) == list(predictions(model, bags, 3, Progress()))


def test_a_damaged_array_is_refused_or_harmless(saved):
    model, bags = saved
    document, refused = document_of(model), 0
    for array in arrays_in(document):
        whole = dict(array)
        array.update(shape=[0], data="")
        try:
            again = loaded(document)
        except InputError:
            refused += 1
        else:
            assert np.isfinite([one.probability for one in predictions(again, bags, 1, Progress())]).all()
        array.update(whole)
    assert refused >= 3


def test_an_array_of_objects_is_refused(shop_model):
    document = document_of(shop_model)
    next(arrays_in(document))["dtype"] = "|O"
    with pytest.raises(InputError, match="damaged"):
        loaded(document)


def test_a_newer_format_asks_for_a_newer_release(shop_model):
    with pytest.raises(InputError, match=r"version 2 .* newer relmine"):
        loaded(document_of(shop_model) | {"version": 2})


def test_other_files_are_refused_and_nothing_is_unpickled(shop_model, tmp_path):
    class Touch:
        def __reduce__(self):
            return (tmp_path / "ran").touch, ()

    pickled = pickle.dumps(Touch())
    for data in (
        b"",
        b"{}",
        pickled,
        gzip.compress(pickled),
        gzip.compress(b"[]"),
        dump_model(shop_model)[:-20],
    ):
        with pytest.raises(InputError, match="not a relmine model"):
            load_model(data)
    assert not (tmp_path / "ran").exists()


def test_a_file_that_unpacks_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr("relmine.model.file.MOST_BYTES", 2**20)
    with pytest.raises(LimitError, match="1 MB"):
        load_model(gzip.compress(bytes(2**21)))
