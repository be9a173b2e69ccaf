"""Ages by the calendar, against a slow reference and against Cypher."""

import calendar
import random
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from relmine.structures import Condition
from relmine.tasks import fragments
from relmine.tasks.ages import GRAINS, INSTANT, ages


def millis(time):
    return round(time.replace(tzinfo=UTC).timestamp() * 1000)


def known_from(text):
    if len(text) == 4:
        return datetime(int(text) + 1, 1, 1)
    if len(text) == 7:
        return (datetime.fromisoformat(f"{text}-01") + timedelta(31)).replace(day=1)
    return datetime.fromisoformat(text) + (timedelta(1) if len(text) == 10 else timedelta(milliseconds=1))


def age(text, as_of, unit):
    grain = len(text) if len(text) in GRAINS else INSTANT
    arrays = (np.array([value]) for value in (millis(known_from(text)), grain, millis(as_of)))
    return ages(*arrays, unit).item()


def months_back(time, months):
    year, month = divmod(time.year * 12 + time.month - 1 - months, 12)
    return time.replace(year, month + 1, min(time.day, calendar.monthrange(year, month + 1)[1]))


@pytest.mark.parametrize(
    ("text", "as_of", "unit", "expected"),
    [
        ("1996", "2000-01-01", "years", 4),
        ("1999", "2000-12-31", "years", 1),
        ("1960-03-15", "1964-03-15", "years", 4),
        ("2016-02-29", "2020-02-29", "years", 4),
        ("2019-07-01", "2020-01-01", "years", 0.5),
        ("2019-11", "2020-01-20", "months", 2),
        ("2020-02-29", "2020-03-31", "months", 1),
        ("2019", "2020-01-11", "days", 11),
        ("2020-01-01T06:00:00", "2020-01-02", "hours", 18),
    ],
)
def test_known_ages(text, as_of, unit, expected):
    assert age(text, datetime.fromisoformat(as_of), unit) == expected


def random_pairs(count):
    chance = random.Random(0)
    for _ in range(count):
        as_of = datetime(1968, 1, 1) + timedelta(chance.randrange(2000), hours=chance.choice([0, 0, 7]))
        as_of = chance.choice([as_of, as_of.replace(day=1) - timedelta(1)])
        then = months_back(as_of, chance.randrange(1, 40)) + timedelta(chance.choice([-1, 0, 0, 1, 13]))
        yield then.isoformat()[: chance.choice([4, 7, 10, 19])], as_of


def test_whole_months_are_counted_back_from_as_of():
    for text, as_of in random_pairs(500):
        if len(text) >= 10:
            then, found = datetime.fromisoformat(text), age(text, as_of, "months")
            for months in range(42):
                assert (found <= months) == (then >= months_back(as_of, months)), (text, as_of)


def test_cypher_agrees_at_the_very_limit(empty_graph):
    pairs = list(random_pairs(300))
    rows = [[text, millis(as_of)] for text, as_of in pairs]
    for unit in "years", "months", "weeks":
        found = np.array([age(text, as_of, unit) for text, as_of in pairs])
        known = np.array([known_from(text) <= as_of for text, as_of in pairs])
        fractions = found[known & (found % 1 > 0)]
        for op, limit in (
            ("<=", 2),
            (">=", 2),
            ("=", fractions[0]),
            ("<=", fractions[1]),
            (">=", fractions[2]),
        ):
            condition = Condition("age", op, float(limit))
            cases = " ".join(
                f"WHEN {grain} THEN {fragments.age_test('text', 'iso', grain, unit, condition, True)}"
                for grain in (4, 7, 10, INSTANT)
            )
            returned = empty_graph.read(
                "UNWIND $rows AS row WITH row[0] AS text, datetime({epochMillis: row[1]}) AS as_of "
                f"RETURN CASE {fragments.grain('text', 'iso')} {cases} END",
                rows=rows,
            )
            expected = known & {"<=": found <= limit, ">=": found >= limit, "=": found == limit}[op]
            assert [row[0] for row in returned] == expected.tolist(), (unit, condition)
