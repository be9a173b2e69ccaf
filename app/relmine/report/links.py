"""An edge as a phrase about one of its ends, read from its name when the task gives no words for it."""

import re
from dataclasses import dataclass

from relmine.bags.schema import Schema
from relmine.report import english
from relmine.report.english import Gap
from relmine.report.lexicon import (
    DEALING_VERBS,
    INTRANSITIVE_VERBS,
    IRREGULAR_VERBS,
    PREDICATES,
    PREPOSITIONS,
)
from relmine.report.nouns import edge_noun

_FORMS = {form: forms for forms in IRREGULAR_VERBS for form in forms[1:]}
_BY_PRESENT = {forms[0]: forms for forms in IRREGULAR_VERBS}


@dataclass(frozen=True)
class End:
    noun: str  # of its type
    many: bool
    person: bool


def default_link(edge_type: str, near: End, far: End, outgoing: bool | None, schema: Schema) -> Gap:
    """The phrase follows the near end and takes the far end in its gap. `outgoing` is None if undirected."""
    worded = edge_type in schema.wording.edges and schema.wording.edges[edge_type].label
    if outgoing is not None and not worded and not english.is_code(edge_type):
        name = english.words(edge_type.replace("-", " "))
        if readings := _readings(name, near, far, *((near, far) if outgoing else (far, near))):
            return readings[0 if outgoing else 1]
    if outgoing is None and not edge_type and not worded:
        return Gap("linked to ")
    noun = edge_noun(edge_type, schema)
    edges = english.plural(noun, schema.wording.plurals) if far.many else english.indefinite(noun)
    return Gap(f"with {edges} {'from' if outgoing is False else 'to'} ")


def _readings(name: list[str], near: End, far: End, source: End, target: End) -> tuple[Gap, Gap] | None:
    """What the name says if the near end is the source, and if it is the target."""
    who, whom = ("who", "whom") if near.person else ("that", "which")
    near_is, far_is = ("are" if end.many else "is" for end in (near, far))
    # IN_CATEGORY and PLACED_ORDER repeat what the target's noun is about to say.
    repeated = target.noun.split()
    if len(name) > len(repeated) and english.singular(" ".join(name[-len(repeated) :])) == target.noun:
        name = name[: -len(repeated)]
    copula = name[0] in ("is", "was") and len(name) > 1
    name = name[1:] if copula else name
    first, last, text = name[0], name[-1], " ".join(name)
    middle = " ".join(name[:-1])

    if name == ["has"] or (len(name) == 1 and english.singular(first) == target.noun):
        return Gap("with "), Gap(f"{who} {'belong' if near.many else 'belongs'} to ")
    if first == "has" and last not in PREPOSITIONS and not _is_past(name[1]):
        role = english.singular(" ".join(name[1:]))
        roles = english.plural(role, {})
        forward = f"whose {roles} include " if far.many else f"whose {role} is "
        return Gap(forward), Gap(f"{who} {near_is} {roles if near.many else f'the {role}'} of ")
    if len(name) == 1 and first in PREPOSITIONS:
        return Gap(f"{first} "), Gap("with ")
    if _is_past(first) and last == "by":
        return Gap(f"{text} "), Gap(f"{who} {' '.join([_verb(first)[0], *name[1:-1]])} ")
    if _is_past(first) and len(name) == 1:
        past, participle = _verb(first)
        return Gap(f"{who} {past} "), Gap(f"{participle} by ")
    if _is_past(first) and last in PREPOSITIONS:
        deals = first in DEALING_VERBS and (source.person or source.noun == target.noun)
        if not copula and (deals or first in INTRANSITIVE_VERBS or _verb(first)[1] != first):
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


def _complement(text: str, preposition: str, end: End) -> str:
    if preposition != "of" or text == "part":
        return text
    return english.plural(text, {}) if end.many else english.indefinite(text)


def _is_past(word: str) -> bool:
    return word in _FORMS or (len(word) > 3 and word.endswith("ed") and not word.endswith("eed"))


def _verb(word: str) -> tuple[str, ...]:
    """The past and the participle of a verb in either form."""
    return _FORMS.get(word, (word, word, word))[1:]


def _participle(stem: str) -> str:
    if stem in _BY_PRESENT:
        return _BY_PRESENT[stem][2]
    if re.fullmatch(r"[^aeiou]*[aeiou][^aeiouwxy]|refer|prefer|transfer|control|submit|commit", stem):
        return f"{stem}{stem[-1]}ed"
    return re.sub(r"(?<=[^aeiou])y$", "i", stem).removesuffix("e") + "ed"
