"""How old something is at `as_of`. Times are epoch milliseconds, and months and years go by the calendar."""

import numpy as np

from relmine.bags.bagset import Floats, Ints
from relmine.tasks.spec import DAY, MILLISECONDS, MONTHS, Unit

# A date's grain is the length of its ISO text, with or without hyphens: 1999, 1999-12 or 19991231.
GRAINS: dict[int, Unit] = {4: "years", 6: "months", 7: "months", 8: "days", 10: "days"}
# The grain of anything finer than a day.
INSTANT = 0


def ages(known_from: Ints, grains: Ints, as_of: Ints, unit: Unit) -> Floats:
    """Counted from an instant, or else from the start of a date's last day.

    Where a date is as coarse as the unit, the age is whole: in 2000, what is dated 1996 is 4 years old.
    """
    then = known_from - np.where(grains == INSTANT, 1, DAY)
    if unit not in MONTHS:
        return (as_of - then) / MILLISECONDS[unit]
    now_month, then_month = _month(as_of), _month(then)
    months = now_month - then_month
    months -= months_before(as_of, months) < then
    later, earlier = months_before(as_of, months), months_before(as_of, months + 1)
    step = MONTHS[unit]
    whole = np.isin(grains, [grain for grain, period in GRAINS.items() if period == unit])
    exact = (months + (later - then) / (later - earlier)) / step
    return np.where(whole, now_month // step - then_month // step, exact)


def months_before(times: Ints, months: Ints | int) -> Ints:
    """That many months earlier. As in Cypher, a day that the month lacks becomes its last."""
    own = _month(times)
    day, time = np.divmod(times - _start(own), DAY)
    start = _start(own - months)
    earlier: Ints = np.minimum(start + day * DAY, _start(own - months + 1) - DAY) + time
    return earlier


def _month(times: Ints) -> Ints:
    return times.astype("datetime64[ms]").astype("datetime64[M]").astype(np.int64)


def _start(months: Ints) -> Ints:
    return months.astype("datetime64[M]").astype("datetime64[ms]").astype(np.int64)
