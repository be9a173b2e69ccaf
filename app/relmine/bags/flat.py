"""Flat multiple-instance tables: a row for each instance, with its bag's label and id, then its features.

Each instance becomes a graph of one node.
"""

import glob
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np

from relmine.bags.bagset import BagSet, Ints, offsets_of
from relmine.bags.cells import is_number, read_columns
from relmine.bags.labels import encode_labels, label_text, with_classes
from relmine.bags.limits import MAX_ATTRIBUTES, MAX_TABLE_CELLS
from relmine.bags.schema import Schema
from relmine.errors import InputError, LimitError
from relmine.progress import Progress
from relmine.tables.text import read_rows
from relmine.wording import NodeWording, Wording

Row = tuple[int, list[str]]

# Headings, without case and punctuation, in order of preference.
_LABEL = ("label", "baglabel", "class", "bagclass", "target", "y")
_BAG = ("bag", "bagid", "bagname", "moleculename", "molecule", "id")
_INSTANCE = ("instance", "instanceid", "instancename", "conformationname", "name", "id")
_WORDING = Wording(node="instance", nodes={"instance": NodeWording(unique=True)})
_LAYOUT = "Columns headed `label` and `bag` say which they are; otherwise they must be the first two"


def read_flat(path: Path, positive: str | None, progress: Progress) -> BagSet:
    parquet = path.suffix.casefold() == ".parquet"
    rows = _within_limits(_parquet_rows(path) if parquet else read_rows(path), path, progress)

    def at(line: int) -> str:
        return f"{path}, {'row' if parquet else 'line'} {line}"

    header, rows = _split_header(rows, path, at)

    def place(row: int) -> str:
        return at(rows[row][0])

    cells = list(zip(*(row for _, row in rows), strict=True))
    label, bag, instance, features = _roles(header, len(cells), path)
    ids, owners, texts, first_rows = _bags(cells[bag], cells[label], place)
    labels, classes = encode_labels(texts, positive, lambda number: place(first_rows[number]))
    columns = read_columns({name: cells[number] for name, number in features.items()}, place)
    count = len(rows)
    nothing = np.empty(0, np.int32)
    bags = BagSet(
        ids=ids,
        labels=labels,
        bag_graphs=offsets_of(np.bincount(owners)),
        graph_nodes=np.arange(count + 1),
        graph_edges=np.zeros(count + 1, np.int64),
        node_type_names=("instance",),
        node_types=np.zeros(count, np.int32),
        edge_type_names=(),
        edge_types=nothing,
        sources=nothing,
        targets=nothing,
        directed=False,
        node_columns=columns,
        node_entities=None if instance is None else np.arange(count, dtype=np.int32),
        entity_keys=()
        if instance is None
        else [f"{b}/{i}" for b, i in zip(cells[bag], cells[instance], strict=True)],
        entity_names=() if instance is None else cells[instance],
        schema=with_classes(Schema(wording=_WORDING), classes, positive),
    )
    return bags.keep_elements(np.argsort(owners, kind="stable"), nothing, nothing)


def _parquet_rows(path: Path) -> Iterator[Row]:
    import duckdb

    with duckdb.connect(config={"autoinstall_known_extensions": False}) as database:
        try:
            # DuckDB would take [, * and ? in a name for a pattern.
            result = database.execute(
                "SELECT COLUMNS(*)::VARCHAR FROM read_parquet(?)", [glob.escape(str(path))]
            )
            yield 0, [column[0] for column in result.description or []]
            for number, row in enumerate(iter(result.fetchone, None), 1):
                yield number, [(cell or "").strip() for cell in row]
        except duckdb.Error as error:
            raise InputError(
                f"{path} is truncated, or is not Parquet ({str(error).splitlines()[0]})."
            ) from None


def _within_limits(rows: Iterator[Row], path: Path, progress: Progress) -> list[Row]:
    kept, cells = [], 0
    for row in rows:
        progress.check()
        if len(row[1]) > MAX_ATTRIBUTES or (cells := cells + len(row[1])) > MAX_TABLE_CELLS:
            raise LimitError(f"{path} has over {MAX_ATTRIBUTES:,} columns or {MAX_TABLE_CELLS:,} cells.")
        kept.append(row)
    return kept


