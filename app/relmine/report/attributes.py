"""Conditions as phrases that follow a noun: "of 120 minutes or more"."""

from collections.abc import Iterable, Mapping

from relmine.bags.schema import AGE, RECORD_ATTRIBUTES, Schema
from relmine.report import english
from relmine.report.bounds import Bounds, merged
from relmine.report.english import Subject
from relmine.report.lexicon import CURRENCIES, PREPOSITIONS, TIME_UNITS, UNITS
from relmine.report.records import record_phrase
from relmine.structures import Condition
from relmine.wording import AttributeWording

_COUNT_WORDS = frozenset(["count", "n", "num", "number", "of"])
_NAMING_VERBS = {"name": "named", "title": "titled"}


def is_age(attribute: str, schema: Schema) -> bool:
    return attribute == AGE and schema.age_unit is not None


def when(age: Bounds, schema: Schema) -> str:
    """An age as a time before the bag's own: "in the ten years before"."""
    one = english.singular(schema.age_unit or "")
    unit = english.plural(one, {})
    if age.high is None:
        return f"{english.count_word(age.low or 0)} or more {unit} before"
    if age.low is not None or age.high <= 0:
        return f"{age.quantity(unit)} before"
    return f"in the {one} before" if age.high == 1 else f"in the {english.count_word(age.high)} {unit} before"


def node_phrases(
    conditions: Iterable[Condition],
    wording: Mapping[str, AttributeWording],
    schema: Schema,
    subject: Subject,
    example: str = "example",
) -> list[str]:
    """`example` is the noun for a bag's root, of which a track record speaks."""
    phrases = []
    for test in merged(conditions):
        own = wording.get(test.attribute, AttributeWording())
        if given := _given_phrase(test, own, schema, subject):
            phrases.append(given)
        elif isinstance(test, Condition):
            phrases.append(_text_phrase(test, own, subject))
        elif is_age(test.attribute, schema):
            time = when(test, schema)
            phrases.append(f"first seen {time}" if subject.person else f"from {time.removeprefix('in ')}")
        elif test.attribute in RECORD_ATTRIBUTES:
            phrases.append(record_phrase(test, schema, subject, example))
        else:
            phrases.append(_numeric_phrase(test, own.unit))
    return phrases


def edge_phrases(
    conditions: Iterable[Condition], wording: Mapping[str, AttributeWording], schema: Schema
) -> tuple[list[str], list[str]]:
    """Phrases that plainly speak of an edge, and asides that would seem to speak of its node."""
    phrases, asides = [], []
    for test in merged(conditions):
        own, name = wording.get(test.attribute, AttributeWording()), attribute_name(test.attribute)
        subject = name if _is_symbol(name) else f"the {name}"
        if given := _given_phrase(test, own, schema, Subject("edge")):
            phrases.append(given)
        elif isinstance(test, Condition):
            truth = test.value in ("true", "false")
            asides.append(f'"{name}" is {test.value}' if truth else f'{subject} is "{text_value(test, own)}"')
        elif is_age(test.attribute, schema):
            phrases.append(when(test, schema))
        else:
            verb = "are" if english.is_plural(name.rpartition(" ")[2]) else "is"
            asides.append(f"{subject} {verb} {test.amount(own.unit or '')}")
    return phrases, asides


def attribute_name(attribute: str) -> str:
    return attribute if english.is_code(attribute) else " ".join(english.words(attribute))


def text_value(condition: Condition, own: AttributeWording) -> str:
    return english.title_case(str(condition.value)) if own.title_case else str(condition.value)


def _is_symbol(name: str) -> bool:
    """Such as f12 or "feature 3", which take no article."""
    return english.is_code(name) or any(map(str.isdigit, name.rpartition(" ")[2]))


def _given_phrase(
    test: Condition | Bounds, own: AttributeWording, schema: Schema, subject: Subject
) -> str | None:
    if isinstance(test, Condition):
        if test.value in own.phrases:
            return subject.agree(own.phrases[str(test.value)])
        return own.phrase and subject.gap(own.phrase).around(text_value(test, own))
    unit = own.unit or (is_age(test.attribute, schema) and schema.age_unit) or ""
    one_sided = own.at_most if test.low is None else own.at_least if test.high is None else None
    if one_sided:
        return subject.gap(one_sided).around(test.bare(unit))
    return own.phrase and subject.gap(own.phrase).around(test.amount(unit))


def _text_phrase(condition: Condition, own: AttributeWording, subject: Subject) -> str:
    name = attribute_name(condition.attribute)
    if name in _NAMING_VERBS:
        return f'{_NAMING_VERBS[name]} "{text_value(condition, own)}"'
    if condition.value not in ("true", "false"):
        verb = "include" if english.is_plural(name.rpartition(" ")[2]) else "is"
        return f'whose {name} {verb} "{text_value(condition, own)}"'
    holds = condition.value == "true"
    verb, _, rest = name.partition(" ")
    if verb == "has" and rest and not english.is_past(rest.split()[0]):
        thing = rest if english.is_plural(rest.split()[-1]) else english.indefinite(rest)
        return f"{'with' if holds else 'without'} {thing}"
    negation = "" if holds else "not "
    if verb in ("is", "was", "has") and rest:
        agreed = subject.agree({"is": "{is|are}", "was": "{was|were}", "has": "{has|have}"}[verb])
        return f"{subject.who} {agreed} {negation}{rest}"
    return f"{negation}marked as {name}"


def _numeric_phrase(bounds: Bounds, unit: str | None) -> str:
    name = attribute_name(bounds.attribute)
    if _is_symbol(name):
        return f"with {name} at {bounds.amount(unit or '')}"
    found = name.split()
    if unit is None:
        things = [word for word in found if word not in _COUNT_WORDS]
        if len(found) > 2 and found[0] in TIME_UNITS and found[1] in PREPOSITIONS | {"since", "until"}:
            return f"with {bounds.quantity(found[0])} {' '.join(found[1:])}"
        if len(found) > 1 and found[-1].lower() in UNITS | CURRENCIES:
            last = found.pop().lower()
            name = " ".join(found).removesuffix(" in")
            unit = last.upper() if last in CURRENCIES else last
        elif things and ({found[0], found[-1]} & (_COUNT_WORDS - {"of"})) and found[-1] != "number":
            return f"with {bounds.how_many(english.plural(english.singular(' '.join(things)), {}))}"
        elif english.is_plural(found[-1]):
            return f"with {bounds.quantity(name)}"
    return f"with {english.indefinite(name)} of {bounds.amount(unit or '')}"
