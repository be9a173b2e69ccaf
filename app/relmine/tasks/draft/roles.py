"""What each property of a kind is for, judged by its name and its sampled values."""

import re
import statistics
from dataclasses import dataclass, field

from relmine.tasks.draft.dates import Date, as_date, misspelt_date, words
from relmine.tasks.draft.survey import Property, Sample

_NUMBERS = {"INTEGER", "FLOAT"}
# A text with more values than this says too little about each of them.
_MOST_CATEGORIES = 1000

_ID = re.compile(r"\b(\w*uid|id|key|sku|isbn)$|^id\b")
_MAYBE_ID = re.compile(r"\b(number|no|nr|num|code|ref)$")
_CODE = re.compile(r"\b(zip\w*|post(al ?)?code|mcc|code|type|kind|category)$")
_NAME = re.compile(r"\b(\w*name|title)$")
_KIND = re.compile(r"(kind|type|category)")
_BIRTH = re.compile(r"\b(birth\w*|born|dob)\b")
_BEGINNING = re.compile(r"\b(creat|open|start|since|placed|sign|join|regist|issued|added|from|first)")
# Such a date is written, or written over, long after the element was first known.
_LATER = re.compile(r"\b(updat|modif|last|latest|clos|end|expir|due|until|delet|cancel|death|died|next|to\b)")


@dataclass
class Roles:
    id: str | None = None
    name: str | None = None
    kind: str | None = None
    date: Date | None = None
    # These two map a property to whether it is mined as a number, and to its age's name.
    properties: dict[str, bool] = field(default_factory=dict)
    ages: dict[str, str] = field(default_factory=dict)
    categories: list[str] = field(default_factory=list)
    labels: list[str] = field(default_factory=list)
    identity: bool = False
    # Property -> why it is not mined.
    left_out: dict[str, str] = field(default_factory=dict)
    # Property -> a value that keeps it from being read as a date.
    misspelt: dict[str, str] = field(default_factory=dict)


def assign_roles(
    sample: Sample, barred: dict[str, str], *, dated: bool, is_node: bool, as_of: Date | None = None
) -> Roles:
    """`barred` gives the reason for each property that may play no part. `as_of` is for the root's kind."""
    roles = Roles(left_out={name: why for name, why in barred.items() if name in sample.properties})
    free = [found for found in sample.properties.values() if found.name not in barred]
    dates = {found.name: date for found in free if (date := as_date(found))}
    if as_of:
        dates[as_of.source.name] = as_of
        beginnings = [date for date in dates.values() if _BEGINNING.search(words(date.source.name))]
        roles.date = _own_date(beginnings, sample.size) or as_of
    elif dated:
        roles.date = _own_date(list(dates.values()), sample.size)
    if is_node:
        plain = [found for found in free if found.name not in dates and not found.is_list]
        roles.id = next((found.name for found in likely_ids(plain, sample.size)), None)
        names = [found.name for found in plain if _NAME.search(words(found.name)) and "STRING" in found.types]
        roles.name = min(names, key=len, default=None)
        roles.labels = [label for label, nodes in sample.labels.items() if len(nodes) < sample.size]
    for found in free:
        if date := dates.get(found.name):
            _place_date(roles, date, dated)
        elif odd := misspelt_date(found):
            roles.misspelt[found.name] = odd
            roles.left_out[found.name] = "a date that is not ISO"
        elif found.name not in (roles.id, roles.name):
            _place_value(roles, found, is_node)
    return roles


def likely_ids(properties: list[Property], size: int) -> list[Property]:
    """Those that tell every sampled node from every other, the likeliest first."""

    def rank(found: Property) -> int | None:
        spelt = words(found.name)
        if found.types not in ({"STRING"}, {"INTEGER"}) or found.is_list or len(set(found.texts)) < size:
            return None
        patterns = [_ID, _MAYBE_ID, _NAME]
        unnamed = len(patterns) if "STRING" in found.types and size >= 20 else None
        return next((place for place, pattern in enumerate(patterns) if pattern.search(spelt)), unnamed)

    ranked = [(place, len(found.name), found) for found in properties if (place := rank(found)) is not None]
    return [found for *_, found in sorted(ranked, key=lambda entry: entry[:2])]


def _own_date(dates: list[Date], size: int) -> Date | None:
    """The date on which an element came to be: by its name, then the fullest, then the earliest."""

    def rank(date: Date) -> tuple[bool, float, str]:
        found = date.source
        is_beginning = bool(_BEGINNING.search(words(found.name)))
        return not is_beginning, -round(len(found.values) / size, 1), statistics.median_low(found.texts)

    fitting = [
        date
        for date in dates
        if not any(pattern.search(words(date.source.name)) for pattern in (_LATER, _BIRTH))
    ]
    return min(fitting, key=rank, default=None)


def _place_date(roles: Roles, date: Date, dated: bool) -> None:
    name = date.source.name
    if date is roles.date:
        return
    if not dated:
        roles.left_out[name] = "a date, and the task has no as_of"
    elif _BIRTH.search(words(name)) and date.format == (roles.date.format if roles.date else "iso"):
        roles.ages[name] = f"since_{name}"
    else:
        roles.left_out[name] = "a further date; list it under `ages` if it is never written over"


def _place_value(roles: Roles, found: Property, is_node: bool) -> None:
    spelt, texts = words(found.name), found.texts
    distinct = len(set(texts))
    repeats = distinct <= min(_MOST_CATEGORIES, max(len(texts) // 2, min(len(texts), 20)))
    if not found.types <= _NUMBERS | {"STRING", "BOOLEAN"}:
        roles.left_out[found.name] = f"a {min(found.types - _NUMBERS).lower()}"
    elif _ID.search(spelt) or (_MAYBE_ID.search(spelt) and not repeats):
        roles.left_out[found.name] = "an id"
    elif found.is_list and "FLOAT" in found.types and not repeats:
        roles.left_out[found.name] = "a vector"
    elif found.types <= _NUMBERS and not (_CODE.search(spelt) and found.types == {"INTEGER"}):
        roles.properties[found.name] = True
    elif not repeats:
        roles.left_out[found.name] = "text that seldom repeats"
    elif is_node and _KIND.fullmatch(spelt) and not found.is_list and roles.kind is None:
        roles.kind = found.name
        roles.categories.append(found.name)
    elif found.types & _NUMBERS:
        roles.categories.append(found.name)
    else:
        roles.properties[found.name] = False
