"""Reads tables into DuckDB: checked, typed and filtered as they stream by."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import duckdb

from relmine.contract.load import TableCounts
from relmine.errors import InputError
from relmine.progress import Progress
from relmine.tables import values
from relmine.tables.cells import duckdb_cells, parquet_cells, python_cells, refuse_cut_last_line
from relmine.tables.database import Database, sql_message, users_sql
from relmine.tables.layout import Layout, find_layout, table_rows
from relmine.tables.spec import ColumnType, TableSpec
from relmine.tables.text import is_gzip, is_parquet
from relmine.tables.values import identifier, literal

# Below this size, Python's reader takes no time worth saving.
FAST_READER_BYTES = 200_000
# The first cells of a column nearly always show how it is spelt.
_SAMPLE_CELLS = 10_000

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


class _UnreadableError(InputError):
    """DuckDB gave up on a file."""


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
        try:
            if is_parquet(self.path):
                return self._stage(parquet_cells(self.database, self.path, self.spec, self.scratch))
            self.layout = find_layout(self.path, self.spec)
            if self.spec.bad_rows == "skip" and not self.spec.short_rows and not is_gzip(self.path):
                refuse_cut_last_line(self.path, self.layout)
            arguments = (self.path, self.spec, self.layout, self.scratch, self.progress)
            if self.path.stat().st_size >= FAST_READER_BYTES and (cells := duckdb_cells(*arguments)):
                with suppress(_UnreadableError):
                    return self._stage(cells)
            return self._stage(python_cells(*arguments))
        finally:
            for name in ("rows.csv", "copy"):
                (self.scratch / name).unlink(missing_ok=True)

    def _stage(self, cells: str) -> TableCounts:
        try:
            self.database.execute(f"CREATE OR REPLACE TEMP VIEW _raw AS {cells}")
            return self._convert(self._spellings())
        except (duckdb.IOException, duckdb.InvalidInputException) as error:
            if "No space" in str(error):
                raise
            raise _UnreadableError(f"{self.path} cannot be read: {sql_message(error)}") from None

    def _texts(self) -> list[str]:
        return [
            values.cell_text(f"c{i}", kind, self.spec) for i, kind in enumerate(self.spec.columns.values())
        ]

    def _spellings(self) -> dict[int, str]:
        """For each column of numbers or dates, which of two spellings it uses."""
        evidence = {}
        for i, (kind, text) in enumerate(zip(self.spec.columns.values(), self._texts(), strict=True)):
            if setting := values.spelling_setting(kind, self.spec):
                for limit in (_SAMPLE_CELLS, None):
                    query = values.evidence_sql(text, kind, setting, self.spec, limit)
                    [(first, second, doubtful, seen)] = self.database.execute(query).fetchall()
                    if first or second or seen != limit:
                        break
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
        with users_sql(f"tables.{self.name}.skip", duckdb.InvalidInputException):
            self.database.execute(query)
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
