"""The record that each load leaves in the graph, so that readers never use a half-finished one.

A load is too large for one transaction. It marks its record unfinished before its first change, renews a
heartbeat while it works, and marks it finished after its last change. A reader looks at the records before
and after it reads, and reads again if they differ. Readers write nothing, and it works across machines.
"""

import time
from collections.abc import Callable
from dataclasses import dataclass, field

from relmine.db.connection import Graph
from relmine.errors import InputError
from relmine.progress import Progress

LOAD_LABEL = "RelmineLoad"
GRAPH_VERSION = 1
# A load whose heartbeat is older than this has died.
SILENCE_SECONDS = 15


_RECORDS = f"""
MATCH (load:{LOAD_LABEL})
RETURN properties(load) AS load, timestamp() - load.heartbeat AS silence ORDER BY load.source
"""


@dataclass(frozen=True)
class LoadRecord:
    source: str
    # New with every load that may have changed something.
    load_id: str
    finished: bool
    # The mapping's tables that had a file, and those files' names.
    tables: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    # Of the mapping and the files together.
    fingerprint: str = ""
    running: bool = field(default=False, compare=False)


def load_records(graph: Graph) -> list[LoadRecord]:
    """One record for each source that relmine has loaded, or begun to. None for a graph made otherwise."""
    records = []
    for load, silence in graph.read(_RECORDS):
        if load.get("version", GRAPH_VERSION) > GRAPH_VERSION:
            raise InputError(
                f"A newer relmine loaded {load['source']!r} into this graph (format {load['version']}; "
                f"this one reads up to {GRAPH_VERSION}). Upgrade relmine."
            )
        records.append(
            LoadRecord(
                source=load["source"],
                load_id=load["load_id"],
                finished=load["finished"],
                tables=tuple(load.get("tables", ())),
                files=tuple(load.get("files", ())),
                fingerprint=load.get("fingerprint", ""),
                running=not load["finished"] and silence is not None and silence < SILENCE_SECONDS * 1000,
            )
        )
    return records


def wait_for_loads(graph: Graph, progress: Progress) -> list[LoadRecord]:
    """The records, once no load is running."""
    while True:
        records = load_records(graph)
        if not any(record.running for record in records):
            return records
        progress.report("waiting for a load to finish")
        progress.check()
        time.sleep(0.25)


def read_whole[T](graph: Graph, read: Callable[[list[LoadRecord]], T], progress: Progress | None = None) -> T:
    """Call `read` until it has seen the graph between loads, and return its result or raise its error."""
    while True:
        before = wait_for_loads(graph, progress or Progress())
        for record in before:
            if not record.finished:
                raise InputError(
                    f"The last load of {record.source!r} did not finish, so the graph is incomplete. "
                    "Run `relmine load` again to mend it."
                )
        try:
            result = read(before)
        except Exception:
            # A load that removes a node under a reader can make its query fail.
            if load_records(graph) == before:
                raise
        else:
            if load_records(graph) == before:
                return result
