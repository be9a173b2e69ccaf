"""When a schedule is next due."""

from datetime import datetime
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from croniter import croniter

from relmine.errors import InputError


def _zone(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except ZoneInfoNotFoundError, ValueError, OSError:
        raise InputError(f"timezone: {name!r} is not an IANA name, such as Europe/Paris or UTC.") from None


def next_tick(cron: str, timezone: str, after: float) -> float:
    """The first tick after a moment. A time of day that the clocks pass twice ticks only the first time."""
    start = datetime.fromtimestamp(after, _zone(timezone))
    try:
        # A seventh field would be the year, and such a schedule could run out of ticks.
        if len(cron.split()) not in (5, 6) and not cron.startswith("@"):
            raise ValueError("it needs five fields, or six with the seconds first")
        ticks = croniter(cron, start, second_at_beginning=True)
        every_hour = ticks.expanded[1] == ["*"]
        while True:
            moment = float(ticks.get_next(float))
            if moment > after and (every_hour or not datetime.fromtimestamp(moment, start.tzinfo).fold):
                return moment
    except (ValueError, KeyError, IndexError, OverflowError) as error:
        raise InputError(f"cron: {cron!r} gives no time to run ({error}).") from None
