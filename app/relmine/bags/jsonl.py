"""Bags as JSON Lines: one bag a line, with its graphs in NetworkX's node-link form."""

import codecs
from collections.abc import Iterable, Iterator, Mapping
from typing import IO, Any

import numpy as np
import orjson

from relmine.bags.bagset import UNLABELLED, BagSet, Column
from relmine.bags.builder import EDGE_KEYS, NODE_KEYS, BagBuilder
from relmine.bags.limits import MAX_FILE_BYTES, MAX_LINE_BYTES
from relmine.bags.parts import json_value
from relmine.bags.schema import Schema
from relmine.contract.checking import checked
from relmine.errors import InputError, LimitError
from relmine.progress import Progress

FORMAT_VERSION = 1
_BAG_KEYS = frozenset({"id", "label", "root", "as_of", "known_at", "graphs", "schema", "version"})
_BAGS_AT_ONCE = 2000


def read_jsonl(
    file: IO[bytes], name: str, positive: str | None = None, progress: Progress | None = None
) -> BagSet:
    """Read JSON Lines, or one JSON array of bags. Errors begin with `name` and the line."""
    return _build(_records(file, name, progress or Progress()), name, positive)


def parse_bags(dicts: Iterable[Any], positive: str | None = None, name: str = "bags") -> BagSet:
    """Read bags that are already parsed, as in the body of a request."""
    return _build(((bag, f"{name}[{number}]") for number, bag in enumerate(dicts)), name, positive)


def _records(file: IO[bytes], name: str, progress: Progress) -> Iterator[tuple[Any, str]]:
    size = count = 0
    for number, line in enumerate(iter(lambda: file.readline(MAX_LINE_BYTES + 1), b""), 1):
        if (size := size + len(line)) > MAX_FILE_BYTES:
            raise LimitError(f"{name} is larger than {MAX_FILE_BYTES >> 30} GB.")
        line = line.removeprefix(codecs.BOM_UTF8)
        if not count and line.lstrip().startswith(b"["):
            array = _parse(line + file.read(MAX_LINE_BYTES), name, number)
            yield from ((bag, f"{name}, bag {position}") for position, bag in enumerate(array, 1))
        elif line.strip():
            yield _parse(line.rstrip(), name, number), f"{name}, line {number}"
            if (count := count + 1) % 500 == 0:
                progress.check()
                progress.report("reading bags", count)


def _parse(text: bytes, name: str, first_line: int) -> Any:
    if len(text) >= MAX_LINE_BYTES - 2:
        raise LimitError(f"{name}, line {first_line}: one JSON value is over {MAX_LINE_BYTES >> 20} MB.")
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError as error:
        if "UTF-8" in error.msg or b"\0" in text[:4]:
            cause = "the text is not UTF-8; save the file in that encoding"
        elif error.doc[error.pos :].lstrip("-").startswith(("NaN", "Infinity")):
            cause = "NaN and Infinity are not JSON; write null for a value that is not known"
        elif "end of data" in error.msg:
            cause = "the JSON stops before its end: the file is truncated, or a bag takes more than one line"
        else:
            cause = f"this is not JSON ({error.msg}, at column {error.colno})"
        raise InputError(f"{name}, line {first_line + error.lineno - 1}: {cause}.") from None


def _build(records: Iterable[tuple[Any, str]], name: str, positive: str | None) -> BagSet:
    builder = BagBuilder()
    stated: dict[str, Any] = {}
    empty = True
    for bag, place in records:
        if not isinstance(bag, dict):
            raise InputError(f'{place}: a bag must be an object with "id", "label" and "graphs".')
        if bag.get("version", FORMAT_VERSION) != FORMAT_VERSION:
            raise InputError(f"{place}: version {bag['version']!r} of this format needs a newer relmine.")
        for key in bag.keys() - _BAG_KEYS:
            if (meant := key.strip().casefold()) in _BAG_KEYS:
                raise InputError(f'{place}: write "{meant}", not "{key}".')
        _merge_schema(stated, bag.get("schema") or {}, place)
        builder.add(bag, place)
        empty = False
    if empty:
        raise InputError(f"{name} holds no bags.")
    return builder.build(positive, checked(Schema, stated, lambda field: f"{name}, schema.{field}"))


