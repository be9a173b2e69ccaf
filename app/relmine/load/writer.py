"""Makes one kind of node or relationship in a running server equal to what was staged.

It reads what the graph holds into DuckDB, finds the differences there, and writes only those. Relationships
are created between element ids, which spares the server two index look-ups for each.
"""

from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import orjson

from relmine.db.connection import quoted
from relmine.load.elements import Elements, Nodes, Relationships, as_written
from relmine.load.record import Claim, Holding
from relmine.progress import Progress
from relmine.tables.database import Database
from relmine.tables.values import literal

BATCH_ROWS = 10_000
# Nodes whose relationships are read at once, or that are removed at once with theirs.
_BATCH_NODES = 2_000

_NODE = "MATCH (element) WHERE elementId(element) = row[0]"
_RELATIONSHIP = "MATCH ()-[element]->() WHERE elementId(element) = row[0]"


class Writer:
    def __init__(self, claim: Claim, database: Database, scratch: Path, progress: Progress) -> None:
        self.claim = claim
        self.database = database
        self.scratch = scratch
        self.progress = progress
        # The labels that have a table from each node's `number` to its element `id`.
        self._located: set[str] = set()

    def write_nodes(self, nodes: Nodes, untouched: set[str], dropped: list[str]) -> None:
        """`untouched` properties keep the values that they have, and `dropped` ones are removed."""
        self._read_nodes(nodes, dropped)
        columns = [(f"p{i}", name) for i, name in enumerate(nodes.properties) if name not in untouched]
        differs = " OR ".join(f"new.{column} IS DISTINCT FROM held.{column}" for column, _ in columns)
        values = _values(nodes, [name for _, name in columns])
        assignments = _assignments(nodes, [name for _, name in columns], first=1)
        assignments += [f"{quoted(name)}: null" for name in dropped]
        nodes.counts.removed = self._write(
            f"removing {nodes.name}",
            f"SELECT id FROM _held AS held ANTI JOIN {nodes.table} AS new USING (p0)",
            f"{_NODE} DETACH DELETE element",
            batch=_BATCH_NODES,
        )
        nodes.counts.updated = self._write(
            f"correcting {nodes.name}",
            f"SELECT id, {values} FROM {nodes.table} AS new JOIN _held AS held USING (p0) "
            f"WHERE odd OR {differs}",
            f"{_NODE} SET element += {{{', '.join(assignments)}}}",
        )
        self._locate(nodes)
        created: list[Any] = []
        nodes.counts.created = self._write(
            f"adding {nodes.name}",
            f"SELECT number, {values} FROM {nodes.table} AS new ANTI JOIN _held USING (p0) ORDER BY number",
            f"CREATE (element:{quoted(nodes.name)} {{{', '.join(assignments)}}})",
            answer="collect([row[0], elementId(element)])",
            answers=created,
        )
        self._receive("_created", {"number": "BIGINT", "id": "VARCHAR"}, map(orjson.loads, created))
        self.database.execute(f"INSERT INTO {nodes.table}_ids FROM _created")

    def write_relationships(self, it: Relationships, dropped: list[str]) -> None:
        """Those whose properties differ are replaced, since a relationship has no key to be found by."""
        for nodes in (it.start, it.end):
            if nodes.name not in self._located:
                self._read_nodes(nodes, [])
                self._locate(nodes)
        self._read_relationships(it, dropped)
        same = ", ".join(["source", "target", *it.columns])
        self.database.execute(f"""
            CREATE OR REPLACE VIEW _wanted AS SELECT new.* REPLACE (a.id AS source, b.id AS target)
            FROM {it.table} AS new JOIN {it.start.table}_ids AS a ON a.number = source
            JOIN {it.end.table}_ids AS b ON b.number = target
        """)
        # EXCEPT ALL counts repeats, so equal parallel relationships stay as many as their rows.
        surplus = f"""
            SELECT {same}, count(*) AS surplus
            FROM (SELECT {same} FROM _held WHERE NOT odd EXCEPT ALL SELECT {same} FROM _wanted)
            GROUP BY ALL"""
        matches = " AND ".join(f"held.{c} IS NOT DISTINCT FROM extra.{c}" for c in same.split(", "))
        it.counts.removed = self._write(
            f"removing {it.spec.type}",
            f"""SELECT id FROM _held WHERE odd UNION ALL
                SELECT id FROM _held AS held JOIN ({surplus}) AS extra ON {matches} WHERE NOT odd
                QUALIFY row_number() OVER (PARTITION BY {", ".join(f"held.{c}" for c in same.split(", "))})
                    <= surplus""",
            f"{_RELATIONSHIP} DELETE element",
        )
        assignments = ", ".join(_assignments(it, list(it.properties), first=2))
        it.counts.created = self._write(
            f"adding {it.spec.type}",
            f"""SELECT source, target, {_values(it, list(it.properties))}
                FROM (SELECT {same} FROM _wanted EXCEPT ALL SELECT {same} FROM _held WHERE NOT odd) AS new
                ORDER BY source""",
            f"""MATCH (a) WHERE elementId(a) = row[0] MATCH (b) WHERE elementId(b) = row[1]
                CREATE (a)-[:{quoted(it.spec.type)} {{{assignments}}}]->(b)""",
        )

    def remove(self, name: str, holding: Holding) -> int:
        removed = 0
        query = (
            f"MATCH {holding.pattern} WITH element LIMIT {_BATCH_NODES} DETACH DELETE element RETURN count(*)"
        )
        while count := self.claim.write(query):
            removed += count
            self.progress.check()
            self.progress.report(f"removing {name}", removed, holding.count)
        return removed

    def _locate(self, nodes: Nodes) -> None:
        self.database.execute(
            f"CREATE TABLE {nodes.table}_ids AS SELECT number, id FROM {nodes.table} JOIN _held USING (p0)"
        )
        self._located.add(nodes.name)

    def _read_nodes(self, nodes: Nodes, dropped: list[str]) -> None:
        self.progress.report(f"comparing {nodes.name}")
        pattern = Holding(path=[nodes.name], properties=[nodes.spec.key]).pattern
        with self.claim.graph.session(fetch_size=BATCH_ROWS) as session:
            records = session.run(f"MATCH {pattern} RETURN [{_held_values(nodes, dropped)}]")
            rows = (record[0] for record in records)
            self._receive("_held", _held_columns(nodes), iter(lambda: list(islice(rows, BATCH_ROWS)), []))

    def _read_relationships(self, it: Relationships, dropped: list[str]) -> None:
        self.progress.report(f"comparing {it.spec.type}")
        graph, type_name = self.claim.graph, quoted(it.spec.type)
        # A record costs the driver more than a whole list of values does, so they come in one list a batch.
        query = f"""
            UNWIND $rows AS row MATCH (a) WHERE elementId(a) = row[0]
            MATCH (a)-[element:{type_name}]->(b:{quoted(it.end.name)})
            RETURN collect([{_held_values(it, dropped)}, elementId(a), elementId(b)])
        """
        [(any_held,)] = graph.write(
            f"MATCH (:{quoted(it.start.name)})-[:{type_name}]->() RETURN count(*) > 0"
        )
        starts = self._batches(f"SELECT id FROM {it.start.table}_ids WHERE {any_held}", _BATCH_NODES)
        columns = _held_columns(it) | {"source": "VARCHAR", "target": "VARCHAR"}
        self._receive("_held", columns, (graph.write(query, rows=rows)[0][0] for rows in starts))

    def _receive(self, table: str, columns: dict[str, str], batches: Iterable[list[list[Any]]]) -> None:
        """By way of a file, since DuckDB takes Python's values one at a time."""
        path = self.scratch / "received.jsonl"
        with path.open("wb") as file:
            for rows in batches:
                self.progress.check()
                file.writelines(orjson.dumps(dict(zip(columns, row, strict=True))) + b"\n" for row in rows)
        types = ", ".join(f"{name}: '{sql_type}'" for name, sql_type in columns.items())
        self.database.execute(f"""
            CREATE OR REPLACE TABLE {table} AS FROM read_json({literal(str(path))}, columns = {{{types}}},
                format = 'newline_delimited', hive_partitioning = false, ignore_errors = true)
        """)
        path.unlink()

    def _batches(self, sql: str, size: int) -> Iterator[list[tuple[Any, ...]]]:
        with self.database.cursor() as cursor:
            cursor.execute(sql)
            while rows := cursor.fetchmany(size):
                yield rows

    def _write(
        self,
        stage: str,
        sql: str,
        cypher: str,
        *,
        batch: int = BATCH_ROWS,
        answer: str = "count(*)",
        answers: list[bytes] | None = None,
    ) -> int:
        """Run `cypher` for each `row` of `sql`, and return how many there were."""
        [(total,)] = self.database.execute(f"CREATE OR REPLACE TABLE _changes AS {sql}").fetchall()
        query = f"UNWIND $rows AS row {cypher} RETURN {answer}"
        for done, rows in enumerate(self._batches("FROM _changes", batch)):
            self.progress.check()
            self.progress.report(stage, done * batch, total)
            reply = self.claim.write(query, rows=rows)
            if answers is not None:
                answers.append(orjson.dumps(reply))
        return int(total)


