import csv
import io
import json

import networkx as nx
import pytest

from relmine.report.exports import csv_text, findings_csv, findings_graphml
from tests.report.results import AWKWARD, mined


def rows(text):
    return list(csv.DictReader(io.StringIO(text, newline="")))


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1+2", "@SUM(A1)", "  =1", "\t1", "\r1", "\uff1d1+1"])
def test_text_that_a_spreadsheet_would_run_is_quoted(text):
    assert rows(csv_text([text], [[text]])) == [{f"'{text}": f"'{text}"}]


@pytest.mark.parametrize("text", ["Amélie", 'a "b", c', "two\nlines", "1+1=2", "a,=1+1"])
def test_other_text_comes_back_unchanged(text):
    assert rows(csv_text(["name"], [[text]])) == [{"name": text}]


def test_numbers_stay_numbers():
    assert csv_text("abcd", [[-1, -0.5, None, True]]) == "a,b,c,d\r\n-1,-0.5,,true\r\n"


def test_csv_has_each_finding_with_its_figures():
    result = mined(AWKWARD)
    first, second = rows(findings_csv(result))
    assert first["description"] == f"'{result.structures[0].description}"
    assert json.loads(first["parts"]) == result.structures[0].parts
    figures = {"chi2": "87.25", "tp": "30", "tn": "230", "holdout_tp": "8", "holdout_lift_high": "4.75"}
    assert {name: first[name] for name in figures} == figures
    assert (first["significant"], second["significant"]) == ("true", "false")
    assert [name for name, cell in first.items() if not cell] == ["log_density"]


@pytest.mark.parametrize("text", [AWKWARD, "顧客"])
def test_graphml_holds_each_part_as_a_component(text):
    graph = nx.parse_graphml(findings_graphml(mined(text)))
    assert nx.number_weakly_connected_components(graph) == 2
    root, counted = graph.nodes["s2p1n0"], graph.nodes["s2p1n1"]
    assert (root["label"], root["root"], root["rank"]) == ("Shop", True, 2)
    assert (counted["label"], counted["at_least"]) == (text, 2)
    assert counted["conditions"] == f"{text} = {json.dumps(text, ensure_ascii=False)} AND size >= 3"
    assert graph.edges["s2p1n1", "s2p1n0"]["label"] == text


def test_graphml_replaces_what_xml_cannot_hold():
    graph = nx.parse_graphml(findings_graphml(mined("a\x01b")))
    assert graph.nodes["s1p1n1"]["label"] == "a\ufffdb"


def test_no_findings_make_empty_files():
    result = mined("Widget", structures=[])
    assert findings_csv(result).count("\n") == 1
    assert not nx.parse_graphml(findings_graphml(result))
