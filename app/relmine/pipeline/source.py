"""From the source that a request names to its bags."""

from dataclasses import dataclass, replace
from io import BytesIO
from typing import TYPE_CHECKING, Any

import numpy as np

from relmine.bags.bagset import UNLABELLED, BagSet
from relmine.bags.binary import read_binary
from relmine.bags.doubts import doubts, unused_wording
from relmine.bags.exclusion import exclude
from relmine.bags.files import read_bags
from relmine.bags.labels import class_counts, with_positive
from relmine.bags.sampling import balanced
from relmine.contract.base import Notice
from relmine.contract.source import Source
from relmine.errors import InputError
from relmine.interrupt import nothing_to_keep
from relmine.pipeline.context import Context

if TYPE_CHECKING:
    from relmine.tasks.extract import Extraction


@dataclass(frozen=True)
class Loaded:
    bags: BagSet
    # For a task: what its Cypher queries are made from, and its warnings.
    extraction: Extraction | None = None


def load_bags(source: Source, context: Context, **extract_options: Any) -> BagSet:
    return load_source(source, context, **extract_options).bags


def load_source(source: Source, context: Context, **extract_options: Any) -> Loaded:
    """The bags of a task, an upload, a file or the context, balanced and without what is excluded.

    `extract_options` go to `tasks.extract.extraction`. Other sources give all their bags, labelled or not.
    """
    _check_one_source(source, context)
    with nothing_to_keep():
        extraction = (
            None if source.task is None else _from_task(source.task, source, context, extract_options)
        )
        bags = exclude(extraction.bags if extraction else _from_elsewhere(source, context), source.exclude)
    if source.balance is not None and source.task is None:
        bags = bags.take(balanced(bags.labels, bags.ids, source.balance, source.seed))
    if source.wording is not None:
        bags = replace(bags, schema=bags.schema.model_copy(update={"wording": source.wording}))
    return Loaded(bags, extraction)


def _check_one_source(source: Source, context: Context) -> None:
    given = sum(value is not None for value in (source.task, source.bags, source.bagset, context.bags))
    if given != 1:
        raise InputError("Name one source of bags: a `task`, a file as `bags`, or an uploaded `bagset`.")
    if source.params and source.task is None:
        raise InputError("Only a task has parameters.")


def _from_task(name: str, source: Source, context: Context, options: dict[str, Any]) -> Extraction:
    from relmine.tasks.catalog import find_task
    from relmine.tasks.extract import extraction

    if source.positive is not None:
        raise InputError("A task says itself which class is positive. Use `direction` to mine the other.")
    options = {"balance": source.balance, "seed": source.seed} | options
    return extraction(find_task(name, context), source.params, context, **options)


def _from_elsewhere(source: Source, context: Context) -> BagSet:
    context.progress.report("reading bags")
    if source.bags is not None:
        return read_bags(context.path(source.bags), source.positive, context.progress)
    if context.bags is not None:
        return context.bags if source.positive is None else with_positive(context.bags, source.positive)
    from relmine.store.blobs import Store

    name = str(source.bagset)
    bags = read_binary(BytesIO(Store(context.settings).get("bagset", name)), f"The bag set {name}")
    return bags if source.positive is None else with_positive(bags, source.positive)


def labelled_bags(source: Source, bags: BagSet) -> tuple[BagSet, list[Notice]]:
    """The bags that can be learnt from, and what the user should know about their labels."""
    origin = source.bags or source.bagset or (source.task and f"The task {source.task}") or "The input"
    negative, positive = bags.schema.classes
    counts = class_counts(bags.labels)
    if not counts.positive and not counts.negative:
        raise InputError(f"{origin} has no bag with a label.")
    if not counts.positive or not counts.negative:
        raise InputError(
            f"{origin} has only one class: every labelled bag, from the first to the last of "
            f"{counts.positive + counts.negative:,}, is {positive if counts.positive else negative!r}. "
            "There must be bags of two classes."
        )
    notices = doubts(bags) + (unused_wording(source.wording, bags) if source.wording else [])
    if unlabelled := int((bags.labels == UNLABELLED).sum()):
        message = f"{unlabelled:,} of the {len(bags):,} bags have no label, and were left out."
        notices.append(Notice(code="unlabelled_bags", message=message))
        bags = bags.take(np.flatnonzero(bags.labels != UNLABELLED))
    return bags, notices
