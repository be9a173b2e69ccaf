"""Cutting the built-in tasks' bags from the corpus, beside the usual way, with checks of what comes out.

The usual way runs the same bag template, and returns Node and Relationship objects through the plain driver.
With NEO4J_URI it reads that server, which must hold the corpus. Otherwise it loads a server of its own.
"""

import argparse
import multiprocessing
import statistics
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from benchmarks.common import Target, print_targets, timed
from relmine.pipeline.context import Context
from relmine.settings import Settings
from relmine.structures import Condition, Part, PartEdge, PartNode

# Positive and all labelled films of 1970-2000 and of 2001-2019, as the corpus's README counts them.
LABEL_COUNTS = {
    "oscars": [(155, 18_551), (138, 11_401)],
    "opening-weekend": [(2_228, 4_670), (2_464, 10_014)],
    "acclaimed": [(1_309, 9_684), (1_093, 8_880)],
}
HAND_RULE_COVERS = (79, 457)
TURNS = 3

_FILM = PartNode("Movie")
# A drama of 120 minutes or more with an actor nominated in the ten years before.
HAND_RULE = tuple(
    Part(nodes, edges, directed=True, rooted=True)
    for nodes, edges in [
        ((_FILM, PartNode("Genre", (Condition("name", "=", "Drama"),))), (PartEdge(0, 1, "HAS_GENRE"),)),
        ((PartNode("Movie", (Condition("runtime", ">=", 120),)),), ()),
        (
            (_FILM, PartNode("Person"), PartNode("Award", (Condition("age", "<=", 10),))),
            (PartEdge(1, 0, "ACTED_IN"), PartEdge(1, 2, "NOMINATED")),
        ),
    ]
)


def fetch_objects(settings: Settings, template: str, ids: list[str]) -> tuple[int, float]:
    """Run in a process of its own, where the driver has not yet found its Rust extension."""
    sys.modules["neo4j._rust"] = None  # type: ignore[assignment]
    from neo4j._codec.packstream import RUST_AVAILABLE

    from relmine.db.connection import connect

    assert not RUST_AVAILABLE
    query = f"""UNWIND $ids AS id MATCH (root:Movie {{id: id}})
        WITH id, root, datetime({{year: root.year}}) AS as_of
        CALL (root, as_of) {{ {template} }}
        UNWIND relationships AS r UNWIND [startNode(r), endNode(r)] AS n
        RETURN id, collect(DISTINCT r), collect(DISTINCT n)"""
    with connect(settings) as graph:
        graph.read(query, ids=ids[:1000])
        batches = [ids[start : start + 1000] for start in range(0, len(ids), 1000)]
        return timed(lambda: sum(len(row[1]) for batch in batches for row in graph.read(query, ids=batch)))


@contextmanager
def loaded(folder: Path, source: str = "imdb", *, own_server: bool = False) -> Iterator[Context]:
    """A running server that holds the folder's tables, and an empty home for cached bags."""
    from relmine.contract.load import LoadRequest
    from relmine.db.connection import connect, keep_alive
    from relmine.db.managed import ManagedServer
    from relmine.pipeline.run import run

    with tempfile.TemporaryDirectory() as home:
        context = Context(
            settings := Settings(home=Path(home), **({"neo4j_uri": None} if own_server else {}))
        )
        if settings.neo4j_uri:
            yield context
            return
        run(LoadRequest(source=source, folder=str(folder)), context)
        try:
            with keep_alive(settings), connect(settings):
                yield context
        finally:
            ManagedServer(settings).stop()


def uncached(name: str, context: Context, **params: Any) -> Any:
    from relmine.tasks.catalog import find_task
    from relmine.tasks.extract import extraction

    for file in context.settings.home.glob("bags/*"):
        file.unlink()
    return extraction(find_task(name, context), params, context)


def check_contents(context: Context, oscars: Any) -> None:
    from relmine.db.connection import connect
    from relmine.search.matching import Matcher
    from relmine.tasks.query import structure_cypher

    for name, expected in LABEL_COUNTS.items():
        spans = (1970, 2000), (2001, 2019)
        found = [uncached(name, context, first_year=first, last_year=last).bags for first, last in spans]
        counts = [(int(bags.labels.sum()), len(bags)) for bags in found]
        print(f"{name}: positive and labelled films {counts}")
        assert counts == expected
    covered = Matcher(oscars.bags).covers([HAND_RULE])[0]
    covers = tuple(int((oscars.bags.labels[covered] == label).sum()) for label in (1, 0))
    query, params = structure_cypher(oscars, HAND_RULE)
    with connect(context.settings) as graph:
        rows, seconds = timed(lambda: graph.read(query, **params))
    print(f"The hand rule covers {covers}. Its Cypher returns {len(rows)} films in {seconds:.1f} s.")
    assert covers == HAND_RULE_COVERS
    assert [row[0] for row in rows] == [oscars.bags.ids[bag] for bag in covered.nonzero()[0]]


def main() -> None:
    from relmine.tasks.catalog import find_task
    from relmine.tasks.extract import extract

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="The folder that holds movies/.")
    with loaded(parser.parse_args().data / "movies") as context:
        task = find_task("oscars", context)
        oscars, first_seconds = timed(lambda: uncached("oscars", context))
        check_contents(context, oscars)
        turns = []
        # In turns, since the speed of a shared machine drifts from one minute to the next.
        for _ in range(TURNS):
            _, seconds = timed(lambda: uncached("oscars", context), repeats=3)
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
                edges, baseline = pool.submit(
                    fetch_objects, context.settings, task.bag_cypher, oscars.bags.ids
                ).result()
            assert edges == len(oscars.bags.sources)
            turns.append((seconds, baseline))
        seconds, baseline = map(statistics.median, zip(*turns, strict=True))
        _, cached_seconds = timed(lambda: extract(task, {}, context), repeats=3)
        service = replace(context, remote=True)
        by_id = [timed(lambda id=id: extract(task, {}, service, ids=[id]))[1] for id in oscars.bags.ids[::60]]
    print(f"oscars: {len(oscars.bags):,} bags, {edges:,} relationships")
    print(f"  as objects with the plain driver {baseline:.1f} s")
    print(f"  into arrays {seconds:.2f} s")
    print(f"  on a server that has just started {first_seconds:.2f} s; from the cache {cached_seconds:.2f} s")
    print(f"  the first bag by id, which reads all the history, {by_id[0]:.1f} s")
    print_targets(
        [
            Target("oscars bags with track records, times the usual speed", baseline / seconds, ">=", 10),
            Target("one bag by id, median", statistics.median(by_id) * 1000, "<=", 25, "ms"),
        ]
    )


if __name__ == "__main__":
    main()
