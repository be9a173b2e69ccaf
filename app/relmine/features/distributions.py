"""Class-conditional distributions, and a bag's distances to them (Perlich and Provost, 2005).

All the values that a path reaches in the bags of one class make one distribution. A bag's own values make
another, and the distances between the two are features. This suits identifiers, whose values are too many to
count one by one.

The labels are kept in blocks, and a bag never sees the block that holds its own. Dated bags see the blocks
that were known before their time. Others are dealt into folds, and see all the other folds. Leaving out only
the bag itself would not do: what is left then differs by its label, and a tree can read that.
"""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from relmine.bags.bagset import BagSet, Floats, Ints, Mask
from relmine.features.paths import Attribute, Rows, TypedPath, Walker
from relmine.features.stored import Array

# A distribution gives a column for each measure and target, in this order. The last is positive - negative.
MEASURES = ("cosine", "euclidean", "likelihood")
TARGETS = ("negative", "positive", "difference")

FOLDS = 10
MOST_PERIODS = 64
# How many sightings, shared between the classes by their sizes, each value is given in the likelihood.
SMOOTHING = 2.0


@dataclass(frozen=True)
class Blocks:
    """Which training labels a bag may see. Its *view* is a row of `seen`; the last view sees them all."""

    # The time in microseconds by which each period's labels were known. None when the blocks are folds.
    ends: Array | None

    @classmethod
    def fit(cls, bags: BagSet) -> Self:
        """Periods, unless the times are so close that most bags would see next to nothing."""
        if bags.as_of is None:
            return cls(None)
        known = np.sort(_known(bags))
        if np.median(np.searchsorted(known, _microseconds(bags.as_of))) < len(bags) / 10:
            return cls(None)
        ends = np.unique(known)
        if len(ends) > MOST_PERIODS:
            ends = np.unique(known[np.linspace(0, len(known) - 1, MOST_PERIODS + 1).astype(int)[1:]])
        return cls(ends)

    @property
    def count(self) -> int:
        return FOLDS if self.ends is None else len(self.ends)

    @property
    def seen(self) -> Mask:
        low, high = self.hidden(np.arange(self.count + 1))
        blocks = np.arange(self.count)
        return (blocks < low[:, None]) | (blocks >= high[:, None])

    def hidden(self, views: Ints) -> tuple[Ints, Ints]:
        """The range of blocks that each view hides."""
        return views, np.minimum(views + (1 if self.ends is None else self.count), self.count)

    def of(self, bags: BagSet) -> Ints:
        """The block of each training bag."""
        if self.ends is None:
            return np.array([zlib.crc32(str(name).encode()) % FOLDS for name in bags.ids], np.int64)
        return np.searchsorted(self.ends, _known(bags))

    def views(self, bags: BagSet, training: bool) -> Ints:
        if self.ends is not None and bags.as_of is not None:
            return np.searchsorted(self.ends, _microseconds(bags.as_of))
        return self.of(bags) if training else np.full(len(bags), self.count)


