"""Running a task's queries: read-only, within limits, and with errors that name the file."""

import re
import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from typing import Any

import neo4j
from neo4j.exceptions import Neo4jError

from relmine.contract.source import Scalar
from relmine.db.connection import Graph, connect
from relmine.errors import InputError, LimitError, UnavailableError
from relmine.load.state import LoadRecord, read_whole
from relmine.pipeline.context import Context
from relmine.progress import Progress
from relmine.tasks.task import Task

# The first with `CALL (variables) { }`.
OLDEST_NEO4J = (5, 23)
# For a task that came over REST, whatever its task.toml says.
REMOTE_QUERY_SECONDS = 120
REMOTE_TOTAL_SECONDS = 900
MAX_ROWS = 100_000
# Pauses before each new try. Together they outlast a restart of the server.
RETRY_SECONDS = (1, 2, 4, 8, 15)
# Community runs a query on one core. With three in flight, one is decoded while two are computed.
QUERIES_AT_ONCE = 3

_STORE = """CALL db.info() YIELD id, creationDate
CALL { MATCH (n) RETURN count(n) AS nodes } CALL { MATCH ()-[r]->() RETURN count(r) AS relationships }
RETURN id, creationDate, nodes, relationships"""


class Reader:
    def __init__(self, graph: Graph, task: Task, params: Mapping[str, Scalar], progress: Progress) -> None:
        self.graph, self.task, self.params, self.progress = graph, task, params, progress
        self._timeout = min(task.spec.timeout, REMOTE_QUERY_SECONDS) if task.remote else task.spec.timeout
        self._started = time.monotonic()

    def rows(self, file: str, query: str, **values: Any) -> list[neo4j.Record]:
        """The rows of a query that was made from one of the task's files. They are few, and hold lists."""
        with self.running(file, query, **values) as result:
            rows = result.fetch(MAX_ROWS + 1)
            if len(rows) > MAX_ROWS:
                raise LimitError(f"{self.task.file(file)} gives more than {MAX_ROWS:,} rows.")
            return rows

    @contextmanager
    def running(self, file: str, query: str, **values: Any) -> Iterator[neo4j.Result]:
        self.progress.check()
        where = self.task.file(file)
        if self.task.remote and time.monotonic() - self._started > REMOTE_TOTAL_SECONDS:
            raise LimitError(f"The task {self.task.name} ran for more than {REMOTE_TOTAL_SECONDS} s in all.")
        try:
            with self.graph.session(default_access_mode=neo4j.READ_ACCESS) as session:
                yield session.run(neo4j.Query(query, timeout=self._timeout), {**self.params, **values})
        except Neo4jError as error:
            code = error.code or ""
            if "TransactionTimedOut" in code:
                raise LimitError(f"{where} ran for more than its `timeout` of {self._timeout:g} s.") from None
            if "OutOfMemory" in code or "MemoryLimit" in code or "StackOverFlow" in code:
                raise LimitError(f"{where} needs more memory than Neo4j has: {error.message}") from None
            if code.startswith("Neo.ClientError.Statement.") or code.endswith("ProcedureCallFailed"):
                raise InputError(f"{where}: {error.message}") from None
            raise

    def each[Item, Result](self, read: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
        """`read` of each item in order, several at a time. A cancel does not wait for the server."""
        pool = ThreadPoolExecutor(QUERIES_AT_ONCE)
        try:
            futures = deque(pool.submit(read, item) for item in items)
            while futures:
                future = futures.popleft()
                while not wait([future], 0.1).done:
                    self.progress.check()
                yield future.result()
        finally:
            pool.shutdown(wait=False, cancel_futures=True)


def graph_version(graph: Graph) -> str:
    """Text that changes with anyone's write to the graph.

    The bookmark counts transactions. A store that was made anew counts from the start, but has a new id, and
    one that was restored from a backup soon differs in size.
    """
    # Shared bookmarks would mix in whatever other databases this process has asked, such as `system`.
    with graph.session(default_access_mode=neo4j.READ_ACCESS, bookmark_manager=None) as session:
        result = session.run(_STORE)
        store, agent = result.values(), result.consume().server.agent
        bookmarks = sorted(session.last_bookmarks().raw_values)
    if (found := re.match(r"Neo4j/(\d+)\.(\d+)", agent)) and (int(found[1]), int(found[2])) < OLDEST_NEO4J:
        raise InputError(f"Tasks need Neo4j {'.'.join(map(str, OLDEST_NEO4J))} or later, not {agent}.")
    return repr((store, bookmarks))


def read_graph[Result](context: Context, read: Callable[[Graph, str], Result]) -> Result:
    """Call `read` with the graph and its version between loads.

    It is called again if the server goes away. A server that is down from the start is reported at once.
    """
    reached = False

    def attempt() -> Result:
        with connect(context.settings, context.progress) as graph:

            def begin(_: list[LoadRecord]) -> Result:
                nonlocal reached
                reached = True
                return read(graph, graph_version(graph))

            return read_whole(graph, begin, context.progress)

    for pause in RETRY_SECONDS:
        try:
            return attempt()
        except UnavailableError:
            if not reached:
                raise
        context.progress.report("waiting for Neo4j")
        context.progress.cancelled.wait(pause)
        context.progress.check()
    return attempt()
