"""The pieces of Cypher that the extractor and a structure's query share, so that the two cannot disagree."""

import re
import textwrap

from relmine.db.connection import quoted
from relmine.tasks.spec import DAY, DateFormat, NodeKind

_PERIODS = "WHEN 4 THEN 'P1Y' WHEN 7 THEN 'P1M' WHEN 10 THEN 'P1D' ELSE 'PT0.001S'"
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
        return f"(toInteger({time} * {1000 if spelling == 'epoch_seconds' else 1}) + 1)"
    period = f"CASE size(toString({time})) {_PERIODS} END"
    return f"({start_of(time)} + duration({period})).epochMillis"


def last_step(time: str, spelling: DateFormat = "iso") -> str:
    """The milliseconds between `end_of` and where an age is counted from: the last day, or the instant."""
    if spelling != "iso":
        return "1"
    return f"CASE WHEN size(toString({time})) IN [4, 7, 10] THEN {DAY} ELSE 1 END"
