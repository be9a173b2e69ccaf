"""Loads into a running server."""

import random
import resource
import signal
import subprocess
import sys
import threading

import pytest

from relmine.errors import CancelledError, InputError, UnavailableError
from relmine.load import update
from relmine.load.state import GRAPH_VERSION, LOAD_LABEL, SILENCE_SECONDS, load_records, read_whole
from relmine.progress import Progress
from tests.load.shop import CUSTOMERS, PRODUCTS, PURCHASES, edit, shop_in

SHOP = (CUSTOMERS, PRODUCTS, PURCHASES)


class At(Progress):
    """Acts when the work first reaches a stage."""

    def __init__(self, stage, act):
        super().__init__()
        self.stage, self.act = stage, act

    def report(self, stage, done=0, total=None):
        if stage == self.stage:
            self.stage = None
            self.act()


def changes(result):
    return [(it.created, it.updated, it.removed) for it in result.nodes + result.relationships]


def test_the_graph_equals_the_tables_and_every_row_is_accounted_for(load, empty_graph):
    result = load()
    assert shop_in(empty_graph) == SHOP
    assert [(it.read, it.loaded, it.skipped) for it in result.nodes + result.relationships] == [
        (4, 3, {"no id": 1}),
        (3, 2, {"the same as another row": 1}),
        (5, 4, {"no such Customer to start from": 1}),
    ]
    again = load()
    assert (again.method, again.tables) == ("unchanged", result.tables)
    assert changes(load(force=True)) == [(0, 0, 0)] * 3


def test_corrections_and_removals_are_applied(load, shop, empty_graph):
    load()
    edit(shop / "customers.csv", "bob,Zoë,2021-06-01,no,\ncy,,,,old", "bob,Bob,,no,\ndee,,,,")
    edit(shop / "purchases.csv", "time\nann,1,2022-01-01 10:00:00.25\n", "time\n")
    assert changes(load()) == [(1, 1, 1), (0, 0, 0), (1, 0, 1)]
    assert shop_in(empty_graph) == (
        [CUSTOMERS[0], {"id": "bob", "full `name`": "Bob", "vip": False}, {"id": "dee"}],
        PRODUCTS,
        [*PURCHASES[1:3], ("dee", 1, {})],
    )


def test_any_series_of_loads_ends_at_the_last_files(load, shop, empty_graph):
    draw = random.Random(1)
    for _ in range(4):
        prices = {product: draw.choice([1.5, 2.5]) for product in sorted(draw.sample(range(8), 5))}
        bought = sorted((draw.choice(["ann", "bob"]), draw.randrange(8)) for _ in range(20))
        (shop / "products.csv").write_text("id,price\n" + "".join(f"{k},{v}\n" for k, v in prices.items()))
        (shop / "purchases.csv").write_text(
            "customer,product,time\n" + "".join(f"{a},{b},\n" for a, b in bought)
        )
        load()
        assert shop_in(empty_graph)[1:] == (
            [{"id": product, "price": price} for product, price in prices.items()],
            [(customer, product, {}) for customer, product in bought if product in prices],
        )


def test_a_changed_mapping_changes_the_graph(load, shop, empty_graph):
    load()
    edit(shop / "shop.toml", 'properties = ["price"]', 'properties = { cost = "price" }')
    edit(shop / "shop.toml", 'type = "BOUGHT"', 'type = "ORDERED"')
    with pytest.raises(InputError, match=r"would remove all \(Customer\)-\[BOUGHT\]"):
        load()
    assert shop_in(empty_graph) == SHOP
    load(force=True)
    assert shop_in(empty_graph)[1:] == ([{"id": 1, "cost": 0.1}, {"id": 2, "cost": 1e21}], [])


def test_what_others_did_is_mended_or_left_alone(load, empty_graph):
    load()
    empty_graph.write("MATCH (c {id: 'bob'}) DETACH DELETE c")
    empty_graph.write("MATCH (c {id: 'ann'}) SET c.vip = 'very' CREATE (c)-[:WROTE]->(:Note)")
    load()
    assert shop_in(empty_graph) == SHOP
    assert empty_graph.read("MATCH (:Customer)-[:WROTE]->(:Note) RETURN 1")


def test_nodes_that_are_not_ours_are_never_replaced(load, empty_graph):
    empty_graph.write("CREATE (:Customer {id: 'theirs'})")
    with pytest.raises(InputError, match="Customer nodes that relmine did not load"):
        load(force=True)
    assert shop_in(empty_graph) == ([{"id": "theirs"}], [], [])


