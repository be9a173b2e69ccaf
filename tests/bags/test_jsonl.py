import codecs
import json

import networkx as nx
import numpy as np
import pytest

from relmine.bags import jsonl
from relmine.bags.builder import from_networkx
from relmine.bags.files import read_bags, writer_for
from relmine.bags.fingerprint import fingerprint
from relmine.bags.jsonl import parse_bags
from relmine.errors import InputError, LimitError, NotFoundError
from tests.bags.samples import bag, edge_list, graph, odd_bags, odd_records, values, write_lines

GOOD = bag("a", 1, graph(["A", "B"], [(0, 1, "x")]))


def test_a_bag_is_read_as_written():
    film = {"id": "m", "label": "Movie", "runtime": 131, "tags": ["b", "a"], "colour": None}
    person = {"id": 40, "label": "Person", "name": "A. Person", "alive": True}
    edges = [{"source": 40, "target": "m", "label": "ACTED_IN", "billing": 2}] * 2
    edges.append({"source": 40, "target": 40, "label": "KNOWS"})
    line = {"directed": True, "nodes": [person, film], "edges": edges}
    bags = parse_bags([bag("tt01", 1, line, graph([]), root="m", as_of="2001-01-01T01:00+01:00")])
    assert (bags.ids, bags.directed, bags.roots.tolist()) == (["tt01"], True, [1, -1])
    assert bags.as_of[0] == np.datetime64("2001-01-01")
    assert edge_list(bags) == [("Person", "ACTED_IN", "Movie")] * 2 + [("Person", "KNOWS", "Person")]
    assert {name: values(column) for name, column in bags.node_columns.items()} == {
        "alive": [(0, "true")],
        "runtime": [(1, 131)],
        "tags": [(1, "b"), (1, "a")],
    }
    assert values(bags.edge_columns["billing"]) == [(0, 2), (1, 2)]
    assert bags.entity_names[bags.node_entities[0]] == "A. Person"


@pytest.mark.parametrize("name", ["bags.jsonl", "bags.jsonl.gz", "bags.npz"])
@pytest.mark.parametrize("directed", [True, False])
@pytest.mark.parametrize("rooted", [True, False])
def test_written_bags_read_back_the_same(tmp_path, name, directed, rooted):
    bags = odd_bags(1, directed=directed, rooted=rooted)
    with (tmp_path / name).open("wb") as file:
        writer_for(tmp_path / name)(bags, file)
    again = read_bags(tmp_path / name)
    assert fingerprint(again) == fingerprint(bags)
    assert (again.ids, again.schema.classes) == (bags.ids, ("ham", "spam"))
    assert edge_list(again) == edge_list(bags)
    assert {k: values(c) for k, c in again.node_columns.items()} == {
        k: values(c) for k, c in bags.node_columns.items()
    }
    assert again.entity_names == bags.entity_names


def test_networkx_reads_the_written_graphs(tmp_path):
    bags = odd_bags(2)
    with (tmp_path / "b.jsonl").open("wb") as file:
        jsonl.write_bags(bags, file)
    lines = map(json.loads, (tmp_path / "b.jsonl").read_text().splitlines())
    graphs = [nx.node_link_graph(one, edges="edges") for line in lines for one in line["graphs"]]
    assert [one.number_of_edges() for one in graphs] == np.diff(bags.graph_edges).tolist()


@pytest.mark.parametrize(
    "save",
    [
        lambda text: codecs.BOM_UTF8 + text.replace("\n", "\r\n\r\n").encode(),
        lambda text: text.rstrip().encode(),
        lambda text: text.replace('"edges"', '"links"').encode(),
        lambda text: json.dumps([json.loads(line) for line in text.splitlines()], indent=2).encode(),
    ],
    ids=["windows", "no last newline", "links", "array"],
)
def test_other_ways_to_save_give_the_same_bags(tmp_path, save):
    path = write_lines(tmp_path / "b.jsonl", odd_records(3))
    path.write_bytes(save(path.read_text()))
    assert fingerprint(read_bags(path)) == fingerprint(odd_bags(3))


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (json.dumps(GOOD), "the id 'a' is repeated (first at"),
        (json.dumps(bag("b", 0, graph(["A"], [(0, 5)]))), "edge 1 is dangling: its target 5"),
        (json.dumps(bag("b", 0, graph(["A", {"id": 0}]))), "the node id 0 is repeated"),
        (json.dumps(bag("b", 0, graph([{"size": float("nan")}]))), "NaN and Infinity are not JSON"),
        (json.dumps(bag("b", 0, graph([{"size": {"deep": 1}}]))), "'size' must be a number"),
        (json.dumps(bag("b", 0, graph(["A"])))[:-9], "truncated"),
        (json.dumps(bag("b", 0, graph("AB", [(0, 1)], directed=True))), "this bag is directed"),
        (json.dumps(bag("b", 0, graph("A"), root=0)), "this bag has a root"),
        (json.dumps(bag("b", 0, graph("A"), as_of="2020-01-01")), "this bag has an `as_of`"),
        (json.dumps(bag("b", 0, graph("A"), version=2)), "needs a newer relmine"),
        (json.dumps({"id": "b", "Label": 0, "graphs": []}), 'write "label", not "Label"'),
        (json.dumps({"id": "b", "label": 0}), '"graphs" must be there'),
        (json.dumps({"label": 0, "graphs": []}), 'needs an "id"'),
        ("7", "a bag must be an object"),
        ('{"id": ' + "[" * 100_000, "not JSON"),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_line_is_named_with_its_cause(tmp_path, line, cause):
    path = tmp_path / "bad.jsonl"
    path.write_text(f"{json.dumps(GOOD)}\n\n{line}\n")
    with pytest.raises(InputError) as error:
        read_bags(path)
    assert str(error.value).startswith(f"{path}, line 3: ")
    assert cause in str(error.value)


