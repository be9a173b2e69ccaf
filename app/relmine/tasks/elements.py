"""The declared properties of nodes and relationships: how to ask for them, and the arrays they become."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from relmine.bags.bagset import Column, Ints, offsets_of, owners_of, take_ranges
from relmine.bags.schema import AGE
from relmine.errors import InputError
from relmine.tasks import fragments
from relmine.tasks.spec import LABELS, Kind, NodeKind

# An element of an undated kind was always known. One of a dated kind that has no date never is.
ALWAYS, UNDATED = np.iinfo(np.int64).min, np.iinfo(np.int64).max


@dataclass(frozen=True)
class Dates:
    """One date for each element."""

    known_from: Ints  # epoch milliseconds
    grains: Ints


@dataclass(frozen=True)
class Elements:
    """Nodes or relationships as the graph holds them, before they take their places in bags."""

    type_names: list[str]
    types: Ints
    columns: dict[str, Column]
    # By the name of the age. The one named AGE dates the element itself.
    dates: dict[str, Dates]
    # Attributes that a plain comparison in Cypher would get wrong: lists, booleans and infinite numbers.
    lists: set[str]
    booleans: set[str]
    # The type, the age's name and the grain of the dates that occur.
    grains: set[tuple[str, str, int]]

    @cached_property
    def _offsets(self) -> dict[str, Ints]:
        return {
            name: offsets_of(np.bincount(column.owners, minlength=len(self.types)))
            for name, column in self.columns.items()
        }

    def columns_of(self, elements: Ints) -> dict[str, Column]:
        """The columns of a list of elements, in which they may repeat."""
        columns = {}
        for name, column in self.columns.items():
            places, offsets = take_ranges(self._offsets[name], elements)
            columns[name] = Column(owners_of(offsets), column.values[places], column.categories)
        return columns

    def known_from(self, elements: Ints) -> Ints:
        return self.dates[AGE].known_from[elements] if AGE in self.dates else np.full(len(elements), ALWAYS)


def field_expressions(element: str, kind: Kind) -> list[str]:
    """What to ask the server for. `ElementsBuilder.add` takes the answers in this order."""
    fields = [f"{element}.{fragments.name(name)}" for name in kind.properties.values()]
    for name in kind.categories.values():
        value = f"{element}.{fragments.name(name)}"
        fields.append(
            f"CASE WHEN {value} IS :: LIST<ANY> THEN toStringList({value}) ELSE toString({value}) END"
        )
    for name in kind.dates.values():
        value = f"{element}.{fragments.name(name)}"
        fields += [fragments.end_of(value, kind.date_format), fragments.grain(value, kind.date_format)]
    return fields


class ElementsBuilder:
    def __init__(self, where: str) -> None:
        self._where = where
        self.count = 0
        self._types: list[tuple[str, int]] = []
        self._columns: defaultdict[str, list[Column]] = defaultdict(list)
        self._dates: defaultdict[str, list[tuple[int, Ints, Ints]]] = defaultdict(list)
        self._lists: set[str] = set()
        self._booleans: set[str] = set()
        self._grains: set[tuple[str, str, int]] = set()

    def add(
        self,
        type_name: str,
        kind: Kind | None,
        count: int,
        fields: Sequence[Sequence[Any]],
        labels: Sequence[str] = (),
    ) -> None:
        """Append `count` elements of one type, with a sequence of values for each of `field_expressions`."""
        remaining = iter(fields)
        if kind is not None:
            for attribute in kind.values:
                self._add_values(type_name, attribute, next(remaining))
            for attribute in kind.dates:
                ends = np.array([UNDATED if end is None else end for end in next(remaining)], np.int64)
                grains = np.array(next(remaining), np.int8)
                self._dates[attribute].append((self.count, ends, grains))
                seen = np.unique(grains[ends != UNDATED]).tolist()
                self._grains.update((type_name, attribute, grain) for grain in seen)
        if isinstance(kind, NodeKind) and (mined := sorted(set(labels) & set(kind.labels))):
            self._add_values(type_name, LABELS, [mined] * count)
        self._types.append((type_name, count))
        self.count += count

    def _add_values(self, type_name: str, attribute: str, values: Sequence[Any]) -> None:
        owners = np.arange(self.count, self.count + len(values), dtype=np.int32)
        classes = set(map(type, values))
        if list in classes:
            self._lists.add(attribute)
            lists = [value if type(value) is list else [value] for value in values]
            owners = np.repeat(owners, [len(items) for items in lists])
            values = [item for items in lists for item in items]
            classes = set(map(type, values))
        classes.discard(type(None))
        if classes <= {int, float}:
            numbers = np.array(values, np.float64)
            finite = np.isfinite(numbers)
            if np.isinf(numbers).any():
                self._lists.add(attribute)
            column = Column(owners[finite], numbers[finite])
        elif classes <= {str, bool}:
            if bool in classes:
                self._booleans.add(attribute)
                values = [str(value).lower() if type(value) is bool else value for value in values]
            categories = tuple(sorted(set(values) - {None}))
            code_of = {None: -1} | {text: code for code, text in enumerate(categories)}
            codes = np.fromiter(map(code_of.__getitem__, values), np.float64, len(values))
            column = Column(owners[codes >= 0], codes[codes >= 0], categories)
        elif classes <= {int, float, str, bool}:
            raise _mixed(self._where, attribute)
        else:
            odd = min(found.__name__ for found in classes - {int, float, str, bool})
            raise InputError(
                f"{self._where}: {attribute!r} of {type_name} holds a {odd}, which cannot be mined. "
                'A date can be mined as the time since then: ages = { days_since = "PROPERTY" }.'
            )
        self._columns[attribute].append(column)

    def build(self) -> Elements:
        names = sorted({name for name, _ in self._types})
        codes = np.array([names.index(name) for name, _ in self._types], np.int32)
        dates = {}
        for attribute, pieces in self._dates.items():
            dates[attribute] = whole = Dates(np.full(self.count, ALWAYS), np.zeros(self.count, np.int8))
            for first, known_from, grains in pieces:
                whole.known_from[first : first + len(known_from)] = known_from
                whole.grains[first : first + len(known_from)] = grains
        return Elements(
            type_names=names,
            types=np.repeat(codes, np.array([count for _, count in self._types], np.int64)),
            columns=join_columns(self._columns, self._where),
            dates=dates,
            lists=self._lists,
            booleans=self._booleans,
            grains=self._grains,
        )


def join_columns(pieces: dict[str, list[Column]], where: str) -> dict[str, Column]:
    """Each attribute's pieces end to end, with only the categories that occur. It empties `pieces`."""
    columns = {}
    for attribute in sorted(pieces):
        if not (parts := [part for part in pieces.pop(attribute) if len(part.owners)]):
            continue
        if len({part.categories is None for part in parts}) > 1:
            raise _mixed(where, attribute)
        owners = np.concatenate([part.owners for part in parts])
        if parts[0].categories is None:
            columns[attribute] = Column(owners, np.concatenate([part.values for part in parts]))
        else:
            names, codes = join_names([(part.categories or (), part.values) for part in parts])
            columns[attribute] = Column(owners, codes.astype(np.float64), names)
    return columns


def join_names(pieces: Sequence[tuple[Sequence[str], Any]]) -> tuple[tuple[str, ...], Ints]:
    """From pieces that each number their own names: the names that occur, sorted, and all the numbers."""
    found = [(names, *np.unique(codes, return_inverse=True)) for names, codes in pieces]
    texts = [[names[int(code)] for code in used.tolist()] for names, used, _ in found]
    joined = tuple(sorted(set().union(*texts)))
    code_of = {text: code for code, text in enumerate(joined)}
    return joined, np.concatenate(
        [
            np.array([code_of[text] for text in used], np.int32)[places]
            for used, (_, _, places) in zip(texts, found, strict=True)
        ]
    )


def _mixed(where: str, attribute: str) -> InputError:
    return InputError(
        f"{where}: the attribute {attribute!r} holds both numbers and text. List it under `categories` to "
        "mine it as text, or give it another name on one of the kinds that have it."
    )