def _split_header(
    rows: list[Row], path: Path, at: Callable[[int], str]
) -> tuple[list[str] | None, list[Row]]:
    """The header, if there is one, and the rows of data. Titles and comments around them are dropped."""
    rows = [row for row in rows if not (row[1][0].startswith("#") and _is_remark(row[1]))]
    named = next((n for n, (_, cells) in enumerate(rows[:20]) if _has_known_headings(cells)), None)
    start = (
        named
        if named is not None
        else next((n for n, row in enumerate(rows) if not _is_remark(row[1])), None)
    )
    if start is None:
        raise InputError(f"{path} has no row with a label, a bag id and features.")
    first, *rest = rows[start:]
    has_header = named is not None or not first[0] or _is_header(first[1], [cells for _, cells in rest[:200]])
    data = rest if has_header else rows[start:]
    # A heading that is repeated, as in files that were joined, is no instance.
    data = [row for row in data if not has_header or row[1] != first[1]]
    while data and not any(data[-1][1][1:]) and len(data[-1][1][0].split()) > 1:
        data.pop()
    if not data:
        raise InputError(f"{path} holds no bags.")
    width = Counter(len(cells) for _, cells in data).most_common(1)[0][0]
    width = max(width, _filled(first[1]))
    for line, cells in [first, *data]:
        if (len(cells) < width and cells is not first[1]) or _filled(cells) > width:
            raise InputError(
                f"{at(line)}: there are {len(cells)} cells, but other rows have {width}. The file is "
                "truncated, or a cell holds the separator."
            )
    padded = [
        (line, cells if len(cells) == width else (cells + [""] * width)[:width]) for line, cells in data
    ]
    return ((first[1] + [""] * width)[:width] if has_header else None), padded


def _filled(cells: list[str]) -> int:
    return max((number for number, cell in enumerate(cells, 1) if cell), default=0)


def _is_remark(cells: list[str]) -> bool:
    return _filled(cells) < 3 and not any(map(is_number, cells[:1]))


def _heading(cell: str) -> str:
    return re.sub(r"[\W_]", "", cell.casefold())


def _has_known_headings(cells: list[str]) -> bool:
    headings = set(map(_heading, cells))
    return not headings.isdisjoint(_LABEL) and not headings.isdisjoint(_BAG)


def _is_header(first: list[str], rest: list[list[str]]) -> bool:
    """A header has no label that an instance has. It is all words, or has a word above numbers."""
    labels = {row[0] for row in rest}
    if first[0] in labels:
        return False
    return (len(labels) > 1 and not any(map(is_number, first))) or any(
        cell and not is_number(cell) and all(is_number(other) for other in below if other)
        for cell, *below in zip(first, *rest, strict=False)
    )


def _roles(header: list[str] | None, width: int, path: Path) -> tuple[int, int, int | None, dict[str, int]]:
    """The columns of the label, the bag, the instance's name, and each feature."""
    if width < 3:
        raise InputError(f"{path} needs three columns or more: a label, a bag id and features.")
    if header is None:
        return 0, 1, None, {f"feature_{number - 1}": number for number in range(2, width)}
    # Pandas and R write the row numbers first, without a heading.
    free = {number: cell for number, cell in enumerate(header) if number or cell not in ("", "Unnamed: 0")}

    def claim(headings: Sequence[str]) -> int | None:
        found = next((n for heading in headings for n in free if _heading(free[n]) == heading), None)
        free.pop(-1 if found is None else found, None)
        return found

    def first_free() -> int:
        del free[number := min(free)]
        return number

    label, bag = claim(_LABEL), claim(_BAG)
    label = first_free() if label is None else label
    bag = first_free() if bag is None else bag
    instance = claim(_INSTANCE)
    for name, times in Counter(cell for cell in header if cell).items():
        if times > 1:
            raise InputError(f"{path}: {times} columns are headed {name!r}.")
    return label, bag, instance, {name or f"column_{number + 1}": number for number, name in free.items()}


def _bags(
    names: Sequence[str], labels: Sequence[str], place: Callable[[int], str]
) -> tuple[list[str | int], Ints, list[str | None], list[int]]:
    """The bags' ids, the bag of each row, and each bag's label and first row."""
    numbers: dict[str | int, int] = {}
    owners = np.empty(len(names), np.int32)
    texts: list[str | None] = []
    first_rows = []
    for row, (name, label) in enumerate(zip(names, labels, strict=True)):
        try:
            text = label_text(label)
        except InputError as error:
            raise InputError(f"{place(row)}: {error}.") from None
        if not name:
            raise InputError(f"{place(row)}: the row has no bag id. {_LAYOUT}.")
        whole = re.fullmatch(r"(0|-?[1-9][0-9]{0,17})(\.0*)?", name)
        owners[row] = number = numbers.setdefault(int(whole[1]) if whole else name, len(numbers))
        if number == len(texts):
            texts.append(text)
            first_rows.append(row)
        elif texts[number] is None:
            texts[number] = text
        elif text is not None and text.casefold() != str(texts[number]).casefold():
            raise InputError(
                f"{place(row)}: bag {name!r} has the label {text!r} here, but {texts[number]!r} before "
                f"({place(first_rows[number])}). {_LAYOUT}."
            )
    return list(numbers), owners, texts, first_rows
