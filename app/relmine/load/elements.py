"""Turns staged tables into checked nodes and relationships, still inside DuckDB."""

import re
from dataclasses import dataclass
from pathlib import Path

from relmine.contract.load import ElementCounts, TableCounts
from relmine.errors import InputError, LimitError
from relmine.load.mapping import Mapping, NodeSpec, RelationshipSpec, Rows
from relmine.progress import Progress
from relmine.tables.database import Database, users_sql
from relmine.tables.stage import TableReader, stage_absent
from relmine.tables.values import identifier


@dataclass(frozen=True)
class PropertyType:
    sql: str
    cypher: str
    importer: str
    # The Cypher function that makes such a value from its text, if it travels as text.
    constructor: str = ""


_TEXT = PropertyType("VARCHAR", "STRING", "string")
_INTEGER = PropertyType("BIGINT", "INTEGER", "long")
_NUMBER = PropertyType("DOUBLE", "FLOAT", "double")
_BOOLEAN = PropertyType("BOOLEAN", "BOOLEAN", "boolean")
_DATETIME = PropertyType("TIMESTAMP", "ZONED DATETIME", "datetime", "datetime")
_BY_SQL_TYPE = {
    **dict.fromkeys(("VARCHAR", "ENUM", "UUID"), _TEXT),
    **{sign + size + "INT": _INTEGER for sign in ("", "U") for size in ("TINY", "SMALL", "BIG", "HUGE")},
    **dict.fromkeys(("INTEGER", "UINTEGER"), _INTEGER),
    **dict.fromkeys(("FLOAT", "DOUBLE", "DECIMAL"), _NUMBER),
    "BOOLEAN": _BOOLEAN,
    "DATE": PropertyType("DATE", "DATE", "date", "date"),
    **dict.fromkeys(("TIMESTAMP", "TIMESTAMP WITH TIME ZONE"), _DATETIME),
    **{
        f"{name}[]": PropertyType(f"{item.sql}[]", f"LIST<{item.cypher}>", f"{item.importer}[]")
        for name, item in (
            ("VARCHAR", _TEXT),
            ("INTEGER", _INTEGER),
            ("BIGINT", _INTEGER),
            ("DOUBLE", _NUMBER),
        )
    },
}

# Neo4j's range index takes keys of a little over this size.
_INDEX_BYTES = 8000
_REPEAT = "the same as another row"


@dataclass
class Elements:
    """All the nodes of one label, or all the relationships of one type between two labels."""

    # Its columns are p0, p1, ... for the properties. Nodes have a `number`, unique in their label, and p0
    # is their key. Relationships have the numbers of their ends in `source` and `target`.
    table: str
    properties: dict[str, PropertyType]
    counts: ElementCounts
    # The names in its SQL, in lower case, among them the tables that it is made from.
    inputs: set[str]
    # Changes when its content does.
    digest: str

    @property
    def name(self) -> str:
        return self.counts.name

    @property
    def columns(self) -> list[str]:
        return [f"p{i}" for i in range(len(self.properties))]


@dataclass
class Nodes(Elements):
    spec: NodeSpec


@dataclass
class Relationships(Elements):
    spec: RelationshipSpec
    start: Nodes
    end: Nodes


@dataclass
class StagedGraph:
    database: Database
    tables: list[TableCounts]
    nodes: list[Nodes]
    relationships: list[Relationships]

    @property
    def elements(self) -> list[Nodes | Relationships]:
        return [*self.nodes, *self.relationships]


def stage_graph(
    database: Database, mapping: Mapping, files: dict[str, Path], scratch: Path, progress: Progress
) -> StagedGraph:
    """`files` gives the file of each table that has one."""
    tables = []
    for name, table_spec in mapping.tables.items():
        if name in files:
            tables.append(TableReader(database, name, table_spec, files[name], scratch, progress).stage())
        else:
            stage_absent(database, name, table_spec)
    for name, query in mapping.views.items():
        with users_sql(f"views.{name}"):
            database.execute(f"CREATE VIEW {identifier(name)} AS {query}")
    nodes, relationships = {}, []
    for i, node in enumerate(mapping.nodes):
        progress.report("checking", i, len(mapping.nodes) + len(mapping.relationships))
        with users_sql(f"The nodes {node.label}"):
            nodes[node.label] = _stage_nodes(database, node, f"_nodes{i}", files)
    for i, spec in enumerate(mapping.relationships):
        progress.report("checking", len(nodes) + i, len(nodes) + len(mapping.relationships))
        with users_sql(f"The relationships {spec.name}"):
            start, end = nodes[spec.start.label], nodes[spec.end.label]
            relationships.append(_stage_relationships(database, spec, f"_relationships{i}", start, end))
    for table in [*mapping.tables, "_rows"]:
        database.execute(f"DROP TABLE {identifier(table)}")
    return StagedGraph(database, tables, list(nodes.values()), relationships)


