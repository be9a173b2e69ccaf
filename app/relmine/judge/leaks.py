"""Signs that the label has leaked into the bags.

Famous or finished cases get fuller records, so that merely having a record predicts the label. A task has
shown that its dated elements were known before their bag's time, so only undated ones are suspect.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from relmine.bags.bagset import BagSet, Column, Ints, Mask, owners_of
from relmine.bags.schema import AGE, RECORD_ATTRIBUTES
from relmine.contract.base import Notice, Table
from relmine.contract.mine import Finding
from relmine.judge.statistics import evidence, seen_from
from relmine.report.english import plural
from relmine.report.nouns import edge_noun, node_noun

# How far apart the two classes' shares must be, of bags that have at least some amount of a record.
SUSPECT_GAP = 0.55
# The correlation with the label from which a structure is too good to be true.
SUSPECT_CORRELATION = 0.9
# The G statistic (p is about 1e-7) below which a small sample could look like either by chance.
_BEYOND_CHANCE = 27.0
_MOST_WARNINGS = 5
_MADE_BY_A_TASK = frozenset({AGE, *RECORD_ATTRIBUTES})


@dataclass(frozen=True)
class _Record:
    """One kind of record."""

    name: str  # as `exclude` takes it
    words: str
    bags: Ints  # the bag of each of them


def record_leaks(bags: BagSet) -> list[Notice]:
    """A warning for each kind of record whose presence or amount predicts the label, the gravest first."""
    suspects: dict[tuple[int, int], tuple[float, Notice]] = {}
    for record in _records(bags):
        amounts = np.bincount(record.bags, minlength=len(bags))
        least, table = _widest_split(amounts, bags.labels)
        if any(_is_suspect(seen_from(table, positive)) for positive in (True, False)):
            gap = abs(table.tp / (table.tp + table.fn) - table.fp / (table.fp + table.tn))
            # An edge, the node at its end and that node's attributes are one record.
            suspects.setdefault((table.tp, table.fp), (gap, _notice(record, least, table)))
    return [notice for _, notice in sorted(suspects.values(), key=lambda pair: -pair[0])[:_MOST_WARNINGS]]


def too_good(findings: Sequence[Finding]) -> list[Notice]:
    """A warning for the first structure that all but gives the label away."""
    for finding in findings:
        table = seen_from(finding.table, finding.favours == "positive")
        total = table.tp + table.fp + table.fn + table.tn
        if evidence(table.tp, table.fp, table.fn, table.tn) >= _BEYOND_CHANCE and (
            finding.chi2 >= SUSPECT_CORRELATION**2 * total or _is_never_wrong(table, least_recall=0.75)
        ):
            message = (
                f"Structure {finding.rank} ({finding.description}) may be too good to be true: it covers "
                f"{table.tp:,} of {table.tp + table.fn:,} {finding.favours} bags and {table.fp:,} of the "
                f"{table.fp + table.tn:,} others. Check that all of it is known before the label, and "
                "exclude what is not."
            )
            return [Notice(code="leak_too_good", message=message)]
    return []


def _is_suspect(table: Table) -> bool:
    gap = table.tp / (table.tp + table.fn) - table.fp / (table.fp + table.tn)
    return evidence(table.tp, table.fp, table.fn, table.tn) >= _BEYOND_CHANCE and (
        gap >= SUSPECT_GAP or _is_never_wrong(table, least_recall=0.25)
    )


def _is_never_wrong(table: Table, least_recall: float) -> bool:
    """As a refund implies a return: it marks a good share of one class, and next to none of the other."""
    recall = table.tp / (table.tp + table.fn)
    return recall >= least_recall and table.fp <= 0.02 * table.tp and table.fp <= 0.01 * recall * table.tn


def _widest_split(amounts: Ints, labels: Ints) -> tuple[int, Table]:
    """The amount that parts the classes best, and the bags that have as much. Presence wins near ties."""
    longest = int(amounts.max()) + 2
    tp, fp = (np.bincount(amounts[labels == label], None, longest)[::-1].cumsum()[::-1] for label in (1, 0))
    gaps = np.abs(tp / tp[0] - fp / fp[0])
    least = 1 if gaps[1] >= 0.9 * gaps.max() else int(gaps.argmax())
    return least, Table(tp=tp[least], fp=fp[least], fn=tp[0] - tp[least], tn=fp[0] - fp[least])


def _notice(record: _Record, least: int, table: Table) -> Notice:
    what = "presence" if least == 1 else "amount"
    advice = f"exclude {record.name!r}" if record.name else "even them out"
    return Notice(
        code=f"leak_{what}",
        message=f"Possible leak: the mere {what} of {record.words} predicts the label. "
        f"{table.tp / (table.tp + table.fn):.0%} of the positive bags have "
        f"{'any' if least == 1 else f'{least} or more'}, and {table.fp / (table.fp + table.tn):.0%} of the "
        f"negative ones. If such records are added or removed after the outcome, {advice}.",
    )


def _records(bags: BagSet) -> Iterator[_Record]:
    node_bags, edge_bags = bags.graph_bags[bags.node_graphs], bags.graph_bags[owners_of(bags.graph_edges)]
    from_task = bags.schema.age_unit is not None
    dated_nodes = _having(bags.node_columns.get(AGE) if from_task else None, len(node_bags))
    dated_edges = _having(bags.edge_columns.get(AGE) if from_task else None, len(edge_bags))
    if bags.roots is not None:
        # The root's date says nothing of when its records were made.
        dated_nodes[bags.roots[bags.roots >= 0]] = False
    dated_edges |= dated_nodes[bags.sources] | dated_nodes[bags.targets]
    undated_nodes, schema = _undated(bags, dated_nodes, dated_edges), bags.schema
    for noun, names, types, owners, undated in (
        (edge_noun, bags.edge_type_names, bags.edge_types, edge_bags, ~dated_edges),
        (node_noun, bags.node_type_names, bags.node_types, node_bags, undated_nodes),
    ):
        for code, members in _groups(types[undated], owners[undated]):
            yield _Record(names[code], plural(noun(names[code], schema), schema.wording.plurals), members)
    skipped = _MADE_BY_A_TASK if from_task else frozenset()
    yield from _attributes(bags.node_columns, bags.node_type_names, bags.node_types, node_bags, skipped)
    yield from _attributes(bags.edge_columns, bags.edge_type_names, bags.edge_types, edge_bags, skipped)


def _undated(bags: BagSet, dated_nodes: Mask, dated_edges: Mask) -> Mask:
    """The nodes that no date vouches for: neither their own, nor those of all their edges."""
    linked, by_undated = np.zeros((2, len(dated_nodes)), bool)
    for ends in bags.sources, bags.targets:
        linked[ends] = True
        by_undated[ends[~dated_edges]] = True
    undated: Mask = ~dated_nodes & (by_undated | ~linked)
    return undated


def _attributes(
    columns: Mapping[str, Column], names: Sequence[str], types: Ints, bags: Ints, skipped: frozenset[str]
) -> Iterator[_Record]:
    """The attributes that some of a type have and others lack. The rest say no more than the type does."""
    totals = np.bincount(types, minlength=len(names))
    for attribute, column in columns.items():
        if attribute not in skipped:
            owners = column.owners[np.diff(column.owners, prepend=-1) > 0]
            for code, members in _groups(types[owners], bags[owners]):
                if len(members) < totals[code]:
                    name = f"{names[code]}.{attribute}" if names[code] else attribute
                    yield _Record(name, f"the attribute {name!r}", members)


def _having(column: Column | None, count: int) -> Mask:
    having = np.zeros(count, bool)
    if column is not None:
        having[column.owners] = True
    return having


def _groups(codes: Ints, members: Ints) -> Iterator[tuple[int, Ints]]:
    """The members of each code that has enough of them to be more than chance."""
    counts = np.bincount(codes)
    ordered, ends = members[np.argsort(codes, kind="stable")], np.cumsum(counts)
    for code in np.flatnonzero(counts >= 5).tolist():
        yield code, ordered[ends[code] - counts[code] : ends[code]]
