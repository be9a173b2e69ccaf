"""A task that comes over REST can only read."""

import pytest

from relmine.contract.task import TaskFiles
from relmine.errors import InputError, LimitError
from relmine.store.blobs import Store
from relmine.tasks import examples, reader
from relmine.tasks.extract import extract
from relmine.tasks.registry import add_task

EXAMPLES = "MATCH (c:Customer) RETURN c AS root, c.number AS id, c.left AS label"
BAG = "RETURN [] AS relationships"
CSV = "LOAD CSV FROM 'file:///customers.csv' AS row"

REFUSED = [
    ({"examples_cypher": f"CREATE (:Extra) WITH 1 AS one {EXAMPLES}"}, "a write"),
    ({"examples_cypher": f"{CSV} {EXAMPLES}"}, "LOAD CSV"),
    ({"examples_cypher": f"CALL () {{ {CSV.replace(' ', '/**/', 1)} RETURN row }} {EXAMPLES}"}, "LOAD CSV"),
    ({"examples_cypher": f"CALL db.labels() YIELD label AS name {EXAMPLES}"}, "a procedure call"),
    ({"examples_cypher": "SHOW TRANSACTIONS"}, "administration"),
    ({"examples_cypher": "SHOW USERS"}, "administration"),
    ({"examples_cypher": "TERMINATE TRANSACTIONS 'neo4j-transaction-1'"}, "administration"),
    ({"examples_cypher": "CREATE INDEX FOR (c:Customer) ON c.number"}, "administration"),
    ({"examples_cypher": f"{EXAMPLES}; MATCH (c) DETACH DELETE c"}, "one statement"),
    ({"bag_cypher": f"SET root.left = true {BAG}"}, "a write"),
    ({"bag_cypher": f"WITH EXISTS {{ {CSV} RETURN row }} AS found WHERE found {BAG}"}, "LOAD CSV"),
    ({"bag_cypher": f"{BAG} UNION CALL db.ping() YIELD success {BAG}"}, "a procedure call"),
    ({"task_toml": f'[[requires]]\ncondition = "EXISTS {{ {CSV} RETURN row }}"\nmessage = ""'}, "LOAD CSV"),
]


def files(**changes):
    plain = {"name": "own", "task_toml": "", "examples_cypher": EXAMPLES, "bag_cypher": BAG}
    return TaskFiles(**plain | changes)


def test_only_a_task_that_reads_is_stored(shop, empty_graph, context, task_of, subtests):
    version = reader.graph_version(empty_graph)
    for changes, cause in REFUSED:
        with subtests.test(str(changes)):
            with pytest.raises(InputError, match=cause):
                add_task(files(**changes), context)
            refused = files(**changes)
            task = task_of(refused.task_toml, refused.examples_cypher, refused.bag_cypher, remote=True)
            with pytest.raises(InputError, match=cause):
                extract(task, {}, context)
    assert Store(context.settings).list("task") == []
    # The words themselves are harmless.
    assert add_task(files(bag_cypher=f"// No LOAD CSV\nWITH 'CREATE (n)' AS text {BAG}"), context).loaded
    assert reader.graph_version(empty_graph) == version


def test_a_value_stays_a_value(shop, context, task_of):
    named = "MATCH (c:Customer) RETURN c AS root, c.number AS id, c.`full name` = $name AS label"
    task = task_of('[params]\nname = "Generated 5"', named, BAG, remote=True)
    assert extract(task, {}, context).labels.sum() == 1
    assert extract(task, {"name": "' OR true //"}, context).labels.sum() == 0


def test_limits_of_time_and_rows(shop, context, task_of, monkeypatch):
    endless = "UNWIND range(1, 100000) AS a UNWIND range(1, 100000) AS b WITH sum(a + b) AS total"
    with monkeypatch.context() as patch, pytest.raises(LimitError, match=r"`timeout` of 0\.5 s"):
        patch.setattr(reader, "REMOTE_QUERY_SECONDS", 0.5)
        extract(task_of("timeout = 9999", f"{endless} {EXAMPLES}", BAG, remote=True), {}, context)
    monkeypatch.setattr(examples, "MAX_EXAMPLES", 59)
    with pytest.raises(LimitError, match="more than 59 examples"):
        extract(task_of("", EXAMPLES, BAG, remote=True), {}, context)
