"""Attribute values, gathered one at a time into columns."""

import math
from array import array
from collections.abc import Callable, Mapping
from datetime import date

import numpy as np

from relmine.bags.bagset import Column, Ints
from relmine.bags.limits import MAX_ATTRIBUTES
from relmine.errors import InputError, LimitError


class Codes(dict[str, int]):
    """Numbers each name as it first comes."""

    def __missing__(self, name: str) -> int:
        self[name] = code = len(self)
        return code

    def in_order(self, codes: array[int]) -> tuple[tuple[str, ...], Ints]:
        """The names sorted, and `codes` as positions among them."""
        names = tuple(sorted(self))
        position = np.empty(len(names), np.int32)
        position[[self[name] for name in names]] = np.arange(len(names))
        return names, position[np.asarray(codes)]


class ColumnBuilder:
    def __init__(self, name: str) -> None:
        self.name = name
        self.number_owners, self.numbers = array("i"), array("d")
        self.text_owners, self.texts = array("i"), array("i")
        self.categories = Codes()

    def __len__(self) -> int:
        return len(self.numbers) + len(self.texts)

    def add(self, owner: int, value: object, nested: bool = False) -> None:
        if type(value) is int or type(value) is float:
            if not -1e308 < value < 1e308:
                raise InputError(f"{self.name!r} is NaN or infinite; leave out a value that is not known")
            self.number_owners.append(owner)
            self.numbers.append(value)
        elif isinstance(value, str):
            if text := value.strip():
                self.text_owners.append(owner)
                self.texts.append(self.categories[text])
        elif isinstance(value, bool):
            self.add(owner, str(value).lower())
        elif isinstance(value, date):
            self.add(owner, value.isoformat())
        elif isinstance(value, np.generic | np.ndarray):
            self.add(owner, value.tolist(), nested)
        elif isinstance(value, list | tuple | set | frozenset) and not nested:
            for item in value:
                self.add(owner, item, nested=True)
        elif value is not None:
            raise InputError(f"{self.name!r} must be a number, text, a boolean or a flat list of them")

    def build(self, place: Callable[[int], str]) -> Column:
        """`place` says where an owner was read."""
        owners, numbers = np.asarray(self.number_owners), np.asarray(self.numbers)
        if not self.texts:
            return Column(owners, numbers)
        categories, codes = self.categories.in_order(self.texts)
        text_owners = np.asarray(self.text_owners)
        if not self.numbers:
            return Column(text_owners, codes.astype(np.float64), categories)
        quoted = np.array([number_or_nan(text) for text in categories])[codes]
        if (wrong := np.flatnonzero(~np.isfinite(quoted))).size:
            raise InputError(
                f"{place(text_owners[wrong[0]])}: {self.name!r} is {categories[codes[wrong[0]]]!r} here, but "
                f"a number elsewhere ({place(owners[0])}). An attribute holds numbers or text, not both."
            )
        owners = np.concatenate([owners, text_owners])
        order = np.argsort(owners, kind="stable")
        return Column(owners[order], np.concatenate([numbers, quoted])[order])


class Columns(dict[str, ColumnBuilder]):
    def __missing__(self, name: str) -> ColumnBuilder:
        if not isinstance(name, str):
            raise InputError(f"the name of an attribute must be text, not {name!r}")
        if len(self) >= MAX_ATTRIBUTES:
            raise LimitError(f"there are more than {MAX_ATTRIBUTES:,} different attributes")
        self[name] = column = ColumnBuilder(name)
        return column

    def build(self, place: Callable[[int], str]) -> Mapping[str, Column]:
        return {name: self[name].build(place) for name in sorted(self) if len(self[name])}


def number_or_nan(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return math.nan
