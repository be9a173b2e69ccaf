"""Track records: how the earlier examples that an entity belonged to were labelled."""

from bisect import bisect_left
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from relmine.bags.bagset import UNLABELLED, BagSet, Column, Ints, offsets_of
from relmine.bags.schema import RECORD_ATTRIBUTES
from relmine.tasks.ages import months_before
from relmine.tasks.assemble import Assembler, Piece
from relmine.tasks.examples import NEVER, Examples
from relmine.tasks.spec import MILLISECONDS, MONTHS, Spec

_CHUNK = 1 << 20


@dataclass(frozen=True)
class History:
    """Which entities belonged to the examples whose labels became known from `start` up to `end`."""

    start: int
    end: int
    # The entities' keys, by number. Those of one node type are a sorted range.
    keys: list[str]
    key_ranges: dict[str, tuple[int, int]]
    # The distinct times at which labels became known, ascending.
    times: Ints
    # entity * len(times) + the time's place, for each entity of each example, ascending. An entity's record
    # in a window is therefore one range of this array.
    memberships: Ints
    hits_before: Ints


def has_records(spec: Spec, examples: Examples) -> bool:
    return bool(
        spec.identities and ((examples.known_at != NEVER) & (examples.known_labels != UNLABELLED)).any()
    )


def window_starts(spec: Spec, as_of: Ints) -> Ints:
    window, unit = spec.records.window, spec.age_unit
    if window is None:
        return np.full(len(as_of), NEVER + 1)
    if unit in MONTHS:
        return months_before(as_of, window * MONTHS[unit])
    return as_of - window * MILLISECONDS[unit]


def history_examples(examples: Examples, start: int, end: int) -> Ints:
    known = (examples.known_at >= start) & (examples.known_at < end)
    return np.flatnonzero(known & (examples.known_labels != UNLABELLED))


def build_history(assembler: Assembler, pieces: list[Piece], start: int, end: int) -> History:
    """`pieces` must hold the bags of all of `history_examples`."""
    examples, type_names = assembler.examples, assembler.nodes.elements.type_names
    counted = np.zeros(len(examples.ids), bool)
    counted[history_examples(examples, start, end)] = True
    times = np.unique(examples.known_at[counted])
    # The label rides in the lowest bit, so that one sort in place orders both.
    suffix = np.searchsorted(times, examples.known_at) * 2 + (examples.known_labels == 1)
    bounds = np.searchsorted(assembler.entity_types, np.arange(len(type_names) + 1)).tolist()
    key_ranges = dict(zip(type_names, pairwise(bounds), strict=True))
    has_identity = np.isin(type_names, assembler.task.spec.identities)[assembler.entity_types]
    packed = []
    for piece in pieces:
        owners = np.repeat(piece.examples, piece.node_counts)
        # Two nodes with one key are one entity, which belongs to the example once.
        repeated = (np.diff(piece.entities, prepend=-1) == 0) & (np.diff(owners, prepend=-1) == 0)
        kept = counted[owners] & has_identity[piece.entities] & ~repeated
        packed.append(piece.entities[kept] * np.int64(2 * len(times)) + suffix[owners[kept]])
    memberships = np.concatenate(packed)
    memberships.sort()
    hits_before = offsets_of(memberships & 1)
    memberships >>= 1
    return History(start, end, assembler.entity_keys.tolist(), key_ranges, times, memberships, hits_before)


def with_records(bags: BagSet, history: History, numbers: Ints, spec: Spec) -> BagSet:
    """Each node with an identity gains its hits and total, and a rate unless the total is 0.

    `numbers` are those of the bags' entities in the history.
    """
    assert bags.as_of is not None and bags.node_entities is not None
    as_of = bags.as_of.astype("datetime64[ms]").astype(np.int64)
    firsts = np.searchsorted(history.times, window_starts(spec, as_of))
    lasts = np.searchsorted(history.times, as_of)
    has_identity = np.array([name in spec.identities for name in bags.node_type_names], bool)
    owners = np.flatnonzero(has_identity[bags.node_types]).astype(np.int32)
    if not owners.size:
        return bags
    hits, totals = np.empty(len(owners)), np.empty(len(owners))
    for start in range(0, len(owners), _CHUNK):
        nodes = owners[start : start + _CHUNK]
        owner_bags = np.searchsorted(bags.graph_nodes, nodes, "right") - 1
        bases = numbers[bags.node_entities[nodes]] * len(history.times)
        # Look-ups in order stay in the processor's cache.
        order = np.argsort(bases)
        low, high = (
            np.searchsorted(history.memberships, (bases + bound[owner_bags])[order])
            for bound in (firsts, lasts)
        )
        totals[start + order] = high - low
        hits[start + order] = history.hits_before[high] - history.hits_before[low]
    some = totals > 0
    rates = Column(owners[some], hits[some] / (totals[some] + spec.records.smoothing))
    added = dict(zip(RECORD_ATTRIBUTES, (Column(owners, hits), Column(owners, totals), rates), strict=True))
    columns = {**bags.node_columns, **added}
    return replace(
        bags, node_columns={name: columns[name] for name in sorted(columns) if len(columns[name].owners)}
    )


def history_numbers(bags: BagSet, history: History) -> Ints:
    """For a history made earlier. An entity that it lacks gets -1, whose range is empty."""
    types = np.zeros(len(bags.entity_keys), np.int32)
    types[bags.node_entities] = bags.node_types
    numbers = np.full(len(types), -1)
    for entity, key in enumerate(bags.entity_keys):
        low, high = history.key_ranges.get(bags.node_type_names[types[entity]], (0, 0))
        if (place := bisect_left(history.keys, key, low, high)) < high and history.keys[place] == key:
            numbers[entity] = place
    return numbers
