"""A bag set as one .npz file: its arrays as they are, and its names as JSON. Nothing in it is pickled."""

import zipfile
import zlib
from collections.abc import Mapping
from itertools import pairwise
from pathlib import Path
from typing import IO, Any

import numpy as np
import orjson
from numpy.typing import NDArray

from relmine.bags.bagset import BagSet, Column, Ints, owners_of
from relmine.bags.limits import MAX_FILE_BYTES
from relmine.bags.schema import Schema
from relmine.errors import InputError, LimitError

FORMAT_VERSION = 1

_ARRAYS = {
    "labels": "int8",
    "bag_graphs": "int64",
    "graph_nodes": "int64",
    "graph_edges": "int64",
    "node_types": "int32",
    "edge_types": "int32",
    "sources": "int32",
    "targets": "int32",
    "roots": "int32",
    "as_of": "datetime64[us]",
    "known_at": "datetime64[us]",
    "node_entities": "int32",
}
_COLUMNS = ("node_columns", "edge_columns")


def write_binary(bags: BagSet, file: IO[bytes] | Path | str) -> None:
    """Write to an open file, or to exactly this path."""
    if isinstance(file, Path | str):
        with Path(file).open("wb") as opened:
            return write_binary(bags, opened)
    arrays: dict[str, Any] = {
        name: np.asarray(values, dtype)
        for name, dtype in _ARRAYS.items()
        if (values := getattr(bags, name)) is not None
    }
    header: dict[str, Any] = {
        "version": FORMAT_VERSION,
        "ids": list(bags.ids),
        "directed": bool(bags.directed),
        "node_type_names": bags.node_type_names,
        "edge_type_names": bags.edge_type_names,
        "entity_keys": list(bags.entity_keys),
        "entity_names": list(bags.entity_names),
        "schema": bags.schema.model_dump(mode="json", exclude_defaults=True),
    }
    for group in _COLUMNS:
        columns: Mapping[str, Column] = getattr(bags, group)
        header[group] = {name: column.categories for name, column in columns.items()}
        for number, column in enumerate(columns.values()):
            arrays[f"{group}.{number}.owners"] = np.asarray(column.owners, np.int32)
            arrays[f"{group}.{number}.values"] = np.asarray(column.values, np.float64)
    text = orjson.dumps(header, option=orjson.OPT_SERIALIZE_NUMPY)
    np.savez(file, allow_pickle=False, header=np.frombuffer(text, np.uint8), **arrays)


def read_binary(file: IO[bytes] | Path | str, name: str | None = None) -> BagSet:
    """Read what `write_binary` wrote. Kernels trust the arrays, so every index in them is checked here."""
    name = name or str(file)
    try:
        with zipfile.ZipFile(file) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_FILE_BYTES:
                raise LimitError(f"{name} is larger than {MAX_FILE_BYTES >> 30} GB when unpacked.")
            bags = _unpack(archive, name)
        _check(bags)
    except InputError:
        raise
    except (zipfile.BadZipFile, zlib.error, EOFError, LookupError, TypeError, ValueError) as error:
        raise InputError(f"{name} is truncated or damaged, or holds no bags ({error}).") from None
    return bags


def _unpack(archive: zipfile.ZipFile, name: str) -> BagSet:
    def array(key: str, dtype: str) -> NDArray[Any]:
        member = archive.getinfo(f"{key}.npy")
        with archive.open(member) as file:
            np.lib.format.read_magic(file)
            shape, _, stored = np.lib.format.read_array_header_1_0(file)
            # The header's word on the length is not taken: memory goes only to bytes that are there.
            values = np.frombuffer(bytearray(file.read()), dtype)
        _require(stored == values.dtype and shape == values.shape, key)
        return values

    header = orjson.loads(array("header", "uint8").tobytes())
    if header["version"] != FORMAT_VERSION:
        raise InputError(f"{name}: version {header['version']!r} of this format needs a newer relmine.")
    members = set(archive.namelist())
    fields: dict[str, Any] = {
        key: array(key, dtype) for key, dtype in _ARRAYS.items() if f"{key}.npy" in members
    }
    for group in _COLUMNS:
        fields[group] = {
            attribute: Column(
                array(f"{group}.{number}.owners", "int32"),
                array(f"{group}.{number}.values", "float64"),
                None if categories is None else tuple(categories),
            )
            for number, (attribute, categories) in enumerate(dict(header[group]).items())
        }
    return BagSet(
        ids=list(header["ids"]),
        directed=bool(header["directed"]),
        node_type_names=tuple(header["node_type_names"]),
        edge_type_names=tuple(header["edge_type_names"]),
        entity_keys=list(header["entity_keys"]),
        entity_names=list(header["entity_names"]),
        schema=Schema.model_validate(header["schema"]),
        **fields,
    )


