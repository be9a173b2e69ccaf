import csv

import duckdb
import numpy as np
import pytest

from relmine.bags.jsonl import parse_bags
from relmine.contract.model import FeaturesRequest
from relmine.errors import InputError, LimitError
from relmine.features.table import FeatureTable
from relmine.pipeline.context import Context
from relmine.pipeline.run import run
from tests.features.shop import customer, shoppers


def exported(records, path, **options):
    context = Context(bags=parse_bags(records))
    result = run(FeaturesRequest(format=path.suffix[1:], **options), context)
    path.write_bytes(context.artifacts[result.file])
    return result


@pytest.mark.parametrize("name", ["table.parquet", "table.csv"])
def test_the_file_holds_the_training_table(name, tmp_path, monkeypatch):
    monkeypatch.setattr("relmine.features.table._BATCH_BAGS", 16)
    records = [*shoppers(30), customer("new", None, [])]
    result = exported(records, path := tmp_path / name)
    features = FeatureTable.fit(bags := parse_bags(records))
    table = duckdb.sql(f"FROM '{path}'")
    assert table.columns == ["id", "label", *features.names]
    assert (result.bags, result.feature_count) == (31, len(features.names))
    rows = table.fetchall()
    assert [row[:2] for row in rows] == [(one["id"], one["label"]) for one in records]
    expected = features.transform(bags, training=True)
    assert [value is None for value in rows[-1][2:]] == np.isnan(expected[-1]).tolist()
    np.testing.assert_allclose(np.array([row[2:] for row in rows], float), expected)


def test_users_text_stays_text(tmp_path):
    purchases = [{'a", (SELECT 1) AS "b': 3, "=cmd": 1}]
    exported([customer(name, n % 2, purchases) for n, name in enumerate(["=1+1", "b"])], tmp_path / "t.csv")
    header, first, _ = csv.reader((tmp_path / "t.csv").read_text().splitlines())
    assert first[0] == "'=1+1"
    assert 'a", (SELECT 1) AS "b of Customer-[BOUGHT]->Product' in header
    assert not any(name.startswith("=") for name in header)


def test_a_job_refuses_a_table_that_it_cannot_hold(tmp_path, monkeypatch):
    monkeypatch.setattr("relmine.pipeline.features.MOST_CELLS_IN_A_JOB", 100)
    with pytest.raises(LimitError, match="relmine features"):
        exported(shoppers(30), tmp_path / "table.csv")


def test_no_chosen_bag_is_an_error(tmp_path):
    with pytest.raises(InputError, match="no unlabelled bags"):
        exported(shoppers(9), tmp_path / "table.csv", examples="unlabelled")
