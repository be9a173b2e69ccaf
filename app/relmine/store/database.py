"""The connection to the store, and its failures in the user's words."""

import os
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from filelock import FileLock
from sqlalchemy.dialects import postgresql, sqlite

from relmine.errors import InputError, UnavailableError
from relmine.settings import Settings
from relmine.store.tables import FORMAT_VERSION, formats, metadata

Row = sa.Row[*tuple[Any, ...]]
Select = sa.Select[*tuple[Any, ...]]

# Any number will do, as long as every relmine uses the same one.
_ADVISORY_LOCK = 0x72656C6D

_opened: dict[tuple[int, sa.URL], Database] = {}
_opening = threading.Lock()


class StorageFullError(UnavailableError):
    """The disk that holds the store is full. The write was rolled back."""


class Database:
    def __init__(self, url: sa.URL) -> None:
        self.is_sqlite = url.drivername == "sqlite"
        self.engine = sa.create_engine(
            url,
            connect_args={"timeout": 30} if self.is_sqlite else {"connect_timeout": 5},
            pool_pre_ping=not self.is_sqlite,
            pool_size=8,
            # With no cap in SQLite, a read never waits behind writers that hold the pool's connections.
            max_overflow=-1 if self.is_sqlite else 8,
            hide_parameters=True,
        )
        if self.is_sqlite:
            sa.event.listen(self.engine, "connect", _configure_sqlite)

    @contextmanager
    def read(self) -> Iterator[sa.Connection]:
        with explained(), self.engine.connect() as connection:
            yield connection

    @contextmanager
    def write(self, *, alone: bool = False) -> Iterator[sa.Connection]:
        """A transaction. Those that are `alone` take turns, so what one has read holds until it commits."""
        with explained(), self.engine.begin() as connection:
            if self.is_sqlite:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            elif alone:
                connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_ADVISORY_LOCK)))
            yield connection

    def upsert(self, table: sa.Table, **row: Any) -> sa.Insert:
        insert = (sqlite.insert(table) if self.is_sqlite else postgresql.insert(table)).values(row)
        return insert.on_conflict_do_update(
            index_elements=list(table.primary_key), set_={name: insert.excluded[name] for name in row}
        )

    def now(self) -> sa.ColumnElement[float]:
        """The database's clock, which all machines share."""
        if self.is_sqlite:
            return sa.literal_column("((julianday('now') - 2440587.5) * 86400.0)", sa.Double())
        return sa.literal_column("extract(epoch from clock_timestamp())::float8", sa.Double())

    def _prepare(self) -> None:
        # Reading comes first, so that a store on a full disk still opens.
        with self.read() as connection:
            exists = sa.inspect(connection).has_table(formats.name)
        if not exists:
            with self.write(alone=True) as connection:
                metadata.create_all(connection)
                connection.execute(self.upsert(formats, version=FORMAT_VERSION))
        with self.read() as connection:
            version = connection.execute(sa.select(sa.func.max(formats.c.version))).scalar_one()
        if version > FORMAT_VERSION:
            raise InputError(
                f"The store has format {version}, from a newer relmine; this one reads up to "
                f"{FORMAT_VERSION}. Upgrade relmine."
            )


def open_database(settings: Settings) -> Database:
    """The store of these settings, created on first use. Each process opens it once."""
    url = _url(settings)
    with _opening:
        if (key := (os.getpid(), url)) not in _opened:
            database = Database(url)
            with _creating(settings.home) if database.is_sqlite else nullcontext():
                database._prepare()
            _opened[key] = database
        return _opened[key]


@contextmanager
def explained() -> Iterator[None]:
    """Turn the failures of a database that is down or full into relmine's errors."""
    try:
        yield
    except sa.exc.OperationalError as error:
        cause = str(error.orig).strip().partition("\n")[0]
        if (
            getattr(error.orig, "sqlite_errorcode", None) == sqlite3.SQLITE_FULL
            or getattr(error.orig, "sqlstate", None) == "53100"
        ):
            raise StorageFullError("The disk that holds relmine's store is full.") from error
        raise UnavailableError(f"relmine's store cannot be used: {cause}") from error
    except sa.exc.TimeoutError as error:
        raise UnavailableError("relmine's store has no free connection.") from error


def _url(settings: Settings) -> sa.URL:
    if settings.database_url is None:
        return sa.URL.create("sqlite", database=str(settings.home.absolute() / "relmine.sqlite"))
    try:
        url = sa.make_url(settings.database_url.get_secret_value())
        if url.get_backend_name() in ("postgres", "postgresql"):
            return url.set(drivername="postgresql+psycopg")
    except sa.exc.ArgumentError, ValueError:
        pass
    raise InputError("RELMINE_DATABASE_URL must look like postgresql://USER:PASSWORD@HOST:PORT/DATABASE.")


def _creating(home: Path) -> AbstractContextManager[object]:
    """SQLite does not wait for a lock while it turns a new file to WAL, so processes take turns."""
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        # Made here so that only its owner can read it. Opening an existing one would drop SQLite's locks.
        if not (file := home / "relmine.sqlite").exists():
            file.touch(mode=0o600)
    except OSError as error:
        raise InputError(f"RELMINE_HOME cannot be used: {error}") from error
    return FileLock(home / "relmine.sqlite.lock")


def _configure_sqlite(connection: sqlite3.Connection, _: object) -> None:
    connection.isolation_level = "IMMEDIATE"
    # Takes effect in a new file only. It lets the removal of jobs give space back to the disk.
    if connection.execute("PRAGMA page_count").fetchone()[0] == 0:
        connection.execute("PRAGMA auto_vacuum=FULL")
    connection.execute("PRAGMA journal_mode=WAL")
    connection.execute("PRAGMA journal_size_limit=16777216")
    connection.execute("PRAGMA synchronous=FULL")
    connection.execute("PRAGMA foreign_keys=ON")
