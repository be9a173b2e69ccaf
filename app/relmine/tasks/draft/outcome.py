"""The examples of a new task: their id, label and times, and what would give the label away."""

import re
from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from relmine.bags.bagset import UNLABELLED, Ints, Mask
from relmine.bags.labels import encode_labels, is_self_evident, label_text
from relmine.contract.base import Notice
from relmine.contract.task import NewTask
from relmine.errors import InputError
from relmine.tasks.draft.dates import Date, as_date, iso_duration, misspelt_date, words
from relmine.tasks.draft.roles import likely_ids
from relmine.tasks.draft.survey import Property, Sample, Survey, check_name
from relmine.tasks.fragments import name
from relmine.tasks.giveaways import SUSPECT_VALUE_GAP, category_separation, marks_one_class, separation

_MOST_LABEL_VALUES = 50


@dataclass
class Outcome:
    id: str | None
    as_of: Date | None
    # If the label is the date of an event.
    event: Date | None
    # Otherwise, the label as a Cypher expression.
    label: str = ""
    classes: tuple[str, str] = ("negative", "positive")
    # Name -> default and description.
    params: dict[str, tuple[str, str]] = field(default_factory=dict)
    # Properties and other labels of the root that tell the label.
    telling: list[str] = field(default_factory=list)
    notices: list[Notice] = field(default_factory=list)


def find_outcome(survey: Survey, request: NewTask) -> Outcome:
    sample = survey.nodes(request.root)
    for wanted in filter(None, (request.label, request.as_of, request.id)):
        check_name(wanted, sample.properties, f"No sampled {request.root} has the property")
    if request.as_of == request.label:
        raise InputError("--as-of cannot be the label's own date: only one class has it.")
    label = sample.properties[request.label]
    outcome = Outcome(
        id=request.id or _id(survey, sample, request),
        as_of=_as_of(sample.properties[request.as_of]) if request.as_of else None,
        event=as_date(label) if request.positive is None else None,
    )
    for option, text, meaning in (
        ("offset", request.offset, f"How long after {request.as_of} the prediction is made."),
        ("horizon", request.horizon, "How long after the prediction the label is settled."),
    ):
        if text is not None and outcome.as_of is None:
            raise InputError(f"--{option} needs --as-of.")
        if text is not None:
            outcome.params[option] = iso_duration(text, f"--{option}"), meaning
    if outcome.event:
        happened = re.sub(r" (on|at|date|time)$", "", words(label.name))
        outcome.classes = f"{'not' if happened.endswith('ed') else 'no'} {happened}", happened
        labels: Ints = _presence(label, sample.size).astype(np.int8)
    else:
        labels = _read_classes(survey, request, outcome)
    others = [found for found in sample.properties.values() if found.name not in (label.name, request.as_of)]
    outcome.telling = [found.name for found in others if found.name != outcome.id and _tells(found, labels)]
    for other, nodes in sample.labels.items():
        if _presence_tells(np.isin(np.arange(sample.size), nodes), labels):
            outcome.telling.append(other)
    return outcome


def _id(survey: Survey, sample: Sample, request: NewTask) -> str | None:
    plain = [found for found in sample.properties.values() if not as_date(found)]
    for found in likely_ids(plain, sample.size):
        query = f"MATCH (n:{name(request.root)}) RETURN count(DISTINCT n.{name(found.name)}) = count(*)"
        if survey.graph.read(query)[0][0]:
            return found.name
    return None


def _as_of(found: Property) -> Date:
    if date := as_date(found, expected=True):
        return date
    odd = misspelt_date(found) or next(iter(found.texts), "")
    raise InputError(
        f"--as-of needs a date, but {found.name!r} holds {odd!r}. A date is a temporal value, ISO text such "
        "as 2024-12-31, a year, or epoch seconds or milliseconds."
    )


