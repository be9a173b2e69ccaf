"""What a condition means, on all the nodes or edges of a bag set at once."""

from collections.abc import Mapping

import numpy as np

from relmine.bags.bagset import Column, Ints
from relmine.structures import Condition


def owners_meeting(columns: Mapping[str, Column], condition: Condition) -> Ints:
    """The nodes or edges that meet a condition, ascending. One with a list may come more than once."""
    column = columns.get(condition.attribute)
    nobody = np.empty(0, np.int32)
    if column is None:
        return nobody
    if isinstance(condition.value, str):
        if condition.op != "=" or condition.value not in (categories := column.categories or ()):
            return nobody
        return column.owners[np.equal(column.values, categories.index(condition.value)).nonzero()]
    if column.categories is not None:
        return nobody
    compare = {"=": np.equal, ">=": np.greater_equal, "<=": np.less_equal}[condition.op]
    met: Ints = column.owners[compare(column.values, condition.value)]
    return met
