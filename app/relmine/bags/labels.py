"""From any two label values to a negative and a positive class."""

import math
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from relmine.bags.bagset import UNLABELLED, BagSet, Ints
from relmine.bags.schema import Schema
from relmine.contract.base import BagCounts
from relmine.errors import InputError

_POSITIVE = {"1", "true", "t", "yes", "y", "positive", "pos", "+"}
_NEGATIVE = {"0", "-1", "false", "f", "no", "n", "negative", "neg", "-"}
_UNKNOWN = {"", "?", "na", "n/a", "null", "\\n"}
_WHOLE = re.compile(r"[+-]?\d{1,18}(?=([.,]0*)?$)")


def label_text(label: object) -> str | None:
    """One spelling for 1, 1.0 and " +1". None means that the bag has no label."""
    if isinstance(label, np.generic):
        label = label.item()
    if label is None:
        return None
    if isinstance(label, bool):
        return str(label).lower()
    if not isinstance(label, str | int | float):
        raise InputError("a label must be a number, text or a boolean")
    text = str(label).strip()
    if text.casefold() == "nan" or (isinstance(label, float) and not math.isfinite(label)):
        raise InputError(f"the label is {label}; leave it empty (null) when it is not known")
    if whole := _WHOLE.match(text):
        return str(int(whole[0]))
    return None if text.casefold() in _UNKNOWN else text


def encode_labels(
    texts: Sequence[str | None], positive: str | None, place: Callable[[int], str]
) -> tuple[Ints, tuple[str, str]]:
    """The labels as 0 and 1, and the names of those classes. `place` says where a bag was read.

    With `positive`, every other value is negative. Without it, a value such as 1 or "yes" is positive, or
    else the rarer one.
    """
    spellings: dict[str, str] = {}
    for text in sorted({text for text in texts if text is not None}):
        spellings.setdefault(text.casefold(), text)
    keys = [text and text.casefold() for text in texts]
    counts = Counter(key for key in keys if key is not None)
    if positive is not None:
        chosen = _key(positive)
        if chosen not in counts and len(counts) > 1:
            raise _no_such_label(positive, list(spellings.values()))
    elif len(counts) > 2:
        third = list(counts)[2]
        raise InputError(
            f"{place(keys.index(third))}: {spellings[third]!r} is a third label, among "
            f"{_listed(list(spellings.values()))}. Name one with `positive`, and the rest are negative."
        )
    else:
        chosen = _likely_positive(counts)
    others = [spelling for key, spelling in spellings.items() if key != chosen]
    name = spellings.get(chosen, chosen)
    negative = others[0] if len(others) == 1 else "0" if name == "1" and not others else f"not {name}"
    labels = np.array([UNLABELLED if key is None else key == chosen for key in keys], np.int8)
    return labels, (negative, name)


def _likely_positive(counts: Counter[str]) -> str:
    candidates = [key for key in counts if key not in _NEGATIVE]
    if not candidates:
        return max(counts) if len(counts) > 1 else "1"
    return min(candidates, key=lambda key: (key not in _POSITIVE, counts[key], key))


def is_self_evident(classes: tuple[str, str]) -> bool:
    """Whether nobody could doubt which class is the positive one."""
    return classes[0].casefold() in _NEGATIVE and classes[1].casefold() in _POSITIVE


def with_classes(schema: Schema, classes: tuple[str, str], positive: str | None) -> Schema:
    """The schema of bags whose labels `encode_labels` read."""
    assumed = positive is None and not is_self_evident(classes)
    return schema.model_copy(update={"classes": classes, "positive_assumed": assumed})


def with_positive(bags: BagSet, positive: str) -> BagSet:
    """The same bags, with the named class as the positive one."""
    negative_name, positive_name = bags.schema.classes
    names = {"0": False, "1": True, _key(negative_name): False, _key(positive_name): True}
    if _key(positive) not in names:
        raise _no_such_label(positive, bags.schema.classes)
    if names[_key(positive)]:
        return replace(bags, schema=with_classes(bags.schema, (negative_name, positive_name), positive))
    flipped = np.where(bags.labels == UNLABELLED, UNLABELLED, 1 - bags.labels)
    schema = with_classes(bags.schema, (positive_name, negative_name), positive)
    return replace(bags.with_labels(flipped), schema=schema)


def class_counts(labels: Ints) -> BagCounts:
    return BagCounts(positive=int((labels == 1).sum()), negative=int((labels == 0).sum()))


def _key(label: str) -> str:
    return (label_text(label) or "").casefold()


def _no_such_label(positive: str, labels: Sequence[str]) -> InputError:
    return InputError(f"No bag has the label {positive!r}. The labels are {_listed(labels)}.")


def _listed(labels: Sequence[str]) -> str:
    return ", ".join(map(repr, labels[:8])) + (", ..." if len(labels) > 8 else "")