@dataclass(frozen=True)
class Categorical:
    """The distributions of a text attribute or, with no attribute, of the identities that a path reaches."""

    path: TypedPath
    attribute: Attribute | None
    values: list[str]
    keys: Array  # ascending: value * blocks + block, for each pair that occurs
    running: Array  # [class, key + 1]: the sightings under all earlier keys
    totals: Array  # [class, view]: sightings
    squares: Array  # [class, view]: the sum of each value's sightings, squared
    distinct: Array  # [view]: values

    @classmethod
    def fit(
        cls, path: TypedPath, attribute: Attribute | None, walker: Walker, blocks: Blocks, of: Ints
    ) -> Self:
        owners, _, codes, texts = _sightings(walker, walker.rows(path), attribute)
        present, codes = np.unique(codes, return_inverse=True)
        keys, places = np.unique(codes * blocks.count + of[owners], return_inverse=True)
        labels = walker.bags.labels[owners]
        counts = np.array([np.bincount(places[labels == label], minlength=len(keys)) for label in (0, 1)])
        seen, shape = blocks.seen.astype(float), (len(present), blocks.count)
        tables = [csr_array((row.astype(float), np.divmod(keys, blocks.count)), shape) for row in counts]
        either = tables[0] + tables[1]
        return cls(
            path,
            attribute,
            [texts[code] for code in present.tolist()],
            keys,
            np.pad(counts.cumsum(axis=1), ((0, 0), (1, 0))),
            np.array([seen @ table.sum(axis=0) for table in tables]),
            np.array([((seen @ (table.T @ table).toarray()) * seen).sum(axis=1) for table in tables]),
            np.array([np.count_nonzero(either @ view) for view in seen]),
        )

    def distribution(self, label: int, blocks: Blocks) -> dict[str, float]:
        """The share of each value in one class, over all the training bags."""
        numbers = np.arange(len(self.values))
        counts = self._counts(numbers, np.full(len(numbers), blocks.count), blocks)[label]
        return dict(zip(self.values, (counts / counts.sum()).tolist(), strict=True))

    def distances(self, walker: Walker, blocks: Blocks, views: Ints) -> Floats:
        """[measure, class, bag]. NaN for a bag with no value, and for a class with none in its view."""
        size = len(walker.bags)
        owners, _, codes, texts = _sightings(walker, walker.rows(self.path), self.attribute)
        if not len(owners):
            return np.full((len(MEASURES), 2, size), np.nan)
        pairs, times = np.unique(owners.astype(np.int64) * len(texts) + codes, return_counts=True)
        owners, codes = np.divmod(pairs, len(texts))
        lengths = np.bincount(owners, times, size)
        shares = times / lengths[owners]
        counts = self._counts(self._numbers(codes, texts), views[owners], blocks)
        totals = self.totals[:, views]
        own = np.where(lengths > 0, np.bincount(owners, shares**2, size), np.nan)
        theirs = self.squares[:, views] / totals**2
        dots = np.array([np.bincount(owners, shares * row, size) for row in counts]) / totals
        logs = self._log_chances(counts, views[owners])
        likelihood = np.array([np.bincount(owners, shares * row, size) for row in logs]) + 0 * dots + 0 * own
        return np.array([dots / np.sqrt(own * theirs), np.sqrt(np.abs(own + theirs - 2 * dots)), likelihood])

    def evidence(self, walker: Walker, bag: int, blocks: Blocks, view: int) -> tuple[Ints, Floats]:
        """A bag's nodes that hold a value, and the log of how much likelier it is in the positive class."""
        _, nodes, codes, texts = _sightings(walker, walker.rows(self.path).of(bag), self.attribute)
        views = np.full(len(nodes), view)
        counts = self._counts(self._numbers(codes, texts), views, blocks)
        logs = self._log_chances(counts, views)
        return nodes, np.where(counts.any(axis=0), logs[1] - logs[0], 0)

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {value: number for number, value in enumerate(self.values)}

    def _numbers(self, codes: Ints, texts: Sequence[str]) -> Ints:
        """Positions in `values`. A new value gets the one past the end, under which no key lies."""
        present, places = np.unique(codes, return_inverse=True)
        find, new = self._positions.get, len(self.values)
        return np.array([find(texts[code], new) for code in present.tolist()], np.int64)[places]

    def _counts(self, numbers: Ints, views: Ints, blocks: Blocks) -> Ints:
        """[class, value]: the sightings outside the hidden blocks."""
        bounds = np.array([0 * views, *blocks.hidden(views), 0 * views + blocks.count])
        before = self.running[:, np.searchsorted(self.keys, numbers * blocks.count + bounds)]
        counts: Ints = before[:, 1] - before[:, 0] + before[:, 3] - before[:, 2]
        return counts

    def _log_chances(self, counts: Ints, views: Ints) -> Floats:
        # Smoothing in proportion to the classes makes a value that neither has seen as likely in both.
        totals = self.totals[:, views]
        added = SMOOTHING * totals / totals.sum(axis=0)
        logs: Floats = np.log((counts + added) / (totals + added * (self.distinct[views] + 1)))
        return logs