def _merge_schema(stated: dict[str, Any], schema: object, place: str) -> None:
    if not isinstance(schema, dict):
        raise InputError(f'{place}: "schema" must be an object.')
    for key, value in schema.items():
        if stated.setdefault(key, value) != value:
            raise InputError(f"{place}: schema.{key} differs from that of an earlier bag.")


def write_bags(bags: BagSet, file: IO[bytes]) -> None:
    """Write lines that read back as the same bags.

    Each line holds the schema, so that any of them can be cut out and mined. The wording is long and
    changes no finding, so only the first has it.
    """
    schema = bags.schema.model_dump(mode="json", exclude_defaults=True)
    for start in range(0, len(bags), _BAGS_AT_ONCE):
        for record in _as_records(bags.between(start, start + _BAGS_AT_ONCE)):
            record |= {"version": FORMAT_VERSION} | ({"schema": schema} if schema else {})
            file.write(orjson.dumps(record, option=orjson.OPT_APPEND_NEWLINE))
            schema.pop("wording", None)


def _as_records(bags: BagSet) -> Iterator[dict[str, Any]]:
    nodes, edges = _nodes(bags), _edges(bags)
    node_starts, edge_starts = bags.graph_nodes.tolist(), bags.graph_edges.tolist()
    for bag, identifier in enumerate(bags.ids):
        label = int(bags.labels[bag])
        record: dict[str, Any] = {"id": identifier, "label": None if label == UNLABELLED else label}
        for key, times in ("as_of", bags.as_of), ("known_at", bags.known_at):
            if times is not None and not np.isnat(times[bag]):
                record[key] = times[bag].item().isoformat() + "Z"
        graphs: list[dict[str, Any]] = []
        for graph in range(bags.bag_graphs[bag], bags.bag_graphs[bag + 1]):
            graphs.append(
                {
                    "directed": bool(bags.directed),
                    "multigraph": True,
                    "nodes": nodes[node_starts[graph] : node_starts[graph + 1]],
                    "edges": edges[edge_starts[graph] : edge_starts[graph + 1]],
                }
            )
            if bags.roots is not None and bags.roots[graph] >= 0:
                root = int(bags.roots[graph]) - node_starts[graph]
                if record.setdefault("root", root) != root:
                    graphs[-1]["root"] = root
        yield record | {"graphs": graphs}


def _nodes(bags: BagSet) -> list[dict[str, Any]]:
    positions = np.arange(len(bags.node_types)) - bags.graph_nodes[bags.node_graphs]
    nodes: list[dict[str, Any]] = [
        {"id": position, "label": bags.node_type_names[code]}
        for position, code in zip(positions.tolist(), bags.node_types.tolist(), strict=True)
    ]
    if bags.node_entities is not None:
        for node, entity in zip(nodes, bags.node_entities.tolist(), strict=True):
            if entity >= 0:
                if name := bags.entity_names[entity]:
                    node["name"] = name
                if bags.entity_keys[entity] != name:
                    node["entity"] = bags.entity_keys[entity]
    _add_attributes(nodes, bags.node_columns, NODE_KEYS)
    return nodes


def _edges(bags: BagSet) -> list[dict[str, Any]]:
    first = np.repeat(bags.graph_nodes[:-1], np.diff(bags.graph_edges))
    edges = [
        {"source": source, "target": target, "label": bags.edge_type_names[code]}
        for source, target, code in np.stack(
            [bags.sources - first, bags.targets - first, bags.edge_types]
        ).T.tolist()
    ]
    _add_attributes(edges, bags.edge_columns, EDGE_KEYS)
    return edges


def _add_attributes(
    elements: list[dict[str, Any]], columns: Mapping[str, Column], reserved: frozenset[str]
) -> None:
    for name, column in columns.items():
        distinct, codes = np.unique(column.values, return_inverse=True)
        values = [_written(value, column) for value in distinct.tolist()]
        for owner, code in zip(column.owners.tolist(), codes.tolist(), strict=True):
            holder = elements[owner].setdefault("attributes", {}) if name in reserved else elements[owner]
            if name not in holder:
                holder[name] = values[code]
            elif isinstance(holder[name], list):
                holder[name].append(values[code])
            else:
                holder[name] = [holder[name], values[code]]


def _written(value: float, column: Column) -> float | str:
    if column.categories is None:
        return json_value(value)
    text = column.categories[int(value)]
    return text == "true" if {"false", "true"}.issuperset(column.categories[:3]) else text
