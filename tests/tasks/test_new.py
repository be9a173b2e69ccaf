"""`relmine task new` on a generated bank, whose names, dates and labels are as awkward as real ones."""

import random
import tomllib
from datetime import UTC, date, datetime, timedelta

import numpy as np
import pytest

from relmine.bags.fingerprint import fingerprint
from relmine.contract.mine import MineRequest
from relmine.contract.task import NewTask
from relmine.errors import InputError
from relmine.pipeline.run import run
from relmine.tasks.catalog import find_task
from relmine.tasks.check import check_task
from relmine.tasks.draft.dates import iso_duration
from relmine.tasks.draft.folder import new_task
from relmine.tasks.extract import extract
from relmine.tasks.reader import graph_version

ACCOUNTS = 240
BANK = """
UNWIND $accounts AS row
CREATE (account:`Bank Account`:Entity) SET account = row.own
FOREACH (_ IN CASE WHEN row.own.`is fraud` THEN [1] END | SET account:Blocked)
FOREACH (_ IN CASE WHEN row.premium THEN [1] END | SET account:Premium)
MERGE (country:Country:Entity {name: row.country})
CREATE (account)-[:IN]->(country)
FOREACH (use IN row.devices |
  MERGE (device:Device:Entity {uuid: use.device})
  CREATE (account)-[:`LOGGED ``IN``` {timestamp: use.at}]->(device))
FOREACH (payment IN row.payments | CREATE (account)-[:PAID]->(paid:Payment:Entity) SET paid = payment)
"""
TRANSFERS = """
UNWIND $transfers AS row
MATCH (a:`Bank Account` {`account no`: row[0]}), (b:`Bank Account` {`account no`: row[1]})
CREATE (a)-[:SENT {at: row[2]}]->(b)
"""


