"""A generated shop whose graph has every oddity that a task must cope with."""

import random
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta, timezone

import pytest

from relmine.contract.task import TaskFiles
from relmine.db.connection import quoted
from relmine.pipeline.context import Context
from relmine.tasks.task import parse_task

SHOP_TOML = """
age_unit = "days"

[params]
since = 2020-03-01

[nodes.Order]
date = "placed"
properties = ["total", "rush"]
ages = { since_shipping = "shipped" }

[nodes.Customer]
id = "number"
name = "full name"
date = "joined"
properties = { own_age = "age", tags = "tags" }
categories = ["zip"]
labels = ["Member"]
identity = true

[nodes."Gift `Card`"]
id = "code"
date = "issued"
date_format = "epoch_seconds"

[nodes.Product]
id = "sku"
kind = "aisle"
properties = ["sizes"]
identity = true

[relationships."PAID WITH"]
date = "at"
properties = ["share"]

[relationships.KNOWS]
date = "since"
properties = ["how"]

[records]
window = 120
"""
SHOP_EXAMPLES = """
MATCH (customer:Customer)
RETURN customer AS root, customer.number AS id, customer.left AS label, customer.checked AS as_of,
       customer.checked + duration({days: 30}) AS known_at, customer.checked >= date($since) AS selected
"""
# It prunes nothing, yields relationships many times, and gives no row for a customer who has none.
SHOP_BAG = "MATCH (root)-[path*1..2]-() RETURN path AS relationships"


@dataclass
class Shop:
    nodes: list  # (labels, properties)
    links: list  # (source, type, target, properties)


def make_shop(seed):
    chance = random.Random(seed)

    def day():
        return date(2020, 1, 1) + timedelta(chance.randrange(360))

    def moment():
        zone = timezone(timedelta(hours=chance.choice([-8, 0, 5])))
        return datetime.combine(day(), datetime.min.time(), UTC).astimezone(zone) + timedelta(
            hours=chance.choice([0, 0, 1, 23])
        )

    def sometimes(value):
        return value if chance.random() < 0.85 else None

    nodes = []
    for number in range(60):
        labels = ["Customer", *["Member"] * (number % 3 == 0), *["Churned"] * (number % 7 == 0)]
        properties = {
            "number": number,
            "full name": f"Generated {number}",
            "joined": sometimes(chance.choice([day(), 2019, "2020-02", "2019-12-31 10:00:00"])),
            "checked": day(),
            "left": sometimes(chance.random() < 0.4),
            "age": sometimes(chance.randrange(20, 25)),
            "tags": chance.choice([chance.sample(["a", "b", "it's"], chance.randrange(3)), "a", None]),
            "zip": chance.choice([1000, 2000, "N1"]),
            "secret": 1,
        }
        nodes.append((labels, properties))
    for number in range(70):
        properties = {
            "placed": sometimes(moment()),
            "shipped": sometimes(day()),
            "total": chance.choice([1, 2.5, 10, float("nan"), float("inf")]),
            "rush": sometimes(chance.random() < 0.5),
        }
        nodes.append((["Order", *["Product"] * (number % 10 == 0)], properties))
    for number in range(12):
        sizes = chance.sample([1, 2, 3], chance.randrange(3))
        nodes.append((["Product"], {"sku": f"p{number}", "aisle": chance.choice("xy"), "sizes": sizes}))
    for number in range(6):
        nodes.append((["Gift `Card`"], {"code": f"g{number}", "issued": int(moment().timestamp())}))
    nodes += [(["Loose", "End"], {}), (["Loose"], {}), ([], {})]

    def some(first, last):
        return chance.randrange(first, last)

    links = [(some(0, 55), "PLACED", order, {}) for order in range(60, 130)]
    links += [(some(60, 130), "HOLDS", some(130, 142), {}) for _ in range(90)]
    links += [(some(0, 55), "LIKES", some(130, 142), {}) for _ in range(40)]
    links += [(links[order - 60][0], "LIKES", product, {}) for order, _, product, _ in links[70:110]]
    links += [(some(0, 55), "NOTED", some(148, 151), {}) for _ in range(12)]
    for _ in range(30):
        paid = {"at": sometimes(moment()), "share": chance.choice([0.5, 1])}
        links.append((some(60, 130), "PAID WITH", some(142, 148), paid))
    for _ in range(70):
        one = some(0, 20)
        knows = {"since": chance.choice([day(), 2019]), "how": chance.choice(["work", "school"])}
        links.append((one, "KNOWS", one + some(0, 3), knows))
    return Shop(nodes, links)


def write_shop(graph, shop):
    for labels in {tuple(labels) for labels, _ in shop.nodes}:
        rows = [
            properties | {"place": place}
            for place, (own, properties) in enumerate(shop.nodes)
            if tuple(own) == labels
        ]
        written = "".join(f":{quoted(label)}" for label in labels)
        graph.write(f"UNWIND $rows AS row CREATE (n{written}) SET n = row", rows=rows)
    for kind in {link[1] for link in shop.links}:
        graph.write(
            "UNWIND $rows AS row MATCH (a {place: row[0]}) MATCH (b {place: row[2]}) "
            f"CREATE (a)-[r:{quoted(kind)}]->(b) SET r = row[3]",
            rows=[list(link) for link in shop.links if link[1] == kind],
        )


@pytest.fixture
def shop(empty_graph):
    shop = make_shop(0)
    write_shop(empty_graph, shop)
    return shop


@pytest.fixture
def context(neo4j_settings, tmp_path):
    return Context(neo4j_settings.model_copy(update={"home": tmp_path / "home"}))


@pytest.fixture(scope="session")
def task_of():
    """The shop's task, with any of its files replaced."""

    def task(toml=SHOP_TOML, examples=SHOP_EXAMPLES, bag=SHOP_BAG, remote=False):
        files = TaskFiles(name="shop", task_toml=toml, examples_cypher=examples, bag_cypher=bag)
        return parse_task(files, remote=remote)

    return task
