import io

import networkx as nx

from relmine.bags.builder import from_networkx
from relmine.bags.doubts import doubts
from relmine.bags.jsonl import parse_bags, read_jsonl, write_bags
from relmine.bags.labels import with_positive
from tests.bags.samples import bag, graph, values


def codes(bags):
    return [notice.code for notice in doubts(bags)]


def test_a_guessed_positive_class_stays_in_doubt_until_it_is_named():
    records = [bag(n, label, graph("A")) for n, label in enumerate(["spam", "ham", "ham"])]
    write_bags(parse_bags(records), file := io.BytesIO())
    written = read_jsonl(io.BytesIO(file.getvalue()), "written")
    assert codes(written) == ["positive_assumed"]
    assert codes(with_positive(written, "spam")) == codes(parse_bags(records, positive="ham")) == []
    assert codes(parse_bags([bag(0, 1, graph("A"), schema={"classes": ["small", "big"]})])) == []


def test_spellings_that_differ_only_in_case_are_kept_apart_and_named():
    nodes = [{"label": "Shop", "kind": "Toys."}, {"label": "shop", "kind": "toys"}]
    (notice,) = doubts(parse_bags([bag(0, 1, graph(nodes))]))
    assert "node types 'Shop' and 'shop'" in notice.message and "'kind' 'Toys.' and 'toys'" in notice.message


def test_a_type_under_another_name_is_pointed_out():
    molecule = nx.Graph([(0, 1, {"source": "x-ray"})])
    nx.set_node_attributes(molecule, "C", "element")
    bags = from_networkx([molecule], [1])
    (notice,) = doubts(bags)
    assert notice.code == "untyped_nodes" and "'element'" in notice.message
    assert values(bags.edge_columns["source"]) == [(0, "x-ray")]


def test_numbers_in_quotes_stay_text_and_are_pointed_out():
    bags = parse_bags([bag(n, n % 2, graph([{"label": "A", "zip": f"0{n}"}])) for n in range(5)])
    assert codes(bags) == ["numbers_as_text"] and bags.node_columns["zip"].categories[0] == "00"
