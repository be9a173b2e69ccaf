"""The conditions that a search may use, and a bit for each on every node or edge that it applies to."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from relmine.bags.bagset import BagSet, Column
from relmine.bags.conditions import values_meeting
from relmine.contract.search import Space
from relmine.errors import LimitError
from relmine.search.bits import Array
from relmine.search.cuts import cut_points
from relmine.structures import Condition

MOST_FLAG_BYTES = 4 << 30
# A test's place is its byte's offset in the flags, then whether it is on an edge, then its bit in the byte.
ON_EDGE = 1 << 8
OFFSET_SHIFT = 9


class Test(NamedTuple):
    """A condition on the nodes, or the edges, of one type."""

    on_edge: bool
    type: int
    condition: Condition
    # It names a kind, and so costs no condition.
    free: bool = False
    # An element takes one test of a group: a second would be redundant, or met by nothing.
    group: int = 0


class Flags(NamedTuple):
    """Planes of a byte for each node, then planes of a byte for each edge. Types share the planes."""

    planes: Array
    node_planes: int
    edge_planes: int
    places: Array
    # The share of its type's elements that meets each test.
    shares: Array


def choose_tests(bags: BagSet, space: Space) -> list[Test]:
    """In the order of names and values, so that the order of the input does not show."""
    tests: list[Test] = []
    for on_edge, types, columns in (
        (False, bags.node_types, bags.node_columns),
        (True, bags.edge_types, bags.edge_columns),
    ):
        for attribute, whole in sorted(columns.items()):
            if not space.max_conditions and attribute not in bags.schema.kinds.values():
                continue
            for type_ in np.flatnonzero(np.bincount(types[whole.owners])).tolist():
                free = not on_edge and bags.schema.kinds.get(bags.node_type_names[type_]) == attribute
                if not (free or space.max_conditions):
                    continue
                column = _of_type(whole, types, type_)
                several = not free and _has_lists(column)
                groups: dict[object, int] = {}
                for condition in _conditions(attribute, column, space):
                    sort = free or (condition if several and condition.op == "=" else condition.op)
                    tests.append(Test(on_edge, type_, condition, free, groups.setdefault(sort, len(tests))))
    return sorted(tests, key=lambda test: (test.on_edge, test.type))


def _conditions(attribute: str, column: Column, space: Space) -> Iterator[Condition]:
    if column.categories is not None:
        counts = np.bincount(column.values.astype(np.int64))
        commonest = np.argsort(-counts, kind="stable")[: min(space.most_values, np.count_nonzero(counts))]
        yield from (Condition(attribute, "=", column.categories[code]) for code in sorted(commonest.tolist()))
        return
    cuts = cut_points(column.values, space.cut_points)
    lowest, highest = column.values.min(), column.values.max()
    # A test that every value passes would ask only whether the attribute was recorded.
    yield from (Condition(attribute, ">=", cut) for cut in cuts if cut > lowest)
    yield from (Condition(attribute, "<=", cut) for cut in cuts if cut < highest)
    if lowest in cuts and highest in cuts and np.isin(column.values, cuts).all():
        yield from (Condition(attribute, "=", cut) for cut in (cuts if len(cuts) == 1 else cuts[1:-1]))


def flag_elements(bags: BagSet, tests: Sequence[Test]) -> Flags:
    """The tests must be sorted by `on_edge` and type."""
    bits = [bit for _, same in groupby(tests, lambda test: test[:2]) for bit, _ in enumerate(same)]
    node_planes, edge_planes = (
        max((bit // 8 + 1 for bit, test in zip(bits, tests, strict=True) if test.on_edge == side), default=0)
        for side in (False, True)
    )
    node_bytes = node_planes * len(bags.node_types)
    size = node_bytes + edge_planes * len(bags.edge_types)
    if size > MOST_FLAG_BYTES:
        raise LimitError(
            f"{len(tests):,} conditions on these bags need over {MOST_FLAG_BYTES >> 30} GB. "
            "Exclude some attributes, or lower cut_points."
        )
    planes = np.zeros(size, np.uint8)
    places, shares = np.zeros(len(tests), np.int64), np.zeros(len(tests))
    totals = np.bincount(bags.node_types), np.bincount(bags.edge_types)
    for (on_edge, type_, attribute), numbers in groupby(
        range(len(tests)), lambda number: (*tests[number][:2], tests[number].condition.attribute)
    ):
        types = bags.edge_types if on_edge else bags.node_types
        whole = (bags.edge_columns if on_edge else bags.node_columns).get(attribute, _NO_VALUES)
        column = _of_type(whole, types, type_)
        for plane, together in groupby(numbers, lambda number: bits[number] // 8):
            offset = on_edge * node_bytes + plane * len(types)
            byte = np.zeros(len(column.owners), np.uint8)
            for number in together:
                mask = 1 << bits[number] % 8
                met = values_meeting(column, tests[number].condition)
                byte |= met.view(np.uint8) * np.uint8(mask)
                places[number] = offset << OFFSET_SHIFT | on_edge * ON_EDGE | mask
                shares[number] = np.count_nonzero(met) / totals[on_edge][type_] if len(met) else 0
            if _has_lists(column):
                np.bitwise_or.at(planes[offset:], column.owners, byte)
            else:
                planes[offset:][column.owners] |= byte
    return Flags(planes, node_planes, edge_planes, places, shares)


_NO_VALUES = Column(np.empty(0, np.int32), np.empty(0))


def _of_type(column: Column, types: Array, type_: int) -> Column:
    kept = types[column.owners] == type_
    return column if kept.all() else Column(column.owners[kept], column.values[kept], column.categories)


def _has_lists(column: Column) -> bool:
    return bool((column.owners[1:] == column.owners[:-1]).any())
