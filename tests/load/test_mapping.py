"""Mistakes in a mapping or its folder are named before anything touches a graph."""

import pytest

from relmine.contract.load import LoadRequest
from relmine.errors import InputError
from relmine.load.files import find_file
from relmine.load.mapping import read_mapping
from relmine.pipeline.context import Context
from relmine.pipeline.run import run
from relmine.settings import Settings
from tests.load.shop import MAPPING, edit


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("optional =", "optinal =", r"tables.purchases.optinal: .*\(is it `optional`\?\)"),
        ('"BOUGHT"', "\u201cBOUGHT\u201d", "curly quotes"),
        ('"products.csv"', '"C:\\data\\products.csv"', "single quotes"),
        ('"products.csv"', '"goods.csv"', "lacks goods.csv"),
        ('price = "number"', 'price = "money"', "tables.products.columns.price: .*'number'"),
        ('table = "products"', 'table = "goods"', "no table 'goods'"),
        ('label = "Customer", key', 'label = "Client", key', "the label 'Client'"),
        ('["price"]', '["cost"]', 'The nodes Shop Product: .*"cost"'),
        ('product = "integer"', 'product = "text"', "is STRING, but the key of Shop Product is INTEGER"),
        ('table = "products"', "sql = \"FROM read_csv('../elsewhere.csv')\"", "disabled by configuration"),
        ('joined = "joined"', "joined = \"repeat('x', 9000)\"", "more than the 8,000 bytes"),
        ("[tables.customers]", "version = 2\n[tables.customers]", "Upgrade relmine"),
    ],
)
def test_mistakes_are_named(shop, tmp_path, old, new, message):
    edit(shop / "shop.toml", old, new)
    with pytest.raises(InputError, match=message):
        run(LoadRequest(source=str(shop / "shop.toml")), Context(Settings(home=tmp_path / "home")))
    assert not (tmp_path / "home" / "neo4j" / "data").exists()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_mapping_as_windows_saves_it_and_people_type_it(shop, encoding):
    clean = read_mapping(shop / "shop.toml")
    typed = MAPPING.replace('"text"', '"String"').replace('"integer"', '"int"')
    (shop / "shop.toml").write_text(typed, encoding=encoding, newline="\r\n")
    assert read_mapping(shop / "shop.toml") == clean


def test_a_file_is_found_in_another_case_or_format(tmp_path):
    (tmp_path / "Sales.CSV.gz").touch()
    assert find_file(tmp_path, "sales.csv", []).name == "Sales.CSV.gz"
    (tmp_path / "sales.parquet").touch()
    with pytest.raises(InputError, match="Keep one of them"):
        find_file(tmp_path, "sales.csv", [])


@pytest.mark.parametrize("escape", ["path", "link"])
def test_a_remote_request_reads_only_the_data_folder(shop, tmp_path, escape):
    outside = (shop / "products.csv").rename(tmp_path / "products.csv")
    if escape == "link":
        (shop / "products.csv.gz").symlink_to(outside)
    else:
        edit(shop / "shop.toml", '"products.csv"', '"../products.csv"')
    context = Context(Settings(home=tmp_path / "home", data_dir=shop), remote=True)
    with pytest.raises(InputError, match="outside the server's data folder"):
        run(LoadRequest(source="shop.toml"), context)
