"""Three ways from a file to SQL for its rows: a `problem`, and the declared columns as text in c0, c1, ...

Python's reader takes whatever people save, and names the line of a fault. DuckDB's is ten times as fast, and
is given only the files that it reads in the same way.
"""

import codecs
import csv
import glob
import shutil
from pathlib import Path

import duckdb

from relmine.errors import InputError
from relmine.progress import Progress
from relmine.tables.database import Database, sql_message
from relmine.tables.layout import (
    NOTE,
    WRONG_WIDTH,
    Layout,
    column_positions,
    may_be_footer,
    table_rows,
)
from relmine.tables.spec import TableSpec
from relmine.tables.text import MAX_LINE_CHARACTERS, encoding_of, is_gzip, open_bytes, split_line
from relmine.tables.values import identifier, literal

_CHUNK_BYTES = 1 << 24


def _sql_path(path: Path, scratch: Path) -> str:
    path = path.resolve()
    if glob.escape(str(path)) != str(path):  # DuckDB would take the name for a pattern.
        path = Path(shutil.copyfile(path, scratch / "copy"))
    return literal(str(path))


def parquet_cells(database: Database, path: Path, spec: TableSpec, scratch: Path) -> str:
    rows = f"read_parquet({_sql_path(path, scratch)}, hive_partitioning = false)"
    try:
        header = database.sql(f"FROM {rows}").columns
    except duckdb.Error as error:
        raise InputError(f"{path} is cut short or damaged: {sql_message(error)}") from None
    positions = column_positions(str(path), list(spec.columns), header)
    cells = (f"trim({identifier(header[at])}::VARCHAR) AS c{i}" for i, at in enumerate(positions))
    return f"SELECT NULL::VARCHAR AS problem, {', '.join(cells)} FROM {rows}"


def python_cells(path: Path, spec: TableSpec, layout: Layout, scratch: Path, progress: Progress) -> str:
    clean = scratch / "rows.csv"
    with clean.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        for count, (_, problem, cells) in enumerate(table_rows(path, spec, layout)):
            writer.writerow([problem, *cells])
            if count % 50_000 == 0:
                progress.check()
    fields = ", ".join(f"c{i}: 'VARCHAR'" for i in range(len(layout.positions)))
    return f"""
        FROM read_csv({literal(str(clean))}, columns = {{problem: 'VARCHAR', {fields}}}, header = false,
            auto_detect = false, delim = ',', quote = '"', escape = '"', hive_partitioning = false,
            new_line = '\\n', max_line_size = {8 * MAX_LINE_CHARACTERS}, buffer_size = 16000000)
    """


def duckdb_cells(
    path: Path, spec: TableSpec, layout: Layout, scratch: Path, progress: Progress
) -> str | None:
    """None for a file that needs Python's reader. So does one on which this SQL fails."""
    if spec.escape or spec.short_rows or spec.rows_under_header or layout.has_units:
        return None
    if not encoding_of(path, spec.encoding).startswith("utf-8"):
        return None
    # In a dump a line is a row, and bad ones are only counted.
    is_dump = not layout.quote and spec.bad_rows == "skip"
    if not is_dump and not _is_regular(path, layout, progress):
        return None
    if is_dump and is_gzip(path):
        # DuckDB does not test the checksum, and would read a damaged file to its end.
        with open_bytes(path) as file:
            while file.read(_CHUNK_BYTES):
                progress.check()
    width, first = len(layout.header), layout.positions[0]
    fields = [f"f{at}" for at in range(width + is_dump)]
    is_header = f"trim(f{first}) = {literal(layout.header[first])} AND " + " AND ".join(
        f"trim(f{at}) = {literal(name)}" for at, name in enumerate(layout.header)
    )
    is_ragged = f"f{width - 1} IS NULL OR f{width} <> ''" if is_dump else "false"
    columns = ", ".join(f"{field}: 'VARCHAR'" for field in fields)
    is_filled = "true" if is_dump else f"trim(concat({', '.join(fields)})) <> ''"
    return f"""
        SELECT CASE WHEN {is_ragged} THEN {literal(WRONG_WIDTH)} WHEN {is_header} THEN {literal(NOTE)}
               END AS problem,
               {", ".join(f"trim(f{at}) AS c{i}" for i, at in enumerate(layout.positions))}
        FROM read_csv({_sql_path(path, scratch)}, columns = {{{columns}}},
            delim = {literal(layout.separator)}, quote = {literal(layout.quote)},
            escape = {literal(layout.quote)},
            skip = {layout.header_line}, header = false, auto_detect = false, nullstr = chr(1),
            null_padding = {is_dump}, strict_mode = {not is_dump}, hive_partitioning = false,
            max_line_size = {MAX_LINE_CHARACTERS}, compression = '{"gzip" if is_gzip(path) else "none"}')
        WHERE {is_filled}
    """


def _is_regular(path: Path, layout: Layout, progress: Progress) -> bool:
    """Whether it is free of all that DuckDB would read in another way without complaint."""
    quote = layout.quote
    odd = [b"\0", b"\x01", b"\x1a", codecs.BOM_UTF8, f"{layout.separator} {quote}".encode()]
    odd += [f"\n {quote}".encode(), *([] if layout.separator == "\t" else [b"\t"])]
    tail = b""
    with open_bytes(path) as file:
        chunk = file.read(_CHUNK_BYTES).removeprefix(codecs.BOM_UTF8)
        # DuckDB counts the lines to skip by their quotes.
        if (
            layout.header_line > 1
            and quote
            and quote.encode() in b"".join(chunk.splitlines()[: layout.header_line - 1])
        ):
            return False
        while chunk:
            progress.check()
            chunk = tail + chunk
            if any(mark in chunk for mark in odd):
                return False
            tail, chunk = chunk[-MAX_LINE_CHARACTERS:], file.read(_CHUNK_BYTES)
    rows = (
        split_line(line, layout.separator) for line in reversed(tail.decode(errors="replace").splitlines())
    )
    last = next((cells for cells in rows if any(cells)), None)
    return last is not None and last != layout.header and not may_be_footer(last)


def refuse_cut_last_line(path: Path, layout: Layout) -> None:
    """A dump that was cut short must not pass for one with a bad row, or the rest would be removed."""
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - MAX_LINE_CHARACTERS))
        last = file.read().replace(b"\r", b"\n").rpartition(b"\n")[2]
    if last.strip(b" \t\0\x1a") and last.count(layout.separator.encode()) + 1 < len(layout.header):
        raise InputError(f"{path} is cut short in its last line. Fetch or copy it again.")
