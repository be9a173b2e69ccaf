"""Conditions as phrases that follow a noun: "of 120 minutes or more"."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from relmine.bags.schema import AGE, RECORD_ATTRIBUTES, Schema
from relmine.report import english
from relmine.report.lexicon import CURRENCIES, UNITS
from relmine.structures import Condition
from relmine.wording import AttributeWording

_COUNT_WORDS = frozenset(["count", "n", "num", "number", "of"])


@dataclass(frozen=True)
class Bounds:
    """What the numeric conditions on one attribute allow."""

    attribute: str
    low: float | None
    high: float | None

    def amount(self, unit: str = "", scale: int = 1, less: str = "less") -> str:
        """As in "120 minutes or more"."""
        if self.low is None or self.high is None:
            return f"{self.bare(unit, scale)} or {less if self.low is None else 'more'}"
        if self.low == self.high:
            return f"exactly {self.bare(unit, scale)}"
        return f"{english.number(self.low, scale)} to {measure(self.high, unit, scale)}"

    def bare(self, unit: str = "", scale: int = 1) -> str:
        value = self.low if self.high is None else self.high
        assert value is not None
        return measure(value, unit, scale)

    def quantity(self, unit: str = "") -> str:
        """As in "at least 3 orders"."""
        if self.low is None or self.high is None:
            return f"at {'most' if self.low is None else 'least'} {self.bare(unit)}"
        return self.amount(unit)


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


def is_age(test: Condition | Bounds, schema: Schema) -> bool:
    return isinstance(test, Bounds) and test.attribute == AGE and schema.age_unit is not None


def when(age: Bounds, schema: Schema) -> str:
    """An age as a time before the bag's own: "in the ten years before"."""
    one = english.singular(schema.age_unit or "")
    unit = english.plural(one, {})
    if age.low is not None or age.high is None or age.high <= 0:
        return f"{age.quantity(unit)} before"
    if age.high == 1:
        return f"in the {one} before"
    span = english.count_word(int(age.high)) if age.high == int(age.high) else english.number(age.high)
    return f"in the {span} {unit} before"


def node_phrases(
    conditions: Iterable[Condition],
    wording: Mapping[str, AttributeWording],
    schema: Schema,
    *,
    many: bool,
    person: bool,
    example: str,
) -> list[str]:
    """`example` is the noun for a bag's root, of which a track record speaks."""
    phrases = []
    for test in merged(conditions):
        own = wording.get(test.attribute, AttributeWording())
        if given := _given_phrase(test, own, schema, many):
            phrases.append(given)
        elif isinstance(test, Condition):
            phrases.append(_text_phrase(test, many, person))
        elif is_age(test, schema):
            start = english.agree("who date{s|} from ", many) if person else "from "
            phrases.append(start + when(test, schema).removeprefix("in "))
        elif test.attribute in RECORD_ATTRIBUTES:
            phrases.append(_record_phrase(test, schema, example))
        else:
            phrases.append(f"with {_numeric_phrase(test, own.unit)}")
    return phrases


def edge_phrases(
    conditions: Iterable[Condition], wording: Mapping[str, AttributeWording], schema: Schema
) -> tuple[list[str], list[str]]:
    """Phrases that plainly speak of an edge, and asides that would seem to speak of its node."""
    phrases, asides = [], []
    for test in merged(conditions):
        own = wording.get(test.attribute, AttributeWording())
        if given := _given_phrase(test, own, schema, many=False):
            phrases.append(given)
        elif isinstance(test, Condition):
            value = test.value if test.value in ("true", "false") else f'"{test.value}"'
            asides.append(f"{attribute_name(test.attribute)} is {value}")
        elif is_age(test, schema):
            phrases.append(when(test, schema))
        else:
            asides.append(f"{attribute_name(test.attribute)} is {test.amount(own.unit or '')}")
    return phrases, asides


def attribute_name(attribute: str) -> str:
    return attribute if english.is_code(attribute) else " ".join(english.words(attribute))


def _given_phrase(test: Condition | Bounds, own: AttributeWording, schema: Schema, many: bool) -> str | None:
    if isinstance(test, Condition):
        value = str(test.value)
        if value in own.phrases:
            return english.agree(own.phrases[value], many)
        return own.phrase and english.gap(own.phrase, many).around(value)
    unit = own.unit or (is_age(test, schema) and schema.age_unit) or ""
    one_sided = own.at_most if test.low is None else own.at_least if test.high is None else None
    if one_sided:
        return english.gap(one_sided, many).around(test.bare(unit))
    return own.phrase and english.gap(own.phrase, many).around(test.amount(unit))


def _text_phrase(condition: Condition, many: bool, person: bool) -> str:
    name = attribute_name(condition.attribute)
    if condition.value not in ("true", "false"):
        return f'with {name} "{condition.value}"'
    holds = condition.value == "true"
    verb, _, rest = name.partition(" ")
    if verb == "has" and rest:
        thing = rest if english.is_plural(rest.split()[-1]) else english.indefinite(rest)
        return f"{'with' if holds else 'without'} {thing}"
    negation = "" if holds else "not "
    if verb == "is" and rest:
        return f"{'who' if person else 'that'} {'are' if many else 'is'} {negation}{rest}"
    return f"marked as {negation}{name}"


def _numeric_phrase(bounds: Bounds, unit: str | None) -> str:
    name = attribute_name(bounds.attribute)
    found = name.split()
    if english.is_code(name) or any(map(str.isdigit, name)):
        return f"{name} of {bounds.amount(unit or '')}"
    if unit is None:
        things = [word for word in found if word not in _COUNT_WORDS]
        if len(found) > 1 and found[-1].lower() in UNITS | CURRENCIES:
            last = found.pop().lower()
            name, unit = " ".join(found), last.upper() if last in CURRENCIES else last
        elif things and ({found[0], found[-1]} & (_COUNT_WORDS - {"of"})) and found[-1] != "number":
            return bounds.quantity(english.plural(english.singular(" ".join(things)), {}))
        elif english.is_plural(found[-1]):
            return bounds.quantity(name)
    return f"{english.indefinite(name)} of {bounds.amount(unit or '')}"


def _record_phrase(bounds: Bounds, schema: Schema, example: str) -> str:
    record = schema.wording.record
    past = "recent" if schema.record_window else "earlier"
    examples = record.examples or f"{past} {english.plural(example, schema.wording.plurals)}"
    positive = schema.classes[1]
    outcome = "positive" if positive.lower() in ("1", "true", "yes", "positive") else f'labelled "{positive}"'

    def hit(many: bool) -> str:
        return english.agree(record.hit, many) if record.hit else f"{'were' if many else 'was'} {outcome}"

    if bounds.attribute == "record_rate":
        # Smoothing lowers a rate, so the plain share may lie a little above an upper bound.
        share = "none" if bounds.high == 0 else "about " * (bounds.high is not None) + bounds.amount("%", 100)
        return f"of whose {examples} {share} {hit(True)}"
    amount = f"no {examples}" if bounds.high == 0 else bounds.quantity(examples)
    if bounds.attribute == "record_total":
        return f"with {amount}"
    return f"with {amount} that {hit(bounds.bare() != '1')}"