def _check(bags: BagSet) -> None:
    nodes, edges = len(bags.node_types), len(bags.edge_types)
    _require({str, int}.issuperset(map(type, bags.ids)), "ids")
    _require(len(set(bags.ids)) == len(bags.ids) == len(bags) and _within(bags.labels, -1, 2), "ids")
    _require(all(times is None or len(times) == len(bags) for times in (bags.as_of, bags.known_at)), "times")
    _require(bags.as_of is None or not np.isnat(bags.as_of).any(), "times")
    for offsets, owners, total in (
        (bags.bag_graphs, len(bags), bags.graph_count),
        (bags.graph_nodes, bags.graph_count, nodes),
        (bags.graph_edges, bags.graph_count, edges),
    ):
        _require(len(offsets) == owners + 1 and offsets[0] == 0 and offsets[-1] == total, "offsets")
        _require(_within(offsets, 0, total + 1) and (np.diff(offsets) >= 0).all(), "offsets")
    for names, types in (bags.node_type_names, bags.node_types), (bags.edge_type_names, bags.edge_types):
        _require(_are_texts(names) and _within(types, 0, len(names)), "types")
    node_graphs, edge_graphs = bags.node_graphs, owners_of(bags.graph_edges)
    for ends in bags.sources, bags.targets:
        _require(_within(ends, 0, nodes) and np.array_equal(node_graphs[ends], edge_graphs), "edges")
    if bags.roots is not None:
        _require(len(bags.roots) == bags.graph_count and _within(bags.roots, -1, nodes), "roots")
        occupied = np.flatnonzero(np.diff(bags.graph_nodes))
        _require(np.array_equal(np.flatnonzero(bags.roots >= 0), occupied), "roots")
        _require(np.array_equal(node_graphs[bags.roots[occupied]], occupied), "roots")
    if bags.node_entities is not None:
        _require(len(bags.node_entities) == nodes, "entities")
        _require(_within(bags.node_entities, -1, len(bags.entity_keys)), "entities")
    _require(len(bags.entity_keys) == len(bags.entity_names), "entities")
    _require({str}.issuperset(map(type, [*bags.entity_keys, *bags.entity_names])), "entities")
    for columns, count in (bags.node_columns, nodes), (bags.edge_columns, edges):
        for attribute, column in columns.items():
            _require(_is_sound(column, count), f"values of {attribute}")


def _is_sound(column: Column, owners: int) -> bool:
    return bool(
        len(column.owners) == len(column.values)
        and _within(column.owners, 0, owners)
        and (np.diff(column.owners) >= 0).all()
        and np.isfinite(column.values).all()
        and (
            column.categories is None
            or (_are_texts(column.categories) and _within(column.values, 0, len(column.categories)))
        )
    )


def _are_texts(names: tuple[str, ...]) -> bool:
    """Whether they are distinct texts, in order."""
    return {str}.issuperset(map(type, names)) and all(one < other for one, other in pairwise(names))


def _within(values: Ints | NDArray[Any], low: int, beyond: int) -> bool:
    return not len(values) or bool(values.min() >= low and values.max() < beyond)


def _require(holds: object, what: str) -> None:
    if not holds:
        raise ValueError(f"bad {what}")