def _values(elements: Elements, names: list[str]) -> str:
    column_of = dict(zip(elements.properties, elements.columns, strict=True))
    return ", ".join(as_written(f"new.{column_of[name]}", elements.properties[name]) for name in names)


def _assignments(elements: Elements, names: list[str], first: int) -> list[str]:
    return [
        f"{quoted(name)}: {elements.properties[name].constructor}(row[{at}])"
        for at, name in enumerate(names, first)
    ]


def _held_columns(elements: Elements) -> dict[str, str]:
    types = (kind.sql for kind in elements.properties.values())
    return {"id": "VARCHAR", "odd": "BOOLEAN"} | dict(zip(elements.columns, types, strict=True))


def _held_values(elements: Elements, dropped: list[str]) -> str:
    """Cypher for `_held_columns`. An element is odd if it has a dropped property, or one of another type."""
    values, sound = [], [f"element.{quoted(name)} IS NULL" for name in dropped]
    for name, kind in elements.properties.items():
        value = f"element.{quoted(name)}"
        sound.append(f"{value} IS :: {kind.cypher}")
        values.append(f"CASE WHEN {sound[-1]} THEN {f'toString({value})' if kind.constructor else value} END")
    return ", ".join(["elementId(element)", f"NOT ({' AND '.join(sound) or 'true'})", *values])
