"""The classic aggregates of a path's rows, plain or under conditions."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np

from relmine.bags.bagset import Floats, Ints, Mask, offsets_of
from relmine.features.paths import Attribute, Filter, Rows, TypedPath, Walker
from relmine.kernels import kernel

# `parents` counts the objects one step back that have a row, and `most` is the most rows that one of them
# has. `value` is for a path with one row at most; should a new bag have more, it is their highest. The order
# is that of `_summarise`'s results.
Summary = Literal["exists", "count", "share", "parents", "most", "sum", "min", "max", "mean", "value"]
SUMMARIES: tuple[Summary, ...] = get_args(Summary)


@dataclass(frozen=True)
class Aggregate:
    """One column of the table. With no row to go by, counts and sums are 0 and the others are NaN.

    A count by value is a count where the attribute has that value. A mode takes a column for each `value`,
    which is 1 where that value is the commonest; of equals, the first in alphabetical order wins.
    """

    function: Summary | Literal["mode"]
    path: TypedPath
    where: tuple[Filter, ...] = ()
    attribute: Attribute | None = None
    value: str | None = None


class Aggregator:
    """Computes a list of aggregates. The plan is made once, so that one bag costs little."""

    def __init__(self, aggregates: Sequence[Aggregate]) -> None:
        by_path: dict[TypedPath, dict[int, Aggregate]] = defaultdict(dict)
        for number, aggregate in enumerate(aggregates):
            by_path[aggregate.path][number] = aggregate
        self._size = len(aggregates)
        self._plans = [_PathPlan(path, numbered) for path, numbered in by_path.items()]

    def compute(self, walker: Walker) -> Floats:
        """A row for each bag, and a column for each aggregate."""
        columns = np.zeros((self._size, len(walker.bags)))
        for plan in self._plans:
            plan.fill(walker, columns)
        return columns.T


class _PathPlan:
    def __init__(self, path: TypedPath, aggregates: dict[int, Aggregate]) -> None:
        self.path = path
        self.modes: dict[tuple[tuple[Filter, ...], Attribute], dict[str, int]] = defaultdict(dict)
        # One pass over the rows gives every summary of one attribute under one set of conditions.
        passes: dict[tuple[tuple[Filter, ...], Attribute | None], list[int]] = {}
        for number, one in aggregates.items():
            if one.function != "mode":
                columns = passes.setdefault((one.where, one.attribute), [-1] * len(SUMMARIES))
                columns[SUMMARIES.index(one.function)] = number
            elif one.attribute is not None and one.value is not None:
                self.modes[one.where, one.attribute][one.value] = number
        self.filters = list(dict.fromkeys(where for one in aggregates.values() for where in one.where))
        self.attributes = list(dict.fromkeys(attribute for _, attribute in passes if attribute))
        self.outputs = np.array(list(passes.values()), np.int64).reshape(-1, len(SUMMARIES))
        self.attribute_of = np.array([self.attributes.index(a) if a else -1 for _, a in passes], np.int64)
        self.required = np.array(
            [[one in where for one in self.filters] for where, _ in passes], bool
        ).reshape(len(passes), len(self.filters))

    def fill(self, walker: Walker, columns: Floats) -> None:
        rows = walker.rows(self.path)
        met = np.zeros((len(self.filters), len(rows.nodes)), bool)
        numbers = np.empty((len(self.attributes), len(rows.nodes)))
        if len(rows.nodes):
            for position, where in enumerate(self.filters):
                met[position] = walker.meeting(rows, where)
            for position, attribute in enumerate(self.attributes):
                numbers[position] = walker.numbers(rows, attribute)
            self._fill_modes(walker, rows, columns)
        offsets = offsets_of(np.bincount(rows.bags, minlength=len(walker.bags)))
        _summarise(
            offsets, rows.parents, met, numbers, self.required, self.attribute_of, self.outputs, columns
        )

    def _fill_modes(self, walker: Walker, rows: Rows, columns: Floats) -> None:
        for (where, attribute), wanted in self.modes.items():
            chosen = selected(walker, rows, where)
            positions, codes, texts = walker.texts(chosen, attribute)
            if len(codes):
                bags, modes = _modes(chosen.bags[positions], codes, len(texts))
                targets = np.array([wanted.get(text, -1) for text in texts])[modes]
                columns[targets[targets >= 0], bags[targets >= 0]] = 1


def selected(walker: Walker, rows: Rows, where: Iterable[Filter]) -> Rows:
    """The rows that meet all the conditions."""
    for one in where:
        rows = rows.where(walker.meeting(rows, one))
    return rows


def _modes(bags: Ints, codes: Ints, width: int) -> tuple[Ints, Ints]:
    """The bags that have a value, and the commonest code of each."""
    pairs, counts = np.unique(bags.astype(np.int64) * width + codes, return_counts=True)
    bags, codes = np.divmod(pairs, width)
    starts = np.flatnonzero(np.append(True, bags[1:] != bags[:-1]))
    return bags[starts], -np.maximum.reduceat(counts * width - codes, starts) % width


@kernel
def _summarise(
    offsets: Ints,
    parents: Ints,
    met: Mask,
    numbers: Floats,
    required: Mask,
    attribute_of: Ints,
    outputs: Ints,
    columns: Floats,
) -> None:
    chosen = np.empty(len(parents), np.bool_)
    for task in range(len(outputs)):
        for row in range(len(parents)):
            chosen[row] = True
        for where in range(len(met)):
            if required[task, where]:
                for row in range(len(parents)):
                    chosen[row] &= met[where, row]
        attribute = attribute_of[task]
        for bag in range(len(offsets) - 1):
            count = holders = most = run = total = 0.0
            low = high = np.nan
            parent = -1
            for row in range(offsets[bag], offsets[bag + 1]):
                number = numbers[attribute, row] if attribute >= 0 else 0.0
                if not chosen[row] or number != number:
                    continue
                if parents[row] != parent:
                    parent, holders, run = parents[row], holders + 1, 0.0
                count, run, total = count + 1, run + 1, total + number
                most = most if most > run else run
                low = low if low < number else number
                high = high if high > number else number
            share = count / (offsets[bag + 1] - offsets[bag])
            results = (1.0 * (count > 0), count, share, holders, most, total, low, high, total / count, high)
            for summary in range(len(results)):
                if outputs[task, summary] >= 0:
                    columns[outputs[task, summary], bag] = results[summary]
