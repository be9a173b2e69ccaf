"""An edge as a phrase about one of its ends, read from its name when the task gives no words for it."""

import re

from relmine.bags.schema import Schema
from relmine.report import english
from relmine.report.english import Gap, Subject
from relmine.report.lexicon import (
    BARE_VERBS,
    DEALING_VERBS,
    INTRANSITIVE_VERBS,
    IRREGULAR_VERBS,
    LINK_NOUNS,
    MAKING_VERBS,
    PEOPLE,
    PREDICATES,
    PREPOSITIONS,
    VERBS_BEFORE_WITH,
)
from relmine.report.nouns import edge_noun, edge_wording

_BY_PRESENT = {forms[0]: forms for forms in IRREGULAR_VERBS}


def default_link(edge_type: str, near: Subject, far: Subject, outgoing: bool | None, schema: Schema) -> Gap:
    """The phrase follows the near end and takes the far end in its gap. `outgoing` is None if undirected."""
    name, noun = _name(edge_type, schema), edge_noun(edge_type, schema)
    if len(name) == 1 and name[0] in LINK_NOUNS:
        noun = name[0]
    elif name and (acts := _likely_source(name, near, far) if outgoing is None else outgoing) is not None:
        if readings := _readings(name, near, far, *((near, far) if acts else (far, near))):
            return readings[0 if acts else 1]
    elif outgoing is None and noun == schema.wording.edge:
        return Gap("linked to ")
    edges = english.plural(noun, schema.wording.plurals) if far.many else english.indefinite(noun)
    return Gap(f"with {edges} {'from' if outgoing is False else 'to'} ")


def makes_its_target(edge_type: str, schema: Schema) -> bool:
    name = _name(edge_type, schema)
    return bool(name) and name[0] in MAKING_VERBS and PREPOSITIONS.isdisjoint(name)


def _name(edge_type: str, schema: Schema) -> list[str]:
    """No words for a type that is a code, or has a label."""
    name = english.words(edge_type.replace("-", " "))
    short = name == ["is", "a"] or PREPOSITIONS.issuperset(name)
    if edge_wording(edge_type, schema).label or (english.is_code(edge_type) and not short):
        return []
    if len(name) > 1 and name[-1].lower() == "id":  # a foreign key
        return name[:-1]
    if len(name) == 1 and name[0] in BARE_VERBS:
        return [english.plural(name[0], {})]
    return [*name, "with"] if len(name) == 1 and name[0] in VERBS_BEFORE_WITH else name


def _likely_source(name: list[str], near: Subject, far: Subject) -> bool | None:
    """Whether the near end is the subject of an undirected edge's verb. A person writes the paper."""
    if near.noun == far.noun:
        return True
    if near.person == far.person or name[0] == "has" or name[-1] in ("by", "of", "to", "from"):
        return None
    return near.person if english.is_past(name[0]) or english.is_plural(name[0]) else None


def _readings(
    name: list[str], near: Subject, far: Subject, source: Subject, target: Subject
) -> tuple[Gap, Gap] | None:
    """What the name says if the near end is the source, and if it is the target."""
    who, whom = ("who", "whom") if near.person else ("that", "which")
    near_is, far_is = ("are" if end.many else "is" for end in (near, far))
    # IN_CATEGORY and PLACED_ORDER repeat what the target's noun is about to say.
    repeated = target.noun.lower().removesuffix(" node")
    length = len(repeated.split())
    if len(name) > length and english.singular(" ".join(name[-length:])).lower() == repeated:
        name = name[:-length]
    if name == ["is", "a"]:
        return Gap("classed as "), Gap(f"under {whom} ", f" {far_is} classed")
    if name == ["next"]:
        name = ["followed", "by"]
    copula = name[0] in ("is", "was") and len(name) > 1
    name = name[1:] if copula else name
    first, last, text = name[0], name[-1], " ".join(name)
    middle = " ".join(name[:-1])

    if name == ["has"] or (len(name) == 1 and english.singular(first) == target.noun):
        return Gap("with "), Gap(f"{who} {'belong' if near.many else 'belongs'} to ")
    has = first == "has" and last not in PREPOSITIONS and not english.is_past(name[1])
    if has or (len(name) == 1 and first in PEOPLE):
        role = english.singular(" ".join(name[has:]))
        roles = english.plural(role, {})
        forward = f"whose {roles} include " if far.many else f"whose {role} is "
        return Gap(forward), Gap(f"{who} {near_is} {roles if near.many else f'the {role}'} of ")
    if name == ["had"]:
        return Gap(f"{who} had "), Gap(f"{who} belonged to ")
    if len(name) == 1 and len(first) > 5 and first.endswith("ing"):
        return Gap(f"{who} {near_is} {first} "), Gap(f"{whom} ", f" {far_is} {first}")
    if len(name) == 1 and first in PREPOSITIONS:
        return Gap(f"{first} "), Gap("with ")
    if english.is_past(first) and last == "by":
        return Gap(f"{text} "), Gap(f"{who} {' '.join([english.past_forms(first)[0], *name[1:-1]])} ")
    if english.is_past(first) and len(name) == 1:
        past, participle = english.past_forms(first)
        return Gap(f"{who} {past} "), Gap(f"{participle} by ")
    if english.is_past(first) and last in PREPOSITIONS:
        deals = first in DEALING_VERBS and (source.person or source.noun == target.noun)
        if not copula and (deals or first in INTRANSITIVE_VERBS or english.past_forms(first)[1] != first):
            return Gap(f"{who} {text} "), Gap(f"{last} {whom} ", f" {middle}")
        return Gap(f"{text} "), Gap(f"{last} {whom} ", f" {far_is} {middle}")
    if last in PREPOSITIONS and (copula or last == "of" or first in PREDICATES):
        ones, others = (_complement(middle, last, end) for end in (near, far))
        return Gap(f"{who} {near_is} {ones} {last} "), Gap(f"{last} {whom} ", f" {far_is} {others}")
    if english.is_plural(first) and (len(name) == 1 or last in PREPOSITIONS) and first != "friends":
        stem = english.singular(first)
        forward = f"{who} {' '.join([stem if near.many else first, *name[1:]])} "
        if len(name) == 1:
            by = "in" if stem in ("contain", "include") else "by"
            return Gap(forward), Gap(f"{_participle(stem)} {by} ")
        verb = " ".join([stem if far.many else first, *name[1:-1]])
        return Gap(forward), Gap(f"{last} {whom} ", f" {verb}")
    return None


def _complement(text: str, preposition: str, end: Subject) -> str:
    if preposition != "of" or text == "part":
        return text
    return english.plural(text, {}) if end.many else english.indefinite(text)


def _participle(stem: str) -> str:
    if stem in _BY_PRESENT:
        return _BY_PRESENT[stem][2]
    if re.fullmatch(r"[^aeiou]*[aeiou][^aeiouwxy]|refer|prefer|transfer|control|submit|commit", stem):
        return f"{stem}{stem[-1]}ed"
    return re.sub(r"(?<=[^aeiou])y$", "i", stem).removesuffix("e") + "ed"
