"""Loading IMDb's files, beside the usual way: `UNWIND` and `MERGE` in batches of 10,000 rows.

    uv run --group benchmarks python -m benchmarks.load DATA_FOLDER

relmine is timed as a command, from the files. The baseline is timed only while it writes: it is handed rows
that are already parsed and checked, and a server that is already running.
"""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from benchmarks.common import Target, print_targets, timed
from relmine.db.connection import Graph, connect
from relmine.db.managed import ManagedServer
from relmine.load.elements import stage_graph
from relmine.load.files import find_files
from relmine.load.mapping import Mapping, built_in_mappings, read_mapping
from relmine.load.state import LOAD_LABEL
from relmine.load.update import schema_statements
from relmine.progress import Progress
from relmine.settings import Settings
from relmine.tables.database import staging_database

BATCH_ROWS = 10_000

Statements = list[tuple[str, list[tuple[Any, ...]]]]


def load_command(home: Path, folder: Path, *options: str) -> dict[str, Any]:
    """The result of `relmine load imdb`, with the managed Neo4j of `home`."""
    environment = {name: text for name, text in os.environ.items() if not name.startswith("NEO4J_")}
    command = [sys.executable, "-m", "relmine", "load", "imdb", str(folder), "--json", *options]
    environment["RELMINE_HOME"] = str(home)
    return dict(json.loads(subprocess.check_output(command, env=environment)))


@contextmanager
def running(home: Path) -> Iterator[tuple[Graph, float]]:
    """The graph of `home`, and the seconds that its server took to start."""
    settings = Settings(home=home, neo4j_uri=None)
    server = ManagedServer(settings)
    _, seconds = timed(server.start)
    try:
        with connect(settings) as graph:
            yield graph, seconds
    finally:
        server.stop()


def merge_statements(mapping: Mapping, folder: Path, scratch: Path) -> Statements:
    files = find_files(mapping, folder, {}, [])
    statements = []
    with staging_database(scratch, list(files.values()), Progress()) as database:
        staged = stage_graph(database, mapping, files, scratch, Progress())
        for nodes in staged.nodes:
            values = ", ".join(f"{name}: row[{at}]" for at, name in enumerate(nodes.properties))
            cypher = f"MERGE (node:{nodes.name} {{{nodes.spec.key}: row[0]}}) SET node += {{{values}}}"
            statements.append((cypher, f"SELECT {', '.join(nodes.columns)} FROM {nodes.table}"))
        for it in staged.relationships:
            values = ", ".join(f"{name}: row[{at}]" for at, name in enumerate(it.properties, 2))
            cypher = (
                f"MATCH (a:{it.start.name} {{{it.start.spec.key}: row[0]}}) "
                f"MATCH (b:{it.end.name} {{{it.end.spec.key}: row[1]}}) "
                f"MERGE (a)-[:{it.spec.type} {{{values}}}]->(b)"
            )
            sql = (
                f"SELECT {', '.join(['a.p0', 'b.p0', *(f'it.{column}' for column in it.columns)])} "
                f"FROM {it.table} AS it JOIN {it.start.table} AS a ON a.number = source "
                f"JOIN {it.end.table} AS b ON b.number = target"
            )
            statements.append((cypher, sql))
        return [(cypher, database.execute(sql).fetchall()) for cypher, sql in statements]


def merge(graph: Graph, mapping: Mapping, statements: Statements) -> None:
    for statement in schema_statements(mapping):
        graph.write(statement)
    for cypher, rows in statements:
        for start in range(0, len(rows), BATCH_ROWS):
            graph.write(f"UNWIND $rows AS row {cypher}", rows=rows[start : start + BATCH_ROWS])


def size_of(graph: Graph) -> tuple[int, int]:
    [(nodes, relationships)] = graph.read(f"RETURN COUNT {{ (:!{LOAD_LABEL}) }}, COUNT {{ ()-->() }}")
    return nodes, relationships


def main(data: Path) -> None:
    folder = data / "movies" if (data / "movies").is_dir() else data
    mapping = read_mapping(built_in_mappings()["imdb"])
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name).resolve()
        statements = merge_statements(mapping, folder, scratch)
        with running(scratch / "baseline") as (graph, empty_start):
            _, baseline = timed(lambda: merge(graph, mapping, statements))
            _, baseline_again = timed(lambda: merge(graph, mapping, statements))
            size = size_of(graph)

        _, first = timed(lambda: load_command(scratch / "first", folder))
        with running(scratch / "first") as (graph, first_start):
            assert size_of(graph) == size

        with running(scratch / "running") as (graph, _):
            result, update = timed(lambda: load_command(scratch / "running", folder))
            assert (result["method"], size_of(graph)) == ("update", size)
            _, unchanged = timed(lambda: load_command(scratch / "running", folder))
            _, compared = timed(lambda: load_command(scratch / "running", folder, "--force"))

    print(f"{size[0]:,} nodes and {size[1]:,} relationships")
    print(f"UNWIND and MERGE: {baseline:.1f} s, {baseline_again:.1f} s again, {empty_start:.1f} s to start")
    ready = (baseline + empty_start) / 2
    print_targets(
        [
            Target("first load", first, "<=", baseline / 2, "s", "half the baseline"),
            Target("  and Neo4j started and indexed", first + first_start, "<=", ready, "s", "half of both"),
            Target("load into a running server", update, "<=", baseline, "s", "the baseline"),
            Target("the same files again", unchanged, "<=", baseline_again, "s", "the baseline again"),
            Target(
                "  with all compared (--force)", compared, "<=", baseline_again, "s", "the baseline again"
            ),
        ]
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
