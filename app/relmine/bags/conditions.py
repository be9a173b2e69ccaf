"""What a condition means, on all the nodes or edges of a bag set at once."""

from collections.abc import Mapping

import numpy as np

from relmine.bags.bagset import Column, Ints, Mask
from relmine.structures import Condition


def owners_meeting(columns: Mapping[str, Column], condition: Condition) -> Ints:
    """The nodes or edges that meet a condition, ascending. One with a list may come more than once."""
    column = columns.get(condition.attribute)
    return np.empty(0, np.int32) if column is None else column.owners[values_meeting(column, condition)]


def values_meeting(column: Column, condition: Condition) -> Mask:
    compare = {"=": np.equal, ">=": np.greater_equal, "<=": np.less_equal}[condition.op]
    met: Mask = np.zeros(len(column.values), np.bool_)
    if column.categories is None:
        if not isinstance(condition.value, str):
            compare(column.values, condition.value, out=met)
    elif condition.op == "=" and condition.value in column.categories:
        compare(column.values, column.categories.index(condition.value), out=met)
    return met
