"""A table gives the same rows however it was saved, or a message that names the fault."""

import gzip
import random

import duckdb
import pytest

from relmine.errors import InputError, LimitError
from relmine.tables import stage as staging
from relmine.tables.layout import NOTE, WRONG_WIDTH

COLUMNS = {"customer_id": "text", "name": "text", "city": "text"}
HEADER = "customer_id,name,city\n"
BODY = '007,Zoë Müller,Köln\n012,"Smith, Ann",\n130,"Dee ""DJ"" Jones",New York\n'
CLEAN = HEADER + BODY
ROWS = [("007", "Zoë Müller", "Köln"), ("012", "Smith, Ann", None), ("130", 'Dee "DJ" Jones', "New York")]
DUMP = {"bare_tsv": True, "bad_rows": "skip"}


@pytest.fixture(params=["small", "large"])
def any_size(request, monkeypatch):
    """Large files are offered to DuckDB's reader first."""
    if request.param == "large":
        monkeypatch.setattr(staging, "FAST_READER_BYTES", 0)


def with_separator(separator):
    return CLEAN.replace(",", separator).replace(f"Smith{separator}", "Smith,")


SAVED = {
    "clean": CLEAN,
    "gzip": gzip.compress(CLEAN.encode()),
    "byte-order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 2),
    "no last line end": CLEAN.rstrip(),
    "UTF-16 with tabs": with_separator("\t").encode("utf-16"),
    "semicolons": "sep=;\n" + with_separator(";"),
    "spaces after separators": with_separator(", "),
    "title": 'Customers, 2024\n"Exported\nby us",,\n\n' + CLEAN,
    "header in words": "Customer ID,NAME, City \n" + BODY,
    "empty rows": CLEAN.replace("\n", "\n,,\n\n"),
    "a row of spaces": HEADER + "  \n" + BODY,
    "last separator": CLEAN.replace("\n", ",\n"),
    "remark": CLEAN + "Exported by the shop,,\n",
    "total": CLEAN + "Total,3,\n",
    "code fence": f"```csv\n{CLEAN}```\n",
    "two files joined": "\ufeff" + CLEAN.replace("012", f"\ufeff{HEADER}012"),
    "header again": CLEAN.replace("012", f"{HEADER}012"),
    "no-break space and loose accents": CLEAN.replace("New York", "New\u00a0York").replace("ë", "e\u0308"),
    "DOS end mark": CLEAN + "\x1a",
}


@pytest.mark.parametrize("form", SAVED)
def test_however_it_is_saved(stage, any_size, form):
    assert stage(SAVED[form], COLUMNS) == ROWS
    assert set(stage.counts.skipped) <= {NOTE}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("customer_id,name\n1,a\n", "line 1: there is no column 'city'"),
        ("customer_id,name,city,city\n1,a,b,c\n", "'city' appears 2 times"),
        (CLEAN + "200,Smith, Bob,Rome\n", "line 5: expected 3 cells, found 4"),
        (CLEAN + "200,Bo", "line 5: expected 3 cells, found 2. The file may be cut short"),
        (HEADER + '1,"Ann,Rome\n2,Bob,Oslo\n', "line 2: a quoted cell does not end"),
        (CLEAN.encode("cp1252"), "line 2: the text is not in the encoding UTF-8"),
        (CLEAN.encode("utf-16-le").replace(b"\xeb", b"e"), "zero byte|not in the encoding"),
        (b"PK\x03\x04....", "a spreadsheet"),
        (gzip.compress(CLEAN.encode())[:-12], "cut short"),
    ],
)
def test_faults_are_named(stage, any_size, content, message):
    with pytest.raises(InputError, match=message):
        stage(content, COLUMNS)


def test_a_last_row_like_the_others_is_no_remark(stage):
    content = "city,mayor\nRome,Ann\nNew York,Bob\nSan Diego,\n"
    assert ("San Diego", None) in stage(content, {"city": "text", "mayor": "text"})


def test_a_row_of_units_is_no_data(stage, any_size):
    assert stage("id,weight\n,kg\na,2\n", {"id": "text", "weight": "integer"}) == [("a", 2)]
    assert stage.counts.skipped == {NOTE: 1}


