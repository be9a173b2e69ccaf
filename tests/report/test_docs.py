import re
import tomllib
from pathlib import Path

from relmine import wording
from relmine.bags.schema import Schema
from relmine.report.sentences import describe
from tests.report.notation import rooted, unrooted

DOCS = (Path(__file__).parents[2] / "docs" / "reports.md").read_text("utf-8")


def test_each_example_of_wording_gives_the_sentence_under_it():
    structures = [rooted("Customer -PLACED> Order[total>=50,channel=web]*3"), unrooted("1 -2- 2")]
    examples = re.findall(r"(?s)```toml\n(.*?)```\n\n> ([^\n]*)", DOCS)
    for structure, (words, sentence) in zip(structures, examples, strict=True):
        assert describe(structure, Schema(**tomllib.loads(words))) == sentence


def test_every_key_of_the_wording_is_documented():
    tables = [table for name, table in vars(wording).items() if name.endswith("Wording")]
    keys = {key for table in tables for key in table.model_fields}
    assert "forward" in keys
    assert not {key for key in keys if not re.search(rf"`{key}[`.]", DOCS)}
