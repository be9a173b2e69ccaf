import networkx as nx
import pytest

from relmine.bags.builder import from_networkx
from relmine.bags.files import read_bags
from relmine.bags.fingerprint import fingerprint
from relmine.errors import InputError
from tests.bags.samples import edge_list, values

HEAD = """<graphml xmlns="http://graphml.graphdrawing.org/xmlns">
<key id="c" for="graph" attr.name="class"/><key id="b" for="graph" attr.name="bag"/>
<key id="s" for="node" attr.name="size" attr.type="double"><default>1</default></key>
"""


def read(tmp_path, body, head=HEAD):
    (tmp_path / "b.graphml").write_text(f"{head}{body}</graphml>")
    return read_bags(tmp_path / "b.graphml")


@pytest.mark.parametrize("kind", [nx.MultiGraph, nx.MultiDiGraph])
def test_a_folder_that_networkx_wrote_equals_its_graphs(tmp_path, kind):
    graphs = []
    for number in range(3):
        graph = kind(label="yes" if number else "no", root=0, as_of=f"200{number}-01-01")
        graph.add_node(0, label="A", size=number, open=True)
        graph.add_node(1, label="B", name="Zoë", size=0.5)
        graph.add_edges_from([(0, 1, {"label": "x", "weight": 2}), (0, 1), (1, 1)])
        nx.write_graphml(graph, tmp_path / f"g{number}.graphml")
        graphs.append(graph)
    assert fingerprint(read_bags(tmp_path)) == fingerprint(from_networkx(graphs, ids=["g0", "g1", "g2"]))


def test_graphs_of_one_file_are_bags_or_join_the_bag_that_they_name(tmp_path):
    bags = read(
        tmp_path,
        """<graph id="one"><data key="c">1</data><data key="b">first</data><node id="a"/></graph>
        <graph id="two"><data key="c">0</data></graph>
        <graph id="three"><data key="b">first</data><node id="a"><data key="s">2.5</data></node></graph>""",
    )
    assert (bags.ids, bags.labels.tolist(), bags.bag_graphs.tolist()) == (["first", "two"], [1, 0], [0, 2, 3])
    assert values(bags.node_columns["size"]) == [(0, 1), (1, 2.5)]


def test_types_as_neo4j_exports_them_and_drawings_are_understood(tmp_path):
    bags = read(
        tmp_path,
        """<key id="y" for="node" yfiles.type="nodegraphics"/><graph id="G" edgedefault="directed">
        <edge source="n1" target="n0" label="ACTED_IN"/>
        <node id="n0" labels=":Movie"><data key="y"><shape><node>box</node></shape></data></node>
        <node id="n1"><data key="labels">:Person:Actor</data></node></graph>""",
    )
    assert bags.directed
    assert edge_list(bags) == [("Actor:Person", "ACTED_IN", "Movie")]
    assert list(bags.node_columns) == ["size"]


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ('<edge source="a" target="z"/>', "the edge is dangling: 'z'"),
        ('<node id="a"/>', "the node id 'a' is repeated"),
        ('<node id="b"><data key="s">NaN</data></node>', "'size' is 'NaN', not a finite number"),
        ('<edge source="a"/>', "the <edge> has no 'target'"),
        ('<node id="b"><graph/></node>', "no nested graphs"),
        ('<edge source="a" target="a"/><edge source="a" target="a" directed="true"/>', "mixes directed"),
        ("<node id=b/>", "this is not XML"),
        ("<deep>" * 100, "nested more than 64 deep"),
    ],
)
def test_a_bad_element_is_named_with_its_line(tmp_path, body, cause):
    with pytest.raises(InputError, match=f"b.graphml, line 5: .*{cause}"):
        read(tmp_path, f'<graph><node id="a"/>\n{body}\n</graph>')


def test_truncation_and_entities_are_refused(tmp_path):
    (tmp_path / "cut.graphml").write_text(HEAD + '<graph><node id="a"/>')
    with pytest.raises(InputError, match="line 4: the file is truncated"):
        read_bags(tmp_path / "cut.graphml")
    with pytest.raises(InputError, match="line 1: GraphML may not declare entities"):
        read(tmp_path, "<graph/>", '<!DOCTYPE g [<!ENTITY a "aa">]>' + HEAD)
