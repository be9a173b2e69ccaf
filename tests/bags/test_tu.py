import shutil

import pytest

from relmine.bags.files import read_bags
from relmine.bags.fingerprint import fingerprint
from relmine.errors import InputError, LimitError
from tests.bags.samples import edge_list, values

FILES = {
    "A": "1, 2\n2, 1\n3, 3\n3, 4\n4, 3\n",
    "graph_indicator": "1\n1\n3\n3\n",
    "graph_labels": "1\n-1\n-1\n",
    "node_labels": "0\n1\n0\n0\n",
    "edge_labels": "5\n5\n6\n5\n5\n",
    "node_attributes": "0.5, 1\n1.5, 2\n2.5, 3\n3.5, 4\n",
}


def write_tu(parent, save=str, **changes):
    folder = parent / "SET"
    folder.mkdir(parents=True)
    for name, text in (FILES | changes).items():
        if text is not None:
            (folder / f"SET_{name}.txt").write_bytes(save(text).encode())
    return folder


def test_edges_listed_both_ways_are_undirected_and_a_gap_is_an_empty_graph(tmp_path):
    bags = read_bags(write_tu(tmp_path))
    assert (bags.ids, bags.labels.tolist(), bags.directed) == ([1, 2, 3], [1, 0, 0], False)
    assert bags.graph_nodes.tolist() == [0, 2, 2, 4]
    assert edge_list(bags) == [("0", "5", "1"), ("0", "6", "0"), ("0", "5", "0")]
    assert values(bags.node_columns["attribute_1"]) == [(0, 0.5), (1, 1.5), (2, 2.5), (3, 3.5)]


def test_edges_listed_one_way_are_directed(tmp_path):
    bags = read_bags(write_tu(tmp_path, A="2,1\n3,4\n", edge_labels=None))
    assert bags.directed
    assert edge_list(bags) == [("1", "", "0"), ("0", "", "0")]


def test_windows_files_and_a_zip_give_the_same_bags(tmp_path):
    clean = fingerprint(read_bags(write_tu(tmp_path / "clean")))
    saved = write_tu(tmp_path, lambda text: "\ufeff" + text.replace(", ", ";").replace("\n", "\r\n") + "\r\n")
    assert fingerprint(read_bags(saved)) == clean
    archive = shutil.make_archive(tmp_path / "set", "zip", tmp_path, "SET")
    assert fingerprint(read_bags(archive)) == clean
    with pytest.raises(LimitError, match="unpacks to over"):
        read_bags(archive, most_unzipped_bytes=20)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"A": "1, 2\n2, 9\n"}, "SET_A.txt, line 2: the edge is dangling"),
        ({"A": "1, 2\n\n2, 3\n"}, "SET_A.txt, line 3: the edge joins two different graphs"),
        ({"A": "1, 2\n2,"}, "SET_A.txt, line 2: expected 2 values and found 1"),
        ({"node_labels": "0\n1\n"}, "SET_node_labels.txt, line 2: the file ends here"),
        ({"graph_labels": "1\n"}, "SET_graph_indicator.txt, line 3: this graph has no label"),
        ({"graph_labels": "1\nnan\n0\n"}, "SET_graph_labels.txt, line 2: the label is nan"),
        ({"node_attributes": "1\n2\nnan\n4\n"}, "SET_node_attributes.txt, line 3: a value is NaN"),
        ({"graph_indicator": None}, "SET_graph_indicator.txt does not exist"),
    ],
)
def test_a_bad_file_is_named_with_its_line(tmp_path, changes, message):
    with pytest.raises(InputError, match=message):
        read_bags(write_tu(tmp_path, **changes))


@pytest.mark.parametrize("lines", [39, 24])
def test_an_edge_file_cut_between_two_lines_is_noticed(tmp_path, lines):
    edges = [f"{a}, {b}\n" for n in range(1, 41, 2) for a, b in ((n, n + 1), (n + 1, n))]
    folder = write_tu(
        tmp_path,
        **dict.fromkeys(FILES)
        | {
            "A": "".join(edges[:lines]),
            "graph_indicator": "".join(f"{n // 2 + 1}\n" for n in range(40)),
            "graph_labels": "0\n1\n" * 10,
        },
    )
    with pytest.raises(InputError, match=f"line {lines}: .*truncated"):
        read_bags(folder)