def draw_account(chance, number):
    """The first 60 are frauds. They open in threes, and each three send money round in a ring."""
    opened, fraud = date(2021, 1, 1) + timedelta(number // 3 * 37 % 300), number < 60
    seconds = int(datetime(opened.year, opened.month, opened.day, tzinfo=UTC).timestamp())
    own = {
        "account no": number,
        "opened": opened,
        "is fraud": fraud,
        "status": "Closed" if fraud else "Open",
        "closed on": opened + timedelta(chance.choice([20, 40])) if fraud else None,
        "updatedAt": opened + timedelta(400),
        "dateOfBirth": date(1970 + number % 30, 1, 1),
        "age": chance.randrange(20, 60),
        "tags": chance.sample(["web", "app", "branch"], chance.randrange(3)),
        "zip": chance.choice([1000, 2000]),
        "note": f"Generated note {number}",
        "embedding": [chance.random() for _ in range(4)],
        "checked": "31/12/2020",
    }
    devices = [f"own{number // 2}", *["kiosk"] * (number % 3 == 0)]
    payments = [
        {"created": f"{opened + timedelta(day)} 10:00:00", "amount": day * 2.5, "zip": 1.5}
        for day in chance.sample(range(14), 3)
    ]
    return {
        "own": own,
        "premium": chance.random() < 0.3,
        "country": chance.choice("ABC"),
        "devices": [{"device": device, "at": seconds + 60} for device in devices],
        "payments": payments,
    }


@pytest.fixture
def bank(empty_graph):
    chance = random.Random(0)
    accounts = [draw_account(chance, number) for number in range(ACCOUNTS)]
    transfers = []
    for number, account in enumerate(accounts):
        # The honest close their rings too, but only after the first week.
        days = 30 if number >= 60 and number % 3 == 2 else 2
        at = datetime.combine(account["own"]["opened"], datetime.min.time(), UTC) + timedelta(days)
        transfers.append([number, number // 3 * 3 + (number + 1) % 3, at])
    empty_graph.write(BANK, accounts=accounts)
    empty_graph.write(TRANSFERS, transfers=transfers)
    return empty_graph


def written(folder, context, **options):
    request = NewTask(**{"root": "Bank Account", "label": "is fraud", "as_of": "opened"} | options)
    summary, warnings = new_task(folder, request, context)
    return "\n".join(summary), {notice.code: notice.message for notice in warnings}


def test_a_new_task_works_as_it_stands(bank, context, tmp_path):
    version, folder = graph_version(bank), tmp_path / "fraud"
    summary, warnings = written(folder, context, offset="7 days", horizon="60d")
    spec = tomllib.loads((folder / "task.toml").read_text())
    assert spec["nodes"] == {
        "Bank Account": {
            "id": "account no",
            "date": "opened",
            "properties": {"own_age": "age", "tags": "tags"},
            "categories": {"Bank Account_zip": "zip"},
            "ages": {"since_dateOfBirth": "dateOfBirth"},
            "labels": ["Premium"],
        },
        "Payment": {"date": "created", "properties": ["amount", "zip"]},
        "Device": {"id": "uuid", "identity": True},
        "Country": {"id": "name", "name": "name", "kind": "name", "categories": ["name"], "identity": True},
    }
    assert spec["relationships"]["LOGGED `IN`"] == {"date": "timestamp", "date_format": "epoch_seconds"}
    assert "60 positive, 180 negative" in summary and "(:Country)<-[:IN]-(:`Bank Account`)" in summary
    assert warnings["leak_label"].endswith("closed on, status, Blocked.")
    assert "Device, Country, IN, PAID." in warnings["undated_kinds"] and "31/12/2020" in warnings["odd_date"]

    checked = check_task(str(folder), {}, context)
    assert [notice.code for notice in checked.warnings] == ["undated_kinds"]
    bags = extract(find_task(str(folder), context), {}, context)
    assert bags.node_columns["age"].values[0] == 7 and "record_rate" in bags.node_columns
    # The kiosk is followed until more than 50 have used it, though it has 80 users today.
    kiosk = np.flatnonzero(np.array(bags.entity_keys)[bags.node_entities] == "kiosk")
    users = np.bincount(bags.targets, minlength=len(bags.node_types))[kiosk]
    assert 45 <= users.max() <= 50 and np.sum(users == 1) > 20

    [top] = run(MineRequest(task=str(folder), max_edges=3, max_parts=1, top=1, holdout=0), context).structures
    assert (top.table.tp, top.table.fp) == (60, 0)
    assert [row["id"] for row in bank.read(top.cypher, **top.cypher_params)] == list(range(60))
    assert graph_version(bank) == version

    bank.write(
        "MATCH (a:`Bank Account`), (device:Device {uuid: 'own0'}) "
        "CREATE (a)-[:`LOGGED ``IN``` {timestamp: 2000000000}]->(device), (a)-[:SENT {at: datetime()}]->(a), "
        "(a)-[:PAID]->(:Payment {created: '2030-01-01 00:00:00'})"
    )
    assert fingerprint(extract(find_task(str(folder), context), {}, context)) == fingerprint(bags)
    with pytest.raises(InputError, match="exists already"):
        written(folder, context)


def test_other_labels_and_mistaken_options(bank, context, tmp_path, subtests):
    for number, (options, counts, code) in enumerate(
        [
            ({"label": "status", "as_of": None}, "60 positive, 180 negative", "positive_assumed"),
            ({"label": "status", "positive": "OPEN"}, "180 positive, 60 negative", "leak_label"),
            ({"label": "closed on"}, "60 positive, 180 negative", "no_horizon"),
            ({"label": "closed on", "offset": "30d", "horizon": "2w"}, "negative, ", "not_examples"),
        ]
    ):
        with subtests.test(str(options)):
            summary, warnings = written(tmp_path / str(number), context, depth=1, **options)
            assert counts in summary and code in warnings
    for options, message in [
        ({"root": "bank account"}, "Is it 'Bank Account'"),
        ({"label": "is_fraud"}, "Is it 'is fraud'"),
        ({"label": "age"}, "more than two values.*--positive"),
        ({"label": "checked"}, "only one class"),
        ({"as_of": "checked"}, "holds '31/12/2020'"),
        ({"as_of": "closed on", "depth": 1}, "gives the label away"),
        ({"as_of": None, "offset": "7d"}, "--offset needs --as-of"),
    ]:
        with subtests.test(message), pytest.raises(InputError, match=message):
            written(tmp_path / "refused", context, **options)
    assert not (tmp_path / "refused").exists()


def test_durations():
    spelt = {"7d": "P7D", " 2 Weeks": "P2W", "-12h": "PT-12H", "1 month": "P1M", "p1m15d": "P1M15D"}
    assert {text: iso_duration(text, "--offset") for text in spelt} == spelt
    for unclear in "7", "1m", "P", "soon":
        with pytest.raises(InputError, match="--offset takes a duration"):
            iso_duration(unclear, "--offset")
