"""A digest of a bag set, to tell whether two results came from the same data.

Each node, edge, graph and bag gets 64 bits, and what a thing holds is summed into it. So the order of bags,
graphs, edges and list items changes nothing, and neither does a type or an entity that no bag uses.
"""

from collections.abc import Iterable, Mapping
from hashlib import sha256
from zlib import crc32

import numpy as np
import orjson
from numpy.typing import NDArray

from relmine.bags.bagset import BagSet, Column, Ints

Hashes = NDArray[np.uint64]


def fingerprint(bags: BagSet) -> str:
    nodes = _elements(bags.node_type_names, bags.node_types, bags.node_columns)
    if bags.node_entities is not None:
        nodes = _pair(nodes, _texts([*bags.entity_keys, ""])[bags.node_entities])
    positions = np.arange(len(nodes)) - bags.graph_nodes[bags.node_graphs]
    nodes = _pair(nodes, positions.astype(np.uint64))
    sources, targets = nodes[bags.sources], nodes[bags.targets]
    ends = _pair(sources, targets) if bags.directed else sources + targets
    edges = _pair(_elements(bags.edge_type_names, bags.edge_types, bags.edge_columns), ends)

    graphs = _pair(_sums(nodes, bags.graph_nodes), _sums(edges, bags.graph_edges))
    if bags.roots is not None:
        graphs = _pair(graphs, np.append(nodes, np.uint64(0))[bags.roots])
    hashes = _pair(_texts(map(str, bags.ids)), _sums(graphs, bags.bag_graphs))
    hashes = _pair(hashes, bags.labels.astype(np.uint64))
    if bags.as_of is not None:
        hashes = _pair(hashes, bags.as_of.astype("datetime64[us]").view(np.uint64))
    schema = orjson.dumps([bags.schema.kinds, sorted(bags.schema.identities)], option=orjson.OPT_SORT_KEYS)
    return sha256(np.sort(hashes).astype("<u8").tobytes() + schema).hexdigest()[:32]


def _elements(type_names: tuple[str, ...], types: Ints, columns: Mapping[str, Column]) -> Hashes:
    hashes = _texts(type_names)[types]
    for name, column in columns.items():
        if column.categories is None:
            # Adding 0.0 turns -0.0 into 0.0.
            values = (column.values.astype(np.float64) + 0.0).view(np.uint64)
        else:
            values = _texts(column.categories)[column.values.astype(np.intp)]
        np.add.at(hashes, column.owners, _pair(_texts([name]), values))
    return hashes


def _texts(texts: Iterable[str]) -> Hashes:
    return _mix(np.fromiter((crc32(text.encode()) | len(text) << 32 for text in texts), np.uint64))


def _sums(hashes: Hashes, offsets: Ints) -> Hashes:
    running = np.zeros(len(hashes) + 1, np.uint64)
    np.cumsum(hashes, out=running[1:])
    return np.diff(running[offsets])


def _pair(first: Hashes, second: Hashes) -> Hashes:
    return _mix(_mix(first) + second)


def _mix(values: Hashes) -> Hashes:
    """The output function of SplitMix64."""
    mixed = values + np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in (30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB):
        mixed ^= mixed >> np.uint64(shift)
        mixed *= np.uint64(factor)
    mixed ^= mixed >> np.uint64(31)
    return mixed
