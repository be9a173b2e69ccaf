"""The pieces of Cypher that the extractor and a structure's query share, so that the two cannot disagree."""

import re
import textwrap

from relmine.db.connection import quoted
from relmine.structures import Condition
from relmine.tasks.ages import GRAINS, INSTANT
from relmine.tasks.spec import DAY, MILLISECONDS, MONTHS, DateFormat, NodeKind, Unit

NOW = "as_of.epochMillis"

_MOST_MONTHS = 10**6
_PLAIN = re.compile(r"[A-Za-z][A-Za-z0-9_]*")


def name(text: str) -> str:
    """A label, type or property, in backticks only if it needs them."""
    return text if _PLAIN.fullmatch(text) else quoted(text)


def subquery(imports: str, template: str) -> str:
    # Indenting would change a string or a name that spans lines, and those need an odd quote on some line.
    spans_lines = any(
        line.count(quote) % 2
        for line in template.splitlines()
        if not line.lstrip().startswith("//")
        for quote in "'\"`"
    )
    body = template if spans_lines else textwrap.indent(template, "  ")
    return f"CALL ({imports}) {{\n{body}\n}}"


def node_key(node: str, kind: NodeKind | None) -> str:
    if kind is None or kind.id is None:
        return f"elementId({node})"
    return f"coalesce(toString({node}.{name(kind.id)}), elementId({node}))"


def start_of(time: str) -> str:
    """The first moment of a date, a time, a year or ISO text, as a zoned datetime."""
    return f"datetime(replace(toString({time}), ' ', 'T'))"


def end_of(time: str, spelling: DateFormat = "iso") -> str:
    """The epoch millisecond from which something is known: the one after its year, month, day or instant."""
    if spelling != "iso":
        return f"({epoch_millis(time, spelling)} + 1)"
    periods = " ".join(f"WHEN {size} THEN 'P1{unit[0].upper()}'" for size, unit in GRAINS.items())
    period = f"CASE size(toString({time})) {periods} ELSE 'PT0.001S' END"
    return f"({start_of(time)} + duration({period})).epochMillis"


def grain(time: str, spelling: DateFormat) -> str:
    if spelling != "iso":
        return str(INSTANT)
    size = f"size(toString({time}))"
    return f"CASE WHEN {size} IN {list(GRAINS)} THEN {size} ELSE {INSTANT} END"


def known(time: str, spelling: DateFormat) -> str:
    return f"{end_of(time, spelling)} <= {NOW}"


def age_test(
    time: str, spelling: DateFormat, grain: int, unit: Unit, condition: Condition, may_be_late: bool
) -> str:
    """A condition on the age of a date of one grain, with the very arithmetic of `ages`."""
    period, value = GRAINS.get(grain), float(condition.value)
    start = f"datetime(toString({time}))"
    if spelling != "iso":
        then = epoch_millis(time, spelling)
    elif period is None:
        then = f"{start_of(time)}.epochMillis"
    elif period == "days":
        then = f"{start}.epochMillis"
    else:
        then = f"({start} + duration({{{period}: 1, days: -1}})).epochMillis"

    def back(count: int, unit: Unit = "months") -> str:
        return f"(as_of - duration({{{unit}: {count}}})).epochMillis"

    compared = f"{condition.op} {number(value)}"
    if unit not in MONTHS:
        test = f"({NOW} - {then}) / {MILLISECONDS[unit]}.0 {compared}"
    elif period == unit:
        years = f"as_of.year - {start}.year"
        test = f"{years if unit == 'years' else f'({years}) * 12 + as_of.month - {start}.month'} {compared}"
    elif value == int(value) and abs(value) < _MOST_MONTHS:
        test = f"{back(int(value), unit)} {condition.op} {then}"
    else:
        # This is the age only within the month that the limit lies in. Elsewhere it is on the same side.
        months = int(min(max(value * MONTHS[unit], 0), _MOST_MONTHS))
        share = f"toFloat({back(months)} - {then}) / ({back(months)} - {back(months + 1)})"
        test = f"({months} + {share}) / {MONTHS[unit]} {compared}"
    if not may_be_late:
        return test
    return f"{test} AND {then} + {1 if period is None or spelling != 'iso' else DAY} <= {NOW}"


def epoch_millis(time: str, spelling: DateFormat) -> str:
    return f"toInteger({time} * 1000)" if spelling == "epoch_seconds" else f"toInteger({time})"


def number(value: float) -> str:
    return str(int(value)) if value == int(value) and abs(value) < 2**53 else repr(float(value))
