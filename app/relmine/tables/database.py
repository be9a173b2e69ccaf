"""The DuckDB database in which tables are checked, before anything touches the graph."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb

from relmine.errors import InputError, UnavailableError
from relmine.progress import Progress
from relmine.tables import values
from relmine.tables.values import literal

Database = duckdb.DuckDBPyConnection

# Past this, DuckDB works on disk.
MEMORY_LIMIT = "1500MB"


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
def users_sql(where: str, *not_its_fault: type[duckdb.Error]) -> Iterator[None]:
    """Errors in SQL that came from a mapping are the mapping's."""
    try:
        yield
    except duckdb.IOException, duckdb.OutOfMemoryException, duckdb.InterruptException:
        raise
    except not_its_fault:
        raise
    except duckdb.Error as error:
        raise InputError(f"{where}: {sql_message(error)}") from None