def _select_rows(
    database: Database, spec: Rows, expressions: list[tuple[str, str]]
) -> tuple[list[PropertyType], set[str]]:
    """Fill `_rows` with (name, expression) as p0, p1, ... Returns their types and the tables read."""
    source = identifier(spec.table) if spec.table else f"({(spec.sql or '').strip().rstrip(';')}\n)"
    columns = database.sql(f"FROM {source}").columns
    selected = (
        f"({identifier(text) if text in columns else text}\n) AS p{i}"
        for i, (_, text) in enumerate(expressions)
    )
    query = f"SELECT {', '.join(selected)} FROM {source} WHERE ({spec.where or 'true'}\n)"
    types, casts = [], []
    for i, ((name, _), sql_type) in enumerate(zip(expressions, database.sql(query).types, strict=True)):
        found = _BY_SQL_TYPE.get(str(sql_type).split("(")[0])
        if found is None:
            raise InputError(
                f"{name!r} has the type {sql_type}, which cannot be loaded. Cast it in the mapping."
            )
        types.append(found)
        casts.append(f"{_storable(f'p{i}::{found.sql}', found)} AS p{i}")
    database.execute(f"CREATE OR REPLACE TABLE _rows AS SELECT {', '.join(casts)} FROM ({query})")
    views = dict(
        database.execute("SELECT lower(view_name), sql FROM duckdb_views WHERE NOT internal").fetchall()
    )
    return types, _names_in(source, views)


def _names_in(sql: str, views: dict[str, str]) -> set[str]:
    """Every word, through views too. DuckDB's `get_table_names` fails on a join with USING."""
    names = set(re.findall(r"\w+", sql.lower()))
    others = {name: query for name, query in views.items() if name not in names}
    return names.union(*(_names_in(views[name], others) for name in names & views.keys()))


def _storable(value: str, kind: PropertyType) -> str:
    """Neo4j stores no null inside a list. Empty and infinite values count as missing."""
    if kind.sql.endswith("[]"):
        return f"nullif(list_filter({value}, lambda item: item::VARCHAR <> ''), [])"
    if kind == _TEXT:
        return f"nullif({value}, '')"
    return f"finite({value})" if kind == _NUMBER or kind.constructor else value


def _one(database: Database, query: str) -> tuple[int, ...]:
    return database.execute(query).fetchall()[0]


def _counts(name: str, read: int, loaded: int, skipped: dict[str, int]) -> ElementCounts:
    skipped[_REPEAT] = read - loaded - sum(skipped.values())
    return ElementCounts(name=name, read=read, loaded=loaded, skipped={k: n for k, n in skipped.items() if n})


def _digest(database: Database, rows: str, columns: list[str], properties: dict[str, PropertyType]) -> str:
    [total] = _one(database, f"SELECT sum(hash(to_json(row({', '.join(columns)})))) FROM {rows}")
    return f"{total} {[(name, kind.sql) for name, kind in properties.items()]}"


