"""The bags of some examples, from the server to their track records."""

from collections import Counter
from dataclasses import dataclass
from itertools import starmap

import numpy as np
from pydantic import BaseModel

from relmine.bags.bagset import BagSet, Ints
from relmine.contract.base import Notice
from relmine.tasks import records
from relmine.tasks.assemble import DROP_CAUSES, Assembler, Piece
from relmine.tasks.examples import NEVER, Examples
from relmine.tasks.fetch import Batch, fetch_batches, fetch_nodes
from relmine.tasks.reader import Reader
from relmine.tasks.records import History


class Observed(BaseModel):
    """What the extractor saw that the bags do not show."""

    # The columns of examples.cypher.
    columns: list[str]
    label_sets: list[tuple[str, ...]]
    # See `Elements`.
    lists: set[str]
    booleans: set[str]
    grains: set[tuple[str, str, int]]
    # See `Piece.dropped`. They count the bags that were wanted, and not those that were only history.
    late: Counter[str]
    undated: Counter[str]
    detached: Counter[str]
    notices: list[Notice]


@dataclass(frozen=True)
class Cut:
    bags: BagSet
    observed: Observed


def cut_bags(
    reader: Reader,
    examples: Examples,
    wanted: Ints,
    history: History | None = None,
    *,
    whole_history: bool = False,
) -> tuple[Cut, History | None]:
    """The wanted bags, and the history behind their track records.

    A given history is used if it reaches far enough. A new one reaches only as far as these bags need,
    unless `whole_history` asks for one that will serve any example.
    """
    spec = reader.task.spec
    span = None
    if records.has_records(spec, examples):
        as_of = examples.as_of[wanted]
        start, end = int(records.window_starts(spec, as_of).min()), int(as_of.max())
        if history is None or start < history.start or end > history.end:
            span = (NEVER + 1, -(NEVER + 1)) if whole_history else (start, end)
    earlier = records.history_examples(examples, *span) if span else wanted[:0]
    earlier = earlier[np.isin(earlier, wanted, invert=True, kind="table")]

    own_batches, earlier_batches = fetch_batches(reader, examples, [wanted, earlier])
    assembler = Assembler(reader.task, examples, fetch_nodes(reader, own_batches + earlier_batches))
    reader.progress.report("assembling bags")
    edges = [batch.edges for batch in own_batches]
    forms = {
        name: set().union(*(getattr(group, name) for group in [assembler.nodes.elements, *edges]))
        for name in ("lists", "booleans", "grains")
    }
    del edges

    def assemble(batches: list[Batch], with_attributes: bool) -> list[Piece]:
        # Each batch is let go as soon as it is used, which halves the peak of memory.
        waiting = dict(enumerate(batches))
        batches.clear()
        return list(reader.each(lambda at: assembler.piece(waiting.pop(at), with_attributes), list(waiting)))

    pieces = assemble(own_batches, with_attributes=True)
    dropped = {
        cause: sum((piece.dropped[cause] for piece in pieces), Counter[str]()) for cause in DROP_CAUSES
    }
    observed = Observed(
        columns=examples.columns,
        label_sets=sorted(assembler.nodes.label_sets),
        **forms,
        **dropped,
        notices=[*examples.notices, *starmap(_undated_notice, dropped["undated"].items())],
    )
    if span:
        history = records.build_history(assembler, pieces + assemble(earlier_batches, False), *span)
    bags, entities = assembler.join(pieces)
    pieces.clear()
    if history is not None:
        numbers = entities if span else records.history_numbers(bags, history)
        bags = records.with_records(bags, history, numbers, spec)
    return Cut(bags, observed), history


def _undated_notice(name: str, count: int) -> Notice:
    return Notice(
        code="undated_elements",
        message=f"{name} is dated in task.toml, but was found {count:,} times with no date. "
        "Those were left out of the bags.",
    )
