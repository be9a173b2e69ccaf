"""Recognising dates and durations, and writing Cypher for the way that a graph stores them."""

import re
from dataclasses import dataclass

from relmine.errors import InputError
from relmine.tasks import fragments
from relmine.tasks.draft.survey import Property
from relmine.tasks.spec import DateFormat

_DATE_TYPES = {"DATE", "ZONED DATETIME", "LOCAL DATETIME"}
_ISO = re.compile(
    r"\d{4}(-(0[1-9]|1[0-2])(-[0-3]\d([T ]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d(:?\d\d)?)?(\[.+\])?)?)?)?"
)
_YEAR_OR_DAY = re.compile(r"(1[5-9]|2[01])\d\d((0[1-9]|1[0-2])[0-3]\d)?")
_OTHER_SPELLING = re.compile(r"\d{1,4}[/.-](\d\d?|[A-Za-z]{3})[/.-]\d{2,4}\b|\d{4}-\d\d-\d\d")
_TIME_WORDS = re.compile(r"\b(\w*date|\w*time(stamp)?|ts|at|on|when|since|year|epoch|born|signup|\w{3,}ed)\b")
# From 1973 to 2100, which keeps the two apart.
_EPOCHS: dict[DateFormat, tuple[float, float]] = {
    "epoch_seconds": (1e8, 4.1e9),
    "epoch_millis": (1e11, 4.1e12),
}

_ISO_DURATION = re.compile(r"P(?=.)(-?\d{1,6}[YMWD])*(T(-?\d{1,6}[HMS])+)?")
_DURATION_UNITS = {
    "y|yrs?|years?": "P{}Y",
    "mo|months?": "P{}M",
    "w|weeks?": "P{}W",
    "d|days?": "P{}D",
    "h|hrs?|hours?": "PT{}H",
    "mins?|minutes?": "PT{}M",
    "s|secs?|seconds?": "PT{}S",
}


@dataclass(frozen=True)
class Date:
    source: Property
    format: DateFormat

    def moment(self, element: str) -> str:
        """Its first moment, as a zoned datetime."""
        value = f"{element}.{fragments.name(self.source.name)}"
        if self.format != "iso":
            return f"datetime({{epochMillis: {fragments.epoch_millis(value, self.format)}}})"
        return fragments.start_of(value) if "STRING" in self.source.types else f"datetime(toString({value}))"

    def is_past(self, element: str) -> str:
        """The plainest test that agrees with the extractor's."""
        value = f"{element}.{fragments.name(self.source.name)}"
        match sorted(self.source.types):
            case ["DATE"]:
                return f"{value} < date(as_of)"
            case ["LOCAL DATETIME"]:
                return f"{value} < localdatetime(as_of)"
            case ["ZONED DATETIME"]:
                return f"{value}.epochMillis < {fragments.NOW}"
            case ["INTEGER"] if self.is_year:
                return f"{value} < as_of.year"
        return fragments.known(value, self.format)

    @property
    def is_year(self) -> bool:
        return all(len(text) == 4 for text in self.source.texts)


def words(name: str) -> str:
    """`createdAt` and `CREATED_AT` give "created at"."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", " ", name).lower().strip()


def as_date(found: Property, expected: bool = False) -> Date | None:
    """A bare number is a date only if one is expected, or the property's name suggests it."""
    texts = found.texts
    if found.is_list or not texts or not found.types <= _DATE_TYPES | {"STRING", "INTEGER", "FLOAT"}:
        return None
    if found.types <= _DATE_TYPES or (all(map(_ISO.fullmatch, texts)) and max(map(len, texts)) > 4):
        return Date(found, "iso")
    if not expected and not _TIME_WORDS.search(words(found.name)):
        return None
    if all(map(_YEAR_OR_DAY.fullmatch, texts)):
        return Date(found, "iso")
    for spelling, (low, high) in _EPOCHS.items():
        if found.types <= {"INTEGER", "FLOAT"} and all(low <= float(text) <= high for text in texts):
            return Date(found, spelling)
    return None


def misspelt_date(found: Property) -> str | None:
    """A value that keeps a property of dates from being read as one."""
    texts = found.texts
    if found.is_list or 2 * sum(bool(_OTHER_SPELLING.match(text)) for text in texts) <= len(texts):
        return None
    return next((text for text in texts if not _ISO.fullmatch(text)), None)


def iso_duration(text: str, option: str) -> str:
    if _ISO_DURATION.fullmatch(iso := text.strip().upper()):
        return iso
    for unit, form in _DURATION_UNITS.items():
        if amount := re.fullmatch(rf"\+?(-?\d{{1,6}})\s*(?:{unit})", text.strip(), re.IGNORECASE):
            return form.format(amount[1])
    raise InputError(f"{option} takes a duration such as 7d, 12h, '3 months' or P1M15D, not {text!r}.")