def _read_classes(survey: Survey, request: NewTask, outcome: Outcome) -> Ints:
    """Settle the label's expression from all its values, and return the labels of the sample."""
    sample, value = survey.nodes(request.root), f"root.{name(request.label)}"
    found = sample.properties[request.label]
    if found.is_list:
        raise InputError(f"{request.label!r} holds lists. A label is a boolean, a value or a date.")
    rows = survey.graph.read(
        f"MATCH (root:{name(request.root)}) "
        f"RETURN toLower(trim(toStringOrNull({value}))) AS text, count(*) AS count "
        f"ORDER BY count DESC, text LIMIT {_MOST_LABEL_VALUES + 1}"
    )
    counts = Counter({text: count for text, count in rows if text != "nan" and label_text(text) is not None})
    if len(rows) > _MOST_LABEL_VALUES or (len(set(map(label_text, counts))) > 2 and request.positive is None):
        raise InputError(
            f"{request.label!r} has more than two values: {', '.join(map(repr, list(counts)[:8]))}. Name one "
            "with --positive. For a rule such as a threshold, edit `label` in examples.cypher afterwards."
            if len(rows) <= _MOST_LABEL_VALUES or request.positive is None
            else f"{request.label!r} has more than {_MOST_LABEL_VALUES} values: too many for a label."
        )
    # The rarer value is the likelier positive, so each stands here in proportion to its count.
    texts = [text for text, count in counts.items() for _ in range(1 + 1000 * count // counts.total())]
    codes, outcome.classes = encode_labels(list(map(label_text, texts)), request.positive, lambda _: value)
    class_of = dict(zip(texts, codes.tolist(), strict=True))
    is_flag = set(class_of.values()) == {1}
    if not class_of or (len(set(class_of.values())) == 1 and not (is_flag and len(counts) < len(rows))):
        raise InputError(f"{request.label!r} has only one class, and mining needs two.")

    if found.types == {"BOOLEAN"}:
        outcome.label = value if class_of.get("true") else f"NOT {value}"
    else:
        positives = [text for text in counts if class_of[text]]
        names = ["positive", *(f"positive_{number}" for number in range(2, len(positives) + 1))]
        outcome.params |= {
            key: (text, f"The value of {request.label} that is positive, in lower case.")
            for key, text in zip(names, positives, strict=True)
        }
        text = f"toLower(trim(toString({value})))"
        # These come from a fixed list of ways to write "not known", so they are safe as literals.
        for unknown in (text for text, _ in rows if text is not None and text not in counts):
            text = f"nullIf({text}, {unknown!r})"
        outcome.label = f"{text} IN [{', '.join('$' + key for key in names)}]"
    negative, positive = outcome.classes
    if is_flag:
        outcome.label = f"coalesce({outcome.label}, false)"
        message = f"{request.label!r} is {positive!r} or missing, so a missing value counts as negative."
        outcome.notices.append(Notice(code="missing_is_negative", message=message))
    elif request.positive is None and not is_self_evident(outcome.classes):
        message = f"{positive!r} is taken as the positive class. Use --positive {negative} for the other."
        outcome.notices.append(Notice(code="positive_assumed", message=message))
    if is_self_evident(outcome.classes) or (is_flag and found.types == {"BOOLEAN"}):
        outcome.classes = f"not {request.label}", request.label

    labels = np.full(sample.size, 0 if is_flag else UNLABELLED, np.int8)
    for number, (text,) in found.values.items():
        labels[number] = class_of.get(text.strip().lower(), labels[number])
    return labels


def _presence(found: Property, size: int) -> Mask:
    return np.isin(np.arange(size), list(found.values))


def _presence_tells(present: Mask, labels: Ints) -> bool:
    return marks_one_class(present, labels) or separation(present * 1.0, labels) >= SUSPECT_VALUE_GAP


def _tells(found: Property, labels: Ints) -> bool:
    if _presence_tells(_presence(found, len(labels)), labels):
        return True
    texts = [" ".join(found.values.get(number, [])) for number in range(len(labels))]
    if found.types <= {"INTEGER", "FLOAT"} and not found.is_list:
        return separation(np.array([float(text or "nan") for text in texts]), labels) >= SUSPECT_VALUE_GAP
    return category_separation(np.unique(texts, return_inverse=True)[1], labels) >= SUSPECT_VALUE_GAP
