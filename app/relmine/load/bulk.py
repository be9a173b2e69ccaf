"""The first load: `neo4j-admin database import` builds a store aside, and one rename puts it in place."""

import json
import shutil
from pathlib import Path

from relmine.db.home import ServerHome, write_whole
from relmine.db.managed import ManagedServer
from relmine.load.elements import Elements, StagedGraph, as_written
from relmine.load.record import Ledger
from relmine.load.state import LOAD_LABEL
from relmine.tables.values import literal

# ASCII's unit separator stands between the items of a list.
_LIST_SEPARATOR = 31
# With fewer nodes and relationships, Java's optimising compiler costs the import more time than it saves.
_WORTH_OPTIMISING = 5_000_000


def import_graph(
    server: ManagedServer, staged: StagedGraph, ledger: Ledger, schema: list[str], scratch: Path
) -> None:
    """The caller holds the server's lock, and has made sure that it is stopped and holds nothing.

    The server stays stopped, and runs `schema` at its next start.
    """
    server.progress.report("importing")
    home = ServerHome(scratch / "import")
    home.configure(port=0, page_cache=server.settings.neo4j_page_cache)

    def write(name: str, columns: dict[str, str], rows: str) -> str:
        """The header has a file of its own, since it may need other quoting than DuckDB's."""
        header = ",".join('"' + column.replace('"', '""') + '"' for column in columns)
        (home.folder / f"{name}.header").write_text(header + "\n", encoding="utf-8")
        path = literal(str(home.folder / f"{name}.csv"))
        staged.database.execute(
            f"COPY (SELECT {', '.join(columns.values())} {rows}) TO {path} (HEADER false)"
        )
        return f"./{name}.header,./{name}.csv"

    # One run of numbers over all labels is cheaper for the importer than keys of text.
    first_id, total = {}, 0
    arguments = []
    for nodes in staged.nodes:
        first_id[nodes.name], total = total, total + nodes.counts.loaded
        columns = {":ID": f"number + {first_id[nodes.name]}", ":LABEL": literal(nodes.name)}
        files = write(nodes.table, columns | _properties(nodes), f"FROM {nodes.table} ORDER BY number")
        arguments.append(f"--nodes={files}")
    for it in staged.relationships:
        columns = {
            ":START_ID": f"source + {first_id[it.start.name]}",
            ":END_ID": f"target + {first_id[it.end.name]}",
            ":TYPE": literal(it.spec.type),
        }
        arguments.append(f"--relationships={write(it.table, columns | _properties(it), f'FROM {it.table}')}")
    record = {":ID": "0", ":LABEL": literal(LOAD_LABEL), "finished:boolean": "true"}
    for name, value in ledger.properties().items():
        if isinstance(value, list):
            record[f"{name}:string[]"] = literal(chr(_LIST_SEPARATOR).join(value))
        else:
            record[f"{name}:{'long' if isinstance(value, int) else 'string'}"] = literal(str(value))
    arguments.insert(0, f"--nodes={write('record', record, '')}")
    staged.database.close()  # The importer needs the memory.

    is_small = sum(it.counts.loaded for it in staged.elements) < _WORTH_OPTIMISING
    server.admin(
        home,
        *("database", "import", "full", "neo4j"),
        "--id-type=integer",
        "--multiline-fields=true",
        "--legacy-style-quoting=false",
        f"--array-delimiter=U+{_LIST_SEPARATOR:04X}",
        "--max-off-heap-memory=1g",
        "--read-buffer-size=8m",
        *arguments,
        java_flags=["-XX:TieredStopAtLevel=1"] if is_small else [],
    )
    write_whole(home.first_statements, json.dumps(schema))
    if server.home.data.exists():
        server.home.data.rename(scratch / "empty-store")
    home.data.rename(server.home.data)
    shutil.rmtree(home.folder)
    for elements in staged.elements:
        elements.counts.created = elements.counts.loaded


def _properties(elements: Elements) -> dict[str, str]:
    return {
        f"{name}:{kind.importer}": f"array_to_string({column}, chr({_LIST_SEPARATOR}))"
        if kind.sql.endswith("[]")
        else as_written(column, kind)
        for column, (name, kind) in zip(elements.columns, elements.properties.items(), strict=True)
    }