def test_options_for_unusual_files(stage):
    assert stage(CLEAN.encode("cp1252"), COLUMNS, encoding="cp1252") == ROWS
    assert stage(BODY, COLUMNS, header=False) == ROWS
    assert stage(HEADER + "key,,\n" + BODY, COLUMNS, rows_under_header=1) == ROWS
    assert stage(CLEAN.replace('""', '\\"'), COLUMNS, escape="\\") == ROWS
    assert stage(CLEAN.replace(",\n", "\n"), COLUMNS, short_rows=True) == ROWS


def test_a_name_that_looks_like_a_pattern(stage, any_size):
    assert stage(CLEAN, COLUMNS, name="table [1]*.csv") == ROWS


def test_an_endless_line_is_refused(stage):
    with pytest.raises(LimitError, match="line 2"):
        stage(HEADER + "x" * 2_000_000, COLUMNS)


def test_parquet(stage, tmp_path):
    path = tmp_path / "table.parquet"
    duckdb.sql("SELECT 7 AS Id, 1.234::DOUBLE AS price, DATE '2024-02-01' AS day").write_parquet(str(path))
    columns = {"id": "text", "price": "number", "day": "date"}
    assert [tuple(map(str, row)) for row in stage(path.read_bytes(), columns)] == [
        ("7", "1.234", "2024-02-01")
    ]
    with pytest.raises(InputError, match="cut short"):
        stage(path.read_bytes()[:-20], columns)


def test_a_dump_counts_what_it_leaves_out(stage, any_size):
    content = 'id\tkind\tyear\na\t"film\t1990\nb\tshow\t1991\nc\tfilm\nd\tfilm\tsoon\ne\tfilm\t\\N\n'
    columns = {"id": "text", "kind": "text", "year": "integer"}
    rows = stage(content, columns, skip={"a show": "kind = 'show'"}, **DUMP)
    assert rows == [("a", '"film', 1990), ("e", "film", None)]
    assert (stage.counts.read, stage.counts.loaded) == (5, 2)
    assert stage.counts.skipped == {"a show": 1, WRONG_WIDTH: 1, "year is not a whole number": 1}


@pytest.mark.parametrize("damage", ["text cut", "gzip cut", "gzip trailer cut", "gzip byte changed"])
def test_a_damaged_dump_never_passes_for_a_shorter_one(stage, any_size, damage):
    text = ("id\tname\n" + "".join(f"{i:07}\tname {i * i}\n" for i in range(5000))).encode()
    packed = gzip.compress(text, compresslevel=0 if damage == "gzip byte changed" else 6)
    content = {
        "text cut": text + b"0005",
        "gzip cut": packed[: len(packed) // 2],
        "gzip trailer cut": packed[:-4],
        "gzip byte changed": packed.replace(b"0004000", b"0004900"),
    }[damage]
    with pytest.raises(InputError, match="cut short"):
        stage(content, {"id": "text", "name": "text"}, **DUMP)


@pytest.mark.parametrize(
    "content", [CLEAN, '"customer_id"\t"name"\t"city"\n' + with_separator("\t")[len(HEADER) :]]
)
def test_a_dump_that_a_spreadsheet_saved_again_has_quotes(stage, any_size, content):
    assert stage(content, COLUMNS, **DUMP) == ROWS


def test_a_mistake_in_a_skip_names_the_mapping(stage):
    with pytest.raises(InputError, match=r"tables\.staged\.skip: .*town"):
        stage(CLEAN, COLUMNS, skip={"far": "town = 'Rome'"})


def test_both_readers_agree_on_random_files(stage, monkeypatch):
    plain = [
        "a",
        "b c",
        "",
        " d ",
        "7",
        '"e,f"',
        '"g""h"',
        '"i\nj"',
        '"k\r\nl"',
        '""',
        "é",
        "\u00a0m",
        "Total",
    ]
    odd = ['n"o', '"p"q', ' "s"', "\tt", "#u", '"', "v,w", "\n", "\r", "\ufeffx", "\u2028y"]

    def outcome(content, fast_from):
        monkeypatch.setattr(staging, "FAST_READER_BYTES", fast_from)
        try:
            return stage(content, COLUMNS), stage.counts
        except InputError as error:
            return str(error)

    draw = random.Random(0)
    for _ in range(40):
        cells = plain + draw.sample(odd, draw.choice([0, 1]))
        lines = [HEADER.strip(), *(",".join(draw.choices(cells, k=3)) for _ in range(6)), ""]
        content = draw.choice(["\n", "\r\n"]).join(lines)
        assert outcome(content, 0) == outcome(content, 10**9), repr(content)
