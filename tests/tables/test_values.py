"""Numbers, dates and booleans as people spell them."""

from datetime import date, datetime

import pytest

from relmine.errors import InputError


@pytest.fixture
def column(stage):
    def column(kind, cells, separator="\t", **options):
        lines = [f"row{separator}cell", *(f"{i:02}{separator}{cell}" for i, cell in enumerate(cells))]
        return [cell for _, cell in stage("\n".join(lines), {"row": "text", "cell": kind}, **options)]

    return column


@pytest.mark.parametrize(
    ("kind", "values"),
    [
        (
            "number",
            {"1,234.5": 1234.5, "1,234": 1234, "$ 5": 5, "(2.5)": -2.5, "3-": -3, "\u22124": -4, "1e3": 1000}
            | {"1 234.5": 1234.5, "12,34,567": 1234567, "\uff11\uff0e\uff15": 1.5, ".5": 0.5, "N/A": None},
        ),
        ("number", {"1.234,5": 1234.5, "1.234": 1234, "0,25": 0.25, "7 €": 7, "": None}),
        ("integer", {"12.0": 12, "1,500": 1500, "007": 7, "9007199254740993": 9007199254740993, "-": None}),
        ("boolean", {"TRUE": True, "no": False, "1.0": True, "F": False, "NULL": None}),
        ("text", {"007": "007", "NA": "NA", "\\N": None, "1e3": "1e3"}),
        (
            "date",
            dict.fromkeys(
                ["2024-02-01", "2024/2/1", "20240201", "1 Feb 2024", "February 1st, 2024", "45323"],
                date(2024, 2, 1),
            )
            | {"2024-02": date(2024, 2, 29), "1981": date(1981, 12, 31)},
        ),
        ("date", {"01/02/2024": date(2024, 2, 1), "25/02/2024": date(2024, 2, 25)}),
        ("date", {"01/02/2024": date(2024, 1, 2), "2/25/2024": date(2024, 2, 25)}),
        (
            "datetime",
            dict.fromkeys(
                ["2024-02-13 18:00:00", "2024-02-13T19:00:00+01:00", "2/13/2024 6:00 PM", "45335.75"],
                datetime(2024, 2, 13, 18),
            ),
        ),
    ],
)
def test_spellings(column, kind, values):
    assert column(kind, values) == list(values.values())


@pytest.mark.parametrize(
    ("kind", "cells", "message"),
    [
        ("date", ["01/02/2024"], 'line 2, column cell: .* two ways.* `date_order = "dmy"`'),
        ("number", ["1,234"], 'two ways.* `decimal = "."`'),
        ("number", ["1.5", "2.5", "1,5"], "line 4, column cell: '1,5' is not a number"),
        ("number", ["1", "#DIV/0!"], "line 3, column cell: '#DIV/0!' is not a number"),
        ("integer", ["1.23457E+11"], "not a whole number"),
        ("integer", ["2.5"], "not a whole number"),
        ("date", ["13/02/24"], "not a date.* `date_format`"),
        ("date", ["2023-02-29"], "not a date"),
        ("boolean", ["maybe"], "not true or false"),
    ],
)
def test_doubt_and_faults_are_named(column, kind, cells, message):
    with pytest.raises(InputError, match=message):
        column(kind, cells)


def test_a_setting_decides(column):
    assert column("number", ["1,234"], decimal=",") == [1.234]
    assert column("date", ["01/02/24"], date_format="%d/%m/%y") == [date(2024, 2, 1)]


def test_another_column_decides(stage):
    rows = stage("a;b\n1,250;0,5\n", {"a": "number", "b": "number"})
    assert rows == [(1.25, 0.5)]


def test_one_late_cell_decides(stage):
    rows = stage("id;a\n" + "1;1,250\n" * 12_000 + "2;2,5\n", {"a": "number"})
    assert set(rows) == {(1.25,), (2.5,)}
