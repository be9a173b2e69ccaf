"""Reads tables into DuckDB: checked, typed and filtered as they stream by."""

import csv
import glob
import os
import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import duckdb

from relmine.contract.load import TableCounts
from relmine.errors import InputError, UnavailableError
from relmine.progress import Progress
from relmine.tables import values
from relmine.tables.layout import NOTE, WRONG_WIDTH, Layout, column_positions, find_layout, table_rows
from relmine.tables.spec import ColumnType, TableSpec
from relmine.tables.text import MAX_LINE_CHARACTERS, encoding_of, is_gzip, is_parquet
from relmine.tables.values import identifier, literal

Database = duckdb.DuckDBPyConnection

# Past this, DuckDB works on disk.
MEMORY_LIMIT = "1500MB"

_SQL_TYPES: dict[ColumnType, str] = {
    "text": "VARCHAR",
    "integer": "BIGINT",
    "number": "DOUBLE",
    "boolean": "BOOLEAN",
    "date": "DATE",
    "datetime": "TIMESTAMP",
}
_EXPECTED: dict[ColumnType, str] = {
    "integer": "a whole number",
    "number": "a number",
    "boolean": "true or false",
    "date": "a date",
    "datetime": "a date and time",
}
_DATE_ADVICE = ' Write it as 2024-01-31, or in the mapping set a `date_format` such as "%d/%m/%y".'


@contextmanager
def staging_database(scratch: Path, files: list[Path], progress: Progress) -> Iterator[Database]:
    """A database whose SQL can reach only `scratch` and `files`, and which stops when the user cancels."""
    config = {"autoinstall_known_extensions": "false", "autoload_known_extensions": "false"}
    finished = threading.Event()
    with duckdb.connect(config=dict(config)) as database:
        database.execute(f"""
            SET memory_limit = '{MEMORY_LIMIT}'; SET threads = {min(os.cpu_count() or 1, 4)};
            SET preserve_insertion_order = false; SET enable_progress_bar = false;
            SET python_enable_replacements = false; SET TimeZone = 'UTC';
            SET temp_directory = {literal(str(scratch / "spill"))};
            SET allowed_directories = [{literal(str(scratch))}];
            SET allowed_paths = [{", ".join(literal(str(file.resolve())) for file in files)}];
            SET enable_external_access = false; SET lock_configuration = true;
            {values.MACROS}
        """)

        def interrupt_on_cancel() -> None:
            while not finished.wait(0.1):
                if progress.cancelled.is_set():
                    database.interrupt()

        watcher = threading.Thread(target=interrupt_on_cancel, daemon=True)
        watcher.start()
        try:
            yield database
        except (duckdb.IOException, duckdb.OutOfMemoryException) as error:
            raise UnavailableError(f"Could not stage the tables in {scratch}: {sql_message(error)}") from None
        except duckdb.InterruptException:
            progress.check()
            raise
        finally:
            finished.set()
            watcher.join()


def sql_message(error: duckdb.Error) -> str:
    """DuckDB's cause and suggestion, without its excerpt of SQL that the user did not write."""
    return " ".join(str(error).split("\nLINE ")[0].split())[:500]


@contextmanager
def users_sql(where: str) -> Iterator[None]:
    """Errors in SQL that came from a mapping are the mapping's."""
    try:
        yield
    except (duckdb.IOException, duckdb.OutOfMemoryException, duckdb.InterruptException):
        raise
    except duckdb.Error as error:
        raise InputError(f"{where}: {sql_message(error)}") from None


def stage_absent(database: Database, name: str, spec: TableSpec) -> None:
    columns = ", ".join(f"{identifier(column)} {_SQL_TYPES[kind]}" for column, kind in spec.columns.items())
    database.execute(f"CREATE TABLE {identifier(name)} ({columns})")


