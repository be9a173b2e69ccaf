"""Which paths and aggregates a bag set offers. No label is read here."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations, islice

import numpy as np

from relmine.bags.bagset import Ints
from relmine.features.aggregates import Aggregate, Summary, selected
from relmine.features.paths import MOST_STEPS, Attribute, Filter, Rows, TypedPath, Walker
from relmine.search.cuts import cut_points
from relmine.structures import Condition

MOST_PATHS = 60
# An attribute with more values than this gets class-conditional distributions, and counts of its commonest.
FEW_VALUES = 24
CUT_POINTS = 4
MOST_ATTRIBUTES = 400  # of one path
MOST_FILTERS = 64  # of one path
# A feature that is set for a smaller share of the bags than this is left out.
LEAST_SHARE = 0.002

_OF_NUMBERS: tuple[Summary, ...] = ("sum", "min", "max", "mean")


@dataclass(frozen=True)
class PathSurvey:
    path: TypedPath
    numeric: list[Attribute]
    common_values: dict[Attribute, list[str]]  # of each text attribute
    many_valued: list[Attribute]


def survey(walker: Walker) -> list[PathSurvey]:
    return [_survey(walker, path) for path in _paths(walker)]


def propose(walker: Walker, surveys: list[PathSurvey], most: int) -> list[Aggregate]:
    """At most `most` aggregates. Those with fewer conditions, and set for more bags, are preferred."""
    offered = [offer for one in surveys for offer in _offers(walker, one)]
    preference = np.array([np.sqrt(support) / 4**level for _, support, level in offered])
    return [offered[number][0] for number in np.sort(np.argsort(-preference, kind="stable")[:most])]


def _paths(walker: Walker) -> list[TypedPath]:
    bags = walker.bags
    by_type = [TypedPath(False, name) for name in bags.node_type_names]
    if bags.roots is None:
        starts = _commonest(walker, by_type, MOST_PATHS // 3)
        everything = [TypedPath(False)] if len(by_type) > 1 else []
        return everything + starts + _commonest(walker, _longer(walker, starts), MOST_PATHS - len(starts) - 1)
    types = np.unique(bags.node_types[bags.roots[bags.roots >= 0]])
    paths = level = [TypedPath(True, bags.node_type_names[types[0]] if len(types) == 1 else None)]
    for _ in range(MOST_STEPS):
        level = _commonest(walker, _longer(walker, level), (MOST_PATHS - len(paths)) * 2 // 3)
        paths = paths + level
    # A type that several paths reach is also taken as a whole, and so is one that none reaches.
    ends = [path.end for path in paths[1:]]
    pooled = [path for path in by_type if ends.count(path.start) != 1]
    return paths + _commonest(walker, pooled, MOST_PATHS - len(paths))


def _longer(walker: Walker, paths: list[TypedPath]) -> list[TypedPath]:
    return [path.then(step) for path in paths for step in walker.next_steps(path)]


def _commonest(walker: Walker, paths: list[TypedPath], most: int) -> list[TypedPath]:
    support = {path: _bag_count(walker.rows(path).bags) for path in paths}
    kept = [path for path in paths if support[path] >= _least(walker)]
    return sorted(kept, key=lambda path: -support[path])[:most]


def _survey(walker: Walker, path: TypedPath) -> PathSurvey:
    rows, least = walker.rows(path), _least(walker)
    found = PathSurvey(path, [], {}, [])
    attributes = [Attribute(name) for name in sorted(walker.bags.node_columns)]
    attributes += [Attribute(name, True) for name in sorted(walker.bags.edge_columns) if path.steps]
    for attribute in attributes:
        if len(found.numeric) + len(found.common_values) >= MOST_ATTRIBUTES:
            break
        if _bag_count(rows.bags[~np.isnan(walker.numbers(rows, attribute))]) >= least:
            found.numeric.append(attribute)
            continue
        positions, codes, texts = walker.texts(rows, attribute)
        if len(codes):
            support = np.bincount(np.unique(rows.bags[positions] * np.int64(len(texts)) + codes) % len(texts))
            commonest = np.argsort(-support, kind="stable")[:FEW_VALUES]
            found.common_values[attribute] = [texts[code] for code in commonest if support[code] >= least]
            if np.count_nonzero(support) > FEW_VALUES:
                found.many_valued.append(attribute)
    return found


def _offers(walker: Walker, found: PathSurvey) -> Iterator[tuple[Aggregate, int, int]]:
    """Each aggregate, with the number of bags that have a row for it, and how specific it is."""
    path, rows = found.path, walker.rows(found.path)
    single = _bag_count(rows.bags) == len(rows.bags)
    counts: list[Summary] = ["exists"] if single else ["exists", "count", "share"]
    if len(path.steps) > 1 and not single:
        counts += ["parents", "most"]

    def under(where: tuple[Filter, ...], level: int) -> Iterator[tuple[Aggregate, int, int]]:
        chosen = selected(walker, rows, where)
        if (support := _bag_count(chosen.bags)) < _least(walker):
            return
        if any(len(selected(walker, rows, set(where) - {one}).bags) == len(chosen.bags) for one in where):
            return  # a condition changes nothing
        for function in counts:
            if function != "share" or where:
                yield Aggregate(function, path, where), support, level + (function in ("exists", "most"))
        if len(where) > 1 or (where and single):
            return
        level += len(where)
        fixed = [Attribute(one.condition.attribute, one.on_edge) for one in where if one.condition.op == "="]
        for attribute in found.numeric[: MOST_FILTERS if where else None]:
            for function in ("value",) if single else _OF_NUMBERS:
                yield Aggregate(function, path, where, attribute), support, level
        for attribute, values in found.common_values.items():
            if not single and attribute not in fixed and attribute not in found.many_valued:
                for value in values:
                    yield Aggregate("mode", path, where, attribute, value), support, level + 2

    yield from under((), 0)
    by_value = [
        Filter(Condition(attribute.name, "=", value), attribute.on_edge)
        for attribute, values in found.common_values.items()
        for value in values
    ]
    by_cut = list(islice(_cut_filters(walker, rows, found.numeric), MOST_FILTERS))
    for one in by_value + by_cut:
        yield from under((one,), 1)
    for one, other in combinations(by_value[:MOST_FILTERS] + by_cut, 2):
        if one.condition.op == "=" and one.condition.attribute != other.condition.attribute:
            yield from under((one, other), 2)


def _cut_filters(walker: Walker, rows: Rows, attributes: list[Attribute]) -> Iterator[Filter]:
    """Each cut point, facing its smaller side: the recent orders, and the dear ones."""
    for attribute in attributes:
        numbers = walker.numbers(rows, attribute)
        numbers = numbers[~np.isnan(numbers)]
        for cut in map(float, cut_points(numbers, CUT_POINTS)):
            high = (numbers >= cut).sum() <= (numbers <= cut).sum()
            yield Filter(Condition(attribute.name, ">=" if high else "<=", cut), attribute.on_edge)


def _bag_count(ascending: Ints) -> int:
    return int(np.count_nonzero(ascending[1:] != ascending[:-1])) + (len(ascending) > 0)


def _least(walker: Walker) -> float:
    return max(min(2, len(walker.bags)), LEAST_SHARE * len(walker.bags))
