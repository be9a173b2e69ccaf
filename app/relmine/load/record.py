"""Writes a load's record in the graph. `state` says how readers use it."""

import secrets
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any

from neo4j.exceptions import DriverError, Neo4jError
from pydantic import BaseModel

from relmine.contract.load import LoadResult
from relmine.db.connection import Graph, quoted
from relmine.errors import UnavailableError
from relmine.load.state import GRAPH_VERSION, LOAD_LABEL, SILENCE_SECONDS, wait_for_loads
from relmine.progress import Progress

_HEARTBEAT_SECONDS = 1
_OURS = f"MATCH (load:{LOAD_LABEL} {{source: $source, load_id: $load_id}})"

# The first SET takes the node's write lock, so the test after it cannot race with another load's.
_CLAIM = f"""
MERGE (load:{LOAD_LABEL} {{source: $source}})
ON CREATE SET load.finished = true
SET load.source = $source
WITH load WHERE coalesce(load.load_id, '') = $previous_id
    AND (load.finished OR coalesce(load.heartbeat, 0) < timestamp() - {SILENCE_SECONDS * 1000})
SET load += $properties, load.finished = false, load.heartbeat = timestamp()
RETURN 1
"""


class Holding(BaseModel):
    """One kind of node or relationship that a source has put in the graph, and so may change or remove."""

    # A label, or the start's label, the type and the end's label.
    path: list[str]
    # For nodes, the key comes first.
    properties: list[str]
    count: int = 0
    # Empty unless the graph is known to hold exactly what had this digest.
    digest: str = ""

    @property
    def pattern(self) -> str:
        """Cypher that matches them as `element`."""
        names = [quoted(name) for name in self.path]
        if len(names) == 1:
            return f"(element:{names[0]}) WHERE element.{quoted(self.properties[0])} IS NOT NULL"
        return f"(:{names[0]})-[element:{names[1]}]->(:{names[2]})"


class Ledger(BaseModel):
    """All that a source's record holds."""

    source: str
    load_id: str = ""
    fingerprint: str = ""
    # From each table to its file.
    files: dict[str, str] = {}
    holdings: dict[str, Holding] = {}
    result: LoadResult | None = None

    def properties(self) -> dict[str, Any]:
        return {
            "version": GRAPH_VERSION,
            "source": self.source,
            "load_id": self.load_id,
            "fingerprint": self.fingerprint,
            "tables": list(self.files),
            "files": list(self.files.values()),
            "ledger": self.model_dump_json(),
        }


def new_load_id() -> str:
    return secrets.token_hex(8)


def read_ledgers(graph: Graph, progress: Progress) -> dict[str, Ledger]:
    """By source, once no load is running."""
    wait_for_loads(graph, progress)
    rows = graph.read(f"MATCH (load:{LOAD_LABEL}) WHERE load.ledger IS NOT NULL RETURN load.ledger")
    return {ledger.source: ledger for ledger in (Ledger.model_validate_json(text) for (text,) in rows)}


@dataclass
class Claim:
    """The right to change a source's part of the graph. Only one load at a time has it."""

    graph: Graph
    source: str
    load_id: str
    released: threading.Event = field(default_factory=threading.Event)

    def write(self, query: str, **parameters: Any) -> Any:
        """Run a query that returns one value. It changes nothing if another load has taken over."""
        guarded = f"{_OURS} CALL {{ {query} AS answer }} RETURN answer"
        rows = self.graph.write(guarded, source=self.source, load_id=self.load_id, **parameters)
        if not rows:
            raise UnavailableError(
                f"This load of {self.source!r} was silent for too long, and another took over."
            )
        return rows[0][0]

    def finish(self, ledger: Ledger) -> None:
        self.write(
            f"{_OURS} SET load += $properties, load.finished = true RETURN count(*)",
            properties=ledger.properties(),
        )

    def set_heartbeat(self, value: str) -> None:
        # If the server is gone, the load's own next write says so.
        with suppress(DriverError, Neo4jError):
            self.graph.write(
                f"{_OURS} SET load.heartbeat = {value}", source=self.source, load_id=self.load_id
            )

    def beat(self) -> None:
        while not self.released.wait(_HEARTBEAT_SECONDS):
            self.set_heartbeat("timestamp()")


@contextmanager
def claimed(graph: Graph, unfinished: Ledger, previous_id: str) -> Iterator[Claim]:
    """Mark the source unfinished, unless another load has begun since the one called `previous_id`."""
    source = unfinished.source
    if not graph.write(_CLAIM, source=source, previous_id=previous_id, properties=unfinished.properties()):
        raise ClaimedByAnotherError
    claim = Claim(graph, source, unfinished.load_id)
    heart = threading.Thread(target=claim.beat, daemon=True)
    heart.start()
    try:
        yield claim
    finally:
        claim.released.set()
        heart.join()
        # After a failure, readers need not wait to learn of it.
        claim.set_heartbeat("null")


class ClaimedByAnotherError(Exception):
    """What this load planned is out of date. It should wait and plan again."""
