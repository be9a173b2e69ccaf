"""Finds the table inside a delimited file: its header, its rows, and the lines that are neither."""

import re
import unicodedata
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from relmine.errors import InputError
from relmine.tables.spec import TableSpec
from relmine.tables.text import HEAD_LINES, SEPARATORS, Row, read_lines, split_line, split_rows

NOTE = "a note, a total or the header again"
WRONG_WIDTH = "the wrong number of cells"

_FOOTER_ROWS = 10
# So many rows that end early, and none that ends in an empty cell, are the writer's habit and not damage.
_HABIT = 3
_REMARK = ("#", "--", "(")
_TOTAL = re.compile(r"(grand |sub)?(totals?|sum|summe|gesamt)\b(?![-_])", re.IGNORECASE)


@dataclass(frozen=True)
class Layout:
    separator: str
    quote: str
    # The number of the header's line, or 0.
    header_line: int
    header: list[str]
    # Where each declared column stands.
    positions: list[int]
    # The row under the header gives the columns' units.
    has_units: bool = False


def plain_name(name: str) -> str:
    """`Customer ID`, `customer_id` and `customerId` are one name."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFC", name).casefold()) or name


def column_positions(where: str, wanted: list[str], header: list[str]) -> list[int]:
    positions = []
    for name in wanted:
        found = [i for i, cell in enumerate(header) if cell == name] or [
            i for i, cell in enumerate(header) if plain_name(cell) == plain_name(name)
        ]
        if len(found) > 1:
            raise InputError(f"{where}: the column {name!r} appears {len(found)} times.")
        if not found:
            shown = ", ".join(repr(cell[:40]) for cell in header[:30])
            raise InputError(f"{where}: there is no column {name!r}. The columns are {shown}.")
        positions.append(found[0])
    return positions


def find_layout(path: Path, spec: TableSpec) -> Layout:
    """The header is the first line that, under some separator, names the most of the declared columns."""
    head = list(islice(read_lines(path, spec.encoding), HEAD_LINES))
    splits = [
        (number, separator, cells)
        for number, line in enumerate(head, 1)
        for separator in spec.separator or SEPARATORS
        if any(cells := split_line(line, separator))
    ]
    if not splits:
        raise InputError(f"{path} is empty.")
    wanted = list(spec.columns)
    if not spec.header:
        first = [split for split in splits if split[0] == splits[0][0]]
        _, separator, _ = min(first, key=lambda split: abs(len(split[2]) - len(wanted)))
        return Layout(
            separator, _quote(spec, separator, head[splits[0][0] - 1]), 0, wanted, list(range(len(wanted)))
        )
    names = {plain_name(name) for name in wanted}

    def fit(split: tuple[int, str, list[str]]) -> tuple[int, bool]:
        return len(names & {plain_name(cell) for cell in split[2]}), len(split[2]) > 1

    number, separator, header = max(splits, key=fit)
    while not header[-1]:
        header.pop()
    positions = column_positions(f"{path}, line {number}", wanted, header)
    below = next((cells for at, it, cells in splits if at > number and it == separator), [])
    has_units = not spec.rows_under_header and _are_units(below, positions, spec)
    return Layout(separator, _quote(spec, separator, head[number - 1]), number, header, positions, has_units)


def _quote(spec: TableSpec, separator: str, first_line: str) -> str:
    """A dump has no quoting, until a spreadsheet saves it again in another form."""
    is_bare = spec.bare_tsv and separator == "\t" and not first_line.startswith('"')
    return "" if is_bare else spec.quote


def _are_units(cells: list[str], positions: list[int], spec: TableSpec) -> bool:
    """No digit, and only what cannot be a value, such as `kg` above numbers."""
    kinds = dict(zip(positions, spec.columns.values(), strict=True))
    filled = [kinds[at] for at, cell in enumerate(cells) if cell and at in kinds]
    is_unit = [kind not in ("text", "boolean") for kind in filled]
    return bool(filled) and all(is_unit) and len(kinds) > 1 and not any(map(str.isdigit, "".join(cells)))


def table_rows(path: Path, spec: TableSpec, layout: Layout) -> Iterator[tuple[int, str, list[str]]]:
    """For each row: its line, why it is no data (or ""), and its cells in the declared columns."""
    width = len(layout.header)
    nothing = [""] * len(layout.positions)
    short_rows: list[Row] = []
    spells_out_empty_ends = False
    line = 0
    for line, cells, is_note in _marked_rows(path, spec, layout):
        if is_note:
            yield line, NOTE, nothing
            continue
        too_long = len(cells) > width and any(cells[width:])
        if too_long or (len(cells) < width and not spec.short_rows):
            if spec.bad_rows == "skip":
                yield line, WRONG_WIDTH, nothing
                continue
            if too_long:
                raise _width_error(path, line, cells, width, "Put a cell that holds the separator in quotes.")
            if len(short_rows) < _HABIT:
                short_rows.append((line, cells.copy()))
        elif len(cells) >= width and not cells[width - 1]:
            spells_out_empty_ends = True
        cells += [""] * (width - len(cells))
        yield line, "", [cells[position] for position in layout.positions]
    if short_rows and (spells_out_empty_ends or len(short_rows) < _HABIT):
        advice = "If rows leave out their empty last cells, set `short_rows = true` in the mapping."
        if short_rows[0][0] == line:
            advice = f"The file may be cut short. {advice}"
        raise _width_error(path, *short_rows[0], width, advice)


def _width_error(path: Path, line: int, cells: list[str], width: int, advice: str) -> InputError:
    return InputError(f"{path}, line {line}: expected {width} cells, found {len(cells)}. {advice}")


def _marked_rows(path: Path, spec: TableSpec, layout: Layout) -> Iterator[tuple[int, list[str], bool]]:
    """The filled rows, each with whether it is a note. The last few wait, as they may be a footer."""
    lines = islice(read_lines(path, spec.encoding), layout.header_line, None)
    rows = split_rows(
        path,
        lines,
        layout.separator,
        quote=layout.quote,
        escape=spec.escape,
        first_line=layout.header_line + 1,
    )
    width = len(layout.header)
    waiting: deque[tuple[int, list[str], bool]] = deque()
    filled = islice((row for row in rows if any(row[1])), spec.rows_under_header, None)
    if layout.has_units:
        yield *next(filled), True
    for line, cells in filled:
        is_comment = cells[0].startswith(("#", "```")) and len(cells) == 1 < width
        waiting.append((line, cells, is_comment or cells[:width] == layout.header))
        if len(waiting) > _FOOTER_ROWS:
            yield waiting.popleft()
    tail = list(waiting)
    data_rows = len(tail)
    while data_rows > 1 and width > 1 and _ends_in_note(tail[:data_rows]):
        data_rows -= 1
    yield from tail[:data_rows]
    yield from ((line, cells, True) for line, cells, _ in tail[data_rows:])


def may_be_footer(cells: list[str]) -> bool:
    """A total of numbers, or a remark alone in its row."""
    first, *others = (cell for cell in cells if cell)
    if _TOTAL.fullmatch(first.rstrip(": ")):
        return not any(map(str.isalpha, "".join(others)))
    return not others and cells[0] != "" and (" " in first or first.startswith(_REMARK))


def _ends_in_note(rows: list[tuple[int, list[str], bool]]) -> bool:
    """To pass for a remark, a last row must be unlike the full rows above it."""
    _, cells, is_note = rows[-1]
    if is_note or not may_be_footer(cells):
        return is_note
    if sum(map(bool, cells)) > 1 or _TOTAL.fullmatch("".join(cells).rstrip(": ")):
        return True
    above = [row[0] for _, row, _ in rows[:-1] if any(row[1:])] or [rows[0][1][0]]
    marks = [mark for mark in _REMARK if cells[0].startswith(mark)] or [" "]
    return not any(marks[0] in cell for cell in above)
