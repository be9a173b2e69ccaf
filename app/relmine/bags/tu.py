"""The folders of the TUDataset collection: NAME_A.txt, NAME_graph_indicator.txt and their companions."""

import re
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from relmine.bags.bagset import BagSet, Column, Ints, Mask, offsets_of
from relmine.bags.columns import number_or_nan
from relmine.bags.labels import encode_labels, label_text, with_classes
from relmine.bags.limits import MAX_ATTRIBUTES, MAX_FILE_BYTES
from relmine.bags.schema import Schema
from relmine.errors import InputError, LimitError

_SEPARATORS = str.maketrans(',;\t"', "    ")


def read_tu(edge_file: Path, positive: str | None) -> BagSet:
    """Read the set whose NAME_A.txt is `edge_file`. It is undirected if each edge is listed both ways."""
    prefix = edge_file.name[: -len("A.txt")]
    files = {path.name.casefold(): path for path in edge_file.parent.iterdir()}

    def companion(name: str) -> Path:
        return files.get(f"{prefix}{name}.txt".casefold(), edge_file.with_name(f"{prefix}{name}.txt"))

    indicator_file, label_file = companion("graph_indicator"), companion("graph_labels")
    indicator = _numbers(indicator_file, np.int64, width=1)[:, 0]
    if not len(indicator):
        raise InputError(f"{indicator_file} is empty.")
    texts = _label_texts(label_file) if label_file.exists() else [None] * len(np.unique(indicator))
    ids, node_graphs = _graph_numbers(indicator, len(texts), indicator_file, label_file)
    labels, classes = encode_labels(texts, positive, lambda row: _place(label_file, row))

    ends = _numbers(edge_file, np.int64, width=2) - 1
    _refuse(
        ((ends < 0) | (ends >= len(indicator))).any(axis=1),
        edge_file,
        f"the edge is dangling: {indicator_file.name} has nodes 1 to {len(indicator)}",
    )
    edge_graphs = node_graphs[ends[:, 0]]
    _refuse(edge_graphs != node_graphs[ends[:, 1]], edge_file, "the edge joins two different graphs")
    node_type_names, node_types = _types(companion("node_labels"), indicator_file, len(indicator))
    edge_type_names, edge_types = _types(companion("edge_labels"), edge_file, len(ends))

    one_way = _unpaired(ends, edge_types)
    _check_not_truncated(edge_file, one_way, edge_graphs, node_graphs)
    kept = np.arange(len(ends)) if one_way.any() else _one_of_each_pair(ends, edge_types)
    kept = kept[np.argsort(edge_graphs[kept], kind="stable")]
    bags = BagSet(
        ids=ids,
        labels=labels,
        bag_graphs=np.arange(len(ids) + 1),
        graph_nodes=offsets_of(np.bincount(node_graphs, minlength=len(ids))),
        graph_edges=offsets_of(np.bincount(edge_graphs[kept], minlength=len(ids))),
        node_type_names=node_type_names,
        node_types=node_types,
        edge_type_names=edge_type_names,
        edge_types=edge_types,
        sources=ends[:, 0],
        targets=ends[:, 1],
        directed=bool(one_way.any()),
        node_columns=_attributes(companion("node_attributes"), indicator_file, len(indicator)),
        edge_columns=_attributes(companion("edge_attributes"), edge_file, len(ends)),
        schema=with_classes(Schema(), classes, positive),
    )
    return bags.keep_elements(np.argsort(node_graphs, kind="stable"), kept, np.arange(len(ids)))


def _graph_numbers(indicator: Ints, count: int, path: Path, label_file: Path) -> tuple[list[int], Ints]:
    """The ids of the graphs, and the graph of each node. An id that no node has is an empty graph."""
    distinct, numbers = np.unique(indicator, return_inverse=True)
    if len(distinct) == count:
        return distinct.tolist(), numbers
    _refuse(
        (indicator < 1) | (indicator > count),
        path,
        f"this graph has no label: {label_file.name} has {count} lines, and may be truncated",
    )
    return list(range(1, count + 1)), indicator - 1


def _unpaired(ends: Ints, types: Ints) -> Mask:
    """The edges that are listed more often one way than the other."""
    low, high = ends.min(axis=1), ends.max(axis=1)
    pairs = np.unique(low << 32 | high, return_inverse=True)[1]
    groups = np.unique(pairs << 32 | types, return_inverse=True)[1]
    surplus = np.bincount(groups, np.sign(ends[:, 1] - ends[:, 0]))
    unpaired: Mask = surplus[groups] != 0
    return unpaired


def _one_of_each_pair(ends: Ints, types: Ints) -> Ints:
    loops = np.flatnonzero(ends[:, 0] == ends[:, 1])
    keys = ends[loops, 0] << 32 | types[loops]
    # Some writers list a loop "both ways" too.
    if (np.unique(keys, return_counts=True)[1] % 2 == 0).all():
        loops = loops[np.argsort(keys, kind="stable")][::2]
    return np.sort(np.concatenate([np.flatnonzero(ends[:, 0] < ends[:, 1]), loops]))