def test_bad_or_missing_files_lose_nothing(load, shop, empty_graph, monkeypatch):
    load()
    (shop / "purchases.csv").unlink()
    assert [it.code for it in load().warnings] == ["kept_from_earlier_load"]
    monkeypatch.setattr(update, "_SUSPICIOUS_LOSS", 1)
    for rows, message in [
        ("", "has no rows"),
        ("ann,,,,\n", "would remove 2 of 3 Customer"),
        ("ann,A,,,\nann,B,,,\n", "disagree on its full `name`: 'A' and 'B'"),
    ]:
        (shop / "customers.csv").write_text("id,name,joined,vip,tags\n" + rows)
        with pytest.raises(InputError, match=message):
            load()
    assert shop_in(empty_graph) == SHOP


def test_a_cancelled_load_is_refused_by_readers_until_it_is_run_again(load, empty_graph):
    progress = At("comparing BOUGHT", lambda: progress.cancelled.set())
    with pytest.raises(CancelledError):
        load(progress=progress)
    with pytest.raises(InputError, match="did not finish"):
        read_whole(empty_graph, lambda _: shop_in(empty_graph))
    load()
    assert read_whole(empty_graph, lambda _: shop_in(empty_graph)) == SHOP


KILLED_LOAD = """
import os, signal, sys
import relmine.progress
from relmine.contract.load import LoadRequest
from relmine.pipeline.context import Context
from relmine.pipeline.run import run

class Fatal(relmine.progress.Progress):
    def report(self, stage, done=0, total=None):
        if stage == "adding BOUGHT":
            os.kill(os.getpid(), signal.SIGKILL)

run(LoadRequest(source=sys.argv[1]), Context(progress=Fatal()))
"""


def test_a_killed_load_never_passes_for_a_whole_one(load, shop, empty_graph, neo4j_settings, environment_of):
    load()
    edit(shop / "customers.csv", "cy,", "dee,")
    command = [sys.executable, "-c", KILLED_LOAD, shop / "shop.toml"]
    assert subprocess.run(command, env=environment_of(neo4j_settings)).returncode == -signal.SIGKILL
    empty_graph.write(f"MATCH (it:{LOAD_LABEL}) SET it.heartbeat = it.heartbeat - {SILENCE_SECONDS * 1000}")
    with pytest.raises(InputError, match="did not finish"):
        read_whole(empty_graph, lambda _: None)
    # The files of the last whole load, which must not be taken for loaded already.
    edit(shop / "customers.csv", "dee,", "cy,")
    load()
    assert read_whole(empty_graph, lambda _: shop_in(empty_graph)) == SHOP


def test_no_room_for_staging_changes_nothing(load, shop, empty_graph):
    load()
    (shop / "products.csv").write_text("id,price\n" + "".join(f"{i},1\n" for i in range(20_000)))
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    try:
        with pytest.raises(UnavailableError, match="could not use the disk"):
            resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, before[1]))
            load()
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
    assert read_whole(empty_graph, lambda _: shop_in(empty_graph)) == SHOP


def test_a_reader_waits_for_a_running_load(load, empty_graph):
    halfway, waiting = threading.Event(), threading.Event()
    pause = At("comparing BOUGHT", lambda: (halfway.set(), waiting.wait(60)))
    loader = threading.Thread(target=load, kwargs={"progress": pause})
    loader.start()
    assert halfway.wait(120)
    seen = read_whole(
        empty_graph, lambda _: shop_in(empty_graph), At("waiting for a load to finish", waiting.set)
    )
    loader.join()
    assert waiting.is_set()
    assert seen == SHOP


def test_a_read_that_a_load_overtakes_is_repeated(load, empty_graph):
    def read(records):
        customers = shop_in(empty_graph)[0]
        if not records:
            load()
        return customers, *shop_in(empty_graph)[1:]

    assert read_whole(empty_graph, read) == SHOP


def test_a_graph_from_a_newer_relmine_is_refused(load, empty_graph):
    load()
    assert empty_graph.read(f"MATCH (it:{LOAD_LABEL}) RETURN it.version")[0][0] == GRAPH_VERSION
    empty_graph.write(f"MATCH (it:{LOAD_LABEL}) SET it.version = it.version + 1")
    for use in (load, lambda: load_records(empty_graph)):
        with pytest.raises(InputError, match="Upgrade relmine"):
            use()
