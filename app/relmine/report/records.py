"""A condition on a track record as a phrase: "whose recent orders were late at least 30% of the time"."""

from relmine.bags.schema import Schema
from relmine.report import english
from relmine.report.bounds import Bounds
from relmine.report.english import Subject


def record_phrase(bounds: Bounds, schema: Schema, subject: Subject, example: str) -> str:
    """`example` is the noun for a bag's root."""
    record = schema.wording.record
    examples, hit = _words(schema, example)
    if bounds.attribute == "record_rate":
        return _rate_phrase(bounds, examples, english.agree(hit, many=True))
    if bounds.attribute == "record_total":
        amount = bounds.how_many(examples)
    elif record.hits:
        amount = bounds.how_many(record.hits)
    else:
        one = 1 in (bounds.high, bounds.low if bounds.high is None else None)
        amount = f"{bounds.how_many(examples)} that {english.agree(hit, many=not one)}"
    if subject.many and bounds.high != 0:
        return f"{subject.who} each have {amount}"
    return f"{subject.agree('who {has|have}') if subject.person else 'with'} {amount}"


def record_caption(bounds: Bounds, schema: Schema, example: str) -> str:
    """The same in few words, for a picture."""
    examples, hit = _words(schema, example)
    hit = english.agree(hit, many=True)
    if bounds.attribute == "record_rate":
        return f"{bounds.signed('%', 100)} of {examples} {hit}"
    hits = schema.wording.record.hits or f"{examples} that {hit}"
    return f"{examples if bounds.attribute == 'record_total' else hits} {bounds.signed()}"


def _words(schema: Schema, example: str) -> tuple[str, str]:
    """The noun for the examples of a record, and what is said of those that were positive."""
    record, positive = schema.wording.record, schema.classes[1]
    past = "recent" if schema.record_window else "earlier"
    outcome = "positive" if positive.lower() in ("1", "true", "yes", "positive") else f'labelled "{positive}"'
    return (
        record.examples or f"{past} {english.plural(example, schema.wording.plurals)}",
        record.hit or f"{{was|were}} {outcome}",
    )


def _rate_phrase(bounds: Bounds, examples: str, hit: str) -> str:
    if bounds.high is None:
        return f"whose {examples} {hit} at least {bounds.bare('%', 100)} of the time"
    if bounds.high == 0:
        return f"none of whose {examples} {hit}"
    # Smoothing lowers a rate, so the plain share may lie a little above an upper bound.
    if bounds.low is None:
        return f"whose {examples} {hit} about {bounds.bare('%', 100)} of the time or less"
    return f"whose {examples} {hit} about {bounds.amount('%', 100).removeprefix('exactly ')} of the time"
