import duckdb
import pytest

from relmine.bags.files import read_bags
from relmine.bags.fingerprint import fingerprint
from relmine.errors import InputError
from tests.bags.samples import values

CLEAN = "label,bag,mass,shape\n1,7,0.5,round\n0,9,1200,\n1,7,-2,flat\n0,x,,flat\n"


def read(tmp_path, text, encoding="utf-8"):
    (tmp_path / "t.csv").write_bytes(text.encode(encoding))
    return read_bags(tmp_path / "t.csv")


def test_each_row_is_a_graph_of_its_bag(tmp_path):
    bags = read(tmp_path, CLEAN)
    assert (bags.ids, bags.labels.tolist(), bags.bag_graphs.tolist()) == (
        [7, 9, "x"],
        [1, 0, 0],
        [0, 2, 3, 4],
    )
    assert values(bags.node_columns["mass"]) == [(0, 0.5), (1, -2), (2, 1200)]
    assert values(bags.node_columns["shape"]) == [(0, "round"), (1, "flat"), (3, "flat")]


@pytest.mark.parametrize("labels", [("1", "0"), ("musk", "plain")])
def test_without_a_header_the_first_row_is_kept(tmp_path, labels):
    bags = read(tmp_path, "{},a,5,6\n{},b,7,8\n".format(*labels))
    assert bags.ids == ["a", "b"]
    assert values(bags.node_columns["feature_2"]) == [(0, 6), (1, 8)]


@pytest.mark.parametrize(
    "text",
    [
        "label;bag;mass;shape\r\n1;7;0,5;round\r\n0;9;1.200;\r\n1;7;-2;flat\r\n0;x;NA;flat\r\n",
        "Survey of 2020,,,\n,,,\nlabel,bag,mass,shape\n"
        '1.0,7.0,0.5,round\n0,9,"1,200",\n1,7,(2),flat\n0,x,?,flat',
        "shape\tBag ID\tmass\tClass\nround\t7\t0.5\t1\n\t9\t1200\t0\nflat\t7\t-2\t1\nflat\tx\t\t0\n",
        ",label,bag,mass,shape\n0,1,7,0.5,round\n1,0,9,1200,\n2,1,7,-2,flat\n3,0,x,,flat\n",
        CLEAN.replace("label,bag", "active,compound") + "\nExported on Monday\n",
    ],
    ids=["german", "spreadsheet", "reordered", "pandas", "other headings"],
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_other_ways_to_save_give_the_same_bags(tmp_path, text, encoding):
    assert fingerprint(read(tmp_path, text, encoding)) == fingerprint(read(tmp_path, CLEAN))


def test_parquet_gives_the_same_bags(tmp_path):
    clean = read(tmp_path, CLEAN)
    duckdb.read_csv(str(tmp_path / "t.csv")).write_parquet(str(tmp_path / "t[1].parquet"))
    assert fingerprint(read_bags(tmp_path / "t[1].parquet")) == fingerprint(clean)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("1,8,NaN,flat", "'mass' is 'NaN', which is not a finite number"),
        ("1,8,heavy,flat", "text among numbers"),
        ("1,8,3", "there are 3 cells, but other rows have 4"),
        ("1,8,3,5,flat", "there are 5 cells"),
        ("0,7,3,flat", "bag '7' has the label '0' here, but '1' before"),
        ("1,,3,flat", "the row has no bag id"),
        ("2,8,3,flat", "'2' is a third label"),
        ('1,8,"3,25",flat', "Use one kind of decimal point"),
    ],
)
def test_a_bad_row_is_named_with_its_cause(tmp_path, row, cause):
    with pytest.raises(InputError, match=f"t.csv, line 6: .*{cause}"):
        read(tmp_path, CLEAN + row)


def test_a_comma_that_could_mean_two_things_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"line 2: 'mass' is '1,234', where the comma could be"):
        read(tmp_path, "label;bag;mass\n1;a;1,234\n0;b;7\n")
