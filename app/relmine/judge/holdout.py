"""Which bags are kept from the search, and how its findings fare on them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime

import numpy as np

from relmine.bags.bagset import BagSet, Ints, Mask
from relmine.bags.sampling import latest_share, stratified_share
from relmine.contract.base import Notice, Table
from relmine.contract.mine import Holdout, MineRequest, Test
from relmine.errors import InputError
from relmine.judge.statistics import fisher_p, holm, seen_from, wilson_interval

DEFAULT_SHARE = 0.25
# A quarter of a class smaller than this is too few bags to confirm anything on.
SMALL_CLASS = 60


@dataclass(frozen=True)
class Plan:
    test: Test
    held_out: Mask
    held_out_from: datetime | None = None
    notices: list[Notice] = field(default_factory=list)


def plan_confirmation(request: MineRequest, bags: BagSet) -> Plan:
    """Choose the test and the split. Of the labels, only their counts have a say. All bags have one."""
    smaller_class = int(np.bincount(bags.labels, minlength=2).min())
    test = request.test or _default_test(request, smaller_class < SMALL_CLASS)
    share = request.holdout or (DEFAULT_SHARE if test == "holdout" else 0)
    if not share:
        return Plan(test, np.zeros(len(bags), bool))
    if smaller_class < 2:
        raise InputError("A class has only one bag, so none of it can be held out. Set `holdout` to 0.")
    notices = []
    if bags.as_of is not None:
        latest = latest_share(bags.as_of, share)
        if latest is not None and _has_both(bags.labels[latest]) and _has_both(bags.labels[~latest]):
            return Plan(test, latest, bags.as_of[latest].min().item().replace(tzinfo=UTC))
        cause = "too many have the same time" if latest is None else "one side would lack a class"
        message = f"The latest bags could not be held out, since {cause}. A random share was held out."
        notices.append(Notice(code="random_holdout", message=message))
    return Plan(test, stratified_share(bags.labels, bags.ids, share, request.seed), None, notices)


def _default_test(request: MineRequest, small: bool) -> Test:
    if request.plain:
        return "none"
    if request.holdout:
        return "holdout"
    if small and request.structures:
        # They may well come from a search of all these bags, which leaves none to test them on.
        return "none"
    if small and request.score == "chi2":
        return "permutation"
    return "none" if request.holdout == 0 else "holdout"


def _has_both(labels: Ints) -> bool:
    return bool(labels.any() and not labels.all())


def measure(tables: Sequence[Table], positive: Sequence[bool]) -> list[Holdout]:
    """The figures for a fixed list's held-out tables. `positive` is what each favoured in the search."""
    favoured = list(map(seen_from, tables, positive, strict=True))
    p_values = list(map(fisher_p, favoured))
    return list(map(_figures, tables, favoured, p_values, holm(p_values), strict=True))


def _figures(table: Table, favoured: Table, p_value: float, p_adjusted: float) -> Holdout:
    covered, members = favoured.tp + favoured.fp, favoured.tp + favoured.fn
    base_rate = members / (members + favoured.fp + favoured.tn)
    precision = favoured.tp / covered if covered else 0.0
    low, high = wilson_interval(favoured.tp, covered)
    return Holdout(
        table=table,
        precision=precision,
        recall=favoured.tp / members,
        lift=precision / base_rate,
        lift_interval=(low / base_rate, high / base_rate),
        p_value=p_value,
        p_adjusted=p_adjusted,
    )
