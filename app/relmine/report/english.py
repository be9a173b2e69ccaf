"""Just enough English grammar to turn a schema's names into words."""

import re
from array import array
from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import NamedTuple

from relmine.report.lexicon import IRREGULAR_VERBS, PLURALS, PREPOSITIONS

_SINGULARS = {many: one for one, many in PLURALS.items()}
_PAST_FORMS = {form: forms[1:] for forms in IRREGULAR_VERBS for form in forms[1:]}
_ORDINALS = ["first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth"]
_SMALL_WORDS = PREPOSITIONS | {"a", "an", "and", "or", "the"}
# A threshold with more digits than this is the result of a division, such as 1/3.
_MOST_DIGITS = 12
_COUNTS = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"]


class Gap(NamedTuple):
    """A phrase with room for other words. Whatever fills it stays text, braces and all."""

    before: str
    after: str = ""

    def around(self, text: str) -> str:
        return f"{self.before}{text}{self.after}"


def agree(template: str, many: bool) -> str:
    """Choose the singular or the plural in each `{is|are}`."""
    return re.sub(r"\{([^{}|]*)\|([^{}|]*)\}", r"\2" if many else r"\1", template)


class Subject(NamedTuple):
    """The noun that a phrase is about."""

    noun: str
    many: bool = False
    person: bool = False

    @property
    def who(self) -> str:
        return "who" if self.person else "that"

    def agree(self, template: str) -> str:
        text = agree(template, self.many)
        return self.who + text.removeprefix("that") if text.startswith("that ") else text

    def gap(self, template: str) -> Gap:
        before, _, after = self.agree(template).partition("{}")
        return Gap(before, after)


def words(name: str) -> list[str]:
    """The words of BankAccount, bank_account or BANK_ACCOUNT. An acronym among words keeps its capitals."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", name)
    found = [word for word in re.split(r"[\s_]+", spaced) if word]
    return [word.lower() if name.isupper() or not word.isupper() else word for word in found]


def is_code(name: str) -> bool:
    """Whether a name such as 7, Cl or f12 is a symbol and not a word."""
    return not re.search(r"[^\W\d_]{3}", name)


def is_plural(word: str) -> bool:
    if word in _SINGULARS:
        return word not in PLURALS
    return len(word) > 3 and word.endswith("s") and not word.endswith(("ss", "us", "is", "as"))


def is_past(word: str) -> bool:
    return word in _PAST_FORMS or (len(word) > 3 and word.endswith("ed") and not word.endswith("eed"))


def past_forms(word: str) -> tuple[str, ...]:
    """The past and the participle of a verb in either form."""
    return _PAST_FORMS.get(word, (word, word))


def title_case(text: str) -> str:
    def cased(word: re.Match[str]) -> str:
        small = word.start() and word[0].lower() in _SMALL_WORDS
        return word[0].lower() if small else word[0].capitalize()

    return re.sub(r"\w[\w']*", cased, text)


def singular(noun: str) -> str:
    start, space, last = noun.rpartition(" ")
    if not is_plural(last):
        return noun
    if last in _SINGULARS:
        last = _SINGULARS[last]
    elif last.endswith("ies") and len(last) > 4:
        last = last[:-3] + "y"
    else:
        last = re.sub(r"(?<=ss|ch|sh)es$|(?<=x)es$|s$", "", last)
    return start + space + last


def plural(noun: str, exceptions: Mapping[str, str]) -> str:
    if noun in exceptions:
        return exceptions[noun]
    head, of, rest = noun.partition(" of ")
    start, space, last = head.rpartition(" ")
    if known := exceptions.get(last) or PLURALS.get(last):
        last = known
    elif re.search(r"[^aeiou]y$", last):
        last = last[:-1] + "ies"
    else:
        last += "es" if last.endswith(("s", "x", "z", "ch", "sh")) else "s"
    return start + space + last + of + rest


def indefinite(phrase: str) -> str:
    """The phrase after "a" or "an", whichever its first sound takes."""
    first = re.split(r"[\s-]", phrase.lstrip("\"'"))[0]
    if first[:1].isdigit():
        vowel = re.match(r"8|1[18](?!\d)", first) is not None
    elif not re.search(r"[aeiouy]", first) and (len(first) <= 3 or first[1:2].isdigit()):
        vowel = first[:1].upper() in tuple("AEFHILMNORSX")  # said letter by letter
    else:
        lower = first.lower()
        vowel = bool(re.match(r"[aeiouàáâäèéêíîóôöúü]|hour|hon[eo]|heir", lower))
        vowel = vowel and not re.match(r"u[bkrst][aeiou]|uni(?![dmn])|eu|onc?e\b", lower)
    return f"{'an' if vowel else 'a'} {phrase}"


def listing(items: Sequence[str], comma: bool = False) -> str:
    return items[0] if len(items) == 1 else f"{', '.join(items[:-1])}{',' * comma} and {items[-1]}"


def count_word(count: float) -> str:
    return _COUNTS[int(count)] if count in range(len(_COUNTS)) else number(count)


def ordinal(position: int) -> str:
    if position <= len(_ORDINALS):
        return _ORDINALS[position - 1]
    suffix = {1: "st", 2: "nd", 3: "rd"}.get(position % 10, "th")
    return f"{position}{'th' if position % 100 in (11, 12, 13) else suffix}"


def number(value: float, scale: int = 1) -> str:
    """Never rounded, since a rounded threshold would be another condition. An endless one trails off."""
    # A value that was stored in single precision is shown as it was written: 0.3, not 0.30000001192092896.
    short = float(f"{value:.6g}")
    value = short if array("f", [short])[0] == value else value
    exact = (Decimal(repr(float(value) + 0.0)) * scale).normalize()
    if exact and not 1e-6 <= abs(exact) < 1e15:
        return f"{exact:e}"
    text = f"{exact:,f}" if abs(exact) >= 10_000 else f"{exact:f}"
    if "." in text and len(exact.as_tuple().digits) > _MOST_DIGITS:
        return text[: text.index(".") + 1 + max(2, 3 - exact.adjusted())] + "…"
    return text
