import random

import pytest

from benchmarks.planted import customers, mine_bags, molecules, shuffle_labels
from relmine.bags.jsonl import parse_bags
from relmine.judge.leaks import record_leaks
from tests.bags.samples import bag, graph


def films(producers, shares=(0.16, 0.87), count=600, **schema):
    """A fifth are positive. A share of each class has full records of its producers."""
    rng = random.Random(0)
    records = []
    for number in range(count):
        label = int(number % 5 == 0)
        people = producers(rng.random() < shares[label])
        nodes = [{"label": "Film", "age": 0}, *people, *["Person"] * rng.randrange(30)]
        edges = [(n, 0, "PRODUCED" if n <= len(people) else "ACTED_IN") for n in range(1, len(nodes))]
        records.append(bag(number, label, graph(nodes, edges, directed=True), root=0, schema=schema))
    return parse_bags(records)


def one_or_none(full):
    return ["Person"] * full


@pytest.mark.parametrize(
    ("producers", "shares", "code", "name"),
    [
        (one_or_none, (0.16, 0.87), "leak_presence", "PRODUCED"),
        (one_or_none, (0.9, 0.1), "leak_presence", "PRODUCED"),
        (one_or_none, (0, 0.35), "leak_presence", "PRODUCED"),
        (lambda full: ["Person"] * (4 if full else 2), (0.1, 0.9), "leak_amount", "PRODUCED"),
        (
            lambda full: [{"label": "Person", "born": full or None}],
            (0.1, 0.9),
            "leak_presence",
            "Person.born",
        ),
    ],
    ids=["presence", "absence", "rare but never wrong", "amount", "attribute"],
)
def test_a_telling_record_is_named_and_can_be_excluded(producers, shares, code, name):
    bags = films(producers, shares, age_unit="years")
    (warning,) = record_leaks(bags)
    assert warning.code == code and f"exclude {name!r}" in warning.message
    assert mine_bags(bags, max_parts=1).warnings[0].code == code
    result = mine_bags(bags, max_parts=1, exclude=[name])
    assert not [warning for warning in result.warnings if warning.code.startswith("leak")]
    assert name.split(".")[-1] not in str([finding.parts for finding in result.structures])


def test_a_record_that_a_task_has_dated_is_not_suspect():
    def earlier(full):
        return [{"label": "Prize", "age": 3}] * full

    assert not record_leaks(films(earlier, age_unit="years"))
    assert len(record_leaks(films(earlier))) == 1


def test_honest_signals_and_small_samples_raise_no_alarm():
    assert not record_leaks(films(one_or_none, (0.3, 0.6)))
    for generate in customers, molecules:
        bags, _ = generate(300, seed=0)
        assert not record_leaks(bags)
    tiny = films(one_or_none, count=12)
    assert not any(record_leaks(shuffle_labels(tiny, seed)) for seed in range(50))


def test_a_structure_that_gives_the_label_away_is_too_good():
    records = [bag(n, n % 2, graph([{"label": "Account", "status": "ab"[n % 2]}])) for n in range(200)]
    result = mine_bags(parse_bags(records))
    assert [warning.code for warning in result.warnings] == ["leak_too_good"]
    assert result.structures[0].description in result.warnings[0].message