def _check_not_truncated(path: Path, one_way: Mask, edge_graphs: Ints, node_graphs: Ints) -> None:
    """Nothing states the number of edges, so a cut shows only in how the last graphs differ from the rest."""
    with_edges = np.unique(edge_graphs)
    if len(with_edges) < 10:
        return
    if one_way.mean() < 0.02 or (edge_graphs[one_way] == edge_graphs[-1]).all():
        _refuse(
            one_way,
            path,
            "this edge is not listed the other way with the same label, though nearly all "
            "the others are, so the file is truncated or damaged",
        )
    bare = np.setdiff1d(np.flatnonzero(np.bincount(node_graphs) > 1), with_edges)
    if len(bare) >= 5 and bare[0] > with_edges[-1]:
        raise InputError(
            f"{_place(path, len(edge_graphs) - 1)}: the file is truncated: its edges end here, and the last "
            f"{len(bare)} graphs have none."
        )


def _types(path: Path, leader: Path, count: int) -> tuple[tuple[str, ...], Ints]:
    if not path.exists():
        return ("",), np.zeros(count, np.int32)
    lines = [line for line in _text(path).splitlines() if line and not line.isspace()]
    _check_length(path, len(lines), leader, count)
    spelling = {line: _label(line, path, lines) or line.strip() for line in dict.fromkeys(lines)}
    names = tuple(sorted(set(spelling.values())))
    position = {name: code for code, name in enumerate(names)}
    codes = {line: position[name] for line, name in spelling.items()}
    return names, np.fromiter(map(codes.__getitem__, lines), np.int32, count)


def _label_texts(path: Path) -> list[str | None]:
    lines = [line for line in _text(path).splitlines() if line.strip()]
    return [_label(line, path, lines) for line in lines]


def _label(line: str, path: Path, lines: list[str]) -> str | None:
    try:
        return label_text(line.strip().strip('"'))
    except InputError as error:
        raise InputError(f"{_place(path, lines.index(line))}: {error}.") from None


def _attributes(path: Path, leader: Path, count: int) -> dict[str, Column]:
    if not path.exists():
        return {}
    values = _numbers(path, np.float64)
    _check_length(path, len(values), leader, count)
    if values.shape[1] > MAX_ATTRIBUTES:
        raise LimitError(f"{path} has more than {MAX_ATTRIBUTES:,} attributes.")
    _refuse(~np.isfinite(values).all(axis=1), path, "a value is NaN or infinite")
    owners = np.arange(count, dtype=np.int32)
    return {f"attribute_{number}": Column(owners, column) for number, column in enumerate(values.T, 1)}


def _check_length(path: Path, length: int, leader: Path, expected: int) -> None:
    if length != expected:
        short, long = (path, leader) if length < expected else (leader, path)
        raise InputError(
            f"{short}, line {min(length, expected)}: the file ends here, so it is truncated or does not "
            f"belong with {long.name}, which has {max(length, expected)} lines."
        )


def _numbers(path: Path, dtype: type[np.generic], width: int | None = None) -> NDArray[Any]:
    lines = _text(path).translate(_SEPARATORS).splitlines()
    try:
        with warnings.catch_warnings(action="ignore"):  # an empty file is a set without edges
            table = np.loadtxt(lines, dtype, comments=None, ndmin=2)
        if not table.size:
            return np.empty((0, width or 0), dtype)
        if width in (None, table.shape[1]):
            return table
    except ValueError:
        pass
    for number, line in _numbered(lines):
        cells = line.split()
        width = width or len(cells)
        if len(cells) != width:
            raise InputError(
                f"{path}, line {number}: expected {width} values and found {len(cells)}; "
                "the file is truncated or damaged."
            )
        for cell in cells:
            if not (
                re.fullmatch(r"[+-]?\d{1,18}", cell)
                if dtype is np.int64
                else np.isfinite(number_or_nan(cell))
            ):
                kind = "whole" if dtype is np.int64 else "finite"
                raise InputError(f"{path}, line {number}: {cell[:40]!r} is not a {kind} number.")
    raise InputError(f"{path} is not a table of numbers.")


def _text(path: Path) -> str:
    if path.stat().st_size > MAX_FILE_BYTES:
        raise LimitError(f"{path} is larger than {MAX_FILE_BYTES >> 30} GB.")
    try:
        return path.read_text("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path}: the text is not UTF-8; save the file in that encoding.") from None


def _numbered(lines: list[str]) -> Iterator[tuple[int, str]]:
    return ((number, line) for number, line in enumerate(lines, 1) if line.strip())


def _place(path: Path, row: int) -> str:
    """Where a row is, counting the empty lines that were skipped."""
    return f"{path}, line {[number for number, _ in _numbered(_text(path).splitlines())][row]}"


def _refuse(wrong: Mask, path: Path, cause: str) -> None:
    if wrong.any():
        raise InputError(f"{_place(path, int(wrong.argmax()))}: {cause}.")
