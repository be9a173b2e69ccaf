"""The way into the graph, whether it is the user's server or the managed one."""

import atexit
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import Any
from urllib.parse import urlsplit

import neo4j
from neo4j import exceptions

from relmine.db.managed import Login, ManagedServer
from relmine.errors import InputError, UnavailableError
from relmine.progress import Progress
from relmine.settings import Settings


@dataclass(frozen=True)
class Graph:
    driver: neo4j.Driver
    database: str | None

    def session(self, **options: Any) -> neo4j.Session:
        """The driver's shared bookmarks make a read in a cluster see this process's earlier writes."""
        options.setdefault("bookmark_manager", self.driver.execute_query_bookmark_manager)
        return self.driver.session(database=self.database, **options)

    def read(self, query: str, /, **parameters: Any) -> list[neo4j.Record]:
        with self.session(default_access_mode=neo4j.READ_ACCESS) as session:
            return list(session.run(query, parameters))

    def write(self, query: str, /, **parameters: Any) -> list[neo4j.Record]:
        with self.session() as session:
            return list(session.run(query, parameters))


def quoted(name: str) -> str:
    r"""A label, type or property name as Cypher text. Cypher reads \u0060 as a backtick, even in a name."""
    return "`" + name.replace("\\", "\\u005C").replace("`", "``") + "`"


@contextmanager
def connect(settings: Settings, progress: Progress | None = None) -> Iterator[Graph]:
    """Starts the managed server if need be. Inside the block, the driver's errors become relmine's own."""
    login = _own_login(settings) or ManagedServer(settings, progress).start()
    with _opened(login, settings) as graph:
        yield graph


def probe(settings: Settings) -> str:
    """Says "up", or "stopped" for a managed server that starts on demand. Otherwise it raises the cause."""
    login = _own_login(settings) or ManagedServer(settings).login()
    if login is None:
        return "stopped"
    with _opened(login, settings) as graph:
        graph.read("RETURN 1")
    return "up"


@contextmanager
def keep_alive(settings: Settings) -> Iterator[None]:
    """Once something starts the managed server, it stays up until the end of this block."""
    if settings.neo4j_uri:
        yield
        return
    server = ManagedServer(settings)
    server.lease()
    try:
        yield
    finally:
        server.release()


def _own_login(settings: Settings) -> Login | None:
    if not settings.neo4j_uri:
        return None
    if "@" in settings.neo4j_uri:
        raise InputError("NEO4J_URI must not hold a user or password: use NEO4J_USERNAME and NEO4J_PASSWORD.")
    password = settings.neo4j_password.get_secret_value() if settings.neo4j_password else None
    return Login(settings.neo4j_uri, settings.neo4j_username, password)


@cache
def _driver(login: Login, process_id: int) -> neo4j.Driver:
    """One driver for each process: a forked child must not share its parent's sockets."""
    try:
        address = urlsplit(login.uri)
        address.port  # noqa: B018 - raises if the port is not a number
        if address.scheme.startswith("http"):
            raise ValueError("An http address is that of Neo4j Browser.")
        driver = neo4j.GraphDatabase.driver(
            login.uri,
            auth=None if login.password is None else (login.user, login.password),
            telemetry_disabled=True,
            notifications_min_severity="OFF",
            connection_timeout=5,
            # The server may have restarted while a connection lay idle.
            liveness_check_timeout=1,
        )
    except (exceptions.ConfigurationError, ValueError) as error:
        raise InputError(f"NEO4J_URI should look like bolt://HOST:7687 or neo4j+s://HOST. {error}") from None
    atexit.register(lambda: driver.close() if os.getpid() == process_id else None)
    return driver


@contextmanager
def _opened(login: Login, settings: Settings) -> Iterator[Graph]:
    database = settings.neo4j_database if settings.neo4j_uri else "neo4j"
    try:
        yield Graph(_driver(login, os.getpid()), database)
    except exceptions.Neo4jError as error:
        if _needs_restart(error) and not settings.neo4j_uri:
            ManagedServer(settings).kill()
        raise _server_error(error, login, database) from error
    except (
        exceptions.ServiceUnavailable,
        exceptions.SessionExpired,
        exceptions.ConnectionPoolError,
    ) as error:
        raise UnavailableError(f"Neo4j at {login.uri} is not reachable: {_one_line(error)}") from error


def _needs_restart(error: exceptions.Neo4jError) -> bool:
    """Once Neo4j has failed to write its log, it refuses all work."""
    return (error.code or "").endswith("TransactionLogError") or (
        not isinstance(error, exceptions.ClientError) and "needs to be restarted" in (error.message or "")
    )


def _server_error(error: exceptions.Neo4jError, login: Login, database: str | None) -> Exception:
    code = error.code or ""
    if isinstance(error, exceptions.AuthError) or code.endswith("AuthenticationRateLimit"):
        return InputError(
            f"Neo4j at {login.uri} refused the password of user {login.user!r}. "
            "Check NEO4J_USERNAME and NEO4J_PASSWORD."
        )
    if code.endswith("DatabaseNotFound"):
        return InputError(f"Neo4j at {login.uri} has no database {database!r}. Check NEO4J_DATABASE.")
    if _needs_restart(error):
        return UnavailableError(
            f"Neo4j at {login.uri} has stopped working, most likely because its disk is full. Make room, "
            "and restart it if it is your own."
        )
    # A server that shuts down terminates its transactions, and reports that as the client's fault.
    if isinstance(error, exceptions.ClientError) and not code.endswith(("Terminated", "LockClientStopped")):
        return InputError(f"Neo4j refused the request: {error.message}")
    return UnavailableError(f"Neo4j at {login.uri} failed: {error.message}")


def _one_line(error: Exception) -> str:
    return " ".join(str(error).split())[:300]
