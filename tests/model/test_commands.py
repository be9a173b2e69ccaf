"""`train`, `predict` and `features`, as a user runs them."""

import csv
import json

import duckdb
import pytest
from typer.testing import CliRunner

from relmine.cli import build_app
from relmine.errors import InputError, NotFoundError
from tests.bags.samples import bag, graph, write_lines
from tests.features.shop import customer, shoppers


def relmine(*arguments):
    return CliRunner().invoke(build_app(), list(map(str, arguments)), catch_exceptions=False).stdout


def as_json(*arguments):
    return json.loads(relmine(*arguments, "--json"))


def codes(result):
    return [warning["code"] for warning in result["warnings"]]


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shop")
    bags = write_lines(folder / "train.jsonl", shoppers(90))
    text = relmine("train", "--bags", bags, "--learner", "tree", "--out", folder / "model", "--name", "shop")
    assert "all bags => " in text
    new = [one | {"label": None} if n % 2 else one for n, one in enumerate(shoppers(12, seed=1, first=100))]
    write_lines(folder / "new.jsonl", new)
    return folder


def test_the_csv_has_every_bag_with_the_likeliest_first(shop, tmp_path):
    result = as_json(
        "predict", shop / "model", "--bags", shop / "new.jsonl", "--limit", 2, "--csv", tmp_path / "p"
    )
    rows = list(csv.DictReader((tmp_path / "p").read_text().splitlines()))
    assert (result["scored"], len(rows), codes(result)) == (12, 12, ["predictions_cut"])
    assert [one["id"] for one in result["predictions"]] == [row["id"] for row in rows[:2]]
    chances = [float(row["probability"]) for row in rows]
    assert chances == sorted(chances, reverse=True) and chances[0] > 0.5 > chances[-1]
    assert "Item " in rows[0]["reasons"] and rows[-1]["reasons"].startswith("matches ")


def test_a_stored_model_scores_chosen_bags(shop):
    scoring = "predict", "shop", "--bags", shop / "new.jsonl"
    by_id = as_json(*scoring, "--id", "c105", "--id", "c100")["predictions"]
    assert [one["id"] for one in by_id] == ["c105", "c100"]
    assert {one["label"] for one in as_json(*scoring, "--examples", "unlabelled")["predictions"]} == {None}
    assert "Customer c105" in relmine(*scoring, "--id", "c105")
    with pytest.raises(NotFoundError, match="'c1'"):
        relmine(*scoring, "--id", "c1")


def test_bags_of_another_kind_are_refused_or_warned_of(shop, tmp_path):
    def scored(record):
        return as_json("predict", shop / "model", "--bags", write_lines(tmp_path / "odd.jsonl", [record]))

    with pytest.raises(InputError, match="have a root"):
        scored(bag(1, None, graph(["Customer"])))
    with pytest.raises(InputError, match="numbers in 'price'"):
        scored(customer(1, None, [{"price": "dear"}]))
    assert codes(scored(customer(1, None, [{"type": "book", "Price": 3}]))) == [
        "unknown_names",
        "missing_attributes",
    ]


def test_a_missing_model_or_source_is_named(shop):
    with pytest.raises(NotFoundError, match="named 'nothing'"):
        relmine("predict", "nothing", "--bags", shop / "new.jsonl")
    with pytest.raises(InputError, match="needs the bags"):
        relmine("predict", shop / "model")
    with pytest.raises(InputError, match="--out"):
        relmine("train", "--bags", shop / "train.jsonl")


def test_a_models_features_include_its_structures(shop, tmp_path):
    relmine(
        "features", "--model", shop / "model", "--bags", shop / "new.jsonl", "--out", tmp_path / "f.parquet"
    )
    table = duckdb.read_parquet(str(tmp_path / "f.parquet"))
    assert len(table) == 12 and table.columns[-1].startswith("a customer")


def test_a_task_trains_on_the_past_and_scores_later_films(
    movie_settings, environment_of, monkeypatch, tmp_path
):
    for name, value in environment_of(movie_settings).items():
        monkeypatch.setenv(name, value)
    model = tmp_path / "model"
    years = "--param", "first_year=1980"
    trained = as_json("train", "--task", "opening-weekend", *years, "--learner", "logistic", "--out", model)
    assert trained["model"]["validation"]["auroc"] > 0.65
    unlabelled = as_json("predict", model, "--limit", 5)
    assert {one["label"] for one in unlabelled["predictions"]} == {None} and "task_changed" not in codes(
        unlabelled
    )
    of_training_years = as_json("predict", model, *years, "--examples", "unlabelled", "--limit", 1)
    assert unlabelled["scored"] > of_training_years["scored"]
    best = unlabelled["predictions"][0]
    (alone,) = as_json("predict", model, "--id", best["id"])["predictions"]
    assert alone["probability"] == pytest.approx(best["probability"], abs=1e-5)
    assert alone["name"] and {node["type"] for one in alone["reasons"] for node in one["nodes"]} & {
        "Studio",
        "Person",
    }
    assert "task_changed" in codes(as_json("predict", model, "--task", "oscars", "--id", best["id"]))