def _stage_nodes(database: Database, spec: NodeSpec, table: str, files: dict[str, Path]) -> Nodes:
    types, inputs = _select_rows(database, spec, list(spec.properties.items()))
    if types[0].sql not in ("VARCHAR", "BIGINT", "DATE"):
        raise InputError(f"The key of {spec.label} must be text, an integer or a date, not {types[0].sql}.")
    database.execute(f"""
        CREATE TABLE {table} AS
        SELECT row_number() OVER () AS number, * FROM (SELECT DISTINCT * FROM _rows WHERE p0 IS NOT NULL)
    """)
    read, with_key = _one(database, "SELECT count(*), count(p0) FROM _rows")
    loaded, keys = _one(database, f"SELECT count(*), count(DISTINCT p0) FROM {table}")
    if keys < loaded:
        source = ", ".join(str(file) for name, file in files.items() if name.lower() in inputs)
        raise InputError(f"{source}: {_conflict(database, spec, table)}")
    properties = dict(zip(spec.properties, types, strict=True))
    for name in (spec.key, *spec.index):
        column = f"p{list(properties).index(name)}"
        if database.execute(
            f"FROM {table} WHERE {_index_bytes(column, properties[name])} > {_INDEX_BYTES} LIMIT 1"
        ).fetchall():
            raise LimitError(
                f"A {spec.label}'s {name} has more than the {_INDEX_BYTES:,} bytes that can be indexed."
            )
    counts = _counts(spec.label, read, loaded, {f"no {spec.key}": read - with_key})
    digest = _digest(database, table, [f"p{i}" for i in range(len(types))], properties)
    return Nodes(table, properties, counts, inputs, digest, spec)


def _index_bytes(column: str, kind: PropertyType) -> str:
    return f"strlen({column}::VARCHAR)" + (f" + 8 * len({column})" if kind.sql.endswith("[]") else "")


def _conflict(database: Database, spec: NodeSpec, table: str) -> str:
    first, second = database.execute(f"""
        SELECT COLUMNS('^p')::VARCHAR FROM {table}
        WHERE p0 = (SELECT min(p0) FROM (SELECT p0 FROM {table} GROUP BY p0 HAVING count(*) > 1))
        ORDER BY ALL LIMIT 2
    """).fetchall()
    name, one, other = next(it for it in zip(spec.properties, first, second, strict=True) if it[1] != it[2])
    return (
        f"two rows make the {spec.label} whose {spec.key} is {first[0]!r}, and disagree on its {name}: "
        f"{one!r} and {other!r}. Remove one, or combine them with `sql` in the mapping."
    )


def _stage_relationships(
    database: Database, spec: RelationshipSpec, table: str, start: Nodes, end: Nodes
) -> Relationships:
    ends = [("start", spec.start.key), ("end", spec.end.key)]
    types, inputs = _select_rows(database, spec, [*spec.properties.items(), *ends])
    columns = [f"p{i}" for i in range(len(spec.properties))]
    source, target = f"p{len(columns)}", f"p{len(columns) + 1}"
    for (side, column), found, nodes in zip(ends, types[-2:], (start, end), strict=True):
        if found != (wanted := nodes.properties[nodes.spec.key]):
            raise InputError(
                f"The {side} of {spec.type}, {column}, is {found.cypher}, but the key of {nodes.name} is "
                f"{wanted.cypher}. Give both columns the same type."
            )
    joined = f"""_rows AS given LEFT JOIN {start.table} AS a ON a.p0 = given.{source}
                 LEFT JOIN {end.table} AS b ON b.p0 = given.{target}"""
    database.execute(f"""
        CREATE TABLE {table} AS SELECT {"DISTINCT" if spec.distinct else ""}
            a.number AS source, b.number AS target, {"".join(f"given.{column}, " for column in columns)}
            hash(given.{source}, 'to', given.{target}) AS ends
        FROM {joined} WHERE a.number IS NOT NULL AND b.number IS NOT NULL
    """)
    read, with_keys, with_start, with_both = _one(
        database,
        f"""SELECT count(*), count(*) FILTER (given.{source} IS NOT NULL AND given.{target} IS NOT NULL),
                   count(a.number) FILTER (given.{target} IS NOT NULL), count(a.number + b.number)
            FROM {joined}""",
    )
    [loaded] = _one(database, f"SELECT count(*) FROM {table}")
    skipped = {
        "an end is empty": read - with_keys,
        f"no such {start.name} to start from": with_keys - with_start,
        f"no such {end.name} to end at": with_start - with_both,
    }
    properties = dict(zip(spec.properties, types, strict=False))
    digest = _digest(database, table, ["ends", *columns], properties)
    counts = _counts(spec.name, read, loaded, skipped)
    return Relationships(table, properties, counts, inputs, digest, spec, start, end)


def as_written(column: str, kind: PropertyType) -> str:
    """SQL for a value as Neo4j is given it: dates and times as ISO text."""
    if kind == _DATETIME:
        return f"strftime({column}, '%Y-%m-%dT%H:%M:%S.%fZ')"
    return f"{column}::VARCHAR" if kind.constructor else column