@dataclass(frozen=True)
class Normal:
    """The normal distributions of a numeric attribute. As a vector, one is its mean and its deviation."""

    path: TypedPath
    attribute: Attribute
    means: Array  # [class, view]
    deviations: Array  # [class, view]

    @classmethod
    def fit(cls, path: TypedPath, attribute: Attribute, walker: Walker, blocks: Blocks, of: Ints) -> Self:
        owners, numbers = _measurements(walker, path, attribute)
        known = walker.bags.labels[owners] >= 0
        owners, numbers = owners[known], numbers[known]
        # Sums of squares about a far origin would lose the variance to rounding.
        origin = np.median(numbers) if len(numbers) else 0.0
        cells = walker.bags.labels[owners].astype(np.int64) * blocks.count + of[owners]
        count, total, squares = (
            np.bincount(cells, (numbers - origin) ** power, 2 * blocks.count).reshape(2, -1) @ blocks.seen.T
            for power in range(3)
        )
        # One made-up sighting at the spread of both classes keeps a small class's variance above zero.
        pooled = squares.sum(axis=0) / count.sum(axis=0) - (total.sum(axis=0) / count.sum(axis=0)) ** 2
        variances = (squares - total**2 / count + pooled) / (count + 1)
        return cls(
            path, attribute, origin + total / count, np.sqrt(np.where(variances > 0, variances, np.nan))
        )

    def distances(self, walker: Walker, blocks: Blocks, views: Ints) -> Floats:
        """[measure, class, bag]. NaN for a bag with no value, and for a class with none in its view."""
        owners, numbers = _measurements(walker, self.path, self.attribute)
        size = len(walker.bags)
        count = np.bincount(owners, minlength=size)
        mean = np.bincount(owners, numbers, size) / count
        deviation = np.sqrt(np.bincount(owners, (numbers - mean[owners]) ** 2, size) / count)
        means, deviations = self.means[:, views], self.deviations[:, views]
        lengths = np.hypot(mean, deviation) * np.hypot(means, deviations)
        spread = (deviation**2 + (mean - means) ** 2) / deviations**2
        return np.array(
            [
                (mean * means + deviation * deviations) / lengths,
                np.hypot(mean - means, deviation - deviations),
                -0.5 * (spread + np.log(2 * np.pi * deviations**2)),
            ]
        )


def _sightings(
    walker: Walker, rows: Rows, attribute: Attribute | None
) -> tuple[Ints, Ints, Ints, Sequence[str]]:
    """The bag, the node and the code of each value on the rows, and the texts of the codes."""
    entities = walker.bags.node_entities
    if attribute is not None:
        positions, codes, texts = walker.texts(rows, attribute)
        return rows.bags[positions], rows.nodes[positions], codes, texts
    codes = np.full(len(rows.nodes), -1) if entities is None else entities[rows.nodes].astype(np.int64)
    return rows.bags[codes >= 0], rows.nodes[codes >= 0], codes[codes >= 0], walker.bags.entity_keys


def _measurements(walker: Walker, path: TypedPath, attribute: Attribute) -> tuple[Ints, Floats]:
    rows = walker.rows(path)
    numbers = walker.numbers(rows, attribute)
    present = ~np.isnan(numbers)
    return rows.bags[present], numbers[present]


def _microseconds(times: Array) -> Ints:
    return times.astype("datetime64[us]").astype(np.int64)


def _known(bags: BagSet) -> Ints:
    """When each label was known: never before its own bag's time, which stands in where none is given."""
    assert bags.as_of is not None
    return _microseconds(bags.as_of if bags.known_at is None else np.fmax(bags.as_of, bags.known_at))
