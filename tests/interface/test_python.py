import inspect
import os
import re
from pathlib import Path

import networkx as nx
import pytest

import relmine
from relmine.cli._options import SEARCH, SOURCE
from relmine.cli.mine import CONFIRMATION
from relmine.contract import keywords
from relmine.contract.evaluate import EvaluateRequest
from relmine.contract.mine import MineRequest
from relmine.contract.model import PredictRequest, TrainRequest


def shop(number):
    """Even customers bought two kettles or more."""
    graph = nx.DiGraph(id=f"c{number:02}", root="me", label=number % 2 == 0)
    graph.add_node("me", label="Customer", name=f"<b>Customer {number}")
    for item in range(1 + (number % 2 == 0 or number == 1)):
        graph.add_node(f"k{item}", label="Kettle", name=f"Kettle {item}")
        graph.add_edge("me", f"k{item}", label="BOUGHT")
    return graph


@pytest.fixture(scope="module")
def findings():
    return relmine.mine(map(shop, range(30)))


def test_the_example_in_the_docs_runs(tmp_path):
    (example,) = re.findall(
        r"```python\n(.*?)```", (Path(__file__).parents[2] / "docs/python.md").read_text(), re.S
    )
    exec(example, names := {})
    assert names["findings"].structures[0].significant
    assert names["evaluation"].methods["or"].auroc > 0.7
    ring, chain = sorted(names["scores"].predictions, key=lambda prediction: prediction.id)
    assert ring.probability > 0.5 > chain.probability
    names["model"].save(tmp_path / "rings.relmine")
    again = relmine.predict(tmp_path / "rings.relmine", [nx.cycle_graph(3)])
    assert again.predictions[0].probability == pytest.approx(ring.probability)
    assert all("<table" in names[name]._repr_html_() for name in ("evaluation", "model", "scores"))
    assert callable(relmine.evaluate)


def test_matches_come_in_pages_with_their_names(findings):
    first = findings.matches(1, limit=10)
    second = findings.matches(1, first.next, limit=10)
    assert (first.total, second.next) == (16, None)
    assert [match.id for match in first.items + second.items] == [f"c{n:02}" for n in [*range(0, 30, 2), 1]]
    (((customer,), kettles),) = first.items[0].parts
    assert (customer.name, [kettle.name for kettle in kettles]) == ("<b>Customer 0", ["Kettle 0", "Kettle 1"])
    assert [example.id for example in findings.structures[0].examples] == ["c00", "c02", "c04", "c06", "c08"]
    for bad in {"rank": 99}, {"cursor": "-1"}, {"limit": 0}:
        with pytest.raises(relmine.InputError):
            findings.matches(**bad)


def test_graphs_and_labels_may_be_keyed_by_id_and_nan_is_no_label():
    graphs = {f"shop {number}": shop(number) for number in range(12)}
    labels = {name: float("nan") if name == "shop 1" else 1 - int(name[5:]) % 2 for name in reversed(graphs)}
    wording = {"nodes": {"Ketle": {"noun": "pot"}}}
    result = relmine.mine(graphs, labels, test="none", wording=wording)
    assert dict(result.structures[0].table) == {"tp": 6, "fp": 0, "fn": 0, "tn": 5}
    assert result.structures[0].examples[0].id == "shop 0"
    assert [warning.code for warning in result.warnings] == ["unknown_name", "unlabelled_bags"]
    assert not relmine.mine(graphs, labels, test="none", exclude="Kettle").structures


def test_tables_load_and_a_task_is_mined(movie_settings, movie_folder, environment_of, monkeypatch):
    monkeypatch.setattr(os, "environ", environment_of(movie_settings))
    assert relmine.load_tables("imdb", movie_folder).method == "unchanged"
    findings = relmine.mine(task="oscars", top=1, max_parts=1, test="none", exclude=["Studio"])
    assert "AS id" in findings.structures[0].cypher and "Studio" not in str(findings.structures[0].parts)
    assert findings.matches(1, limit=1).items[0].name == findings.structures[0].examples[0].name


def test_findings_show_in_a_notebook_and_can_be_scored_again(findings):
    html = findings._repr_html_()
    assert "<svg" in html and "<b>Customer" not in html
    assert nx.node_link_graph(findings.structures[0].parts[0], edges="edges").number_of_edges() == 1
    again = relmine.mine(map(shop, range(30, 50)), structures=findings.structures[:1])
    assert dict(again.structures[0].table) == {"tp": 10, "fp": 0, "fn": 0, "tn": 10}


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        ([], {}, "Name one source"),
        ([shop(0)], {}, "not a single graph"),
        (["bags.jsonl"], {}, "Name a file as"),
        (
            [[shop(0), shop(1)]],
            {"max_edge": 2},
            "max_edge: no such name is known here; the nearest is max_edges",
        ),
        ([[shop(0), shop(0)]], {}, r"graphs\[1\]: the id 'c00' is repeated"),
        ([[nx.Graph(), nx.Graph()]], {}, "no bag with a label"),
    ],
)
def test_mistakes_are_explained(arguments, options, message):
    with pytest.raises(relmine.InputError, match=message):
        relmine.mine(*arguments, **options)


@pytest.mark.parametrize(
    ("names", "model"),
    [
        (keywords.MineKeywords.__annotations__, MineRequest),
        (keywords.EvaluateKeywords.__annotations__, EvaluateRequest),
        (keywords.TrainKeywords.__annotations__, TrainRequest),
        ([*keywords.PredictKeywords.__annotations__, "model"], PredictRequest),
        ([*SOURCE, *SEARCH, *CONFIRMATION, "structures"], MineRequest),
    ],
)
def test_keywords_and_options_are_the_fields_of_their_request(names, model):
    assert {*names, "kind"} == set(model.model_fields)


@pytest.mark.parametrize("name", ["mine", "evaluate", "train", "predict"])
def test_a_notebook_can_show_the_signature(name):
    assert "graphs: Graphs | None = None" in str(inspect.signature(getattr(relmine, name)))