@dataclass
class TableReader:
    """Makes the table `name` from a file, by way of a view `_raw` of each row's problem and cells."""

    database: Database
    name: str
    spec: TableSpec
    path: Path
    scratch: Path
    progress: Progress
    layout: Layout | None = None

    def stage(self) -> TableCounts:
        self.progress.report(f"reading {self.path.name}")
        if is_parquet(self.path):
            source = self._parquet()
        else:
            self.layout = find_layout(self.path, self.spec)
            source = self._split_by_duckdb(self.layout) or self._split_by_python(self.layout)
        try:
            self.database.execute(f"CREATE OR REPLACE TEMP VIEW _raw AS {source}")
            return self._convert(self._spellings())
        except (duckdb.IOException, duckdb.InvalidInputException) as error:
            if "No space" in str(error):
                raise
            self._place(0, None)  # The slower reader names the line of whatever is wrong.
            raise InputError(f"{self.path} cannot be read: {sql_message(error)}") from None
        finally:
            self.database.execute("DROP VIEW IF EXISTS _raw")
            (self.scratch / "rows.csv").unlink(missing_ok=True)

    def _sql_path(self) -> str:
        path = self.path.resolve()
        if glob.escape(str(path)) != str(path):  # DuckDB would take the name for a pattern.
            path = Path(shutil.copyfile(path, self.scratch / "copy"))
        return literal(str(path))

    def _parquet(self) -> str:
        rows = f"read_parquet({self._sql_path()}, hive_partitioning = false)"
        try:
            header = self.database.sql(f"FROM {rows}").columns
        except duckdb.Error as error:
            raise InputError(f"{self.path} is cut short or damaged: {sql_message(error)}") from None
        positions = column_positions(str(self.path), list(self.spec.columns), header)
        cells = (f"trim({identifier(header[at])}::VARCHAR) AS c{i}" for i, at in enumerate(positions))
        return f"SELECT NULL::VARCHAR AS problem, {', '.join(cells)} FROM {rows}"

    def _split_by_duckdb(self, layout: Layout) -> str | None:
        """Several times as fast, for dumps: where a line is a row and bad ones are only counted."""
        spec = self.spec
        if (
            spec.quote
            or spec.escape
            or spec.short_rows
            or spec.rows_under_header
            or spec.bad_rows == "refuse"
        ):
            return None
        if not encoding_of(self.path, spec.encoding).startswith("utf-8"):
            return None
        width = len(layout.header)
        if not is_gzip(self.path):
            _refuse_cut_last_line(self.path, layout)
        fields = ", ".join(f"f{at}: 'VARCHAR'" for at in range(width + 1))
        first = layout.positions[0]
        return f"""
            SELECT CASE WHEN f{width - 1} IS NULL OR f{width} <> '' THEN {literal(WRONG_WIDTH)}
                        WHEN f{first} = {literal(layout.header[first])} THEN {literal(NOTE)} END AS problem,
                   {", ".join(f"trim(f{at}) AS c{i}" for i, at in enumerate(layout.positions))}
            FROM read_csv({self._sql_path()}, columns = {{{fields}}}, delim = {literal(layout.separator)},
                quote = '', escape = '', skip = {layout.header_line}, header = false, auto_detect = false,
                null_padding = true, strict_mode = false, nullstr = chr(1), hive_partitioning = false,
                compression = '{"gzip" if is_gzip(self.path) else "none"}')
        """

    def _split_by_python(self, layout: Layout) -> str:
        clean = self.scratch / "rows.csv"
        with clean.open("w", encoding="utf-8", newline="") as file:
            writer = csv.writer(file, lineterminator="\n")
            for count, (_, problem, cells) in enumerate(table_rows(self.path, self.spec, layout)):
                writer.writerow([problem, *cells])
                if count % 50_000 == 0:
                    self.progress.check()
        fields = ", ".join(f"c{i}: 'VARCHAR'" for i in range(len(layout.positions)))
        return f"""
            FROM read_csv({literal(str(clean))}, columns = {{problem: 'VARCHAR', {fields}}}, header = false,
                auto_detect = false, delim = ',', quote = '"', escape = '"', hive_partitioning = false,
                new_line = '\\n', max_line_size = {8 * MAX_LINE_CHARACTERS}, buffer_size = 16000000)
        """

    def _texts(self) -> list[str]:
        return [
            values.cell_text(f"c{i}", kind, self.spec) for i, kind in enumerate(self.spec.columns.values())
        ]

    def _spellings(self) -> dict[int, str]:
        """For each column of numbers or dates, which of two spellings it uses."""
        evidence = {}
        for i, (kind, text) in enumerate(zip(self.spec.columns.values(), self._texts(), strict=True)):
            if setting := values.spelling_setting(kind, self.spec):
                query = values.evidence_sql(text, kind, setting, self.spec)
                [(first, second, doubtful)] = self.database.execute(query).fetchall()
                evidence[i] = values.Evidence(kind, setting, (first, second), doubtful)
        spellings = {}
        for i, column in evidence.items():
            separator = self.layout.separator if self.layout else ","
            spelling = values.choose_spelling(column, list(evidence.values()), separator)
            if spelling is None:
                choices = " or ".join(
                    f'`{column.setting} = "{it}"`' for it in values.SPELLINGS[column.setting]
                )
                raise InputError(
                    f"{self._place(i, column.doubtful)}: {column.doubtful!r} can be read in two ways, and no "
                    f"other cell shows which. Set {choices} for this table in the mapping."
                )
            spellings[i] = spelling
        return spellings

    def _convert(self, spellings: dict[int, str]) -> TableCounts:
        """One pass. Rows that are left out collapse into one count for each reason, so they take no room."""
        columns = list(self.spec.columns.items())
        names = [identifier(name) for name, _ in columns]
        typed = [
            f"{values.cell_value(f't{i}', kind, self.spec, spellings.get(i))} AS v{i}"
            for i, (_, kind) in enumerate(columns)
        ]
        bad_cells = {
            f"{name} is not {_EXPECTED[kind]}": i for i, (name, kind) in enumerate(columns) if kind != "text"
        }
        is_bad = {reason: f"t{i} IS NOT NULL AND v{i} IS NULL" for reason, i in bad_cells.items()}
        bad_reason = "".join(f" WHEN {test} THEN {literal(reason)}" for reason, test in is_bad.items())
        bad_text = "".join(f" WHEN {is_bad[reason]} THEN t{i}" for reason, i in bad_cells.items())
        skips = "".join(f" WHEN ({test}\n) THEN {literal(reason)}" for reason, test in self.spec.skip.items())
        query = f"""
            CREATE OR REPLACE TEMP TABLE _grouped AS
            WITH _texts AS (
                SELECT problem, {", ".join(f"{text} AS t{i}" for i, text in enumerate(self._texts()))}
                FROM _raw),
            _values AS (SELECT *, {", ".join(typed)} FROM _texts),
            _named AS (
                SELECT CASE WHEN problem IS NOT NULL THEN problem {bad_reason} END AS _problem,
                       CASE WHEN false THEN '' {bad_text} END AS _cell,
                       {", ".join(f"v{i} AS {name}" for i, name in enumerate(names))} FROM _values),
            _judged AS (
                SELECT *, CASE WHEN _problem IS NOT NULL THEN _problem {skips} END AS _reason FROM _named)
            SELECT _reason,
                   {", ".join(f"CASE WHEN _reason IS NULL THEN {name} END AS {name}" for name in names)},
                   count(*) AS _rows, min(_cell) AS _cell
            FROM _judged GROUP BY {", ".join(str(at + 1) for at in range(len(names) + 1))}
        """
        with users_sql(f"tables.{self.name}"):
            self.database.sql(f"EXPLAIN {query}").fetchall()
        try:
            self.database.execute(query)
        except (duckdb.ConversionException, duckdb.OutOfRangeException) as error:
            raise InputError(f"tables.{self.name}.skip: {sql_message(error)}") from None
        outcomes = self.database.execute(
            "SELECT _reason, sum(_rows), min(_cell) FROM _grouped GROUP BY 1 ORDER BY 2 DESC, 1"
        ).fetchall()
        for reason, count, cell in outcomes:
            if reason in bad_cells and self.spec.bad_rows == "refuse":
                kind = columns[bad_cells[reason]][1]
                raise InputError(
                    f"{self._place(bad_cells[reason], cell)}: {cell[:80]!r} is not {_EXPECTED[kind]}"
                    + (f" (nor are {count - 1:,} more)." if count > 1 else ".")
                    + (_DATE_ADVICE if kind.startswith("date") else "")
                )
        self.database.execute(f"""
            CREATE TABLE {identifier(self.name)} AS SELECT {", ".join(names)}
            FROM (SELECT *, unnest(range(_rows)) AS _copy FROM _grouped WHERE _reason IS NULL);
            DROP TABLE _grouped
        """)
        skipped = {reason: count for reason, count, _ in outcomes if reason}
        read = sum(count for _, count, _ in outcomes)
        return TableCounts(
            name=self.name,
            file=self.path.name,
            read=read,
            loaded=read - sum(skipped.values()),
            skipped=skipped,
        )

    def _place(self, column: int, cell: str | None) -> str:
        """Where a cell is. Only a failing load pays for reading the file again."""
        name = list(self.spec.columns)[column]
        if self.layout:
            for line, _, cells in table_rows(self.path, self.spec, self.layout):
                self.progress.check()
                if cells[column] == cell:
                    return f"{self.path}, line {line}, column {name}"
        return f"{self.path}, column {name}"


def _refuse_cut_last_line(path: Path, layout: Layout) -> None:
    """A dump that was cut short must not pass for one with a bad row, or the rest would be removed."""
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - MAX_LINE_CHARACTERS))
        last = file.read().replace(b"\r", b"\n").rpartition(b"\n")[2]
    if last.strip() and last.count(layout.separator.encode()) + 1 < len(layout.header):
        raise InputError(f"{path} is cut short in its last line. Fetch or copy it again.")
