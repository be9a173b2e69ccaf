"""The cells of a table as columns of numbers or text, however a spreadsheet spelt the numbers."""

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress

import numpy as np

from relmine.bags.bagset import Column
from relmine.errors import InputError

_MISSING = frozenset({"", "?", "-", "na", "n/a", "#n/a", "null", "\\n"})
_NOT_FINITE = re.compile(r"[+-]?(nan|inf|infinity)|#(div/0|value|num|ref)!", re.IGNORECASE)
# Spaces and apostrophes group digits; \u2212 is the minus sign of typesetters.
_ORNAMENTS = str.maketrans("\u2212", "-", " \u00a0\u202f'\u2019$€£¥%")
_SPELLINGS = {
    point: re.compile(
        rf"[+-]?(?=[{point}]?\d)([1-9]\d{{0,2}}(\{group}\d{{3}})+|\d*)(\{point}\d*)?([eE][+-]?\d+)?"
    )
    for point, group in (".,", ",.")
}


def is_number(cell: str) -> bool:
    return any(spelling.fullmatch(_bare(cell)) for spelling in _SPELLINGS.values())


def _bare(cell: str) -> str:
    bare = cell.translate(_ORNAMENTS)
    return f"-{bare[1:-1]}" if bare.startswith("(") and bare.endswith(")") else bare


def read_columns(table: Mapping[str, Sequence[str]], place: Callable[[int], str]) -> dict[str, Column]:
    """A column holds numbers if most of its cells do. `place` says where a row was read."""
    numeric = {}
    columns = {}
    for name, cells in table.items():
        values = {cell for cell in set(cells) if cell.casefold() not in _MISSING}
        words = values if _all_floats(values) is None else set()
        words = {cell for cell in words if not is_number(cell)}
        if not words or 2 * sum(cell in words for cell in cells) < sum(cell in values for cell in cells):
            if words:
                row = next(row for row, cell in enumerate(cells) if cell in words)
                cause = "not a finite number" if _NOT_FINITE.fullmatch(cells[row]) else "text among numbers"
                raise InputError(
                    f"{place(row)}: {name!r} is {cells[row][:40]!r}, which is {cause}. Leave the cell empty "
                    "when the value is not known."
                )
            numeric[name] = values
        else:
            booleans = {"true", "false"}.issuperset(map(str.casefold, values))
            texts = {cell: cell.casefold() if booleans else cell for cell in values}
            codes = {text: code for code, text in enumerate(sorted(set(texts.values())))}
            columns[name] = _column(cells, {cell: codes[text] for cell, text in texts.items()}, tuple(codes))
    point = _decimal_point(table, numeric, place)
    for name, values in numeric.items():
        numbers = _all_floats(values) if point == "." else None
        columns[name] = _column(table[name], numbers or {cell: _number(cell, point) for cell in values})
        if (wrong := ~np.isfinite(columns[name].values)).any():
            raise InputError(f"{place(columns[name].owners[wrong][0])}: {name!r} is too large a number.")
    return {name: columns[name] for name in sorted(columns) if len(columns[name].owners)}


def _all_floats(values: set[str]) -> dict[str, float] | None:
    """The quick way, for cells as programs write them."""
    with suppress(ValueError):
        numbers = {cell: float(cell) for cell in values}
        if np.isfinite(list(numbers.values())).all() and "_" not in "".join(values):
            return numbers
    return None


def _decimal_point(
    table: Mapping[str, Sequence[str]], numeric: Mapping[str, set[str]], place: Callable[[int], str]
) -> str:
    """A table has one decimal point. A cell such as 0,5 or 1,234.5 shows which, but 1,234 does not."""
    if not any("," in "".join(values) for values in numeric.values()):
        return "."
    shown: dict[str, tuple[str, str]] = {}
    doubtful = []
    for name, values in numeric.items():
        for cell in sorted(values):
            points = [point for point, spelling in _SPELLINGS.items() if spelling.fullmatch(_bare(cell))]
            if len(points) == 1:
                shown.setdefault(points[0], (name, cell))
            elif "," in cell:
                doubtful.append((name, cell))

    def quoted(name: str, cell: str) -> str:
        return f"{place(table[name].index(cell))}: {name!r} is {cell!r}"

    if len(shown) == 2:
        raise InputError(f"{quoted(*shown[','])}, but {quoted(*shown['.'])}. Use one kind of decimal point.")
    if not shown:
        raise InputError(
            f"{quoted(*doubtful[0])}, where the comma could be a decimal point or group thousands. "
            "Save the numbers with a decimal point and no grouping."
        )
    return next(iter(shown))


def _number(cell: str, point: str) -> float:
    bare = _bare(cell)
    # Without a comma in the table, only grouping puts two points in a number.
    group = "." if point == "," or bare.count(".") > 1 else ","
    return float(bare.replace(group, "").replace(",", "."))


def _column(
    cells: Sequence[str], values: Mapping[str, float], categories: tuple[str, ...] | None = None
) -> Column:
    read = np.array([values.get(cell, np.nan) for cell in cells], np.float64)
    owners = np.flatnonzero(~np.isnan(read)).astype(np.int32)
    return Column(owners, read[owners], categories)