def test_numbers_and_words_in_one_attribute_are_refused_but_quoted_numbers_are_not():
    def read(second):
        return parse_bags([bag(1, 1, graph([{"size": 3}])), bag(2, 0, graph([{"size": second}]))])

    assert values(read("4.5").node_columns["size"]) == [(0, 3), (1, 4.5)]
    with pytest.raises(InputError, match=r"bags\[1\]: 'size' is 'big' here, but a number elsewhere"):
        read("big")


def test_a_date_that_could_be_read_two_ways_is_refused():
    with pytest.raises(InputError, match="write it as in 2024-01-31"):
        parse_bags([bag(1, 1, graph("A"), as_of="01/02/2024")])


def test_a_line_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(jsonl, "MAX_LINE_BYTES", 50)
    with pytest.raises(LimitError, match="line 1"):
        read_bags(write_lines(tmp_path / "b.jsonl", [GOOD]))


def test_files_that_hold_no_bags(tmp_path):
    with pytest.raises(NotFoundError, match="does not exist"):
        read_bags(tmp_path / "missing.jsonl")
    for name, cause in ("b.jsonl", "holds no bags"), ("b.pkl", "must end in"), ("b.zip", "truncated"):
        (tmp_path / name).touch()
        with pytest.raises(InputError, match=cause):
            read_bags(tmp_path / name)


@pytest.mark.parametrize(
    ("labels", "positive", "expected", "classes"),
    [
        ([1, -1, 1.0], None, [1, 0, 1], ("-1", "1")),
        ([True, False, None], None, [1, 0, -1], ("false", "true")),
        (["Yes", "no", " yes"], None, [1, 0, 1], ("no", "Yes")),
        (["ham", "spam", "ham"], None, [0, 1, 0], ("ham", "spam")),
        (["ham", "spam", "ham"], "HAM", [1, 0, 1], ("spam", "ham")),
        ([0, 1, 1], "0", [1, 0, 0], ("1", "0")),
        (["a", "b", "c"], "b", [0, 1, 0], ("not b", "b")),
    ],
)
def test_any_two_labels_work(labels, positive, expected, classes):
    bags = parse_bags([bag(number, label) for number, label in enumerate(labels)], positive)
    assert (bags.labels.tolist(), bags.schema.classes) == (expected, classes)


def test_a_third_label_or_an_unknown_positive_is_refused():
    three = [bag(number, label) for number, label in enumerate("aabc")]
    with pytest.raises(InputError, match=r"bags\[3\]: 'c' is a third label"):
        parse_bags(three)
    with pytest.raises(InputError, match="No bag has the label 'd'"):
        parse_bags(three, "d")


def test_networkx_graphs_keep_their_data():
    first = nx.MultiDiGraph(root=(0, 0), id="grid")
    first.add_node((0, 0), label="A", size=np.float32(2))
    first.add_node("far", label=6)
    first.add_edges_from([((0, 0), "far", {"label": "x"})] * 2)
    second = nx.DiGraph(root=5)
    second.add_node(5)
    bags = from_networkx([first, [second, second]], np.array([1, 0]))
    assert (bags.ids, bags.labels.tolist(), bags.roots.tolist()) == (["grid", 1], [1, 0], [0, 2, 3])
    assert edge_list(bags) == [("A", "x", "6")] * 2
    assert values(bags.node_columns["size"]) == [(0, 2)]
    with pytest.raises(InputError, match="2 bags, but 1 values"):
        from_networkx([first, second], [1])
