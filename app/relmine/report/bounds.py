"""The numeric conditions on an attribute as one range, and its figures in words."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from relmine.report import english
from relmine.structures import Condition


@dataclass(frozen=True)
class Bounds:
    """What the numeric conditions on one attribute allow."""

    attribute: str
    low: float | None
    high: float | None

    def amount(self, unit: str = "", scale: int = 1) -> str:
        """As in "120 minutes or more"."""
        if self.low is None or self.high is None:
            return f"{self.bare(unit, scale)} or {'less' if self.low is None else 'more'}"
        if self.low == self.high:
            return f"exactly {self.bare(unit, scale)}"
        return f"{english.number(self.low, scale)} to {measure(self.high, unit, scale)}"

    def bare(self, unit: str = "", scale: int = 1) -> str:
        value = self.low if self.high is None else self.high
        assert value is not None
        return measure(value, unit, scale)

    def signed(self, unit: str = "", scale: int = 1) -> str:
        """As in "≥ 120 minutes". The sign stays on the line of its figure."""
        if self.low is not None and self.high is not None and self.low != self.high:
            return self.amount(unit, scale)
        sign = "≤" if self.low is None else "≥" if self.high is None else "="
        return f"{sign}\u00a0{self.bare(unit, scale)}"

    def quantity(self, unit: str = "") -> str:
        """As in "at least 3 orders"."""
        if self.low is None or self.high is None:
            return f"at {'most' if self.low is None else 'least'} {self.bare(unit)}"
        return self.amount(unit)

    def how_many(self, things: str) -> str:
        """As `quantity`, for what cannot be fewer than none."""
        if self.high == 0:
            return f"no {things}"
        if self.low == 1 and self.high is None:
            return english.indefinite(english.singular(things))
        return self.quantity(things).replace("at most 1 ", "at most one ")


def measure(value: float, unit: str = "", scale: int = 1) -> str:
    figure = english.number(value, scale)
    if unit in ("", "%"):
        return figure + unit
    if unit in ("$", "€", "£", "¥"):
        return unit + figure
    return f"{figure} {english.singular(unit) if figure == '1' else unit}"


def merged(conditions: Iterable[Condition]) -> Iterator[Condition | Bounds]:
    """The text conditions, and one range for each numeric attribute."""
    distinct = list(dict.fromkeys(conditions))
    yield from (condition for condition in distinct if isinstance(condition.value, str))
    numeric = [(c.attribute, c.op, c.value) for c in distinct if not isinstance(c.value, str)]
    for attribute in dict.fromkeys(name for name, _, _ in numeric):
        low = max((value for name, op, value in numeric if name == attribute and op != "<="), default=None)
        high = min((value for name, op, value in numeric if name == attribute and op != ">="), default=None)
        if low is not None and high is not None and low > high:  # only a list can meet both
            yield from (Bounds(attribute, low, None), Bounds(attribute, None, high))
        else:
            yield Bounds(attribute, low, high)
