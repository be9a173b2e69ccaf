"""Several clauses about one noun, as one phrase."""

from collections.abc import Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from relmine.report import english
from relmine.report.english import Subject
from relmine.report.lexicon import LASTING_VERBS

_COPULAS = ("is", "are", "was", "were")
_AUXILIARIES = (*_COPULAS, "has", "have")


class Clause(NamedTuple):
    text: str
    open: bool = False  # it ends inside a clause of another noun
    lead: str = ""  # the words before its gap, if it has one


def joined(clauses: Sequence[Clause], subject: Subject, head: bool) -> str:
    """Only the clauses of the sentence's `head` are set off by commas, so a comma always leads back to it."""
    if len(clauses) < 2:
        return "".join(clause.text for clause in clauses)
    if shared := _shared_start(clauses):
        return _sharing(clauses, shared, head)
    if head and not any(_is_relative(clause.text) for clause in clauses):
        return _phrases(clauses, subject)
    return _relative_clauses(clauses, subject, head)


def _shared_start(clauses: Sequence[Clause]) -> str:
    lead = clauses[0].lead
    if lead and all(clause.lead == lead for clause in clauses) and not lead.startswith(("with ", "whose ")):
        return lead
    return "with " if all(map(_says_with, clauses)) else ""


def _sharing(clauses: Sequence[Clause], start: str, head: bool) -> str:
    """Say the words that all the clauses start with only once."""
    rest = [clause._replace(text=clause.text.removeprefix(start)) for clause in clauses]
    if head:
        # Without the comma, the last noun's clause would seem to be about the others too.
        spreads = rest[-1].open and any(clause.lead for clause in rest[:-1])
        dated = any(clause.text.endswith(" before") for clause in rest[:-1])
        return start + _listed(rest, head, comma=spreads or dated)
    return start + "both " * (len(rest) == 2 and start != "with ") + _listed(rest, head)


def _phrases(clauses: Sequence[Clause], subject: Subject) -> str:
    """As in "with a rent of 500 or less, owned by a firm, with a garden and a garage"."""
    ordered = sorted(
        clauses, key=lambda clause: (bool(clause.lead), bool(clause.lead) and _says_with(clause))
    )
    text = before = ""
    for has, group in groupby(ordered, _says_with):
        # "And" keeps a phrase from the noun before it, where that noun could have it too.
        rival = " with " in before or subject.noun in before
        before = _sharing(list(group), "with " * has, head=True)
        text += f"{', and' if rival else ','} {before}" if text else before
    return text


def _relative_clauses(clauses: Sequence[Clause], subject: Subject, head: bool) -> str:
    """As in "who owns a shop and was referred by a friend". Each run of predicates shares a pronoun."""
    runs: list[list[Clause]] = []
    before = None
    for clause in clauses:
        predicate = _predicate(clause.text, subject)
        if predicate is None:
            runs.append([clause])
        elif before is None or _misleads(before, predicate):
            pronoun = "which" if runs and before is None and not subject.person else subject.who
            runs.append([clause._replace(text=f"{pronoun} {predicate}")])
        else:
            runs[-1].append(clause._replace(text=predicate))
        before = predicate
    text = _listed(runs[0], head)
    for earlier, run in pairwise(runs):
        comma = head and (len(earlier + run) > 2 or earlier[0].open or earlier[0].lead)
        text += f"{',' if comma else ''} and {_listed(run, head)}"
    return text


def _misleads(before: str, predicate: str) -> bool:
    """After "is blocked and", a past tense reads as a passive. An "each" or a "that" would reach too far."""
    passive = before.split()[0] in _COPULAS and predicate.split()[0] not in _AUXILIARIES
    return passive or before.startswith("each ") or " that " in before


def _predicate(text: str, subject: Subject) -> str | None:
    """What follows the pronoun in a relative clause that says the same. None if no such clause does."""
    first, _, rest = text.partition(" ")
    if first in ("who", "that") and rest.strip():
        return rest
    if _is_relative(text):
        return None
    if first == "each" and rest:
        return f"each {_predicate(rest, subject) or rest}"
    if first == "with":
        return subject.agree("{has|have} ") + rest
    if first == "without":
        return subject.agree("{has|have} no ") + rest.removeprefix("a ").removeprefix("an ")
    happened = any(english.is_past(word) and word not in LASTING_VERBS for word in text.split()[:2])
    return subject.agree("{was|were} " if happened else "{is|are} ") + text


def _is_relative(text: str) -> bool:
    first, _, rest = text.partition(" ")
    return first in ("who", "whom", "that", "which", "whose") or rest.startswith(
        ("whom ", "which ", "whose ")
    )


def _says_with(clause: Clause) -> bool:
    return clause.text.startswith("with ") and not _is_relative(clause.text)


def _listed(clauses: Sequence[Clause], head: bool, comma: bool = False) -> str:
    texts = [clause.text for clause in clauses]
    if not head:
        return " and ".join(texts)
    return english.listing(texts, comma or any(clause.open for clause in clauses[:-1]))
